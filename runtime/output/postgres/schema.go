package postgres

import (
	"fmt"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
)

// buildColumnQuery reports the base type of a domain, and only a collation that can treat different text as equal.
func buildColumnQuery(table sqlstore.TableName) (string, []any) {
	return `SELECT a.attname::text,
			CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod)
				ELSE format_type(t.oid, a.atttypmod) END,
			CASE t.typname WHEN 'citext' THEN 'citext' ELSE COALESCE(c.collname::text, '') END, a.attnotnull
		FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
		LEFT JOIN pg_collation c ON c.oid = a.attcollation AND NOT c.collisdeterministic
		WHERE a.attrelid = to_regclass($1::text) AND a.attnum > 0 AND NOT a.attisdropped`, []any{table.Quoted}
}

func buildUniqueIndexQuery(table sqlstore.TableName) (string, []any) {
	return `SELECT i.indexrelid::text, a.attname::text, false FROM pg_index i
		JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])
		WHERE i.indrelid = $1::text::regclass
		AND i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL`, []any{table.Quoted}
}

func classifyColumn(column *sqlstore.StoredColumn) {
	if strings.HasSuffix(column.Type, "[]") {
		return
	}
	switch name, scale := column.ParseType(); name {
	case "smallint", "integer", "bigint", "boolean":
		column.Class = sqlstore.IntegerColumn
	case "numeric":
		column.Class, column.Scale = sqlstore.NumberColumn, scale
	case "money":
		column.Class, column.Scale = sqlstore.NumberColumn, new(int32(2))
	case "real":
		column.Class, column.FloatBits = sqlstore.NumberColumn, 32
	case "double":
		column.Class, column.FloatBits = sqlstore.NumberColumn, 64
	case "date":
		column.Class = sqlstore.DateColumn
	case "timestamp":
		column.Class = sqlstore.TimestampColumn
	}
	column.IgnoresCase = column.Collation != ""
	column.IgnoresTrailingSpaces = strings.HasPrefix(column.Type, "character(")
}

func formatAlteration(dialect *sqlstore.Dialect, alteration sqlstore.Alteration) string {
	var clauses []string
	for _, column := range alteration.Columns {
		if newType, isChanged := alteration.NewTypes[column.Name]; isChanged {
			clauses = append(clauses, fmt.Sprintf("ALTER COLUMN %s TYPE %s USING %[1]s::text::%[2]s",
				dialect.QuoteName(column.Name), newType))
		}
	}
	return "ALTER TABLE " + alteration.Table.Quoted + " " + strings.Join(clauses, ", ")
}
