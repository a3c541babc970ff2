package engine

import (
	"context"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/losses"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// summarize returns the crawl's summary, in which the requests of a page that lost too many count as given up. If no
// request is left, they also join the frontier's failed requests. It sets r.losses.
func (r *run) summarize(ctx context.Context, isComplete bool) (*Summary, error) {
	var err error
	r.losses, err = losses.Resolve(ctx, r.frontier, isComplete)
	// A limit may fall on the last page.
	isIdle := r.losses.Status.Waiting+r.losses.Status.Leased == 0
	if err == nil && !isComplete && isIdle && r.lifecycle.ReachedLimit() != "" && r.stages.seeder.IsDone() {
		r.losses, err = losses.Resolve(ctx, r.frontier, true)
	}
	c := r.crawler
	for index, loss := range r.losses.Lost {
		r.losses.Lost[index].Request = c.runner.Secrets.RevealRequest(loss.Request)
	}

	summary := stats.NewSummary(c.definition, r.losses.Status, time.Since(r.startTime))
	for _, page := range r.losses.Pages {
		page.ExampleURL = c.Redact(c.runner.Secrets.Reveal(page.ExampleURL))
		summary.Lost = append(summary.Lost, page)
	}
	r.repeatedKeys.AddTo(summary)
	r.urlPatterns.AddTo(summary, c.Redact)
	return summary, err
}
