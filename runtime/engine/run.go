package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/losses"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/persistence"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// run is one worker's part in a crawl. It opens the resources, builds the stages, and closes
// everything in order. No stage refers to it.
type run struct {
	crawler   *Crawler
	startTime time.Time
	lifecycle *lifecycle.Lifecycle
	probe     func(Fetcher) error // if set, it replaces the scheduler

	mode          persistence.Mode
	frontier      frontier.Frontier
	initialStatus frontier.Status
	resources     resources
	stages        stages
	participants  []participant
	state         *runState        // nil until openState has succeeded
	temporaryJob  string           // the job directory of a task crawl that was given none
	losses        *losses.Report   // set by summarize
	resender      *losses.Resender // nil unless the crawl is incremental
	repeatedKeys  stats.KeyCounter // for the committer's goroutine
	urlPatterns   stats.PatternCounter
}

func (c *Crawler) execute(ctx context.Context, probe func(Fetcher) error) (*Summary, error) {
	r := &run{crawler: c, startTime: time.Now(), lifecycle: lifecycle.New(ctx), probe: probe}
	defer r.lifecycle.Abort(nil)
	if ctx.Err() != nil { // AfterFunc would act only after the run has begun
		r.lifecycle.Abort(lifecycle.ErrInterrupted)
	}
	defer context.AfterFunc(ctx, func() { r.lifecycle.Abort(lifecycle.ErrInterrupted) })()
	defer context.AfterFunc(c.drainCtx, func() {
		r.lifecycle.Drain(lifecycle.ErrInterrupted)
		c.log.Warn("finishing the in-flight requests; interrupt again to stop at once")
	})()

	summary, err := r.openAndCrawl()
	switch {
	case err != nil:
		return summary, c.runner.Secrets.RedactError(err)
	case summary.Exit == stats.ExitInterrupted:
		return summary, errors.Join(lifecycle.ErrInterrupted, context.Cause(ctx))
	case summary.Exit == stats.ExitFailed:
		return summary, errors.New(strings.Join(summary.Problems, "; "))
	}
	return summary, nil
}

func (r *run) openAndCrawl() (summary *Summary, _ error) {
	if err := r.openFrontier(); err != nil {
		summary := newEmptySummary(r.crawler.definition)
		err = r.recordError(summary, err)
		if !usage.IsError(err) {
			r.reportEarlyFailure(summary)
		}
		return summary, err
	}
	defer func() { r.removeTemporaryJob(summary) }()
	defer r.frontier.Close() //nolint:errcheck // every commit is durable, and leases expire
	if r.initialStatus.Finished {
		return r.summarizeFinishedCrawl(), nil
	}
	defer func() { r.state.close() }()
	defer r.closeTasks()
	isComplete, err := false, r.openResources()
	if err == nil {
		isComplete, err = r.crawl()
	}
	return r.finish(isComplete, err)
}

func (r *run) openFrontier() (err error) {
	r.mode, err = r.crawler.selectMode()
	if err == nil {
		err = r.crawler.checkSpecRequirements(r.mode)
	}
	if err != nil {
		return usage.Wrap(err)
	}
	dispatchCtx := r.lifecycle.DispatchContext()
	r.frontier, err = r.openTaskFrontier(dispatchCtx)
	if err != nil {
		return cmp.Or(context.Cause(dispatchCtx), err)
	}
	r.initialStatus, err = r.frontier.Status(r.lifecycle.Context())
	if err != nil {
		return errors.Join(err, r.frontier.Close())
	}
	return nil
}

// crawl runs the stages between the Open and Close hooks. It reports whether no request is left.
func (r *run) crawl() (isComplete bool, err error) {
	c, ctx := r.crawler, r.lifecycle.Context()
	if err := c.runner.RunOpenHook(ctx); err != nil {
		return false, err
	}
	c.activeRun.Store(r)
	defer c.activeRun.Store(nil)
	if timeout := c.settings.ClosespiderTimeout; timeout > 0 {
		defer time.AfterFunc(timeout, func() { r.stopAtLimit("closespider_timeout") }).Stop()
	}
	r.stages = r.startStages()
	stopProgress := r.startProgress()
	isComplete = r.runRequests()

	// Each stage stops before the one that it feeds.
	r.lifecycle.Drain(nil)
	r.stages.seeder.Wait()
	r.stages.committer.Close()
	stopProgress()

	err = context.Cause(ctx)
	drainCause := context.Cause(r.lifecycle.DispatchContext())
	if err == nil && !isComplete && errors.Is(drainCause, lifecycle.ErrInterrupted) {
		err = drainCause
	}
	closeErr := c.runner.RunCloseHook(context.WithoutCancel(ctx))
	if closeErr != nil && errors.Is(err, lifecycle.ErrInterrupted) {
		return isComplete, closeErr
	}
	return isComplete, errors.Join(err, closeErr)
}

// runRequests returns once no request is in flight.
func (r *run) runRequests() (isComplete bool) {
	if r.probe != nil {
		r.lifecycle.Abort(r.probe(r.fetchForProbe))
		return false
	}
	dispatchCtx := r.lifecycle.DispatchContext()
	if err := r.stages.sessions.LogInAll(dispatchCtx); err != nil {
		_ = r.lifecycle.StopOnError(dispatchCtx, err) // the lifecycle keeps the cause
		return false
	}
	r.stages.seeder.Start()
	return r.dispatchRequests()
}

// stopAtLimit drains the run. If it cannot be resumed, the in-flight requests are of no further use.
func (r *run) stopAtLimit(name string) {
	r.lifecycle.DrainAtLimit(name)
	if !r.mode.IsResumable() {
		r.lifecycle.CancelInFlight()
	}
}
