package persistence

import (
	"context"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
)

// NewMemory returns the mode of a crawl that keeps no state after it ends.
func NewMemory() Mode { return &memoryMode{} }

type memoryMode struct {
	hasTasks    bool // a task table outlives the process, so the outputs must be synced before it changes
	isTruncated bool // the item limit has removed items
}

func (*memoryMode) IsResumable() bool                                         { return false }
func (*memoryMode) IsDistributed() bool                                       { return false }
func (*memoryMode) BatchDelay() time.Duration                                 { return memoryBatchDelay }
func (*memoryMode) HasUnfinishedCrawl(context.Context, frontier.Options) bool { return false }

func (*memoryMode) OpenFrontier(_ context.Context, options frontier.Options) (frontier.Frontier, error) {
	return memory.New(options), nil
}

func (m *memoryMode) OpenOutputs(ctx context.Context, crawl Crawl, options sink.Options) (*sink.Set, error) {
	m.hasTasks = crawl.HasTasks
	joinCrawl(&options, crawl)
	return sink.Open(ctx, options)
}

func (*memoryMode) SelectBatch(pending []*committer.Entry) (batch, remaining []*committer.Entry, err error) {
	return pending, nil, nil
}

// ApplyItemLimit removes the items past the limit.
func (m *memoryMode) ApplyItemLimit(entry *committer.Entry, remaining int64) {
	if int64(len(entry.ItemRows)) > remaining {
		entry.ItemRows = entry.ItemRows[:remaining]
		m.isTruncated = true
	}
	if m.isTruncated && m.hasTasks && entry.IsFinal() {
		entry.Outcome = frontier.Requeue // a task is not done while it lacks items
	}
}

func (*memoryMode) SyncOutputs(outputs *sink.Set) ([]frontier.Record, error) {
	_, err := outputs.Sync()
	return nil, err
}

func (m *memoryMode) PrepareCommit(batch []*committer.Entry, outputs *sink.Set) ([]frontier.Change, error) {
	if m.hasTasks && hasItems(batch) {
		if _, err := outputs.Sync(); err != nil {
			return nil, err
		}
	}
	return mergeCounters(batch, stats.Counts{}), nil
}
