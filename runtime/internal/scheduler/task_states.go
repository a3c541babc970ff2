package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

// invalidTaskEvents are the events by which a task's row has given no valid request.
var invalidTaskEvents = []spider.Event{
	spider.EventFieldError,
	spider.EventMissingURL,
	spider.EventInvalidLink,
	spider.EventNonHTTPLink,
}

// claimTasks sets up to limit waiting tasks to running, and commits the requests of those that are
// new to the crawl.
func (f *TaskFeeder) claimTasks(ctx context.Context, table *taskTable, limit int) (int, error) {
	if limit <= 0 {
		return 0, nil
	}
	claimed, err := table.Claim(ctx, limit)
	if err != nil || len(claimed) == 0 {
		return 0, err
	}
	attempts := mapSlice(claimed, func(task tasks.Task) *taskAttempt {
		return &taskAttempt{tableIndex: table.index, id: task.ID}
	})
	change := frontier.Change{Counters: stats.Counts{}}
	if err := f.resolveAttempts(ctx, attempts, &change); err != nil {
		return 0, err
	}
	for index, attempt := range attempts {
		// A task that was set back to waiting may still be listed.
		table.running[attempt.id] = *attempt
		delete(table.staged, attempt.id)
		if !attempt.wasResumed {
			f.addTaskRequests(ctx, table, claimed[index], attempt.formatName(), &change)
		}
	}
	return len(claimed), cmp.Or(ctx.Err(), f.commitUnderLock(ctx, change))
}

// addTaskRequests adds a task's requests to change. A task whose row gives an invalid one fails.
func (f *TaskFeeder) addTaskRequests(
	ctx context.Context, table *taskTable, task tasks.Task, taskName string, change *frontier.Change,
) {
	input := &spider.Input{Task: taskName, TaskRow: task.Row.AppendJSON(nil)}
	requests, result := runSeed(ctx, f.options.Runner, f.options.Scope, table.entry, input, change)
	change.NewRequests = append(change.NewRequests, requests...)
	change.Counters[stats.TasksStarted]++

	err := result.Err
	for counter := range result.Counts {
		if slices.Contains(invalidTaskEvents, counter.Event) {
			err = fmt.Errorf("its row produced no valid request (%s at %s)", counter.Event, counter.At)
		}
	}
	if err != nil {
		f.options.Log.Error("a task failed", "at", table.entry.At, "id", task.ID, "error", err)
		AddTaskVerdict(change, taskName, true)
		change.Counters[stats.TasksInvalid]++
	}
}

// updateTaskStates marks the running tasks that have no open request as done or failed. A task with
// staged rows stays running until PublishTasks. It returns the crawl's status after that.
func (f *TaskFeeder) updateTaskStates(ctx context.Context) (frontier.Status, error) {
	for _, table := range f.options.Tables {
		if err := f.updateTable(ctx, table); err != nil {
			return frontier.Status{}, err
		}
	}
	return f.options.Frontier.Status(ctx)
}

func (f *TaskFeeder) updateTable(ctx context.Context, table *taskTable) error {
	running := slices.Collect(maps.Values(table.running))
	taskNames := mapSlice(running, taskAttempt.formatName)
	requestCounts, err := f.options.Frontier.CountTaskRequests(ctx, taskNames)
	if err != nil ||
		!slices.ContainsFunc(requestCounts, func(counts frontier.TaskCounts) bool { return counts.Open == 0 }) {
		return err
	}
	status, err := f.options.Frontier.Status(ctx)
	if err != nil {
		return err
	}
	attemptsByState := map[tasks.State][]taskAttempt{}
	for index, counts := range requestCounts {
		state := tasks.Running
		if counts.Open == 0 {
			state, err = computeFinalState(
				ctx, f.options.Frontier, taskNames[index], counts, status.Counters[verdictCounter] > 0,
			)
			if err != nil {
				return err
			}
		}
		attemptsByState[state] = append(attemptsByState[state], running[index])
	}
	// If Redis lost the tasks' requests in a restart, it lost the lock too.
	if err := f.checkLock(ctx); err != nil {
		return err
	}
	for _, state := range []tasks.State{tasks.Done, tasks.Failed} {
		isStaged := state == tasks.Done && f.options.IsStaged
		if !isStaged {
			if err := f.endAttempts(ctx, f.lock, table, state, attemptsByState[state]); err != nil {
				return err
			}
		}
		for _, attempt := range attemptsByState[state] {
			delete(table.running, attempt.id)
			if isStaged {
				table.staged[attempt.id] = attempt
			}
		}
	}
	return nil
}

// endAttempts writes the table first. The other order would make a crash in between look like a reset.
func (f *TaskFeeder) endAttempts(
	ctx context.Context, lock frontier.LeaseID, table *taskTable, state tasks.State, attempts []taskAttempt,
) error {
	if len(attempts) == 0 {
		return nil
	}
	ids := mapSlice(attempts, func(attempt taskAttempt) int64 { return attempt.id })
	slices.Sort(ids)
	isEnded, err := table.EndTasks(ctx, state, ids...)
	if err != nil {
		return err
	}
	wasReset := func(attempt taskAttempt) bool { return !isEnded[attempt.id] }
	return f.markAttemptsEnded(ctx, lock, slices.DeleteFunc(slices.Clone(attempts), wasReset))
}

// PublishTasks marks the tasks as done whose staged rows have been published. Call it under lock, after the last
// commit of a page.
func (f *TaskFeeder) PublishTasks(ctx context.Context, lock frontier.LeaseID) error {
	if f.lock != 0 {
		if _, err := f.updateTaskStates(ctx); err != nil && !errors.Is(err, errLeaseExpired) {
			return err
		}
	}
	for _, table := range f.options.Tables {
		if err := f.endAttempts(ctx, lock, table, tasks.Done, slices.Collect(maps.Values(table.staged))); err != nil {
			return err
		}
		clear(table.staged)
	}
	return nil
}
