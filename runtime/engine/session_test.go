package engine_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

const (
	validPassword = "plum-tree"
	neverExpires  = -1
)

// startLoginSite serves 21 pages to members. Each login gives a cookie and a token, and the first
// login expires after firstLoginPageCount pages.
func startLoginSite(t *testing.T, firstLoginPageCount int) *testSite {
	site := startSite(t, newFanOutRoutes(20))
	var mu sync.Mutex
	loginCount, remainingPages := 0, firstLoginPageCount
	site.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		switch token := r.Header.Get("X-Token"); {
		case r.URL.Path == "/robots.txt":
			return false
		case r.URL.Path == "/login" && r.FormValue("password") == validPassword:
			loginCount++
			w.Header().Set("Set-Cookie", fmt.Sprint("s=", loginCount))
			_, _ = fmt.Fprint(w, formatPage(fmt.Sprint(loginCount)))
		case r.URL.Path == "/login":
			_, _ = fmt.Fprint(w, "<p>No such member")
		case r.Header.Get("Cookie") != "s="+token, token == "1" && remainingPages == 0:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			remainingPages--
			return false
		}
		return true
	})
	return site
}

// newLoginDefinition returns the spider for a site of startLoginSite. template sets Pool and Attempts.
func newLoginDefinition(site *testSite, template spider.Session) *spider.Definition {
	keepToken := func(page *spider.Page) {
		if token := spidertest.HeadingSelector.Text(page.Root()); page.Assert("s.yaml:9", token != nil, "", true) {
			page.Keep("token", jsonv.String(*token))
		}
	}
	definition := spidertest.NewDefinition("")
	definition.Params = []spider.Param{{Name: "password", Type: "string", Secret: true, Required: true}}
	definition.New = func(args *spider.Args) *spider.Spider {
		loginURL := site.URL + "/login?password=" + *args.GetParam("password").Text()
		session := template
		session.At, session.Name = "s.yaml:3", "member"
		session.Login = func(page *spider.Page) { page.Visit(&loginURL, spider.Request{Page: "welcome"}) }
		session.Expired = func(page *spider.Page) bool { return page.Status() == http.StatusUnauthorized }
		session.Headers = func(page *spider.Page) []spider.Pair {
			if token := page.Session().Get("token").Text(); token != nil {
				return []spider.Pair{{Name: "X-Token", Values: []string{*token}}}
			}
			return nil
		}
		return &spider.Spider{
			Start:    spidertest.NewStart(spider.Request{Session: "member"}, site.URL+"/", site.URL+"/0"),
			Sessions: []spider.Session{session},
			Pages: []spider.Handler{
				{Name: "any", Handle: spidertest.NewFollowHandler(spider.Request{})},
				{Name: "welcome", Handle: keepToken},
			},
		}
	}
	return definition
}

func withPassword(options engine.Options, password string) engine.Options {
	options.Params = map[string]string{"password": password}
	return options
}

func TestLogins(t *testing.T) {
	for name, test := range map[string]struct {
		password            string
		firstLoginPageCount int
		session             spider.Session

		expectedExit, expectedItems, expectedLogins int
	}{
		"once":               {validPassword, neverExpires, spider.Session{}, 0, 21, 1},
		"again after expiry": {validPassword, 5, spider.Session{}, 0, 21, 2},
		"a pool":             {validPassword, neverExpires, spider.Session{Pool: 3}, 0, 21, 3},
		"a wrong password":   {"fig-tree", neverExpires, spider.Session{Pool: 3}, 1, 0, 1},
		"attempts":           {"fig-tree", neverExpires, spider.Session{Attempts: 3}, 1, 0, 3},
	} {
		t.Run(name, func(t *testing.T) {
			site := startLoginSite(t, test.firstLoginPageCount)
			result := runCrawl(t, newLoginDefinition(site, test.session), withPassword(newOptions(nil), test.password))
			assertDistinctCount(t, result.titles, test.expectedItems)
			site.assertRequestCount(t, "/login", test.expectedLogins)
			if result.Exit != test.expectedExit || strings.Contains(result.log, test.password) {
				t.Errorf("expected exit status %d and no password in the log:\n%s", test.expectedExit, result.log)
			}
		})
	}
}

func TestResumedCrawlDoesNotLogInAgain(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startLoginSite(t, neverExpires)
		definition := newLoginDefinition(site, spider.Session{})
		options = withPassword(options, validPassword)
		options.Limit = 3
		first := runCrawl(t, definition, options)
		options.Limit = 0
		second := runCrawl(t, definition, options)
		assertDistinctCount(t, first.titles, 3)
		assertDistinctCount(t, append(first.titles, second.titles...), 21)
		site.assertRequestCount(t, "/login", 1)
	})
}

