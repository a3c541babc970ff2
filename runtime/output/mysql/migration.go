package mysql

import (
	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/output"
)

// PlanMigration returns the SQL that adapts a table from one version of its item type to another.
func PlanMigration(previous, current *output.Table) output.Migration {
	server := serverInfo{binaryCollation: "utf8mb4_bin"} // the one that both MySQL and MariaDB have
	dialect := sqlstore.Dialect{IsMySQL: true, ColumnType: server.getColumnType, FormatAlteration: formatAlteration}
	return dialect.PlanMigration(previous, current)
}
