package spider

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// The values of change.kind.
const (
	KindNew     = "new"
	KindChanged = "changed"
	KindRemoved = "removed"
)

// ChangeEventPrefix followed by a kind is the event of a written item of that kind.
const ChangeEventPrefix = "changes/"

// ItemState is what earlier runs stored about the items of `only: changed` steps. It is safe for concurrent use.
type ItemState struct {
	Index      *state.Index
	LoadValues func(context.Context, []state.Key) ([][]byte, error)
}

// Tracking configures an `only: changed` step that stores the values of its items.
type Tracking[T item.Item] struct {
	Fields  []string           // the fields to compare; empty for all that are written
	Decode  func(item.Value) T // rebuilds an item from the struct of its values
	Removed bool
	// LeafPages names the pages that lead to no other page. Losing one delays only the removal of its own items.
	LeafPages []string
}

// TrackChanges is [OnlyChanged] for a step whose old items are read, or that reports removed items.
func TrackChanges[T item.Item](at string, options Tracking[T]) Step {
	step := OnlyChanged[T](at, options.Fields...)
	var zero T
	step.keyStep.tracking = &tracking{
		itemType:  zero.ItemType(),
		decode:    func(values []item.Value) item.Item { return options.Decode(item.Struct(values...)) },
		isRemoved: options.Removed,
		leafPages: options.LeafPages,
	}
	return step
}

type tracking struct {
	itemType  *item.Type
	decode    func([]item.Value) item.Item
	isRemoved bool
	leafPages []string
}

func (s *keyStep) reportsRemoved() bool { return s != nil && s.tracking != nil && s.tracking.isRemoved }

// change is the result of one `only: changed` step for an item that passed it.
type change struct {
	step    *keyStep
	pending *pendingItem
	kind    string
	entry   state.Entry  // to store once the item is written
	input   []item.Value // the item's values at the step
	hasOld  bool         // the state has values for old
	old     item.Item    // nil if it is not known

	isRepeated bool // an earlier item of the page has its key
}

// ComparesItems reports whether the pipeline has an `only: changed` step.
func (r *Runner) ComparesItems() bool {
	return slices.ContainsFunc(r.Spider.Pipeline, func(step Step) bool {
		return step.keyStep != nil && step.keyStep.comparesContent
	})
}

// itemIdentifier computes the index entries of one step's items.
type itemIdentifier struct {
	step                          *keyStep
	stepID                        uint32
	identityFields, contentFields []int
	prefix, buffer                []byte
}

func newItemIdentifier(s *keyStep, t *item.Type) *itemIdentifier {
	prefix := s.appendKeyPrefix(nil, t)
	return &itemIdentifier{
		step: s, stepID: max(uint32(xxh3.Hash(prefix))&^1, 2), prefix: prefix,
		identityFields: s.findIdentityFields(t), contentFields: s.findSelectedFields(t),
	}
}

// hashKey returns false for an item whose key is blank.
func (x *itemIdentifier) hashKey(row item.Row) (request.Fingerprint, bool) {
	x.buffer = row.AppendKey(append(x.buffer[:0], x.prefix...), x.identityFields)
	hasKey := slices.ContainsFunc(x.identityFields, func(i int) bool { return !row.Values[i].IsBlank() })
	return request.Hash(x.buffer), hasKey
}

// computeDigest ignores the order of the fields and those that are missing, so that adding a field such as
// old_price to the spec does not change every item.
func (x *itemIdentifier) computeDigest(row item.Row) (digest uint64) {
	for _, i := range x.contentFields {
		if !row.Values[i].IsNull() {
			x.buffer = row.Values[i].AppendKey(append(x.buffer[:0], row.Type.Fields[i].Name...))
			digest += xxh3.Hash(x.buffer)
		}
	}
	return digest
}

// matchesImported compares row with a digest of the frontier, which covers missing fields. The fields that later
// steps set may have been added to the spec since.
func (x *itemIdentifier) matchesImported(row item.Row, digest uint64) bool {
	scrapedFields := slices.DeleteFunc(slices.Clone(x.contentFields), func(i int) bool {
		return row.Type.Fields[i].SetByPipeline && row.Values[i].IsNull()
	})
	return slices.ContainsFunc([][]int{x.contentFields, scrapedFields}, func(fields []int) bool {
		return max(xxh3.Hash(row.AppendKey(nil, fields)), 1) == digest
	})
}

