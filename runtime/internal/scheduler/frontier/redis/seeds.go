package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	goredis "github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// seedBatchSize is the maximum number of seeds that ConsumeSeeds takes.
const seedBatchSize = 256

// buildSeedKeys returns the keys of a seed queue, of the batch that this crawl has taken from it, of its
// malformed seeds, and of a new receipt. All are in one Cluster slot. The receipt does not exist yet, so it also
// serves as the absent key of callScript.
func (c *connection) buildSeedKeys(key string) []string {
	taggedKey := key
	if extractHashTag(key) == key {
		taggedKey = "{" + key + "}"
	}
	hash := request.Hash([]byte(c.crawlKey))
	return []string{
		key, fmt.Sprintf("%s:taken:%x", taggedKey, hash[:8]), taggedKey + ":malformed",
		taggedKey + ":receipt:" + rand.Text(),
	}
}

func (c *connection) callSeedScript(ctx context.Context, key string, args ...any) *goredis.Cmd {
	return c.runScript(ctx, seedsScript(), c.buildSeedKeys(key), args...)
}

// ConsumeSeeds has three steps, because the seed queue and the crawl may be in different Cluster slots: move a
// batch to the taken list, commit it together with its name, and delete it. A batch that a crash left in the taken
// list is committed only if its name is not yet recorded.
func (w *worker) ConsumeSeeds(ctx context.Context, key, kind string, parse frontier.SeedParser) (int, error) {
	// Check before locking, because a held lock keeps the crawl from being idle.
	if n, err := w.callSeedScript(ctx, key, "exists", kind).Int(); n == 0 {
		return 0, err
	}
	lock, err := w.TryLock(ctx, "queue/"+key)
	if lock == 0 {
		return 0, err
	}
	n, err := w.consumeBatch(ctx, lock, key, kind, parse)
	_, unlockErr := w.Commit(ctx, []frontier.Change{{Lease: lock}})
	return n, errors.Join(err, unlockErr)
}

func (w *worker) consumeBatch(
	ctx context.Context, lock frontier.LeaseID, key, kind string, parse frontier.SeedParser,
) (int, error) {
	batch, err := w.callSeedScript(ctx, key, "take", kind, rand.Text(), seedBatchSize).StringSlice()
	if len(batch) == 0 {
		return 0, err
	}
	name, seeds := batch[0], batch[1:]
	lastBatch, err := w.GetRecord(ctx, "queue/"+key)
	if err != nil {
		return 0, err
	}
	change := frontier.Change{
		Lease: lock, Outcome: frontier.KeepLease,
		Records:  []frontier.Record{{Name: lastBatch.Name, Value: []byte(name)}},
		Counters: map[string]int64{},
	}
	acknowledgeArgs := []any{"acknowledge", name}
	for _, seed := range seeds {
		requests, err := parse([]byte(seed))
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if err != nil {
			w.log.Warn("moving a malformed seed to a separate list", "in", w.buildSeedKeys(key)[2], "error", err)
			acknowledgeArgs = append(acknowledgeArgs, seed)
			change.Counters[frontier.CounterMalformedSeeds]++
			continue
		}
		change.NewRequests = append(change.NewRequests, requests...)
	}
	if string(lastBatch.Value) != name {
		lost, err := w.Commit(ctx, []frontier.Change{change})
		if err != nil || len(lost) > 0 {
			return 0, err
		}
	}
	return len(seeds), w.callSeedScript(ctx, key, acknowledgeArgs...).Err()
}
