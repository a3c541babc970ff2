package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/wait"
	"github.com/spidergen/spidergen/runtime/output"
)

const (
	publishLockName     = "publish"
	publishPollInterval = 50 * time.Millisecond
)

// errRowsRejected rolls back a transaction whose rejected rows fail the crawl.
var errRowsRejected = errors.New("the outputs rejected more rows than `expect` allows")

// participant is state that must change together with the published rows. On Redis, each worker in turn calls
// PrepareVerdict and Publish, so both must be idempotent.
type participant interface {
	// PrepareVerdict is called once summary has the exit status of a crawl that is complete or at a limit, and before
	// anything is published. It may fail summary, or add rows with [run.commitEntry].
	PrepareVerdict(ctx context.Context, summary *Summary) error
	// DatabaseURL names the database that Publish writes to, if any.
	DatabaseURL() string
	// Publish is called if the crawl succeeded. tx is the open transaction that publishes the staged rows to
	// DatabaseURL, and is repeated after a transient error. Without such an output, tx is nil and all outputs are
	// already published. rejectedKeys has the hashes of the keys whose staged rows an output rejected.
	Publish(ctx context.Context, summary *Summary, rejectedKeys []frontier.Key, tx output.Transaction) error
	// Finish is called at the end of every run, before the crawl is marked as finished. If PrepareVerdict was
	// called, it runs under the same lock.
	Finish(ctx context.Context, summary *Summary, isPublished bool) error
}

// isStaged reports whether the crawl changes its appended files, tables, lists, `only` keys and tasks only once it
// has succeeded. A crawl that reads a queue may never end.
func (c *Crawler) isStaged() bool {
	compiled := c.runner.Spider
	hasQueue := slices.ContainsFunc(compiled.Start, func(entry spider.StartEntry) bool { return entry.Queue != nil })
	// With --state, the rows and the state must change together.
	return (compiled.Expect.At != "" || c.settings.StateURL != "") && !compiled.Expect.PublishesImmediately && !hasQueue
}

// commitEntry writes and commits entry after the stages have stopped. The caller's summary does not count it.
func (r *run) commitEntry(entry *committer.Entry) error {
	return r.stages.committer.CommitAfterClose(entry)
}

// publication is the end of one run: it publishes all that the verdict permits, in an order that a crash cannot turn
// into lost data. The rows come first. The keys and the tasks follow, because they keep those rows from being
// emitted again.
type publication struct {
	*run
	summary    *Summary
	isComplete bool             // no request is left
	lock       frontier.LeaseID // zero unless the run has a verdict

	publisher     committer.Publisher
	inTransaction []participant // those that were published with the rows
}

// publish closes the outputs, and records its errors in the summary.
func (p *publication) publish(ctx context.Context) (err error) {
	isPublished := false
	switch {
	case p.summary.Exit == stats.ExitComplete: // no error or interrupt has ended the run
		p.computeExitStatus(p.summary)
		isPublished, err = p.publishCrawl(ctx)
	case p.resources.outputs != nil:
		err = p.resources.outputs.Close(ctx, toOutputOutcome(p.summary))
	}
	err = p.recordError(p.summary, err)
	hasStagedRows := p.resources.outputs != nil && p.resources.outputs.HasStagedOutputs() && p.summary.Items > 0
	if !isPublished && hasStagedRows {
		p.crawler.log.Warn("the crawl did not succeed, so its items are not published to appended files and stores")
	}
	for _, participant := range p.participants {
		err = errors.Join(err, p.recordError(p.summary, participant.Finish(ctx, p.summary, isPublished)))
	}
	if p.lock != 0 {
		_, unlockErr := p.frontier.Commit(ctx, []frontier.Change{{Lease: p.lock}})
		if err == nil {
			err = p.recordError(p.summary, unlockErr)
		}
	}
	return err
}

