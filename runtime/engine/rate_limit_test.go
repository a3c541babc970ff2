package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

// concurrencyGauge holds requests until target of them are in flight, and records the maximum.
type concurrencyGauge struct {
	target      int
	reached     chan struct{}
	markReached func()

	mu               sync.Mutex
	current, maximum int
}

func newConcurrencyGauge(target int) *concurrencyGauge {
	reached := make(chan struct{})
	return &concurrencyGauge{target: target, reached: reached, markReached: sync.OnceFunc(func() { close(reached) })}
}

func (g *concurrencyGauge) measure(_ http.ResponseWriter, r *http.Request) (isHandled bool) {
	if r.URL.Path == "/" || r.URL.Path == "/robots.txt" {
		return false
	}
	g.add(1)
	defer g.add(-1)
	select {
	case <-g.reached:
	case <-time.After(10 * time.Second):
	}
	<-time.After(5 * time.Millisecond) // the latency during which a surplus request would overlap
	return false
}

func (g *concurrencyGauge) add(delta int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.current += delta
	g.maximum = max(g.maximum, g.current)
	if g.current == g.target {
		g.markReached()
	}
}

func TestConcurrencyLimits(t *testing.T) {
	for expectedMaximum, values := range map[int]settingValues{
		5: {"concurrent_requests": "5"}, 6: {"concurrent_requests_per_domain": "3"}, 2: {"concurrent_requests_per_ip": "2"},
	} {
		first, second := startSite(t, newFanOutRoutes(20)), startSite(t, newFanOutRoutes(20))
		gauge := newConcurrencyGauge(expectedMaximum)
		first.intercept(gauge.measure)
		second.intercept(gauge.measure)
		result := runCrawl(t, spidertest.NewDefinition("", withStartURLs(first.URL, second.URL)), newOptions(values))
		if result.Items != 42 || gauge.maximum != expectedMaximum {
			t.Errorf(
				"%v: %d items with %d concurrent requests, expected 42 with %d", values, result.Items, gauge.maximum,
				expectedMaximum,
			)
		}
	}
}

func TestDelays(t *testing.T) {
	for name, test := range map[string]struct {
		settings    settingValues
		robots      string
		homeFailure replies
	}{
		"download_delay": {settings: settingValues{"download_delay": "0.1", "randomize_download_delay": "false"}},
		"Crawl-delay":    {robots: "User-agent: *\nCrawl-delay: 0.1"},
		"autothrottle": {settings: settingValues{
			"autothrottle_enabled": "true", "autothrottle_start_delay": "0.1", "autothrottle_max_delay": "0.1",
			"autothrottle_target_concurrency": "1e-9", "randomize_download_delay": "false",
		}},
		"Retry-After":   {homeFailure: replyRetryAfter(503, "0.3")},
		"retry_backoff": {settings: settingValues{"retry_backoff": "0.1"}, homeFailure: inSequence(replyStatus(500), replyStatus(500))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			siteRoutes := newFanOutRoutes(2)
			siteRoutes["/robots.txt"], siteRoutes["/"] = replyBody(
				test.robots,
			), inSequence(
				test.homeFailure, siteRoutes["/"],
			)
			site, start := startSite(t, siteRoutes), time.Now()
			runCrawl(t, spidertest.NewDefinition(site.URL), newOptions(test.settings)).
				assert(t, expectTitles("Home", "P0", "P1"))
			if elapsed := site.lastRequestTime.Sub(start); elapsed < 300*time.Millisecond {
				t.Errorf("the last request came after %v, expected at least 300ms", elapsed)
			}
		})
	}
}

// The slow host never gives a page, so only the other one can reach the item limit.
func TestSlowHostDoesNotBlockOtherHosts(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"stalled": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"failing": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"paused": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "500")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		slow, fast := httptest.NewServer(handler), startSite(t, newFanOutRoutes(50))
		t.Cleanup(slow.Close)
		var urls []string
		for index := range 100 {
			urls = append(urls, fmt.Sprint(slow.URL, "/", index))
		}
		definition := spidertest.NewDefinition("", withStartURLs(append(urls, fast.URL)...))
		for _, obeysRobots := range []string{"true", "false"} {
			options := newOptions(settingValues{
				"retry_backoff":         "500",
				"closespider_timeout":   "20",
				"closespider_itemcount": "51",
				"robotstxt_obey":        obeysRobots,
			})
			if result := runCrawl(t, definition, options); result.Items != 51 {
				t.Errorf("%d items beside a %s host, expected 51", result.Items, name)
			}
		}
	}
}

func TestManyHostsKeepFewConnections(t *testing.T) {
	const hostCount = 1500
	// With the default of 16 concurrent requests: 256 idle connections, 16 in use, and 15 being dialled.
	const maxExpected = 256 + 16 + 15
	network := &fakeNetwork{site: startSite(t, nil)}
	var mu sync.Mutex
	var maxOpenCount int64
	network.site.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		maxOpenCount = max(maxOpenCount, network.openCount.Load())
		_, _ = fmt.Fprint(w, formatPage(r.Host))
		return true
	})
	var urls []string
	for index := range hostCount {
		urls = append(urls, fmt.Sprintf("http://h%d.test/", index))
	}
	result := runCrawl(t, spidertest.NewDefinition("", withStartURLs(urls...)), network.newOptions(nil))
	assertDistinctCount(t, result.titles, hostCount)
	if maxOpenCount > maxExpected {
		t.Errorf("%d connections were open at once, expected at most %d", maxOpenCount, maxExpected)
	}
}
