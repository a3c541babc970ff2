package sink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// fileSink writes one file, or the numbered files of batch_items. Rows go to a work file, which is then
// published: renamed, assembled or uploaded to its target.
type fileSink struct {
	outputInfo
	id          string // a hash of the path, because a checkpoint must not contain credentials
	destination output.Destination
	tables      tableGroup
	format      textFormat
	batchItems  int64
	staging     staging
	assembler   output.Assembler // nil for a text format
	s3          output.Backend   // zero for a local file

	bucket         output.Bucket // nil for a local file
	lock           *flock.Flock
	file           *textFile // the work file
	state          fileState
	syncedBatch    int64 // the batch of the last checkpoint
	committedBatch int64 // the batch of the last committed checkpoint; lower batches are final
	note           crawlNote
	// isTargetUnknown is set if the target may be from an earlier run of this crawl, whose note is missing.
	isTargetUnknown bool
	lookupErr       error // the first error of isKnownToExist
	isWithholding   bool  // the full batches wait until the crawl succeeds
	buffer          []byte
}

// newFileSink performs no I/O.
func newFileSink(
	info outputInfo, destination output.Destination, tables tableGroup, spec output.Spec,
) (*fileSink, error) {
	options := info.options
	id := hashText(output.ParseAddress(destination.Bucket).Redacted() + filepath.Clean(destination.Path))
	s := &fileSink{
		outputInfo: info, id: id, destination: destination, tables: tables, batchItems: spec.BatchItems,
		format: newTextFormat(destination.Kind, tables, options), staging: newStaging(options.JobDirectory, id),
	}
	for _, name := range output.BackendsOf(spec.To, spec.Format) {
		backend, err := output.FindBackend(options.Backends, name)
		if err != nil {
			return nil, err
		}
		if name == "s3" {
			s.s3 = backend
		} else {
			s.assembler = backend.Assembler
		}
	}
	isAppend := spec.Mode == output.ModeAppend || spec.Mode == "" && options.Incremental
	s.state = fileState{LayoutHash: s.hashLayout(), Append: isAppend, Batch: 1}
	return s, nil
}

// hashLayout hashes the settings that must not change while a job writes the file.
func (s *fileSink) hashLayout() string {
	var layout strings.Builder
	fmt.Fprint(&layout, s.destination.Kind, s.destination.Gzip, s.batchItems, string(s.format.header()))
	if s.destination.IsAssembled() {
		for _, table := range s.tables {
			layout.WriteString(table.Name)
			for _, column := range table.Columns {
				fmt.Fprintf(&layout, " %q %s", column.Name, column.Shape)
			}
		}
	}
	return hashText(layout.String())
}

func (s *fileSink) connectBucket(ctx context.Context) (err error) {
	if s.destination.Bucket != "" && s.bucket == nil {
		s.bucket, err = s.s3.Bucket(ctx, s.destination.Bucket)
		if err == nil {
			err = s.bucket.CheckWritable(ctx, s.getPaths(1).target)
		}
	}
	return err
}

// open locks the output and opens its work file, at its state in checkpointStates if it has one.
func (s *fileSink) open(ctx context.Context, checkpointStates map[string]fileState) (err error) {
	if err := s.connectBucket(ctx); err != nil {
		return err
	}
	if err := atomicfile.CheckReplaceable(s.getPaths(1).local); err != nil {
		return err
	}
	if err := s.acquireLock(); err != nil {
		return err
	}
	switch state, hasState := checkpointStates[s.id]; {
	case hasState:
		err = s.openWorkFile(ctx, &state)
	case s.options.Staged && s.state.Append:
		err = s.checkAppendable() // publishStagedRows opens it
	default:
		if s.options.Checkpoint != nil && !s.state.Append {
			s.options.Log.Warn("this output is new to the job, so it receives only the remaining items", "output",
				s.name)
		}
		err = s.openWorkFile(ctx, nil)
	}
	if err != nil {
		s.releaseLock()
	}
	return err
}

// acquireLock excludes other processes from the output.
func (s *fileSink) acquireLock() error {
	local := s.getPaths(1).local
	if err := os.MkdirAll(filepath.Dir(local), 0o777); err != nil {
		return err
	}
	if err := s.staging.createDirectory(); err != nil {
		return err
	}
	s.lock = flock.New(getHiddenPath(local, ".lock"))
	isLocked, err := s.lock.TryLock()
	if err == nil && !isLocked {
		return usage.Errorf("the file is locked by another crawler: give each crawler its own file")
	}
	return err
}

func (s *fileSink) releaseLock() {
	// Remove before unlocking where the OS allows it, so that no process locks a file that is then removed.
	isRemoved := os.Remove(s.lock.Path()) == nil
	_ = s.lock.Unlock()
	if !isRemoved {
		_ = os.Remove(s.lock.Path())
	}
}

