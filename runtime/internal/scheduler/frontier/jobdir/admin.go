package jobdir

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// ErrNotJob is wrapped by the error for a directory that has no crawl.
var ErrNotJob = errors.New("not a job directory")

// Queue inspects and modifies a job. Status and ListFailed also work while the job is running, and then report its
// last commit.
type Queue struct{ dir string }

// OpenQueue returns the queue of the job in dir.
func OpenQueue(dir string) (*Queue, error) {
	if _, err := os.Stat(filepath.Join(dir, stateFileName)); err != nil {
		return nil, fmt.Errorf("%s is not a job directory: %w", dir, err)
	}
	return &Queue{dir}, nil
}

// readRequests calls visit with each stored request. It neither locks nor writes the job.
func (q *Queue) readRequests(visit func(memory.Ref, storedRequest) error) (*replayedState, error) {
	j := &job{journal: &journal{}}
	replayed, _, err := j.journal.open(q.dir, os.O_RDONLY)
	if err == nil {
		err = replayed.forEachRequest(j.journal, visit)
	}
	return replayed, errors.Join(err, j.closeLog())
}

// withLockedJob calls visit while it holds the lock of the job.
func (q *Queue) withLockedJob(visit func(*job, *replayedState) error) error {
	j, replayed, err := lockJob(q.dir, frontier.Options{})
	if err != nil {
		return err
	}
	if replayed == nil {
		return errors.Join(fmt.Errorf("%s is %w", q.dir, ErrNotJob), j.Close())
	}
	return errors.Join(visit(j, replayed), j.Close())
}

// Status describes the crawl. Leases are not stored, so they count as waiting.
func (q *Queue) Status(context.Context) (frontier.Status, error) {
	var waitingCount, failedCount int64
	replayed, err := q.readRequests(func(_ memory.Ref, s storedRequest) error {
		if s.isFailed {
			failedCount++
		} else {
			waitingCount++
		}
		return nil
	})
	if err != nil {
		return frontier.Status{}, err
	}
	status := replayed.tables.Status
	status.Waiting, status.Failed = waitingCount, failedCount
	return status, nil
}

// ListFailed yields the failed requests, oldest first.
func (q *Queue) ListFailed(context.Context) iter.Seq2[frontier.FailedRequest, error] {
	return func(yield func(frontier.FailedRequest, error) bool) {
		errStopped := errors.New("iteration stopped")
		_, err := q.readRequests(func(_ memory.Ref, s storedRequest) error {
			if s.isFailed && !yield(s.FailedRequest, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(frontier.FailedRequest{}, err)
		}
	}
}

// PushSeeds queues urls for the spider's first page, and returns how many were not duplicates. A finished crawl
// continues with them in its next run.
func (q *Queue) PushSeeds(ctx context.Context, urls []string) (addedCount int, err error) {
	err = q.withLockedJob(func(j *job, replayed *replayedState) error {
		schema := replayed.metadata.Schema
		if len(schema.Pages) == 0 || schema.Pages[0].Carries != "" {
			return errors.New("cannot push URLs: the spider's first page, which would receive them, reads carried values")
		}
		var change frontier.Change
		for i, text := range urls {
			url, err := weburl.Parse(text)
			if err != nil || !url.IsHTTP() {
				return fmt.Errorf("seed %d is not an http or https URL, which a job requires; no seed was pushed", i+1)
			}
			r := &request.Request{
				Page: schema.Pages[0].Name, URL: url.String(), Kind: request.KindStart,
				AllowPrivate: true,
			}
			if _, seen := replayed.tables.Seen[r.Fingerprint()]; !seen {
				change.NewRequests = append(change.NewRequests, r)
			}
		}
		if len(change.NewRequests) == 0 {
			return nil
		}
		if _, err := j.resumeCrawl(replayed, frontier.Options{Schema: schema}); err != nil {
			return err
		}
		seenCount := len(j.Seen)
		_, err := j.Commit(ctx, []frontier.Change{change})
		addedCount = len(j.Seen) - seenCount
		return err
	})
	return addedCount, err
}

// RetryFailed requeues the failed requests, and returns their number.
func (q *Queue) RetryFailed(ctx context.Context) (retriedCount int, err error) {
	if status, err := q.Status(ctx); err != nil || status.Failed == 0 {
		return 0, err
	}
	err = q.withLockedJob(func(j *job, replayed *replayedState) error {
		options := frontier.Options{Schema: replayed.metadata.Schema, RetryFailed: true}
		retriedCount, err = j.resumeCrawl(replayed, options)
		return err
	})
	return retriedCount, err
}

// Clear removes the crawl with its staged rows and keys, and every `only` key if includeIncrementalKeys is set.
func (q *Queue) Clear(_ context.Context, includeIncrementalKeys bool) error {
	return q.withLockedJob(func(j *job, replayed *replayedState) error {
		tables, keySetDirectory := memory.NewTables(), filepath.Join(q.dir, keySetDirectoryName)
		tables.Status.Finished = true
		if !includeIncrementalKeys {
			tables.IncrementalKeys = replayed.tables.IncrementalKeys
			tables.Status.FollowsClearedCrawl = !replayed.metadata.Finished || replayed.metadata.FollowsClearedCrawl
		} else if err := os.RemoveAll(keySetDirectory); err != nil {
			return err
		}
		keySets, _ := os.ReadDir(keySetDirectory) // a missing directory has none
		var err error
		if len(tables.IncrementalKeys)+len(keySets) > 0 {
			err = j.startCrawl(tables, frontier.Options{Schema: replayed.metadata.Schema})
		} else {
			err = j.closeLog()
			if err == nil {
				err = os.Remove(filepath.Join(q.dir, stateFileName))
			}
		}
		if err != nil {
			return err
		}
		return os.RemoveAll(filepath.Join(q.dir, spoolDirectoryName))
	})
}

// Close does nothing, because each method opens and closes the job itself.
func (q *Queue) Close() error { return nil }

// Exists reports whether dir is a job directory.
func Exists(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, stateFileName))
	return err == nil && info.Mode().IsRegular()
}