// publishCrawl publishes a crawl that is complete or at a limit, unless its results fail it.
func (p *publication) publishCrawl(ctx context.Context) (isPublished bool, err error) {
	err = p.acquireLock(ctx)
	for _, participant := range p.participants {
		if err == nil {
			err = participant.PrepareVerdict(ctx, p.summary)
		}
	}
	if err == nil && p.getOutcome().IsSuccess() {
		err = p.publishStagedRows(ctx)
	}
	outcome := p.getOutcome()
	if err != nil {
		outcome = sink.Failed
	}
	if err := errors.Join(err, p.resources.outputs.Close(ctx, outcome)); err != nil {
		return false, err
	}
	isPublished = outcome.IsSuccess() || outcome == sink.Unchanged
	if err := p.publishState(ctx, isPublished); err != nil {
		return false, err
	}
	return isPublished, nil
}

func (p *publication) acquireLock(ctx context.Context) (err error) {
	for {
		p.lock, err = p.frontier.TryLock(ctx, publishLockName)
		if err != nil || p.lock != 0 {
			return err
		}
		if wait.Sleep(p.lifecycle.Context(), publishPollInterval) != nil {
			return context.Cause(p.lifecycle.Context())
		}
	}
}

func (p *publication) getOutcome() sink.Outcome {
	outcome := toOutputOutcome(p.summary)
	switch {
	case outcome == sink.Failed && p.isComplete:
		return sink.Rejected
	case outcome == sink.Finished && len(p.resources.taskTables) > 0 &&
		p.summary.Counts[stats.StartRequests]+p.summary.Counts[stats.TasksStarted] == 0:
		return sink.Unchanged
	}
	return outcome
}

func (p *publication) publishStagedRows(ctx context.Context) error {
	c := p.crawler
	// A crawl that was resumed without its `expect` still has the rows that it staged before.
	hasRows, err := committer.HasStagedRows(ctx, p.frontier)
	if err != nil || !hasRows && !p.resources.outputs.HasStagedOutputs() {
		return err
	}
	publisher := &p.publisher
	*publisher = committer.Publisher{
		Log: c.log, Frontier: p.frontier, Outputs: p.resources.outputs, Strategy: p.mode, Types: c.definition.Items,
		Secrets: c.runner.Secrets, Lock: p.lock,
	}
	for _, participant := range p.participants {
		publisher.LastDatabaseURL = participant.DatabaseURL()
	}
	verdict := *p.summary
	publisher.PrepareTransaction = func(
		ctx context.Context, url string, tx output.Transaction, counts stats.Counts,
	) error {
		p.countRejections(verdict, counts)
		if p.summary.Exit == stats.ExitFailed {
			return errRowsRejected
		}
		return p.publishInTransaction(ctx, url, tx)
	}
	err = publisher.Publish(ctx, p.isComplete)
	if errors.Is(err, errRowsRejected) {
		return nil // the summary has the reason
	}
	p.countRejections(verdict, publisher.Counts)
	return err
}

// countRejections sets the summary to verdict, amended by the counters of the rows that the outputs rejected.
func (p *publication) countRejections(verdict Summary, counts stats.Counts) {
	if len(counts) > 0 {
		*p.summary = verdict
		p.summary.AddRejections(counts, p.crawler.runner.Spider.Expect)
	}
}

func (p *publication) publishInTransaction(ctx context.Context, databaseURL string, tx output.Transaction) error {
	for _, participant := range p.participants {
		if output.ParseAddress(participant.DatabaseURL()).URL() != databaseURL {
			continue
		}
		if err := participant.Publish(ctx, p.summary, p.publisher.RejectedKeys, tx); err != nil {
			return err
		}
		p.inTransaction = append(p.inTransaction, participant)
	}
	return nil
}

// publishState publishes the participants, the keys and the tasks, once the outputs are closed.
func (p *publication) publishState(ctx context.Context, isPublished bool) error {
	for _, participant := range p.participants {
		if isPublished && !slices.Contains(p.inTransaction, participant) {
			if err := participant.Publish(ctx, p.summary, p.publisher.RejectedKeys, nil); err != nil {
				return err
			}
		}
	}
	status, err := p.frontier.Status(ctx)
	if err != nil {
		return err
	}
	// At a limit, other workers may have staged more rows and keys since. Without staging, the next crawl continues
	// the files of a failed one, so its keys stay.
	if isPublished && (p.isComplete || status.Workers == 1) || !p.crawler.isStaged() && p.isComplete {
		if err := p.frontier.PublishKeys(ctx, p.publisher.RejectedKeys); err != nil {
			return err
		}
	}
	return p.publishTasks(ctx, isPublished, status)
}
