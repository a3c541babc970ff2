package sink

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

// batchPaths are the files of one batch.
type batchPaths struct {
	target   string // the configured path or object key
	local    string // the resolved target, or the local file that is uploaded to it
	work     string // the file that rows are written to
	retained string // the name of work after publishing, from which a job can resume; empty if work is removed
	previous string // for an append to an assembled format: a copy of the target from before the crawl
}

// isInPlace reports whether rows are written directly to the target.
func (s *fileSink) isInPlace() bool {
	return s.assembler == nil && s.destination.Bucket == "" && s.state.Append && s.batchItems == 0
}

// findPreviousFile returns p.previous if that file has content, and "" otherwise.
func (p batchPaths) findPreviousFile() string {
	if info, err := os.Stat(p.previous); err != nil || info.Size() == 0 {
		return ""
	}
	return p.previous
}

func (s *fileSink) getPaths(batch int64) batchPaths {
	paths := batchPaths{target: output.FillPlaceholder(s.destination.Path, "batch_id", strconv.FormatInt(batch, 10))}
	isLocal := s.destination.Bucket == ""
	if isLocal {
		paths.local = resolvePath(paths.target)
	} else {
		paths.local = s.staging.getUploadPath(paths.target, batch)
	}
	switch {
	case s.assembler != nil:
		paths.work, paths.retained, paths.previous = s.staging.getSpoolPaths(paths.local, batch)
	case s.isInPlace():
		paths.work, paths.retained = paths.local, paths.local
	case s.staging.canRollBack():
		paths.work, paths.retained = paths.local+partSuffix, paths.local
	default:
		paths.work = paths.local + partSuffix
	}
	return paths
}

// loadExistingRows copies the target if its rows must be preserved, and reports whether the work file
// has rows to append to.
func (s *fileSink) loadExistingRows(ctx context.Context, paths batchPaths, keepWorkFile bool) (bool, error) {
	if s.isInPlace() || keepWorkFile && s.assembler == nil {
		return true, nil
	}
	var err error
	mustPreserve := s.batchItems == 0 && !s.state.Append && s.isOwnTarget(ctx, 1)
	if s.batchItems == 0 && s.state.Append {
		s.note.Target, err = s.identifyTarget(ctx, paths)
		s.note.IsPublishing, mustPreserve = false, s.note.Target.Exists
	}
	if err != nil {
		return false, err
	}
	if s.assembler == nil {
		if mustPreserve {
			err = s.copyTarget(ctx, paths, paths.work)
		}
		return mustPreserve, err
	}
	if mustPreserve {
		err = s.copyTarget(ctx, paths, paths.previous)
	} else {
		err = removeIfExists(paths.previous)
	}
	if err != nil {
		return false, err
	}
	if err := s.assembler.CheckTables(s.tables.listOutputTables(), paths.findPreviousFile()); err != nil {
		_ = removeIfExists(paths.previous)
		return false, err
	}
	return keepWorkFile, nil
}

func (s *fileSink) copyTarget(ctx context.Context, paths batchPaths, copyPath string) error {
	if s.bucket == nil {
		return copyFile(paths.local, copyPath)
	}
	return s.retryTransient(ctx, func() error {
		return writeAtomically(copyPath, func(w io.Writer) error { return s.bucket.Download(ctx, paths.target, w) })
	})
}

// publishBatchesBefore publishes the unpublished batches whose number is below end. policy is nil until the crawl has
// succeeded. Until then, a batch that would replace a file is withheld, and so are those after it.
func (s *fileSink) publishBatchesBefore(ctx context.Context, end int64, policy *backupPolicy) error {
	for batch := s.state.LastPublished + 1; batch < end; batch++ {
		// The work file is missing if a process published it and died before its next commit.
		if fileExists(s.getPaths(batch).work) {
			if policy == nil && !s.state.Append {
				s.isWithholding = s.isWithholding || s.options.Staged || s.isKnownToExist(ctx, s.getTargetName(batch))
				if s.isWithholding {
					return nil
				}
			}
			if err := s.publishBatch(ctx, batch, policy); err != nil {
				return err
			}
		}
		s.state.LastPublished = batch
	}
	return nil
}

// publishBatch replaces the batch's target, and notes that as the crawl's own. policy is nil if no backup is needed.
func (s *fileSink) publishBatch(ctx context.Context, batch int64, policy *backupPolicy) (err error) {
	paths := s.getPaths(batch)
	if batch < s.committedBatch {
		paths.retained = "" // no checkpoint refers to this batch
	}
	if policy != nil && !s.isOwnTarget(ctx, batch) {
		err = s.backUpTarget(ctx, policy, batch, false)
	}
	if err := cmp.Or(err, s.lookupErr); err != nil {
		return fmt.Errorf("%w; the items are in %s", err, paths.work)
	}
	s.note.LastOwnBatch, s.note.IsPublishing = max(s.note.LastOwnBatch, batch), true
	if err := s.saveNote(true); err != nil {
		return err
	}
	if err := s.replaceTarget(ctx, paths); err != nil || batch < s.state.Batch || !s.isNoted() {
		return err
	}
	s.note.HasWorkFile = false
	s.note.Target, err = s.identifyTarget(ctx, paths)
	s.note.IsPublishing = err != nil // credentials may only permit uploads
	return nil
}

