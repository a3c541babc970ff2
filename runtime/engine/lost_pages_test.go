package engine_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/item"
)

const productCount = 60

var anchorSelector = dom.MustCSS("a")

// emitProduct emits the h1 of the page as generated code does for an item that can be empty.
func emitProduct(page *spider.Page) {
	titles := spidertest.HeadingSelector.Texts(page.Root())
	page.EmitIfMatched(&spidertest.Title{Text: new(strings.Join(titles, ""))}, len(titles) > 0)
}

// withProductPages makes the first page select its links for a page "product".
func withProductPages(s *spider.Spider) {
	s.Pages = []spider.Handler{
		{Name: "list", Handle: func(page *spider.Page) {
			page.FollowIn(anchorSelector.All(page.Root()), spider.Links{}, spider.Request{Page: "product"})
		}},
		{Name: "product", Handle: emitProduct},
	}
}

// startShop returns a site whose first lostCount products have the replies lost.
func startShop(t *testing.T, lostCount int, lost replies) *testSite {
	shop := newFanOutRoutes(productCount)
	shop["/robots.txt"], shop["/captcha"] = replyBody("User-agent: *\nDisallow: /private"), replyBody("<p>Robot?")
	shop["/landing"] = replyPage("Landing")
	for index := range lostCount {
		shop[fmt.Sprint("/", index)] = lost
	}
	return startSite(t, shop)
}

func (s *testSite) restoreProducts() {
	for index := range productCount {
		s.setRoute(fmt.Sprint("/", index), replyPage(fmt.Sprint("P", index)))
	}
}

var lostRepliesByCause = map[string]replies{
	"http_404":        replyStatus(http.StatusNotFound),
	"empty_page":      replyRedirect(http.StatusFound, "/captcha"),
	"shared_redirect": replyRedirect(http.StatusFound, "/landing"),
	"robots_txt":      replyRedirect(http.StatusSeeOther, "/private"),
	"out_of_scope":    replyRedirect(http.StatusTemporaryRedirect, otherOrigin+"/captcha"),
}

func TestShareOfLostPagesDecidesExitStatus(t *testing.T) {
	for cause, lost := range lostRepliesByCause {
		for lostCount, expectedExit := range map[int]int{6: 0, 7: 3, 30: 3, 31: 1} {
			t.Run(fmt.Sprint(cause, "/", lostCount), func(t *testing.T) {
				site := startShop(t, lostCount, lost)
				result := runCrawl(t, spidertest.NewDefinition(site.URL, withProductPages), newOptions(nil))
				line := fmt.Sprintf("product: %d of 60 requests, mostly %s, such as %s/0", lostCount, cause, site.URL)
				if result.Exit != expectedExit || !strings.Contains(result.String(), line) {
					t.Errorf("expected exit %d and %q:\n%s", expectedExit, line, result)
				}
				assert.Equal(t, result.Failed > 0, expectedExit != 0, "has given-up requests")
			})
		}
	}
}

func TestToleratedLosses(t *testing.T) {
	for name, test := range map[string]struct {
		lostCount int
		lost      replies
		modify    func(*spider.Spider)
	}{
		"301 to one page":      {40, replyRedirect(http.StatusMovedPermanently, "/landing"), withProductPages},
		"308 off the site":     {40, replyRedirect(http.StatusPermanentRedirect, otherOrigin), withProductPages},
		"four 302 to one page": {4, replyRedirect(http.StatusFound, "/landing"), withProductPages},
		"unselected links":     {40, replyStatus(http.StatusNotFound), nil},
	} {
		t.Run(name, func(t *testing.T) {
			site := startShop(t, test.lostCount, test.lost)
			result := runCrawl(t, spidertest.NewDefinition(site.URL, test.modify), newOptions(nil))
			if result.Exit != 0 || len(result.Lost) > 0 {
				t.Errorf("expected exit 0 and no lost request:\n%s", result)
			}
		})
	}
	t.Run("fewer than five", func(t *testing.T) {
		site := startSite(t, routes{"/": replyPage("Home", "/1", "/2", "/3", "/4", "/5"), "/5": replyPage("P5")})
		runCrawl(t, spidertest.NewDefinition(site.URL, withProductPages), newOptions(nil)).
			assert(t, expected{titles: []string{"P5"}, log: "product: 4 of 5 requests"})
	})
}

