package scheduler

import (
	"context"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

// verdict is the stored result of a task that overrides the outcome of its requests.
type verdict string

const (
	verdictNone   verdict = ""
	verdictDone   verdict = "done"
	verdictFailed verdict = "failed"
)

const (
	verdictRecordPrefix = "verdict/"
	// verdictCounter lets a crawl with no verdict skip the lookup for each task.
	verdictCounter = "verdicts"
)

// AddTaskVerdict adds to change that the named task is done or has failed, whatever the outcome of
// its other requests.
func AddTaskVerdict(change *frontier.Change, taskName string, isFailed bool) {
	value := verdictDone
	if isFailed {
		value = verdictFailed
	}
	change.Records = append(change.Records, newVerdictRecord(taskName, value))
	change.Counters[verdictCounter]++
}

func newVerdictRecord(taskName string, value verdict) frontier.Record {
	record := frontier.Record{Name: verdictRecordPrefix + taskName, Value: []byte(value), Version: 1}
	if value == verdictDone {
		record.Version = 0 // so that it cannot replace a failure
	}
	return record
}

// computeFinalState returns the state of a task that has no open request.
func computeFinalState(
	ctx context.Context, f frontier.Frontier, taskName string, counts frontier.TaskCounts, hasVerdicts bool,
) (tasks.State, error) {
	stored := verdictNone
	if hasVerdicts {
		record, err := f.GetRecord(ctx, verdictRecordPrefix+taskName)
		if err != nil {
			return tasks.Running, err
		}
		stored = verdict(record.Value)
	}
	if stored == verdictFailed || counts.Failed > 0 && stored != verdictDone {
		return tasks.Failed, nil
	}
	return tasks.Done, nil
}
