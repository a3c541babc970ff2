package sqlstore

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Prepare creates the table, or adds its missing columns and unique index. It never drops a column or changes its
// type: for an incompatible table it returns an error.
func (db *DB) Prepare(ctx context.Context, table *output.Table) (err error) {
	if err := db.checkNames(table); err != nil {
		return err
	}
	// Concurrent workers race to create the same table, columns and index. A retry finds that they exist.
	for range 3 {
		err = db.migrateTable(ctx, table)
		if err == nil || usage.IsError(err) {
			return err
		}
	}
	return db.MarkTransient(err)
}

func (db *DB) isSameName(a, b string) bool {
	return a == b || db.CaseInsensitiveColumns && strings.EqualFold(a, b)
}

func (db *DB) containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return db.isSameName(other, name) })
}

func listColumnNames(columns []output.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

func (db *DB) containsAllNames(names, subset []string) bool {
	return !slices.ContainsFunc(subset, func(name string) bool { return !db.containsName(names, name) })
}

func (db *DB) checkNames(table *output.Table) error {
	columns := listColumnNames(table.Columns)
	for i, name := range columns {
		if db.containsName(columns[:i], name) {
			return fmt.Errorf("field %s differs from another field only in letter case, which this database ignores",
				name)
		}
	}
	for _, name := range append(columns, db.ParseTableName(table.Name).Name) {
		if db.MaxNameLength > 0 && len(name) > db.MaxNameLength {
			return fmt.Errorf("name %s exceeds this database's limit of %d bytes", name, db.MaxNameLength)
		}
	}
	return nil
}

// QueryColumnNames returns the names of the table's columns, or an error if the table does not exist.
func (db *DB) QueryColumnNames(ctx context.Context, table TableName) ([]string, error) {
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+table.Quoted+" WHERE 1 = 0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	return rows.Columns()
}

func (db *DB) getColumnType(table *output.Table, column output.Column) string {
	if column.Key {
		return db.ColumnType(column.Shape.Kind, len(table.KeyColumns()))
	}
	return db.ColumnType(column.Shape.Kind, 0)
}

func (db *DB) formatDefinition(table *output.Table, column output.Column) string {
	return db.QuoteName(column.Name) + " " + db.getColumnType(table, column)
}

func (db *DB) migrateTable(ctx context.Context, table *output.Table) error {
	tableName := db.ParseTableName(table.Name)
	stored, err := db.queryTable(ctx, tableName)
	if err != nil {
		return err
	}
	if len(stored.columns) == 0 { // checked first, because a user with INSERT privilege may lack CREATE
		return db.createTable(ctx, table)
	}
	if err := db.checkCompatibility(table, stored); err != nil {
		return err
	}
	for _, column := range table.Columns {
		var query string
		if _, exists := db.findColumn(stored.columns, column.Name); !exists {
			query = db.formatAddColumn(table, column)
		} else if column.Key && column.Shape.Kind == item.TimeKind && db.TimeKeyMigration != "" {
			query = fmt.Sprintf(db.TimeKeyMigration, tableName.Quoted, db.QuoteName(column.Name))
		} else {
			continue
		}
		if _, err := db.ExecContext(ctx, query); err != nil {
			return err
		}
	}
	if len(table.KeyColumns()) == 0 || db.hasKeyIndex(table, stored) {
		return nil
	}
	return db.createKeyIndex(ctx, table)
}

func (db *DB) createTable(ctx context.Context, table *output.Table) error {
	var definitions []string
	for _, column := range table.Columns {
		definitions = append(definitions, db.formatDefinition(table, column))
	}
	if keys := table.KeyColumns(); len(keys) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+db.JoinColumnNames(keys)+")")
	} else if db.RequiresPrimaryKey {
		// No column has this name, because a field that starts with _ is hidden.
		definitions = append(definitions, "_row_id "+db.SerialPrimaryKey)
	}
	_, err := db.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (%s) %s",
		db.ParseTableName(table.Name).Quoted, strings.Join(definitions, ", "), db.TableOptions))
	return err
}

func (db *DB) formatAddColumn(table *output.Table, column output.Column) string {
	return "ALTER TABLE " + db.ParseTableName(table.Name).Quoted + " ADD COLUMN " + db.formatDefinition(table, column)
}

func (db *DB) formatCreateKeyIndex(table *output.Table) string {
	tableName, keys := db.ParseTableName(table.Name), db.JoinColumnNames(table.KeyColumns())
	index := fmt.Sprintf("item_key_%08x", crc32.ChecksumIEEE([]byte(tableName.Quoted+keys)))
	return fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", index, tableName.Quoted, keys)
}

func (db *DB) createKeyIndex(ctx context.Context, table *output.Table) error {
	tableName, keys := db.ParseTableName(table.Name), db.JoinColumnNames(table.KeyColumns())
	if _, err := db.ExecContext(ctx, db.formatCreateKeyIndex(table)); err != nil {
		return fmt.Errorf("cannot create the unique index on (%s) that upserts require: %w", keys, err)
	}
	// SQLite reports the collation of a column only through an index, so the table is checked again.
	stored, err := db.queryTable(ctx, tableName)
	if err != nil {
		return err
	}
	return db.checkCompatibility(table, stored)
}
