// Package tasks stores a crawl's seeds in an SQL table, and its batches in a second one. The columns and states
// are compatible with those of the Palp crawler framework.
package tasks

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// State is the value of a task's state column.
type State int

// These values are stored in the table.
const (
	Waiting State = iota
	Running
	Done
	Failed
)

// Options locate the task table.
type Options struct {
	Spider       string
	DatabaseURL  string
	TaskTable    string    // the default is SPIDER_tasks
	BatchTable   string    // the default is SPIDER_batches
	StartTime    time.Time // the start time of a new batch; the default is the current time
	RetryTimeout time.Duration
	Log          *slog.Logger
}

// Table is a task table with its batch table. It is safe for concurrent use by goroutines and processes.
type Table struct {
	db             *sqlstore.DB
	options        Options
	tasks, batches sqlstore.TableName
	unlock         func() error // nil until Lock succeeds
}

// maxRowsPerStatement keeps a statement well below every database's limits.
const maxRowsPerStatement = 1000

// Open connects to the database. The tables need not exist yet.
func Open(ctx context.Context, backends []output.Backend, options Options) (*Table, error) {
	store, err := output.Connect(ctx, backends, options.DatabaseURL)
	if err != nil {
		return nil, fmt.Errorf("tasks: %w", err)
	}
	db, ok := store.(*sqlstore.DB)
	if !ok {
		_ = store.Close()
		return nil, usage.Errorf("tasks: unsupported database: expected MySQL, PostgreSQL or SQLite")
	}
	options.RetryTimeout = cmp.Or(options.RetryTimeout, time.Minute)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Table{
		db: db, options: options,
		tasks:   db.ParseTableName(cmp.Or(options.TaskTable, options.Spider+"_tasks")),
		batches: db.ParseTableName(cmp.Or(options.BatchTable, options.Spider+"_batches")),
	}, nil
}

// Source is the part of Table that a crawl uses. It is an interface so that the SQL code is linked only into
// crawlers whose generated code refers to [OpenSource].
type Source interface {
	Lock(ctx context.Context) error
	Status(ctx context.Context) (Status, error)
	BeginBatch(ctx context.Context, resetTasks bool) error
	ReopenBatch(ctx context.Context) error
	Claim(ctx context.Context, limit int) ([]Task, error)
	SetState(ctx context.Context, state State, ids ...int64) error
	Reset(ctx context.Context, states ...State) (int64, error)
	EndTasks(ctx context.Context, state State, ids ...int64) (isEnded map[int64]bool, err error)
	EndBatch(ctx context.Context) error
	EndOpenBatch(ctx context.Context) error
	Close() error
}

// OpenSource is like Open, but returns a Source.
func OpenSource(ctx context.Context, backends []output.Backend, options Options) (Source, error) {
	return Open(ctx, backends, options)
}

// Close releases the lock and closes the connection.
func (t *Table) Close() (err error) {
	if t.unlock != nil {
		err = t.unlock()
		t.unlock = nil
	}
	return errors.Join(err, t.db.Close())
}

// retryTransient repeats attempt while the database is unavailable, for at most Options.RetryTimeout.
func (t *Table) retryTransient(ctx context.Context, attempt func() error) error {
	logRetry := func(err error) {
		t.options.Log.Warn("the task table is unavailable; retrying", "table", t.tasks.Name, "error", err)
	}
	err := output.RetryTransient(ctx, t.options.RetryTimeout, logRetry,
		func() error { return t.db.MarkTransient(attempt()) })
	if err != nil {
		return fmt.Errorf("task table %s: %w", t.tasks.Name, err)
	}
	return nil
}

// runTransaction calls body in a transaction, again after a transient error, and returns the number of tasks that
// the committed attempt changed.
func (t *Table) runTransaction(ctx context.Context, body func(*transaction) error) (changedCount int64, err error) {
	var tx transaction
	err = t.retryTransient(ctx, func() error {
		return t.db.RunTransaction(ctx, func(sqlTx *sql.Tx) error {
			tx = transaction{Table: t, ctx: ctx, sqlTx: sqlTx}
			return body(&tx)
		})
	})
	if err != nil {
		return 0, err
	}
	return tx.changedCount, nil
}

// A transaction is one attempt of runTransaction.
type transaction struct {
	*Table
	ctx          context.Context
	sqlTx        *sql.Tx
	changedCount int64 // rows of the task table
}

