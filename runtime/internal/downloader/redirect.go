package downloader

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// followRedirects is the stage that follows a 3xx status, a meta refresh or a Refresh header.
func (d *Downloader) followRedirects(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	response, err := next(ctx, download, req)
	if err != nil {
		return nil, err
	}
	nextHop, err := d.findNextHop(download, req, response)
	if nextHop == nil || err != nil {
		return response, err
	}
	maxRedirects := d.settings.RedirectMaxTimes
	if download.Policy.isRobotsFile {
		maxRedirects = maxRobotsRedirects
	}
	download.RedirectCount++
	download.RedirectURL = nextHop.URL
	if response.Status != http.StatusMovedPermanently && response.Status != http.StatusPermanentRedirect {
		download.IsTemporaryRedirect = true
	}
	if download.RedirectCount > maxRedirects {
		return nil, NewFailure(reasonRedirect, "more than %d redirects (see redirect_max_times)", maxRedirects)
	}
	if req.URL.Origin() != nextHop.URL.Origin() {
		if err := d.checkCrossOriginRedirect(download, nextHop); err != nil {
			return nil, err
		}
	}
	download.Counts[stats.RequestsRedirected]++
	return nil, resendError{nextHop}
}

// findNextHop returns nil if response is final.
func (d *Downloader) findNextHop(
	download *Download, req *httpclient.Request, response *httpclient.Response,
) (*httpclient.Request, error) {
	switch status := response.Status; {
	case download.Policy.isRobotsFile:
		return httpclient.NewRedirectRequest(req, response)
	case status/100 == 2 && download.Policy.FollowMetaRefresh:
		return d.findRefreshHop(req, response), nil
	case !d.settings.RedirectEnabled,
		slices.Contains(download.Request.AcceptStatus, status),
		slices.Contains(d.settings.HTTPErrorAllowedCodes, status):
		return nil, nil
	}
	return httpclient.NewRedirectRequest(req, response)
}

func (d *Downloader) findRefreshHop(req *httpclient.Request, response *httpclient.Response) *httpclient.Request {
	contentType := response.Header.Get("Content-Type")
	mayBeHTML := contentType == "" || strings.Contains(strings.ToLower(contentType), "html")
	if !d.settings.MetarefreshEnabled || req.Render != nil || !mayBeHTML {
		return nil
	}
	refresh, found := dom.FindMetaRefresh(response.Body, contentType)
	if !found {
		refresh, found = dom.ParseRefreshHeader(response.Header.Get("Refresh"))
	}
	if !found || refresh.Delay > d.settings.MetarefreshMaxdelay {
		return nil
	}
	base, err := response.URL.Resolve(refresh.Base)
	if err != nil || !base.IsHTTP() {
		base = response.URL
	}
	target, err := base.ResolveWithCharset(refresh.URL, refresh.Charset)
	if err != nil || !target.IsHTTP() || target.WithoutFragment() == response.URL.WithoutFragment() {
		return nil
	}
	hop := httpclient.NewRefreshRequest(req, response, target)
	if !d.settings.RefererEnabled {
		hop.Referrer = weburl.URL{}
	}
	return hop
}

// checkCrossOriginRedirect keeps the secrets in the body and the referrer from reaching another
// origin, and lets the requester check the host.
func (d *Downloader) checkCrossOriginRedirect(download *Download, hop *httpclient.Request) error {
	if len(hop.Body) > 0 && d.secrets.HasPlaceholder(string(download.Request.Body)) {
		return NewFailure(reasonRedirect, "a redirect would send a secret in the request body to %s", hop.URL.Origin())
	}
	if referrer := hop.Referrer.String(); d.secrets.Redact(referrer) != referrer {
		hop.Referrer, _ = weburl.Parse(hop.Referrer.Origin())
	}
	if download.Policy.isRobotsFile {
		return nil
	}
	return download.Requester.CheckRedirectHost(download, hop.URL.Hostname())
}
