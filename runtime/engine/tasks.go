package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/persistence"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/jobdir"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

func (r *run) openTaskTables(ctx context.Context) (scheduler.TaskTables, error) {
	c := r.crawler
	return scheduler.OpenTaskTables(ctx, c.runner.Spider.Start, c.options.Backends, tasks.Options{
		Spider:       c.definition.Name,
		StartTime:    r.initialStatus.Started,
		RetryTimeout: c.settings.StoreTimeout,
		Log:          c.log,
	})
}

// prepareTaskCrawl adapts the mode to the task tables, before the frontier opens. It reports whether the stored crawl
// is to continue with its failed requests, because a failed task of its open batch was reset.
func (r *run) prepareTaskCrawl(ctx context.Context) (retriesFailed bool, err error) {
	if r.probe != nil {
		return false, nil
	}
	tables, err := r.openTaskTables(ctx)
	if err != nil || len(tables) == 0 {
		return false, err
	}
	defer tables.Close()
	if !r.mode.IsDistributed() { // there, the feeder takes the lock
		if err := tables.Lock(ctx); err != nil {
			return false, err
		}
	}
	batch, err := tables.FindUnfinishedBatch(ctx)
	if err == nil && !r.mode.IsResumable() {
		err = r.useTemporaryJob(ctx, !batch.Start.IsZero())
	}
	return batch.HasResetFailures && r.mode.IsResumable() && !r.crawler.options.NewCycle, err
}

// useTemporaryJob keeps the state of a task batch in a hidden job directory until it is published. A file must have
// the rows of exactly the tasks that do not start again, and staged rows must outlast the run.
func (r *run) useTemporaryJob(ctx context.Context, hasOpenBatch bool) error {
	c := r.crawler
	files := sink.ListFileDestinations(r.buildOutputOptions())
	if len(files) == 0 && !c.isStaged() {
		return nil
	}
	parent, identity := ".", []any{c.buildFrontierOptions().Schema}
	for _, entry := range c.runner.Spider.Start {
		if entry.Tasks != nil {
			identity = append(identity, output.ParseAddress(entry.Tasks.From).Redacted(), entry.Tasks.Table)
		}
	}
	for _, file := range slices.Backward(files) {
		identity = append(identity, file.Path)
		if directory := filepath.Dir(file.Path); file.Bucket == "" && !strings.Contains(directory, "%(") {
			parent = directory
		}
	}
	hash := request.Hash(fmt.Append(nil, identity))
	directory := filepath.Join(parent, fmt.Sprintf(".%s-%x.job", c.definition.Name, hash[:4]))
	err := os.MkdirAll(directory, 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(directory, ".gitignore"), []byte("*\n"), 0o666) // the state has cookies
	}
	if err != nil {
		c.log.Warn("cannot keep the batch's state, so the next run starts its unpublished tasks again; use --job",
			"error", err)
		return nil
	}
	r.mode, r.temporaryJob = persistence.NewJob(directory, c.Redact), directory
	if hasOpenBatch || !jobdir.HasUnfinishedCrawl(directory) {
		return nil
	}
	// Another crawl has ended the batch, or the tables are new.
	queue, err := jobdir.OpenQueue(directory)
	if err != nil {
		return err
	}
	return queue.Clear(ctx, true)
}

// openTaskFrontier is [persistence.Mode.OpenFrontier] for a crawl that may have tasks.
func (r *run) openTaskFrontier(ctx context.Context) (frontier.Frontier, error) {
	retriesFailed, err := r.prepareTaskCrawl(ctx)
	if err != nil {
		return nil, err
	}
	options := r.crawler.buildFrontierOptions()
	if retriesFailed && !options.RetryFailed {
		retryOptions := options
		retryOptions.RetryFailed = true
		if opened, err := r.mode.OpenFrontier(ctx, retryOptions); !errors.Is(err, frontier.ErrIncompatibleState) {
			return opened, err
		}
	}
	return r.mode.OpenFrontier(ctx, options)
}

// openTasks returns the start time of an unfinished task batch, or zero.
func (r *run) openTasks() (batchStart time.Time, err error) {
	if r.probe != nil {
		return batchStart, nil
	}
	c, ctx := r.crawler, r.lifecycle.DispatchContext()
	r.resources.taskTables, err = r.openTaskTables(ctx)
	if err != nil || len(r.resources.taskTables) == 0 {
		return batchStart, err
	}
	r.resources.taskFeeder, err = scheduler.NewTaskFeeder(ctx, scheduler.TaskFeederOptions{
		Log:                c.log,
		Lifecycle:          r.lifecycle,
		Frontier:           r.frontier,
		Runner:             c.runner,
		Scope:              r.resources.scope,
		Tables:             r.resources.taskTables,
		Wake:               r.resources.wake,
		ConcurrentRequests: c.settings.ConcurrentRequests,
		NewCycle:           c.options.NewCycle,
		IsStaged:           c.isStaged(),
	})
	if err != nil {
		return batchStart, err
	}
	batch, err := r.resources.taskTables.FindUnfinishedBatch(ctx)
	return batch.Start, err
}

// publishTasks gives the tasks their final states, and ends the batches of a complete crawl. If the rows are staged
// and not published, the batches stay open and the tasks that have such rows wait again.
func (p *publication) publishTasks(ctx context.Context, isPublished bool, status frontier.Status) error {
	feeder, tables := p.resources.taskFeeder, p.resources.taskTables
	if feeder == nil {
		return nil
	}
	if isPublished && (p.isComplete || status.Workers == 1) {
		if err := feeder.PublishTasks(ctx, p.lock); err != nil {
			return err
		}
	}
	if !p.isComplete || status.Finished { // once another worker has finished, the tables may have a new crawl
		return nil
	}
	var failedTaskNames []string
	for _, loss := range p.losses.Lost {
		if loss.IsGivenUp && loss.Request.Task != "" {
			failedTaskNames = append(failedTaskNames, loss.Request.Task)
		}
	}
	return tables.EndCrawl(ctx, p.frontier, failedTaskNames, isPublished || !p.crawler.isStaged())
}

// closeTasks is called after the last commit.
func (r *run) closeTasks() {
	defer r.resources.taskTables.Close()
	if r.resources.taskFeeder == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.lifecycle.Context()), shutdownTimeout)
	defer cancel()
	if err := r.resources.taskFeeder.Close(ctx); err != nil {
		r.crawler.log.Warn("tasks may be left running until the next run", "error", err)
	}
}

// removeTemporaryJob is called once the frontier is closed.
func (r *run) removeTemporaryJob(summary *Summary) {
	hasRowsToKeep := !toOutputOutcome(summary).IsSuccess() && (summary.Items > 0 || r.initialStatus.Resumed)
	if r.temporaryJob != "" && !hasRowsToKeep && !jobdir.HasUnfinishedCrawl(r.temporaryJob) {
		_ = os.RemoveAll(r.temporaryJob) // the next run starts a new crawl in it anyway
	}
}
