package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

// TaskTables is the task tables of a spider. It has no elements if the spider has none.
type TaskTables []*taskTable

// taskTable is the table of one start entry.
type taskTable struct {
	tasks.Source
	entry *spider.StartEntry
	index int // among the spider's tables
	// Only the feeder uses these. They have the tasks that it has set to running, by ID.
	running map[int64]taskAttempt // a request is waiting or leased
	staged  map[int64]taskAttempt // the rows are not published yet
}

// OpenTaskTables connects to the tables of the entries. options holds what they have in common. After
// an error, the caller must still close the result.
func OpenTaskTables(
	ctx context.Context, entries []spider.StartEntry, backends []output.Backend, options tasks.Options,
) (TaskTables, error) {
	var tables TaskTables
	for index, entry := range entries {
		if entry.Tasks == nil {
			continue
		}
		options.DatabaseURL, options.TaskTable, options.BatchTable = entry.Tasks.From, entry.Tasks.Table, entry.Tasks.Batches
		source, err := entry.Tasks.Open(ctx, backends, options)
		if err != nil {
			tables.Close()
			return nil, fmt.Errorf("%s: %w", entry.At, err)
		}
		tables = append(tables, &taskTable{
			Source: source, entry: &entries[index], index: len(tables),
			running: map[int64]taskAttempt{}, staged: map[int64]taskAttempt{},
		})
	}
	return tables, nil
}

// Lock excludes other crawls from the tables, until Close.
func (tables TaskTables) Lock(ctx context.Context) error {
	for index, table := range tables {
		isRepeated := slices.ContainsFunc(tables[:index], func(other *taskTable) bool {
			a, b := other.entry.Tasks, table.entry.Tasks
			return a.From == b.From && a.Table == b.Table
		})
		if isRepeated {
			continue
		}
		if err := table.Lock(ctx); err != nil {
			return fmt.Errorf("%s: %w", table.entry.At, err)
		}
	}
	return nil
}

// UnfinishedBatch describes the batches that have not ended.
type UnfinishedBatch struct {
	Start            time.Time // zero if there is none
	HasResetFailures bool      // a task that failed in one of them has been set back to waiting
}

// FindUnfinishedBatch reads the latest batch of each table.
func (tables TaskTables) FindUnfinishedBatch(ctx context.Context) (batch UnfinishedBatch, err error) {
	for _, table := range tables {
		status, err := table.Status(ctx)
		if err != nil {
			return batch, fmt.Errorf("%s: %w", table.entry.At, err)
		}
		if status.Batch != nil && status.Batch.End == nil {
			batch.Start = status.Batch.Start
			batch.HasResetFailures = batch.HasResetFailures || status.Failed < status.Batch.Failed
		}
	}
	return batch, nil
}

// EndCrawl is called when no request is left. It fails the tasks in failedNames, unless a hook has marked them as
// done. With isPublished, the other running tasks are done and the batches end. Otherwise those tasks wait again.
func (tables TaskTables) EndCrawl(
	ctx context.Context, f frontier.Frontier, failedNames []string, isPublished bool,
) error {
	failedIDs := map[*taskTable][]int64{}
	for _, name := range failedNames {
		state, err := computeFinalState(ctx, f, name, frontier.TaskCounts{Failed: 1}, true)
		if err != nil {
			return err
		}
		if table, id := tables.findTask(name); state == tasks.Failed {
			failedIDs[table] = append(failedIDs[table], id)
		}
	}
	for _, table := range tables {
		err := table.SetState(ctx, tasks.Failed, failedIDs[table]...)
		switch {
		case err != nil:
		case isPublished:
			err = table.EndBatch(ctx)
		default:
			_, err = table.Reset(ctx, tasks.Running)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ReopenTask sets the named task back to waiting, because a failed request of it is being retried.
// It returns the records to commit with that request.
func (tables TaskTables) ReopenTask(ctx context.Context, taskName string) ([]frontier.Record, error) {
	table, id := tables.findTask(taskName)
	if table == nil {
		return nil, nil
	}
	reopened := frontier.Record{Name: reopenedRecordPrefix + taskName, Value: []byte{1}}
	return []frontier.Record{newVerdictRecord(taskName, verdictNone), reopened}, table.SetState(ctx, tasks.Waiting, id)
}

// Close closes the connections.
func (tables TaskTables) Close() {
	for _, table := range tables {
		_ = table.Close() // every write is already committed
	}
}
