package sink

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"
)

const backupSuffix = ".bak"

// contentNote describes the published content of an output, so that the next crawl can decide whether to keep a copy.
// It is written only for an output that has been partial or empty, or that has a backup.
type contentNote struct {
	Version   int          `json:"version"`
	Target    fileIdentity `json:"target"` // of the first batch
	IsPartial bool         `json:"partial,omitempty"`
	IsEmpty   bool         `json:"empty,omitempty"`
}

// backupPolicy decides how the files of an earlier crawl are kept when one run replaces them.
type backupPolicy struct {
	isPartial bool        // the new content may lack rows that the old one has
	old       contentNote // zero if the old content is of unknown origin
	hasBackup bool        // this run has made one
}

func (s *fileSink) getContentNotePath() string { return getHiddenPath(s.getPaths(1).local, ".content") }

func (s *fileSink) loadBackupPolicy(ctx context.Context, outcome Outcome) *backupPolicy {
	policy := &backupPolicy{isPartial: outcome == Partial || s.isTargetUnknown}
	if note := readNote[contentNote](s.getContentNotePath()); note.Version == noteVersion {
		if identity, err := s.identifyTarget(ctx, s.getPaths(1)); err == nil && identity == note.Target {
			policy.old = note
		}
	}
	return policy
}

func (s *fileSink) saveContentNote(ctx context.Context, policy *backupPolicy, outcome Outcome) {
	note := contentNote{
		Version: noteVersion, IsPartial: outcome == Partial, IsEmpty: s.state.Batch == 1 && !s.state.Format.HasRows,
	}
	paths := s.getPaths(1)
	if !note.IsPartial && !policy.hasBackup && (!note.IsEmpty || !s.options.isIncremental()) &&
		!fileExists(s.getContentNotePath()) && !fileExists(paths.local+backupSuffix) {
		return
	}
	var err error
	note.Target, err = s.identifyTarget(ctx, paths)
	if err == nil {
		_ = writeNote(s.getContentNotePath(), note, true) // without it, the next run only keeps one more copy
	}
}

// getTargetName returns the batch's object key or local path.
func (s *fileSink) getTargetName(batch int64) string {
	if s.bucket != nil {
		return s.getPaths(batch).target
	}
	return s.getPaths(batch).local
}

// backUpTarget copies the existing target of an earlier crawl's batch, if its rows could be lost otherwise.
func (s *fileSink) backUpTarget(ctx context.Context, policy *backupPolicy, batch int64, isSurplus bool) error {
	name, isIncremental := s.getTargetName(batch), s.options.isIncremental()
	if !isIncremental && !policy.isPartial && !isSurplus || policy.old.IsEmpty {
		return nil
	}
	if info, err := os.Stat(name); s.bucket == nil && err == nil && info.Size() == 0 {
		return nil
	}
	if !s.isKnownToExist(ctx, name) {
		return nil
	}
	backupName := name + backupSuffix
	switch {
	case isIncremental:
		backupName = s.findNumberedBackupName(ctx, name)
	case !s.isKnownToExist(ctx, backupName):
	case policy.old.IsPartial:
		return nil
	case policy.old.Version == 0: // either file may be the complete one
		backupName = s.findNumberedBackupName(ctx, name)
	}
	err := s.lookupErr
	switch {
	case err != nil:
	case s.bucket != nil:
		err = s.retryTransient(ctx, func() error { return s.bucket.Copy(ctx, name, backupName) })
	default:
		err = copyFile(name, backupName)
	}
	if err != nil {
		return fmt.Errorf("cannot keep the previous file as %s: %w", backupName, err)
	}
	if !policy.hasBackup {
		s.options.Log.Warn("the new output may lack rows of the previous one, which is kept",
			"output", s.name, "backup", backupName)
	}
	policy.hasBackup = true
	return nil
}

// findNumberedBackupName returns the first unused name of the form name.N.bak.
func (s *fileSink) findNumberedBackupName(ctx context.Context, name string) string {
	return findUnusedBackupName(name, func(candidate string) bool { return s.isKnownToExist(ctx, candidate) })
}

func findUnusedBackupName(name string, exists func(string) bool) string {
	for number := 1; ; number++ {
		if candidate := fmt.Sprintf("%s.%d%s", name, number, backupSuffix); !exists(candidate) {
			return candidate
		}
	}
}

// removeSurplusBatches turns the batches of an earlier crawl, from firstBatch on, into backups.
func (s *fileSink) removeSurplusBatches(ctx context.Context, policy *backupPolicy, firstBatch int64) error {
	endBatch := firstBatch
	for s.isKnownToExist(ctx, s.getTargetName(endBatch)) {
		endBatch++
	}
	// In descending order, so that a run that resumes after a crash finds the remaining ones.
	for batch := endBatch - 1; batch >= firstBatch; batch-- {
		err := s.backUpTarget(ctx, policy, batch, true)
		err = cmp.Or(err, s.lookupErr)
		switch name := s.getTargetName(batch); {
		case err != nil:
		case s.bucket != nil:
			err = s.retryTransient(ctx, func() error { return s.bucket.Remove(ctx, name) })
		default:
			err = os.Remove(name)
		}
		if err != nil {
			return err
		}
	}
	return s.lookupErr
}

// backUpWorkFiles renames the work files of another crawl, from firstBatch on.
func (s *fileSink) backUpWorkFiles(firstBatch int64) error {
	return s.forEachWorkFile(firstBatch, func(paths batchPaths) error {
		if info, err := os.Stat(paths.work); err != nil || info.Size() == 0 {
			return err
		}
		name := paths.local
		if s.assembler != nil {
			name += ".jsonl" // the format of a spool
		}
		backupName := findUnusedBackupName(name, fileExists)
		s.options.Log.Warn("an unfinished file is not from this crawl, so it is kept and not continued",
			"output", s.name, "backup", backupName)
		if err := copyFile(paths.work, backupName); err != nil {
			return err
		}
		return os.Remove(paths.work)
	})
}

// getUploadTime returns the zero time if the object does not exist.
func (s *fileSink) getUploadTime(ctx context.Context, key string) (uploadTime time.Time, err error) {
	err = s.retryTransient(ctx, func() error {
		uploadTime, err = s.bucket.ModTime(ctx, key)
		return err
	})
	return uploadTime, err
}

// checkExists takes a name from getTargetName.
func (s *fileSink) checkExists(ctx context.Context, name string) (bool, error) {
	if s.bucket == nil {
		return fileExists(name), nil
	}
	uploadTime, err := s.getUploadTime(ctx, name)
	return !uploadTime.IsZero(), err
}

// isKnownToExist is checkExists with a sticky error. No target is replaced or removed after one.
func (s *fileSink) isKnownToExist(ctx context.Context, name string) bool {
	exists, err := s.checkExists(ctx, name)
	s.lookupErr = cmp.Or(s.lookupErr, err)
	return exists
}
