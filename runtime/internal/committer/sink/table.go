package sink

import (
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

// typeField names the item type of each row, in a file or list that has several types.
const typeField = "_type"

// A table is an [output.Table] with the constant parts of its rows' JSON.
type table struct {
	*output.Table
	typeTag   []byte     // such as "_type":"Book"; nil if the output has one item type
	jsonKeys  [][]byte   // the quoted name and colon of each column
	insertion *insertion // nil without `mode: insert`
}

func (t *table) appendJSON(dst []byte, values []item.Value) []byte {
	dst = append(append(dst, '{'), t.typeTag...)
	for i := range t.Columns {
		column := &t.Columns[i]
		if i > 0 || t.typeTag != nil {
			dst = append(dst, ',')
		}
		dst = values[column.Index].AppendJSON(append(dst, t.jsonKeys[i]...), &column.Shape)
	}
	return append(dst, '}')
}

// A tableGroup is the tables that share a file, a database or a Redis list.
type tableGroup []*table

// groupTables returns one group with all tables, or one group for each table if isPerType is set.
func groupTables(tables []*output.Table, isPerType bool) []tableGroup {
	if !isPerType {
		return []tableGroup{newTableGroup(tables...)}
	}
	groups := make([]tableGroup, len(tables))
	for i, table := range tables {
		groups[i] = newTableGroup(table)
	}
	return groups
}

func newTableGroup(tables ...*output.Table) tableGroup {
	group := make(tableGroup, len(tables))
	for i := range tables {
		t := &table{Table: tables[i]}
		if len(tables) > 1 {
			t.typeTag = jsonv.AppendString([]byte(`"`+typeField+`":`), t.Type.Name)
		}
		for _, column := range t.Columns {
			t.jsonKeys = append(t.jsonKeys, append(jsonv.AppendString(nil, column.Name), ':'))
		}
		group[i] = t
	}
	return group
}

// fillItemName replaces %(item)s in template with the name of the group's first item type.
func (g tableGroup) fillItemName(template string) string {
	if len(g) == 0 {
		return template
	}
	return output.FillPlaceholder(template, "item", g[0].Type.Name)
}

// findTable returns nil if the group has no table for itemType.
func (g tableGroup) findTable(itemType *item.Type) *table {
	for _, table := range g {
		if table.Type == itemType {
			return table
		}
	}
	return nil
}

func (g tableGroup) listOutputTables() []*output.Table {
	tables := make([]*output.Table, len(g))
	for i, table := range g {
		tables[i] = table.Table
	}
	return tables
}
