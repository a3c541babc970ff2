package sqlstore

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

var noteType = &item.Type{Name: "Note", Fields: []item.Field{
	{Name: "id", Shape: item.Shape{Kind: item.StringKind}, Key: true},
	{Name: "text", Shape: item.Shape{Kind: item.StringKind}},
}}

func TestDialectSyntax(t *testing.T) {
	table := assert.RequireValue(output.Spec{}.SelectTables([]*item.Type{noteType}))[0]

	postgres := &DB{NumberedPlaceholders: true}
	assert.Equal(t, postgres.ParseTableName(`s.a"b`), TableName{"s", `a"b`, `"s"."a""b"`})
	assert.Equal(t, postgres.FormatPlaceholderRows(2, 2), "($1,$2),($3,$4)")
	assert.Equal(t, postgres.formatConflictClause(table), ` ON CONFLICT ("id") DO UPDATE SET "text" = excluded."text"`)

	mysql := &DB{IsMySQL: true}
	assert.Equal(t, mysql.QuoteName("a`b"), "`a``b`")
	assert.Equal(t, mysql.FormatPlaceholderRows(2, 1), "(?),(?)")
	assert.Equal(t, mysql.formatConflictClause(table), " ON DUPLICATE KEY UPDATE `text` = VALUES(`text`)")
}

func TestCheckNames(t *testing.T) {
	table := &output.Table{Name: "notes", Columns: []output.Column{{Name: "id"}, {Name: "ID"}}}
	assert.NoError(t, (&DB{MaxNameLength: 5}).checkNames(table))
	assert.ErrorContains(t, (&DB{MaxNameLength: 4}).checkNames(table), "name notes exceeds")
	assert.ErrorContains(t, (&DB{CaseInsensitiveColumns: true}).checkNames(table), "letter case")
}

func TestKeepLastRowPerKey(t *testing.T) {
	newNote := func(id, text string) item.Row {
		return item.Row{Type: noteType, Values: []item.Value{item.String(id), item.String(text)}}
	}
	rows := []item.Row{newNote("a", "old"), newNote("b", "only"), newNote("a", "new")}
	assert.Equal(t, keepLastRowPerKey(rows), []item.Row{rows[2], rows[1]})
}
