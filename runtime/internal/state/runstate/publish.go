package runstate

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

// Transactor is a store that can write in the transaction of an output on the same database.
type Transactor interface {
	CommitIn(ctx context.Context, tx output.Transaction, batch state.Batch) error
}

// Publish applies the part of the journal that the state lacks, except for the rows with rejectedKeys. If tx is not
// nil, it writes in that transaction and reads nothing from the store, and may be repeated after a rollback. Call
// Refresh before it.
func (s *Session) Publish(
	ctx context.Context, summary *stats.Summary, tx output.Transaction, rejectedKeys []frontier.Key,
) error {
	if !s.isMonitor() && !s.options.StoresKeys {
		return nil
	}
	p := &publication{Session: s, next: s.header, isRejected: map[state.Key]bool{}}
	for _, key := range rejectedKeys {
		p.isRejected[state.NewItemKey(key.Hash)] = true
	}
	if !s.header.Crawl.Equal(s.options.Started) {
		p.next.Crawl, p.next.JournalLength, p.next.StartCursors = s.options.Started, 0, s.header.Cursors
	}
	p.startIndex = p.next.JournalLength
	if err := p.collectWrites(ctx, summary); err != nil {
		return err
	}
	batch := p.iterateWrites(ctx)
	if tx != nil {
		return s.options.Store.(Transactor).CommitIn(ctx, tx, batch)
	}
	if err := s.commitBatch(ctx, batch); err != nil {
		return err
	}
	s.header = p.next
	return nil
}

// publication is one commit of the journal.
type publication struct {
	*Session
	next         header
	startIndex   int64 // in the journal
	isRejected   map[state.Key]bool
	hasOperation map[state.Operation]bool // in that part of the journal
	writes       []state.Write            // all but the values of items
}

// indexOperations is the order in which records take effect, so that a later kind overrides an earlier one.
var indexOperations = []state.Operation{state.OpRefresh, state.OpPut, state.OpRemove}

// forEachRecord calls visit with the records of one operation that the state lacks, while visit returns true.
func (p *publication) forEachRecord(
	ctx context.Context, operation state.Operation, visit func(state.Record) bool,
) error {
	if !p.hasOperation[operation] {
		return nil
	}
	var entryCount int64
	for record, err := range p.readJournal(ctx, p.startIndex, &entryCount) {
		if err != nil {
			return err
		}
		// Other workers may append to the journal meanwhile.
		if entryCount > p.next.JournalLength {
			break
		}
		if record.Operation == operation && !p.isRejected[record.Key] && !visit(record) {
			break
		}
	}
	return nil
}

func (p *publication) collectWrites(ctx context.Context, summary *stats.Summary) error {
	p.hasOperation = map[state.Operation]bool{}
	for record, err := range p.readJournal(ctx, p.startIndex, &p.next.JournalLength) {
		if err != nil {
			return err
		}
		p.hasOperation[record.Operation] = true
	}
	if err := p.updateIndex(ctx); err != nil {
		return err
	}
	if p.options.StoresKeys {
		if err := p.queueNewKeys(ctx, p.isRejected); err != nil {
			return err
		}
		// The index keeps the new keys after a rollback, so their writes must be kept too.
		p.keyWrites = p.keys.AppendWrites(p.keyWrites, p.nameBucket(keyBucket))
		p.writes = append(p.writes, p.keyWrites...)
	}
	if err := p.advanceCursors(ctx, summary); err != nil {
		return err
	}
	if err := p.queueItemMessages(ctx); err != nil {
		return err
	}
	p.writes = append(p.writes, p.encodeHeader(p.next))
	return nil
}

func (p *publication) updateIndex(ctx context.Context) error {
	// The spec of a resumed crawl may have lost its step.
	if !p.tracksItems() || !p.hasOperation[state.OpRefresh] && !p.hasOperation[state.OpPut] &&
		!p.hasOperation[state.OpRemove] {
		return nil
	}
	if err := p.loadIndex(ctx); err != nil {
		return err
	}
	for _, operation := range indexOperations {
		err := p.forEachRecord(ctx, operation, func(record state.Record) bool {
			if operation == state.OpRemove {
				p.index.Delete(record.Key)
			} else {
				p.index.Put(record.Entry)
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	p.next.Revision++
	p.writes = p.index.AppendWrites(p.writes, p.nameBucket(indexBucket))
	return nil
}

// iterateWrites reads the values of the items from the journal as they are written, since they may not fit in memory.
func (p *publication) iterateWrites(ctx context.Context) state.Batch {
	bucket := p.nameBucket(itemBucket)
	return func(yield func(state.Write, error) bool) {
		for _, operation := range indexOperations {
			isStopped := false
			err := p.forEachRecord(ctx, operation, func(record state.Record) bool {
				if len(record.Data) > 0 || operation == state.OpRemove {
					isStopped = !yield(state.Write{Bucket: bucket, Key: record.Key, Value: record.Data}, nil)
				}
				return !isStopped
			})
			if err != nil {
				yield(state.Write{}, err)
			}
			if err != nil || isStopped {
				return
			}
		}
		state.NewBatch(p.writes...)(yield)
	}
}

// advanceCursors sets each cursor to the highest value that the crawl wrote, if the crawl has lost none below it.
func (p *publication) advanceCursors(ctx context.Context, summary *stats.Summary) error {
	cursors := p.options.Runner.Spider.Cursors
	if cursors == nil || summary.Exit != stats.ExitComplete && summary.Exit != stats.ExitGaps {
		return nil
	}
	if summary.MayLackItems() {
		summary.AddWarning("the cursors stay where they were, because the crawl reached a limit or lost data")
		return nil
	}
	p.next.Cursors = map[string]string{}
	maps.Copy(p.next.Cursors, p.header.Cursors)
	raiseCursor := func(name, text string) {
		if current, exists := p.next.Cursors[name]; !exists || compareCursors(text, current) > 0 {
			p.next.Cursors[name] = text
		}
	}
	for _, cursor := range cursors {
		if !cursor.Value.IsBlank() {
			raiseCursor(cursor.Name, string(cursor.Value.AppendJSON(nil, nil)))
		}
	}
	for record, err := range p.readJournal(ctx, 0, new(int64)) {
		if err != nil {
			return err
		}
		if record.Operation == state.OpCursor {
			raiseCursor(record.Name, string(record.Data))
		}
	}
	return nil
}

// compareCursors orders two JSON values as timestamps or as numbers if both are such, also in strings, and otherwise
// as text.
func compareCursors(a, b string) int {
	a, b = unquoteJSON(a), unquoteJSON(b)
	if timeA, err := time.Parse(time.RFC3339Nano, a); err == nil {
		if timeB, err := time.Parse(time.RFC3339Nano, b); err == nil {
			return timeA.Compare(timeB)
		}
	}
	if numberA, isNumber := parseNumber(a); isNumber {
		if numberB, isNumber := parseNumber(b); isNumber {
			return numberA.Cmp(numberB)
		}
	}
	return strings.Compare(a, b)
}

func unquoteJSON(text string) string {
	value, err := jsonv.Parse(text)
	if err != nil || value.IsNull() {
		return text
	}
	return *value.Text()
}

// parseNumber refuses an exponent beyond a float's, which would take gigabytes to compare.
func parseNumber(text string) (decimal.Decimal, bool) {
	const maxExponent = 400
	number, err := decimal.NewFromString(text)
	return number, err == nil && max(number.Exponent(), -number.Exponent()) <= maxExponent
}
