package sink

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spidergen/spidergen/runtime/tool/usage"
)

var errLayoutChanged = usage.Errorf("the format or the columns differ from those that the crawl began with: " +
	"restore them, use another file, or start a new crawl")

// openWorkFile continues the files that belong to the crawl, or starts new ones. checkpointState is nil unless a job
// has one for the output.
func (s *fileSink) openWorkFile(ctx context.Context, checkpointState *fileState) (err error) {
	stored := readNote[crawlNote](s.getNotePath())
	isOwn := stored.Version == noteVersion && stored.CrawlID == s.options.CrawlID && s.isNoted()
	if s.staging.canRollBack() && checkpointState == nil {
		isOwn = false
	}
	s.note = crawlNote{Version: noteVersion, CrawlID: s.options.CrawlID}
	if isOwn {
		s.note = stored
	}
	switch {
	case checkpointState != nil:
		err = s.restoreCheckpoint(ctx, *checkpointState, isOwn)
	case isOwn:
		err = s.rejoinCrawl(ctx)
	default:
		err = s.startOutput(ctx, stored)
	}
	if err == nil {
		// A job's staged keys end with its crawl. On Redis, other workers may publish them without this one.
		s.note.IsOnlyCopy = s.options.isIncremental() && (!s.options.Staged || !s.staging.canRollBack())
		err = s.syncWorkFile()
	}
	if err == nil && s.isInPlace() {
		err = s.staging.trackEnd(s.file)
	}
	if err == nil {
		err = s.saveNote(true)
	}
	if err != nil && s.file != nil {
		_ = s.file.file.Close()
		s.file = nil
	}
	return err
}

// startOutput opens the output for a crawl that has not written to it. stored is the note of an earlier crawl, if any.
func (s *fileSink) startOutput(ctx context.Context, stored crawlNote) error {
	options := s.options
	if s.isInPlace() {
		return s.openBatch(ctx, false)
	}
	hasNote := stored.Version == noteVersion
	s.isTargetUnknown = options.Joined && !hasNote
	followsFormat1 := options.isIncremental() && !options.Staged && s.staging.wasClosedInFormat1()
	if !hasNote && (options.LacksNotes || followsFormat1) {
		// The release that began the crawl wrote no notes, so an existing work file is assumed to be the crawl's.
		if err := s.skipExistingBatches(ctx, options.LacksNotes); err != nil {
			return err
		}
		if err := s.adoptTemporarySpool(); err != nil {
			return err
		}
		return s.openBatch(ctx, fileExists(s.getPaths(s.state.Batch).work))
	}

	isKnown := hasNote && stored.State.LayoutHash == s.state.LayoutHash &&
		(!stored.HasWorkFile || s.checkWorkFile(stored.State) == nil)
	isOnlyCopy := stored.IsOnlyCopy && stored.hasUnpublishedRows()
	if isKnown && isOnlyCopy && options.isIncremental() && !options.Staged {
		s.note.LastOwnBatch, s.note.HasWorkFile = stored.State.LastPublished, stored.HasWorkFile
		return s.continueBatch(ctx, stored)
	}
	var err error
	firstBatch := stored.State.LastPublished + 1
	if isOnlyCopy || (!isKnown || !stored.hasUnpublishedRows()) && (options.Joined || options.isIncremental()) {
		err = s.backUpWorkFiles(firstBatch)
	} else {
		err = s.removeWorkFiles(firstBatch)
	}
	if err == nil {
		err = s.skipExistingBatches(ctx, false)
	}
	if err != nil {
		return err
	}
	return s.openBatch(ctx, false)
}

// adoptTemporarySpool moves into the job the spool that a task batch without a job left beside its output.
func (s *fileSink) adoptTemporarySpool() error {
	paths := s.getPaths(s.state.Batch)
	spool, _, _ := temporaryStaging{s.id}.getSpoolPaths(paths.local, s.state.Batch)
	if s.assembler == nil || !fileExists(spool) || fileExists(paths.work) {
		return nil
	}
	if err := copyFile(spool, paths.work); err != nil {
		return err
	}
	return os.Remove(spool)
}

