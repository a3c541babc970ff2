package mysql

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
)

// tableCondition selects the rows of information_schema for a schema, which may be empty, and a table name.
const tableCondition = "table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?"

func buildColumnQuery(table sqlstore.TableName) (string, []any) {
	return `SELECT column_name, column_type, COALESCE(collation_name, ''), is_nullable = 'NO'
		FROM information_schema.columns WHERE ` + tableCondition, []any{table.Schema, table.Name}
}

func buildUniqueIndexQuery(table sqlstore.TableName) (string, []any) {
	return `SELECT index_name, COALESCE(column_name, ''), sub_part IS NOT NULL
		FROM information_schema.statistics WHERE non_unique = 0 AND ` + tableCondition, []any{table.Schema, table.Name}
}

// queryRequiresPrimaryKey reads MySQL's variable and MariaDB's. Each server lacks the other's.
func queryRequiresPrimaryKey(ctx context.Context, db *sql.DB) (isRequired bool, err error) {
	rows, err := db.QueryContext(ctx,
		"SHOW VARIABLES WHERE variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key')")
	if err != nil {
		return false, err
	}
	err = sqlstore.ForEachRow(rows, func(values []any) error {
		isRequired = isRequired || sqlstore.FormatValue(values[1]) == "ON"
		return nil
	})
	return isRequired, err
}

func classifyColumn(column *sqlstore.StoredColumn) {
	name, scale := column.ParseType()
	switch name {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "bit", "year":
		column.Class = sqlstore.IntegerColumn
	case "decimal":
		column.Class, column.Scale = sqlstore.NumberColumn, scale
	case "float":
		column.Class, column.Scale, column.FloatBits = sqlstore.NumberColumn, scale, 32
	case "double":
		column.Class, column.Scale, column.FloatBits = sqlstore.NumberColumn, scale, 64
	case "date":
		column.Class = sqlstore.DateColumn
	case "datetime", "timestamp":
		column.Class = sqlstore.TimestampColumn
	}
	column.RequiresPrefixIndex = name == "json" || strings.HasSuffix(name, "text") || strings.HasSuffix(name, "blob")
	if collation := column.Collation; collation != "" {
		// Even a case-sensitive collation ignores some characters, unless it is binary.
		column.IgnoresCase = !strings.HasSuffix(collation, "_bin")
		isPadded := !strings.Contains(collation, "_nopad_") && !strings.Contains(collation, "_0900_")
		column.IgnoresTrailingSpaces = isPadded || name == "char"
	}
}

func formatAlteration(dialect *sqlstore.Dialect, alteration sqlstore.Alteration) string {
	var clauses []string
	for _, index := range alteration.DroppedIndexes {
		clauses = append(clauses, "DROP INDEX "+dialect.QuoteName(index))
	}
	for _, column := range alteration.Columns {
		definition, isChanged := alteration.NewTypes[column.Name]
		if !isChanged {
			continue
		}
		if column.IsNotNull {
			definition += " NOT NULL"
		}
		clauses = append(clauses, "MODIFY "+dialect.QuoteName(column.Name)+" "+definition)
	}
	// The crawler creates a missing unique index itself, but a server may not allow a table without a primary key.
	if slices.Contains(alteration.DroppedIndexes, "PRIMARY") {
		clauses = append(clauses, "ADD PRIMARY KEY ("+dialect.JoinColumnNames(alteration.Keys)+")")
	}
	return "ALTER TABLE " + alteration.Table.Quoted + " " + strings.Join(clauses, ", ")
}
