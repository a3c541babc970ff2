package postgres

import (
	"context"
	"crypto/rand"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestMain(m *testing.M) { outputtest.Main(m, Backend) }

func TestStore(t *testing.T) {
	server := servers.StartPostgres(t)
	var tooLongToIndex string
	for range 400 {
		tooLongToIndex += rand.Text()
	}
	db := outputtest.Database{
		Backend: Backend, URL: server.URL, Server: server,
		InvalidRows: []item.Row{outputtest.NewNote("x", "a\x00b"), outputtest.NewNote(tooLongToIndex, "")},
	}
	db.RunSQLSuite(t)
	t.Run("row-level security", func(t *testing.T) { testRowLevelSecurity(t, db) })
	t.Run("lock timeout", func(t *testing.T) { testLockTimeout(t, db) })
	t.Run("read-only session", func(t *testing.T) { testReadOnlySession(t, db) })
	t.Run("PgBouncer", func(t *testing.T) { testPgBouncer(t, db) })
	t.Run("a key that ignores case", func(t *testing.T) {
		db.Execute(t, "CREATE EXTENSION citext", "CREATE TABLE caseless (id citext PRIMARY KEY, text text)")
		db.RepairTable(t, "caseless", outputtest.Note, "can treat different text as equal")
		db.AssertKeysAreDistinct(t, "caseless")
	})
	t.Run("a timestamp without a time zone", func(t *testing.T) {
		db.Execute(t, "CREATE TABLE zoneless (v timestamp)")
		itemType := outputtest.NewValueType(item.TimeKind)
		outputtest.RunCrawl(t, db.NewOptions("zoneless", itemType),
			outputtest.ParseRows(t, itemType, `{"id":"a","v":"2024-07-01T08:30:00+02:00"}`))
		assert.Equal(t, db.ReadRows(t, "zoneless", itemType), []string{`{"id":"a","v":"2024-07-01T06:30:00Z"}`})
	})

	_, err := sink.Open(t.Context(), db.NewOptions(strings.Repeat("n", 64), outputtest.Note))
	assert.ErrorContains(t, err, "63 bytes")
	for _, wrongPassword := range []string{"pear-tree-4", "pear/tr@ee#4%"} {
		db.URL = strings.Replace(server.URL, servers.Password, wrongPassword, 1)
		_, err = sink.Open(t.Context(), db.NewOptions("", outputtest.Note))
		assert.ErrorContains(t, err, "password authentication failed")
		assert.Equal(t, strings.Contains(err.Error(), "pear"), false)
	}
}

func testRowLevelSecurity(t *testing.T, db outputtest.Database) {
	db.Execute(t, "CREATE ROLE tenant LOGIN PASSWORD '"+servers.Password+"'", "CREATE TABLE secured (v bigint)",
		"ALTER TABLE secured ENABLE ROW LEVEL SECURITY", "CREATE POLICY everything ON secured USING (true)",
		"CREATE VIEW secured_view AS SELECT * FROM secured", "GRANT ALL ON secured, secured_view TO tenant")
	db.URL = strings.Replace(db.URL, "crawler", "tenant", 1)
	keylessType := &item.Type{Name: "T", Fields: []item.Field{outputtest.NewField("v", item.IntKind)}}
	for _, table := range []string{"secured", "secured_view"} {
		outputtest.RunCrawl(t, db.NewOptions(table, keylessType), outputtest.ParseRows(t, keylessType, "{}\n{}"))
	}
	assert.Equal(t, len(db.ReadRows(t, "secured", keylessType)), 4)
}

func testLockTimeout(t *testing.T, db outputtest.Database) {
	admin := db.Connect(t)
	for _, timeout := range []string{"lock_timeout", "statement_timeout"} {
		holder := assert.RequireValue(admin.BeginTx(t.Context(), nil))
		options := db.NewOptions(timeout, outputtest.Note)
		outputtest.RunCrawl(t, options, nil)
		options.Specs[0].To += "&" + timeout + "=500ms"
		options.Log = outputtest.NewCallbackLogger(func() { _ = holder.Rollback() })
		assert.RequireValue(holder.Exec("LOCK TABLE " + timeout + " IN SHARE MODE"))
		outputtest.RunCrawl(t, options, outputtest.NewNotes(0, 5))
		assert.Equal(t, len(db.ReadRows(t, timeout, outputtest.Note)), 5)
	}
}

// As after a switchover, the open connection is read-only and a new one is not.
func testReadOnlySession(t *testing.T, db outputtest.Database) {
	options, admin := db.NewOptions("switched", outputtest.Note), db.Connect(t)
	outputtest.RunCrawl(t, options, nil)
	assert.RequireValue(admin.Exec("ALTER ROLE crawler SET default_transaction_read_only = on"))
	set := outputtest.OpenSet(t, options)
	assert.RequireValue(admin.Exec("ALTER ROLE crawler RESET default_transaction_read_only"))
	assert.Equal(t, outputtest.WriteRows(t, set, outputtest.NewNotes(0, 5)), nil)
	assert.NoError(t, set.Close(t.Context(), sink.Finished))
	assert.Equal(t, len(db.ReadRows(t, "switched", outputtest.Note)), 5)
}

func testPgBouncer(t *testing.T, db outputtest.Database) {
	const pageCount = 200
	db.URL = servers.StartPgBouncer(t, db.Server)
	ctx, stopLoad := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stopLoad()
	for range 4 {
		client := db.Connect(t)
		load.Go(func() {
			for ctx.Err() == nil {
				if _, err := client.Exec("SELECT pg_sleep($1)", "0.001"); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	definition := outputtest.StartSite(t, pageCount, func(int) {})
	for range 2 { // COPY, then upserts
		summary, err := engine.Run(t.Context(), definition,
			engine.Options{Backends: []output.Backend{Backend}, Outputs: []output.Spec{{To: db.URL, Table: "pooled"}}})
		assert.NoError(t, err)
		assert.Equal(t, []int{summary.Exit, len(db.ReadRows(t, "pooled", spidertest.TitleType))}, []int{0, pageCount},
			"exit status, items")
	}
}

func BenchmarkPostgres(b *testing.B) {
	url := servers.StartPostgres(b).URL
	outputtest.RunBenchmark(b, output.Spec{To: url}, []output.Backend{Backend}, func(tsv string) func() {
		loader := exec.Command(servers.FindPostgresProgram(b, "psql"), url, "-Xc",
			`\copy loaded FROM '`+tsv+`' (FORMAT csv, HEADER, DELIMITER E'\t')`)
		return func() { assert.NoError(b, loader.Run()) }
	})
}
