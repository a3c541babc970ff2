package redis

import (
	"fmt"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/frontiertest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

func sendHeartbeat(w frontiertest.Worker) error {
	return unwrapWorker(w).callScript(w.T.Context(), "heartbeat", time.Hour.Milliseconds(), 0).Err()
}

// assertNewCrawlIsClean crawls two URLs, one of which the previous crawl also had.
func assertNewCrawlIsClean(t *testing.T, url string) {
	t.Helper()
	w := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	w.AddURLs("a/1", "a/9")
	assert.Equal(t, w.DrainQueue(), []string{"a/1", "a/9"}, "the new crawl")
	assert.Equal(t, w.IsIdle(), true, "idle")
	w.FinishAndClose(0)
}

func TestDeletedKeysEndTheCrawl(t *testing.T) {
	url, ctx := servers.StartRedis(t).URL, t.Context()
	client := openClient(t, url)
	for _, suffix := range []string{":queue:*", ":hosts", ":held:*", ":failed", ":later"} {
		assert.NoError(t, client.FlushAll(ctx).Err())
		w := newOpener(url).StartWorker(t, frontiertest.NewOptions())
		w.AddURLs("a/1", "a/2", "a/3", "a/4")
		leases := w.LeaseRequests(3)
		w.CommitChanges(frontier.Change{Lease: leases[0].ID, Outcome: frontier.Fail})
		if suffix == ":later" {
			w.CommitChanges(frontier.Change{Lease: leases[1].ID, Outcome: frontier.Requeue, RequeueDelay: time.Hour})
		}
		assert.NoError(t, sendHeartbeat(w))
		assert.NoError(t, client.Del(ctx, client.Keys(ctx, unwrapWorker(w).crawlKey+suffix).Val()...).Err())
		_, _ = w.Lease(ctx, frontier.LeaseRequest{MaxTotal: 9, DefaultHostCapacity: 9}) // may follow a heartbeat

		assert.ErrorContains(t, sendHeartbeat(w), "evicted or deleted")
		_, err := w.Lease(ctx, frontier.LeaseRequest{})
		assert.ErrorContains(t, err, "spidergen queue clear")
		w.CloseFrontier()
		_, err = newOpener(url)(frontiertest.NewOptions())
		assert.ErrorContains(t, err, "evicted or deleted")

		queue := assert.RequireValue(OpenQueue(url, Selection{Spider: "shop"}))
		assert.NoError(t, queue.Clear(ctx, false))
		assert.NoError(t, queue.Close())
		assertNewCrawlIsClean(t, url)
	}
}

func TestNewCrawlInheritsNothingFromOneWhoseHashWasDeleted(t *testing.T) {
	url := servers.StartRedis(t).URL
	w := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	w.AddURLs("a/1", "a/2")
	w.CloseFrontier()
	assert.NoError(t, openClient(t, url).Del(t.Context(), unwrapWorker(w).crawlKey).Err())
	assertNewCrawlIsClean(t, url)
}

// fillMemory writes three times the server's maxmemory of 4 MB, as another client.
func fillMemory(t *testing.T, client goredis.UniversalClient, ttl time.Duration) {
	for i := range 120 {
		assert.NoError(t, client.Set(t.Context(), fmt.Sprint("cache:", i), strings.Repeat("x", 100_000), ttl).Err())
	}
}

func TestEvictionEndsTheCrawl(t *testing.T) {
	url := servers.StartRedis(t, "--maxmemory", "4mb", "--maxmemory-policy", "allkeys-lfu").URL
	client := openClient(t, url)
	fillMemory(t, client, 0)
	assert.NoError(t, client.FlushAll(t.Context()).Err())
	w := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	assert.Equal(t, w.IsIdle(), true, "evictions before the crawl are ignored")
	for range 1000 { // makes the crawl's hash the last key to be evicted
		client.HLen(t.Context(), unwrapWorker(w).crawlKey)
	}
	fillMemory(t, client, 0)
	_, err := w.Lease(t.Context(), frontier.LeaseRequest{})
	assert.ErrorContains(t, err, "Redis evicted keys during the crawl under maxmemory-policy allkeys-lfu")
}

func TestVolatilePolicyEvictsNothingOfTheCrawl(t *testing.T) {
	url, ctx := servers.StartRedis(t, "--maxmemory", "4mb", "--maxmemory-policy", "volatile-ttl").URL, t.Context()
	w, client := newOpener(url).StartWorker(t, frontiertest.NewOptions()), openClient(t, url)
	assert.NoError(t, unwrapWorker(w).PauseHost(ctx, "a", time.Hour))
	assert.NoError(t, unwrapWorker(w).PauseHost(ctx, "idle", 0))
	prefix := unwrapWorker(w).crawlKey
	client.ZAdd(ctx, prefix+":gates", goredis.Z{Member: prefix + ":gate:idle"}) // as two minutes later
	fillMemory(t, client, 24*time.Hour)
	assert.NoError(t, sendHeartbeat(w))
	assert.Equal(t, client.Keys(ctx, prefix+":gate:*").Val(), []string{prefix + ":gate:a"})

	assert.NoError(t, client.ConfigSet(ctx, "maxmemory", "0").Err())
	w.FinishAndClose(0)
	assert.Equal(t, client.TTL(ctx, prefix+":gate:a").Val() > time.Hour, true, "the pause has a TTL after the crawl")
}
