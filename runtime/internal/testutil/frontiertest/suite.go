package frontiertest

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

// Opener opens a frontier, always on the same store.
type Opener func(frontier.Options) (frontier.Frontier, error)

// StartWorker opens a frontier, which is closed at the latest when the test ends.
func (open Opener) StartWorker(t testing.TB, options frontier.Options) Worker {
	t.Helper()
	f, err := open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return Worker{f, t}
}

// RunSuite runs the tests for every frontier. newStore must return the Opener of an empty store.
func RunSuite(t *testing.T, newStore func(*testing.T) Opener) {
	for name, test := range map[string]func(*testing.T, Worker){
		"duplicates": testDuplicates, "hosts": testHostCapacity, "outcomes": testOutcomes, "claims": testClaims,
		"final URL keys":    testFinalURLKeys,
		"locks and records": testLocksAndRecords, "tasks": testTaskCounts, "concurrent crawl": testConcurrentCrawl,
	} {
		t.Run(name, func(t *testing.T) { test(t, newStore(t).StartWorker(t, NewOptions())) })
	}
	t.Run("logs", func(t *testing.T) { testLogs(t, newStore(t)) })
	for lifo, expected := range map[bool][]string{
		false: {"b/high", "a/1", "b/2", "a/3", "a/low"},
		true:  {"b/high", "a/3", "b/2", "a/1", "a/low"},
	} {
		t.Run(fmt.Sprint("order with LIFO ", lifo), func(t *testing.T) {
			options := NewOptions()
			options.LIFO = lifo
			w := newStore(t).StartWorker(t, options)
			requests := NewRequests("a/low", "a/1", "b/2", "b/high", "a/3")
			requests[0].Priority, requests[3].Priority = -1, 5
			w.CommitChanges(frontier.Change{NewRequests: requests})
			assert.Equal(t, w.DrainQueue(), expected, "order")
		})
	}
}

func testDuplicates(t *testing.T, w Worker) {
	w.AddURLs("a/?x=1&y=2", "a/?y=2&x=1")
	assert.Equal(t, w.DrainQueue(), []string{"a/?x=1&y=2"}, "first")
	repeated := NewRequests("a/?x=1&y=2#f", "a/?x=1&y=2", "a/?x=1&y=2", "a/?x=1&y=2", "a/new")
	assert.Equal(t, w.IsKnownDuplicate(repeated[0].Fingerprint()), true, "seen URL is known")
	assert.Equal(t, w.IsKnownDuplicate(repeated[4].Fingerprint()), false, "new URL is known")
	repeated[1].DontFilter, repeated[2].IsLogin, repeated[3].Page = true, true, "q"
	w.CommitChanges(frontier.Change{NewRequests: repeated[:4], Counters: map[string]int64{"bytes": 1 << 40}})
	assert.Equal(t, w.GetStatus().Counters,
		map[string]int64{frontier.CounterQueued: 4, frontier.CounterDuplicates: 2, "bytes": 1 << 40}, "counters")
	assert.Equal(t, w.GetStatus().Waiting, 3, "waiting")
}

func testHostCapacity(t *testing.T, w Worker) {
	w.AddURLs("slow/1", "slow/2", "a/1", "a/2", "a/3", "b/1", "b/2")
	for _, c := range []struct {
		limits   frontier.LeaseRequest
		expected []string
	}{
		{
			frontier.LeaseRequest{MaxTotal: 9, DefaultHostCapacity: 2, HostCapacity: map[string]int{"slow": 0, "b": 1}},
			[]string{"a/1", "a/2", "b/1"},
		},
		{frontier.LeaseRequest{MaxTotal: 1, HostCapacity: map[string]int{"b": 5}}, []string{"b/2"}},
		{frontier.LeaseRequest{MaxTotal: 1, DefaultHostCapacity: 9}, []string{"slow/1"}},
		{frontier.LeaseRequest{MaxTotal: 9, DefaultHostCapacity: 9}, []string{"slow/2", "a/3"}},
	} {
		assert.Equal(t, ListURLs(assert.RequireValue(w.Lease(t.Context(), c.limits)).Leases), c.expected, "leases")
	}
}

