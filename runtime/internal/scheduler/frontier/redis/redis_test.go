package redis

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/frontiertest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

func TestMain(m *testing.M) {
	logging.Disable()
	m.Run()
}

func newOpener(url string) frontiertest.Opener {
	return func(options frontier.Options) (frontier.Frontier, error) {
		return Open(context.Background(), url, options)
	}
}

func openClient(t testing.TB, url string) goredis.UniversalClient {
	client := assert.RequireValue(redisurl.Open(url))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func unwrapWorker(w frontiertest.Worker) *worker { return w.Frontier.(*worker) }

// expireWorker stops the heartbeat of w, expires it, and makes other requeue its leases.
func expireWorker(w, other frontiertest.Worker) {
	f, ctx := unwrapWorker(w), w.T.Context()
	f.stopBackground()
	f.background.Wait()
	assert.RequireValue(f.client.ZAdd(ctx, f.crawlKey+":workers", goredis.Z{Member: f.workerID}).Result())
	assert.RequireValue(unwrapWorker(other).callScript(ctx, "heartbeat", time.Hour.Milliseconds(), 0).Result())
}

func TestConformance(t *testing.T) {
	t.Run("Redis", func(t *testing.T) { testConformance(t, servers.StartRedis(t).URL) })
	t.Run("Valkey", func(t *testing.T) { testConformance(t, servers.StartValkey(t).URL) })
}

func testConformance(t *testing.T, url string) {
	newStore := func(t *testing.T) frontiertest.Opener {
		assert.RequireValue(openClient(t, url).FlushAll(t.Context()).Result())
		return newOpener(url)
	}
	frontiertest.RunSuite(t, newStore)
	frontiertest.RunDurableSuite(t, newStore)
}

func TestLeasesExpireWithoutHeartbeat(t *testing.T) {
	url := servers.StartRedis(t, "--notify-keyspace-events", "Kz").URL
	defaultTTL := LeaseTTL
	LeaseTTL = time.Second
	defer func() { LeaseTTL = defaultTTL }()
	open := newOpener(url)
	frozen, live := open.StartWorker(t, frontiertest.NewOptions()), open.StartWorker(t, frontiertest.NewOptions())
	workerEvents := openClient(t, url).Subscribe(t.Context(), "__keyspace@0__:"+unwrapWorker(live).crawlKey+":workers")
	defer func() { _ = workerEvents.Close() }()
	assert.RequireValue(workerEvents.Receive(t.Context())) // the confirmation
	frozen.AddURLs("a/1", "a/2")
	lost, kept := frozen.LeaseRequests(1)[0], live.LeaseRequests(1)[0]
	lock, key := assert.RequireValue(frozen.TryLock(t.Context(), "seeds")), frontiertest.NewKey(frontier.DedupeKey, "x")
	frozen.AssertClaims(lost.ID, []bool{true}, key)
	unwrapWorker(frozen).stopBackground()
	unwrapWorker(frozen).background.Wait()
	for event := ""; event != "zrem"; {
		event = assert.RequireValue(workerEvents.ReceiveMessage(t.Context())).Payload
	}

	requeued := live.LeaseRequests(9)
	assert.Equal(t, frontiertest.ListURLs(requeued), []string{"a/1"}, "returned")
	live.AssertClaims(requeued[0].ID, []bool{true}, key)
	frozen.AssertClaims(lost.ID, []bool{false}, frontiertest.NewKey(frontier.DedupeKey, "y"))
	assert.Equal(t, assert.RequireValue(frozen.Commit(t.Context(), []frontier.Change{
		{
			Lease: lost.ID, NewRequests: frontiertest.NewRequests("a/3"),
			Rows: []frontier.Row{{Key: "shop:items", JSON: []byte("1")}},
		}, {Lease: lock},
	})), []int{0, 1}, "lost")
	assert.Equal(t, openClient(t, url).LLen(t.Context(), "shop:items").Val(), 0, "rows")
	live.CommitChanges(frontier.Change{Lease: kept.ID},
		frontier.Change{Lease: assert.RequireValue(live.TryLock(t.Context(), "seeds"))})

	frozen.AddURLs("a/3")
	assert.Equal(t, frozen.DrainQueue(), []string{"a/3"}, "the expired worker continues")
}

func TestOnlyTheCrashingRequestFails(t *testing.T) {
	open := newOpener(servers.StartRedis(t).URL)
	observer := open.StartWorker(t, frontiertest.NewOptions())
	observer.AddURLs("a/1", "a/crash", "a/2", "a/3")
	deathCount := 0
	for !observer.IsIdle() {
		w := open.StartWorker(t, frontiertest.NewOptions())
		var changes []frontier.Change
		for _, lease := range w.LeaseRequests(9) {
			if lease.Request.URL == "http://a/crash" {
				expireWorker(w, observer)
				deathCount++
			}
			changes = append(changes, frontier.Change{Lease: lease.ID, Counters: map[string]int64{"pages": 1}})
		}
		assert.RequireValue(w.Commit(t.Context(), changes))
		w.CloseFrontier()
	}
	status := observer.GetStatus()
	assert.Equal(t, []int64{int64(deathCount), status.Failed, status.Counters["pages"]}, []int64{4, 1, 3},
		"deaths, failed, pages")
}

func assertCrawledOnce(t *testing.T, w frontiertest.Worker, pageCount int64) {
	t.Helper()
	counters := w.GetStatus().Counters
	assert.Equal(t, []int64{counters["pages"], counters[frontier.CounterQueued], counters["keys"]},
		[]int64{pageCount, pageCount, pageCount / 10}, "pages, queued, keys")
}

func TestCallsAreIdempotent(t *testing.T) {
	var replyCount atomic.Int64
	proxy := servers.StartProxy(t, servers.StartRedis(t).Addr, func([]byte) bool { return replyCount.Add(1)%17 == 0 })
	workers := startThreeWorkers(t, "redis://"+proxy.Addr)
	frontiertest.CrawlSyntheticSite(500, workers...)
	assertCrawledOnce(t, workers[0], 500)
}

func TestPushSeedsIsIdempotent(t *testing.T) {
	server := servers.StartRedis(t)
	var isDropped atomic.Bool
	proxy := servers.StartProxy(t, server.Addr,
		func(reply []byte) bool { return string(reply) == ":2\r\n" && !isDropped.Swap(true) })
	queue := assert.RequireValue(OpenQueue("redis://"+proxy.Addr, Selection{Spider: "shop"}))
	defer func() { _ = queue.Close() }()
	for range 2 {
		assert.Equal(t, assert.RequireValue(queue.PushSeeds(t.Context(), []string{"a", "b"})), 2, "added seeds")
	}
	assert.Equal(t, isDropped.Load(), true, "a reply was dropped")
	assert.Equal(t, openClient(t, server.URL).LRange(t.Context(), "shop:start_urls", 0, -1).Val(),
		[]string{"a", "b", "a", "b"})
}

func TestCrawlSurvivesRedisRestart(t *testing.T) {
	server := servers.StartRedis(t, "--appendonly", "yes")
	var replyCount atomic.Int64
	hasProgress := make(chan struct{})
	proxy := servers.StartProxy(t, server.Addr, func([]byte) bool {
		if replyCount.Add(1) == 500 { // of more than 5,000
			close(hasProgress)
		}
		return false
	})
	workers := startThreeWorkers(t, "redis://"+proxy.Addr)
	var crawling sync.WaitGroup
	crawling.Go(func() { frontiertest.CrawlSyntheticSite(5000, workers...) })
	<-hasProgress
	server.Kill()
	server.Start()
	crawling.Wait()
	assertCrawledOnce(t, workers[0], 5000)
	for _, w := range workers {
		w.CloseFrontier()
	}
}

func TestRedisDataLoss(t *testing.T) {
	server := servers.StartRedis(t)
	w := newOpener(server.URL).StartWorker(t, frontiertest.NewOptions())
	w.AddURLs("a/1")
	lease := w.LeaseRequests(1)[0]
	assert.RequireValue(openClient(t, server.URL).Save(t.Context()).Result())
	w.CommitChanges(frontier.Change{Lease: lease.ID, NewRequests: frontiertest.NewRequests("a/2")})
	server.Kill()
	server.Start()
	w.CommitChanges()
	requeued := w.LeaseRequests(9)
	assert.Equal(t, frontiertest.ListURLs(requeued), []string{"a/1"}, "after a rollback")
	w.CommitChanges(frontier.Change{Lease: requeued[0].ID, NewRequests: frontiertest.NewRequests("a/2")})
	assert.Equal(t, w.DrainQueue(), []string{"a/2"}, "its links")

	assert.RequireValue(openClient(t, server.URL).FlushAll(t.Context()).Result())
	newOpener(server.URL).StartWorker(t, frontiertest.NewOptions()).CloseFrontier()
	_, err := w.Lease(t.Context(), frontier.LeaseRequest{})
	assert.ErrorContains(t, err, "restarted empty")
	w.CloseFrontier()
}

func TestCrawlSelection(t *testing.T) {
	url := servers.StartRedis(t).URL
	open, withID, other := newOpener(url), frontiertest.NewOptions(), frontiertest.NewOptions()
	withID.CrawlID, other.Schema.Params["base"] = "monday", "b"
	w := open.StartWorker(t, withID)
	w.AddURLs("a/1")
	assert.Equal(t, open.StartWorker(t, frontiertest.NewOptions()).DrainQueue(), nil, "without the ID")
	assert.Equal(t, open.StartWorker(t, other).GetStatus().Resumed, false, "with other params")
	assert.Equal(t, open.StartWorker(t, withID).DrainQueue(), []string{"a/1"}, "with the ID")
	w.FinishAndClose(3)
	status := open.StartWorker(t, withID).GetStatus()
	assert.Equal(t, []any{status.Finished, status.Exit}, []any{true, 3}, "a late worker")

	assert.RequireValue(openClient(t, url).HSet(t.Context(), unwrapWorker(w).crawlKey, "format", 2).Result())
	_, err := open(withID)
	assert.ErrorContains(t, err, "has format 2")
}

func TestPersistSeenExemptsSeeds(t *testing.T) {
	open, options := newOpener(servers.StartRedis(t).URL), frontiertest.NewOptions()
	options.PersistSeen = true
	for run, expected := range [][]string{{"a/1", "a/new0"}, {"a/new1"}} {
		w := open.StartWorker(t, options)
		seeds := frontiertest.NewRequests("a/", "a/")
		seeds[0].Kind, seeds[1].Kind = request.KindStart, request.KindStart
		w.CommitChanges(frontier.Change{NewRequests: seeds})
		leases := w.LeaseRequests(9)
		assert.Equal(t, frontiertest.ListURLs(leases), []string{"a/"}, "seeds")
		w.AssertClaims(leases[0].ID, []bool{true},
			frontier.Key{Kind: frontier.FinalURLKey, Hash: seeds[0].Fingerprint()})
		w.CommitChanges(frontier.Change{
			Lease:       leases[0].ID,
			NewRequests: frontiertest.NewRequests("a/1", fmt.Sprint("a/new", run)),
		})
		assert.Equal(t, w.DrainQueue(), expected, "links")
		w.FinishAndClose(0)
	}
}

func TestRowsAreCommittedAtomically(t *testing.T) {
	url := servers.StartRedis(t).URL
	w, client := newOpener(url).StartWorker(t, frontiertest.NewOptions()), openClient(t, url)
	rows := []frontier.Row{{Key: "out", JSON: []byte("1")}, {Key: "out", JSON: []byte("2")}}
	w.CommitChanges(frontier.Change{Rows: rows})
	assert.RequireValue(client.Set(t.Context(), "text", "x", 0).Result())
	_, err := w.Commit(t.Context(), []frontier.Change{{
		NewRequests: frontiertest.NewRequests("a/1"),
		Rows:        append(rows, frontier.Row{Key: "text"}),
	}})
	assert.ErrorContains(t, err, "text holds a string")
	assert.Equal(t, client.LRange(t.Context(), "out", 0, -1).Val(), []string{"1", "2"}, "rows")
	assert.Equal(t, w.DrainQueue(), nil, "queued")
}

func parseSeed(seed []byte) ([]*request.Request, error) {
	if seed[0] == '{' {
		return nil, errors.New("bad JSON")
	}
	requests := frontiertest.NewRequests(string(seed))
	requests[0].DontFilter = true
	return requests, nil
}

func TestSeedQueues(t *testing.T) {
	url, ctx := servers.StartRedis(t).URL, t.Context()
	w, client := newOpener(url).StartWorker(t, frontiertest.NewOptions()), openClient(t, url)
	client.RPush(ctx, "list", "a/1", "{bad", "a/2")
	client.SAdd(ctx, "set", "a/1", "{bad")
	client.ZAdd(ctx, "zset", goredis.Z{Score: 1, Member: "a/1"}, goredis.Z{Score: 2, Member: "a/2"},
		goredis.Z{Member: "{bad"})
	_, err := unwrapWorker(w).ConsumeSeeds(ctx, "set", "list", parseSeed)
	assert.ErrorContains(t, err, "holds a set, not a list")
	for key, expected := range map[string][]string{"list": {"a/1", "a/2"}, "set": {"a/1"}, "zset": {"a/2", "a/1"}} {
		assert.RequireValue(unwrapWorker(w).ConsumeSeeds(ctx, key, "", parseSeed))
		assert.Equal(t, w.DrainQueue(), expected, key)
		assert.Equal(t, client.LRange(ctx, "{"+key+"}:malformed", 0, -1).Val(), []string{"{bad"}, "malformed seeds")
		assert.Equal(t, assert.RequireValue(unwrapWorker(w).ConsumeSeeds(ctx, key, key, parseSeed)), 0,
			"remaining seeds")
	}
	assert.Equal(t, w.GetStatus().Counters[frontier.CounterMalformedSeeds], 3, "malformed")
	assert.Equal(t, w.IsIdle(), true, "idle")
}

func TestSeedsAreCommittedOnceAcrossCrashes(t *testing.T) {
	url, ctx := servers.StartRedis(t).URL, t.Context()
	crashing := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	w := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	client := openClient(t, url)
	client.RPush(ctx, "seeds", "a/1")
	taken := unwrapWorker(w).buildSeedKeys("seeds")[1]
	var batch []string
	assert.RequireValue(unwrapWorker(crashing).ConsumeSeeds(ctx, "seeds", "",
		func(seed []byte) ([]*request.Request, error) {
			batch = client.LRange(ctx, taken, 0, -1).Val()
			expireWorker(crashing, w)
			return parseSeed(seed)
		}))
	assert.RequireValue(unwrapWorker(w).ConsumeSeeds(ctx, "seeds", "", parseSeed))
	assert.Equal(t, w.DrainQueue(), []string{"a/1"}, "after a crash before the commit")

	client.RPush(ctx, taken, batch)
	assert.RequireValue(unwrapWorker(w).ConsumeSeeds(ctx, "seeds", "", parseSeed))
	assert.Equal(t, w.DrainQueue(), nil, "after a crash past the commit")
	assert.Equal(t, client.Exists(ctx, taken).Val(), 0, "batches left")
}

// BenchmarkPage reports the Redis CPU time of a page with a final URL claim and one new link, and the memory that
// its fingerprint occupies afterwards.
func BenchmarkPage(b *testing.B) {
	url, ctx := servers.StartRedis(b).URL, b.Context()
	w, client := newOpener(url).StartWorker(b, frontiertest.NewOptions()), openClient(b, url).(*goredis.Client)
	readUsage := func() (seconds, bytes float64) {
		info := client.InfoMap(ctx)
		readMetric := func(section, name string) float64 {
			return assert.RequireValue(strconv.ParseFloat(info.Item(section, name), 64))
		}
		seconds = readMetric("CPU", "used_cpu_user") + readMetric("CPU", "used_cpu_sys")
		return seconds, readMetric("Memory", "used_memory")
	}
	next := 0
	newLink := func() []*request.Request {
		next++
		return frontiertest.NewRequests(fmt.Sprintf("shop%d.test/catalogue/product-%d.html", next%4, next))
	}
	for range 32 {
		w.CommitChanges(frontier.Change{NewRequests: newLink()})
	}
	seconds, bytes := readUsage()
	for pageCount := 0; pageCount < b.N; {
		var changes []frontier.Change
		var claiming sync.WaitGroup
		for _, lease := range w.LeaseRequests(32) {
			claiming.Go(func() {
				assert.RequireValue(w.ClaimKeys(ctx, lease.ID, []frontier.Key{{Hash: lease.Request.Fingerprint()}}))
			})
			changes = append(changes,
				frontier.Change{
					Lease: lease.ID, NewRequests: newLink(),
					Counters: map[string]int64{"pages": 1, "items": 1},
				})
		}
		claiming.Wait()
		w.CommitChanges(changes...)
		pageCount += len(changes)
	}
	secondsAfter, bytesAfter := readUsage()
	b.ReportMetric((secondsAfter-seconds)*1e6/float64(b.N), "redis-µs/page")
	b.ReportMetric((bytesAfter-bytes)/float64(b.N), "redis-B/page")
}

func TestLeaseReportsRecordRevision(t *testing.T) {
	url := servers.StartRedis(t).URL
	w := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	other := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	getRevision := func() int64 {
		limits := frontier.LeaseRequest{MaxTotal: 1, DefaultHostCapacity: 1}
		return assert.RequireValue(w.Lease(t.Context(), limits)).RecordRevision
	}
	before := getRevision()
	other.AddURLs("a/1")
	assert.Equal(t, getRevision(), before, "with no record written")
	other.CommitChanges(frontier.Change{Records: []frontier.Record{{Name: "session", Value: []byte("x")}}})
	assert.Equal(t, getRevision() != before, true, "changed")
}