// updateTasks executes a statement on the task table and counts the affected rows.
func (tx *transaction) updateTasks(query string, args ...any) error {
	result, err := tx.sqlTx.ExecContext(tx.ctx, query, args...)
	if err != nil {
		return err
	}
	count, err := result.RowsAffected()
	tx.changedCount += count
	return err
}

func (tx *transaction) setState(state State, where string) error {
	return tx.updateTasks(fmt.Sprintf("UPDATE %s SET state = %d WHERE %s", tx.tasks.Quoted, state, where))
}

func formatInCondition[T ~int | ~int64](column string, numbers []T) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.FormatInt(int64(number), 10)
	}
	return column + " IN (" + strings.Join(texts, ",") + ")"
}

// CreateTables creates the task table and the batch table if they do not exist.
func (t *Table) CreateTables(ctx context.Context) error {
	columns := fmt.Sprintf("task %s NOT NULL UNIQUE, state INTEGER NOT NULL DEFAULT 0, create_time %s",
		t.db.ColumnType(item.StringKind, 1), t.db.ColumnType(item.TimeKind, 0))
	// Claim selects the waiting rows with the lowest ids.
	index := fmt.Sprintf("CREATE INDEX %s ON %s (state, id)",
		t.db.QuoteName(fmt.Sprintf("%.50s_state", t.tasks.Name)), t.tasks.Quoted)
	if err := t.createTable(ctx, t.tasks, columns, index); err != nil {
		return err
	}
	return t.createBatchTable(ctx)
}

func (t *Table) createTable(
	ctx context.Context, table sqlstore.TableName, columns string, extraStatements ...string,
) error {
	return t.retryTransient(ctx, func() error {
		if _, err := t.db.QueryColumnNames(ctx, table); err == nil {
			return nil
		}
		query := fmt.Sprintf("CREATE TABLE %s (id %s, %s) %s",
			table.Quoted, t.db.SerialPrimaryKey, columns, t.db.TableOptions)
		if _, err := t.db.ExecContext(ctx, query); err != nil {
			if _, queryErr := t.db.QueryColumnNames(ctx, table); queryErr == nil {
				return nil // another worker created it concurrently
			}
			return err
		}
		for _, statement := range extraStatements {
			if _, err := t.db.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}

// convertTime converts a time to a statement argument.
func (t *Table) convertTime(timestamp time.Time) any {
	arg, _ := t.db.ConvertValue(item.Time(timestamp.UTC().Truncate(time.Microsecond)), nil) // no dialect rejects a time
	return arg
}

// Add inserts waiting tasks in one transaction, and skips those that the table already has.
func (t *Table) Add(ctx context.Context, tasks []string) (addedCount int64, err error) {
	conflictClause := " ON CONFLICT DO NOTHING"
	if t.db.IsMySQL {
		conflictClause = " ON DUPLICATE KEY UPDATE id = id" // INSERT IGNORE would also truncate a long task
	}
	names := []string{"task", "state"}
	if columns, _ := t.db.QueryColumnNames(ctx, t.tasks); slices.Contains(columns, "create_time") {
		names = append(names, "create_time")
	}
	now := t.convertTime(time.Now())
	return t.runTransaction(ctx, func(tx *transaction) error {
		for chunk := range slices.Chunk(tasks, maxRowsPerStatement) {
			var args []any
			for _, task := range chunk {
				args = append(args, []any{task, int64(Waiting), now}[:len(names)]...)
			}
			placeholders := t.db.FormatPlaceholderRows(len(chunk), len(names))
			query := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s%s",
				t.tasks.Quoted, strings.Join(names, ", "), placeholders, conflictClause)
			if err := tx.updateTasks(query, args...); err != nil {
				return err
			}
		}
		return nil
	})
}

// Reset sets the tasks in the given states to Waiting. With no states, it resets all tasks.
func (t *Table) Reset(ctx context.Context, states ...State) (int64, error) {
	where := "state <> 0"
	if len(states) > 0 {
		where += " AND " + formatInCondition("state", states)
	}
	return t.runTransaction(ctx, func(tx *transaction) error { return tx.setState(Waiting, where) })
}

// Delete removes the tasks with the given ids.
func (t *Table) Delete(ctx context.Context, ids ...int64) (int64, error) {
	return t.runTransaction(ctx, func(tx *transaction) error {
		for chunk := range slices.Chunk(ids, maxRowsPerStatement) {
			query := "DELETE FROM " + t.tasks.Quoted + " WHERE " + formatInCondition("id", chunk)
			if err := tx.updateTasks(query); err != nil {
				return err
			}
		}
		return nil
	})
}
