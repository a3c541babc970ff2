package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// Transaction is an [output.Transaction].
type Transaction struct {
	*sql.Tx
	db   *DB
	conn *sql.Conn // of Tx, for Dialect.BulkInsert
}

// Begin implements [output.TransactionalStore]. The result is a *[Transaction].
func (db *DB) Begin(ctx context.Context) (output.Transaction, error) {
	tx, err := db.beginTransaction(ctx)
	if err != nil {
		return nil, db.MarkTransient(err)
	}
	return tx, nil
}

func (db *DB) beginTransaction(ctx context.Context) (*Transaction, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &Transaction{tx, db, conn}, nil
}

// Write is like [DB.Write], but the rows are stored only by Commit.
func (tx *Transaction) Write(ctx context.Context, table *output.Table, rows []item.Row) ([]output.RowError, error) {
	return tx.db.writeValidRows(ctx, tx.runInSavepoint, table, rows)
}

// Commit ends the transaction and stores its rows.
func (tx *Transaction) Commit() error {
	err := tx.Tx.Commit()
	_ = tx.conn.Close() // returns the connection to the pool
	return tx.db.MarkTransient(err)
}

// Rollback ends the transaction and discards its rows.
func (tx *Transaction) Rollback() error {
	err := tx.Tx.Rollback()
	_ = tx.conn.Close()
	tx.db.closeIdleConnections() // the connection was not idle when Write failed
	return err
}

// An atomicRunner calls body, and undoes its statements if it returns an error.
type atomicRunner func(ctx context.Context, body func(*Transaction) error) error

func (db *DB) runInTransaction(ctx context.Context, body func(*Transaction) error) error {
	tx, err := db.beginTransaction(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.conn.Close() }()
	defer func() { _ = tx.Tx.Rollback() }() // a failure means a commit or a lost connection
	if err := body(tx); err != nil {
		return err
	}
	return tx.Tx.Commit()
}

func (tx *Transaction) runInSavepoint(ctx context.Context, body func(*Transaction) error) error {
	if _, err := tx.ExecContext(ctx, "SAVEPOINT item_rows"); err != nil {
		return err
	}
	err := body(tx)
	if err != nil {
		if !tx.db.isRowError(err) && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		if _, rollbackErr := tx.ExecContext(ctx, "ROLLBACK TO SAVEPOINT item_rows"); rollbackErr != nil {
			// err is not wrapped, because the transaction cannot continue without the row.
			return fmt.Errorf("cannot roll back after the error %q: %w", err.Error(), rollbackErr)
		}
	}
	if _, releaseErr := tx.ExecContext(ctx, "RELEASE SAVEPOINT item_rows"); releaseErr != nil {
		return releaseErr
	}
	return err
}

// RunTransaction calls body in a transaction, which it commits unless body returns an error.
func (db *DB) RunTransaction(ctx context.Context, body func(*sql.Tx) error) error {
	return db.runInTransaction(ctx, func(tx *Transaction) error { return body(tx.Tx) })
}
