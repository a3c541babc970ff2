package persistence

import (
	"context"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// NewRedis returns the mode of a crawl whose state is on the Redis at url.
//
// Items for a list on that Redis are part of the commit, so they arrive exactly once. Other outputs
// are synced before the commit, so they get each item at least once.
func NewRedis(driver frontier.Driver, url string) Mode { return redisMode{driver, url} }

type redisMode struct {
	driver frontier.Driver
	url    string
}

func (redisMode) IsResumable() bool         { return true }
func (redisMode) IsDistributed() bool       { return true }
func (redisMode) BatchDelay() time.Duration { return resumableBatchDelay }

func (r redisMode) HasUnfinishedCrawl(ctx context.Context, options frontier.Options) bool {
	return r.driver.HasUnfinishedCrawl(ctx, r.url, options)
}

func (r redisMode) OpenFrontier(ctx context.Context, options frontier.Options) (frontier.Frontier, error) {
	return r.driver.Open(ctx, r.url, options)
}

func (redisMode) OpenOutputs(ctx context.Context, crawl Crawl, options sink.Options) (*sink.Set, error) {
	options.Joinable, options.Joined = true, crawl.Status.Resumed || crawl.Status.Reopened
	joinCrawl(&options, crawl)
	return sink.Open(ctx, options)
}

func (redisMode) SelectBatch(pending []*committer.Entry) (batch, remaining []*committer.Entry, err error) {
	return pending, nil, nil
}

func (redisMode) ApplyItemLimit(entry *committer.Entry, remaining int64) {
	requeueAtItemLimit(entry, remaining)
}

func (redisMode) SyncOutputs(outputs *sink.Set) ([]frontier.Record, error) {
	_, err := outputs.Sync()
	return nil, err
}

// PrepareCommit leaves each entry's counters in its own change, because a lease that has expired
// must not count.
func (redisMode) PrepareCommit(batch []*committer.Entry, outputs *sink.Set) ([]frontier.Change, error) {
	if hasItems(batch) {
		if _, err := outputs.Sync(); err != nil {
			return nil, err
		}
	}
	changes := make([]frontier.Change, len(batch))
	for index, entry := range batch {
		change := entry.Change
		if entry.Part == committer.AbortedPart {
			change = frontier.Change{Lease: entry.Lease, Outcome: frontier.Requeue}
		}
		change.Rows = committer.ConvertListPushes(outputs.EncodeListPushes(entry.ItemRows))
		changes[index] = change
	}
	return changes, nil
}
