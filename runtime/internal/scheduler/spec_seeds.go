package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

const (
	seedCursorRecord  = "seeds" // also the name of the lock that the seeding worker holds
	seedCursorVersion = 1
)

// seedCursor is the stored position among the spec's start requests. They come in the same order
// in every run, so a resumed crawl generates them again and skips those before the cursor.
type seedCursor struct {
	Version      int          `json:"version"`
	EntryIndex   int          `json:"entry"`
	RequestCount int64        `json:"made"`              // in that entry
	Digest       uint64       `json:"digest"`            // of those requests
	EventCounts  stats.Counts `json:"counted,omitempty"` // in that entry
	IsDone       bool         `json:"done"`
	EntryDigests []uint64     `json:"digests,omitempty"` // of the entries before EntryIndex
}

// moveToEntry returns the cursor at the start of an entry.
func (c seedCursor) moveToEntry(index int) seedCursor {
	moved := seedCursor{Version: seedCursorVersion, EntryIndex: index}
	if len(c.EntryDigests) >= index { // a cursor of the first release has none
		moved.EntryDigests = c.EntryDigests[:index]
	}
	return moved
}

func addToDigest(digest uint64, req *request.Request) uint64 {
	return xxh3.HashStringSeed(req.URL, xxh3.HashSeed(req.Body, digest))
}

var errSeedsChanged = errors.New(
	"the start requests are not those that the crawl began with, so they are all made again",
)

