package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/wait"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

const (
	feederRecord       = "tasks" // also the name of the feeder's lock
	feederStateVersion = 1

	// Tasks are claimed while fewer than taskBacklog requests wait, beyond what the workers can have
	// in flight, and fewer than maxRunningTasks of a table are running.
	taskBacklog     = 1000
	maxRunningTasks = 20_000
	// busyPollInterval replaces pollInterval after tasks were claimed.
	busyPollInterval = 20 * time.Millisecond
)

// TaskFeederOptions are the dependencies of a TaskFeeder.
type TaskFeederOptions struct {
	Log       *slog.Logger
	Lifecycle *lifecycle.Lifecycle
	Frontier  frontier.Frontier
	Runner    *spider.Runner
	Scope     *Scope
	Tables    TaskTables
	Wake      Signal

	ConcurrentRequests int  // of each worker
	NewCycle           bool // a new batch sets done and failed tasks back to waiting
	IsStaged           bool // a task is done only once its rows are published
}

// TaskFeeder turns waiting tasks into requests, and marks those whose requests are all committed.
// One worker is the feeder at a time, and its lock keeps the crawl from ending.
//
// The table and the frontier cannot change atomically, so the frontier is authoritative: it stores a
// key for each task together with the task's requests. A task that is claimed again gets no second
// set of requests, so a new feeder only has to set the running tasks back to waiting.
type TaskFeeder struct {
	options         TaskFeederOptions
	lock            frontier.LeaseID // zero unless this worker is the feeder
	ownsTables      bool             // the running tasks are not those of another crawl
	initialEndCount int              // feederState.EndCount when this worker started
}

// feederState is the feeder's stored record.
type feederState struct {
	Version   int  `json:"version"`
	IsStarted bool `json:"begun"` // the tables' latest batches belong to this crawl
	EndCount  int  `json:"ends"`  // how often every task had ended; a retry reopens them
}

// NewTaskFeeder returns a feeder for a Seeder to run.
func NewTaskFeeder(ctx context.Context, options TaskFeederOptions) (*TaskFeeder, error) {
	f := &TaskFeeder{options: options}
	if !f.isShared() {
		if err := options.Tables.Lock(ctx); err != nil {
			return nil, err
		}
	}
	state, err := f.loadState(ctx)
	f.initialEndCount = state.EndCount
	return f, err
}

func (f *TaskFeeder) isShared() bool {
	_, isShared := f.options.Frontier.(frontier.Distributed)
	return isShared
}

// Close leaves no task running if this worker stops as the feeder. Call it after the last commit.
func (f *TaskFeeder) Close(ctx context.Context) error {
	if f.lock == 0 || !f.ownsTables {
		return nil
	}
	var err error
	if f.options.Lifecycle.Context().Err() == nil { // after a failed commit the frontier may be ahead of its disk
		_, err = f.updateTaskStates(ctx)
	}
	if f.isShared() && err == nil {
		err = f.checkLock(ctx)
	}
	if err == nil {
		err = f.releaseRunningTasks(ctx)
	}
	if errors.Is(err, errLeaseExpired) {
		return nil
	}
	return err
}

// run returns when every task is done or failed, whichever worker was the feeder. It calls onWait
// before it waits for the crawl.
func (f *TaskFeeder) run(dispatchCtx context.Context, onWait func()) (err error) {
	for {
		f.lock, err = f.options.Frontier.TryLock(dispatchCtx, feederRecord)
		if err != nil {
			return err
		}
		state, err := f.loadState(dispatchCtx)
		switch isEnded := state.EndCount > f.initialEndCount; {
		case err != nil:
			return err
		case isEnded && f.lock == 0:
			return nil
		case isEnded:
			return f.unlock(f.options.Lifecycle.Context())
		case f.lock != 0:
			if err := f.feedTasks(dispatchCtx, state, onWait); !errors.Is(err, errLeaseExpired) {
				return err
			}
		}
		onWait()
		if err := wait.Sleep(dispatchCtx, pollInterval); err != nil {
			return err
		}
	}
}

