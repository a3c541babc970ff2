package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/jobdir"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
)

var expectNoFailure = spider.Expect{At: "s.yaml:20", MaxFailed: &spider.Limit{}}

// cumulativeOutputs are an appended file, a table and, on Redis, a list.
type cumulativeOutputs struct {
	path, redisURL string
	db             *sql.DB
}

func addCumulativeOutputs(t *testing.T, options *engine.Options) cumulativeOutputs {
	directory := t.TempDir()
	o := cumulativeOutputs{path: filepath.Join(directory, "all.jsonl"), redisURL: options.Settings["redis_url"]}
	databasePath := filepath.Join(directory, "all.db")
	o.db = assert.RequireValue(sql.Open("sqlite", databasePath))
	t.Cleanup(func() { _ = o.db.Close() })
	options.Backends = append(options.Backends, sqlite.Backend)
	options.Outputs = []output.Spec{output.FromFlag(o.path, false), {To: "sqlite:" + databasePath}}
	if o.redisURL != "" {
		options.Outputs = append(options.Outputs, output.Spec{To: "redis:"})
	}
	return o
}

func (o cumulativeOutputs) readTable(t *testing.T) (titles []string) {
	var text sql.NullString
	assert.NoError(t, o.db.QueryRow("SELECT group_concat(text, ' ') FROM Title").Scan(&text))
	return strings.Fields(text.String)
}

func (o cumulativeOutputs) assertTitles(t *testing.T, expected ...string) {
	t.Helper()
	data, _ := os.ReadFile(o.path) // a missing file has no titles
	titlesByOutput := map[string][]string{"file": parseTitles(t, data), "table": o.readTable(t)}
	if o.redisURL != "" {
		client := assert.RequireValue(redisurl.Open(o.redisURL))
		lines := assert.RequireValue(client.LRange(t.Context(), "s:items", 0, -1).Result())
		assert.NoError(t, client.Close())
		titlesByOutput["list"] = parseTitles(t, []byte(strings.Join(lines, "\n")))
	}
	for name, titles := range titlesByOutput {
		if !hasSameElements(titles, expected) {
			t.Errorf("the %s has %d titles %.20q, expected %d: %.20q",
				name, len(titles), titles[:min(20, len(titles))], len(expected), expected[:min(20, len(expected))])
		}
	}
}

// startFlakySite has the pages A and B, of which B fails once.
func startFlakySite(t *testing.T) *testSite {
	return startSite(t, routes{"/": replyPage("A", "/b"), "/b": inSequence(replyStatus(403), replyPage("B"))})
}

func TestRunThatFailsExpectChangesNothing(t *testing.T) {
	runInAllModes(t, func(t *testing.T, options engine.Options) {
		outputs := addCumulativeOutputs(t, &options)
		definition := spidertest.NewDefinition(startFlakySite(t).URL, withExpect(expectNoFailure))
		runCrawl(t, definition, options).assert(t, expected{exit: 1, log: "not published"})
		outputs.assertTitles(t)
		if _, err := os.Stat(outputs.path); err == nil {
			t.Error("the failed run created the file")
		}
		runCrawl(t, definition, options).assert(t, expected{})
		outputs.assertTitles(t, "A", "B")
	})
}

func TestPublishImmediately(t *testing.T) {
	options, expect := newOptions(nil), expectNoFailure
	expect.PublishesImmediately = true
	outputs := addCumulativeOutputs(t, &options)
	definition := spidertest.NewDefinition(startFlakySite(t).URL, withExpect(expect))
	runCrawl(t, definition, options).assert(t, expected{exit: 1})
	outputs.assertTitles(t, "A")
}

