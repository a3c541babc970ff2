package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// reopenedRecordPrefix names the record of a task that waits again only because a request of it was retried.
const reopenedRecordPrefix = "reopened/"

// taskAttempt is one pass of a crawl over a task. A task that is reset after it has ended gets another one, with
// its own name and so its own duplicate filter.
//
// The frontier has one key for an attempt whose requests were committed, and a second once the table has its result.
type taskAttempt struct {
	tableIndex int
	id         int64
	number     int
	wasResumed bool // an earlier claim started it
}

// formatName returns the name that the attempt's requests carry. It is stored.
func (a taskAttempt) formatName() string {
	if a.number == 0 {
		return fmt.Sprintf("%d:%d", a.tableIndex, a.id)
	}
	return fmt.Sprintf("%d:%d:%d", a.tableIndex, a.id, a.number)
}

// findTask returns the table and the ID for the name of an attempt. The table is nil if there is none.
func (tables TaskTables) findTask(name string) (*taskTable, int64) {
	indexText, rest, _ := strings.Cut(name, ":")
	idText, _, _ := strings.Cut(rest, ":")
	id, err := strconv.ParseInt(idText, 10, 64)
	for _, table := range tables {
		if err == nil && strconv.Itoa(table.index) == indexText {
			return table, id
		}
	}
	return nil, 0
}

func (a taskAttempt) buildStartKey() frontier.Key {
	return frontier.Key{Kind: frontier.DedupeKey, Hash: request.Hash([]byte("\x00task " + a.formatName()))}
}

func (a taskAttempt) buildEndKey() frontier.Key {
	return frontier.Key{Kind: frontier.DedupeKey, Hash: request.Hash([]byte("\x00task ended " + a.formatName()))}
}

func mapSlice[T, R any](values []T, convert func(T) R) []R {
	results := make([]R, len(values))
	for index, value := range values {
		results[index] = convert(value)
	}
	return results
}

// resolveAttempts advances each attempt to the one that its claim starts or resumes. It adds the keys that it only
// tested to change.
func (f *TaskFeeder) resolveAttempts(ctx context.Context, attempts []*taskAttempt, change *frontier.Change) error {
	for len(attempts) > 0 {
		isNew, err := f.options.Frontier.ClaimKeys(ctx, f.lock, mapSlice(attempts, (*taskAttempt).buildStartKey))
		if err != nil {
			return err
		}
		var started []*taskAttempt
		for index, attempt := range attempts {
			attempt.wasResumed = !isNew[index]
			if attempt.wasResumed {
				started = append(started, attempt)
			}
		}
		attempts, err = f.selectResetAttempts(ctx, started, change)
		if err != nil {
			return err
		}
		for _, attempt := range attempts {
			attempt.number++
		}
	}
	return nil
}

// selectResetAttempts returns the attempts that had ended, and that no retry has reopened.
func (f *TaskFeeder) selectResetAttempts(
	ctx context.Context, attempts []*taskAttempt, change *frontier.Change,
) (reset []*taskAttempt, err error) {
	if len(attempts) == 0 {
		return nil, nil
	}
	endKeys := mapSlice(attempts, (*taskAttempt).buildEndKey)
	isUnfinished, err := f.options.Frontier.ClaimKeys(ctx, f.lock, endKeys)
	if err != nil {
		return nil, err
	}
	change.ReleasedKeys = append(change.ReleasedKeys, endKeys...)
	// The counts come first, because a retried request stores its record in the commit that ends it.
	counts, err := f.options.Frontier.CountTaskRequests(ctx, mapSlice(attempts, (*taskAttempt).formatName))
	if err != nil {
		return nil, err
	}
	for index, attempt := range attempts {
		if isUnfinished[index] || counts[index].Open > 0 {
			continue
		}
		record, err := f.options.Frontier.GetRecord(ctx, reopenedRecordPrefix+attempt.formatName())
		if err != nil {
			return nil, err
		}
		if record.Value == nil {
			reset = append(reset, attempt)
		}
	}
	return reset, nil
}

// markAttemptsEnded commits, under lock, that the table has the results of attempts.
func (f *TaskFeeder) markAttemptsEnded(ctx context.Context, lock frontier.LeaseID, attempts []taskAttempt) error {
	for batch := range slices.Chunk(attempts, taskBacklog) {
		if _, err := f.options.Frontier.ClaimKeys(ctx, lock, mapSlice(batch, taskAttempt.buildEndKey)); err != nil {
			return err
		}
		change := frontier.Change{Lease: lock, Outcome: frontier.KeepLease}
		for _, attempt := range batch {
			if attempt.wasResumed {
				deletion := frontier.Record{Name: reopenedRecordPrefix + attempt.formatName()}
				change.Records = append(change.Records, deletion)
			}
		}
		// If the lock has expired, its next use reports that.
		if expired, err := f.options.Frontier.Commit(ctx, []frontier.Change{change}); err != nil || len(expired) > 0 {
			return err
		}
	}
	return nil
}
