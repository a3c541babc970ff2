package scraper

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/weburl"
)

var (
	blockPathPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(captcha|\b(blocked|denied|(log|sign)[-_]?in))(\.\w+)?/?$`)
	})
	returnParamPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(return|next|continue|redir|back|dest|goto|callback)`)
	})
)

// findRedirectTarget returns the URL at which a temporary redirect ended, if other requests that end there too would
// show that it is a block page. Otherwise it returns "".
func (w *requestWorker) findRedirectTarget(result *spider.Result) string {
	if !w.download.IsTemporaryRedirect || !w.job.Request.IsSelected() {
		return ""
	}
	// Forms often redirect to one URL, whose content depends on the form.
	isDeduplicated := w.finalURL != nil
	if !isDeduplicated && result != nil && (result.HasItems || w.links.hasRequest) {
		return ""
	}
	// A redirect to https, or one that sets a cookie, keeps the path.
	requested, _ := weburl.Parse(w.job.Request.URL) // it was validated before it was stored
	final := w.download.Response.URL
	if strings.TrimSuffix(final.RequestTarget(), "/") == strings.TrimSuffix(requested.RequestTarget(), "/") {
		return ""
	}
	return w.formatRedirectTarget()
}

func (w *requestWorker) formatRedirectTarget() string {
	runner, target := w.scraper.options.Runner, w.download.RedirectURL.WithoutCredentials().WithoutFragment()
	requested, _ := weburl.Parse(w.job.Request.URL) // it was validated before it was stored
	if isInterstitial(target, requested) {
		target = target.WithQuery("")
	}
	return runner.Secrets.Redact(runner.RemoveIgnoredParams(target.String()))
}

// isInterstitial reports whether target is a page such as /check?next=/p/17, whose query differs for each request but
// does not select its content.
func isInterstitial(target, requested weburl.URL) bool {
	if blockPathPattern().MatchString(target.Path()) {
		return true
	}
	query, _ := url.ParseQuery(target.Query()) // it skips malformed pairs
	for name, values := range query {
		if returnParamPattern().MatchString(name) && strings.HasSuffix(values[0], requested.RequestTarget()) &&
			target.Path() != requested.Path() {
			return true
		}
	}
	return false
}
