package jobdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
)

// Open resumes the crawl in dir. If there is none, or it has finished, Open starts a new crawl, which inherits
// only the published `only` keys of its params. If the stored crawl is incompatible with options, Open modifies
// nothing and returns [frontier.ErrIncompatibleState].
func Open(dir string, options frontier.Options) (frontier.Frontier, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("job directory: %w", err)
	}
	j, replayed, err := lockJob(dir, options)
	if err != nil {
		return nil, err
	}
	switch {
	case replayed == nil && options.RetryFailed:
		err = frontier.NewIncompatibleStateError("the directory has no crawl whose failed requests could be retried")
	case replayed == nil:
		err = j.startCrawl(memory.NewTables(), options)
	case replayed.metadata.Finished && !options.RetryFailed && replayed.metadata.Schema.Spider == options.Schema.Spider:
		err = j.startNextCrawl(replayed, options)
	default:
		_, err = j.resumeCrawl(replayed, options)
	}
	if errors.Is(err, frontier.ErrIncompatibleState) {
		err = fmt.Errorf("job %s: %w; use the original spec and params, or another directory", dir, err)
	}
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// HasUnfinishedCrawl reports whether dir is readable and has a crawl that Open would resume.
func HasUnfinishedCrawl(dir string) bool {
	j := &job{journal: &journal{}}
	replayed, _, err := j.journal.open(dir, os.O_RDONLY)
	return errors.Join(err, j.closeLog()) == nil && !replayed.metadata.Finished
}

// lockJob locks dir and replays its log. The replayedState is nil if dir has no log.
func lockJob(dir string, options frontier.Options) (*job, *replayedState, error) {
	lock := flock.New(filepath.Join(dir, lockFileName))
	isLocked, err := lock.TryLock()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot lock the job %s: %w", dir, err)
	}
	if !isLocked {
		return nil, nil, fmt.Errorf("the job %s is in use by another process", dir)
	}
	j := &job{dir: dir, lock: lock, log: options.Logger(), compactionSlack: defaultCompactionSlack, journal: &journal{}}
	replayed, tornSize, err := j.journal.open(dir, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil, nil
	}
	if err == nil && tornSize > 0 {
		j.log.Warn("the job's last commit is incomplete, so its pages are fetched again", "job", dir, "bytes", tornSize)
		err = j.journal.file.Truncate(j.journal.size)
	}
	if err == nil {
		// The last commit of a killed process may not have reached the disk.
		err = j.journal.file.Sync()
	}
	if err != nil {
		return nil, nil, errors.Join(err, j.Close())
	}
	return j, replayed, nil
}

// open opens the log in dir and replays it.
func (j *journal) open(dir string, mode int) (replayed *replayedState, tornSize int64, err error) {
	file, err := os.OpenFile(filepath.Join(dir, stateFileName), mode, 0)
	if err != nil {
		return nil, 0, err
	}
	j.logFile = newLogFile(file)
	replayed = &replayedState{tables: memory.NewTables()}
	tornSize, err = j.replay(replayed.apply)
	if err != nil {
		return nil, 0, err
	}
	metadata, status := replayed.metadata, &replayed.tables.Status
	if metadata.Started.IsZero() {
		return nil, 0, j.newCorruptionError(errors.New("the crawl metadata is missing"))
	}
	status.Started, status.Reopened = metadata.Started, metadata.Reopened
	status.Finished, status.Exit = metadata.Finished, metadata.Exit
	status.FollowsClearedCrawl = metadata.FollowsClearedCrawl
	return replayed, tornSize, nil
}

// startCrawl starts a crawl with an empty queue.
func (j *job) startCrawl(tables memory.Tables, options frontier.Options) error {
	j.schema = options.Schema
	j.Store = memory.NewStore(tables, options.LIFO, j.journal)
	if err := j.compact(); err != nil {
		return fmt.Errorf("cannot save the job: %w", err)
	}
	return nil
}

// startNextCrawl starts the crawl that follows the replayed one, which has finished.
func (j *job) startNextCrawl(replayed *replayedState, options frontier.Options) error {
	if exit := replayed.metadata.Exit; exit != 0 && len(replayed.refs) > 0 {
		j.log.Warn("the job's previous crawl was incomplete, and this run starts a new one; "+
			"--retry-failed would have continued it", "previous_exit_status", exit)
	}
	keys, loadedPath, err := j.switchKeySet(replayed, options.Schema)
	if err != nil {
		return err
	}
	tables := memory.NewTables()
	tables.IncrementalKeys, tables.Status.FollowsClearedCrawl = keys, replayed.metadata.FollowsClearedCrawl
	if err := j.startCrawl(tables, options); err != nil || loadedPath == "" {
		return err
	}
	return os.Remove(loadedPath)
}

// resumeCrawl continues the replayed crawl, and returns the number of failed requests that it requeued.
func (j *job) resumeCrawl(replayed *replayedState, options frontier.Options) (retriedCount int, err error) {
	if err := options.Schema.Check(replayed.metadata.Schema); err != nil {
		return 0, err
	}
	pageErrors := map[string]error{}
	j.schema = options.Schema
	for _, page := range replayed.metadata.Schema.Pages {
		pageErrors[page.Name] = options.Schema.CheckPage(page)
	}

	j.Store = memory.NewStore(replayed.tables, options.LIFO, j.journal)
	status := &j.Tables.Status
	status.Resumed = true
	err = replayed.forEachRequest(j.journal, func(ref memory.Ref, s storedRequest) error {
		// Failed requests are checked too, because they can be retried later.
		if err := errors.Join(pageErrors[s.Request.Page], pageErrors[s.Request.OnError]); err != nil {
			return err
		}
		j.compactedSize += int64(len(s.Request.URL) + len(s.Request.Referer) + len(s.Request.Body) + len(s.Request.With))
		switch {
		case !s.isFailed:
			j.RestoreRequest(s.Request, ref, s.dueTime)
		case options.RetryFailed:
			s.Request.ResetAttempts()
			j.journal.RemoveRequest(ref)
			j.RestoreRequest(s.Request, j.journal.AddRequest(s.Request, time.Time{}), time.Time{})
			retriedCount++
		default:
			j.RestoreFailure(s.Request)
			j.journal.failedRefs = append(j.journal.failedRefs, ref)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	const storedKeySize = 20
	j.compactedSize += storedKeySize * int64(len(j.Seen)+len(j.DedupeKeys)+len(j.IncrementalKeys)+len(j.StagedKeys))
	j.compactedSize += replayed.logsSize
	err = j.commitFrame(func() error {
		status.Reopened = status.Reopened || status.Finished
		status.Finished, status.Exit = false, 0
		j.journal.writeMetadata(j.buildMetadata())
		return nil
	})
	if err == nil && j.journal.isFormat1 {
		err = j.compact()
	}
	return retriedCount, err
}
