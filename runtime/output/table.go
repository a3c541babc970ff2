package output

import (
	"fmt"
	"slices"

	"github.com/spidergen/spidergen/runtime/item"
)

// Table is the set of fields that one output writes for one item type.
type Table struct {
	Name    string
	Type    *item.Type
	Columns []Column
}

// Column is a field that an output writes.
type Column struct {
	item.Field
	Index int // in item.Row.Values
}

// Migration is the SQL that adapts a table to a changed item type.
type Migration struct {
	Manual    []string // the user must run these, because they change stored rows
	Automatic []string // the crawler runs these when it starts
}

// KeyColumns returns the columns that identify a row.
func (t *Table) KeyColumns() []Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(column Column) bool { return !column.Key })
}

// FindColumn returns the column with the given name.
func (t *Table) FindColumn(name string) (Column, bool) {
	index := slices.IndexFunc(t.Columns, func(column Column) bool { return column.Name == name })
	if index < 0 {
		return Column{}, false
	}
	return t.Columns[index], true
}

// SelectTables applies s.Items and s.Fields to types, and returns a table for each selected type.
func (s Spec) SelectTables(types []*item.Type) ([]*Table, error) {
	var tables []*Table
	var typeNames, fieldNames []string
	for _, itemType := range types {
		typeNames = append(typeNames, itemType.Name)
		if len(s.Items) > 0 && !slices.Contains(s.Items, itemType.Name) {
			continue
		}
		table := &Table{Name: itemType.Name, Type: itemType}
		for i, field := range itemType.Fields {
			if field.Hidden {
				continue
			}
			fieldNames = append(fieldNames, field.Name)
			if len(s.Fields) == 0 || slices.Contains(s.Fields, field.Name) {
				table.Columns = append(table.Columns, Column{field, i})
			}
		}
		slices.SortStableFunc(table.Columns, func(a, b Column) int {
			return slices.Index(s.Fields, a.Name) - slices.Index(s.Fields, b.Name)
		})
		tables = append(tables, table)
	}
	for _, name := range s.Items {
		if !slices.Contains(typeNames, name) {
			return nil, fmt.Errorf("unknown item %q%s", name, formatChoices(name, typeNames))
		}
	}
	for _, name := range s.Fields {
		if !slices.Contains(fieldNames, name) {
			return nil, fmt.Errorf("unknown or hidden field %q%s", name, formatChoices(name, fieldNames))
		}
	}
	for _, table := range tables {
		if len(table.Columns) == 0 && len(s.Fields) > 0 {
			return nil, fmt.Errorf("%s has none of the fields: select the item types with `item`", table.Name)
		}
	}
	return tables, nil
}
