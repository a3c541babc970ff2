// Package redis is the frontier of a distributed crawl.
//
// There is no coordinator. Every operation is one Lua script call. A worker keeps its leases while it sends
// heartbeats, and each worker requeues the leases of the workers that have expired.
package redis

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// LeaseTTL is how long a worker keeps its leases after its last heartbeat. A worker sends five heartbeats
// in that time. It is a variable so that tests can shorten it before they call Open.
var LeaseTTL = 15 * time.Second

// worker implements [frontier.Distributed].
type worker struct {
	*connection
	options   frontier.Options
	leaseTTL  time.Duration
	isResumed bool

	stopBackground context.CancelFunc
	background     sync.WaitGroup

	leaseMu sync.Mutex // makes lease calls reach Redis in the order of their IDs

	commitMu       sync.Mutex
	commitCount    int64 // commits sent so far
	rollbackMarker int64 // the last value of checkRollback in state.lua

	mu     sync.Mutex
	lastID frontier.LeaseID
	leases map[frontier.LeaseID]*lease

	claims      claimBatch
	seen        seenCache
	hostLimiter hostLimiter
	lastStatus  lastStatus
}

// Open joins or starts the crawl that the spider, the params and options.CrawlID identify. A finished crawl
// without an ID is restarted, and keeps its `only` keys.
func Open(ctx context.Context, redisURL string, options frontier.Options) (frontier.Distributed, error) {
	client, err := redisurl.Open(redisURL)
	if err != nil {
		return nil, err
	}
	w := &worker{
		connection: &connection{
			client: client, workerID: rand.Text()[:16], log: options.Logger(), retryTimeout: initialRetryTimeout,
		},
		options: options, leaseTTL: LeaseTTL, leases: map[frontier.LeaseID]*lease{},
		hostLimiter: hostLimiter{hosts: map[string]*hostQuota{}, wakeup: make(chan struct{}, 1)},
	}
	if err := w.joinCrawl(ctx); err != nil {
		return nil, errors.Join(err, w.leaveCrawl())
	}
	w.warnOfEviction(ctx)
	w.retryTimeout = reconnectTimeout
	ctx, w.stopBackground = context.WithCancel(context.WithoutCancel(ctx))
	w.background.Go(func() { w.sendHeartbeats(ctx) })
	w.background.Go(func() { w.runHostLimiter(ctx) })
	return w, nil
}

// HasUnfinishedCrawl reports whether Redis is reachable and has a crawl that Open would resume.
func HasUnfinishedCrawl(ctx context.Context, redisURL string, options frontier.Options) bool {
	client, err := redisurl.Open(redisURL)
	if err != nil {
		return false
	}
	defer func() { _ = client.Close() }()
	c := &connection{client: client, log: options.Logger()}
	if c.selectCrawlKey(ctx, &options.Schema, options.CrawlID) != nil {
		return false
	}
	stored := client.HGetAll(ctx, c.crawlKey).Val()
	return stored["run"] != "" && stored["exit"] == ""
}

func (w *worker) joinCrawl(ctx context.Context) error {
	o := &w.options
	if err := w.selectCrawlKey(ctx, &o.Schema, o.CrawlID); err != nil {
		return err
	}
	schema, err := json.Marshal(o.Schema)
	if err != nil {
		return err
	}
	since := int64(math.MaxInt64)
	if !o.JoinSince.IsZero() {
		since = o.JoinSince.UnixMilli()
	} else if o.CrawlID != "" {
		since = 0
	}
	for {
		ttl := toMilliseconds(w.leaseTTL)
		reply, err := w.callScript(ctx, "join", ttl, schema, o.LIFO, since, o.RetryFailed, o.PersistSeen).StringSlice()
		if err != nil {
			return err
		}
		w.runID, w.isResumed = reply[1], reply[0] != "created"
		switch reply[0] {
		case "absent":
			return frontier.NewIncompatibleStateError(
				"Redis has no crawl of %s with these params whose failed requests could be retried", o.Schema.Spider)
		case "closing":
			if err := wait.Sleep(ctx, 100*time.Millisecond); err != nil {
				return err
			}
		case "joined":
			return w.resumeCrawl(ctx, reply[2], schema)
		default:
			return nil
		}
	}
}

