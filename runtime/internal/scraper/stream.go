package scraper

import (
	"context"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// backpressureRequestCount is how many requests a page may make before it has to wait for room in
// the frontier, as the seeds do.
const backpressureRequestCount = 200_000

// FlushResult implements [spider.Callbacks]. It submits part of a page that is too large to hold.
func (w *requestWorker) FlushResult(ctx context.Context, part *spider.Result) error {
	if len(part.Rows) > 0 && w.isAtItemLimit() {
		return lifecycle.ErrStopped
	}
	entry := &committer.Entry{}
	w.links.flushTo(w.download.Counts)
	w.takeResult(entry, part)
	w.scraper.options.Sessions.MarkUsed(w.download.Session)

	if len(entry.ItemRows)+len(entry.ReleasedKeys) == 0 && !w.isStreaming {
		// Requests alone need no lease: if the page fails or is replayed, the duplicate filter drops repeats.
		w.flushedRequestCount += len(entry.NewRequests)
		w.submitPart(entry)
		if w.flushedRequestCount >= backpressureRequestCount {
			return w.applyBackpressure()
		}
		return ctx.Err()
	}

	entry.Lease, entry.Outcome, entry.Part = w.lease, frontier.KeepLease, committer.MiddlePart
	if !w.isStreaming {
		entry.Part, w.isStreaming = committer.FirstPart, true
	}
	if len(entry.ItemRows) > 0 {
		w.claimedKeys = nil // they are committed with these rows
	}
	if w.scraper.options.Lifecycle.AbortOnError(w.skipWrittenRows(entry)) {
		return lifecycle.ErrStopped
	}
	w.submitPart(entry)
	return ctx.Err()
}

// isAtItemLimit reports whether a streamed page should stop, and continue in the next run. At other limits it must not,
// because a run might then never get past the rows that earlier runs wrote.
func (w *requestWorker) isAtItemLimit() bool {
	options := &w.scraper.options
	name := options.Lifecycle.ReachedLimit()
	return options.IsResumable && (name == stats.StoppedByLimitFlag || name == "closespider_itemcount")
}

func (w *requestWorker) submitPart(entry *committer.Entry) {
	w.RunBlocking(func() { w.submit(entry) })
}

// applyBackpressure waits for room in the frontier. It first releases everything that the queued
// requests could be waiting for.
func (w *requestWorker) applyBackpressure() (err error) {
	w.job.Reservation.YieldAll()
	if w.finalURL != nil {
		w.claimedKeys = append(w.claimedKeys, *w.finalURL)
		w.unlockFinalURL()
	}
	options := &w.scraper.options
	ctx := options.Lifecycle.DispatchContext()
	w.RunBlocking(func() { err = scheduler.WaitForCapacity(ctx, options.Frontier, func() {}) })
	if err != nil {
		return options.Lifecycle.StopOnError(ctx, err)
	}
	return nil
}
