package specdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/mysql"
	"github.com/spidergen/spidergen/runtime/output/postgres"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

var migrationPlanners = map[string]func(previous, current *output.Table) output.Migration{
	"mysql": mysql.PlanMigration, "postgres": postgres.PlanMigration, "sqlite": sqlite.PlanMigration,
}

// tableKey identifies a table. The address is as written, so that it survives a change of a param's default.
type tableKey struct{ backend, address, name string }

func (r *Report) compareTables(before, after revision) {
	previousTables, tables := before.listTables(), after.listTables()
	compareKeys := func(a, b tableKey) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	for _, key := range slices.SortedFunc(maps.Keys(previousTables), compareKeys) {
		if tables[key] == nil {
			r.addBreaking(Tables, "the %s table %s is no longer written", key.backend, key.name)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(tables), compareKeys) {
		if previousTables[key] == nil {
			r.Add(Tables, "the crawler creates the %s table %s", key.backend, key.name)
			continue
		}
		migration := migrationPlanners[key.backend](previousTables[key], tables[key])
		if migration.Manual != nil {
			r.addBreaking(Tables, "before the next crawl, run this on the %s table %s", key.backend, key.name)
			r.Changes[len(r.Changes)-1].SQL = formatStatements(migration.Manual)
		}
		if migration.Automatic != nil {
			r.Add(Tables, "the crawler itself runs this on the %s table %s", key.backend, key.name)
			r.Changes[len(r.Changes)-1].SQL = formatStatements(migration.Automatic)
		}
	}
}

func formatStatements(statements []string) string {
	return strings.TrimSuffix(strings.Join(statements, ";\n"), ";") + ";"
}

// listTables returns the SQL tables of the spec's outputs.
func (v revision) listTables() map[tableKey]*output.Table {
	tables := map[tableKey]*output.Table{}
	for i, node := range v.root.Get("outputs").Elements() {
		out, address := v.Outputs[i], cmp.Or(node.Get("to"), node).Text
		destination, _ := output.ParseDestination(v.expandDefaults(address), out.Format) // the kind is enough
		if migrationPlanners[destination.Kind] == nil {
			continue
		}
		for _, itemType := range v.Items {
			if out.Items != nil && !slices.Contains(out.Items, itemType.Name) {
				continue
			}
			name := v.expandDefaults(cmp.Or(node.Get("table"), &source.Node{Text: itemType.Name}).Text)
			name = output.FillPlaceholder(output.FillPlaceholder(name, "item", itemType.Name), "name", v.Name)
			tables[tableKey{destination.Kind, address, name}] = newTable(name, itemType, out.Fields)
		}
	}
	return tables
}

// newTable has a column for each field in selected, or for every field if it is nil.
func newTable(name string, itemType *expr.StructType, selected []string) *output.Table {
	table := &output.Table{Name: name}
	for _, field := range listWrittenFields(itemType) {
		if selected == nil || slices.Contains(selected, field.Name) {
			column := output.Column{Name: field.Name, Key: field.Key, Shape: item.Shape{Kind: field.Type.ItemKind()}}
			table.Columns = append(table.Columns, column)
		}
	}
	return table
}