// recoverWorkFiles publishes the work files that an earlier run of this crawl left, if there are any.
func (s *fileSink) recoverWorkFiles(ctx context.Context, outcome Outcome) error {
	paths, note := s.getPaths(1), readNote[crawlNote](s.getNotePath())
	hasWorkFiles := note.CrawlID == s.options.CrawlID && note.hasUnpublishedRows() ||
		note.Version == 0 && s.options.LacksNotes && fileExists(paths.work)
	if s.isInPlace() || !hasWorkFiles {
		return nil
	}
	s.options.Staged = false // the crawl has succeeded
	if err := s.open(ctx, nil); err != nil {
		return err
	}
	return s.close(ctx, outcome)
}

// openBatch opens the work file of the current batch, after the rows that it has if keepWorkFile is set.
func (s *fileSink) openBatch(ctx context.Context, keepWorkFile bool) error {
	paths := s.getPaths(s.state.Batch)
	hasRows, err := s.loadExistingRows(ctx, paths, keepWorkFile)
	if err != nil {
		return err
	}
	if !hasRows {
		return s.createWorkFile()
	}
	s.file, s.state.Format, err = openForAppend(paths.work, s.destination.Gzip, s.format)
	syncParentDirectory(paths.work)
	return err
}

// createWorkFile opens an empty work file for the current batch.
func (s *fileSink) createWorkFile() error {
	paths := s.getPaths(s.state.Batch)
	if err := os.MkdirAll(filepath.Dir(paths.local), 0o777); err != nil {
		return err
	}
	file, err := openTextFile(paths.work, os.O_CREATE|os.O_TRUNC, s.destination.Gzip, s.format.trailer())
	if err != nil {
		return err
	}
	if err := file.startAt(0, s.format.header()); err != nil {
		return errors.Join(err, file.file.Close())
	}
	syncParentDirectory(paths.work)
	s.file = file
	s.state.ItemCount, s.state.Format = 0, formatState{}
	return nil
}

func (s *fileSink) write(ctx context.Context, rows []item.Row) (rejected []output.RowError, err error) {
	for i, row := range rows {
		table := s.tables.findTable(row.Type)
		if table == nil {
			continue
		}
		if err := s.checkRow(table, row); err != nil {
			rejected = append(rejected, output.RowError{Index: i, Err: err})
			continue
		}
		s.buffer = s.format.appendRow(s.buffer, table, row.Values, s.state.Format)
		s.state.Format.HasRows = true
		s.state.ItemCount++
		if s.batchItems > 0 && s.state.ItemCount >= s.batchItems {
			if err := s.startNextBatch(); err != nil {
				return nil, err
			}
		}
	}
	if err := s.flush(); err != nil {
		return nil, err
	}
	if !s.staging.canRollBack() {
		s.committedBatch = s.state.Batch
	}
	return rejected, s.publishBatchesBefore(ctx, s.committedBatch, nil)
}

func (s *fileSink) checkRow(table *table, row item.Row) error {
	if s.assembler == nil {
		return nil
	}
	for i := range table.Columns {
		column := &table.Columns[i]
		if err := s.assembler.CheckValue(row.Values[column.Index], &column.Shape); err != nil {
			return fmt.Errorf("%s: %w", column.Name, err)
		}
	}
	return nil
}

func (s *fileSink) flush() (err error) {
	if len(s.buffer) > 0 {
		_, err = s.file.Write(s.buffer)
		s.buffer = s.buffer[:0]
	}
	return err
}

func (s *fileSink) startNextBatch() error {
	if err := s.flush(); err != nil {
		return err
	}
	err := s.file.close()
	s.file = nil
	if err != nil {
		return err
	}
	s.state.Batch++
	if err := s.createWorkFile(); err != nil || s.staging.canRollBack() || !s.isNoted() {
		return err
	}
	return errors.Join(s.syncWorkFile(), s.saveNote(false))
}

func (s *fileSink) syncWorkFile() error {
	err := s.file.sync()
	s.state.Position = s.file.position
	s.note.HasWorkFile = s.state.Format.HasRows
	return err
}

func (s *fileSink) sync() (fileState, error) {
	isChanged := s.file.needsSync
	err := s.syncWorkFile()
	s.committedBatch, s.syncedBatch = s.syncedBatch, s.state.Batch
	if err == nil && isChanged && !s.staging.canRollBack() { // the note is all that a worker has for a checkpoint
		err = s.saveNote(false)
	}
	return s.state, err
}

func (s *fileSink) close(ctx context.Context, outcome Outcome) error {
	defer s.releaseLock()
	if s.file == nil { // its rows are still staged, or startNextBatch failed and write returned its error
		return nil
	}
	if err := errors.Join(s.syncWorkFile(), s.file.close()); err != nil {
		return err
	}
	if outcome == Rejected && s.options.Staged {
		s.note.IsOnlyCopy = false
	}
	return errors.Join(s.publishAtClose(ctx, outcome), s.saveNote(true))
}