// rejoinCrawl continues the files that this worker wrote in an earlier run of a distributed crawl.
func (s *fileSink) rejoinCrawl(ctx context.Context) error {
	state := s.note.State
	paths := s.getPaths(state.Batch)
	var err error
	switch {
	case state.LayoutHash != s.state.LayoutHash:
		return errLayoutChanged
	case s.note.IsPublishing && s.note.LastOwnBatch == state.Batch && !fileExists(paths.work):
		s.note.HasWorkFile = false
	case s.note.HasWorkFile:
		err = s.checkWorkFile(state)
	case s.batchItems == 0 && !s.state.Append && s.note.LastOwnBatch > 0 && !s.isOwnTarget(ctx, 1):
		err = fmt.Errorf("%s is missing, or has changed since this crawl wrote it", paths.target)
	}
	if err == nil {
		err = s.checkWithheldBatches(state)
	}
	if err != nil {
		return usage.Errorf("the crawl cannot continue its file: %w; restore the file, or remove %s to start a new one",
			err, s.getNotePath())
	}
	return s.continueBatch(ctx, s.note)
}

// continueBatch opens the batch at which note ends.
func (s *fileSink) continueBatch(ctx context.Context, note crawlNote) error {
	s.state.Batch, s.state.LastPublished = note.State.Batch, note.State.LastPublished
	if s.batchItems > 0 && !note.HasWorkFile && note.LastOwnBatch >= s.state.Batch {
		s.state.LastPublished, s.state.Batch = note.LastOwnBatch, note.LastOwnBatch+1
	}
	s.state.ItemCount = note.State.ItemCount
	// Rows that were written after the note may be committed, so they stay.
	hasWorkFile := fileExists(s.getPaths(s.state.Batch).work) && (note.HasWorkFile || note.CrawlID == s.options.CrawlID)
	return s.openBatch(ctx, hasWorkFile)
}

// checkWorkFile returns an error unless the work file starts with the content that state describes.
func (s *fileSink) checkWorkFile(state fileState) error {
	file, err := openTextFile(s.getPaths(state.Batch).work, 0, s.destination.Gzip, s.format.trailer())
	if err != nil {
		return err
	}
	return errors.Join(file.checkContent(state.Position), file.file.Close())
}

// checkWithheldBatches returns an error if a full batch is neither published nor in its work file.
func (s *fileSink) checkWithheldBatches(state fileState) error {
	for batch := max(state.LastPublished, s.note.LastOwnBatch) + 1; batch < state.Batch; batch++ {
		if _, err := os.Stat(s.getPaths(batch).work); err != nil {
			return err
		}
	}
	return nil
}

// skipExistingBatches advances past the existing batches in append mode, or if isForced is set.
func (s *fileSink) skipExistingBatches(ctx context.Context, isForced bool) error {
	for s.batchItems > 0 && (s.state.Append || isForced) && !fileExists(s.getPaths(s.state.Batch).work) {
		exists, err := s.checkExists(ctx, s.getTargetName(s.state.Batch))
		if err != nil || !exists {
			return err
		}
		s.state.LastPublished = s.state.Batch
		s.state.Batch++
	}
	return nil
}

// forEachWorkFile calls visit for the consecutive batches, from firstBatch on, that have a work file.
func (s *fileSink) forEachWorkFile(firstBatch int64, visit func(batchPaths) error) error {
	for batch := firstBatch; (batch == 1 || s.batchItems > 0) && fileExists(s.getPaths(batch).work); batch++ {
		if err := visit(s.getPaths(batch)); err != nil {
			return err
		}
	}
	return nil
}

func (s *fileSink) removeWorkFiles(firstBatch int64) error {
	return s.forEachWorkFile(firstBatch, func(paths batchPaths) error { return os.Remove(paths.work) })
}

