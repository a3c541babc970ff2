package engine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/internal/persistence"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/runtime/redis"
	"github.com/spidergen/spidergen/runtime/scrape/notify"
)

// product is the heading "A 10". Its text describes its change, so that a crawlResult has that as a title.
type product struct{ name, price, text *string }

var productType = &item.Type{Name: "Product", Fields: []item.Field{
	{Name: "name", Key: true, Shape: item.Shape{Kind: item.StringKind}},
	{Name: "price", Required: true, Shape: item.Shape{Kind: item.StringKind}},
	{Name: "text", SetByPipeline: true, Shape: item.Shape{Kind: item.StringKind}},
}}

func (*product) ItemType() *item.Type { return productType }

func (p *product) ItemValues() []item.Value {
	return []item.Value{
		item.Maybe(p.name, item.String), item.Maybe(p.price, item.String), item.Maybe(p.text, item.String),
	}
}

func decodeProduct(stored item.Value) *product {
	values := stored.Elements()
	return &product{name: new(values[0].Text()), price: new(values[1].Text())}
}

func emitProducts(page *spider.Page) {
	for _, text := range spidertest.HeadingSelector.Texts(page.Root()) {
		name, price, _ := strings.Cut(text, " ")
		page.Emit(&product{name: &name, price: &price})
	}
}

var describeChange = spider.Set("s.yaml:9", func(page *spider.Page, p *product) {
	text := page.GetChangeKind(p) + " " + *p.name + " " + *p.price
	if old := page.GetOldItem(p); old != nil {
		text += " was " + *old.price
	}
	p.text = &text
})

// monitoredShop is a site that changes between crawls, and a webhook.
type monitoredShop struct {
	t       *testing.T
	url     string
	options engine.Options
	modify  func(*spider.Spider) // may be nil

	mu            sync.Mutex
	pages         map[string]string // a body, or a status such as "500"
	webhookStatus int
	messages      []string // the texts that the webhook accepted
}

func newMonitoredShop(t *testing.T, options engine.Options) *monitoredShop {
	s := &monitoredShop{t: t, options: options, pages: map[string]string{}, webhookStatus: http.StatusOK}
	maps.Copy(options.Settings, settingValues{"retry_times": "0", "robotstxt_obey": "false"})
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *monitoredShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Connection", "close") // the notifier keeps idle connections, which goleak would report
	body, status := s.pages[r.RequestURI], http.StatusOK
	if r.Method == http.MethodPost {
		var message struct{ Text string }
		status = s.webhookStatus
		if json.NewDecoder(r.Body).Decode(&message) == nil && status == http.StatusOK {
			s.messages = append(s.messages, message.Text)
		}
	} else if _, err := fmt.Sscan(body, &status); err == io.EOF {
		status = http.StatusNotFound
	}
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// setPage sets the headings and the links of a page. A link to /list... leads to a listing, and any other to a leaf.
func (s *monitoredShop) setPage(path string, entries ...string) {
	body := "<html>"
	for _, entry := range entries {
		if strings.HasPrefix(entry, "/") {
			body += `<a href="` + entry + `">x</a>`
		} else {
			body += "<h1>" + entry + "</h1>"
		}
	}
	s.setBody(path, body)
}

func (s *monitoredShop) setBody(path, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = body
}

func (s *monitoredShop) takeMessages(nextStatus int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	messages := s.messages
	s.messages, s.webhookStatus = nil, nextStatus
	return messages
}

func (s *monitoredShop) newDefinition() *spider.Definition {
	links := dom.MustCSS("a::attr(href)")
	handleListing := func(page *spider.Page) {
		emitProducts(page)
		for _, link := range links.Texts(page.Root()) {
			name := "leaf"
			if strings.HasPrefix(link, "/list") {
				name = "listing"
			}
			page.FollowURLs([]string{link}, spider.Links{}, spider.Request{Page: name})
		}
	}
	definition := spidertest.NewDefinition(s.url+"/", func(compiled *spider.Spider) {
		compiled.Pages = []spider.Handler{
			{Name: "listing", Handle: handleListing}, {Name: "leaf", Handle: emitProducts},
		}
		tracking := spider.Tracking[*product]{Decode: decodeProduct, Removed: true, LeafPages: []string{"leaf"}}
		compiled.Pipeline = []spider.Step{spider.TrackChanges("s.yaml:8", tracking), describeChange}
	}, s.modify)
	definition.Items = []*item.Type{productType}
	return definition
}

func (s *monitoredShop) crawl(e expected) crawlResult {
	s.t.Helper()
	result := runCrawl(s.t, s.newDefinition(), s.options)
	result.assert(s.t, e)
	return result
}

func newSQLStateOptions(t *testing.T) engine.Options {
	options := newOptions(settingValues{"state_url": "sqlite:" + filepath.Join(t.TempDir(), "state.db")})
	options.Backends = append(options.Backends, sqlite.Backend)
	return options
}

func runOnEachState(t *testing.T, test func(*testing.T, *monitoredShop)) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) { test(t, newMonitoredShop(t, options)) })
	t.Run("sql", func(t *testing.T) { test(t, newMonitoredShop(t, newSQLStateOptions(t))) })
}