// feedTasks requires the lock. A drain ends only its waits, so that a claim is never half done.
func (f *TaskFeeder) feedTasks(dispatchCtx context.Context, state feederState, onWait func()) error {
	ctx := f.options.Lifecycle.Context()
	if err := f.beginBatches(ctx, &state); err != nil {
		return err
	}
	for {
		status, err := f.updateTaskStates(ctx)
		if err != nil {
			return err
		}
		capacity := taskBacklog + int(status.Workers)*f.options.ConcurrentRequests - int(status.Waiting)
		claimedCount, runningCount := 0, 0
		for _, table := range f.options.Tables {
			count, err := f.claimTasks(ctx, table, min(capacity, maxRunningTasks-len(table.running)))
			if err != nil {
				return err
			}
			claimedCount += count
			runningCount += len(table.running)
		}
		// The lock is one lease. Any other may be a retried request, which reopens its task.
		if runningCount == 0 && status.Waiting+status.Leased <= 1 {
			if isEnded, err := f.tryEndFeeding(ctx, state); isEnded || err != nil {
				return err
			}
		}
		onWait()
		interval := pollInterval
		if claimedCount > 0 {
			f.options.Wake.Notify()
			interval = busyPollInterval
		}
		if err := wait.Sleep(dispatchCtx, interval); err != nil {
			return err
		}
	}
}

func (f *TaskFeeder) beginBatches(ctx context.Context, state *feederState) (err error) {
	// Once the crawl has started, the holder of the lock is its previous feeder, which may be frozen.
	if err := f.options.Tables.Lock(ctx); err != nil && (!state.IsStarted || !usage.IsError(err)) {
		return err
	}
	f.ownsTables = true
	for _, table := range f.options.Tables {
		if !state.IsStarted && f.options.IsStaged && f.options.NewCycle {
			err = table.EndOpenBatch(ctx) // a failed cycle leaves its batch open
		}
		switch {
		case err != nil:
		case state.IsStarted:
			err = table.ReopenBatch(ctx)
		default:
			err = table.BeginBatch(ctx, f.options.NewCycle)
		}
		if err != nil {
			return err
		}
	}
	state.IsStarted = true
	if err := f.saveState(ctx, *state); err != nil {
		return err
	}
	return f.releaseRunningTasks(ctx)
}

// tryEndFeeding unlocks, unless a feeder that had lost its lock has claimed tasks since.
func (f *TaskFeeder) tryEndFeeding(ctx context.Context, state feederState) (isEnded bool, err error) {
	if err := f.checkLock(ctx); err != nil {
		return false, err
	}
	for _, table := range f.options.Tables {
		status, err := table.Status(ctx)
		if err == nil && status.Running > int64(len(table.staged)) {
			return false, f.releaseRunningTasks(ctx)
		}
		if err != nil || status.Waiting > 0 { // such as a task that was reset while it ran
			return false, err
		}
	}
	state.EndCount++
	if err := f.saveState(ctx, state); err != nil {
		return false, err
	}
	return true, f.unlock(ctx)
}

// releaseRunningTasks sets every running task back to waiting.
func (f *TaskFeeder) releaseRunningTasks(ctx context.Context) error {
	for _, table := range f.options.Tables {
		if _, err := table.Reset(ctx, tasks.Running); err != nil {
			return err
		}
		clear(table.running)
		clear(table.staged)
	}
	return nil
}

func (f *TaskFeeder) loadState(ctx context.Context) (feederState, error) {
	state := feederState{Version: feederStateVersion}
	err := loadRecord(ctx, f.options.Frontier, feederRecord, &state, &state.Version)
	return state, err
}

func (f *TaskFeeder) saveState(ctx context.Context, state feederState) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return f.commitUnderLock(ctx, frontier.Change{Records: []frontier.Record{{Name: feederRecord, Value: data}}})
}

// commitUnderLock commits change and keeps the lock, or returns errLeaseExpired.
func (f *TaskFeeder) commitUnderLock(ctx context.Context, change frontier.Change) error {
	change.Lease, change.Outcome = f.lock, frontier.KeepLease
	expired, err := f.options.Frontier.Commit(ctx, []frontier.Change{change})
	if len(expired) > 0 {
		f.lock = 0
		return errLeaseExpired
	}
	return err
}

func (f *TaskFeeder) checkLock(ctx context.Context) error {
	return f.commitUnderLock(ctx, frontier.Change{})
}

func (f *TaskFeeder) unlock(ctx context.Context) error {
	change := frontier.Change{Lease: f.lock}
	f.lock = 0
	_, err := f.options.Frontier.Commit(ctx, []frontier.Change{change})
	return err
}
