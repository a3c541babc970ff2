package engine_test

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
)

func (f *taskFixture) setExpect(expect spider.Expect) {
	newSpider := f.definition.New
	f.definition.New = func(args *spider.Args) *spider.Spider {
		s := newSpider(args)
		s.Expect = expect
		return s
	}
}

func listDirectory(t *testing.T, path string) (names []string) {
	for _, entry := range assert.RequireValue(os.ReadDir(path)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestTaskIsDoneOnlyWhenItsRowsArePublished(t *testing.T) {
	runInAllModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{"/a": replyPage("A"), "/b": inSequence(replyStatus(403), replyPage("B"))})
		f := newTaskFixture(t, site, &options, "/a", "/b")
		f.setExpect(expectNoFailure)
		outputs := addCumulativeOutputs(t, &options)
		runCrawl(t, f.definition, options).assert(t, expected{exit: 1})
		f.assertState(t, tableState{waiting: 1, failed: 1, batchID: 1})
		outputs.assertTitles(t)

		assert.RequireValue(f.table.Reset(t.Context(), tasks.Failed))
		runCrawl(t, f.definition, options).assert(t, expected{})
		f.assertState(t, tableState{done: 2, batchID: 1, isBatchEnded: true})
		outputs.assertTitles(t, "A", "B")
		site.assertRequestCount(t, "/a", 1)
	})
}

func TestRunWithNoWaitingTaskLeavesItsFile(t *testing.T) {
	options := newOptions(nil)
	f := newTaskFixture(t, startSite(t, newFanOutRoutes(2)), &options, "/0", "/1")
	readTitles := addFileOutput(t, &options)
	for range 2 {
		runCrawl(t, f.definition, options).assert(t, expected{})
		assertDistinctCount(t, readTitles(), 2)
		assert.Equal(t, listDirectory(t, filepath.Dir(options.Outputs[0].To)), []string{"out.jsonl"})
	}
}

func TestInterruptedTaskWithoutAJobWritesEachItemOnce(t *testing.T) {
	site, options := startSite(t, newFanOutRoutes(10)), newOptions(settingValues{"concurrent_requests": "1"})
	f := newTaskFixture(t, site, &options, "/")
	readTitles := addFileOutput(t, &options)
	crawler := newCrawler(t, f.definition, options)
	site.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/4" {
			crawler.Drain()
		}
		return false
	})
	if summary, err := crawler.Run(t.Context()); summary.Exit != 130 {
		t.Fatalf("expected an interrupt, got %v\n%s", err, summary)
	}
	runCrawl(t, f.definition, options).assert(t, expected{})
	assertDistinctCount(t, readTitles(), 11)
}

func TestResetOfADoneTaskIsHonouredInAnUnfinishedCrawl(t *testing.T) {
	for _, expect := range []spider.Expect{{}, expectNoFailure} {
		runInResumableModes(t, func(t *testing.T, options engine.Options) {
			site := startSite(t, routes{"/a": replyPage("A"), "/b": replyPage("B", "/c"), "/c": replyPage("C")})
			f := newTaskFixture(t, site, &options, "/a", "/b")
			f.setExpect(expect)
			options.Settings["concurrent_requests"], options.Limit = "1", 2
			runCrawl(t, f.definition, options).assert(t, expectTitles("A", "B"))
			f.assertState(t, tableState{waiting: 1, done: 1, batchID: 1})

			assert.RequireValue(f.table.Reset(t.Context()))
			options.Limit = 0
			runCrawl(t, f.definition, options).assert(t, expectTitles("A", "C"))
			f.assertState(t, tableState{done: 2, batchID: 1, isBatchEnded: true})
		})
	}
}

func TestSecondCrawlOfATaskTableIsRefused(t *testing.T) {
	runInAllModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{"/a": replyPage("A")})
		f := newTaskFixture(t, site, &options, "/a")
		otherOptions := options
		if options.Settings["redis_url"] != "" {
			otherOptions.Crawl = "other"
		}
		runOtherCrawl := sync.OnceFunc(func() {
			runCrawl(t, f.definition, otherOptions).assert(t, expected{exit: 2, log: "another crawl is using it"})
		})
		site.intercept(func(http.ResponseWriter, *http.Request) bool {
			runOtherCrawl()
			return false
		})
		runCrawl(t, f.definition, options).assert(t, expectTitles("A"))
		f.assertState(t, tableState{done: 1, batchID: 1, isBatchEnded: true})
	})
}