func TestStagedRowsAndKeysLastUntilANewCrawl(t *testing.T) {
	for _, retriesFailed := range []bool{false, true} {
		runInResumableModes(t, func(t *testing.T, options engine.Options) {
			site, outputs := startFlakySite(t), addCumulativeOutputs(t, &options)
			definition := spidertest.NewDefinition(
				site.URL, withExpect(expectNoFailure), withPipeline(spider.OnlyNew[*spidertest.Title]("s.yaml:9")),
			)
			runCrawl(t, definition, options).assert(t, expected{exit: 1})
			outputs.assertTitles(t)
			for _, options.RetryFailed = range []bool{retriesFailed, retriesFailed, false} {
				runCrawl(t, definition, options).assert(t, expected{})
				outputs.assertTitles(t, "A", "B")
			}
		})
	}
}

func TestStagedRowsOfALimitAndAnInterruptArePublishedOnce(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site, outputs := startSite(t, newFanOutRoutes(4)), addCumulativeOutputs(t, &options)
		definition := spidertest.NewDefinition(site.URL, withExpect(expectNoFailure))
		options.Settings["concurrent_requests"], options.Limit = "1", 2
		runCrawl(t, definition, options).assert(t, expected{})
		outputs.assertTitles(t, "Home", "P0")

		options.Limit = 0
		crawler := newCrawler(t, definition, options)
		site.intercept(func(http.ResponseWriter, *http.Request) bool {
			if len(site.getRequests("/2")) > 0 {
				crawler.Drain()
			}
			return false
		})
		if summary, err := crawler.Run(t.Context()); summary.Exit != 130 {
			t.Fatalf("expected an interrupt, got %v\n%s", err, summary)
		}
		outputs.assertTitles(t, "Home", "P0")

		// The rows are published even if the user removes `expect` to get them.
		runCrawl(t, spidertest.NewDefinition(site.URL), options).assert(t, expected{})
		outputs.assertTitles(t, "Home", "P0", "P1", "P2", "P3")
	})
}

func TestOneWorkerPublishesTheRowsOfAll(t *testing.T) {
	site, options := startSite(t, newFanOutRoutes(100)), newRedisOptions(t, nil)
	options.Outputs = []output.Spec{{To: "redis:"}}
	runWorkers(t, spidertest.NewDefinition(site.URL, withExpect(expectNoFailure)), options)
	client := assert.RequireValue(redisurl.Open(options.Settings["redis_url"]))
	lines := assert.RequireValue(client.LRange(t.Context(), "s:items", 0, -1).Result())
	assert.NoError(t, client.Close())
	assertDistinctCount(t, lines, 101)
}

func TestRowThatATableRejectsCountsBeforeItsTransactionCommits(t *testing.T) {
	site, options := startSite(t, routes{"/": replyBody("<h1>A</h1><h1>Bad</h1>")}), newJobOptions(t, nil)
	outputs := addCumulativeOutputs(t, &options)
	assert.RequireValue(outputs.db.Exec("CREATE TABLE Title (text TEXT PRIMARY KEY CHECK (text <> 'Bad'))"))
	onlyNew := withPipeline(spider.OnlyNew[*spidertest.Title]("s.yaml:9"))
	strict := spider.Expect{At: "s.yaml:20", MaxRejected: &spider.Limit{}}
	result := runCrawl(t, spidertest.NewDefinition(site.URL, onlyNew, withExpect(strict)), options)
	result.assert(t, expected{exit: 1, log: "more than expect.max_rejected allows"})
	outputs.assertTitles(t)

	for _, expectedItems := range []int64{1, 0} { // the rejected item comes again
		result = runCrawl(t, spidertest.NewDefinition(site.URL, onlyNew, withExpect(expectNoFailure)), options)
		result.assert(t, expected{exit: 3, log: `url=` + site.URL + `/ key="text=Bad"`})
		assert.Equal(t, []int64{result.Items, result.Rejected}, []int64{expectedItems, 1})
		assert.Equal(t, outputs.readTable(t), []string{"A"})
	}
}

// newFeed returns JSON Lines that are large enough to be streamed, and their titles.
func newFeed(firstIndex, endIndex int) (body string, titles []string) {
	var feed strings.Builder
	for index := firstIndex; index < endIndex; index++ {
		titles = append(titles, fmt.Sprint("F", index))
		fmt.Fprintf(&feed, "{\"title\":\"F%d\",\"padding\":%q}\n", index, strings.Repeat("x", 400))
	}
	return feed.String(), titles
}

