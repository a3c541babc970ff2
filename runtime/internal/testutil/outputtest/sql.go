package outputtest

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// Connect opens an SQL database until the test ends.
func (d Database) Connect(t *testing.T) *sqlstore.DB {
	t.Helper()
	store, err := output.Connect(t.Context(), []output.Backend{d.Backend}, d.URL)
	assert.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store.(*sqlstore.DB)
}

// Execute runs SQL statements on a new connection.
func (d Database) Execute(t *testing.T, statements ...string) {
	t.Helper()
	db := d.Connect(t)
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		assert.NoError(t, err)
	}
	assert.NoError(t, db.Close())
}

// NewValueType returns an item type with the key id and the field v.
func NewValueType(kind item.Kind) *item.Type {
	return &item.Type{Name: "T", Fields: []item.Field{idField, NewField("v", kind)}}
}

// RepairTable asserts that table is refused with an error that contains reason, and runs the SQL in that error.
func (d Database) RepairTable(t *testing.T, table string, itemType *item.Type, reason string) {
	t.Helper()
	_, err := sink.Open(t.Context(), d.NewOptions(table, itemType))
	assert.ErrorContains(t, err, reason)
	assert.ErrorContains(t, err, "or run: ")
	_, statement, _ := strings.Cut(err.Error(), "or run: ")
	d.Execute(t, statement)
}

// AssertKeysAreDistinct writes notes with similar keys to table, and asserts that each has its own row.
func (d Database) AssertKeysAreDistinct(t *testing.T, table string) {
	t.Helper()
	prefix, countBefore := strings.Repeat("k", 200), len(d.ReadRows(t, table, Note))
	var notes []item.Row
	for _, id := range []string{"aB3x", "Ab3X", "resume", "résumé", "resume ", "007", "7", prefix + "1", prefix + "2"} {
		notes = append(notes, NewNote(id, "text"))
	}
	for range 2 {
		RunCrawl(t, d.NewOptions(table, Note), notes)
	}
	assert.Equal(t, len(d.ReadRows(t, table, Note))-countBefore, len(notes), "new rows")
}

// RunSQLSuite runs the tests that every SQL database must pass, including those of RunSuite.
func (d Database) RunSQLSuite(t *testing.T) {
	t.Run("a field changes its type", d.testChangedFieldType)
	t.Run("a key changes its type", d.testChangedKeyType)
	t.Run("a key gains a field", d.testExtendedKey)
	t.Run("a planned migration", d.testPlannedMigration)
	t.Run("a narrow column", d.testNarrowColumn)
	t.Run("transaction", d.testTransaction)
	d.RunSuite(t)
}

func (d Database) testChangedFieldType(t *testing.T) {
	for table, test := range map[string]struct {
		before, after      item.Kind
		oldValue, newValue string
	}{
		"int_to_text":     {item.IntKind, item.StringKind, `5`, `"01234"`},
		"float_to_text":   {item.FloatKind, item.StringKind, `1.5`, `"1.10"`},
		"int_to_decimal":  {item.IntKind, item.DecimalKind, `5`, `12.99`},
		"date_to_time":    {item.DateKind, item.TimeKind, `null`, `"2024-03-09T08:30:00Z"`},
		"text_to_decimal": {item.StringKind, item.DecimalKind, `"5"`, `12.99`},
		"int_to_int":      {item.IntKind, item.IntKind, `5`, `9007199254740993`},
	} {
		before, after := NewValueType(test.before), NewValueType(test.after)
		RunCrawl(t, d.NewOptions(table, before), ParseRows(t, before, `{"id":"a","v":`+test.oldValue+`}`))
		// SQLite stores a fraction in an integer column, and a date as text.
		isCompatible := test.before == item.StringKind || test.before == test.after ||
			d.Server == nil && test.after != item.StringKind
		if !isCompatible {
			d.RepairTable(t, table, after, "would change the values of a field of type "+test.after.String())
		}
		newRow := `{"id":"b","v":` + test.newValue + `}`
		RunCrawl(t, d.NewOptions(table, after), ParseRows(t, after, newRow))
		rows := d.ReadRows(t, table, after)
		assert.Equal(t, rows[1:], []string{newRow}, table)
		assert.Equal(t, strings.ReplaceAll(rows[0], `"`, ""), "{id:a,v:"+strings.Trim(test.oldValue, `"`)+"}", table)
	}
}

func (d Database) testChangedKeyType(t *testing.T) {
	d.Execute(t, "CREATE TABLE int_key (id BIGINT PRIMARY KEY, text TEXT)", "INSERT INTO int_key VALUES (1, 'kept')")
	d.RepairTable(t, "int_key", Note, "column id has type")
	assert.Equal(t, d.ReadRows(t, "int_key", Note), []string{`{"id":"1","text":"kept"}`})
	d.AssertKeysAreDistinct(t, "int_key")
}

