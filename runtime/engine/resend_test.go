package engine_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

const postsPerPage = 5

// newsSite lists its posts at /?page=N, newest first, and serves each at /post/N.
type newsSite struct {
	*testSite
	mu        sync.Mutex
	postCount int
	// chooseFault returns the status for a request, 0 for the normal response, or 200 for a block page.
	chooseFault func(target string) int
}

func startNewsSite(t *testing.T, postCount int) *newsSite {
	site := &newsSite{testSite: startSite(t, routes{})}
	site.update(postCount, nil)
	site.intercept(site.serve)
	return site
}

func (s *newsSite) update(postCount int, chooseFault func(target string) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.postCount, s.chooseFault = postCount, chooseFault
}

func (s *newsSite) serve(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, isPost := strings.CutPrefix(r.URL.Path, "/post/")
	if !isPost && r.URL.Path != "/" {
		return false
	}
	if s.chooseFault != nil {
		if status := s.chooseFault(r.RequestURI); status != 0 {
			w.WriteHeader(status)
			_, _ = fmt.Fprint(w, "<p>Are you a robot?")
			return true
		}
	}
	if isPost {
		_, _ = fmt.Fprint(w, formatPage(id))
		return true
	}
	page, _ := strconv.Atoi(r.FormValue("page")) // 0 for the first
	newest := s.postCount - page*postsPerPage
	for id := newest; id > max(0, newest-postsPerPage); id-- {
		_, _ = fmt.Fprintf(w, "<a class=post href=/post/%d>post</a>", id)
	}
	if newest > postsPerPage {
		_, _ = fmt.Fprintf(w, "<a class=next href=/?page=%d>next</a>", page+1)
	}
	return true
}

func (s *newsSite) crawl(t *testing.T, options engine.Options) crawlResult {
	options.Settings["retry_times"] = "0"
	postSelector, nextSelector := dom.MustCSS("a.post"), dom.MustCSS("a.next")
	return runCrawl(t, spidertest.NewDefinition(s.URL, withProductPages,
		withPipeline(spider.OnlyNew[*spidertest.Title]("s.yaml:9")),
		func(s *spider.Spider) { s.Expect.MinItems = new(int64(0)) },
		withHandler(func(page *spider.Page) {
			page.FollowIn(postSelector.All(page.Root()), spider.Links{}, spider.Request{Page: "product"})
			page.Paginate(spider.Paging{UntilKnown: true}, func(int64) {
				page.FollowIn(nextSelector.All(page.Root()), spider.Links{}, spider.Request{})
			})
		})), options)
}

func failTargets(status int, targets ...string) func(string) int {
	return func(target string) int {
		if slices.Contains(targets, target) {
			return status
		}
		return 0
	}
}

func TestNextCrawlSendsWhatWasGivenUp(t *testing.T) {
	// With ten new posts, the next crawl reaches the page that failed by itself, and finds only known posts there.
	for _, newPostCount := range []int{0, 10} {
		t.Run(fmt.Sprint(newPostCount, " new posts"), func(t *testing.T) {
			runInResumableModes(t, func(t *testing.T, options engine.Options) {
				site := startNewsSite(t, 0)
				site.update(30, failTargets(http.StatusServiceUnavailable, "/?page=2", "/post/22"))
				first := site.crawl(t, options)
				site.update(30+newPostCount, nil)
				second := site.crawl(t, options)
				assert.Equal(t, []int{first.Exit, second.Exit}, []int{3, 0}, "exit statuses")
				assertDistinctCount(t, append(first.titles, second.titles...), 30+newPostCount)
				assert.Equal(t, site.crawl(t, options).Pages, 1+postsPerPage, "pages of a crawl with nothing new")
			})
		})
	}
}

func TestResentRequestThatIsGoneIsDropped(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusOK} {
		site, options := startNewsSite(t, 0), newJobOptions(t, nil)
		site.update(20, failTargets(http.StatusServiceUnavailable, "/post/3"))
		assert.Equal(t, site.crawl(t, options).Exit, 3, "first exit status")
		site.update(20, failTargets(status, "/post/3"))
		site.crawl(t, options).assert(t, expectTitles())
		site.crawl(t, options).assert(t, expectTitles())
		site.assertRequestCount(t, "/post/3", 2)
	}
}

func TestBlockedCrawlFailsAgainNextTime(t *testing.T) {
	site, options := startNewsSite(t, 0), newJobOptions(t, nil)
	site.update(20, func(target string) int {
		if strings.HasPrefix(target, "/post/") {
			return http.StatusNotFound
		}
		return 0
	})
	assert.Equal(t, []int{site.crawl(t, options).Exit, site.crawl(t, options).Exit}, []int{1, 1}, "exit statuses")
}

func TestIncrementalCrawlsConverge(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		random := rand.New(rand.NewPCG(3, 4))
		site, postCount := startNewsSite(t, 0), 40
		var titles []string
		for range 4 {
			postCount += random.IntN(12)
			faults := map[string]int{fmt.Sprint("/?page=", 1+random.IntN(6)): http.StatusServiceUnavailable}
			status := []int{http.StatusOK, http.StatusForbidden}[random.IntN(2)]
			for id := range postCount + 1 {
				if random.IntN(2) == 0 {
					faults[fmt.Sprint("/post/", id)] = status
				}
			}
			site.update(postCount, func(target string) int { return faults[target] })
			titles = append(titles, site.crawl(t, options).titles...)
			site.update(postCount, nil)
			healthy := site.crawl(t, options)
			titles = append(titles, healthy.titles...)
			assert.Equal(t, healthy.Exit, 0, "exit status on the healthy site")
			assertDistinctCount(t, titles, postCount)
		}
	})
}
