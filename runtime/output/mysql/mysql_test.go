package mysql

import (
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

func TestMariaDB(t *testing.T) { testStore(t, servers.StartMariaDB(t), "innodb_force_primary_key") }

func TestMySQL(t *testing.T) {
	server := servers.StartMySQL(t)
	testStore(t, server, "sql_require_primary_key")
	t.Run("ssl-mode", func(t *testing.T) { testSSLMode(t, server) })
	t.Run("switchover", func(t *testing.T) { testSwitchover(t, server, servers.StartMySQL(t)) })
}

func testStore(t *testing.T, server *servers.Store, primaryKeyVariable string) {
	db := outputtest.Database{Backend: Backend, URL: server.URL, Server: server, InvalidRows: []item.Row{
		outputtest.NewNote(strings.Repeat("k", 769), ""), outputtest.NewNote("x", strings.Repeat("x", 17<<20)),
	}}
	t.Run("limits", func(t *testing.T) {
		set := outputtest.OpenSet(t, db.NewOptions("limits", outputtest.Book))
		large := `","title":"` + strings.Repeat("x", 6<<20) + "\"}\n"
		rows := outputtest.ParseRows(t, outputtest.Book,
			`{"id":"a","price":0.0000000000000000001}`+"\n"+`{"id":"b`+large+`{"id":"c`+large+`{"id":"d`+large)
		assert.Equal(t, outputtest.WriteRows(t, set, rows), []int{0})
		assert.NoError(t, set.Close(t.Context(), sink.Finished))
	})
	t.Run("inexact keys", func(t *testing.T) { testInexactKeys(t, db) })
	t.Run("a binary collation that pads", func(t *testing.T) {
		db.Execute(t, "CREATE TABLE padded (id VARCHAR(99) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PRIMARY KEY)")
		set := outputtest.OpenSet(t, db.NewOptions("padded", outputtest.Note))
		notes := []item.Row{outputtest.NewNote("a", ""), outputtest.NewNote("A", ""), outputtest.NewNote("a ", "")}
		assert.Equal(t, outputtest.WriteRows(t, set, notes), []int{2})
		assert.NoError(t, set.Close(t.Context(), sink.Finished))
	})
	t.Run("a required primary key", func(t *testing.T) {
		db.Execute(t, "SET GLOBAL "+primaryKeyVariable+" = ON")
		defer db.Execute(t, "SET GLOBAL "+primaryKeyVariable+" = OFF")
		for range 2 {
			outputtest.RunCrawl(t, db.NewOptions("keyless", keylessNote),
				outputtest.ParseRows(t, keylessNote, `{"id":"a"}`))
		}
		assert.Equal(t, len(db.ReadRows(t, "keyless", keylessNote)), 2)
	})
	db.RunSQLSuite(t)
}

var keylessNote = &item.Type{Name: "Note", Fields: []item.Field{outputtest.NewField("id", item.StringKind)}}

func testInexactKeys(t *testing.T, db outputtest.Database) {
	const binary = "CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
	for table, test := range map[string]struct{ columns, reason string }{
		"default_collation": {"id VARCHAR(100) PRIMARY KEY", "can treat different text as equal"},
		"prefix":            {"id TEXT " + binary + ", UNIQUE (id(191))", "only a prefix"},
		"primary_prefix":    {"id TEXT " + binary + ", PRIMARY KEY (id(191))", "only a prefix"},
		"unindexed":         {"id TEXT " + binary, "cannot have a unique index"},
	} {
		db.Execute(t, "CREATE TABLE "+table+" (text TEXT, "+test.columns+")")
		db.RepairTable(t, table, outputtest.Note, test.reason)
		db.AssertKeysAreDistinct(t, table)
	}

	outputtest.RunCrawl(t, db.NewOptions("late_key", keylessNote), nil)
	db.RepairTable(t, "late_key", outputtest.Note, "column id is a key")
	outputtest.RunCrawl(t, db.NewOptions("late_key", outputtest.Note), nil)
	db.AssertKeysAreDistinct(t, "late_key")

	db.Execute(t, "CREATE TABLE other_index (text VARCHAR(99) UNIQUE, id VARBINARY(999))")
	db.RepairTable(t, "other_index", outputtest.Note, "could overwrite another item")
	db.AssertKeysAreDistinct(t, "other_index")
}

func testSSLMode(t *testing.T, server *servers.Store) {
	var directory string
	db := outputtest.Database{Backend: Backend, URL: server.URL}
	assert.NoError(t, db.Connect(t).QueryRow("SELECT @@datadir").Scan(&directory))
	ca := "ssl-ca=" + url.QueryEscape(filepath.Join(directory, "ca.pem")) // MySQL generates its certificates
	for options, expectsTLS := range map[string]bool{
		"ssl-mode=DISABLED": false, "ssl-mode=REQUIRED": true, "sslMode=preferred": true,
		"ssl-mode=VERIFY_CA&" + ca: true,
	} {
		db.URL = server.URL + "?" + options
		var name, cipher string
		assert.NoError(t, db.Connect(t).QueryRow("SHOW STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher))
		assert.Equal(t, cipher != "", expectsTLS, options)
	}
	for options, message := range map[string]string{
		"ssl-mode=VERIFY_CA": "x509", "ssl-mode=VERIFY_IDENTITY&" + ca: "x509",
		"ssl-mode=yes": "invalid ssl-mode YES", "ssl-cipher=x": "unknown option ssl-cipher",
	} {
		_, err := openStore(t.Context(), server.URL+"?"+options)
		assert.ErrorContains(t, err, message)
	}
}

// The servers do not replicate, so each item must be on one of them.
func testSwitchover(t *testing.T, oldServer, newServer *servers.Store) {
	const pageCount = 200
	oldDB := outputtest.Database{Backend: Backend, URL: oldServer.URL}
	newDB := outputtest.Database{Backend: Backend, URL: newServer.URL}
	outputtest.RunCrawl(t, newDB.NewOptions("switched", spidertest.TitleType), nil)
	admin, proxy := oldDB.Connect(t), servers.StartProxy(t, "127.0.0.1:"+oldServer.Port, nil)
	definition := outputtest.StartSite(t, pageCount, func(page int) {
		if page == pageCount/2 {
			proxy.SetTarget("127.0.0.1:" + newServer.Port)
			assert.RequireValue(admin.Exec("SET GLOBAL super_read_only = ON"))
		}
	})
	summary, err := engine.Run(t.Context(), definition, engine.Options{
		Backends: []output.Backend{Backend},
		Outputs: []output.Spec{
			{To: strings.Replace(oldServer.URL, "127.0.0.1:"+oldServer.Port, proxy.Addr, 1), Table: "switched"},
		},
	})
	assert.NoError(t, err)
	oldRows := oldDB.ReadRows(t, "switched", spidertest.TitleType)
	allRows := append(newDB.ReadRows(t, "switched", spidertest.TitleType), oldRows...)
	slices.Sort(allRows)
	assert.Equal(t, []int{summary.Exit, len(slices.Compact(allRows))}, []int{0, pageCount}, "exit status, items")
	assert.Equal(t, len(oldRows) < pageCount, true, "the old server lacks items")
}

func BenchmarkMariaDB(b *testing.B) {
	server := servers.StartMariaDB(b)
	outputtest.RunBenchmark(b, output.Spec{To: server.URL}, []output.Backend{Backend}, func(tsv string) func() {
		load := "LOAD DATA LOCAL INFILE '" + tsv + `' INTO TABLE loaded CHARACTER SET utf8mb4 FIELDS OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES
			(id, title, url, price, stock, @seen, tags) SET seen = LEFT(@seen, 19)`
		loader := exec.Command(servers.FindProgram(b, "mariadb"), "--no-defaults", "--local-infile", "-h127.0.0.1",
			"-P"+server.Port, "-ucrawler", "-p"+servers.Password, "items", "-e", load)
		return func() { assert.NoError(b, loader.Run()) }
	})
}
