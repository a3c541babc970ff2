// Package persistence holds everything that differs between a crawl whose state is in memory, in a
// job directory, or on Redis. The rest of the runtime sees only [Mode].
package persistence

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// Mode is where one run keeps the crawl's state.
type Mode interface {
	// IsResumable reports whether the state outlives the process.
	IsResumable() bool
	// IsDistributed reports whether several workers share the state. The frontier is then a
	// [frontier.Distributed].
	IsDistributed() bool
	// HasUnfinishedCrawl reports whether OpenFrontier is known to resume a crawl.
	HasUnfinishedCrawl(ctx context.Context, options frontier.Options) bool
	OpenFrontier(ctx context.Context, options frontier.Options) (frontier.Frontier, error)
	// OpenOutputs opens the outputs so that they continue the files of earlier runs of this crawl.
	// If it returns a Set with an error, the caller must still close that.
	OpenOutputs(ctx context.Context, crawl Crawl, options sink.Options) (*sink.Set, error)

	committer.Strategy
}

// Crawl describes the crawl whose outputs are opened.
type Crawl struct {
	Frontier frontier.Frontier
	Status   frontier.Status // when this run opened Frontier
	HasTasks bool
	// TaskBatchStart is the start time of a task batch that an earlier run left unfinished, or zero.
	TaskBatchStart time.Time
}

// A commit costs a write, and in a resumable crawl also an fsync or a round trip.
const (
	memoryBatchDelay    = 2 * time.Millisecond
	resumableBatchDelay = 20 * time.Millisecond
)

// IdentifyCrawl tells the outputs which files are the crawl's own.
func IdentifyCrawl(options *sink.Options, status frontier.Status) {
	options.CrawlID = fmt.Sprint(options.Spider, " ", status.Started.UnixMilli())
	options.LacksNotes = status.LacksFileNotes
}

// joinCrawl is IdentifyCrawl. A crawl that continues an unfinished task batch takes its start time.
func joinCrawl(options *sink.Options, crawl Crawl) {
	IdentifyCrawl(options, crawl.Status)
	if start := crawl.TaskBatchStart; !options.Joined && options.Checkpoint == nil && !start.IsZero() {
		options.StartTime, options.Joined = start, true
		options.LacksNotes = start.Nanosecond() == 0 // the release that wrote no notes stored whole seconds
	}
}

// requeueAtItemLimit applies the item limit of a resumable crawl. It cuts between pages, so the
// pages after the limit wait for the next run and lose no item.
func requeueAtItemLimit(entry *committer.Entry, remaining int64) {
	if remaining == 0 && len(entry.ItemRows) > 0 && entry.Lease != 0 && entry.Part == committer.WholePage {
		entry.Change = frontier.Change{Lease: entry.Lease, Outcome: frontier.Requeue, Records: entry.Records}
		entry.ItemRows = nil
	}
}

// mergeCounters returns the changes of the batch, with all their counters added to counts in one last
// change. That is cheaper to apply, and is safe where no lease can expire.
func mergeCounters(batch []*committer.Entry, counts stats.Counts) []frontier.Change {
	changes := make([]frontier.Change, 0, len(batch)+3) // room for the counters, a checkpoint and the sessions
	for _, entry := range batch {
		counts.Add(entry.Counters)
		change := entry.Change
		change.Counters = nil
		changes = append(changes, change)
	}
	return append(changes, frontier.Change{Counters: counts})
}

func hasItems(batch []*committer.Entry) bool {
	return slices.ContainsFunc(batch, func(entry *committer.Entry) bool { return len(entry.ItemRows) > 0 })
}
