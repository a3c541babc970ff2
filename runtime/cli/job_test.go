//go:build unix

package cli

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestJobWritesEachItemOnceToFilesDespiteKills(t *testing.T) {
	t.Parallel()
	site := startTreeSite(t, 3000, time.Millisecond)
	dir := t.TempDir()
	files := []string{"a.jsonl", "a.json", "a.csv", "a.tsv", "a.xml", "a.jsonl.gz", "a.xlsx", "a.parquet"}
	args := []string{"--job", "job", "-o", "appended.json"}
	for _, file := range files {
		args = append(args, "-O", file)
	}
	site.crawlWithKills(t, dir, 20, args...)
	for _, file := range append(files, "appended.json") {
		assertItems(t, file, readOutputText(t, filepath.Join(dir, file)), site.pageCount, 1)
	}
}

func TestJobWritesEachKeyOnceToDatabasesDespiteKills(t *testing.T) {
	t.Parallel()
	for name, startDatabase := range map[string]func(*testing.T) string{
		"sqlite":   newSQLiteURL,
		"postgres": func(t *testing.T) string { return servers.StartPostgres(t).URL },
		"mysql":    func(t *testing.T) string { return servers.StartMariaDB(t).URL },
		"mongodb":  func(t *testing.T) string { return servers.StartMongoDB(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := startTreeSite(t, 2000, time.Millisecond)
			databaseURL := startDatabase(t)
			site.crawlWithKills(t, t.TempDir(), 20, "--job", "job", "-o", databaseURL)

			store, err := output.Connect(t.Context(), databaseBackends, databaseURL)
			requireNoError(t, err)
			columns := []output.Column{{Field: visitType.Fields[0]}}
			table := &output.Table{Name: visitType.Name, Type: visitType, Columns: columns}
			var keys []string
			requireNoError(t, store.Scan(t.Context(), table, columns, func(row []item.Value) error {
				keys = append(keys, string(row[0].AppendKey(nil)))
				return nil
			}))
			requireNoError(t, store.Close())
			assertItems(t, name, strings.Join(keys, "\n"), site.pageCount, 1)
		})
	}
}

func TestJobSurvivesFullDiskChangedParamsAndSecondProcess(t *testing.T) {
	t.Parallel()
	site := startTreeSite(t, 3000, 0)
	dir := t.TempDir()
	args := []string{"--job", "job", "-O", "a.jsonl"}
	// A file size limit causes a partial write, as a full disk does.
	for _, blockCount := range []string{"1", "20", "70"} {
		wrapper := []string{"sh", "-c", `ulimit -f "$0" && exec "$@"`, blockCount}
		site.startWrappedCrawler(t, dir, wrapper, args).requireExit(t, 1, syscall.EFBIG.Error())
	}
	databaseURL := newSQLiteURL(t)
	createTasks(t, databaseURL, 1)
	site.startCrawler(t, dir, append(args, "-a", "tasks="+databaseURL)...).requireExit(t, 2, "param tasks")

	unblock := site.blockLastPage()
	first := site.startCrawler(t, dir, args...)
	site.waitForRequests(t, site.getRequestCount()+50)
	site.startCrawler(t, dir, args...).requireExit(t, 1, "in use by another process")
	unblock()
	first.requireExit(t, 0)
	assertItems(t, "a.jsonl", readFile(t, filepath.Join(dir, "a.jsonl")), site.pageCount, 1)
}
