package sqlstore

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/output"
)

// PlanMigration returns the SQL that adapts a table which the crawler created for previous to current.
func (d Dialect) PlanMigration(previous, current *output.Table) (migration output.Migration) {
	db := &DB{Dialect: d} // with no connection
	name := d.ParseTableName(current.Name)
	previousKeys, keys := listColumnNames(previous.KeyColumns()), listColumnNames(current.KeyColumns())
	slices.Sort(previousKeys)
	slices.Sort(keys)
	if len(previousKeys) > 0 && !slices.Equal(previousKeys, keys) {
		// The stored rows may lack the new key or repeat it, so the crawler must start another table.
		migration.Manual = []string{"ALTER TABLE " + name.Quoted + " RENAME TO " + d.QuoteName(name.Name+"_old")}
		return migration
	}
	alteration := Alteration{Table: name, NewTypes: map[string]string{}}
	for _, column := range previous.Columns {
		storedType := db.getColumnType(previous, column)
		alteration.Columns = append(alteration.Columns,
			StoredColumn{Name: column.Name, Type: storedType, IsNotNull: column.Key})
		field, exists := current.FindColumn(column.Name)
		if exists && field.Key {
			alteration.Keys = append(alteration.Keys, field)
		}
		if exists && db.getColumnType(current, field) != storedType {
			alteration.NewTypes[column.Name] = db.getColumnType(current, field)
			alteration.ChangesKey = alteration.ChangesKey || field.Key
		}
	}
	if len(alteration.NewTypes) > 0 {
		migration.Manual = []string{d.FormatAlteration(&d, alteration)}
	}
	for _, column := range current.Columns {
		if _, existed := previous.FindColumn(column.Name); !existed {
			migration.Automatic = append(migration.Automatic, db.formatAddColumn(current, column))
		}
	}
	if len(previousKeys) == 0 && len(keys) > 0 {
		migration.Automatic = append(migration.Automatic, db.formatCreateKeyIndex(current))
	}
	return migration
}
