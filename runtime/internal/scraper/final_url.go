package scraper

import (
	"cmp"
	"net/http"

	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/scope"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// CheckRedirectHost implements [downloader.Requester]. A start request may redirect anywhere, and
// adds the host to the scope if that is on the same site. Other requests must stay in the scope.
func (w *requestWorker) CheckRedirectHost(download *downloader.Download, hostName string) error {
	crawlScope, req := w.scraper.options.Scope, download.Request
	if req.Kind == request.KindStart {
		if weburl.RegistrableDomain(hostName) == weburl.RegistrableDomain(scope.StripPort(req.Host())) {
			w.records = crawlScope.AddHost(w.records, hostName)
		}
		return nil
	}
	if crawlScope.Allows(hostName) {
		return nil
	}
	download.Counts[stats.DroppedHostPrefix+w.scraper.offsiteHosts.intern(hostName)]++
	return downloader.NewFailure(
		downloader.ReasonOutOfScope, "it redirects to %s, which is not in allowed_domains", hostName,
	)
}

// claimFinalURL reports whether the response is the first from its URL after redirects.
func (w *requestWorker) claimFinalURL() (isFirst bool, err error) {
	req := w.job.Request
	if !req.UsesDuplicateFilter() || cmp.Or(req.Method, http.MethodGet) != http.MethodGet {
		return true, nil
	}
	url := cmp.Or(req.FilterURL, req.URL)
	if w.download.RedirectCount > 0 {
		url = w.scraper.options.Runner.RemoveIgnoredParams(w.download.Response.URL.String())
	}
	key := frontier.Key{Kind: frontier.FinalURLKey, Hash: req.FingerprintAt(url)}
	if w.scraper.finalURLLocks.Lock(w.scraper.options.Lifecycle.InFlightContext(), key.Hash) != nil {
		return false, lifecycle.ErrStopped
	}
	w.finalURL = &key
	claimed, err := w.claimUnderLease([]frontier.Key{key})
	return err == nil && claimed[0], err
}

func (w *requestWorker) unlockFinalURL() {
	if w.finalURL != nil {
		w.scraper.finalURLLocks.Unlock(w.finalURL.Hash)
		w.finalURL = nil
	}
}
