// Package committer is the last stage of a crawl. It writes a page's items to the outputs and syncs
// them, and only then commits the page's requests, keys and counters together with "this request
// is done".
//
// One goroutine commits all waiting entries as one batch, so a slow output first makes the batches
// larger, and then slows the crawl.
package committer

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/internal/wait"
	"github.com/spidergen/spidergen/runtime/item"
)

// An entry weighs baseWeight, plus one for each row and request, plus one for each bytesPerWeight of their size.
// Waiting entries weigh at most maxQueueWeight.
const (
	bytesPerWeight = 1 << 10
	baseWeight     = 10
	maxQueueWeight = 20_000
)

// While more than batchBacklogThreshold requests are queued in the frontier, the committer waits
// for the Strategy's BatchDelay, so that one commit covers more pages.
const batchBacklogThreshold = 200

// Strategy is the part of a commit that depends on where the crawl's state is stored. Only the
// committer's goroutine calls it.
type Strategy interface {
	BatchDelay() time.Duration
	// SelectBatch splits the pending entries into the next batch and those that stay pending.
	SelectBatch(pending []*Entry) (batch, remaining []*Entry, err error)
	// ApplyItemLimit adjusts an entry when only remaining more items may be written.
	ApplyItemLimit(entry *Entry, remaining int64)
	// PrepareCommit makes the written rows of the batch as durable as the state requires, and returns
	// the changes to commit.
	PrepareCommit(batch []*Entry, outputs *sink.Set) ([]frontier.Change, error)
	// SyncOutputs makes the written rows as durable as the state requires, and returns the records to commit for them.
	SyncOutputs(outputs *sink.Set) ([]frontier.Record, error)
}

// Options are the dependencies of a Committer.
type Options struct {
	Log       *slog.Logger
	Lifecycle *lifecycle.Lifecycle
	Frontier  frontier.Frontier
	Outputs   *sink.Set
	Strategy  Strategy
	Limits    Limits
	Secrets   *secret.Vault // may be nil
	// IsSynchronous makes Submit wait for the commit, so that each request is chosen after the
	// links of the previous page are queued.
	IsSynchronous bool
	// CanLeasesExpire is true if the frontier may ignore some entries of a batch.
	CanLeasesExpire bool

	// TakeSessionRecords returns the sessions that changed since the last call.
	TakeSessionRecords func(isFinal bool) ([]frontier.Record, error)
	// CountWaiting estimates the number of requests that are queued in the frontier.
	CountWaiting func() int64
	// OnItem is called with each item that the outputs accepted. An error aborts the run.
	OnItem func(item.Row, item.Item) error
	// OnCommit is called after each commit. It must not block.
	OnCommit func()
}

// Limits end a crawl early. Zero means no limit.
type Limits struct {
	ItemCount     int64
	ItemCountName string // the setting or flag that gave ItemCount
	ErrorCount    int64
	// OnReached is called with the name of a limit that is reached, possibly several times.
	OnReached func(name string)
}

// Committer is safe for concurrent use.
type Committer struct {
	options Options
	queue   chan *Entry
	stopped chan struct{}
	// A Strategy may hold back whole pages until a streamed page ends, so the continuations of that
	// page must not wait for the capacity that those hold.
	pageCapacity, continuationCapacity *semaphore.Weighted

	// Only the committer's goroutine uses these.
	itemCounter           stats.ItemCounter
	itemCount, errorCount int64
	stagingBuffer         []byte
}

// Start starts the committer's goroutine. The caller must Close the committer.
func Start(options Options) *Committer {
	c := &Committer{
		options:              options,
		queue:                make(chan *Entry, maxQueueWeight/baseWeight),
		stopped:              make(chan struct{}),
		pageCapacity:         semaphore.NewWeighted(maxQueueWeight),
		continuationCapacity: semaphore.NewWeighted(maxQueueWeight),
	}
	go c.run()
	return c
}