func TestMaxFailedDecidesOnLostPages(t *testing.T) {
	site := startShop(t, 40, replyStatus(http.StatusGone))
	for limit, expectedExit := range map[int64]int{39: 1, 40: 0} {
		definition := spidertest.NewDefinition(site.URL, withProductPages, func(s *spider.Spider) {
			s.Expect.MaxFailed = &spider.Limit{Count: limit}
		})
		assert.Equal(t, runCrawl(t, definition, newOptions(nil)).Exit, expectedExit, fmt.Sprint("exit for ", limit))
	}
}

func TestLostPagesAreRetriable(t *testing.T) {
	for _, cause := range []string{"http_404", "empty_page", "shared_redirect"} {
		t.Run(cause, func(t *testing.T) {
			runInResumableModes(t, func(t *testing.T, options engine.Options) {
				site := startShop(t, 40, lostRepliesByCause[cause])
				definition := spidertest.NewDefinition(site.URL, withProductPages)
				options.Settings["httpcache_enabled"], options.Settings["httpcache_dir"] = "true", t.TempDir()

				// The crawl takes two runs, and the first one must not give anything up.
				options.Settings["closespider_pagecount"] = "3"
				first := runCrawl(t, definition, options)
				delete(options.Settings, "closespider_pagecount")
				second := runCrawl(t, definition, options)
				assert.Equal(t, second.Exit, 1, "exit status")
				assert.Equal(t, []int64{second.Failed, second.GivenUp.Total()}, []int64{40, 40}, "given up")

				options.RetryFailed = true
				stillBlocked := runCrawl(t, definition, options)
				assert.Equal(t, []int64{int64(stillBlocked.Exit), stillBlocked.Failed}, []int64{1, 40}, "exit, failed")
				site.restoreProducts()
				retry := runCrawl(t, definition, options)
				if retry.Exit != 0 || len(retry.Lost)+len(retry.GivenUp) > 0 {
					t.Errorf("expected exit 0 and no loss:\n%s", retry)
				}
				titles := slices.Concat(first.titles, second.titles, retry.titles)
				assertDistinctCount(t, slices.DeleteFunc(titles, func(title string) bool { return title == "Landing" }),
					productCount)
			})
		})
	}
}

func TestWorkersGiveUpLostPagesOnce(t *testing.T) {
	site := startShop(t, 20, lostRepliesByCause["shared_redirect"])
	options := newRedisOptions(t, settingValues{"concurrent_requests": "2"})
	options.Crawl = "one"
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			result := runCrawl(t, spidertest.NewDefinition(site.URL, withProductPages), options)
			if result.Exit != 3 || result.Failed != 20 {
				t.Errorf("expected exit 3 and 20 given-up requests:\n%s", result)
			}
		})
	}
	workers.Wait()
}

func TestOnErrorPageOfStartRequestCounts(t *testing.T) {
	site := startSite(t, routes{"/": replyStatus(http.StatusForbidden)})
	definition := spidertest.NewDefinition(site.URL, func(s *spider.Spider) {
		s.Start = spidertest.NewStart(spider.Request{OnError: "any"}, site.URL)
	})
	runCrawl(t, definition, newOptions(nil)).assert(t, expected{exit: 3, titles: []string{"E403"}})
}

