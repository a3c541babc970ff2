package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/hostlimit"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

// fixture is the scheduler of one run, with at most 4 requests in flight.
type fixture struct {
	*scheduler.Dispatcher
	lifecycle *lifecycle.Lifecycle
	frontier  frontier.Frontier
	scope     *scheduler.Scope
	seeder    *scheduler.Seeder
	wake      scheduler.Signal
}

func newFixture(t *testing.T, store frontier.Frontier, startURLs []string) *fixture {
	return newLimitedFixture(t, store, startURLs, "8")
}

func newLimitedFixture(t *testing.T, store frontier.Frontier, startURLs []string, hostLimit string) *fixture {
	log := slog.New(slog.DiscardHandler)
	config := spidertest.NewSettings(
		t, map[string]string{"concurrent_requests": "4", "concurrent_requests_per_domain": hostLimit},
	)
	runner := spidertest.NewRunner(t, spidertest.NewDefinition("", func(s *spider.Spider) {
		s.Start = spidertest.NewStart(spider.Request{DontFilter: true}, startURLs...)
	}), config)
	f := &fixture{lifecycle: lifecycle.New(t.Context()), frontier: store, wake: scheduler.NewSignal()}
	f.scope = scheduler.NewScope(
		scheduler.ScopeOptions{Log: log, Lifecycle: f.lifecycle, Frontier: store, Runner: runner, IsPersistent: true},
	)
	f.seeder = scheduler.NewSeeder(scheduler.SeederOptions{
		Log: log, Lifecycle: f.lifecycle, Frontier: store, Runner: runner, Scope: f.scope, Wake: f.wake,
		HasIdleHost: func(ctx context.Context, hosts []string) bool { return f.HasIdleHost(ctx, hosts) },
	})
	f.Dispatcher = scheduler.NewDispatcher(scheduler.DispatcherOptions{
		Lifecycle: f.lifecycle, Frontier: store, Wake: f.wake, IsSeedingDone: f.seeder.IsDone, MaxIdleWorkers: 2,
		Limiter: hostlimit.New(hostlimit.Options{Settings: config, OnCapacity: f.wake.Notify}),
	})
	return f
}

// crawl takes a second for each request, and returns their URLs.
func (f *fixture) crawl(t *testing.T) (urls []string, isComplete bool) {
	var mu sync.Mutex
	f.seeder.Start()
	isComplete = f.Run(func(job scheduler.Job) {
		defer job.Reservation.Close()
		time.Sleep(time.Second)
		if _, err := f.frontier.Commit(t.Context(), []frontier.Change{{Lease: job.ID}}); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		urls = append(urls, job.Request.URL)
	})
	f.stop()
	return urls, isComplete
}

func (f *fixture) stop() {
	f.lifecycle.Drain(nil)
	f.seeder.Wait()
}

func (f *fixture) getStatus(t *testing.T) frontier.Status {
	status, err := f.frontier.Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func listURLs(host string, count int) (urls []string) {
	for index := range count {
		urls = append(urls, fmt.Sprintf("http://%s/%05d", host, index))
	}
	return urls
}

func TestDispatcherKeepsEverySlotBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expected, start := listURLs("shop.test", 20), time.Now()
		actual, isComplete := newFixture(t, memory.New(frontier.Options{}), expected).crawl(t)
		slices.Sort(actual)
		if !isComplete || !slices.Equal(actual, expected) || time.Since(start) != 5*time.Second {
			t.Errorf(
				"complete: %t, with %d requests after %v; expected each of 20 once, after 5s", isComplete, len(actual),
				time.Since(start),
			)
		}
	})
}

func TestDrainWaitsForInFlightRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, memory.New(frontier.Options{}), listURLs("shop.test", 20))
		time.AfterFunc(1500*time.Millisecond, func() { f.lifecycle.Drain(lifecycle.ErrInterrupted) })
		urls, isComplete := f.crawl(t)
		if waiting := f.getStatus(t).Waiting; isComplete || len(urls) != 8 || waiting != 12 {
			t.Errorf(
				"complete: %t, with %d requests done and %d waiting; expected false, 8 and 12", isComplete, len(urls),
				waiting,
			)
		}
	})
}

func TestSeedingPausesAtTheLimitAndResumesAtItsCursor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, urls := memory.New(frontier.Options{}), append(listURLs("shop.test", 50_500), "http://last.test/")
		first := newFixture(t, store, urls)
		first.seeder.Start()
		synctest.Wait()
		if waiting := first.getStatus(t).Waiting; waiting != 50_000 || first.seeder.IsDone() {
			t.Errorf("%d requests wait, expected seeding to pause at 50000", waiting)
		}
		if !first.scope.Allows("last.test") || first.scope.Allows("other.test") {
			t.Error("the scope must have the host of a seed that is not queued yet, and no other")
		}
		first.stop()

		second := newFixture(t, store, urls)
		crawled, isComplete := second.crawl(t)
		if starts := second.getStatus(t).Counters[stats.StartRequests]; !isComplete || len(crawled) != len(urls) ||
			starts != int64(len(urls)) {
			t.Errorf(
				"complete: %t, with %d requests and %d counted; expected %d", isComplete, len(crawled), starts,
				len(urls),
			)
		}
	})
}

func TestScopeIncludesTheHostsOfEarlierRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.New(frontier.Options{})
		newFixture(t, store, []string{"http://www.shop.test:8080/"}).crawl(t)
		if scope := newFixture(t, store, nil).scope; !scope.Allows("images.shop.test") || scope.Allows("other.test") {
			t.Error("the scope must have the stored domain, and no other")
		}
	})
}

func TestSlowHostWithManySeedsDoesNotStarveALaterOne(t *testing.T) {
	for fastCount, expectedWaiting := range map[int]int64{0: 51_000, 20: 70_000} {
		synctest.Test(t, func(t *testing.T) {
			urls := append(listURLs("slow.test", 70_000), listURLs("fast.test", fastCount)...)
			f := newLimitedFixture(t, memory.New(frontier.Options{}), urls, "1")
			time.AfterFunc(30*time.Second, func() { f.lifecycle.Drain(nil) })
			crawled, _ := f.crawl(t)
			isSlow := func(url string) bool { return strings.Contains(url, "slow") }
			crawledCount := len(slices.DeleteFunc(crawled, isSlow))
			// With no other host to feed, seeding stays paused.
			if waiting := f.getStatus(t).Waiting; crawledCount != fastCount || waiting > expectedWaiting {
				t.Errorf("%d requests to the later host and %d waiting, expected %d and at most %d",
					crawledCount, waiting, fastCount, expectedWaiting)
			}
			if err := f.frontier.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}
