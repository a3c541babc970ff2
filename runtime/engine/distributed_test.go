package engine_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

func TestWorkersShareRequestsAndHostLimits(t *testing.T) {
	site, gauge := startSite(t, newFanOutRoutes(100)), newConcurrencyGauge(2)
	site.intercept(gauge.measure)
	definition, options := spidertest.NewDefinition(
		site.URL,
	), newRedisOptions(
		t, settingValues{"concurrent_requests_per_domain": "2"},
	)
	assertDistinctCount(t, runWorkers(t, definition, options), 101)
	if gauge.maximum != 2 {
		t.Errorf("%d concurrent requests, expected 2", gauge.maximum)
	}
	options.Crawl = "one"
	runCrawl(t, definition, options).assert(t, expected{log: "finished already"})
}

func TestWorkerThatReturnsAfterTheEndPublishesItsFile(t *testing.T) {
	site, options := startSite(t, newFanOutRoutes(20)), newRedisOptions(t, settingValues{"concurrent_requests": "1"})
	options.Crawl = "one"
	definition, otherOptions := spidertest.NewDefinition(site.URL), options
	readTitles := addFileOutput(t, &options)
	crawler := newCrawler(t, definition, options)
	site.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/5" {
			crawler.Drain()
		}
		return false
	})
	if summary, err := crawler.Run(t.Context()); summary.Exit != 130 {
		t.Fatalf("expected an interrupt, got %v\n%s", err, summary)
	}
	otherTitles := runCrawl(t, definition, otherOptions).titles
	for range 2 {
		runCrawl(t, definition, options).assert(t, expected{log: "finished already"})
		assertDistinctCount(t, append(readTitles(), otherTitles...), 21)
	}
}

func TestMalformedRedisURLIsAUsageErrorWithoutItsPassword(t *testing.T) {
	for _, url := range []string{"127.0.0.1:1", "redis://:plum#tree@127.0.0.1:1", "redis://:1/plum@127.0.0.1:1"} {
		result := runCrawl(t, spidertest.NewDefinition(""), newOptions(settingValues{"redis_url": url}))
		if result.Exit != 2 || strings.Contains(result.err.Error(), "plum") {
			t.Errorf("%s: exit status %d with %v", url, result.Exit, result.err)
		}
	}
}

func TestCrawlerWithoutRedisSaysHowToLinkIt(t *testing.T) {
	options := newOptions(settingValues{"redis_url": "redis://127.0.0.1:1"})
	options.Backends = nil
	for _, remedy := range []string{"spidergen build --with redis", "Options.Backends"} {
		runCrawl(t, spidertest.NewDefinition(""), options).assert(t, expected{exit: 2, log: remedy})
	}
}

func TestSeedsFromAQueue(t *testing.T) {
	site := startSite(t, routes{"/": replyPage("A", "/b"), "/b": replyPage("B")})
	options := newRedisOptions(t, settingValues{"idle_timeout": "0.2"})
	client, err := redisurl.Open(options.Settings["redis_url"])
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(client.RPush(t.Context(), "s:start_urls", site.URL, "{broken").Err(), client.Close())
	if err != nil {
		t.Fatal(err)
	}
	definition := spidertest.NewDefinition("", func(s *spider.Spider) {
		s.Start = []spider.StartEntry{
			{Queue: &spider.Queue{}, Run: func(page *spider.Page) { page.VisitSeed(spider.Request{}) }},
		}
	})
	runCrawl(t, definition, options).assert(t, expected{titles: []string{"A", "B"}, log: "1 malformed seed"})
	runCrawl(t, definition, newOptions(nil)).assert(t, expected{exit: 2, log: "--redis"})
}

func TestSchedulerPersist(t *testing.T) {
	definition := spidertest.NewDefinition(startSite(t, newFanOutRoutes(1)).URL)
	options := newRedisOptions(t, settingValues{"scheduler_persist": "true"})
	runCrawl(t, definition, options).assert(t, expectTitles("Home", "P0"))
	runCrawl(t, definition, options).assert(t, expectTitles("Home"))
}

func TestWorkerThatLosesItsCrawlReportsItsProgress(t *testing.T) {
	server := servers.StartRedis(t)
	site := startSite(t, routes{"/": replyPage("A", "/b"), "/b": replyPage("B")})
	site.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/b" { // the first page is committed
			client := assert.RequireValue(redisurl.Open(server.URL))
			assert.NoError(t, errors.Join(client.FlushAll(r.Context()).Err(), client.Close()))
		}
		return false
	})
	result := runCrawl(t, spidertest.NewDefinition(site.URL), newOptions(settingValues{"redis_url": server.URL}))
	assert.Equal(t, []int64{int64(result.Exit), result.Pages, result.Items}, []int64{1, 1, 1}, "exit, pages, items")
}

func TestEditedDefaultHasItsOwnKeys(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{"/": replyPage("A")})
		definition := spidertest.NewDefinition(site.URL, withPipeline(spider.OnlyNew[*spidertest.Title]("s.yaml:9")))
		var itemCounts []int64
		for _, region := range []string{"uk", "us", "us", "uk"} {
			definition.Params = []spider.Param{{Name: "region", Type: "string", Default: region}}
			itemCounts = append(itemCounts, runCrawl(t, definition, options).Items)
		}
		assert.Equal(t, itemCounts, []int64{1, 1, 0, 0}, "item counts")
	})
}
