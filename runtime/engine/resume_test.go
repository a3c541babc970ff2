package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestJobWritesEachItemOnceHoweverItIsStopped(t *testing.T) {
	for name, test := range map[string]struct {
		settings settingValues
		stop     func(*engine.Crawler, context.CancelFunc) // called at the 60th request of each run
	}{
		"drain":      {stop: func(crawler *engine.Crawler, _ context.CancelFunc) { crawler.Drain() }},
		"cancel":     {stop: func(_ *engine.Crawler, cancel context.CancelFunc) { cancel() }},
		"item limit": {settings: settingValues{"closespider_itemcount": "40"}},
		"page limit": {settings: settingValues{"closespider_pagecount": "40"}},
	} {
		t.Run(name, func(t *testing.T) {
			site, options := startSite(t, newFanOutRoutes(150)), newJobOptions(t, test.settings)
			readTitles := addFileOutput(t, &options)
			for runCount := 1; ; runCount++ {
				crawler := newCrawler(t, spidertest.NewDefinition(site.URL), options)
				ctx, cancel := context.WithCancel(t.Context())
				var requestCount atomic.Int64
				site.intercept(func(http.ResponseWriter, *http.Request) bool {
					if requestCount.Add(1) == 60 && test.stop != nil {
						test.stop(crawler, cancel)
					}
					return false
				})
				summary, _ := crawler.Run(ctx) // the exit status is checked
				cancel()
				if summary.Exit == 0 && summary.Waiting == 0 {
					assertDistinctCount(t, readTitles(), 151)
					if summary.Items != 151 || runCount < 2 {
						t.Errorf("expected 151 items from several runs; after %d runs:\n%s", runCount, summary)
					}
					return
				}
				if runCount == 100 || summary.Exit != 0 && (summary.Exit != 130 || readTitles() != nil) {
					t.Fatalf("run %d, with %d items published:\n%s", runCount, len(readTitles()), summary)
				}
			}
		})
	}
}

func TestJobDoesNotRepeatThePartsOfAStreamedPage(t *testing.T) {
	const recordCount = 5000
	var feed strings.Builder
	for index := range recordCount { // only a body over 1 MiB is streamed
		fmt.Fprintf(&feed, "{\"title\":\"F%d\",\"padding\":%q}\n", index, strings.Repeat("x", 250))
	}
	site := startSite(t, newFanOutRoutes(30))
	site.setRoute("/feed", replyBody(feed.String()))
	ctx, cancel := context.WithCancel(t.Context())
	emitRecords := func(page *spider.Page) {
		for record := range page.EachJSON("s.yaml:8", jsonv.MustPath("$")) {
			title := record.Get("title").Text()
			page.Emit(&spidertest.Title{Text: title})
			if *title == "F3500" {
				cancel()
			}
		}
	}
	definition := spidertest.NewDefinition(site.URL, func(s *spider.Spider) {
		s.Start = append(s.Start, spidertest.NewStart(spider.Request{Page: "feed"}, site.URL+"/feed")...)
		s.Pages = append(s.Pages, spider.Handler{Name: "feed", Parse: spider.JSONL, Streams: true, Handle: emitRecords})
	}, withPipeline(spider.Dedupe[*spidertest.Title]("s.yaml:9", "", "text")))
	options := newJobOptions(t, nil)
	readTitles := addFileOutput(t, &options)
	if summary, err := engine.Run(ctx, definition, options); summary.Exit != 130 || !errors.Is(err, context.Canceled) {
		t.Fatalf("expected an interrupt, got %v\n%s", err, summary)
	}
	if result := runCrawl(t, definition, options); result.Items != recordCount+31 {
		t.Errorf("expected %d items:\n%s", recordCount+31, result.log)
	}
	assertDistinctCount(t, readTitles(), recordCount+31)
}

// The first run stores the seeds 0 to 999. A second run with other seeds must lose none of its own.
func TestJobResumesAmongItsSeeds(t *testing.T) {
	for secondRunOffset, expectedCount := range map[int]int{0: 2500, 5000: 3500} {
		ctx, cancel := context.WithCancel(t.Context())
		newDefinition := func(offset, cancelIndex int) *spider.Definition {
			return spidertest.NewDefinition("", func(s *spider.Spider) {
				s.Start[0].Run = func(page *spider.Page) {
					for index := range 2500 {
						page.Visit(new(fmt.Sprint("http://shop.test/", offset+index)), spider.Request{DontFilter: true})
						if index == cancelIndex {
							cancel()
							<-page.Context().Done()
						}
					}
				}
			})
		}
		options := newJobOptions(t, settingValues{"robotstxt_obey": "false"})
		readTitles := addFileOutput(t, &options)
		options.Fetch = func(_ context.Context, req *crawl.Outgoing, _ crawl.Next) (*crawl.Response, error) {
			return &crawl.Response{Status: http.StatusOK, Body: []byte(formatPage(req.URL.Path()))}, nil
		}
		if summary, err := engine.Run(ctx, newDefinition(0, 1500), options); summary.Exit != 130 {
			t.Fatalf("expected an interrupt, got %v\n%s", err, summary)
		}
		runCrawl(t, newDefinition(secondRunOffset, -1), options).assert(t, expected{})
		assertDistinctCount(t, readTitles(), expectedCount)
	}
}

func TestJobRefusesOtherOutputFiles(t *testing.T) {
	definition := spidertest.NewDefinition(startSite(t, newFanOutRoutes(1)).URL)
	options := newJobOptions(t, settingValues{"closespider_pagecount": "1"})
	addFileOutput(t, &options)
	runCrawl(t, definition, options).assert(t, expected{})
	options.Outputs = []output.Spec{output.FromFlag(filepath.Join(t.TempDir(), "other.csv"), true)}
	runCrawl(t, definition, options).assert(t, expected{exit: 2, log: "other.csv"})
}

func TestRetryFailed(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{
			"/": replyPage("A", "/b"), "/b": inSequence(replyStatus(403), replyPage("B", "/c")), "/c": replyPage("C"),
		})
		definition := spidertest.NewDefinition(site.URL)
		runCrawl(t, definition, options).assert(t, expected{exit: 3, titles: []string{"A"}})
		options.RetryFailed = true
		result := runCrawl(t, definition, options)
		result.assert(t, expectTitles("B", "C"))
		if result.Items != 3 || len(result.GivenUp) > 0 {
			t.Errorf("expected 3 items in total and no failed request:\n%s", result.log)
		}
	})
}

func TestLaterRunsOfACrawlAppendToItsFile(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site, readTitles := startSite(t, newFanOutRoutes(20)), addFileOutput(t, &options)
		site.setRoute("/19", inSequence(replyStatus(403), replyPage("P19")))
		for _, run := range []struct {
			limit         int64
			retryFailed   bool
			expectedCount int
		}{{5, false, 5}, {0, false, 20}, {0, true, 21}, {3, false, 3}} {
			options.Limit, options.RetryFailed = run.limit, run.retryFailed
			runCrawl(t, spidertest.NewDefinition(site.URL), options)
			assertDistinctCount(t, readTitles(), run.expectedCount)
		}
	})
}
