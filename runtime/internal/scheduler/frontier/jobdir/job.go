// Package jobdir is the frontier of a crawl that stores its state in a job directory, and can resume after being
// killed at any point.
//
// The state is a log with one checksummed frame for each commit, and is compacted as it grows. Fingerprints are
// held in memory; waiting requests stay on disk.
package jobdir

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"sync"

	"github.com/gofrs/flock"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
)

// The files of a job directory.
const (
	stateFileName      = "state"
	compactedFileName  = "state.new"
	lockFileName       = "lock"
	spoolDirectoryName = "spool" // written by package sink
)

// A log is compacted when it exceeds twice its compacted size by defaultCompactionSlack bytes.
const defaultCompactionSlack = 32 << 20

type job struct {
	*memory.Store
	dir    string
	schema frontier.Schema
	lock   *flock.Flock
	log    *slog.Logger

	// commitMu is held from a write until its fsync, so that a crash can tear only the last frame. Lease needs
	// only mu, and so runs during the fsync.
	commitMu        sync.Mutex
	compactedSize   int64 // the size of the log after the last compaction
	compactionSlack int64

	mu      sync.Mutex
	journal *journal
	err     error // once set, the in-memory state is ahead of the log and must not be used
}

func (j *job) Lease(ctx context.Context, limits frontier.LeaseRequest) (frontier.LeaseResult, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return frontier.LeaseResult{}, j.err
	}
	result, err := j.Store.Lease(ctx, limits)
	j.err = err
	return result, err
}

func (j *job) Commit(ctx context.Context, changes []frontier.Change) (lost []int, err error) {
	err = j.commitFrame(func() error {
		lost, err = j.Store.Commit(ctx, changes)
		return err
	})
	return lost, err
}

func (j *job) ReadLog(_ context.Context, name string, startIndex int64) iter.Seq2[[]byte, error] {
	return frontier.IterateLog(startIndex, func(index int64) ([][]byte, error) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.err != nil {
			return nil, j.err
		}
		return j.LoadLogEntries(name, index)
	})
}

func (j *job) PublishKeys(ctx context.Context, excluded []frontier.Key) error {
	return j.commitFrame(func() error { return j.Store.PublishKeys(ctx, excluded) })
}

func (j *job) Finish(ctx context.Context, exit int) (int, error) {
	err := j.commitFrame(func() (err error) {
		exit, err = j.Store.Finish(ctx, exit)
		if status := &j.Tables.Status; status.Finished && (exit == 0 || exit == 3) { // the statuses of success
			status.FollowsClearedCrawl = false
		}
		j.journal.writeMetadata(j.buildMetadata())
		return err
	})
	return exit, err
}

func (j *job) buildMetadata() crawlMetadata {
	status := j.Tables.Status
	return crawlMetadata{
		Schema: j.schema, Started: status.Started, Reopened: status.Reopened, Finished: status.Finished,
		Exit: status.Exit, FollowsClearedCrawl: status.FollowsClearedCrawl,
	}
}

// commitFrame calls apply, and durably writes what it added to the journal as one frame.
func (j *job) commitFrame(apply func() error) error {
	j.commitMu.Lock()
	defer j.commitMu.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return j.err
	}
	if err := apply(); err != nil || len(j.journal.frame) == headerSize {
		return err
	}
	err := j.journal.flushFrame()
	if err == nil {
		j.mu.Unlock()
		err = j.journal.file.Sync()
		j.mu.Lock()
	}
	if err != nil {
		j.err = fmt.Errorf("cannot save the job: %w; "+
			"earlier commits are intact, and the same command resumes from the last one", err)
		return j.err
	}
	if j.err == nil && j.journal.size > 2*j.compactedSize+j.compactionSlack && !j.HasProvisionalEntries() {
		if err := j.compact(); err != nil {
			// The commit is durable, and the old log stays in use if it is still open.
			j.log.Warn("cannot compact the job's state", "error", err)
			j.compactedSize = j.journal.size
		}
	}
	return nil
}

func (j *job) closeLog() error {
	log := j.journal.logFile
	if log == nil {
		return nil
	}
	j.journal.logFile = nil
	return log.file.Close()
}

// Close unlocks the directory. Leases are not logged, so the leased requests are waiting in the next run.
func (j *job) Close() error {
	j.commitMu.Lock()
	defer j.commitMu.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = errors.New("the job is closed")
	return errors.Join(j.closeLog(), j.lock.Close())
}
