package sqlite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
)

func buildColumnQuery(table sqlstore.TableName) (string, []any) {
	return `SELECT name, type, '', "notnull" FROM pragma_table_xinfo(?)`, []any{table.Name}
}

func buildUniqueIndexQuery(table sqlstore.TableName) (string, []any) {
	return `SELECT l.name, coalesce(c.name, ''), upper(c.coll) <> 'BINARY'
		FROM pragma_index_list(?1) l, pragma_index_xinfo(l.name) c WHERE l."unique" AND NOT l.partial AND c.key
		UNION ALL SELECT '', name, false FROM pragma_table_info(?1) WHERE pk`, []any{table.Name}
}

// classifyColumn applies SQLite's rules for type affinity, in their order.
func classifyColumn(column *sqlstore.StoredColumn) {
	name := strings.ToUpper(column.Type)
	containsAny := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	isInteger := containsAny("INT")
	switch {
	case !isInteger && (containsAny("CHAR", "CLOB", "TEXT", "BLOB") || name == "" || name == "ANY"):
		column.Class = sqlstore.TextColumn
	case !isInteger && containsAny("REAL", "FLOA", "DOUB"):
		column.Class, column.FloatBits = sqlstore.NumberColumn, 64
	default:
		column.Class, column.FloatBits = sqlstore.AffinityColumn, 64
	}
}

// formatAlteration replaces each column by a new one, because SQLite cannot change a column's type.
func formatAlteration(dialect *sqlstore.Dialect, alteration sqlstore.Alteration) string {
	if alteration.ChangesKey {
		return formatTableCopy(dialect, alteration)
	}
	statements := "BEGIN; "
	for _, column := range alteration.Columns {
		if newType, isChanged := alteration.NewTypes[column.Name]; isChanged {
			statements += fmt.Sprintf("ALTER TABLE %[1]s RENAME %[2]s TO %[3]s; ALTER TABLE %[1]s ADD %[2]s %[4]s; "+
				"UPDATE %[1]s SET %[2]s = %[3]s; ALTER TABLE %[1]s DROP %[3]s; ",
				alteration.Table.Quoted, dialect.QuoteName(column.Name), dialect.QuoteName(column.Name+"_old"), newType)
		}
	}
	return statements + "COMMIT;"
}

// formatTableCopy replaces the whole table, because a key column cannot be dropped. It keeps the old table, which
// may have constraints and indexes that the copy lacks.
func formatTableCopy(dialect *sqlstore.Dialect, alteration sqlstore.Alteration) string {
	var definitions []string
	for _, column := range alteration.Columns {
		columnType, isChanged := alteration.NewTypes[column.Name]
		if !isChanged {
			columnType = column.Type
		}
		definitions = append(definitions, dialect.QuoteName(column.Name)+" "+columnType)
	}
	return fmt.Sprintf("BEGIN; ALTER TABLE %[1]s RENAME TO %[2]s; CREATE TABLE %[1]s (%[3]s, UNIQUE (%[4]s)); "+
		"INSERT INTO %[1]s SELECT * FROM %[2]s; COMMIT;",
		alteration.Table.Quoted, dialect.QuoteName(alteration.Table.Name+"_old"), strings.Join(definitions, ", "),
		dialect.JoinColumnNames(alteration.Keys))
}
