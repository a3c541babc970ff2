package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// invalidRowError reports a value that is rejected before it is sent.
type invalidRowError struct{ error }

func (db *DB) isRowError(err error) bool {
	return errors.As(err, new(invalidRowError)) || db.ClassifyError(err) >= InvalidRow
}

// Write stores rows in one transaction, unless the database rejects some of them.
func (db *DB) Write(ctx context.Context, table *output.Table, rows []item.Row) ([]output.RowError, error) {
	return db.writeValidRows(ctx, db.runInTransaction, table, rows)
}

// writeValidRows bisects rows to isolate those that the database rejects.
func (db *DB) writeValidRows(
	ctx context.Context, run atomicRunner, table *output.Table, rows []item.Row,
) ([]output.RowError, error) {
	err := db.writeRows(ctx, run, table, rows)
	if err == nil || !db.isRowError(err) {
		return nil, db.MarkTransient(err)
	}
	if len(rows) == 1 {
		return []output.RowError{{Err: err}}, nil
	}
	middle := len(rows) / 2
	firstHalfErrors, err := db.writeValidRows(ctx, run, table, rows[:middle])
	if err != nil {
		return nil, err
	}
	secondHalfErrors, err := db.writeValidRows(ctx, run, table, rows[middle:])
	for i := range secondHalfErrors {
		secondHalfErrors[i].Index += middle
	}
	return append(firstHalfErrors, secondHalfErrors...), err
}

// writeRows stores all rows or none.
func (db *DB) writeRows(ctx context.Context, run atomicRunner, table *output.Table, rows []item.Row) error {
	hasKey := len(table.KeyColumns()) > 0
	isBulk := db.BulkInsert != nil && !db.needsInsert[table]
	err := run(ctx, func(tx *Transaction) error {
		if err := db.checkValues(ctx, tx.Tx, table, rows); err != nil {
			return err
		}
		switch {
		case isBulk:
			return db.BulkInsert(ctx, db, tx.conn, table, rows)
		case db.BulkInsert != nil && hasKey: // PostgreSQL cannot update a row twice in one statement
			return db.upsert(ctx, tx.Tx, table, keepLastRowPerKey(rows))
		}
		return db.upsert(ctx, tx.Tx, table, rows)
	})
	isConflict := err != nil && hasKey && db.ClassifyError(err) == DuplicateKey
	if isBulk && (isConflict || errors.Is(err, errors.ErrUnsupported)) {
		db.needsInsert[table] = true
		return db.writeRows(ctx, run, table, rows)
	}
	return err
}

func keepLastRowPerKey(rows []item.Row) []item.Row {
	fields := rows[0].Type.KeyFieldIndexes()
	indexByKey := make(map[string]int, len(rows))
	uniqueRows := make([]item.Row, 0, len(rows))
	var key []byte
	for _, row := range rows {
		key = row.AppendKey(key[:0], fields)
		if i, ok := indexByKey[string(key)]; ok {
			uniqueRows[i] = row
		} else {
			indexByKey[string(key)] = len(uniqueRows)
			uniqueRows = append(uniqueRows, row)
		}
	}
	return uniqueRows
}

func (db *DB) upsert(ctx context.Context, tx *sql.Tx, table *output.Table, rows []item.Row) error {
	var statement *sql.Stmt
	var query string
	var args []any
	preparedRowCount := 0
	for chunk := range slices.Chunk(rows, max(1, db.MaxArguments/len(table.Columns))) {
		var err error
		args, err = db.appendArguments(args[:0], table, chunk)
		if err != nil {
			return err
		}
		if preparedRowCount != len(chunk) {
			preparedRowCount = len(chunk)
			query = fmt.Sprintf("INSERT INTO %s (%s) VALUES %s%s",
				db.ParseTableName(table.Name).Quoted, db.JoinColumnNames(table.Columns),
				db.FormatPlaceholderRows(preparedRowCount, len(table.Columns)), db.formatConflictClause(table))
			if !db.AvoidsPrepare {
				statement, err = tx.PrepareContext(ctx, query)
				if err != nil {
					return err
				}
				// Otherwise it stays open until the transaction ends, and MySQL limits the number of open statements.
				defer func(statement *sql.Stmt) { _ = statement.Close() }(statement)
			}
		}
		if statement == nil {
			_, err = tx.ExecContext(ctx, query, args...)
		} else {
			_, err = statement.ExecContext(ctx, args...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) appendArguments(args []any, table *output.Table, rows []item.Row) ([]any, error) {
	for _, row := range rows {
		for i := range table.Columns {
			column := &table.Columns[i]
			var arg any
			if v := row.Values[column.Index]; !v.IsNull() {
				var err error
				arg, err = db.ConvertValue(v, &column.Shape)
				if err != nil {
					return nil, invalidRowError{fmt.Errorf("%s: %w", column.Name, err)}
				}
			}
			args = append(args, arg)
		}
	}
	return args, nil
}

func (db *DB) formatConflictClause(table *output.Table) string {
	keys := table.KeyColumns()
	if len(keys) == 0 {
		return ""
	}
	clause, assignmentFormat := " ON CONFLICT ("+db.JoinColumnNames(keys)+") DO UPDATE SET ", "%s = excluded.%[1]s"
	if db.IsMySQL {
		clause, assignmentFormat = " ON DUPLICATE KEY UPDATE ", "%s = VALUES(%[1]s)"
	}
	var updates []string
	for _, column := range table.Columns {
		if !column.Key || len(keys) == len(table.Columns) {
			updates = append(updates, fmt.Sprintf(assignmentFormat, db.QuoteName(column.Name)))
		}
	}
	return clause + strings.Join(updates, ", ")
}

// AppendLiteral appends v in the text form that a column of its type accepts, which is JSON for a nested kind.
func AppendLiteral(dst []byte, v item.Value, shape *item.Shape) []byte {
	if v.Kind().IsNested() {
		return v.AppendJSON(dst, shape)
	}
	return v.AppendText(dst, shape)
}

// ConvertValue is the default conversion of a non-null value to a statement argument.
func ConvertValue(v item.Value, shape *item.Shape) any {
	switch v.Kind() {
	case item.StringKind, item.DateKind:
		return v.Text()
	case item.IntKind:
		return v.Int()
	case item.FloatKind:
		return v.Float()
	case item.BoolKind:
		return v.Bool()
	}
	return string(AppendLiteral(make([]byte, 0, 128), v, shape))
}
