//go:build unix

package cli

import (
	"strings"
	"syscall"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

// startWorkers starts three workers of one distributed crawl that writes its items to server.
func startWorkers(t *testing.T, site *treeSite, server *servers.RedisServer, args ...string) (workers []crawlerProcess) {
	args = append(args, "--redis", server.URL, "--crawl", "one", "-o", server.URL)
	for range 3 {
		workers = append(workers, site.startCrawler(t, t.TempDir(), args...))
	}
	return workers
}

// requireCompleteCrawl waits for the workers that were not killed, and checks that server has each item once.
func requireCompleteCrawl(t *testing.T, site *treeSite, server *servers.RedisServer, workers []crawlerProcess) {
	t.Helper()
	for _, worker := range workers {
		if worker.ProcessState == nil {
			worker.requireExit(t, 0)
		}
	}
	client := goredis.NewClient(&goredis.Options{Addr: server.Addr})
	items, err := client.LRange(t.Context(), "tree:items", 0, -1).Result()
	requireNoError(t, err)
	requireNoError(t, client.Close())
	assertItems(t, "tree:items", strings.Join(items, "\n"), site.pageCount, 1)
}

func TestDistributedCrawlSurvivesFaults(t *testing.T) {
	t.Parallel()
	for name, injectFault := range map[string]func(*testing.T, *treeSite, crawlerProcess, *servers.RedisServer){
		"killed worker": func(t *testing.T, _ *treeSite, worker crawlerProcess, _ *servers.RedisServer) {
			worker.kill(t)
		},
		"frozen worker": func(t *testing.T, site *treeSite, worker crawlerProcess, _ *servers.RedisServer) {
			unblock := site.blockLastPage()
			requireNoError(t, worker.Process.Signal(syscall.SIGSTOP))
			// The children of the frozen worker's pages are reachable only after its leases have expired.
			site.waitForDistinctPages(t, site.pageCount)
			requireNoError(t, worker.Process.Signal(syscall.SIGCONT))
			unblock()
		},
		"Redis restart": func(_ *testing.T, _ *treeSite, _ crawlerProcess, server *servers.RedisServer) {
			server.Kill()
			server.Start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := startTreeSite(t, 5000, 5*time.Millisecond)
			server := servers.StartRedis(t, "--appendonly", "yes")
			workers := startWorkers(t, site, server,
				"-s", "concurrent_requests=4", "-s", "concurrent_requests_per_domain=12")
			site.waitForRequests(t, 1000)
			injectFault(t, site, workers[0], server)
			requireCompleteCrawl(t, site, server, workers)
			if requestCount := site.getRequestCount(); requestCount >= site.pageCount*101/100 {
				t.Errorf("%d requests for %d pages, expected less than 1%% of repeats", requestCount, site.pageCount)
			}
		})
	}
}

func TestDistributedCrawlSharesDownloadDelay(t *testing.T) {
	t.Parallel()
	const delay = 100 * time.Millisecond
	site := startTreeSite(t, 30, 0)
	server := servers.StartRedis(t)
	startTime := time.Now()
	workers := startWorkers(t, site, server,
		"-s", "download_delay="+delay.String(), "-s", "randomize_download_delay=false")
	requireCompleteCrawl(t, site, server, workers)
	site.Close()
	for i, requestTime := range site.requestTimes {
		if elapsed := requestTime.Sub(startTime); elapsed < time.Duration(i)*delay {
			t.Fatalf("request %d arrived after %v, expected at least %v", i+1, elapsed, time.Duration(i)*delay)
		}
	}
}

func TestDistributedCrawlFailsWhenRedisRestartsEmpty(t *testing.T) {
	t.Parallel()
	site := startTreeSite(t, 300, time.Millisecond)
	server := servers.StartRedis(t)
	unblock := site.blockLastPage()
	worker := site.startCrawler(t, t.TempDir(), "--redis", server.URL)
	site.waitForRequests(t, 100)
	server.Kill()
	server.Start()
	unblock()
	worker.requireExit(t, 1, "empty")
}