func TestWorkersShareTheirLogins(t *testing.T) {
	site := startLoginSite(t, 5)
	options := withPassword(newRedisOptions(t, settingValues{"concurrent_requests": "2"}), validPassword)
	assertDistinctCount(t, runWorkers(t, newLoginDefinition(site, spider.Session{}), options), 21)
	site.assertRequestCount(t, "/login", 2)
}

func TestFailedLoginOnRedisDoesNotBlockALaterWorker(t *testing.T) {
	site, options := startLoginSite(t, neverExpires), newRedisOptions(t, nil)
	definition := newLoginDefinition(site, spider.Session{})
	runCrawl(t, definition, withPassword(options, "fig-tree")).
		assert(t, expected{exit: 1, log: "the login of session member failed"})
	assertDistinctCount(t, runCrawl(t, definition, withPassword(options, validPassword)).titles, 21)
}

func TestFailedLoginLeavesTheJobDirectoryReusable(t *testing.T) {
	options := newJobOptions(t, nil)
	withFile := withPassword(options, "fig-tree")
	addFileOutput(t, &withFile)
	runCrawl(t, newLoginDefinition(startLoginSite(t, neverExpires), spider.Session{}), withFile).
		assert(t, expected{exit: 1})
	otherSpider := spidertest.NewDefinition(startSite(t, routes{"/": replyPage("A")}).URL)
	runCrawl(t, otherSpider, options).assert(t, expectTitles("A"))
}

func TestEachBranchHasItsOwnJar(t *testing.T) {
	site := startSite(t, nil)
	site.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/echo-cookie" {
			_, _ = fmt.Fprint(w, formatPage(r.Header.Get("Cookie")))
		} else {
			w.Header().Set("Set-Cookie", "town="+r.URL.Path[1:])
			_, _ = fmt.Fprint(w, `<a href="/echo-cookie">x</a>`)
		}
		return true
	})
	definition := spidertest.NewDefinition("", func(s *spider.Spider) {
		s.Sessions = []spider.Session{{Name: "guest"}}
		s.Start = slices.Concat(
			spidertest.NewStart(spider.Request{Session: "new"}, site.URL+"/a", site.URL+"/b"),
			spidertest.NewStart(spider.Request{Session: "guest"}, site.URL+"/c"),
			spidertest.NewStart(spider.Request{}, site.URL+"/d"),
		)
	})
	expectedTitles := []string{"town=a", "town=b", "town=c", "town=d"}
	runCrawl(t, definition, newOptions(nil)).assert(t, expectTitles(expectedTitles...))
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		options.Settings["closespider_pagecount"] = "1"
		var titles []string
		for range 8 {
			titles = append(titles, runCrawl(t, definition, options).titles...)
		}
		if !hasSameElements(titles, expectedTitles) {
			t.Errorf("with one page in each run: got %q, expected %q", titles, expectedTitles)
		}
	})
}

// Page n sets the cookie that page n+1 requires. It also links to /hold/n, which occupies one worker
// until another has requested page n+1.
func TestCookieReachesTheWorkerOfTheNextPage(t *testing.T) {
	const pageCount = 10
	requested := make([]chan struct{}, pageCount)
	for index := range requested {
		requested[index] = make(chan struct{})
	}
	site := startSite(t, nil)
	site.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		number, _ := strconv.Atoi(path.Base(r.URL.Path))
		next := min(number+1, pageCount-1)
		switch {
		case strings.HasPrefix(r.URL.Path, "/hold/"):
			select {
			case <-requested[next]:
			case <-time.After(10 * time.Second):
			}
			return false
		case r.URL.Path == "/robots.txt":
			return false
		case number > 0 && r.Header.Get("Cookie") != fmt.Sprint("n=", number):
			w.WriteHeader(http.StatusForbidden)
		default:
			close(requested[number])
			w.Header().Set("Set-Cookie", fmt.Sprint("n=", number+1))
			_, _ = fmt.Fprint(w, formatPage(fmt.Sprint(number), fmt.Sprint("/hold/", number), fmt.Sprint("/", next)))
		}
		return true
	})
	options := newRedisOptions(t, settingValues{"concurrent_requests": "1"})
	assertDistinctCount(t, runWorkers(t, spidertest.NewDefinition(site.URL+"/0"), options), pageCount)
}