func TestLostPagesKeepTheirItems(t *testing.T) {
	runOnEachState(t, func(t *testing.T, s *monitoredShop) {
		s.modify = func(compiled *spider.Spider) {
			compiled.Expect = spider.Expect{At: "s.yaml:10", MaxFailed: &spider.Limit{Count: 1}}
		}
		s.setPage("/", "A 1", "B 1", "C 1", "G 1", "/d", "/e", "/list")
		s.setPage("/d", "D 1")
		s.setPage("/e", "E 1")
		s.setPage("/list", "F 1")
		s.crawl(expectTitles("new A 1", "new B 1", "new C 1", "new D 1", "new E 1", "new F 1", "new G 1"))

		s.setPage("/", "A 2", "B 1", "G 1", "/d", "/e", "/list")
		s.setBody("/list", "500")
		s.crawl(expected{titles: []string{"changed A 2 was 1"}, log: "lost a page that may have led to them"})

		s.setPage("/list", "F 1")
		s.setBody("/d", "500")
		s.setBody("/e", "410")
		s.crawl(expected{titles: []string{"removed C 1 was 1", "removed E 1 was 1"}, log: "0 changed, 2 removed"})

		s.setPage("/d", "D 1")
		s.setPage("/e", "E 1")
		s.crawl(expectTitles("new E 1"))
	})
}

func TestNothingIsRemovedAfterAGapOrARejection(t *testing.T) {
	s := newMonitoredShop(t, newJobOptions(t, nil))
	s.setPage("/", "A 1", "B 1", "C 1")
	s.crawl(expectTitles("new A 1", "new B 1", "new C 1"))
	s.setPage("/", "A 1", "B")
	s.crawl(expected{exit: 3, log: "because this one has gaps"})
	s.modify = func(compiled *spider.Spider) { compiled.Expect.MaxRejected = &spider.Limit{Count: 1} }
	s.crawl(expectTitles("removed C 1 was 1"))
}

func TestRemovingOverHalfNeedsAcceptDrop(t *testing.T) {
	runOnEachState(t, func(t *testing.T, s *monitoredShop) {
		s.setPage("/", "A 1", "B 1", "C 1")
		s.crawl(expectTitles("new A 1", "new B 1", "new C 1"))
		s.setPage("/", "A 1")
		s.crawl(expected{exit: 1, log: "2 of the 3 known Product items would be removed"})
		s.options.AcceptDrop = true
		s.crawl(expectTitles("removed B 1 was 1", "removed C 1 was 1"))
		s.options.AcceptDrop = false
		s.crawl(expected{})
	})
}

func TestWorkersRemoveEachItemOnce(t *testing.T) {
	s := newMonitoredShop(t, newRedisOptions(t, nil))
	s.setPage("/", "A 1", "B 1", "C 1", "/d")
	s.setPage("/d", "D 1")
	s.crawl(expectTitles("new A 1", "new B 1", "new C 1", "new D 1"))
	s.setPage("/", "A 1", "B 2", "/d")
	s.options.Crawl = "one"
	results := make([]crawlResult, 3)
	var workers sync.WaitGroup
	for index := range results {
		workers.Go(func() { results[index] = runCrawl(t, s.newDefinition(), s.options) })
	}
	workers.Wait()
	titles := slices.Concat(results[0].titles, results[1].titles, results[2].titles)
	assert.Equal(t, slices.Sorted(slices.Values(titles)), []string{"changed B 2 was 1", "removed C 1 was 1"})
	s.options.Crawl = "two"
	s.crawl(expected{})
}

func TestMaxDropComparesWithSuccessfulRuns(t *testing.T) {
	runOnEachState(t, func(t *testing.T, s *monitoredShop) {
		s.modify = func(compiled *spider.Spider) {
			compiled.Expect = spider.Expect{At: "s.yaml:10", MaxDrop: 0.3}
			compiled.Pipeline = []spider.Step{spider.OnlyChanged[*product]("s.yaml:8"), describeChange}
		}
		s.setPage("/", "A 1", "B 1", "C 1", "D 1", "E 1")
		s.crawl(expectTitles("new A 1", "new B 1", "new C 1", "new D 1", "new E 1"))
		s.crawl(expected{})
		s.setPage("/", "A 1", "B 1", "C 1")
		for range 3 {
			s.crawl(expected{exit: 1, log: "Product count is 3, and was 5 in the median of the last 2 successful runs"})
		}
		s.options.AcceptDrop = true
		s.crawl(expected{})
		s.options.AcceptDrop = false
		s.crawl(expected{})

		var exits []int
		for _, run := range assert.RequireValue(engine.ListRuns(t.Context(), s.newDefinition(), s.options)) {
			exits = append(exits, run.Exit)
		}
		assert.Equal(t, exits, []int{0, 0, 1, 1, 1, 0, 0})
	})
}