// seedFromSpec returns when this worker or another has queued the spec's start requests.
func (s *Seeder) seedFromSpec(ctx context.Context) error {
	for {
		lock, err := s.options.Frontier.TryLock(ctx, seedCursorRecord)
		if err != nil {
			return err
		}
		cursor, err := s.loadCursor(ctx)
		switch {
		case err != nil:
			return err
		case lock != 0:
			if err := s.seedEntries(ctx, lock, cursor); !errors.Is(err, errLeaseExpired) {
				return err
			}
		case cursor.IsDone:
			return nil
		}
		s.markReady()
		if err := wait.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (s *Seeder) loadCursor(ctx context.Context) (seedCursor, error) {
	cursor := seedCursor{Version: seedCursorVersion}
	err := loadRecord(ctx, s.options.Frontier, seedCursorRecord, &cursor, &cursor.Version)
	return cursor, err
}

// loadRecord decodes the named JSON record, if it exists, into value. version points to the version
// field of value, which holds the expected version.
func loadRecord[T any](ctx context.Context, f frontier.Frontier, name string, value *T, version *int) error {
	record, err := f.GetRecord(ctx, name)
	if err != nil || record.Value == nil {
		return err
	}
	expected := *version
	if err := json.Unmarshal(record.Value, value); err != nil {
		return frontier.NewIncompatibleStateError("its record %q is malformed: %v", name, err)
	}
	if *version != expected {
		return frontier.NewIncompatibleStateError(
			"its record %q has format version %d, expected %d", name, *version, expected,
		)
	}
	return nil
}

// seedEntries queues the start requests from cursor on, and releases lock.
func (s *Seeder) seedEntries(ctx context.Context, lock frontier.LeaseID, cursor seedCursor) error {
	entries := s.options.Runner.Spider.Start
	cursor = s.rewindToChangedEntry(ctx, cursor)
	for !cursor.IsDone && cursor.EntryIndex < len(entries) {
		entry := &entries[cursor.EntryIndex]
		writer := &seedWriter{seeder: s, lock: lock, cursor: cursor, eventCounts: stats.Counts{}}
		switch err := writer.writeEntry(ctx, entry); {
		case err == nil:
			cursor.EntryDigests = append(cursor.EntryDigests, writer.digest)
			cursor = cursor.moveToEntry(cursor.EntryIndex + 1)
		case errors.Is(err, errSeedsChanged):
			s.options.Log.Warn(errSeedsChanged.Error(), "at", entry.At)
			cursor = cursor.moveToEntry(cursor.EntryIndex)
		default:
			// If this fails too, the lock ends with the worker.
			_, _ = s.options.Frontier.Commit(s.options.Lifecycle.Context(), []frontier.Change{{Lease: lock}})
			return err
		}
	}
	cursor.IsDone = true
	return s.commitWithCursor(frontier.Change{Lease: lock}, cursor)
}

// rewindToChangedEntry moves the cursor of a resumed job back to the first entry that the job has not seeded as it is
// now. Workers on Redis may differ in their specs and files, so there the first one decides.
func (s *Seeder) rewindToChangedEntry(ctx context.Context, cursor seedCursor) seedCursor {
	if _, isShared := s.options.Frontier.(frontier.Distributed); isShared || len(cursor.EntryDigests) == 0 {
		return cursor
	}
	if status, err := s.options.Frontier.Status(ctx); err != nil || status.Reopened {
		return cursor
	}
	entries := s.options.Runner.Spider.Start
	for index := range entries {
		if index >= len(cursor.EntryDigests) && !cursor.IsDone {
			break
		}
		digest, err := s.computeDigest(ctx, entries[index:index+1])
		// After an error, such as for input that can be read only once, the entry counts as unchanged.
		if index >= len(cursor.EntryDigests) || err == nil && digest != cursor.EntryDigests[index] {
			s.options.Log.Warn(errSeedsChanged.Error(), "at", entries[index].At)
			return cursor.moveToEntry(index)
		}
	}
	return cursor
}

func (s *Seeder) computeDigest(ctx context.Context, entries []spider.StartEntry) (digest uint64, _ error) {
	for req, err := range iterateStartEntries(ctx, s.options.Runner, entries, true) {
		if err != nil {
			return 0, err
		}
		digest = addToDigest(digest, req)
	}
	return digest, nil
}

func (s *Seeder) commitWithCursor(change frontier.Change, cursor seedCursor) error {
	data, err := json.Marshal(cursor)
	if err != nil {
		return err
	}
	change.Records = append(change.Records, frontier.Record{Name: seedCursorRecord, Value: data})
	expired, err := s.options.Frontier.Commit(s.options.Lifecycle.Context(), []frontier.Change{change})
	if len(expired) > 0 {
		return errLeaseExpired
	}
	s.options.Wake.Notify()
	return err
}

// seedWriter is the [spider.Callbacks] that commits the requests of one start entry in batches.
type seedWriter struct {
	itemlessCallbacks
	seeder *Seeder
	lock   frontier.LeaseID
	cursor seedCursor // as last committed

	// These count from the beginning of the entry.
	requestCount int64
	digest       uint64
	eventCounts  stats.Counts

	isChanged bool // the requests before the stored cursor differ from those of the earlier run
	records   []frontier.Record
}

func (w *seedWriter) writeEntry(ctx context.Context, entry *spider.StartEntry) error {
	if isExternal(entry) {
		return nil
	}
	lastBatch := w.seeder.options.Runner.RunStartEntry(ctx, entry, &spider.Input{Callbacks: w})
	if err := cmp.Or(lastBatch.Err, ctx.Err()); err != nil {
		return err
	}
	w.isChanged = w.isChanged || w.requestCount < w.cursor.RequestCount
	return w.FlushResult(ctx, lastBatch)
}

func (w *seedWriter) AdmitRequest(req *request.Request) bool {
	w.digest = addToDigest(w.digest, req)
	w.requestCount++
	if w.requestCount <= w.cursor.RequestCount {
		w.isChanged = w.requestCount == w.cursor.RequestCount && w.digest != w.cursor.Digest
		return false
	}
	w.records = w.seeder.options.Scope.AddRequestHost(w.records, req)
	return true
}

func (w *seedWriter) FlushResult(ctx context.Context, batch *spider.Result) error {
	AddEventCounts(w.eventCounts, batch)
	switch {
	case w.isChanged:
		return errSeedsChanged
	case w.requestCount < w.cursor.RequestCount, ctx.Err() != nil:
		return ctx.Err()
	}
	counts := stats.Counts{stats.StartRequests: int64(len(batch.Requests))}
	for name, count := range w.eventCounts {
		counts[name] += max(0, count-w.cursor.EventCounts[name])
	}
	w.cursor.RequestCount, w.cursor.Digest, w.cursor.EventCounts = w.requestCount, w.digest, maps.Clone(w.eventCounts)
	w.seeder.options.Runner.Secrets.ConcealRequests(batch.Requests)
	change := frontier.Change{
		Lease:       w.lock,
		Outcome:     frontier.KeepLease,
		NewRequests: batch.Requests,
		Counters:    counts,
		Records:     w.records,
	}
	w.records = nil
	if err := w.seeder.commitWithCursor(change, w.cursor); err != nil {
		return err
	}
	return w.seeder.waitForDemand(ctx, seedPosition{w.cursor.EntryIndex, w.requestCount})
}
