// Package runstate is one run's use of the state that outlives crawls: tracked items, cursors, the history of runs,
// and the notifications that are not sent yet.
//
// Pages only read the state, and record their effects in the crawl's journal. [Session.Publish] applies the journal
// in one commit, once the rows are published. The state holds the length of the journal that it has applied, so a
// resumed run or another worker applies nothing twice.
package runstate

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

const formatVersion = 1

// headerBucket has a header for each set of params. Each set has its own copy of the other buckets.
const (
	headerBucket = "headers"
	indexBucket  = "index"  // a [state.Index] of the items of `only: changed`
	itemBucket   = "items"  // their values
	keyBucket    = "keys"   // the frontier's `only` keys, if the frontier does not outlive the run
	runBucket    = "runs"   // a [Run] for each crawl
	outboxBucket = "outbox" // a message for each notification that is not sent yet
	valueBucket  = "values" // see [Session.SetValue]
)

// header describes the state of one set of params.
type header struct {
	Version  int               `json:"version"`
	Params   map[string]string `json:"params,omitempty"`
	Defaults map[string]string `json:"defaults,omitempty"`

	// Revision counts the changes to the index. It is zero until the frontier's keys are imported.
	Revision int64             `json:"revision,omitempty"`
	Cursors  map[string]string `json:"cursors,omitempty"` // as JSON

	// Crawl is the start time of the crawl whose journal was applied last, up to JournalLength. A run that resumes
	// that crawl must have the same start requests, so it reads StartCursors.
	Crawl         time.Time         `json:"crawl,omitzero"`
	JournalLength int64             `json:"journal_length,omitempty"`
	StartCursors  map[string]string `json:"start_cursors,omitempty"`

	// ReportedCrawl and ReportedExit describe the last run that could have given a notification.
	ReportedCrawl time.Time `json:"reported_crawl,omitzero"`
	ReportedExit  int       `json:"reported_exit,omitempty"`
}

// Options are the dependencies of a Session.
type Options struct {
	Store    state.Store
	Runner   *spider.Runner
	Log      *slog.Logger
	Schema   frontier.Schema
	Frontier frontier.Frontier
	Started  time.Time // of the crawl
	Owner    string    // of the lock; the same for all workers of a crawl

	// StoresKeys makes the store hold the keys of `only: new` and `until: known`, which the frontier otherwise does.
	StoresKeys   bool
	AcceptsDrop  bool
	RetryTimeout time.Duration
}

// Session is the state of one spider and one set of params. Its methods must not be called concurrently.
type Session struct {
	options Options
	id      state.Key // of the params
	header  header
	isNew   bool

	index         *state.Index // nil if the spider tracks no items
	indexRevision int64
	keys          *state.Index // nil without StoresKeys
	keyWrites     []state.Write
	runs          []Run // oldest first
}