func TestCursorMovesOnlyAfterACompleteCrawl(t *testing.T) {
	runOnEachState(t, func(t *testing.T, s *monitoredShop) {
		crawl := func(e expected) {
			t.Helper()
			definition := s.newDefinition()
			newSpider := definition.New
			definition.New = func(args *spider.Args) *spider.Spider {
				compiled, since := newSpider(args), "5"
				if stored := args.GetCursor("since").Text(); stored != nil {
					since = *stored
				}
				compiled.Start = spidertest.NewStart(spider.Request{}, s.url+"/?since="+since)
				compiled.Cursors = []spider.Cursor{
					{Name: "since", Item: "Product", Field: "price", Value: item.String(since)},
				}
				compiled.Pipeline = []spider.Step{spider.Set("", func(_ *spider.Page, p *product) { p.text = p.name })}
				return compiled
			}
			runCrawl(t, definition, s.options).assert(t, e)
			if e.exit == 0 && e.titles == nil {
				var requests bytes.Buffer
				assert.NoError(t, newCrawler(t, definition, s.options).DryRun(t.Context(), &requests))
				assert.Equal(t, requests.String(), "GET "+s.url+"/?since=10\n")
			}
		}
		s.setPage("/?since=5", "A 3")
		crawl(expectTitles("A"))
		s.setPage("/?since=5", "B 10", "C 9", "/d")
		s.setBody("/d", "500")
		crawl(expected{exit: 3, titles: []string{"B", "C"}, log: "the cursors stay where they were"})
		s.setPage("/d")
		crawl(expectTitles("B", "C"))
		s.setPage("/?since=10")
		crawl(expected{})
	})
}

func TestOnlyNewKeepsItsKeysInSQL(t *testing.T) {
	s := newMonitoredShop(t, newSQLStateOptions(t))
	s.modify = withPipeline(spider.OnlyNew[*product]("s.yaml:8"), describeChange)
	s.setPage("/", "A 1")
	s.crawl(expectTitles("new A 1"))
	s.setPage("/", "A 2", "B 1")
	s.crawl(expectTitles("new B 1"))
	s.crawl(expected{})
}

func TestKeysOfTheFrontierCarryOver(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		s, ctx := newMonitoredShop(t, options), t.Context()
		mode := persistence.NewJob(options.Settings["jobdir"], nil)
		if url := options.Settings["redis_url"]; url != "" {
			mode = persistence.NewRedis(redis.Backend.Frontier, url)
		}
		// These are the keys of format 1, for a spec without the field text.
		var keys []frontier.Key
		for _, name := range []string{"A", "B", "C"} {
			identity := item.String(name).AppendKey(nil)
			keys = append(keys, frontier.Key{
				Kind:   frontier.IncrementalKey,
				Hash:   request.Hash(append([]byte(`"Product" [] 0 changed `), identity...)),
				Digest: xxh3.Hash(item.String("1").AppendKey(identity)),
			})
		}
		stored := assert.RequireValue(mode.OpenFrontier(ctx, frontier.Options{Schema: frontier.Schema{Spider: "s"}}))
		lease := assert.RequireValue(stored.TryLock(ctx, "keys"))
		assert.RequireValue(stored.ClaimKeys(ctx, lease, keys))
		assert.RequireValue(stored.Commit(ctx, []frontier.Change{{Lease: lease}}))
		assert.RequireValue(stored.Finish(ctx, 0))
		assert.NoError(t, stored.Close())

		s.setPage("/", "A 1", "B 2", "D 1")
		s.crawl(expectTitles("changed B 2", "new D 1"))
		s.setPage("/", "A 3", "B 2", "C 1", "D 1")
		s.crawl(expectTitles("changed A 3 was 1"))
	})
}

