package engine

import (
	"context"

	"github.com/spidergen/spidergen/runtime/internal/monitor/losses"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// loadResender sets r.resender if the crawl skips what earlier crawls have seen.
func (r *run) loadResender(ctx context.Context) (err error) {
	if r.probe == nil && r.crawler.runner.KnowsEarlierCrawls() {
		r.resender, err = losses.LoadResender(ctx, r.state, r.frontier, r.crawler.runner, r.initialStatus.Started)
	}
	return err
}

// dispatchRequests runs the crawl's own requests, and then those that the previous crawl lost.
func (r *run) dispatchRequests() (isComplete bool) {
	for r.stages.dispatcher.Run(r.stages.scraper.Process) {
		if r.resender == nil {
			return true
		}
		hasQueued, err := r.resender.QueueRequests(r.lifecycle.Context())
		if r.lifecycle.AbortOnError(err) || !hasQueued {
			return err == nil
		}
	}
	return false
}

// saveLostRequests stores the requests for the next crawl to send again, unless this one will be resumed.
func (r *run) saveLostRequests(ctx context.Context, summary *Summary, isComplete bool) error {
	if r.resender == nil || !isComplete && r.mode.IsResumable() {
		return nil
	}
	return r.resender.Save(ctx, r.losses.Lost, !isComplete || summary.Exit == stats.ExitFailed)
}