// Submit queues an entry, and waits while the queue is full. For a FirstPart it waits until the
// part is written, which bounds the parts that a Strategy holds back to one for each page.
func (c *Committer) Submit(entry *Entry) {
	var done chan struct{}
	if entry.Part == FirstPart || c.options.IsSynchronous && entry.IsFinal() {
		done = make(chan struct{})
	}
	entry.done = done
	weight := baseWeight + len(entry.ItemRows) + len(entry.NewRequests) + entry.estimateSize()/bytesPerWeight
	entry.weight = int64(min(weight, maxQueueWeight))
	// This cannot block forever: the goroutine releases every entry, even after a failure.
	_ = c.getCapacity(entry).Acquire(context.Background(), entry.weight)
	c.queue <- entry
	if done != nil {
		<-done
	}
}

// SubmitUnbounded queues an entry without waiting for capacity. It is for a login: the streamed page
// that holds back the queue may itself be waiting for that login.
func (c *Committer) SubmitUnbounded(entry *Entry) { c.queue <- entry }

// Close commits the entries that were submitted, and stops the goroutine.
func (c *Committer) Close() {
	close(c.queue)
	<-c.stopped
}

// CommitAfterClose writes and commits one more entry. The item limit does not apply to it.
func (c *Committer) CommitAfterClose(entry *Entry) error {
	c.options.Limits = Limits{}
	return c.commitBatch([]*Entry{entry})
}

func (c *Committer) getCapacity(entry *Entry) *semaphore.Weighted {
	if entry.IsContinuation() {
		return c.continuationCapacity
	}
	return c.pageCapacity
}

func (c *Committer) run() {
	defer close(c.stopped)
	var pending []*Entry
	for first := range c.queue {
		if first.done == nil && first.weight < maxQueueWeight/100 && c.options.CountWaiting() > batchBacklogThreshold {
			_ = wait.Sleep(
				c.options.Lifecycle.DispatchContext(), c.options.Strategy.BatchDelay(),
			) // a drain ends it early
		}
		pending = append(pending, first)
		for len(c.queue) > 0 {
			pending = append(pending, <-c.queue)
		}
		pending = c.commitPending(pending)
		c.options.OnCommit()
	}
	if !c.isAborted() {
		c.options.Lifecycle.AbortOnError(c.commitChanges(nil, true))
	}
}

// isAborted reports whether a commit has failed or the run was aborted. Nothing is committed after that.
func (c *Committer) isAborted() bool { return c.options.Lifecycle.Context().Err() != nil }

// commitPending returns the entries that the Strategy holds back.
func (c *Committer) commitPending(pending []*Entry) []*Entry {
	for len(pending) > 0 && !c.isAborted() {
		batch, remaining, err := c.options.Strategy.SelectBatch(pending)
		if c.options.Lifecycle.AbortOnError(err) {
			break
		}
		if len(batch) == 0 {
			return remaining
		}
		c.options.Lifecycle.AbortOnError(c.commitBatch(batch))
		c.releaseEntries(batch)
		pending = remaining
	}
	c.releaseEntries(pending)
	return nil
}

func (c *Committer) releaseEntries(entries []*Entry) {
	for _, entry := range entries {
		c.getCapacity(entry).Release(entry.weight)
		if entry.done != nil {
			close(entry.done)
		}
	}
}

func (c *Committer) commitBatch(batch []*Entry) error {
	if err := c.writeItems(batch); err != nil {
		return err
	}
	changes, err := c.options.Strategy.PrepareCommit(batch, c.options.Outputs)
	if err != nil {
		return err
	}
	if err := c.commitChanges(changes, false); err != nil {
		return err
	}
	if limit := c.options.Limits.ErrorCount; limit > 0 && c.errorCount >= limit {
		c.options.Limits.OnReached("closespider_errorcount")
	}
	return nil
}

// commitChanges commits changes together with the sessions that have changed.
func (c *Committer) commitChanges(changes []frontier.Change, isFinal bool) error {
	records, err := c.options.TakeSessionRecords(isFinal)
	if err != nil {
		return err
	}
	if len(records) > 0 {
		changes = append(changes, frontier.Change{Records: records})
	}
	if len(changes) == 0 {
		return nil
	}
	expired, err := c.options.Frontier.Commit(c.options.Lifecycle.Context(), changes)
	if len(expired) > 0 {
		c.options.Log.Warn(
			"leases expired before their commit, so other workers process those pages again", "pages", len(expired),
		)
	}
	return err
}
