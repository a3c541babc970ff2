package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// uniqueIndex is a unique index of an existing table.
type uniqueIndex struct {
	name    string
	columns []string // "" for an expression
	// inexactColumns are those of which the index compares only a prefix, or that it compares with a collation.
	inexactColumns []string
}

func (db *DB) queryUniqueIndexes(ctx context.Context, table TableName) (indexes []uniqueIndex, err error) {
	query, args := db.UniqueIndexQuery(table)
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var name, column string
		var isInexact bool
		if err := rows.Scan(&name, &column, &isInexact); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(indexes, func(index uniqueIndex) bool { return index.name == name })
		if i < 0 {
			i, indexes = len(indexes), append(indexes, uniqueIndex{name: name})
		}
		indexes[i].columns = append(indexes[i].columns, column)
		if isInexact {
			indexes[i].inexactColumns = append(indexes[i].inexactColumns, column)
		}
	}
	return indexes, rows.Err()
}

// storedTable is the schema of an existing table.
type storedTable struct {
	columns []StoredColumn // empty if the table does not exist
	indexes []uniqueIndex
}

func (db *DB) queryTable(ctx context.Context, name TableName) (stored storedTable, err error) {
	stored.columns, err = db.queryColumns(ctx, db, name)
	if len(stored.columns) > 0 && err == nil {
		stored.indexes, err = db.queryUniqueIndexes(ctx, name)
	}
	return stored, err
}

func (db *DB) hasKeyIndex(table *output.Table, stored storedTable) bool {
	keys := listColumnNames(table.KeyColumns())
	return slices.ContainsFunc(stored.indexes, func(index uniqueIndex) bool {
		return len(index.columns) == len(keys) && db.containsAllNames(index.columns, keys)
	})
}

// Alteration is the change that makes an existing table compatible with its item type.
type Alteration struct {
	Table          TableName
	Columns        []StoredColumn    // all existing ones
	NewTypes       map[string]string // by StoredColumn.Name
	DroppedIndexes []string
	Keys           []output.Column // those that have a column
	ChangesKey     bool            // NewTypes has a key column
}

// checkCompatibility returns an error, with the SQL that resolves it, if stored would silently change the values
// of a field or treat different keys as equal.
func (db *DB) checkCompatibility(table *output.Table, stored storedTable) error {
	alteration := Alteration{
		Table: db.ParseTableName(table.Name), Columns: stored.columns, NewTypes: map[string]string{},
	}
	var reasons []string
	for _, field := range table.Columns {
		column, exists := db.findColumn(stored.columns, field.Name)
		if !exists {
			continue
		}
		var inexactIndexes []string
		if field.Key {
			alteration.Keys = append(alteration.Keys, field)
			inexactIndexes = db.listInexactIndexes(stored, field.Name)
		}
		isTextKey := field.Key && (field.Shape.Kind == item.StringKind || field.Shape.Kind.IsNested())
		var reason string
		switch {
		case !column.Class.canStore(field.Shape.Kind):
			reason = fmt.Sprintf("has type %s, which would change the values of a field of type %s",
				column.Type, field.Shape.Kind)
		case isTextKey && len(inexactIndexes) > 0:
			reason = fmt.Sprintf("is a key, but the unique index %s compares only a prefix or ignores letter case, "+
				"so different items would overwrite each other", inexactIndexes[0])
		case isTextKey && column.IgnoresCase:
			reason = fmt.Sprintf("is a key, but its collation %s can treat different text as equal, "+
				"so different items would overwrite each other", column.Collation)
		case field.Key && column.RequiresPrefixIndex && !db.hasKeyIndex(table, stored):
			reason = fmt.Sprintf("is a key, but its type %s cannot have a unique index", column.Type)
		default:
			continue
		}
		reasons = append(reasons, "column "+column.Name+" "+reason)
		alteration.NewTypes[column.Name] = db.getColumnType(table, field)
		alteration.DroppedIndexes = append(alteration.DroppedIndexes, inexactIndexes...)
		alteration.ChangesKey = alteration.ChangesKey || field.Key
	}
	if len(reasons) == 0 {
		return db.checkConflictingIndexes(table, stored)
	}
	slices.Sort(alteration.DroppedIndexes)
	alteration.DroppedIndexes = slices.Compact(alteration.DroppedIndexes)
	return usage.Errorf("%s. Use another table, or run: %s",
		strings.Join(reasons, "; "), db.FormatAlteration(&db.Dialect, alteration))
}

func (db *DB) listInexactIndexes(stored storedTable, column string) (names []string) {
	for _, index := range stored.indexes {
		if db.containsName(index.inexactColumns, column) {
			names = append(names, index.name)
		}
	}
	return names
}

// checkConflictingIndexes rejects a table with a unique index on only a part of the item's key, which would allow
// one row for several keys. On MySQL it rejects any other unique index on the item's fields too: ON DUPLICATE KEY
// applies to every unique index, so one item could overwrite another.
func (db *DB) checkConflictingIndexes(table *output.Table, stored storedTable) error {
	keys := listColumnNames(table.KeyColumns())
	columnsAndExpression := append(listColumnNames(table.Columns), "")
	for _, index := range stored.indexes {
		switch {
		case db.containsAllNames(index.columns, keys):
		case db.IsMySQL && db.containsAllNames(columnsAndExpression, index.columns):
			return usage.Errorf("unique index %s is not on the item's key, so an upsert could overwrite another "+
				"item. Use another table, or run: ALTER TABLE %s DROP INDEX %s",
				index.name, db.ParseTableName(table.Name).Quoted, db.QuoteName(index.name))
		case db.containsAllNames(keys, index.columns):
			return usage.Errorf("the unique index on (%s) covers only a part of the item's key (%s), so it would "+
				"reject items with different keys: drop the index, or use another table",
				strings.Join(index.columns, ", "), strings.Join(keys, ", "))
		}
	}
	return nil
}