// trackItems is `only: changed` on the runner's ItemState. A key passes at most once in a crawl. An unchanged item
// needs no I/O.
func (s *keyStep) trackItems(p *Page, batch []*pendingItem) {
	identifier := newItemIdentifier(s, batch[0].item.ItemType())
	var source uint32
	if s.reportsRemoved() {
		source = state.IdentifySource(p.request)
	}
	var keys []frontier.Key
	var candidates []*change // parallel to keys
	// The order within a page is stable, so only the first item with each key can be a variant.
	isListed := map[request.Fingerprint]bool{}
	for _, pending := range batch {
		row := item.RowOf(pending.item)
		hash, hasKey := identifier.hashKey(row)
		if !hasKey {
			continue
		}
		p.pagination.checkedItems = true
		entry := state.Entry{
			Key: state.NewItemKey(hash), Digest: identifier.computeDigest(row), Source: source,
			Step: identifier.stepID, HasValue: s.tracking != nil,
		}
		isRepeated := isListed[hash]
		isListed[hash] = true
		stored, isSeen := p.runner.Items.Index.Lookup(entry.Key)
		kind := KindNew
		if isSeen != nil {
			kind = KindChanged
			if s.reportsRemoved() {
				p.appendRecord(state.Record{Operation: state.OpSee, Key: entry.Key})
			}
			isEqual := stored.Digest == entry.Digest ||
				stored.Step == 0 && identifier.matchesImported(row, stored.Digest)
			if isEqual && !isSeen.Swap(true) {
				p.refreshEntry(stored, entry, row)
			}
			isVariant := p.skipVariant(entry, isEqual)
			if !isEqual && !isVariant && !isRepeated && isSeen.Load() {
				p.storeVariant(entry)
			}
			if isVariant || isSeen.Load() {
				p.dropItem(pending, EventItemUnchanged, s.at)
				continue
			}
		}
		keys = append(keys, frontier.Key{Kind: frontier.DedupeKey, Hash: hash})
		candidates = append(candidates, &change{
			step: s, pending: pending, kind: kind, entry: entry, input: row.Values, hasOld: stored.HasValue,
			isRepeated: isRepeated,
		})
	}

	var changes []*change
	for i, isFirst := range p.claimKeys(keys) {
		if isFirst {
			p.pagination.foundNewItem = true
			pending := candidates[i].pending
			pending.incrementalKeys = append(pending.incrementalKeys, keys[i])
			p.addChange(candidates[i])
			changes = append(changes, candidates[i])
			continue
		}
		p.dropItem(candidates[i].pending, EventItemUnchanged, s.at)
		if !candidates[i].isRepeated {
			p.storeVariant(candidates[i].entry)
		}
	}
	if s.tracking != nil {
		s.tracking.loadOldItems(p, changes)
	}
}

// refreshEntry updates the entry of an unchanged item if that was imported, lacks its values, or has another source.
func (p *Page) refreshEntry(stored, current state.Entry, row item.Row) {
	record := state.Record{Operation: state.OpRefresh, Entry: current}
	if current.HasValue && !stored.HasValue {
		record.Data = p.runner.Secrets.ConcealJSON(encodeStoredItem(row, row.Values))
	}
	if record.Data != nil || stored.Step == 0 || current.Source != 0 && current.Source != stored.Source {
		p.appendRecord(record)
	}
}

func (p *Page) appendRecord(record state.Record) {
	p.result.Journal = state.AppendRecord(p.result.Journal, record)
}

func (p *Page) addChange(c *change) {
	if p.result.changes == nil {
		p.result.changes = map[item.Item][]*change{}
	}
	p.result.changes[c.pending.item] = append(p.result.changes[c.pending.item], c)
}

func (t *tracking) loadOldItems(p *Page, changes []*change) {
	changes = slices.DeleteFunc(changes, func(c *change) bool { return !c.hasOld })
	if len(changes) == 0 {
		return
	}
	keys := make([]state.Key, len(changes))
	for i, c := range changes {
		keys[i] = c.entry.Key
	}
	var values [][]byte
	var err error
	p.in.Callbacks.RunBlocking(func() { values, err = p.runner.Items.LoadValues(p.ctx, keys) })
	if err != nil {
		panic(abortError{err: err})
	}
	for i, data := range values {
		if written, _ := decodeStoredItem(t.itemType, p.runner.Secrets.RevealJSON(data)); written != nil {
			changes[i].old = t.decode(written)
		}
	}
}

// getChange returns the result of the last `only: changed` step that the item has passed, or an empty one.
func (p *Page) getChange(it item.Item) *change {
	if changes := p.result.changes[it]; len(changes) > 0 {
		return changes[len(changes)-1]
	}
	return &change{}
}

// GetChangeKind returns change.kind, or "" if the item skipped the step. Without a state, as in `spidergen test`,
// every item is new.
func (p *Page) GetChangeKind(it item.Item) string {
	if p.runner.Items == nil {
		return KindNew
	}
	return p.getChange(it).kind
}

// GetOldItem returns change.old: the item as it was last written, or nil.
func (p *Page) GetOldItem[T item.Item](it T) T {
	old, _ := p.getChange(it).old.(T)
	return old
}

// GetOldJSON returns change.old as JSON.
func (p *Page) GetOldJSON(it item.Item) (data jsonv.Value) {
	if old := p.getChange(it).old; old != nil {
		data, _ = jsonv.Parse(string(item.RowOf(old).AppendJSON(nil))) // an item is valid JSON
	}
	return data
}

// appendChangeRecords appends the records that remember a written item.
func (p *Page) appendChangeRecords(journal []byte, pending *pendingItem, row item.Row) []byte {
	if last := p.getChange(pending.item); last.kind != "" {
		p.countEvent(Event(ChangeEventPrefix+last.kind), last.step.at)
	}
	for _, c := range p.result.changes[pending.item] {
		if c.kind == KindRemoved || pending.isIncomplete {
			continue
		}
		record := state.Record{Operation: state.OpPut, Entry: c.entry}
		if c.entry.HasValue {
			record.Data = p.runner.Secrets.ConcealJSON(encodeStoredItem(row, c.input))
		}
		journal = state.AppendRecord(journal, record)
	}
	return journal
}
