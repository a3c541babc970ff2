package engine_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

func retryIfBlocked(page *spider.Page) {
	if page.Assert("s.yaml:7", !strings.Contains(page.Body(), "Blocked"), "a block page", true) {
		spidertest.NewFollowHandler(spider.Request{})(page)
	}
}

func withOnError(s *spider.Spider) {
	s.Pages[0].Handle = spidertest.NewFollowHandler(spider.Request{OnError: "error_page"})
	s.Pages = append(s.Pages, spider.Handler{Name: "error_page", Handle: func(page *spider.Page) {
		page.Emit(&spidertest.Title{Text: new(strings.ReplaceAll(*page.Failure(), " ", "_"))})
	}})
}

func withExpect(e spider.Expect) func(*spider.Spider) { return func(s *spider.Spider) { s.Expect = e } }

func TestCrawl(t *testing.T) {
	const refresh = `<meta http-equiv="refresh" content="5; url=/new"><h1>Old</h1>`
	chain := routes{"/": replyPage("A", "/b"), "/b": replyPage("B", "/c"), "/c": replyPage("C")}
	broken := routes{"/": replyPage("A", "/b"), "/b": replyStatus(500)}
	for _, test := range []struct {
		name          string
		settings      settingValues
		site          routes
		modify        func(*spider.Spider)
		expected      expected
		requestCounts map[string]int
	}{
		{
			name:          "each page once",
			site:          routes{"/": replyPage("A", "/b", "/c#x"), "/b": replyPage("B", "/", "/c"), "/c": replyPage("C", "/b")},
			expected:      expected{titles: []string{"A", "B", "C"}, log: "text 100%"},
			requestCounts: map[string]int{"/": 1, "/c": 1, "/robots.txt": 1},
		},
		{
			name:     "a dead link is counted",
			site:     routes{"/": replyPage("A", "/b", "/c"), "/c": replyStatus(410)},
			expected: expected{titles: []string{"A"}, log: "http_404: 1, http_410: 1"},
		},
		{
			name: "a dead URL of the spec is a gap",
			site: routes{"/": replyPage("A")},
			modify: withHandler(func(page *spider.Page) {
				spidertest.EmitTitles(page)
				page.Visit(new("/b"), spider.Request{})
			}),
			expected: expected{exit: 3, titles: []string{"A"}, log: "gave up"},
		},
		{
			name:     "no start succeeds",
			site:     routes{"/": replyStatus(403)},
			expected: expected{exit: 1, log: "no start request succeeded (http_403: 1)"},
		},
		{
			name:     "no item",
			site:     routes{"/": replyBody("<p>")},
			expected: expected{exit: 1, log: "no item was written"},
		},
		{
			name:   "min_items 0",
			site:   routes{"/": replyBody("<p>")},
			modify: withExpect(spider.Expect{MinItems: new(int64(0))}),
		},
		{
			name:     "min_items",
			site:     chain,
			modify:   withExpect(spider.Expect{MinItems: new(int64(4))}),
			expected: expected{exit: 1, titles: []string{"A", "B", "C"}, log: "min_items is 4"},
		},
		{
			name:     "max_failed allows",
			site:     broken,
			modify:   withExpect(spider.Expect{MaxFailed: &spider.Limit{Fraction: 0.5}}),
			expected: expected{titles: []string{"A"}},
		},
		{
			name:     "max_failed is not met",
			site:     broken,
			modify:   withExpect(spider.Expect{MaxFailed: &spider.Limit{Fraction: 0.4}}),
			expected: expected{exit: 1, titles: []string{"A"}},
		},

		{
			name:     "retry",
			site:     routes{"/": inSequence(replyStatus(503), replyStatus(502), replyPage("A"))},
			expected: expected{titles: []string{"A"}, log: "2 retried"},
		},
		{
			name:          "retry_times",
			settings:      settingValues{"retry_times": "1"},
			site:          broken,
			expected:      expected{exit: 3, titles: []string{"A"}, log: "HTTP 500"},
			requestCounts: map[string]int{"/b": 2},
		},
		{
			name:          "retry_enabled",
			settings:      settingValues{"retry_enabled": "false"},
			site:          broken,
			expected:      expected{exit: 3, titles: []string{"A"}},
			requestCounts: map[string]int{"/b": 1},
		},
		{
			name:          "retry_http_codes",
			settings:      settingValues{"retry_http_codes": "403"},
			site:          routes{"/": inSequence(replyStatus(403), replyPage("A", "/b")), "/b": replyStatus(500)},
			expected:      expected{exit: 3, titles: []string{"A"}},
			requestCounts: map[string]int{"/b": 1},
		},
		{
			name:     "retry_backoff_max",
			settings: settingValues{"retry_backoff": "1000", "retry_backoff_max": "1ms"},
			site:     routes{"/": inSequence(replyStatus(503), replyPage("A"))},
			expected: expected{titles: []string{"A"}},
		},
		{
			name:     "retry_after_max",
			settings: settingValues{"retry_after_max": "1ms"},
			site:     routes{"/": inSequence(replyRetryAfter(429, "9999"), replyPage("A"))},
			expected: expected{titles: []string{"A"}, log: "pausing a host"},
		},
		{
			name:          "a retry repeats only its hop",
			site:          routes{"/": replyRedirect(302, "/b"), "/b": inSequence(replyStatus(503), replyPage("B"))},
			expected:      expected{titles: []string{"B"}},
			requestCounts: map[string]int{"/": 1},
		},
		{
			name:          "accept_status",
			site:          routes{"/": replyPage("A", "/b", "/c"), "/b": replyStatus(500), "/c": replyRedirect(302, "/d")},
			modify:        withHandler(spidertest.NewFollowHandler(spider.Request{AcceptStatus: []int{500, 302}})),
			expected:      expected{titles: []string{"A", "E500", "E302"}},
			requestCounts: map[string]int{"/b": 1},
		},
		{
			name:     "httperror_allowed_codes",
			settings: settingValues{"httperror_allowed_codes": "404"},
			site:     routes{"/": replyPage("A", "/b")},
			expected: expected{titles: []string{"A", "E404"}},
		},
		{
			name:          "httperror_allow_all",
			settings:      settingValues{"httperror_allow_all": "true"},
			site:          broken,
			expected:      expected{titles: []string{"A", "E500"}},
			requestCounts: map[string]int{"/b": 4},
		},
		{
			name:     "on_error",
			site:     routes{"/": replyPage("A", "/b", "/c"), "/c": replyStatus(403)},
			modify:   withOnError,
			expected: expected{exit: 3, titles: []string{"A", "HTTP_404_Not_Found", "HTTP_403_Forbidden"}},
		},
		{
			name:     "assert retries",
			site:     routes{"/": inSequence(replyPage("Blocked"), replyPage("A"))},
			modify:   withHandler(retryIfBlocked),
			expected: expected{titles: []string{"A"}},
		},
		{
			name:          "assert gives up",
			site:          routes{"/": replyPage("A", "/b"), "/b": replyPage("Blocked")},
			modify:        withHandler(retryIfBlocked),
			expected:      expected{exit: 3, titles: []string{"A"}, log: "a block page"},
			requestCounts: map[string]int{"/b": 4},
		},
		{
			name:     "a block page is no duplicate",
			site:     routes{"/": replyPage("A", "/b", "/c"), "/b": inSequence(replyRedirect(302, "/x"), replyPage("B")), "/c": inSequence(replyRedirect(302, "/x"), replyPage("C")), "/x": replyPage("Blocked")},
			modify:   withHandler(retryIfBlocked),
			expected: expected{titles: []string{"A", "B", "C"}},
		},
		{
			name: "a panic fails one page",
			site: routes{"/": replyPage("A", "/b", "/c"), "/b": replyPage("B"), "/c": replyPage("C")},
			modify: withHandler(func(page *spider.Page) {
				spidertest.NewFollowHandler(spider.Request{})(page)
				if strings.HasSuffix(page.URL(), "/b") {
					panic("no")
				}
			}),
			expected: expected{exit: 3, titles: []string{"A", "C"}},
		},

		{
			name:     "one final URL",
			site:     routes{"/": replyPage("A", "/b", "/c", "/d"), "/b": replyRedirect(301, "/d"), "/c": replyRedirect(307, "/d#x"), "/d": replyPage("D")},
			expected: expected{titles: []string{"A", "D"}},
		},
		{
			name:          "redirect_max_times",
			settings:      settingValues{"redirect_max_times": "2"},
			site:          routes{"/": replyPage("A", "/b"), "/b": replyRedirect(302, "/b")},
			expected:      expected{exit: 3, titles: []string{"A"}},
			requestCounts: map[string]int{"/b": 3},
		},
		{
			name:          "redirect_enabled",
			settings:      settingValues{"redirect_enabled": "false"},
			site:          routes{"/": replyPage("A", "/b"), "/b": replyRedirect(302, "/c")},
			expected:      expected{exit: 3, titles: []string{"A"}},
			requestCounts: map[string]int{"/c": 0},
		},
		{
			name:     "meta refresh",
			site:     routes{"/": replyBody(refresh), "/new": replyPage("New")},
			expected: expected{titles: []string{"New"}},
		},
		{
			name:     "a refresh of itself",
			site:     routes{"/": replyRedirect(302, "/new"), "/new": replyBody(refresh)},
			expected: expected{titles: []string{"Old"}},
		},
		{
			name:     "metarefresh_enabled",
			settings: settingValues{"metarefresh_enabled": "false"},
			site:     routes{"/": replyBody(refresh)},
			expected: expected{titles: []string{"Old"}},
		},
		{
			name:     "metarefresh_maxdelay",
			settings: settingValues{"metarefresh_maxdelay": "4"},
			site:     routes{"/": replyBody(refresh)},
			expected: expected{titles: []string{"Old"}},
		},

		{
			name:          "scope",
			site:          routes{"/": replyPage("A", otherOrigin+"/b", "/c"), "/c": replyRedirect(302, otherOrigin+"/b")},
			expected:      expected{titles: []string{"A"}, log: "localhost: 2"},
			requestCounts: map[string]int{"/b": 0},
		},
		{
			name:     "allowed_domains",
			site:     routes{"/": replyPage("A", otherOrigin+"/b"), "/b": replyPage("B")},
			modify:   func(s *spider.Spider) { s.AllowedDomains = []string{"*"} },
			expected: expected{titles: []string{"A", "B"}},
		},
		{
			name:     "a URL of the spec is in scope",
			site:     routes{"/": replyPage("A", otherOrigin+"/b"), "/b": replyPage("B")},
			modify:   func(s *spider.Spider) { s.SpecURLs = []string{"http://localhost/"} },
			expected: expected{titles: []string{"A", "B"}},
		},
		{
			name: "a start redirects anywhere, and loses its links",
			site: routes{"/": replyRedirect(302, otherOrigin+"/b"), "/b": replyPage("B", "/c")},
			modify: withHandler(func(page *spider.Page) {
				spidertest.EmitTitles(page)
				page.FollowIn(dom.MustCSS("a").All(page.Root()), spider.Links{}, spider.Request{At: "s.yaml:8"})
			}),
			expected: expected{exit: 3, titles: []string{"B"}, log: "s.yaml:8: every link led out"},
		},

		{
			name:     "robots.txt at each hop",
			site:     routes{"/robots.txt": replyBody("User-agent: *\nDisallow: /b"), "/": replyPage("A", "/b", "/c"), "/c": replyRedirect(302, "/b2")},
			expected: expected{titles: []string{"A"}, log: "robots_txt: 2"},
		},
		{
			name:          "robotstxt_obey",
			settings:      settingValues{"robotstxt_obey": "false"},
			site:          routes{"/": replyPage("A")},
			expected:      expected{titles: []string{"A"}},
			requestCounts: map[string]int{"/robots.txt": 0},
		},
		{
			name:     "robotstxt_user_agent",
			settings: settingValues{"robotstxt_user_agent": "tester"},
			site:     routes{"/robots.txt": replyBody("User-agent: tester\nDisallow: /")},
			expected: expected{exit: 1, log: "robots.txt forbids"},
		},
		{
			name:          "a redirected robots.txt",
			site:          routes{"/robots.txt": inSequence(replyRedirect(301, "/robots.txt"), replyBody("User-agent: *\nDisallow: /"))},
			expected:      expected{exit: 1},
			requestCounts: map[string]int{"/": 0},
		},
		{
			name:     "a forbidden robots.txt",
			site:     routes{"/robots.txt": replyStatus(403), "/": replyPage("A")},
			expected: expected{titles: []string{"A"}},
		},
		{
			name:          "an unreachable robots.txt",
			site:          routes{"/robots.txt": replyStatus(503), "/": replyPage("A")},
			expected:      expected{exit: 1, log: "robots.txt could not be read"},
			requestCounts: map[string]int{"/": 0},
		},

		{
			name:     "depth_limit",
			settings: settingValues{"depth_limit": "1"},
			site:     chain,
			expected: expected{titles: []string{"A", "B"}, log: "depth_limit: 1"},
		},
		{
			name:     "urllength_limit",
			settings: settingValues{"urllength_limit": "40"},
			site:     routes{"/": replyPage("A", "/"+strings.Repeat("b", 40))},
			expected: expected{titles: []string{"A"}, log: "urllength_limit: 1"},
		},
		{
			name:     "closespider_pagecount",
			settings: settingValues{"closespider_pagecount": "2"},
			site:     chain,
			expected: expected{titles: []string{"A", "B"}, log: "closespider_pagecount"},
		},
		{
			name:     "closespider_itemcount",
			settings: settingValues{"closespider_itemcount": "2"},
			site:     routes{"/": replyBody("<h1>A</h1><h1>B</h1><h1>C</h1>")},
			expected: expected{titles: []string{"A", "B"}},
		},
		{
			name:          "closespider_errorcount",
			settings:      settingValues{"closespider_errorcount": "1", "concurrent_requests": "1"},
			site:          routes{"/": replyPage("A", "/b", "/c"), "/b": replyStatus(403)},
			expected:      expected{exit: 3, titles: []string{"A"}},
			requestCounts: map[string]int{"/c": 0},
		},
		{
			name:     "closespider_timeout",
			settings: settingValues{"closespider_timeout": "2", "logstats_interval": "0.2"},
			site:     routes{"/": replyPage("A", "/b"), "/b": replyRetryAfter(429, "500")},
			expected: expected{titles: []string{"A"}, log: "msg=progress"},
		},

		{
			name: "middleware answers, and panics",
			site: routes{"/": replyPage("A", "/b", "/c")},
			modify: func(s *spider.Spider) {
				s.Middleware = []spider.Middleware{func(ctx context.Context, req *crawl.Outgoing, next crawl.Next) (*crawl.Response, error) {
					switch req.URL.Path() {
					case "/b":
						return &crawl.Response{Status: http.StatusOK, Body: []byte(formatPage("Made"))}, nil
					case "/c":
						panic("no")
					}
					return next(ctx, req)
				}}
			},
			expected:      expected{exit: 3, titles: []string{"A", "Made"}},
			requestCounts: map[string]int{"/b": 0},
		},
		{
			name:          "Open fails",
			site:          chain,
			modify:        func(s *spider.Spider) { s.Open = func(context.Context) error { return errors.New("no") } },
			expected:      expected{exit: 1, log: "the hook Open: no"},
			requestCounts: map[string]int{"/": 0},
		},
		{
			name:     "Close fails",
			site:     chain,
			modify:   func(s *spider.Spider) { s.Close = func(context.Context) error { panic("no") } },
			expected: expected{exit: 1, titles: []string{"A", "B", "C"}, log: "the hook Close panicked"},
		},
		{
			name:     "only needs a job",
			site:     chain,
			modify:   func(s *spider.Spider) { s.Pipeline = []spider.Step{spider.OnlyNew[*spidertest.Title]("s.yaml:9")} },
			expected: expected{exit: 2, log: "--job"},
		},
		{
			name:     "a mistyped setting",
			settings: settingValues{"download_dely": "1"},
			site:     chain,
			expected: expected{exit: 2, log: "download_delay"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			site := startSite(t, test.site)
			definition := spidertest.NewDefinition(site.URL, test.modify)
			runCrawl(t, definition, newOptions(test.settings)).assert(t, test.expected)
			for path, count := range test.requestCounts {
				site.assertRequestCount(t, path, count)
			}
		})
	}
}
