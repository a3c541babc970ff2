// Package sqlstore is the code that the SQL backends share: table creation from item types, batched upserts, and
// isolation of the rows that a database rejects.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// Dialect is how one database differs from the others.
type Dialect struct {
	IsMySQL                bool // quote names with backticks, and upsert with ON DUPLICATE KEY
	NumberedPlaceholders   bool // placeholders are $1, $2, not ?
	CaseInsensitiveColumns bool
	MaxNameLength          int // in bytes, if the database truncates longer names; otherwise 0
	MaxArguments           int // in one INSERT; tuned for the driver's throughput
	// AvoidsPrepare is set if a connection pooler may send the next transaction to another server session, which
	// lacks this session's prepared statements.
	AvoidsPrepare      bool
	RequiresPrimaryKey bool // the server refuses to create a table without one

	// ColumnType returns the SQL type for kind. keyCount is the number of key columns, or 0 for a column that is
	// not a key.
	ColumnType       func(kind item.Kind, keyCount int) string
	SerialPrimaryKey string // the column definition of an auto-increment primary key
	TableOptions     string
	ForUpdate        string // the SELECT suffix that locks the returned rows
	// TimeKeyMigration, if set, converts the datetime keys that earlier versions stored to the current format. Its
	// format arguments are the table and the column.
	TimeKeyMigration string

	// ColumnQuery returns a query with a row for each column, as [StoredColumn] lists, and none for a missing table.
	ColumnQuery    func(table TableName) (query string, args []any)
	ClassifyColumn func(*StoredColumn)
	// UniqueIndexQuery returns a query whose rows are the name of a unique index, one of its columns, and whether the
	// index can treat different values of that column as equal.
	UniqueIndexQuery func(table TableName) (query string, args []any)
	// FormatAlteration returns the SQL for an Alteration.
	FormatAlteration func(*Dialect, Alteration) string

	// ConvertValue converts a non-null value to a statement argument, or returns an error if it cannot be stored.
	ConvertValue func(v item.Value, shape *item.Shape) (any, error)
	// BulkInsert, if set, is faster than INSERT. It inserts no row if any has a duplicate key, and
	// returns [errors.ErrUnsupported] for a table that needs INSERT.
	BulkInsert func(ctx context.Context, db *DB, conn *sql.Conn, table *output.Table, rows []item.Row) error
	// ClassifyError classifies an error of the driver.
	ClassifyError func(error) ErrorClass
}

// ErrorClass determines how a driver's error is handled.
type ErrorClass int

// The error classes.
const (
	Fatal        ErrorClass = iota
	Transient               // retried
	InvalidRow              // the row is rejected
	DuplicateKey            // as InvalidRow, unless an upsert resolves it
)

// DB is an [output.Store].
type DB struct {
	*sql.DB
	Dialect
	needsInsert   map[*output.Table]bool           // BulkInsert has failed, and is not tried again
	narrowColumns map[*output.Table][]narrowColumn // loaded by the first write
}

// New checks the connection and takes ownership of db.
func New(ctx context.Context, db *sql.DB, dialect Dialect) (*DB, error) {
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &DB{db, dialect, map[*output.Table]bool{}, map[*output.Table][]narrowColumn{}}, nil
}

// MarkTransient wraps err in [output.TransientError] if its class is Transient, and then closes the idle
// connections.
func (db *DB) MarkTransient(err error) error {
	if err == nil || db.ClassifyError(err) != Transient {
		return err
	}
	db.closeIdleConnections()
	return output.TransientError{Err: err}
}

// closeIdleConnections makes the next statement connect again. After a switchover, the open connections lead to
// the former primary, which is read-only.
func (db *DB) closeIdleConnections() {
	const defaultMaxIdleCount = 2 // of database/sql
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(defaultMaxIdleCount)
}

// QuoteName quotes an SQL identifier.
func (d *Dialect) QuoteName(name string) string {
	quote := `"`
	if d.IsMySQL {
		quote = "`"
	}
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}

// TableName is a parsed table name.
type TableName struct {
	Schema, Name string // Schema may be empty
	Quoted       string
}

// ParseTableName parses "name" or "schema.name".
func (d *Dialect) ParseTableName(name string) TableName {
	if schema, name, ok := strings.Cut(name, "."); ok {
		return TableName{schema, name, d.QuoteName(schema) + "." + d.QuoteName(name)}
	}
	return TableName{Name: name, Quoted: d.QuoteName(name)}
}

// JoinColumnNames returns the quoted, comma-separated names of columns.
func (d *Dialect) JoinColumnNames(columns []output.Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = d.QuoteName(column.Name)
	}
	return strings.Join(names, ", ")
}

// FormatPlaceholder returns the placeholder of the nth argument, counted from 1.
func (d *Dialect) FormatPlaceholder(n int) string {
	if d.NumberedPlaceholders {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// FormatPlaceholderRows returns the placeholders of a VALUES clause, such as (?,?),(?,?).
func (d *Dialect) FormatPlaceholderRows(rowCount, columnCount int) string {
	var text strings.Builder
	for n := range rowCount * columnCount {
		switch {
		case n == 0:
			text.WriteString("(")
		case n%columnCount == 0:
			text.WriteString("),(")
		default:
			text.WriteString(",")
		}
		text.WriteString(d.FormatPlaceholder(n + 1))
	}
	return text.String() + ")"
}

// ForEachRow calls visit with the driver's values of every row, and closes rows. It reuses the slice.
func ForEachRow(rows *sql.Rows, visit func(values []any) error) error {
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(values); err != nil {
			return err
		}
	}
	return rows.Err()
}