func testOutcomes(t *testing.T, w Worker) {
	assert.Equal(t, w.IsIdle(), true, "idle when empty")
	original := &request.Request{Page: "p", URL: "http://a/1", Body: []byte{0, 255}, With: []byte(`{"n":1}`), Depth: 4}
	w.CommitChanges(frontier.Change{NewRequests: append([]*request.Request{original},
		NewRequests("a/2", "a/3", "a/4")...)})
	leases := w.LeaseRequests(4)
	assert.Equal(t, leases[0].Request, original, "request")
	assert.Equal(t, w.IsIdle(), false, "idle with leases")
	assert.Equal(t, assert.RequireValue(w.Finish(t.Context(), 3)), 3, "early finish")

	retry := *leases[0].Request
	retry.Attempts = 2
	start := time.Now()
	w.CommitChanges(
		frontier.Change{
			Lease: leases[0].ID, Outcome: frontier.Requeue, Request: &retry,
			RequeueDelay: 50 * time.Millisecond,
		},
		frontier.Change{Lease: leases[1].ID, Outcome: frontier.Fail, FailureReason: "500"},
		frontier.Change{Lease: leases[2].ID, Outcome: frontier.Requeue, RequeueDelay: time.Hour},
		frontier.Change{Lease: leases[3].ID, Outcome: frontier.KeepLease},
	)
	status := w.GetStatus()
	assert.Equal(t, []int64{status.Waiting, status.Leased, status.Failed}, []int64{2, 1, 1}, "waiting, leased, failed")
	assert.Equal(t, status.Finished, false, "finished")

	var result frontier.LeaseResult
	for len(result.Leases) == 0 {
		time.Sleep(result.PollAfter)
		result = assert.RequireValue(w.Lease(t.Context(), frontier.LeaseRequest{MaxTotal: 9, DefaultHostCapacity: 9}))
		assert.Equal(t, result.PollAfter > 0, true, "PollAfter is set")
	}
	assert.Equal(t, time.Since(start) >= 49*time.Millisecond, true, "waited")
	assert.Equal(t, result.Leases[0].Request, &retry, "requeued request")
	assert.Equal(t, result.WaitingCount, 1, "still waiting")

	lost := assert.RequireValue(w.Commit(t.Context(), []frontier.Change{
		{Lease: leases[1].ID, NewRequests: NewRequests("a/never"), Counters: map[string]int64{"never": 1}},
		{Lease: leases[3].ID, NewRequests: NewRequests("a/5")},
	}))
	assert.Equal(t, lost, []int{0}, "lost")
	assert.Equal(t, w.GetStatus().Counters["never"], 0, "counter of a lost change")
	assert.Equal(t, w.DrainQueue(), []string{"a/5"}, "remaining requests")
}

func testClaims(t *testing.T, w Worker) {
	w.AddURLs("a/1", "a/2", "a/3")
	leases := w.LeaseRequests(3)
	one, two, three := leases[0].ID, leases[1].ID, leases[2].ID
	x, y := NewKey(frontier.DedupeKey, "x"), NewKey(frontier.DedupeKey, "y")
	incremental := NewKey(frontier.IncrementalKey, "x")
	w.AssertClaims(one, []bool{true, false, true}, x, x, incremental)
	w.AssertClaims(one, []bool{false}, x)
	w.AssertClaims(two, []bool{false, true}, x, y)

	w.CommitChanges(frontier.Change{Lease: one, Outcome: frontier.Requeue},
		frontier.Change{Lease: two, ReleasedKeys: []frontier.Key{y}})
	w.AssertClaims(three, []bool{true, true, true}, x, y, incremental)
	w.CommitChanges(frontier.Change{Lease: three})

	changed := incremental
	changed.Digest = 7
	w.AssertClaims(w.LeaseRequests(1)[0].ID, []bool{false, false, false, true}, x, y, incremental, changed)
	_, err := w.ClaimKeys(t.Context(), three, []frontier.Key{x})
	assert.Equal(t, err, frontier.ErrNoLease, "claim by an ended lease")
}

func testFinalURLKeys(t *testing.T, w Worker) {
	w.AddURLs("a/1", "a/2", "a/3")
	leases := w.LeaseRequests(3)
	queued := frontier.Key{Kind: frontier.FinalURLKey, Hash: leases[2].Request.Fingerprint()}
	target := frontier.Key{Kind: frontier.FinalURLKey, Hash: NewRequests("a/target")[0].Fingerprint()}
	w.AssertClaims(leases[0].ID, []bool{true, true}, queued, target)
	w.CommitChanges(frontier.Change{Lease: leases[0].ID, Outcome: frontier.KeepLease})
	w.AssertClaims(leases[1].ID, []bool{false}, target)
	w.CommitChanges(frontier.Change{Lease: leases[0].ID, Outcome: frontier.Fail})
	w.AssertClaims(leases[1].ID, []bool{true, true}, queued, target)
	w.CommitChanges(frontier.Change{Lease: leases[1].ID, NewRequests: NewRequests("a/target")})
	w.AssertClaims(leases[2].ID, []bool{false, false}, queued, target)
	assert.Equal(t, w.DrainQueue(), nil, "link to a committed final URL")
}