func (w *worker) resumeCrawl(ctx context.Context, storedSchema string, schema []byte) error {
	var stored frontier.Schema
	if err := json.Unmarshal([]byte(storedSchema), &stored); err != nil {
		return fmt.Errorf("redis: %s: %w", w.crawlKey, err)
	}
	// Every page is checked, because another worker may still queue a request for any of them.
	err := w.options.Schema.Check(stored)
	for _, page := range stored.Pages {
		err = errors.Join(err, w.options.Schema.CheckPage(page))
	}
	if err != nil {
		return fmt.Errorf("%w; use the original spec and params, select another crawl with --crawl, "+
			"or remove it with `spidergen queue clear`", err)
	}
	if err := w.callScript(ctx, "setSchema", schema).Err(); err != nil || !w.options.RetryFailed {
		return err
	}
	_, err = w.retryFailed(ctx)
	return err
}

func (w *worker) warnOfEviction(ctx context.Context) {
	// If an ACL forbids INFO, the result is empty and the check is skipped.
	if info := w.client.Info(ctx, "memory").Val(); strings.Contains(info, "maxmemory_policy:allkeys") {
		w.log.Warn("the crawl will fail if Redis evicts a key; set its maxmemory-policy to noeviction")
	}
}

// sendHeartbeats renews this worker's leases and requeues those of expired workers. It ignores errors, because the
// crawl's next call gets the same one.
func (w *worker) sendHeartbeats(ctx context.Context) {
	for wait.Sleep(ctx, w.leaseTTL/5) == nil {
		ttl := toMilliseconds(w.leaseTTL)
		// A commit may wait for free memory for longer than the TTL. It checks for a rollback itself.
		if !w.commitMu.TryLock() {
			_ = w.callScript(ctx, "heartbeat", ttl, 0)
			continue
		}
		rollbackMarker, err := w.callScript(ctx, "heartbeat", ttl, w.commitCount).Int64()
		if err == nil {
			w.handleRollback(rollbackMarker)
		}
		w.commitMu.Unlock()
	}
}

func (w *worker) handleRollback(rollbackMarker int64) {
	if rollbackMarker != w.rollbackMarker {
		w.rollbackMarker = rollbackMarker
		w.seen.clear()
		w.log.Warn("Redis lost its latest writes, so some pages are fetched again")
	}
}

func (w *worker) GetRecord(ctx context.Context, name string) (frontier.Record, error) {
	reply, err := w.callScript(ctx, "getRecord", name).StringSlice()
	record := frontier.Record{Name: name}
	if err != nil || reply[0] == "" {
		return record, err
	}
	record.Value = []byte(reply[0])
	record.Version, err = strconv.ParseInt(reply[1], 10, 64)
	return record, err
}

func (w *worker) CountTaskRequests(ctx context.Context, ids []string) ([]frontier.TaskCounts, error) {
	args := []any{len(ids)}
	for _, id := range ids {
		args = append(args, id)
	}
	counts, err := w.callScript(ctx, "countTaskRequests", args...).Int64Slice()
	if err != nil {
		return nil, err
	}
	tasks := make([]frontier.TaskCounts, len(ids))
	for i := range tasks {
		tasks[i] = frontier.TaskCounts{Open: counts[2*i], Failed: counts[2*i+1]}
	}
	return tasks, nil
}

func (w *worker) Status(ctx context.Context) (frontier.Status, error) {
	status, err := w.connection.Status(ctx)
	if err == nil {
		w.lastStatus.set(status)
	} else {
		status = w.lastStatus.get()
	}
	status.Resumed = w.isResumed
	return status, err
}

func (w *worker) Finish(ctx context.Context, exit int) (int, error) {
	return w.callScript(ctx, "finish", exit, w.options.PersistSeen).Int()
}

func (w *worker) Close() error {
	w.stopBackground()
	w.background.Wait()
	return w.leaveCrawl()
}

func (w *worker) leaveCrawl() error {
	if w.runID != "" {
		ctx, cancel := context.WithTimeout(context.Background(), initialRetryTimeout)
		defer cancel()
		// On failure, the other workers requeue the leases when they expire.
		_ = w.callScript(ctx, "leave")
	}
	return w.client.Close()
}
