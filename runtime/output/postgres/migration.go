package postgres

import (
	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/output"
)

// PlanMigration returns the SQL that adapts a table from one version of its item type to another.
func PlanMigration(previous, current *output.Table) output.Migration {
	dialect := sqlstore.Dialect{ColumnType: getColumnType, FormatAlteration: formatAlteration}
	return dialect.PlanMigration(previous, current)
}
