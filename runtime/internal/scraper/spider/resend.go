package spider

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// KnowsEarlierCrawls reports whether a pipeline step drops the items of earlier crawls.
func (r *Runner) KnowsEarlierCrawls() bool {
	return slices.ContainsFunc(r.Spider.Pipeline, func(step Step) bool {
		return step.keyStep != nil && (step.keyStep.kind == frontier.IncrementalKey || step.keyStep.outputType != nil)
	})
}

// SetLostRequests tells the runner which requests the previous crawl lost, in their stored form. Call it
// before any page runs.
func (r *Runner) SetLostRequests(requests []*request.Request) {
	r.lostRequests = map[request.Fingerprint]bool{}
	for _, req := range requests {
		r.lostRequests[r.Secrets.RevealRequest(req).Fingerprint()] = true
	}
}

// WasLost reports whether the previous crawl lost req.
func (r *Runner) WasLost(req *request.Request) bool {
	return req.ResendCount > 0 || len(r.lostRequests) > 0 && r.lostRequests[req.Fingerprint()]
}
