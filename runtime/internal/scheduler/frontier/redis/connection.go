package redis

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

var (
	//go:embed lua/state.lua
	stateLua string
	//go:embed lua/lease.lua
	leaseLua string
	//go:embed lua/staging.lua
	stagingLua string
	//go:embed lua/host_limiter.lua
	hostLimiterLua string
	//go:embed lua/integrity.lua
	integrityLua string
	//go:embed lua/lifecycle.lua
	lifecycleLua string
	//go:embed lua/seeds.lua
	seedsLua string

	crawlScript = sync.OnceValue(func() *goredis.Script {
		// The script builds its keys from one hash tag, which Dragonfly allows only with this comment.
		const flags = "--!df flags=allow-undeclared-keys\n"
		return goredis.NewScript(flags + stateLua + leaseLua + stagingLua + hostLimiterLua + integrityLua + lifecycleLua)
	})
	seedsScript = sync.OnceValue(func() *goredis.Script { return goredis.NewScript(seedsLua) })
)

const (
	// reconnectTimeout is how long a running crawl retries an unavailable Redis.
	reconnectTimeout = 10 * time.Minute
	// initialRetryTimeout applies outside a running crawl, where a wrong address is more likely than an outage.
	initialRetryTimeout = 2 * time.Second
	// maxBatchSize limits the time for which one call blocks Redis.
	maxBatchSize = 1000
)

var errCrawlMissing = errors.New("the crawl no longer exists in Redis, which restarted empty or was cleared; " +
	"run again to start a new crawl (with appendonly yes, Redis keeps a crawl across restarts)")

// connection calls the script operations of one crawl.
type connection struct {
	client        goredis.UniversalClient
	crawlKey      string // the key of the crawl's hash
	runID         string // distinguishes this crawl from earlier and later ones with the same crawlKey
	workerID      string
	log           *slog.Logger
	retryTimeout  time.Duration
	isUnavailable atomic.Bool
	hasBeenFull   atomic.Bool
}

// buildSpiderPrefix returns the prefix of every key of a spider. Its hash tag puts the keys in the Cluster slot of
// the default items list, so that one script can write both.
func buildSpiderPrefix(spider string) string { return "spidergen:{" + spider + ":items}" }

// callScript declares a key that never exists. Redis Cluster refuses a multi-key command with a missing key while
// its slot migrates, so the script is retried until all of the crawl's keys are on one node. Otherwise it would fail
// between two writes, or see only the keys that have already moved.
func (c *connection) callScript(ctx context.Context, op string, args ...any) *goredis.Cmd {
	keys := []string{c.crawlKey, c.crawlKey + ":absent"}
	return c.runScript(ctx, crawlScript(), keys, append([]any{op, c.runID, c.workerID}, args...)...)
}

// runScript runs script, and retries while Redis is unavailable. Every operation must therefore be idempotent.
func (c *connection) runScript(ctx context.Context, script *goredis.Script, keys []string, args ...any) *goredis.Cmd {
	var cmd *goredis.Cmd
	retrier := wait.Retrier{Timeout: c.retryTimeout, IsTransient: redisurl.IsTransient, OnRetry: c.logOutage}
	err := retrier.Do(ctx, func() error {
		cmd = script.Run(ctx, c.client, keys, args...)
		return cmd.Err()
	})
	switch {
	case err == nil:
		if c.isUnavailable.CompareAndSwap(true, false) {
			c.log.Info("Redis is available again")
		}
	case ctx.Err() != nil:
		cmd.SetErr(ctx.Err())
	case goredis.HasErrorPrefix(err, "GONE"):
		cmd.SetErr(errCrawlMissing)
	case goredis.HasErrorPrefix(err, "LOSS"):
		_, cause, _ := strings.Cut(err.Error(), "LOSS ")
		cmd.SetErr(fmt.Errorf("%s, so the crawl cannot be completed: set maxmemory-policy to noeviction, "+
			"run `spidergen queue clear`, and crawl again", cause))
	case redisurl.IsOutOfMemory(err):
		cmd.SetErr(fmt.Errorf("cannot write to Redis, which is still full after %s: "+
			"raise its maxmemory or consume its lists, and run again: %w", c.retryTimeout, err))
	case redisurl.IsTransient(err):
		cmd.SetErr(fmt.Errorf("cannot reach Redis: %w", err))
	default:
		cmd.SetErr(fmt.Errorf("redis: %w", err))
	}
	return cmd
}

// logOutage logs one warning for each outage of a running crawl, and only one about a full Redis, which may recur
// as often as a consumer removes an item.
func (c *connection) logOutage(err error) {
	switch {
	case c.retryTimeout <= initialRetryTimeout:
	case redisurl.IsOutOfMemory(err):
		if !c.hasBeenFull.Swap(true) {
			c.log.Warn("Redis is full; the crawl pauses until it has free memory", "for", c.retryTimeout)
		}
	case !c.isUnavailable.Swap(true):
		c.log.Warn("Redis is unavailable; retrying", "error", err, "for", c.retryTimeout)
	}
}

// toMilliseconds rounds up, so that no delay is shortened.
func toMilliseconds(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }

// castElements converts an array in a script's reply to a slice of T.
func castElements[T any](list any) []T {
	result := make([]T, len(list.([]any)))
	for i, element := range list.([]any) {
		result[i] = element.(T)
	}
	return result
}

func (c *connection) Status(ctx context.Context) (frontier.Status, error) {
	reply, err := c.callScript(ctx, "status").Slice()
	if err != nil {
		return frontier.Status{}, err
	}
	n := castElements[int64](reply[0])
	status := frontier.Status{
		Started: time.UnixMilli(n[0]), Reopened: n[1] == 1, Finished: n[2] == 1, Exit: int(n[3]),
		Waiting: n[4], Leased: n[5], Failed: n[6], Workers: n[7], LacksFileNotes: n[8] == 0,
		FollowsClearedCrawl: n[9] == 1, Counters: map[string]int64{},
	}
	for pair := range slices.Chunk(castElements[string](reply[1]), 2) {
		status.Counters[pair[0]], err = strconv.ParseInt(pair[1], 10, 64)
		if err != nil {
			return frontier.Status{}, err
		}
	}
	return status, nil
}

// retryFailed requeues the requests that have failed so far, and returns their number.
func (c *connection) retryFailed(ctx context.Context) (int, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return 0, err
	}
	for retriedCount := 0; ; {
		n, err := c.callScript(ctx, "retryFailed", min(int(status.Failed)-retriedCount, maxBatchSize)).Int()
		retriedCount += n
		if err != nil || n < maxBatchSize {
			return retriedCount, err
		}
	}
}
