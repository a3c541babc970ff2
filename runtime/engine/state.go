package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/internal/state/runstate"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// runState is the [participant] for what outlives a crawl.
type runState struct {
	*runstate.Session
	run      *run
	store    state.Store
	location stateLocation

	hasVerdict bool // PrepareVerdict was called, so the run holds the lock for publishing
}

// openState sets r.state, and gives the spider its cursors and tracked items.
func (r *run) openState(ctx context.Context) error {
	c := r.crawler
	s := &runState{run: r, location: locateState(c.settings)}
	err := s.open(ctx)
	if err != nil {
		s.close()
		return s.location.wrapError(err)
	}
	r.state = s
	r.participants = append(r.participants, s)
	return nil
}

func (s *runState) open(ctx context.Context) (err error) {
	r, c := s.run, s.run.crawler
	s.store, err = s.location.open(ctx, c.definition.Name, c.options.Backends)
	if err != nil {
		return err
	}
	options := c.buildStateOptions(s.store)
	options.Frontier, options.Started, options.Owner = r.frontier, r.initialStatus.Started, rand.Text()
	if r.mode.IsDistributed() {
		options.Owner = "crawl " + c.options.Crawl
	}
	s.Session, err = runstate.Open(ctx, options)
	if err == nil {
		err = s.checkStateExists(ctx)
	}
	if err != nil {
		return err
	}
	return s.Begin(ctx)
}

func (c *Crawler) buildStateOptions(store state.Store) runstate.Options {
	return runstate.Options{
		Store: store, Runner: c.runner, Log: c.log, Schema: c.buildFrontierOptions().Schema,
		StoresKeys: c.settings.StateURL != "", AcceptsDrop: c.options.AcceptDrop, RetryTimeout: c.settings.StoreTimeout,
	}
}

// checkStateExists refuses to write everything again to an output whose state is missing.
func (s *runState) checkStateExists(ctx context.Context) error {
	r, c := s.run, s.run.crawler
	hasBegun := r.initialStatus.Counters[stats.StartRequests] > 0
	if !s.IsNew() || !c.runner.IsIncremental() || c.options.NewState || hasBegun {
		return nil
	}
	name := sink.FindOutputWithRows(ctx, r.buildOutputOptions())
	if name == "" {
		return nil
	}
	hasKeys := false // a release without this store kept only those
	if err := r.frontier.ScanKeys(ctx, func(frontier.Key) { hasKeys = true }); err != nil || hasKeys {
		return err
	}
	return usage.Errorf("it has no record of %s, but the output %s already has items, which this run would write "+
		"again; restore the state, or move the output away, or pass --new-state to start from nothing",
		c.definition.Name, name)
}

func (s *runState) close() {
	if s != nil && s.store != nil {
		_ = s.store.Close() // every commit is durable, and the lock ends with the process
	}
}

// DatabaseURL returns the URL of --state, as an output on the same database spells it. Files and lists are published
// after the databases, so without a job that could resume, the state must wait for them.
func (s *runState) DatabaseURL() string {
	c := s.run.crawler
	if c.settings.Jobdir == "" && s.run.resources.outputs.HasFilesOrLists() {
		return ""
	}
	for _, spec := range slices.Concat(c.runner.Spider.Outputs, c.options.Outputs) {
		if output.IsSameSQLite(spec.To, c.settings.StateURL) {
			return spec.To
		}
	}
	return c.settings.StateURL
}

func (s *runState) PrepareVerdict(ctx context.Context, summary *Summary) error {
	r, c := s.run, s.run.crawler
	s.hasVerdict = true
	if err := s.Refresh(ctx); err != nil {
		return s.location.wrapError(err)
	}
	s.describeChanges(summary)
	if !c.options.AcceptDrop {
		summary.CheckDrop(c.runner.Spider.Expect)
	}
	hasRemoved := false
	err := s.RemoveUnseenItems(ctx, summary, r.losses.Lost, func(result *spider.Result) error {
		hasRemoved = true
		entry := &committer.Entry{
			Counters: stats.Counts{}, ItemRows: result.Rows, Items: result.Items,
			Journal: result.Journal, RowJournals: result.RowJournals,
		}
		scheduler.AddEventCounts(entry.Counters, result)
		return r.commitEntry(entry)
	})
	if err != nil || !hasRemoved {
		return err
	}
	recounted, err := r.summarize(ctx, false)
	if err != nil {
		return err
	}
	r.computeExitStatus(recounted)
	s.describeChanges(recounted)
	*summary = *recounted
	return nil
}

