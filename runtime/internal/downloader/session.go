package downloader

import (
	"context"
	"fmt"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// renewSession is the stage that logs in again when a response shows that the session has expired,
// and then restarts the download from its first hop. It does so once for each request.
func (d *Downloader) renewSession(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	response, err := next(ctx, download, req)
	if !download.hasNamedSession() {
		return response, err
	}
	var evidence string
	switch {
	case isRedirectedToLogin(download, response, err):
		evidence = "a redirect to its login page"
	case err == nil && !response.Discarded && download.Requester.IsSessionExpired(download):
		evidence = fmt.Sprintf("HTTP %d", response.Status)
	default:
		return response, err
	}
	if download.Request.RetriedAfterLogin || !download.Session.HasLogin() {
		return nil, NewFailure(reasonSessionExpired, "the session %s has expired (%s)", download.Request.Session, evidence)
	}
	download.ReleaseResponse()
	state, err := d.sessions.Renew(ctx, download.Session)
	if err != nil {
		return nil, d.lifecycle.StopOnError(ctx, err)
	}
	download.Session = state
	download.Request.RetriedAfterLogin = true
	download.CacheMode = httpclient.RefreshCache
	firstHop, err := d.buildFirstHop(download)
	if err != nil {
		return nil, err
	}
	return nil, resendError{firstHop}
}

// isRedirectedToLogin tests the target of the last redirect. err is that of the later stages: a redirect that has yet
// to be followed, or that must not be, is an error.
func isRedirectedToLogin(download *Download, response *httpclient.Response, err error) bool {
	if download.RedirectCount == 0 || download.Request.IsLogin {
		return false
	}
	var body []byte
	if err == nil {
		body = response.Body
	}
	requested, _ := weburl.Parse(download.Request.URL) // buildFirstHop has parsed it
	return download.Session.IsLoginRedirect(requested, download.RedirectURL, body)
}
