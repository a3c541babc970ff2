package sqlite

import (
	"database/sql"
	"log/slog"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestMain(m *testing.M) { outputtest.Main(m, Backend) }

func TestStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "items.db")
	db, err := sql.Open("sqlite", path)
	assert.NoError(t, err)
	defer func() { _ = db.Close() }()
	_, err = db.Exec("CREATE TABLE validated (ID TEXT PRIMARY KEY, text TEXT CHECK (text <> 'bad'))")
	assert.NoError(t, err)
	outputtest.Database{
		Backend: Backend, URL: "sqlite:" + path,
		InvalidRows: []item.Row{outputtest.NewNote("x", "bad")},
	}.RunSQLSuite(t)

	var kinds string
	assert.NoError(t, db.QueryRow("SELECT group_concat(typeof(price) || ' ' || typeof(stock), ', ') FROM Book").Scan(&kinds))
	assert.Equal(t, kinds, "text integer, real integer, null null")
}

func newDatabase(t *testing.T) outputtest.Database {
	return outputtest.Database{Backend: Backend, URL: "sqlite:" + filepath.Join(t.TempDir(), "items.db")}
}

func TestKeyThatIgnoresCaseIsRefused(t *testing.T) {
	db := newDatabase(t)
	for table, constraint := range map[string]string{"with_index": "PRIMARY KEY", "without_index": ""} {
		db.Execute(t, "CREATE TABLE "+table+" (id TEXT COLLATE NOCASE "+constraint+", text TEXT)")
		db.RepairTable(t, table, outputtest.Note, "ignores letter case")
		db.AssertKeysAreDistinct(t, table)
	}
}

func TestTimeKeysAreMigratedAndSort(t *testing.T) {
	db, itemType := newDatabase(t), outputtest.NewValueType(item.TimeKind)
	itemType.Fields[0].Key, itemType.Fields[1].Key = false, true
	db.Execute(t, "CREATE TABLE times (id TEXT, v TEXT PRIMARY KEY)",
		"INSERT INTO times VALUES ('old', '2024-01-02T12:00:00Z'), ('old', '2024-01-02T12:00:00.5Z')")
	outputtest.RunCrawl(t, db.NewOptions("times", itemType), outputtest.ParseRows(t, itemType,
		`{"id":"a","v":"2024-01-02T14:00:00+02:00"}
		{"id":"b","v":"2024-01-02T12:00:00.5Z"}
		{"id":"c","v":"2024-01-02T12:00:00.55Z"}`))
	var ids string
	query := "SELECT group_concat(id ORDER BY v) FROM times WHERE datetime(v) = '2024-01-02 12:00:00'"
	assert.NoError(t, db.Connect(t).QueryRow(query).Scan(&ids))
	assert.Equal(t, ids, "a,b,c")
}

func TestRejectedItemIsLoggedWithItsURLAndKey(t *testing.T) {
	db := newDatabase(t)
	db.Execute(t, "CREATE TABLE Title (text TEXT CHECK (text <> '2'))")
	var log strings.Builder
	summary, err := engine.Run(t.Context(), outputtest.StartSite(t, 3, func(int) {}), engine.Options{
		Backends: []output.Backend{Backend}, Outputs: []output.Spec{{To: db.URL}},
		Log: slog.New(slog.NewTextHandler(&log, nil)),
	})
	assert.NoError(t, err)
	assert.Equal(t, []int64{summary.Items, summary.Rejected}, []int64{2, 1}, "written, rejected")
	pattern := regexp.MustCompile(`rejected an item.* url=http://\S+/2 key="text=2"`)
	assert.Equal(t, pattern.MatchString(log.String()), true, log.String())
}

func TestParsePath(t *testing.T) {
	for buildAddress, expected := range map[string]string{
		"sqlite:a.db": "a.db", "sqlite://a.db": "a.db", "sqlite:///a.db": "a.db", "sqlite:///./d/a.db": "./d/a.db",
		"sqlite:///d/a.db": "/d/a.db", "sqlite:////d/a.db": "/d/a.db", "sqlite:/d/a.db": "/d/a.db", "d/a.db": "d/a.db",
	} {
		assert.Equal(t, output.ParseSQLitePath(buildAddress), expected)
	}
}

func BenchmarkSQLite(b *testing.B) {
	path := filepath.Join(b.TempDir(), "items.db")
	outputtest.RunBenchmark(b, output.Spec{To: "sqlite:" + path}, []output.Backend{Backend}, func(tsv string) func() {
		loader := exec.Command(servers.FindProgram(b, "sqlite3"), path, "PRAGMA cache_size = -32000",
			"PRAGMA journal_mode = DELETE", ".mode csv", `.separator "\t"`, ".import --skip 1 "+tsv+" loaded")
		return func() { assert.NoError(b, loader.Run()) }
	})
}
