package redis

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/frontiertest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

func startThreeWorkers(t *testing.T, url string) []frontiertest.Worker {
	open := newOpener(url)
	workers := make([]frontiertest.Worker, 3)
	for i := range workers {
		workers[i] = open.StartWorker(t, frontiertest.NewOptions())
	}
	return workers
}

// runDownloads calls download while holding a host slot, from goroutineCount goroutines of each worker.
func runDownloads(
	workers []frontiertest.Worker, goroutineCount, downloadCount, limit int, delay time.Duration, download func(),
) {
	var group sync.WaitGroup
	for i := range goroutineCount * len(workers) {
		w := workers[i%len(workers)]
		group.Go(func() {
			for range downloadCount {
				release := assert.RequireValue(unwrapWorker(w).AcquireHostSlot(w.T.Context(), "a", limit, delay))
				download()
				release()
			}
		})
	}
	group.Wait()
}

func TestHostLimitAppliesAcrossWorkers(t *testing.T) {
	workers := startThreeWorkers(t, servers.StartRedis(t).URL)
	client := unwrapWorker(workers[0]).client
	for _, limit := range []int{1, 4} {
		var inFlightCount atomic.Int64
		runDownloads(workers, 5, 20, limit, 0, func() {
			n := inFlightCount.Add(1)
			if n > int64(limit) {
				t.Errorf("%d downloads in flight, limit is %d", n, limit)
			}
			client.Ping(t.Context()) // takes time, as a download does
			inFlightCount.Add(-1)
		})
	}
}

func TestDelayAppliesAcrossWorkers(t *testing.T) {
	const delay = 30 * time.Millisecond
	workers := startThreeWorkers(t, servers.StartRedis(t).URL)
	var startedCount atomic.Int64
	start := time.Now()
	runDownloads(workers, 2, 3, 8, delay, func() {
		n := startedCount.Add(1) - 1
		if elapsed := time.Since(start); elapsed < time.Duration(n)*delay {
			t.Errorf("%d earlier downloads started within %s", n, elapsed)
		}
	})
}

func TestPauseBlocksOneHostForAllWorkers(t *testing.T) {
	workers := startThreeWorkers(t, servers.StartRedis(t).URL)
	assert.RequireValue(unwrapWorker(workers[0]).AcquireHostSlot(t.Context(), "a", 8, 0))()
	assert.NoError(t, unwrapWorker(workers[0]).PauseHost(t.Context(), "a", time.Hour))
	for _, w := range workers {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
		_, err := unwrapWorker(w).AcquireHostSlot(ctx, "a", 8, 0)
		cancel()
		assert.Equal(t, err, context.DeadlineExceeded, "slot on the paused host")
		assert.RequireValue(unwrapWorker(w).AcquireHostSlot(t.Context(), "b", 8, 0))()
	}
}

func TestExpiredAndBusyWorkersReleaseSlots(t *testing.T) {
	workers := startThreeWorkers(t, servers.StartRedis(t).URL)
	dead, saturating, waiting := workers[0], workers[1], workers[2]
	assert.RequireValue(unwrapWorker(dead).AcquireHostSlot(t.Context(), "a", 1, 0))
	expireWorker(dead, saturating)

	client := unwrapWorker(saturating).client
	var isServed atomic.Bool
	var busy sync.WaitGroup
	releaseFirst := assert.RequireValue(unwrapWorker(saturating).AcquireHostSlot(t.Context(), "a", 1, 0))
	for range 3 {
		busy.Go(func() {
			for !isServed.Load() {
				runDownloads([]frontiertest.Worker{saturating}, 1, 1, 1, 0, func() { client.Ping(t.Context()) })
			}
		})
	}
	releaseFirst()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := unwrapWorker(waiting).AcquireHostSlot(ctx, "a", 1, 0)
	isServed.Store(true)
	waiting.CloseFrontier()
	busy.Wait()
	assert.NoError(t, err)
}

func TestWorkerLeasesItsShareOfEachHostFirst(t *testing.T) {
	url := servers.StartRedis(t).URL
	w := newOpener(url).StartWorker(t, frontiertest.NewOptions())
	newOpener(url).StartWorker(t, frontiertest.NewOptions())
	w.AddURLs("a/1", "a/2", "a/3", "a/4", "a/5", "b/1", "b/2", "b/3")
	leaseURLs := func(n int) []string {
		limits := frontier.LeaseRequest{MaxTotal: n, DefaultHostCapacity: 4}
		return frontiertest.ListURLs(assert.RequireValue(w.Lease(t.Context(), limits)).Leases)
	}
	assert.Equal(t, leaseURLs(4), []string{"a/1", "a/2", "b/1", "b/2"}, "with enough hosts")
	assert.Equal(t, leaseURLs(4), []string{"a/3", "a/4", "b/3", "a/5"}, "with too few hosts")
}