func testLocksAndRecords(t *testing.T, w Worker) {
	ctx := t.Context()
	lock := assert.RequireValue(w.TryLock(ctx, "seeds"))
	assert.Equal(t, lock != 0, true, "locked")
	assert.Equal(t, w.IsIdle(), false, "idle with a lock")
	newRecord := func(value string, version int64) frontier.Record {
		return frontier.Record{Name: "r", Value: []byte(value), Version: version}
	}
	for _, c := range []struct{ write, expected frontier.Record }{
		{newRecord("one", 2), newRecord("one", 2)},
		{newRecord("old", 1), newRecord("one", 2)},
		{newRecord("two", 2), newRecord("two", 2)},
		{frontier.Record{Name: "r", Version: 2}, frontier.Record{Name: "r"}},
	} {
		w.CommitChanges(frontier.Change{Lease: lock, Outcome: frontier.KeepLease, Records: []frontier.Record{c.write}})
		assert.Equal(t, assert.RequireValue(w.GetRecord(ctx, "r")), c.expected, "record")
	}
	assert.Equal(t, assert.RequireValue(w.TryLock(ctx, "seeds")), 0, "second lock")
	w.CommitChanges(frontier.Change{Lease: lock})
	assert.Equal(t, w.IsIdle(), true, "idle")
	assert.Equal(t, assert.RequireValue(w.TryLock(ctx, "seeds")) != 0, true, "lock is released")
}

func newTaskRequests(id string, urls ...string) []*request.Request {
	requests := NewRequests(urls...)
	for _, r := range requests {
		r.Task = id
	}
	return requests
}

func testTaskCounts(t *testing.T, w Worker) {
	countRequests := func() []frontier.TaskCounts {
		return assert.RequireValue(w.CountTaskRequests(t.Context(), []string{"1", "2"}))
	}
	w.CommitChanges(frontier.Change{NewRequests: append(newTaskRequests("1", "a/1"), newTaskRequests("2", "a/2")...)})
	leases := w.LeaseRequests(2)
	w.CommitChanges(frontier.Change{Lease: leases[0].ID, NewRequests: newTaskRequests("1", "a/1", "a/2", "a/3")})
	assert.Equal(t, countRequests(), []frontier.TaskCounts{{Open: 2}, {Open: 1}}, "tasks")
	w.CommitChanges(frontier.Change{Lease: leases[1].ID, Outcome: frontier.Fail})
	w.DrainQueue()
	assert.Equal(t, countRequests(), []frontier.TaskCounts{{}, {Failed: 1}}, "tasks")
}

// CrawlSyntheticSite crawls a simulated site of pageCount pages on seven hosts, with all workers concurrently,
// until the frontier is idle. It counts "pages", and "keys" for the first claim of a key that ten pages share.
func CrawlSyntheticSite(pageCount int, workers ...Worker) {
	formatPageURL := func(n int) string { return fmt.Sprintf("h%d/%d", n%pageCount%7, n%pageCount) }
	workers[0].AddURLs(formatPageURL(0))
	var group sync.WaitGroup
	for _, w := range workers {
		group.Go(func() {
			for !w.IsIdle() {
				var changes []frontier.Change
				for _, lease := range w.LeaseRequests(20) {
					var host, n int
					assert.RequireValue(fmt.Sscanf(lease.Request.URL, "http://h%d/%d", &host, &n))
					counters := map[string]int64{"pages": 1}
					keys := []frontier.Key{NewKey(frontier.DedupeKey, fmt.Sprint(n/10))}
					isFirst := assert.RequireValue(w.ClaimKeys(w.T.Context(), lease.ID, keys))
					if isFirst[0] {
						counters["keys"] = 1
					}
					links := NewRequests(formatPageURL(2*n+1), formatPageURL(2*n+2), formatPageURL(n/2))
					changes = append(changes, frontier.Change{Lease: lease.ID, NewRequests: links, Counters: counters})
				}
				if len(changes) == 0 {
					time.Sleep(time.Millisecond)
					continue
				}
				assert.RequireValue(w.Commit(w.T.Context(), changes))
			}
		})
	}
	group.Wait()
}

func testConcurrentCrawl(t *testing.T, w Worker) {
	CrawlSyntheticSite(1000, w, w, w, w)
	assert.Equal(t, w.GetStatus().Counters,
		map[string]int64{
			"pages": 1000, "keys": 100, frontier.CounterQueued: 1000,
			frontier.CounterDuplicates: 2001,
		}, "counters")
	assert.Equal(t, assert.RequireValue(w.Finish(t.Context(), 3)), 3, "exit")
	assert.Equal(t, assert.RequireValue(w.Finish(t.Context(), 0)), 3, "the first exit status is kept")
}