// replaceTarget turns the work file into the target. It is idempotent.
func (s *fileSink) replaceTarget(ctx context.Context, paths batchPaths) error {
	if s.assembler == nil && s.bucket == nil {
		return replaceFile(paths.work, paths.local)
	}
	completePath := paths.work
	if s.assembler != nil {
		completePath = paths.local
		err := s.assemblePartFile(paths)
		if err == nil {
			err = replaceFile(paths.local+partSuffix, paths.local)
		}
		if err != nil {
			return fmt.Errorf("%w; the items are in %s, as JSON Lines", err, paths.work)
		}
	}
	if s.bucket != nil {
		upload := func() error { return s.bucket.Upload(ctx, paths.target, completePath) }
		if err := s.retryTransient(ctx, upload); err != nil {
			return fmt.Errorf("%w; the items are in %s", err, completePath)
		}
		if completePath != paths.work {
			_ = os.Remove(completePath) // the bucket has it
		}
	}
	if paths.retained != "" {
		return replaceFile(paths.work, paths.retained)
	}
	return errors.Join(removeIfExists(paths.work), removeIfExists(paths.previous))
}

// publishAtClose publishes the closed work files that outcome permits.
func (s *fileSink) publishAtClose(ctx context.Context, outcome Outcome) error {
	if s.isInPlace() {
		return nil
	}
	hasRows := s.state.Format.HasRows
	if outcome == Unchanged && (hasRows || s.state.LastPublished+1 < s.state.Batch) {
		outcome = Finished // they are the rows of an earlier run
	}
	if outcome.IsSuccess() || !s.staging.canRollBack() {
		s.committedBatch = s.state.Batch
	}
	var policy *backupPolicy
	if outcome.IsSuccess() && !s.state.Append {
		policy = s.loadBackupPolicy(ctx, outcome)
	}
	if err := s.publishBatchesBefore(ctx, s.state.Batch, policy); err != nil {
		return err
	}
	var err error
	nextBatch := s.state.Batch
	switch {
	case !hasRows && (!outcome.IsSuccess() || s.batchItems > 0):
		err = s.discardEmptyBatch()
	case outcome.IsSuccess() || s.state.Append:
		err = s.publishBatch(ctx, s.state.Batch, policy)
		nextBatch++
	default:
		err = s.keepPartFile()
	}
	if err != nil || policy == nil {
		return err
	}
	if s.batchItems > 0 {
		err = s.removeSurplusBatches(ctx, policy, nextBatch)
	}
	s.saveContentNote(ctx, policy, outcome)
	return err
}

func (s *fileSink) discardEmptyBatch() error {
	paths := s.getPaths(s.state.Batch)
	if !s.staging.canRollBack() {
		_ = removeIfExists(paths.previous)
	}
	return removeIfExists(paths.work)
}

// keepPartFile leaves the rows of a crawl that did not succeed in a valid .part file.
func (s *fileSink) keepPartFile() error {
	paths := s.getPaths(s.state.Batch)
	if s.assembler != nil {
		if err := s.assemblePartFile(paths); err != nil {
			return err
		}
		if !s.isNoted() { // no later run reads the spool
			_ = os.Remove(paths.work)
		}
	}
	s.options.Log.Warn("the crawl did not succeed, so the output was not replaced",
		"output", s.name, "items_so_far", paths.local+partSuffix)
	return nil
}

// assemblePartFile converts the spool to the output's format, in paths.local + partSuffix.
func (s *fileSink) assemblePartFile(paths batchPaths) error {
	readRows := func(table *output.Table) iter.Seq2[item.Row, error] {
		return readSpool(paths.work, s.tables.findTable(table.Type))
	}
	return writeAtomically(paths.local+partSuffix, func(w io.Writer) error {
		return s.assembler.Assemble(w, s.tables.listOutputTables(), paths.findPreviousFile(), readRows)
	})
}

// readSpool yields the rows of table from the JSON Lines file at path.
func readSpool(path string, table *table) iter.Seq2[item.Row, error] {
	return func(yield func(item.Row, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(item.Row{}, err)
			return
		}
		defer func() { _ = file.Close() }()
		shape := &item.Shape{Kind: item.StructKind, Fields: table.Type.Fields}
		prefix := "{" + string(table.typeTag)
		reader := bufio.NewReaderSize(file, fileBufferSize)
		for {
			line, err := reader.ReadString('\n')
			if errors.Is(err, io.EOF) {
				return
			}
			var data jsonv.Value
			var row item.Value
			if err == nil {
				if !strings.HasPrefix(line, prefix) {
					continue
				}
				data, err = jsonv.Parse(line)
			}
			if err == nil {
				row, err = item.FromJSON(data, shape)
			}
			if !yield(item.Row{Type: table.Type, Values: row.Elements()}, err) || err != nil {
				return
			}
		}
	}
}