func TestRowsAndStateCommitInOneTransaction(t *testing.T) {
	s := newMonitoredShop(t, newSQLStateOptions(t))
	url := s.options.Settings["state_url"]
	s.options.Outputs = []output.Spec{{To: url, Table: "history", Mode: output.ModeInsert}}
	s.setPage("/", "A 1")
	s.crawl(expected{})
	db := assert.RequireValue(sqlite.Backend.Store(t.Context(), url)).(*sqlstore.DB)
	defer func() { _ = db.Close() }()
	readHistory := func() (texts string) {
		assert.NoError(t, db.QueryRow("SELECT group_concat(text ORDER BY _crawl) FROM history").Scan(&texts))
		return texts
	}

	assert.RequireValue(db.Exec(`CREATE TRIGGER outage BEFORE INSERT ON spidergen_state WHEN NEW.bucket LIKE 'index%'
		BEGIN SELECT RAISE(ABORT, 'the state is full'); END`))
	s.setPage("/", "A 2")
	s.crawl(expected{exit: 1, log: "the state is full"})
	assert.Equal(t, readHistory(), "new A 1")
	assert.RequireValue(db.Exec("DROP TRIGGER outage"))
	s.crawl(expected{})
	assert.Equal(t, readHistory(), "new A 1,changed A 2 was 1")
}

func TestMissingStateBesideAnOutputIsRefused(t *testing.T) {
	for _, name := range []string{"items.jsonl", "items.db"} {
		s := newMonitoredShop(t, newJobOptions(t, nil))
		spec := output.Spec{To: filepath.Join(t.TempDir(), name)}
		if name == "items.db" {
			spec.To, spec.Mode = "sqlite:"+spec.To, output.ModeInsert
		}
		s.options.Outputs, s.options.Backends = []output.Spec{spec}, []output.Backend{sqlite.Backend}
		s.setPage("/", "A 1")
		s.crawl(expected{})
		assert.NoError(t, os.RemoveAll(s.options.Settings["jobdir"]))
		for range 2 {
			s.crawl(expected{exit: 2, log: "already has items, which this run would write again"})
		}
		s.options.NewState = true
		assert.Equal(t, s.crawl(expected{}).Items, 1)
	}
}

func TestSecondRunOnOneStateIsRefused(t *testing.T) {
	s := newMonitoredShop(t, newSQLStateOptions(t))
	s.setPage("/", "A 1")
	second := s.newDefinition()
	s.modify = func(compiled *spider.Spider) {
		compiled.Pages[0].Handle = func(page *spider.Page) {
			runCrawl(t, second, s.options).assert(t, expected{exit: 1, log: "another run of this spider"})
			emitProducts(page)
		}
	}
	s.crawl(expectTitles("new A 1"))
}

func (s *monitoredShop) addWebhooks(compiled *spider.Spider) {
	compiled.Expect = spider.Expect{At: "s.yaml:10", MinItems: new(int64(2))}
	compiled.Notify = []spider.Notification{
		notify.OnEvents("s.yaml:11", s.url+"/hook", notify.Events{Names: notify.DefaultEvents}),
		notify.OnItems("s.yaml:12", s.url+"/hook", notify.Items[*product]{
			When: func(page *spider.Page, p *product) bool { return page.GetChangeKind(p) == spider.KindChanged },
			Text: func(_ *spider.Page, p *product) string { return *p.text },
		}),
	}
}

func TestNotificationsFollowPublishing(t *testing.T) {
	runOnEachState(t, func(t *testing.T, s *monitoredShop) {
		s.modify = s.addWebhooks
		s.setPage("/", "A 1", "B 1")
		s.crawl(expectTitles("new A 1", "new B 1"))
		assert.Equal(t, s.takeMessages(http.StatusOK), nil)

		s.setPage("/", "A 2")
		s.crawl(expected{exit: 1, titles: []string{"changed A 2 was 1"}})
		messages := s.takeMessages(http.StatusNotFound)
		assert.Equal(t, len(messages), 1, "messages of a failed run")
		assert.Equal(t, strings.HasPrefix(messages[0], "s: failed (exit 1): 1 page and 1 item\ns.yaml:10"), true)

		s.setPage("/", "A 3", "B 1")
		s.crawl(expected{titles: []string{"changed A 3 was 1"}, log: "2 notifications not sent (HTTP 404)"})
		s.takeMessages(http.StatusOK)
		s.crawl(expected{})
		expectedMessages := []string{"changed A 3 was 1", "s: recovered (exit 0): 1 page and 1 item"}
		assert.Equal(t, s.takeMessages(http.StatusOK), expectedMessages)
		s.crawl(expected{})
		assert.Equal(t, s.takeMessages(http.StatusOK), nil)
	})
}

func TestManyMatchesGiveFewMessages(t *testing.T) {
	s := newMonitoredShop(t, newJobOptions(t, nil))
	s.modify = s.addWebhooks
	for price := range 2 {
		var entries []string
		for i := range 3000 {
			entries = append(entries, fmt.Sprint("P", i, " ", price))
		}
		s.setPage("/", entries...)
		assert.Equal(t, runCrawl(t, s.newDefinition(), s.options).Items, 3000)
	}
	messages := s.takeMessages(http.StatusOK)
	assert.Equal(t, len(messages), 21)
	assert.Equal(t, strings.HasPrefix(messages[20], "s: 2980 more items matched:\nchanged P20 1 was 0\n"), true)
}