func withFeedHandler(onRecord func(page *spider.Page, title string)) func(*spider.Spider) {
	return func(s *spider.Spider) {
		s.Pages[0] = spider.Handler{Name: "feed", Parse: spider.JSONL, Streams: true, Handle: func(page *spider.Page) {
			for record := range page.EachJSON("s.yaml:8", jsonv.MustPath("$")) {
				title := record.Get("title").Text()
				page.Emit(&spidertest.Title{Text: title})
				onRecord(page, *title)
			}
		}}
	}
}

func TestRetriedStreamWritesEachRowOnce(t *testing.T) {
	prefix, _ := newFeed(10, 3500)
	complete, titles := newFeed(0, 4000) // it has new records at both ends
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		damaged := replyBody(prefix + strings.Repeat("{broken\n", 100))
		site := startSite(t, routes{"/": inSequence(damaged, replyBody(complete))})
		outputs := addCumulativeOutputs(t, &options)
		definition := spidertest.NewDefinition(site.URL, withFeedHandler(func(*spider.Page, string) {}))
		runCrawl(t, definition, options).assert(t, expected{exit: 1})
		options.RetryFailed = true
		runCrawl(t, definition, options).assert(t, expected{})
		outputs.assertTitles(t, titles...)
	})
}

func TestInterruptedStreamWritesEachRowOnce(t *testing.T) {
	body, titles := newFeed(0, 4000)
	for _, expect := range []spider.Expect{{}, expectNoFailure} {
		runInResumableModes(t, func(t *testing.T, options engine.Options) {
			site, outputs := startSite(t, routes{"/": replyBody(body)}), addCumulativeOutputs(t, &options)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			definition := spidertest.NewDefinition(site.URL, withExpect(expect), withFeedHandler(
				func(page *spider.Page, title string) {
					if title == "F1500" && ctx.Err() == nil { // the first part is committed, and no other is in flight
						cancel()
						<-page.Context().Done()
					}
				}))
			if summary, err := engine.Run(ctx, definition, options); summary.Exit != 130 {
				t.Fatalf("expected an interrupt, got %v\n%s", err, summary)
			}
			runCrawl(t, definition, options).assert(t, expected{})
			outputs.assertTitles(t, titles...)
		})
	}
}

func TestFullDiskDuringADownloadIsResumable(t *testing.T) {
	t.Chdir(t.TempDir())
	site := startSite(t, routes{"/": replyPage("a.pdf"), "/a.pdf": replyBody("%PDF-1.4")})
	download := spider.Download("s.yaml:9", spider.DownloadOptions[*spidertest.Title]{
		Dir: "files", URLs: func(title *spidertest.Title) []string { return []string{*title.Text} },
	})
	definition, options := spidertest.NewDefinition(site.URL, withPipeline(download)), newJobOptions(t, nil)
	options.Fetch = func(ctx context.Context, req *crawl.Outgoing, next crawl.Next) (*crawl.Response, error) {
		if req.OutputFile != nil {
			return nil, &os.PathError{Op: "write", Path: "files", Err: syscall.ENOSPC}
		}
		return next(ctx, req)
	}
	runCrawl(t, definition, options).assert(t, expected{exit: 1, log: "no space left"})
	options.Fetch = nil
	runCrawl(t, definition, options).assert(t, expectTitles("a.pdf"))
	assert.Equal(t, len(assert.RequireValue(filepath.Glob("files/*.pdf"))), 1)
}

func TestStartURLThatIsAddedToAnUnfinishedJobIsCrawled(t *testing.T) {
	site, options := startSite(t, newFanOutRoutes(3)), newJobOptions(t, settingValues{"concurrent_requests": "1"})
	options.Limit = 1
	runCrawl(t, spidertest.NewDefinition("", withStartURLs(site.URL+"/0", site.URL+"/1")), options).
		assert(t, expectTitles("P0"))
	options.Limit = 0
	runCrawl(t, spidertest.NewDefinition("", withStartURLs(site.URL+"/0", site.URL+"/1", site.URL+"/2")), options).
		assert(t, expected{titles: []string{"P1", "P2"}, log: "not those that the crawl began with"})
}