// restoreCheckpoint opens the work file of a job, and removes the rows that were written after state.
func (s *fileSink) restoreCheckpoint(ctx context.Context, state fileState, hasNote bool) error {
	if state.LayoutHash != s.state.LayoutHash {
		return errLayoutChanged
	}
	s.state = state
	s.committedBatch, s.syncedBatch = state.Batch, state.Batch
	if !hasNote {
		s.note.LastOwnBatch = state.LastPublished
		if state.Position.Checksum == nil { // format 1 published every full batch
			s.note.LastOwnBatch = state.Batch - 1
		}
	}
	paths := s.getPaths(state.Batch)
	var err error
	if s.isInPlace() {
		err = s.restoreAppendedFile(ctx)
	} else {
		err = s.restoreWorkFile(ctx, paths, hasNote)
	}
	if err != nil {
		return usage.Errorf("the job cannot resume this file: %w; restore the file, or remove %s to start a new crawl",
			err, s.options.JobDirectory)
	}
	return nil
}

func (s *fileSink) restoreWorkFile(ctx context.Context, paths batchPaths, hasNote bool) error {
	if err := errors.Join(s.checkWithheldBatches(s.state), s.removeWorkFiles(s.state.Batch+1)); err != nil {
		return err
	}
	if s.state.Append && s.batchItems == 0 && hasNote && !s.isTargetAsNoted(ctx, paths) {
		return fmt.Errorf("%s has changed since the job read it, and that change would be lost", paths.target)
	}
	if !s.state.Format.HasRows {
		return s.createWorkFile()
	}
	// If the batch was published, the crawl continues in a copy.
	isCopied := !fileExists(paths.work) && fileExists(paths.retained)
	if isCopied {
		if err := s.checkRetainedFile(ctx, paths, hasNote); err != nil {
			return err
		}
		if err := copyFile(paths.retained, paths.work); err != nil {
			return err
		}
	}
	file, err := openTextFile(paths.work, 0, s.destination.Gzip, s.format.trailer())
	if err != nil {
		return err
	}
	if err := file.checkContent(s.state.Position); err != nil {
		_ = file.file.Close()
		if isCopied {
			_ = os.Remove(paths.work)
		}
		return err
	}
	s.file = file
	if isCopied && !hasNote {
		s.note.LastOwnBatch = s.state.Batch
		s.note.IsPublishing = true
	}
	return file.restorePosition(s.state.Position)
}

// checkRetainedFile refuses a target that another crawl wrote or extended.
func (s *fileSink) checkRetainedFile(ctx context.Context, paths batchPaths, hasNote bool) error {
	if paths.retained != paths.local || s.isOwnTarget(ctx, s.state.Batch) {
		return nil
	}
	info, err := os.Stat(paths.local)
	if err == nil && (hasNote || info.Size() != s.state.Position.getEnd(s.destination.Gzip, s.format.trailer())) {
		err = fmt.Errorf("%s is missing, and %s is not the file that this job wrote", paths.work, paths.target)
	}
	return err
}

// restoreAppendedFile opens a file that other programs may have appended to since the checkpoint.
func (s *fileSink) restoreAppendedFile(ctx context.Context) error {
	position := s.state.Position
	if err := s.checkWorkFile(s.state); err != nil {
		if s.state.ItemCount == 0 { // the job has no row to lose
			return s.openBatch(ctx, false)
		}
		return err
	}
	file, err := openTextFile(s.getPaths(1).work, 0, s.destination.Gzip, s.format.trailer())
	if err != nil {
		return err
	}
	size, err := file.getSize()
	committedEnd := position.getEnd(s.destination.Gzip, s.format.trailer())
	ownEnd, isTracked := s.staging.loadEnd(position)
	if !isTracked && position.Checksum == nil && !s.staging.wasClosedInFormat1() {
		ownEnd = size // format 1 attributes everything after a crash to the job
	}
	if err == nil && size <= max(ownEnd, committedEnd) {
		s.file = file
		return file.restorePosition(position)
	}
	if err := errors.Join(err, file.file.Close()); err != nil {
		return err
	}
	if ownEnd > committedEnd || !isTracked && position.Checksum != nil {
		s.options.Log.Warn("another program appended to the file after the job's last commit, so it is not truncated: "+
			"the items of the pages that were in flight may appear twice", "output", s.name)
	}
	return s.openBatch(ctx, false)
}
