package tasks

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/item"
)

// Batch is one pass over the tasks.
type Batch struct {
	ID                       int64
	Total, Succeeded, Failed int64
	Start                    time.Time
	End                      *time.Time // nil while it is open

	isStartClamped bool // the table has a later start time
}

// Status counts the tasks by state.
type Status struct {
	Waiting, Running, Done, Failed int64
	Batch                          *Batch // the latest, if there is one
}

func (t *Table) createBatchTable(ctx context.Context) error {
	return t.createTable(ctx, t.batches, fmt.Sprintf("total BIGINT, succeed BIGINT, failed BIGINT, "+
		"is_done INTEGER NOT NULL DEFAULT 0, start_time %s, end_time %[1]s", t.db.ColumnType(item.TimeKind, 0)))
}

func (t *Table) checkTaskTable(ctx context.Context) error {
	return t.retryTransient(ctx, func() error {
		if _, err := t.db.QueryColumnNames(ctx, t.tasks); err != nil {
			return fmt.Errorf("cannot read the table (`spidergen tasks init` creates it): %w", err)
		}
		return nil
	})
}

// Status reads both tables.
func (t *Table) Status(ctx context.Context) (status Status, err error) {
	if err := t.checkTaskTable(ctx); err != nil {
		return status, err
	}
	_, batchTableErr := t.db.QueryColumnNames(ctx, t.batches)
	_, err = t.runTransaction(ctx, func(tx *transaction) error {
		counts, err := tx.countByState(allRows)
		status = Status{Waiting: counts[Waiting], Running: counts[Running], Done: counts[Done], Failed: counts[Failed]}
		if err == nil && batchTableErr == nil {
			status.Batch, err = tx.queryLatestBatch("")
		}
		return err
	})
	return status, err
}

// BeginBatch opens a batch, or continues the one that a crash left open. If it opens one and resetTasks is set,
// the done and failed tasks are set to Waiting. In a distributed crawl only one worker calls it.
func (t *Table) BeginBatch(ctx context.Context, resetTasks bool) error {
	if err := t.checkTaskTable(ctx); err != nil {
		return err
	}
	if err := t.createBatchTable(ctx); err != nil {
		return err
	}
	_, err := t.runTransaction(ctx, func(tx *transaction) error {
		batch, err := tx.lockOpenBatch()
		if err == nil && batch == nil {
			batch, err = tx.insertBatch(resetTasks)
		} else if err == nil && batch.isStartClamped {
			err = tx.saveStartTime(batch)
		}
		if err != nil {
			return err
		}
		return tx.recountBatch(batch)
	})
	return err
}

func (tx *transaction) saveStartTime(b *Batch) error {
	query := fmt.Sprintf("UPDATE %s SET start_time = %s WHERE id = %d",
		tx.batches.Quoted, tx.db.FormatPlaceholder(1), b.ID)
	_, err := tx.sqlTx.ExecContext(tx.ctx, query, tx.convertTime(b.Start))
	return err
}

func (tx *transaction) insertBatch(resetTasks bool) (*Batch, error) {
	if resetTasks {
		if err := tx.setState(Waiting, formatInCondition("state", []State{Done, Failed})); err != nil {
			return nil, err
		}
	}
	query := "INSERT INTO " + tx.batches.Quoted + " (is_done, start_time) VALUES (0, " + tx.db.FormatPlaceholder(1) + ")"
	startTime := tx.convertTime(cmp.Or(tx.options.StartTime, time.Now()))
	if _, err := tx.sqlTx.ExecContext(tx.ctx, query, startTime); err != nil {
		return nil, err
	}
	return tx.queryLatestBatch("")
}

// ReopenBatch continues the latest batch, even if it has ended.
func (t *Table) ReopenBatch(ctx context.Context) error {
	_, err := t.runTransaction(ctx, func(tx *transaction) error {
		batch, err := tx.queryLatestBatch(tx.db.ForUpdate)
		if err != nil || batch == nil {
			return err
		}
		query := fmt.Sprintf("UPDATE %s SET is_done = 0, end_time = NULL WHERE id = %d", t.batches.Quoted, batch.ID)
		if _, err := tx.sqlTx.ExecContext(ctx, query); err != nil {
			return err
		}
		return tx.recountBatch(batch)
	})
	return err
}

