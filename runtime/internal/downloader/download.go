package downloader

import (
	"context"
	"os"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/hostlimit"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Download is the state of one request across its redirects, retries and session renewal.
// It is for one goroutine.
type Download struct {
	Request     *request.Request
	Policy      Policy
	Requester   Requester
	Session     *session.State         // replaced when the session is renewed; nil for robots.txt
	Reservation *hostlimit.Reservation // nil unless Request was leased
	CacheMode   httpclient.CacheMode
	File        *os.File // if set, receives the body of a 2xx response
	Counts      stats.Counts
	// WaitContext cancels backoff and slot waits. It does not cancel an in-flight exchange.
	WaitContext context.Context

	// Response is the last response, or nil. The owner of the Download must call ReleaseResponse.
	Response      *httpclient.Response
	RedirectCount int
	// RedirectURL is the target of the last redirect, even if that could not be followed.
	RedirectURL weburl.URL
	// IsTemporaryRedirect is set if a redirect had a status other than 301 and 308, or was a refresh.
	IsTemporaryRedirect bool

	hostSlot hostSlot
}

// Policy is what differs between the downloads of a page, a file and robots.txt.
type Policy struct {
	// AllowErrorStatuses applies httperror_allow_all and httperror_allowed_codes.
	AllowErrorStatuses bool
	FollowMetaRefresh  bool
	// SkipBinary discards the body of a response that is not a document.
	SkipBinary bool
	// SpoolBody lets a large body go to a temporary file.
	SpoolBody bool

	// isRobotsFile exempts the download from robots.txt, the redirect settings and the status counters.
	isRobotsFile bool
	// takesNoHostSlot is for a download on behalf of a rendered page, which holds a slot.
	takesNoHostSlot bool
}

// Requester makes the decisions about a download that need the spider's code or the crawl's scope.
type Requester interface {
	// BuildSessionHeaders returns the headers of download.Session, which is a named session.
	BuildSessionHeaders(download *Download) ([]request.Pair, error)
	// IsSessionExpired reports whether download.Response shows that the named session has expired.
	IsSessionExpired(download *Download) bool
	// CheckRedirectHost returns an error if a redirect to another origin may not lead to hostName.
	CheckRedirectHost(download *Download, hostName string) error
}

// ReleaseResponse frees the response, if there is one.
func (d *Download) ReleaseResponse() {
	d.Response.Release()
	d.Response = nil
	d.Reservation.RemoveResponse()
}

func (d *Download) hasNamedSession() bool { return d.Session != nil && d.Session.Config != nil }

// FormatLogURL returns the URL of req without its credentials.
func FormatLogURL(req *request.Request) string {
	if u, err := weburl.Parse(req.URL); err == nil {
		return u.WithoutCredentials().String()
	}
	return req.URL
}
