package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

func TestIgnoredParamsAreSentButNotCompared(t *testing.T) {
	newSite := func() *testSite {
		return startSite(t, routes{
			"/": replyPage("Home", "/a;jsessionid=1", "/a;JSESSIONID=2", "/b?id=1&utm_source=x", "/b?PHPSESSID=3&id=1",
				"/b?id=2", "/b?id=2&utmost=1"),
			"/a;jsessionid=1": replyPage("A"), "/a;JSESSIONID=2": replyPage("A"), "/b": replyPage("B"),
		})
	}
	site := newSite()
	runCrawl(t, spidertest.NewDefinition(site.URL), newOptions(settingValues{"concurrent_requests": "1"})).
		assert(t, expected{titles: []string{"Home", "A", "B", "B", "B"}, log: "2 items repeated the key"})
	assert.Equal(t, site.getRequests("/b")[0].URL.RawQuery, "id=1&utm_source=x", "query")

	result := runCrawl(t, spidertest.NewDefinition(newSite().URL), newOptions(settingValues{"ignore_params": ""}))
	assert.Equal(t, result.Items, 7, "items with no ignored parameter")
}

func TestRepeatingURLEnds(t *testing.T) {
	for name, test := range map[string]struct {
		start         string
		buildLink     func(target string) string
		expectedPages int64
	}{
		"segment":      {"/", func(string) string { return "a/" }, 4},
		"two segments": {"/", func(string) string { return "a/b/" }, 4},
		"parameter":    {"/?q=1", func(target string) string { return target + "&x=1" }, 4},
		"other links":  {"/1/1/1/0", func(string) string { return "/1/1/1/2" }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			site := startSite(t, routes{})
			site.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				_, _ = fmt.Fprint(w, formatPage(r.RequestURI, test.buildLink(r.RequestURI)))
				return true
			})
			options := newOptions(settingValues{"closespider_pagecount": "20"})
			result := runCrawl(t, spidertest.NewDefinition(site.URL+test.start), options)
			assert.Equal(t, result.Pages, test.expectedPages, "pages")
		})
	}
}

func TestSummaryNamesPatternOfMostPages(t *testing.T) {
	site := startSite(t, routes{})
	site.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_, _ = fmt.Fprint(w, formatPage(r.RequestURI, "/events/calendar?day=1"+r.FormValue("day")))
		return true
	})
	result := runCrawl(t, spidertest.NewDefinition(site.URL), newOptions(settingValues{"closespider_pagecount": "40"}))
	assert.Equal(t, result.MainPattern, site.Listener.Addr().String()+"/events/calendar?* (97.5%)", "pattern")
}

func TestNofollow(t *testing.T) {
	site := startSite(t, routes{
		"/": replyBody(`<h1>Home</h1><a href=/ad rel="sponsored NoFollow">x</a><a href=/meta rel=nofollow>x</a>` +
			`<a href=/meta>x</a><a href=/header>x</a><a href=/chart.js>x</a>`),
		"/meta":     replyBody(`<meta name=ROBOTS content="index, nofollow">` + formatPage("Meta", "/1")),
		"/header":   {{http.StatusOK, http.Header{"X-Robots-Tag": {"none"}}, formatPage("Header", "/2")}},
		"/chart.js": replyPage("Chart"), "/ad": replyPage("Ad"), "/1": replyPage("1"), "/2": replyPage("2"),
	})
	definition := spidertest.NewDefinition(site.URL)
	runCrawl(t, definition, newOptions(settingValues{"obey_nofollow": "true"})).
		assert(t, expected{titles: []string{"Home", "Meta", "Header", "Chart"}, log: "nofollow: 3"})
	runCrawl(t, definition, newOptions(nil)).assert(t, expectTitles("Home", "Meta", "Header", "Chart", "Ad", "1", "2"))
}

func TestSlowRefreshKeepsItsPage(t *testing.T) {
	site := startSite(t, routes{
		"/":      replyBody(`<meta http-equiv=refresh content="10; url=/moved">`),
		"/moved": replyBody(`<meta http-equiv=refresh content="90; url=/timeout"><h1>Product</h1>`),
	})
	runCrawl(t, spidertest.NewDefinition(site.URL), newOptions(nil)).assert(t, expectTitles("Product"))
}

// newMemberDefinition returns a spider that logs in with a GET of loginPath, and has no expired condition.
func newMemberDefinition(site *testSite, loginPath string) *spider.Definition {
	return spidertest.NewDefinition("", func(s *spider.Spider) {
		s.Start = spidertest.NewStart(spider.Request{Session: "member"}, site.URL+"/home")
		s.Pages = append(s.Pages, spider.Handler{Name: "welcome"})
		s.Sessions = []spider.Session{{Name: "member", Login: func(page *spider.Page) {
			page.Visit(new(site.URL+loginPath), spider.Request{Page: "welcome"})
		}}}
	})
}

func TestSessionSkipsLogoutLinks(t *testing.T) {
	site := startSite(t, routes{
		"/in": replyBody(""), "/blog/how-to-logout": replyPage("Post"),
		"/home": replyBody(formatPage("Home", "/users/sign_out", "/index.php?action=logout", "/blog/how-to-logout") +
			"<a href=/end>Log out</a>"),
	})
	runCrawl(t, newMemberDefinition(site, "/in"), newOptions(nil)).
		assert(t, expected{titles: []string{"Home", "Post"}, log: "logout: 3"})
	runCrawl(t, spidertest.NewDefinition(site.URL+"/home"), newOptions(nil))
	site.assertRequestCount(t, "/end", 1)
}

func TestRedirectToLoginRenewsResumedSession(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{
			"/in": replyBody(""), "/home": replyPage("Home", "/orders"),
			"/orders": inSequence(replyRedirect(http.StatusFound, "/in?next=/orders"), replyPage("Orders")),
		})
		options.Settings["closespider_pagecount"] = "1"
		runCrawl(t, newMemberDefinition(site, "/in"), options).assert(t, expectTitles("Home"))
		delete(options.Settings, "closespider_pagecount")
		runCrawl(t, newMemberDefinition(site, "/in"), options).assert(t, expectTitles("Orders"))
		site.assertRequestCount(t, "/in", 2)
	})
}

func TestRedirectToHomePageWithoutFormIsNoExpiry(t *testing.T) {
	site := startSite(t, routes{
		"/":     inSequence(replyBody("<input type=password>"), replyPage("Welcome")),
		"/home": replyRedirect(http.StatusFound, "/"),
	})
	result := runCrawl(t, newMemberDefinition(site, "/"), newOptions(nil))
	result.assert(t, expectTitles("Welcome"))
	assert.Equal(t, strings.Count(result.log, "logging in"), 1, "logins")
}