// offer is an item with a key and an optional field.
type offer struct{ sku, price *string }

var offerType = &item.Type{Name: "Offer", Fields: []item.Field{
	{Name: "sku", Key: true, Shape: item.Shape{Kind: item.StringKind}},
	{Name: "price", Shape: item.Shape{Kind: item.StringKind}},
}}

func (*offer) ItemType() *item.Type { return offerType }

func (o *offer) ItemValues() []item.Value {
	return []item.Value{item.Maybe(o.sku, item.String), item.Maybe(o.price, item.String)}
}

func TestExpectSeesTheItemsThatOnlyDrops(t *testing.T) {
	emitOffers := func(page *spider.Page) {
		for text := range strings.FieldsSeq(*spidertest.HeadingSelector.Text(page.Root())) {
			sku, price, _ := strings.Cut(text, "=")
			page.Emit(&offer{&sku, &price})
		}
	}
	fillRate := spider.FillRate{Item: "Offer", Field: "price", Fraction: 0.7}
	site, options := startSite(t, routes{}), newJobOptions(t, nil)
	definition := spidertest.NewDefinition(site.URL, withHandler(emitOffers),
		withPipeline(spider.OnlyChanged[*offer]("s.yaml:9")),
		withExpect(spider.Expect{At: "s.yaml:20", FillRates: []spider.FillRate{fillRate}}))
	definition.Items = []*item.Type{offerType}
	for _, run := range []struct {
		offers       string
		expectedExit int
	}{
		{"A=1 B=2 C=3 D=4", 0},
		{"A=1 B=2 C=3 D", 0}, // the only changed item has no price
		{"A B C D", 1},
		{"A B C D", 1}, // the failed run has stored no key
		{"A=1 B=2 C D", 1},
	} {
		site.setRoute("/", replyPage(run.offers))
		if result := runCrawl(t, definition, options); result.Exit != run.expectedExit {
			t.Errorf("%s: expected exit status %d:\n%s", run.offers, run.expectedExit, result.log)
		}
	}
}

func TestCrawlAfterAClearedOneGetsEveryItemOnce(t *testing.T) {
	paginate := withHandler(func(page *spider.Page) {
		spidertest.EmitTitles(page)
		page.Paginate(spider.Paging{UntilKnown: true}, func(int64) {
			page.FollowAll(page.Root(), spider.Links{}, spider.Request{})
		})
	})
	for _, isAppended := range []bool{false, true} {
		site := startSite(t, routes{"/": replyPage("A", "/2"), "/2": replyPage("B", "/3"), "/3": replyPage("C")})
		options := newJobOptions(t, nil)
		readTitles := addFileOutput(t, &options)
		options.Outputs[0] = output.FromFlag(options.Outputs[0].To, !isAppended)
		definition := spidertest.NewDefinition(site.URL, paginate,
			withPipeline(spider.OnlyNew[*spidertest.Title]("s.yaml:9")))
		ctx, cancel := context.WithCancel(t.Context())
		site.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/2" && ctx.Err() == nil {
				cancel()
				<-r.Context().Done()
			}
			return false
		})
		if summary, err := engine.Run(ctx, definition, options); summary.Exit != 130 {
			t.Fatalf("expected an interrupt, got %v\n%s", err, summary)
		}
		cancel()
		assert.NoError(t, assert.RequireValue(jobdir.OpenQueue(options.Settings["jobdir"])).Clear(t.Context(), false))
		runCrawl(t, definition, options).assert(t, expected{})
		assertDistinctCount(t, readTitles(), 3)
		runCrawl(t, definition, options).assert(t, expected{})
		site.assertRequestCount(t, "/3", 1)
	}
}
