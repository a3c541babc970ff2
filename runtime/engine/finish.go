package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/persistence"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// finish computes the exit status, publishes the outputs, and only then marks the crawl as
// finished. cause is the error that ended the run, if any.
func (r *run) finish(isComplete bool, cause error) (*Summary, error) {
	ctx := context.WithoutCancel(r.lifecycle.Context())
	if r.lifecycle.Context().Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shutdownTimeout)
		defer cancel()
	}
	if r.resources.client != nil {
		r.resources.client.Close()
	}

	summary, summaryErr := r.summarize(ctx, isComplete)
	summary.StoppedBy = r.lifecycle.ReachedLimit()
	cause = r.recordError(summary, cmp.Or(cause, summaryErr))
	// A limit may fall on the last page.
	isComplete = isComplete ||
		summary.StoppedBy != "" && r.stages.seeder.IsDone() && summary.Waiting+summary.UnderWay == 0

	publication := &publication{run: r, summary: summary, isComplete: isComplete}
	cause = errors.Join(cause, publication.publish(ctx))
	cause = errors.Join(cause, r.recordError(summary, r.saveLostRequests(ctx, summary, isComplete)))
	r.reportEarlyFailure(summary)

	// A job that failed before its first request must not constrain the next command's spec or params.
	isEmpty := !r.mode.IsDistributed() && !r.initialStatus.Resumed && summary.Counts[stats.StartRequests] == 0
	if isComplete && cause == nil && summary.Exit != stats.ExitInterrupted || isEmpty {
		cause = errors.Join(cause, r.recordError(summary, r.markFinished(ctx, summary)))
	}
	return summary, cause
}

// markFinished stores the exit status, and merges into summary the status of a worker that stored one first.
func (r *run) markFinished(ctx context.Context, summary *Summary) error {
	storedExit, err := r.frontier.Finish(ctx, summary.Exit)
	if err != nil {
		return err
	}
	if storedExit == stats.ExitFailed && summary.Exit != storedExit {
		summary.RecordFailure(storedExit, "another worker of this crawl failed")
	}
	summary.Exit = stats.MergeExitStatus(summary.Exit, storedExit)
	return nil
}

// summarizeFinishedCrawl is the whole run of a worker that joins a finished crawl.
func (r *run) summarizeFinishedCrawl() *Summary {
	c := r.crawler
	c.log.Info("the crawl has finished already")
	summary, err := r.summarize(r.lifecycle.Context(), false)
	if err != nil {
		c.log.Warn("cannot list the lost requests", "error", err)
	}
	r.computeExitStatus(summary) // for its messages
	summary.Exit = r.initialStatus.Exit
	if outcome := toOutputOutcome(summary); outcome.IsSuccess() {
		options := r.buildOutputOptions()
		persistence.IdentifyCrawl(&options, r.initialStatus)
		if err := sink.RecoverPartialFiles(r.lifecycle.Context(), options, outcome); err != nil {
			c.log.Warn("cannot publish the files of this worker's previous run", "error", err)
		}
	}
	return summary
}

func (r *run) computeExitStatus(summary *Summary) {
	compiled := r.crawler.runner.Spider
	source := stats.SeedsFromSpec
	if slices.ContainsFunc(compiled.Start, func(entry spider.StartEntry) bool { return entry.Tasks != nil }) {
		source = stats.SeedsFromTasks
	} else if slices.ContainsFunc(compiled.Start, func(entry spider.StartEntry) bool { return entry.Queue != nil }) {
		source = stats.SeedsFromQueue
	}
	expect := compiled.Expect
	if compiled.Cursors != nil && expect.MinItems == nil { // nothing may have happened since the last run
		expect.MinItems = new(int64)
	}
	summary.ComputeExitStatus(expect, source)
}

// recordError records err, which may be nil, in summary. It returns err unless that is only an interrupt.
func (r *run) recordError(summary *Summary, err error) error {
	isInterrupted := errors.Is(context.Cause(r.lifecycle.Context()), lifecycle.ErrInterrupted)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, lifecycle.ErrInterrupted), isInterrupted && errors.Is(err, context.Canceled):
		summary.Exit = stats.MergeExitStatus(summary.Exit, stats.ExitInterrupted)
		return nil
	case usage.IsError(err), errors.Is(err, frontier.ErrIncompatibleState):
		summary.RecordFailure(stats.ExitUsage, r.crawler.Redact(err.Error()))
	default:
		summary.RecordFailure(stats.ExitFailed, r.crawler.Redact(err.Error()))
	}
	return err
}

func toOutputOutcome(summary *Summary) sink.Outcome {
	switch exit := summary.Exit; {
	case exit == stats.ExitGaps, exit == stats.ExitComplete && (summary.StoppedBy != "" || summary.Failed > 0):
		return sink.Partial
	case exit == stats.ExitComplete:
		return sink.Finished
	case exit == stats.ExitInterrupted:
		return sink.Interrupted
	}
	return sink.Failed
}

func newEmptySummary(definition *crawl.Definition) *Summary {
	return stats.NewSummary(definition, frontier.Status{Started: time.Now()}, 0)
}
