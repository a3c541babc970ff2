package engine

import (
	"context"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/progress"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/item"
)

const watchInterval = 250 * time.Millisecond

// Progress is the current rates of a crawl.
type Progress = progress.Snapshot

// Watcher observes a running crawl. Either function may be nil. The crawl waits for both.
type Watcher struct {
	// OnProgress is called before the first request, and then four times a second.
	OnProgress func(*Summary, Progress)
	// Item is called with each item that the outputs accepted.
	Item func(item.Row)
}

// Watch sets the watcher, before the crawl runs.
func (c *Crawler) Watch(watcher Watcher) { c.watcher = watcher }

// Snapshot returns the summary so far, or nil unless the crawl is running. Any goroutine may call it.
func (c *Crawler) Snapshot(ctx context.Context) *Summary {
	r := c.activeRun.Load()
	if r == nil {
		return nil
	}
	status, err := r.frontier.Status(ctx)
	if err != nil {
		return nil
	}
	return stats.NewSummary(c.definition, status, time.Since(r.startTime))
}

// startProgress calls the watcher and logs the progress, until stop is called.
func (r *run) startProgress() (stop func()) {
	c := r.crawler
	ctx, cancel := context.WithCancel(r.lifecycle.Context())
	itemLimit, _ := c.getItemLimit()
	meter := progress.Meter{Limits: progress.Limits{
		Pages: int64(c.settings.ClosespiderPagecount), Items: itemLimit, Time: c.settings.ClosespiderTimeout,
	}}
	report := func(isLogged bool) {
		summary := c.Snapshot(ctx)
		if summary == nil {
			return
		}
		rates := meter.Update(summary)
		if isLogged {
			c.log.Info("progress", rates.LogAttrs()...)
		}
		if c.watcher.OnProgress != nil {
			c.watcher.OnProgress(summary, rates)
		}
	}
	report(false)

	var watchTicks <-chan time.Time
	if c.watcher.OnProgress != nil {
		watchTicks = time.Tick(watchInterval)
	}
	logTicks := time.Tick(c.settings.LogstatsInterval)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-watchTicks:
				report(false)
			case <-logTicks:
				report(true)
			}
		}
	})
	return func() {
		cancel()
		reporting.Wait()
	}
}
