package queueadmin

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/jobdir"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/redis"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/frontiertest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

func createJob(t *testing.T) (string, frontiertest.Opener) {
	dir := t.TempDir()
	return dir, func(o frontier.Options) (frontier.Frontier, error) { return jobdir.Open(dir, o) }
}

func startRedis(t *testing.T) (string, frontiertest.Opener) {
	url := servers.StartRedis(t).URL
	return url, func(o frontier.Options) (frontier.Frontier, error) { return redis.Open(t.Context(), url, o) }
}

func openQueue(t *testing.T, target string, params map[string]string) Queue {
	q := assert.RequireValue(Open(t.Context(), target, Options{Spider: "shop", Params: params}))
	t.Cleanup(func() { _ = q.Close() })
	return q
}

func TestStatusFailedRetryClear(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T) (string, frontiertest.Opener){
		"job":   createJob,
		"redis": startRedis,
	} {
		t.Run(name, func(t *testing.T) {
			target, open := newStore(t)
			ctx, incremental := t.Context(), frontiertest.NewKey(frontier.IncrementalKey, "x")
			w := open.StartWorker(t, frontiertest.NewOptions())
			w.AddURLs("a/good", "a/bad", "a/later")
			leases := w.LeaseRequests(2)
			w.AssertClaims(leases[0].ID, []bool{true}, incremental)
			w.CommitChanges(frontier.Change{Lease: leases[0].ID},
				frontier.Change{Lease: leases[1].ID, Outcome: frontier.Fail, FailureReason: "status 500"})

			q := openQueue(t, target, nil)
			status := assert.RequireValue(q.Status(ctx))
			assert.Equal(t, []int64{status.Waiting, status.Failed, status.Counters[frontier.CounterQueued]},
				[]int64{1, 1, 3}, "waiting, failed, queued")
			var failed []string
			for failure, err := range q.ListFailed(ctx) {
				failed = append(failed, assert.RequireValue(failure, err).Request.URL, failure.Reason)
			}
			assert.Equal(t, failed, []string{"http://a/bad", "status 500"}, "failed")
			assert.Equal(t, q.Clear(ctx, false) != nil, true, "clearing a running crawl fails")
			w.DrainQueue()
			w.FinishAndClose(3)

			assert.Equal(t, assert.RequireValue(q.RetryFailed(ctx)), 1, "retried")
			w = open.StartWorker(t, frontiertest.NewOptions())
			assert.Equal(t, frontiertest.ListURLs(w.LeaseRequests(9)), []string{"a/bad"}, "waiting again")
			w.CloseFrontier()

			for _, includeIncrementalKeys := range []bool{false, true} {
				assert.NoError(t, q.Clear(ctx, includeIncrementalKeys))
				w = open.StartWorker(t, frontiertest.NewOptions())
				assert.Equal(t, w.GetStatus().Resumed, false, "resumed")
				w.AddURLs("a/good")
				leases = w.LeaseRequests(9)
				assert.Equal(t, frontiertest.ListURLs(leases), []string{"a/good"}, "after clearing")
				w.AssertClaims(leases[0].ID, []bool{includeIncrementalKeys}, incremental)
				w.CloseFrontier()
			}
		})
	}
}

func TestPushToJob(t *testing.T) {
	dir, open := createJob(t)
	_, err := Open(t.Context(), dir, Options{})
	assert.ErrorContains(t, err, "not a job directory")
	open.StartWorker(t, frontiertest.NewOptions()).FinishAndClose(0)
	q := openQueue(t, dir, nil)
	_, err = q.PushSeeds(t.Context(), []string{"http://a/0", "file:///x"})
	assert.ErrorContains(t, err, "seed 2 is not an http or https URL")
	assert.Equal(t, assert.RequireValue(q.PushSeeds(t.Context(), []string{"http://A/1", "http://a/1", "http://a/2"})),
		2, "added")
	assert.Equal(t, open.StartWorker(t, frontiertest.NewOptions()).DrainQueue(), []string{"a/1", "a/2"}, "waiting")
}

func TestPushAndSelectCrawlOnRedis(t *testing.T) {
	url, open := startRedis(t)
	q, ctx := openQueue(t, url, nil), t.Context()
	_, err := q.Status(ctx)
	assert.ErrorContains(t, err, "no crawl of the spider")
	assert.Equal(t, assert.RequireValue(q.PushSeeds(ctx, []string{"a/1", "a/2"})), 2, "added")
	w := open.StartWorker(t, frontiertest.NewOptions())
	assert.RequireValue(w.Frontier.(frontier.Distributed).ConsumeSeeds(ctx, "shop:start_urls", "",
		func(seed []byte) ([]*request.Request, error) {
			return frontiertest.NewRequests(string(seed)), nil
		}))

	other := frontiertest.NewOptions()
	other.Schema.Params["base"] = "b"
	open.StartWorker(t, other)
	_, err = q.Status(ctx)
	assert.ErrorContains(t, err, `{"base":"a"}, {"base":"b"}`)
	assert.Equal(t, assert.RequireValue(openQueue(t, url, map[string]string{"base": "a"}).Status(ctx)).Waiting, 2,
		"waiting")
}