func TestMissingSitemapOfIndexIsGap(t *testing.T) {
	site := startSite(t, routes{"/p": replyPage("P")})
	site.setRoute("/", replyBody(fmt.Sprintf(
		"<sitemapindex><sitemap><loc>%s/a</loc></sitemap><sitemap><loc>%[1]s/b</loc></sitemap></sitemapindex>",
		site.URL)))
	site.setRoute("/a", replyBody(fmt.Sprintf(
		"<urlset><url><loc>%s/p</loc></url><url><loc>%[1]s/q</loc></url></urlset>", site.URL)))
	definition := spidertest.NewDefinition(site.URL, func(s *spider.Spider) {
		s.Pages = slices.Insert(s.Pages, 0, spider.Handler{
			Name: "sitemap", Parse: spider.Bytes, AcceptsAnyContent: true,
			Handle: func(page *spider.Page) { page.FollowSitemap("any", spider.Links{}, nil) },
		})
	})
	runCrawl(t, definition, newOptions(nil)).assert(t, expected{3, []string{"P"}, "1 request given up"})
}

func TestEmptyPagesEndAnnouncedPagination(t *testing.T) {
	for hasCondition, expectedExit := range map[bool]int{false: 0, true: 3} {
		site := startSite(t, routes{"/": inSequence(replyPage("First"), replyBody("<p>"))})
		definition := spidertest.NewDefinition(site.URL, withHandler(func(page *spider.Page) {
			page.CountMatches("s.yaml:7", spidertest.HeadingSelector.All(page.Root()))
			spidertest.EmitTitles(page)
			rule := spider.Paging{Computed: true, HasCursor: true, HasCondition: hasCondition}
			page.Paginate(rule, func(number int64) {
				page.Visit(new(fmt.Sprint("/?cursor=", number)), spider.Request{})
			})
		}))
		runCrawl(t, definition, newOptions(nil)).assert(t, expected{exit: expectedExit, titles: []string{"First"}})
		site.assertRequestCount(t, "/", 1+spider.MaxEmptyPages)
	}
}

func TestNextPageThatCannotBeSentIsGap(t *testing.T) {
	for link, expectedExit := range map[string]int{
		"/" + strings.Repeat("x", 3000): 3, otherOrigin + "/2": 3, "/missing": 3, "/": 0, "javascript:void(0)": 0,
	} {
		site := startSite(t, routes{"/": replyPage("First", link)})
		definition := spidertest.NewDefinition(site.URL, withHandler(func(page *spider.Page) {
			spidertest.EmitTitles(page)
			page.Paginate(spider.Paging{}, func(int64) {
				page.FollowIn(anchorSelector.All(page.Root()), spider.Links{}, spider.Request{})
			})
		}))
		runCrawl(t, definition, newOptions(nil)).assert(t, expected{exit: expectedExit, titles: []string{"First"}})
	}
}

func TestKeyListedTwiceIsNoChange(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{"/": replyBody("<h1>k=a</h1><h1>k=b</h1>")})
		runCrawl(t, newPairDefinition(site.URL), options).assert(t, expectTitles("a"))
		runCrawl(t, newPairDefinition(site.URL), options).assert(t, expectTitles())
		site.setRoute("/", replyBody("<h1>k=c</h1><h1>k=b</h1>"))
		runCrawl(t, newPairDefinition(site.URL), options).assert(t, expectTitles("c"))
	})
}

// pair is an item whose text can change under its key.
type pair struct{ key, text string }

var pairType = &item.Type{Name: "Pair", Fields: []item.Field{
	{Name: "key", Key: true, Shape: item.Shape{Kind: item.StringKind}},
	{Name: "text", Shape: item.Shape{Kind: item.StringKind}},
}}

func (*pair) ItemType() *item.Type { return pairType }
func (p *pair) ItemValues() []item.Value {
	return []item.Value{item.String(p.key), item.String(p.text)}
}

// newPairDefinition returns a spider with `only: changed` that reads each h1 as key=text.
func newPairDefinition(url string) *spider.Definition {
	definition := spidertest.NewDefinition(url, withPipeline(spider.OnlyChanged[*pair]("s.yaml:9")),
		withHandler(func(page *spider.Page) {
			for _, heading := range spidertest.HeadingSelector.Texts(page.Root()) {
				key, text, _ := strings.Cut(heading, "=")
				page.Emit(&pair{key, text})
			}
		}))
	definition.Items = []*item.Type{pairType}
	return definition
}