// EndBatch closes the open batch, if there is one, with its final totals. The tasks that are still running were
// waiting for their rows to be published, and become done.
func (t *Table) EndBatch(ctx context.Context) error { return t.endBatch(ctx, Done) }

// EndOpenBatch closes a batch that an earlier crawl left open. Its running tasks wait again.
func (t *Table) EndOpenBatch(ctx context.Context) error {
	if status, err := t.Status(ctx); err != nil || status.Batch == nil {
		return err
	}
	return t.endBatch(ctx, Waiting)
}

func (t *Table) endBatch(ctx context.Context, stateOfRunning State) error {
	_, err := t.runTransaction(ctx, func(tx *transaction) error {
		batch, err := tx.lockOpenBatch()
		if err != nil || batch == nil {
			return err
		}
		if err := tx.setState(stateOfRunning, formatInCondition("state", []State{Running})); err != nil {
			return err
		}
		if err := tx.recountBatch(batch); err != nil {
			return err
		}
		_, err = tx.sqlTx.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET is_done = 1, end_time = %s WHERE id = %d",
			t.batches.Quoted, t.db.FormatPlaceholder(1), batch.ID), t.convertTime(time.Now()))
		return err
	})
	return err
}

// maxClockSkew is how far ahead the clock of the worker that opened a batch may be.
const maxClockSkew = time.Minute

const allRows = "1 = 1"

func (tx *transaction) countByState(where string) (counts [Failed + 1]int64, err error) {
	rows, err := tx.sqlTx.QueryContext(tx.ctx, "SELECT state, COUNT(*) FROM "+tx.tasks.Quoted+
		" WHERE state BETWEEN 0 AND 3 AND "+where+" GROUP BY state")
	if err != nil {
		return counts, err
	}
	err = sqlstore.ForEachRow(rows, func(values []any) error {
		counts[parseInt(values[0])] += parseInt(values[1])
		return nil
	})
	return counts, err
}

func (tx *transaction) recountBatch(b *Batch) error {
	counts, err := tx.countByState(allRows)
	if err != nil {
		return err
	}
	b.Total = counts[Waiting] + counts[Running] + counts[Done] + counts[Failed]
	b.Succeeded, b.Failed = counts[Done], counts[Failed]
	return tx.saveBatch(b)
}

func (tx *transaction) saveBatch(b *Batch) error {
	query := fmt.Sprintf("UPDATE %s SET total = %d, succeed = %d, failed = %d WHERE id = %d",
		tx.batches.Quoted, b.Total, b.Succeeded, b.Failed, b.ID)
	_, err := tx.sqlTx.ExecContext(tx.ctx, query)
	return err
}

// lockOpenBatch locks the latest batch, and returns it unless it has ended.
func (tx *transaction) lockOpenBatch() (*Batch, error) {
	batch, err := tx.queryLatestBatch(tx.db.ForUpdate)
	if err != nil || batch == nil || batch.End != nil {
		return nil, err
	}
	return batch, nil
}

func (tx *transaction) queryLatestBatch(lockClause string) (batch *Batch, err error) {
	rows, err := tx.sqlTx.QueryContext(tx.ctx, "SELECT id, total, succeed, failed, is_done, start_time, end_time FROM "+
		tx.batches.Quoted+" ORDER BY id DESC LIMIT 1"+lockClause)
	if err != nil {
		return nil, err
	}
	err = sqlstore.ForEachRow(rows, func(v []any) error {
		batch = &Batch{
			ID: parseInt(v[0]), Total: parseInt(v[1]), Succeeded: parseInt(v[2]), Failed: parseInt(v[3]),
			Start: parseTime(v[5]),
		}
		if parseInt(v[4]) != 0 {
			batch.End = new(parseTime(v[6]))
		} else if time.Until(batch.Start) > maxClockSkew {
			// Palp stores local time without a zone, which east of UTC is read as a time in the future.
			batch.Start, batch.isStartClamped = time.Now().UTC().Truncate(time.Second), true
		}
		return nil
	})
	return batch, err
}

// parseTime parses the value of a time column. NULL is the zero time.
func parseTime(raw any) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, sqlstore.FormatValue(raw))
	return t
}