func (s *runState) describeChanges(summary *Summary) {
	summary.Baseline = s.ComputeBaseline()
	if s.run.crawler.runner.Items != nil {
		summary.CountChanges()
	}
}

func (s *runState) Publish(
	ctx context.Context, summary *Summary, rejectedKeys []frontier.Key, tx output.Transaction,
) error {
	// At a limit, other workers may have staged more rows since. The last of them publishes the state.
	if r := s.run; r.mode.IsDistributed() && summary.StoppedBy != "" && summary.Waiting+summary.UnderWay > 0 {
		if status, err := r.frontier.Status(ctx); err != nil || status.Workers > 1 {
			return err
		}
	}
	return s.location.wrapError(s.Session.Publish(ctx, summary, tx, rejectedKeys))
}

func (s *runState) Finish(ctx context.Context, summary *Summary, isPublished bool) error {
	s.describeChanges(summary)
	var err error
	if !isPublished && s.hasWrittenRows(ctx) {
		err = s.Refresh(ctx)
		if err == nil {
			err = s.Session.Publish(ctx, summary, nil, nil)
		}
	}
	if err != nil {
		summary.AddProblem("%s", s.run.crawler.Redact(s.location.wrapError(err).Error()))
	}
	err = s.location.wrapError(s.Session.Finish(ctx, summary))
	if err != nil { // the outbox is unusable, so report that directly
		failed := *summary
		failed.Problems = slices.Clip(failed.Problems)
		failed.AddProblem("%s", s.run.crawler.Redact(err.Error()))
		runstate.ReportFailure(ctx, s.run.crawler.buildStateOptions(nil), &failed)
	}
	return err
}

// hasWrittenRows reports whether the outputs keep the rows of a run that did not succeed, so that the state must
// remember them now.
func (s *runState) hasWrittenRows(ctx context.Context) bool {
	r := s.run
	if r.crawler.isStaged() || r.resources.outputs == nil {
		return false
	}
	if s.hasVerdict && r.losses.Status.Waiting == 0 { // the next crawl continues the files of this one
		return true
	}
	// Without the lock for publishing, only the last worker may write the state.
	status, err := r.frontier.Status(ctx)
	return err == nil && status.Workers == 1 && !r.resources.outputs.WithholdsRows()
}

// reportEarlyFailure notifies of a run that failed before it could use its state.
func (r *run) reportEarlyFailure(summary *Summary) {
	if r.state == nil && summary.Exit != stats.ExitInterrupted {
		runstate.ReportFailure(r.lifecycle.Context(), r.crawler.buildStateOptions(nil), summary)
	}
}

// checkStateRequirements refuses a spec that needs a state, if there is none.
func (c *Crawler) checkStateRequirements() error {
	compiled := c.runner.Spider
	if steps := c.runner.ListRemovalSteps(); steps != nil && c.settings.SchedulerPersist {
		return fmt.Errorf("%s: `removed` needs a crawl that sees every item, and scheduler_persist skips known pages",
			steps[0].At)
	}
	var feature string
	switch {
	case locateState(c.settings) != stateLocation{}:
		return nil
	case compiled.Cursors != nil:
		feature = "`cursors` remembers values"
	case c.runner.IsIncremental():
		feature = "`only` remembers items"
	case compiled.Expect.MaxDrop > 0:
		feature = "`max_drop` compares items"
	default:
		return nil
	}
	return fmt.Errorf("%s across runs, so it needs --job DIR, --redis URL or --state URL", feature)
}

// loadCursors gives the spider its stored cursors, for a dry run.
func (c *Crawler) loadCursors(ctx context.Context) error {
	if c.runner.Spider.Cursors == nil {
		return nil
	}
	location := locateState(c.settings)
	store, err := location.open(ctx, c.definition.Name, c.options.Backends)
	if err == nil {
		err = errors.Join(runstate.LoadCursors(ctx, c.buildStateOptions(store)), store.Close())
	}
	return location.wrapError(err)
}
