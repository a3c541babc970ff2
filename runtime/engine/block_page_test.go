package engine_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

// newListingDefinition returns a spider that emits each li, and paginates by links or else by /2, /3 and so on.
func newListingDefinition(startURL string, paging spider.Paging, steps ...spider.Step) *spider.Definition {
	rowSelector := dom.MustCSS("li")
	return spidertest.NewDefinition(startURL, withPipeline(steps...), withHandler(func(page *spider.Page) {
		for row := range page.Each("s.yaml:7", rowSelector) {
			page.Emit(&spidertest.Title{Text: new(row.Text())})
		}
		page.Paginate(paging, func(number int64) {
			if paging.Computed {
				page.Visit(new(fmt.Sprint("/", number+1)), spider.Request{})
			} else {
				page.FollowIn(anchorSelector.All(page.Root()), spider.Links{}, spider.Request{})
			}
		})
	}))
}

func TestBlockPageInPaginationIsGap(t *testing.T) {
	for body, expectedExit := range map[string]int{
		"<h1>Are you a robot?</h1>":                                        3,
		"<title>Just a moment...</title><script>run()</script>":            3,
		"<p>Bitte lösen Sie das Captcha.":                                  3,
		"<h1>Access Denied</h1>Reference 18.4":                             3,
		"<p>No robot vacuums found.<p>This site is protected by reCAPTCHA": 0,
		"<p>No results.<script>loadWidget('captcha')</script>":             0,
	} {
		for _, isComputed := range []bool{false, true} {
			site := startSite(t, routes{"/": replyBody("<li>A</li><a href=/2>next</a>"), "/2": replyBody(body)})
			runCrawl(t, newListingDefinition(site.URL, spider.Paging{Computed: isComputed}), newOptions(nil)).
				assert(t, expected{exit: expectedExit, titles: []string{"A"}})
		}
	}
}

func TestEchoedSearchTermIsNoBlockPage(t *testing.T) {
	site := startSite(t, routes{
		"/": replyBody("<li>A</li><a href=/2?q=access+denied>next</a>"), "/2": replyBody("No results for Access denied"),
	})
	runCrawl(t, newListingDefinition(site.URL, spider.Paging{}), newOptions(nil)).assert(t, expectTitles("A"))
}

func TestBlockPageInPlaceOfCategoryIsGap(t *testing.T) {
	site := startSite(t, routes{"/a": replyBody("<li>A"), "/b": replyBody("<h1>Verify you are human</h1>")})
	definition := newListingDefinition(site.URL, spider.Paging{})
	newSpider := definition.New
	definition.New = func(args *spider.Args) *spider.Spider {
		s := newSpider(args)
		withStartURLs(site.URL+"/a", site.URL+"/b")(s)
		return s
	}
	runCrawl(t, definition, newOptions(nil)).assert(t, expected{3, []string{"A"}, "block_page: 1"})
}

func TestNextCrawlSendsEmptyListingPage(t *testing.T) {
	for _, blockPage := range []string{"<p>Are you a robot?", "<p>Ein Fehler ist aufgetreten"} {
		runInResumableModes(t, func(t *testing.T, options engine.Options) {
			site := startSite(t, routes{
				"/": replyBody("<li>A</li><a href=/2>next</a>"), "/2": replyBody(blockPage), "/3": replyBody("<li>C"),
			})
			definition := newListingDefinition(
				site.URL, spider.Paging{UntilKnown: true}, spider.OnlyNew[*spidertest.Title]("s.yaml:9"))
			assert.Equal(t, runCrawl(t, definition, options).titles, []string{"A"}, "titles of the first crawl")
			runCrawl(t, definition, options)
			site.setRoute("/2", replyBody("<li>B</li><a href=/3>next</a>"))
			runCrawl(t, definition, options).assert(t, expectTitles("B", "C"))
			assert.Equal(t, runCrawl(t, definition, options).Pages, 1, "pages of a crawl with nothing new")
		})
	}
}

func TestRedirectTargetsThatDifferInTheirQuery(t *testing.T) {
	for format, expectedExit := range map[string]int{
		"/landing?returnUrl=%s": 1, "/landing?continue=%s&token=1": 1, "/captcha?id=%s": 1,
		"/landing?id=%s": 0, "/landing?route=%s": 0,
	} {
		site := startShop(t, 0, nil)
		site.setRoute("/captcha", replyPage("Landing"))
		for index := range 40 {
			path := fmt.Sprint("/", index)
			site.setRoute(path, replyRedirect(http.StatusFound, fmt.Sprintf(format, url.QueryEscape(path))))
		}
		result := runCrawl(t, spidertest.NewDefinition(site.URL, withProductPages), newOptions(nil))
		assert.Equal(t, result.Exit, expectedExit, "exit status for "+format)
	}
}