// Open locks and reads the state, and gives the runner its cursors and tracked items. It changes nothing. The caller
// closes options.Store.
func Open(ctx context.Context, options Options) (*Session, error) {
	s := &Session{options: options}
	schema := &s.options.Schema
	schema.Params, schema.Defaults = frontier.RedactParams(schema.Params), frontier.RedactParams(schema.Defaults)
	if err := s.findHeader(ctx); err != nil {
		return nil, err
	}
	if options.StoresKeys || s.isMonitor() {
		err := s.retry(ctx, func() error { return options.Store.Lock(ctx, fmt.Sprintf("%x", s.id), options.Owner) })
		if err != nil {
			return nil, err
		}
		if err := s.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	var err error
	s.runs, err = s.loadRuns(ctx)
	if err != nil {
		return nil, err
	}
	return s, s.setCursors()
}

// isMonitor reports whether the results of a run depend on the store, or are delivered through it.
func (s *Session) isMonitor() bool {
	compiled := s.options.Runner.Spider
	return s.tracksItems() || compiled.Cursors != nil || compiled.Notify != nil && !s.startsFromQueue()
}

// tracksItems is false for a queue, whose crawl may never end and apply its journal.
func (s *Session) tracksItems() bool { return s.options.Runner.ComparesItems() && !s.startsFromQueue() }

func (s *Session) startsFromQueue() bool {
	for _, entry := range s.options.Runner.Spider.Start {
		if entry.Queue != nil {
			return true
		}
	}
	return false
}

// IsNew reports whether the store had nothing about the spider, with any params.
func (s *Session) IsNew() bool { return s.isNew }

// Begin prepares for the first page, and stores that the spider has a state.
func (s *Session) Begin(ctx context.Context) error {
	if s.options.StoresKeys {
		if err := s.loadKeys(ctx); err != nil {
			return err
		}
	}
	var writes []state.Write
	next := s.header
	if s.tracksItems() {
		if err := s.loadIndex(ctx); err != nil {
			return err
		}
		if next.Revision == 0 {
			if err := s.importKeys(ctx); err != nil {
				return err
			}
			next.Revision++
			writes = s.index.AppendWrites(writes, s.nameBucket(indexBucket))
		}
		s.indexRevision = next.Revision
		s.options.Runner.Items = &spider.ItemState{Index: s.index, LoadValues: s.loadValues}
	}
	if !s.isNew && next.Revision == s.header.Revision {
		return nil
	}
	return s.commit(ctx, next, writes...)
}

func (s *Session) retry(ctx context.Context, attempt func() error) error {
	logRetry := func(err error) { s.options.Log.Warn("the state is unavailable; retrying", "error", err) }
	return output.RetryTransient(ctx, s.options.RetryTimeout, logRetry, attempt)
}

func nameBucket(name string, paramsID state.Key) string { return fmt.Sprintf("%s/%x", name, paramsID) }

func (s *Session) nameBucket(name string) string { return nameBucket(name, s.id) }

// scanJSON returns the decoded values of a bucket.
func scanJSON[T any](ctx context.Context, store state.Store, bucket string) (map[state.Key]T, error) {
	values := map[state.Key]T{}
	return values, store.Scan(ctx, bucket, func(key state.Key, data []byte) error {
		var value T
		if err := json.Unmarshal(data, &value); err != nil {
			return fmt.Errorf("%s %x is corrupt: %w", bucket, key, err)
		}
		values[key] = value
		return nil
	})
}

func encodeJSON[T any](value T) []byte {
	data, _ := json.Marshal(value) // no stored type can fail to marshal
	return data
}

func loadHeaders(ctx context.Context, store state.Store) (map[state.Key]header, error) {
	headers, err := scanJSON[header](ctx, store, headerBucket)
	for _, stored := range headers {
		if stored.Version != formatVersion {
			return nil, fmt.Errorf("it has format %d, expected format %d", stored.Version, formatVersion)
		}
	}
	return headers, err
}

// findHeader sets id and header. A param with a default may have been added to the spec or removed from it, so the
// stored params need not be identical.
func (s *Session) findHeader(ctx context.Context) error {
	var headers map[state.Key]header
	err := s.retry(ctx, func() (err error) {
		headers, err = loadHeaders(ctx, s.options.Store)
		return err
	})
	params := s.options.Schema.EffectiveParams()
	s.id, s.isNew = hashKey(fmt.Sprintf("%q", params)), len(headers) == 0
	for id, stored := range headers {
		schema := frontier.Schema{Params: stored.Params, Defaults: stored.Defaults}
		if maps.Equal(schema.EffectiveParams(), params) {
			s.id, s.header = id, stored
			break
		}
		isLatest := s.header.Version == 0 || stored.ReportedCrawl.After(s.header.ReportedCrawl)
		if isLatest && s.options.Schema.CheckParams(schema) == nil {
			s.id, s.header = id, stored
		}
	}
	return err
}

func hashKey(text string) state.Key {
	hash := request.Hash([]byte(text))
	return state.Key(hash[:])
}

func (s *Session) get(ctx context.Context, bucket string, keys ...state.Key) (values [][]byte, err error) {
	err = s.retry(ctx, func() error {
		values, err = s.options.Store.Get(ctx, bucket, keys)
		return err
	})
	return values, err
}

// Refresh reads what other workers of the crawl, or a transaction of an output, have committed.
func (s *Session) Refresh(ctx context.Context) error {
	values, err := s.get(ctx, headerBucket, s.id)
	if err != nil || values[0] == nil {
		return err
	}
	s.header = header{}
	return json.Unmarshal(values[0], &s.header)
}

func (s *Session) encodeHeader(next header) state.Write {
	next.Version, next.Params, next.Defaults = formatVersion, s.options.Schema.Params, s.options.Schema.Defaults
	return state.Write{Bucket: headerBucket, Key: s.id, Value: encodeJSON(next)}
}

// commit stores next and writes.
func (s *Session) commit(ctx context.Context, next header, writes ...state.Write) error {
	err := s.commitBatch(ctx, state.NewBatch(append(writes, s.encodeHeader(next))...))
	if err == nil {
		s.header = next
	}
	return err
}

func (s *Session) commitBatch(ctx context.Context, batch state.Batch) error {
	return s.retry(ctx, func() error { return s.options.Store.Commit(ctx, batch) })
}

// GetValue returns what SetValue stored, or nil.
func (s *Session) GetValue(ctx context.Context, name string) ([]byte, error) {
	values, err := s.get(ctx, s.nameBucket(valueBucket), hashKey(name))
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

// SetValue stores a value for later crawls, whether or not this one succeeds. An empty value deletes it.
func (s *Session) SetValue(ctx context.Context, name string, value []byte) error {
	write := state.Write{Bucket: s.nameBucket(valueBucket), Key: hashKey(name), Value: value}
	return s.commitBatch(ctx, state.NewBatch(write))
}

func (s *Session) loadValues(ctx context.Context, keys []state.Key) ([][]byte, error) {
	return s.get(ctx, s.nameBucket(itemBucket), keys...)
}

// loadIndex reads the index, unless the one in memory is current.
func (s *Session) loadIndex(ctx context.Context) error {
	if s.index != nil && s.indexRevision == s.header.Revision {
		return nil
	}
	s.indexRevision = s.header.Revision
	return s.retry(ctx, func() (err error) {
		s.index, err = state.LoadIndex(ctx, s.options.Store, s.nameBucket(indexBucket))
		return err
	})
}

// readJournal yields the records of the log entries from startIndex on. It counts the entries in entryCount.
func (s *Session) readJournal(ctx context.Context, startIndex int64, entryCount *int64) iter.Seq2[state.Record, error] {
	return state.ReadRecords(func(yield func([]byte, error) bool) {
		*entryCount = startIndex
		for entry, err := range s.options.Frontier.ReadLog(ctx, state.JournalLog, startIndex) {
			*entryCount++
			if !yield(entry, err) {
				return
			}
		}
	})
}

// getStartCursors returns the cursors with which this crawl began.
func (s *Session) getStartCursors() map[string]string {
	if s.header.Crawl.Equal(s.options.Started) {
		return s.header.StartCursors
	}
	return s.header.Cursors
}

// LoadCursors gives the runner the cursors that a new crawl would have. It takes no lock, and needs no frontier.
func LoadCursors(ctx context.Context, options Options) error {
	options.Started = time.Now()
	s := &Session{options: options}
	if err := s.findHeader(ctx); err != nil {
		return err
	}
	return s.setCursors()
}

func (s *Session) setCursors() error {
	if s.options.Runner.Spider.Cursors == nil {
		return nil
	}
	values := map[string]jsonv.Value{}
	for name, text := range s.getStartCursors() {
		value, err := jsonv.Parse(text)
		if err != nil {
			return fmt.Errorf("the cursor %s is corrupt: %w", name, err)
		}
		values[name] = value
	}
	return s.options.Runner.SetCursors(values)
}
