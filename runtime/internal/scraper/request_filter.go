package scraper

import (
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/scope"
	"github.com/spidergen/spidergen/runtime/settings"
)

// Rejection is the reason why a request that a page makes is not queued.
type Rejection string

// The results of [RequestFilter.Check]. They are part of counter names.
const (
	NotRejected        Rejection = ""
	RejectedOutOfScope Rejection = downloader.ReasonOutOfScope
	RejectedDuplicate  Rejection = "duplicate"
	RejectedDepth      Rejection = "depth_limit"
	RejectedURLLength  Rejection = "urllength_limit"
)

// RequestFilter decides which of one page's requests are queued. It is for one goroutine.
type RequestFilter struct {
	Settings    *settings.Settings
	AllowsHost  func(hostName string) bool
	IsDuplicate func(request.Fingerprint) bool

	// Most links have the host of the previous one, so its result is cached.
	lastHost          string
	isLastHostAllowed bool
}

// Check applies the scope, the duplicate filter, depth_limit and urllength_limit, in that order.
func (f *RequestFilter) Check(req *request.Request) Rejection {
	if host := req.Host(); host != f.lastHost {
		f.lastHost, f.isLastHostAllowed = host, f.AllowsHost(scope.StripPort(host))
	}
	switch {
	case !f.isLastHostAllowed:
		return RejectedOutOfScope
	case req.UsesDuplicateFilter() && f.IsDuplicate(req.Fingerprint()):
		return RejectedDuplicate
	case f.Settings.DepthLimit > 0 && req.Depth > int64(f.Settings.DepthLimit):
		return RejectedDepth
	case f.Settings.URLLengthLimit > 0 && len(req.URL) > f.Settings.URLLengthLimit:
		return RejectedURLLength
	}
	return NotRejected
}
