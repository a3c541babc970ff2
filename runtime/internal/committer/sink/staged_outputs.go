package sink

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// StagedRows is the staged rows that one destination has not received yet.
type StagedRows interface {
	// Read yields the rows after the last Commit, in batches.
	Read(ctx context.Context) iter.Seq2[[]item.Row, error]
	// Reject reports the rows of the latest batch that the destination rejected.
	Reject(rowErrors []output.RowError)
	// PrepareTransaction is called when tx has all the rows. An error rolls it back.
	PrepareTransaction(ctx context.Context, databaseURL string, tx output.Transaction) error
	// Commit records that the destination has the batches read so far, atomically with pushes.
	Commit(ctx context.Context, pushes []ListPush) error
}

// HasStagedOutputs reports whether the caller must stage each row that it passes to Write, for PublishStagedRows.
func (s *Set) HasStagedOutputs() bool {
	return s.isStaged && slices.ContainsFunc(s.outputs, openOutput.isCumulative)
}

// WithholdsRows reports whether a written row may be lost with the crawl's state, until the crawl is published.
func (s *Set) WithholdsRows() bool {
	return s.isStaged || slices.ContainsFunc(s.outputs, func(out openOutput) bool {
		file, ok := out.sink.(*fileSink)
		return ok && file.staging.canRollBack() && !file.isInPlace()
	})
}

// isCumulative reports whether the output adds rows to what it already has.
func (o openOutput) isCumulative() bool {
	switch sink := o.sink.(type) {
	case *fileSink:
		return sink.state.Append
	case *databaseSink, *listSink, *itemFilesSink:
		return true
	}
	return false
}

// PublishStagedRows writes the staged rows to the appended files, the tables and the lists. openRows returns the rows
// for the destination with the given ID. Each database gets one transaction, and lastDatabaseURL gets the last.
//
// Databases come first, because the rows that they reject may still fail the crawl.
func (s *Set) PublishStagedRows(
	ctx context.Context, lastDatabaseURL string, openRows func(id string) StagedRows,
) error {
	for _, destination := range s.listStagedDestinations(output.ParseAddress(lastDatabaseURL).URL()) {
		if err := destination.publish(ctx, openRows(hashText(destination.name))); err != nil {
			s.err = destination.wrapError(err)
			return s.err
		}
	}
	return nil
}

// A stagedDestination is an appended file, a list, or all the tables of one database.
type stagedDestination struct {
	outputInfo
	publish func(context.Context, StagedRows) error
}

func (s *Set) listStagedDestinations(lastDatabaseURL string) []stagedDestination {
	var databases, lastDatabase, others []stagedDestination
	byURL := map[string]*databaseSink{}
	for _, out := range s.outputs {
		switch sink := out.sink.(type) {
		case *fileSink:
			if sink.state.Append {
				others = append(others, stagedDestination{out.outputInfo, sink.publishStagedRows})
			}
		case *itemFilesSink:
			others = append(others, stagedDestination{out.outputInfo, sink.publishStagedRows})
		case *listSink:
			info := out.outputInfo
			info.name += " " + sink.key
			others = append(others, stagedDestination{info, sink.publishStagedRows})
		case *databaseSink:
			url := out.address.URL()
			if merged := byURL[url]; merged != nil {
				merged.tables = slices.Concat(merged.tables, sink.tables)
				continue
			}
			byURL[url] = new(*sink)
			destination := stagedDestination{out.outputInfo, byURL[url].publishStagedRows}
			if url == lastDatabaseURL {
				lastDatabase = append(lastDatabase, destination)
			} else {
				databases = append(databases, destination)
			}
		}
	}
	return slices.Concat(databases, lastDatabase, others)
}

// forEachBatch calls write with each batch of rows.
func forEachBatch(ctx context.Context, rows StagedRows, write func([]item.Row) error) error {
	for batch, err := range rows.Read(ctx) {
		if err == nil {
			err = write(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *databaseSink) publishStagedRows(ctx context.Context, rows StagedRows) error {
	store, ok := s.store.(output.TransactionalStore)
	if !ok {
		return forEachBatch(ctx, rows, func(batch []item.Row) error {
			rowErrors, err := s.write(ctx, batch)
			if err != nil {
				return err
			}
			rows.Reject(s.wrapRowErrors(rowErrors))
			return rows.Commit(ctx, nil)
		})
	}
	if err := s.retryTransient(ctx, func() error { return s.runTransaction(ctx, store, rows) }); err != nil {
		return err
	}
	return rows.Commit(ctx, nil)
}

func (s *databaseSink) runTransaction(ctx context.Context, store output.TransactionalStore, rows StagedRows) error {
	tx, err := store.Begin(ctx)
	if err != nil {
		return err
	}
	err = forEachBatch(ctx, rows, func(batch []item.Row) error {
		rowErrors, err := s.writeTables(batch, func(table *output.Table, rows []item.Row) ([]output.RowError, error) {
			return s.writeWithTimeout(ctx, tx.Write, table, rows)
		})
		rows.Reject(s.wrapRowErrors(rowErrors))
		return err
	})
	if err == nil {
		err = rows.PrepareTransaction(ctx, s.address.URL(), tx)
	}
	if err != nil {
		_ = tx.Rollback() // a failure means a lost connection, which also ends the transaction
		return err
	}
	return tx.Commit()
}

func (s *listSink) publishStagedRows(ctx context.Context, rows StagedRows) error {
	return forEachBatch(ctx, rows, func(batch []item.Row) error {
		if s.remote == nil {
			return rows.Commit(ctx, []ListPush{{s.key, s.encodeRows(batch)}})
		}
		if _, err := s.write(ctx, batch); err != nil {
			return err
		}
		return rows.Commit(ctx, nil)
	})
}

// publishStagedRows appends all the rows or none. Closing the output completes a file that is not written in place.
func (s *fileSink) publishStagedRows(ctx context.Context, rows StagedRows) error {
	if s.file == nil {
		if err := s.openWorkFile(ctx, nil); err != nil {
			return err
		}
	}
	// A job needs a checkpoint to truncate the file to after a crash.
	if err := rows.Commit(ctx, nil); err != nil {
		return err
	}
	before := s.state
	err := forEachBatch(ctx, rows, func(batch []item.Row) error {
		_, err := s.write(ctx, batch) // its rejected rows were reported when they were staged
		return err
	})
	if err == nil {
		return rows.Commit(ctx, nil)
	}
	if s.file != nil && s.state.Batch == before.Batch {
		s.state = before
		err = errors.Join(err, s.file.truncateTo(before.Position))
	}
	return err
}

// checkAppendable returns the error that opening the output would, and does not modify it.
func (s *fileSink) checkAppendable() error {
	paths := s.getPaths(1)
	hasTarget := s.batchItems == 0 && s.bucket == nil && fileExists(paths.local)
	switch {
	case s.assembler != nil:
		paths.previous = ""
		if hasTarget {
			paths.previous = paths.local
		}
		return s.assembler.CheckTables(s.tables.listOutputTables(), paths.findPreviousFile())
	case hasTarget:
		return checkAppend(paths.local, s.destination.Gzip, s.format)
	}
	return nil
}

// checkRows returns the rows that write would reject.
func (s *fileSink) checkRows(rows []item.Row) (rejected []output.RowError) {
	for i := 0; i < len(rows) && s.assembler != nil; i++ {
		if table := s.tables.findTable(rows[i].Type); table != nil {
			if err := s.checkRow(table, rows[i]); err != nil {
				rejected = append(rejected, output.RowError{Index: i, Err: err})
			}
		}
	}
	return rejected
}
