package engine_test

import (
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

// taskFixture is a task table in SQLite, and the spider that starts from it.
type taskFixture struct {
	definition *spider.Definition
	table      *tasks.Table
}

// newTaskFixture requests each task as a path of site, except the task "invalid". A page with the
// title Good or Bad marks its task as done or failed.
func newTaskFixture(t *testing.T, site *testSite, options *engine.Options, paths ...string) taskFixture {
	databaseURL := "sqlite:" + filepath.Join(t.TempDir(), "tasks.db")
	options.Backends = append(options.Backends, sqlite.Backend)
	table, err := tasks.Open(t.Context(), options.Backends, tasks.Options{Spider: "s", DatabaseURL: databaseURL})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = table.Close() })
	if err := table.CreateTables(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := table.Add(t.Context(), paths); err != nil {
		t.Fatal(err)
	}
	visitTask := func(page *spider.Page) {
		var url *string
		if path := *page.Task().Get("task").Text(); path != "invalid" {
			url = new(site.URL + path)
		}
		page.Visit(url, spider.Request{})
	}
	handle := func(page *spider.Page) {
		spidertest.NewFollowHandler(spider.Request{})(page)
		switch *spidertest.HeadingSelector.Text(page.Root()) {
		case "Good":
			page.TaskDone()
		case "Bad":
			page.TaskFailed("sold out")
		}
	}
	return taskFixture{spidertest.NewDefinition("", withHandler(handle), func(s *spider.Spider) {
		s.Start = []spider.StartEntry{
			{At: "s.yaml:1", Tasks: &spider.Tasks{Open: tasks.OpenSource, From: databaseURL}, Run: visitTask},
		}
	}), table}
}

// tableState is the task counts, and the latest batch.
type tableState struct {
	waiting, running, done, failed int64
	batchID                        int64
	isBatchEnded                   bool
	isBatchStale                   bool // its counts differ from the table's
}

func (f taskFixture) readState(t *testing.T) tableState {
	status, err := f.table.Status(t.Context())
	if err != nil || status.Batch == nil {
		t.Errorf("the status is %+v with error %v, expected a batch", status, err)
		return tableState{}
	}
	batch, total := status.Batch, status.Waiting+status.Running+status.Done+status.Failed
	return tableState{
		status.Waiting, status.Running, status.Done, status.Failed, batch.ID, batch.End != nil,
		batch.Total != total || batch.Succeeded != status.Done || batch.Failed != status.Failed,
	}
}

func (f taskFixture) assertState(t *testing.T, expected tableState) {
	t.Helper()
	if actual := f.readState(t); actual != expected {
		t.Errorf("the tables have %+v, expected %+v", actual, expected)
	}
}

func TestTasks(t *testing.T) {
	runInAllModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{
			"/a": replyPage(
				"A", "/b", "/a",
			),
			"/b":    replyPage("B"),
			"/c":    replyPage("C", "/403"),
			"/403":  replyStatus(403),
			"/good": replyPage("Good", "/403"),
			"/bad":  replyPage("Bad"),
		})
		f := newTaskFixture(t, site, &options, "/a#1", "/a#2", "/c", "/good", "/bad", "invalid")
		titles := []string{"A", "B", "A", "B", "C", "Good", "Bad"}
		runCrawl(t, f.definition, options).assert(t, expected{3, titles, "sold out"})
		f.assertState(t, tableState{done: 3, failed: 3, batchID: 1, isBatchEnded: true})
		runCrawl(t, f.definition, options).assert(t, expected{log: "no task was waiting"})
		options.NewCycle = true
		runCrawl(t, f.definition, options).assert(t, expected{3, titles, "1 task failed to give a request"})
		f.assertState(t, tableState{done: 3, failed: 3, batchID: 3, isBatchEnded: true})
	})
}

func TestRetryReopensItsTaskAndItsBatch(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(
			t,
			routes{
				"/a": replyPage("A", "/b"),
				"/b": inSequence(replyStatus(403), replyPage("B")),
				"/c": replyPage("C"),
			},
		)
		f := newTaskFixture(t, site, &options, "/a", "/c")
		runCrawl(t, f.definition, options).assert(t, expected{exit: 3, titles: []string{"A", "C"}})
		f.assertState(t, tableState{done: 1, failed: 1, batchID: 1, isBatchEnded: true})
		options.RetryFailed = true
		runCrawl(t, f.definition, options).assert(t, expectTitles("B"))
		f.assertState(t, tableState{done: 2, batchID: 1, isBatchEnded: true})
	})
}

func TestTablesAreUpdatedAndReadDuringTheCrawl(t *testing.T) {
	runInAllModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(
			t,
			routes{
				"/a":    replyPage("A"),
				"/b":    replyPage("B", "/slow"),
				"/slow": replyPage("S"),
				"/late": replyPage("L"),
			},
		)
		f := newTaskFixture(t, site, &options, "/a", "/b")
		site.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path != "/slow" {
				return false
			}
			// The database has no change notification, so this polls.
			midCrawl, deadline := tableState{running: 1, done: 1, batchID: 1}, time.Now().Add(30*time.Second)
			for now := range time.Tick(10 * time.Millisecond) {
				if f.readState(t) == midCrawl || now.After(deadline) {
					break
				}
			}
			f.assertState(t, midCrawl)
			if _, err := f.table.Add(t.Context(), []string{"/late"}); err != nil {
				t.Error(err)
			}
			return false
		})
		runCrawl(t, f.definition, options).assert(t, expectTitles("A", "B", "S", "L"))
		f.assertState(t, tableState{done: 3, batchID: 1, isBatchEnded: true})
	})
}

func TestTaskThatALimitTruncatesWaitsAgain(t *testing.T) {
	options := newOptions(settingValues{"concurrent_requests": "1"})
	site := startSite(t, routes{"/a": replyPage("A"), "/b": replyBody("<h1>B</h1><h1>C</h1>"), "/d": replyPage("D")})
	f := newTaskFixture(t, site, &options, "/a", "/b", "/d")
	options.Limit = 2
	runCrawl(t, f.definition, options).assert(t, expectTitles("A", "B"))
	f.assertState(t, tableState{waiting: 2, done: 1, batchID: 1})
	options.Limit = 0
	runCrawl(t, f.definition, options).assert(t, expectTitles("B", "C", "D"))
	f.assertState(t, tableState{done: 3, batchID: 1, isBatchEnded: true})
}

func TestLaterRunsOfABatchAppendToItsFile(t *testing.T) {
	runInAllModes(t, func(t *testing.T, options engine.Options) {
		f := newTaskFixture(t, startSite(t, newFanOutRoutes(3)), &options, "/0", "/1", "/2")
		readTitles := addFileOutput(t, &options)
		options.Settings["concurrent_requests"] = "1"
		for _, options.Limit = range []int64{2, 0} {
			runCrawl(t, f.definition, options).assert(t, expected{})
		}
		assertDistinctCount(t, readTitles(), 3)
	})
}