func (d Database) testExtendedKey(t *testing.T) {
	RunCrawl(t, d.NewOptions("extended_key", Note), nil)
	twoKeyType := NewValueType(item.IntKind)
	twoKeyType.Fields[1].Key = true
	_, err := sink.Open(t.Context(), d.NewOptions("extended_key", twoKeyType))
	assert.ErrorContains(t, err, "the item's key")
}

func (d Database) testPlannedMigration(t *testing.T) {
	before, retyped, rekeyed := NewValueType(item.IntKind), NewValueType(item.StringKind), NewValueType(item.IntKind)
	retyped.Fields = append(retyped.Fields, NewField("added", item.IntKind))
	rekeyed.Fields[1].Key = true
	for name, test := range map[string]struct {
		after        *item.Type
		newRow       string
		expectedRows []string
	}{
		"retyped": {retyped, `{"id":"b","v":"01","added":1}`, []string{`{"id":"a","v":"5","added":null}`}},
		"rekeyed": {rekeyed, `{"id":"a","v":6}`, nil},
	} {
		newTable := func(itemType *item.Type) *output.Table {
			table := &output.Table{Name: name, Type: itemType}
			for i, field := range itemType.Fields {
				table.Columns = append(table.Columns, output.Column{Field: field, Index: i})
			}
			return table
		}
		RunCrawl(t, d.NewOptions(name, before), ParseRows(t, before, `{"id":"a","v":5}`))
		migration := d.Connect(t).PlanMigration(newTable(before), newTable(test.after))
		d.Execute(t, append(migration.Manual, migration.Automatic...)...)
		RunCrawl(t, d.NewOptions(name, test.after), ParseRows(t, test.after, test.newRow))
		assert.Equal(t, d.ReadRows(t, name, test.after), append(test.expectedRows, test.newRow), name)
	}
}

func (d Database) testNarrowColumn(t *testing.T) {
	for table, test := range map[string]struct {
		columnType         string
		kind               item.Kind
		exact, rounded     string
		isIgnoredForSQLite bool
	}{
		"cents":        {"DECIMAL(10,2)", item.DecimalKind, "12.9", "12.995", true},
		"float_cents":  {"DECIMAL(10,2)", item.FloatKind, "0.1", "0.001", true},
		"single":       {"FLOAT(24)", item.FloatKind, "4.25", "51.5073509", true},
		"double":       {"DOUBLE PRECISION", item.DecimalKind, "12.99", "0.12345678901234567891", false},
		"int_as_float": {"DOUBLE PRECISION", item.IntKind, "5", "9007199254740993", false},
	} {
		if test.isIgnoredForSQLite && d.Server == nil {
			continue
		}
		d.Execute(t, "CREATE TABLE narrow_"+table+" (v "+test.columnType+")")
		itemType := &item.Type{Name: "T", Fields: []item.Field{NewField("v", test.kind)}}
		set := OpenSet(t, d.NewOptions("narrow_"+table, itemType))
		rows := ParseRows(t, itemType, `{"v":`+test.exact+"}\n"+`{"v":`+test.rounded+"}\n"+`{"v":null}`)
		assert.Equal(t, WriteRows(t, set, rows), []int{1}, table)
		assert.NoError(t, set.Close(t.Context(), sink.Finished))
		assert.Equal(t, d.ReadRows(t, "narrow_"+table, itemType), []string{`{"v":` + test.exact + "}", `{"v":null}`})
	}
}

func (d Database) testTransaction(t *testing.T) {
	d.Execute(t, "CREATE TABLE staged (text TEXT CHECK (text <> 'bad'))")
	RunCrawl(t, d.NewOptions("staged", Note), NewNotes(0, 2))
	table := assert.RequireValue(output.Spec{}.SelectTables([]*item.Type{Note}))[0]
	table.Name = "staged"
	db := d.Connect(t)
	writeNotes := func() output.Transaction {
		tx := assert.RequireValue(db.Begin(t.Context()))
		assert.Equal(t, assert.RequireValue(tx.Write(t.Context(), table, NewNotes(2, 4))), nil)
		rejected := assert.RequireValue(tx.Write(t.Context(), table, append(NewNotes(0, 6), NewNote("x", "bad"))))
		assert.Equal(t, []int{len(rejected), rejected[0].Index}, []int{1, 6}, "rejected count and index")
		return tx
	}
	assert.NoError(t, writeNotes().Rollback())
	assert.Equal(t, len(d.ReadRows(t, "staged", Note)), 2, "rows after the rollback")
	assert.NoError(t, writeNotes().Commit())
	assert.Equal(t, len(d.ReadRows(t, "staged", Note)), 6, "rows after the commit")
}
