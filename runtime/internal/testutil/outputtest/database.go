package outputtest

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// Database is a store under test.
type Database struct {
	Backend     output.Backend
	URL         string
	Server      *servers.Store // nil for an embedded database
	InvalidRows []item.Row     // notes that the database must reject
}

// NewOptions returns the options for writing itemType to table.
func (d Database) NewOptions(table string, itemType *item.Type) sink.Options {
	return NewOptions(output.Spec{To: d.URL, Table: table}, []output.Backend{d.Backend}, itemType)
}

// ReadRows returns the rows of table as sorted JSON objects.
func (d Database) ReadRows(t *testing.T, table string, itemType *item.Type) []string {
	t.Helper()
	store, err := output.Connect(t.Context(), []output.Backend{d.Backend}, d.URL)
	assert.NoError(t, err)
	defer func() { _ = store.Close() }()
	var columns []output.Column
	for _, f := range itemType.Fields {
		columns = append(columns, output.Column{Field: f})
	}
	var lines []string
	assert.NoError(t, store.Scan(t.Context(), &output.Table{Name: table}, columns, func(values []item.Value) error {
		lines = append(lines, string(item.Row{Type: itemType, Values: values}.AppendJSON(nil)))
		return nil
	}))
	slices.Sort(lines)
	return lines
}

// RunSuite runs the tests that every database must pass.
func (d Database) RunSuite(t *testing.T) {
	t.Run("every kind is read back", d.testEveryKind)
	t.Run("upsert", d.testUpsert)
	t.Run("a table gains columns and a key", d.testMigration)
	t.Run("invalid rows", d.testInvalidRows)
	t.Run("kill", func(t *testing.T) {
		RunKillTest(t, output.Spec{To: d.URL, Table: "killed", Mode: "append"}, []output.Backend{d.Backend},
			func() (ids []string) {
				for _, row := range ParseRows(t, Note, strings.Join(d.ReadRows(t, "killed", Note), "\n")) {
					ids = append(ids, row.Values[0].Text())
				}
				return ids
			})
	})
	if d.Server != nil {
		t.Run("outage", d.testOutage)
	}
}

func (d Database) testEveryKind(t *testing.T) {
	books := NewBooks(t)
	var fields []int
	for i, f := range Book.Fields {
		if !f.Hidden {
			fields = append(fields, i)
		}
	}
	for range 2 { // inserted, then updated
		set := OpenSet(t, d.NewOptions("", Book))
		assert.Equal(t, WriteRows(t, set, books), nil)
		var keys []string
		assert.NoError(t, set.ScanKeys(t.Context(), Book, fields, func(key []byte) error {
			keys = append(keys, string(key))
			return nil
		}))
		assert.NoError(t, set.Close(t.Context(), sink.Finished))
		assert.Equal(t, len(keys), len(books))
		for _, book := range books {
			if !slices.Contains(keys, string(book.AppendKey(nil, fields))) {
				t.Errorf("%s is not among %q", book.AppendJSON(nil), keys)
			}
		}
	}
}

func (d Database) testUpsert(t *testing.T) {
	const table = "it's `a\" table?"
	options := d.NewOptions(table, Note)
	RunCrawl(t, options, []item.Row{NewNote("a", "old"), NewNote("A", "'); DROP TABLE x; --")})
	RunCrawl(t, options, []item.Row{
		NewNote("b", "1"), NewNote("a", "$text"), NewNote("a ", `\N`), NewNote("b", "2"),
		NewNote("b", "3"),
	})
	assert.Equal(t, d.ReadRows(t, table, Note), []string{
		`{"id":"A","text":"'); DROP TABLE x; --"}`,
		`{"id":"a ","text":"\\N"}`,
		`{"id":"a","text":"$text"}`,
		`{"id":"b","text":"3"}`,
	})
	RunCrawl(t, d.NewOptions("many", Note), NewNotes(0, 2500))
	RunCrawl(t, d.NewOptions("many", Note), NewNotes(2000, 4700))
	assert.Equal(t, len(d.ReadRows(t, "many", Note)), 4700)
}

func (d Database) testMigration(t *testing.T) {
	number := item.Field{Name: "n", Shape: item.Shape{Kind: item.IntKind}, Key: true}
	before := &item.Type{Name: "T", Fields: []item.Field{NewField("n", item.IntKind), NewField("old", item.StringKind)}}
	after := &item.Type{Name: "T", Fields: []item.Field{number, NewField("新 field", item.BoolKind)}}
	both := &item.Type{Name: "T", Fields: append(slices.Clone(before.Fields), after.Fields[1])}
	RunCrawl(t, d.NewOptions("migrated", before), ParseRows(t, before, `{"n":1,"old":"kept"}`))
	for range 2 {
		RunCrawl(t, d.NewOptions("migrated", after), ParseRows(t, after, `{"n":1,"新 field":true}`+"\n"+`{"n":2}`))
	}
	assert.Equal(t, d.ReadRows(t, "migrated", both),
		[]string{`{"n":1,"old":"kept","新 field":true}`, `{"n":2,"old":null,"新 field":null}`})

	RunCrawl(t, d.NewOptions("duplicate_keys", before), ParseRows(t, before, `{"n":1}`+"\n"+`{"n":1}`))
	_, err := sink.Open(t.Context(), d.NewOptions("duplicate_keys", after))
	assert.ErrorContains(t, err, "unique index")
	assert.Equal(t, len(d.ReadRows(t, "duplicate_keys", before)), 2)
}

func (d Database) testInvalidRows(t *testing.T) {
	for _, invalid := range d.InvalidRows {
		set := OpenSet(t, d.NewOptions("validated", Note))
		assert.Equal(t, WriteRows(t, set, slices.Insert(append(NewNotes(0, 20), invalid), 5, invalid)), []int{5, 21})
		assert.NoError(t, set.Close(t.Context(), sink.Finished))
		assert.Equal(t, len(d.ReadRows(t, "validated", Note)), 20)
	}
}

// NewCallbackLogger returns a logger that calls f on its first warning. A set logs its first warning when it
// starts to retry.
func NewCallbackLogger(f func()) *slog.Logger {
	return slog.New(slog.NewTextHandler(callbackWriter(sync.OnceFunc(f)), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

type callbackWriter func()

func (f callbackWriter) Write(line []byte) (int, error) {
	f()
	return len(line), nil
}

func (d Database) testOutage(t *testing.T) {
	options := d.NewOptions("outage", Note)
	options.Log = NewCallbackLogger(d.Server.Start)
	longTimeoutSet := OpenSet(t, options)
	options.Log, options.RetryTimeout = nil, time.Millisecond
	shortTimeoutSet := OpenSet(t, options)
	assert.Equal(t, WriteRows(t, longTimeoutSet, NewNotes(0, 5)), nil)
	d.Server.Kill()

	_, err := shortTimeoutSet.Write(t.Context(), NewNotes(100, 105))
	assert.ErrorContains(t, err, "still unavailable")
	if strings.Contains(err.Error(), servers.Password) {
		t.Errorf("the password is in %q", err)
	}
	_, err = shortTimeoutSet.Sync()
	assert.ErrorContains(t, err, "still unavailable")
	_ = shortTimeoutSet.Close(t.Context(), sink.Failed)

	assert.Equal(t, WriteRows(t, longTimeoutSet, NewNotes(5, 10)), nil)
	assert.NoError(t, longTimeoutSet.Close(t.Context(), sink.Finished))
	assert.Equal(t, len(d.ReadRows(t, "outage", Note)), 10)
}
