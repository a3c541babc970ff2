package spider

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/item"
)

// keyStep is a dedupe or only step: it passes an item only if that is the first to claim its key.
type keyStep struct {
	at              string
	itemType        reflect.Type
	kind            frontier.KeyKind
	fields          []string  // for dedupe, the key; for only, the fields that are compared
	comparesContent bool      // `only: changed`
	ordinal         int       // among identical steps, which must not share keys
	tracking        *tracking // nil unless the step stores the values of its items

	outputType *item.Type                       // set by `against: output`
	outputKeys map[request.Fingerprint]struct{} // the keys of the rows that the outputs already have
}

// Dedupe returns the step that drops an item if an earlier item of this crawl had the same fields, or
// with no fields the same key. If against is "output", the rows already in an output count as earlier
// items. An item in which all those fields are blank has no identity, and passes.
func Dedupe[T item.Item](at, against string, fields ...string) Step {
	s := &keyStep{at: at, kind: frontier.DedupeKey, fields: fields}
	if against == "output" {
		var zero T
		s.outputType = zero.ItemType()
	}
	return s.toStep[T]()
}

// OnlyNew returns the step that drops an item whose key this crawl or an earlier one has written.
func OnlyNew[T item.Item](at string) Step {
	s := &keyStep{at: at, kind: frontier.IncrementalKey}
	return s.toStep[T]()
}

// OnlyChanged returns the step that drops an item if fields have the values that it was last written
// with. With no fields, it compares every field that is written.
func OnlyChanged[T item.Item](at string, fields ...string) Step {
	s := &keyStep{at: at, kind: frontier.IncrementalKey, fields: fields, comparesContent: true}
	return s.toStep[T]()
}

func (s *keyStep) toStep[T item.Item]() Step {
	s.itemType = reflect.TypeFor[T]()
	step := newStep[T](s.at, s.filterItems)
	step.keyStep = s
	return step
}

// numberKeySteps distinguishes identical steps by their order. Their positions would change the
// stored keys whenever the spec is edited.
func numberKeySteps(steps []Step) {
	counts := map[string]int{}
	for _, step := range steps {
		if s := step.keyStep; s != nil {
			signature := fmt.Sprint(s.itemType, s.kind, s.fields, s.comparesContent)
			s.ordinal = counts[signature]
			counts[signature]++
		}
	}
}

// IsIncremental reports whether the pipeline has an only step or the spec has cursors. Both require a state.
func (r *Runner) IsIncremental() bool {
	return r.Spider.Cursors != nil || slices.ContainsFunc(r.Spider.Pipeline, func(step Step) bool {
		return step.keyStep != nil && step.keyStep.kind == frontier.IncrementalKey
	})
}

// StoredKeyScanner calls visit with the key, made of fields, of each row of type t in the outputs.
type StoredKeyScanner func(ctx context.Context, t *item.Type, fields []int, visit func(key []byte) error) error

// LoadStoredKeys loads the keys for the steps that dedupe against an output. Call it once, after Start.
func (r *Runner) LoadStoredKeys(ctx context.Context, scan StoredKeyScanner) error {
	for _, step := range r.Spider.Pipeline {
		s := step.keyStep
		if s == nil || s.outputType == nil {
			continue
		}
		s.outputKeys = map[request.Fingerprint]struct{}{}
		err := scan(ctx, s.outputType, s.findIdentityFields(s.outputType), func(key []byte) error {
			s.outputKeys[request.Hash(key)] = struct{}{}
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", step.at, err)
		}
	}
	return nil
}

// findSelectedFields returns the indexes of s.fields, or if that is empty, of every written field.
func (s *keyStep) findSelectedFields(t *item.Type) (indexes []int) {
	for i, field := range t.Fields {
		if slices.Contains(s.fields, field.Name) || len(s.fields) == 0 && !field.Hidden {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// findIdentityFields returns the indexes of the fields that identify an item for this step.
func (s *keyStep) findIdentityFields(t *item.Type) []int {
	if key := t.KeyFieldIndexes(); key != nil && (s.kind == frontier.IncrementalKey || len(s.fields) == 0) {
		return key
	}
	return s.findSelectedFields(t)
}

func (s *keyStep) filterItems(p *Page, batch []*pendingItem) {
	if s.comparesContent && p.HasItemState() {
		s.trackItems(p, batch)
		return
	}
	dropReason := EventItemDuplicate
	if s.kind == frontier.IncrementalKey {
		dropReason = EventItemUnchanged
	}
	var (
		keys                          []frontier.Key
		claimants                     []*pendingItem // parallel to keys
		currentType                   *item.Type
		identityFields, contentFields []int
		buffer                        []byte
		prefixLength                  int
		isListed                      = map[request.Fingerprint]bool{}
	)
	for _, pending := range batch {
		row := item.RowOf(pending.item)
		if row.Type != currentType {
			currentType = row.Type
			identityFields = s.findIdentityFields(row.Type)
			contentFields = s.findSelectedFields(row.Type)
			buffer = s.appendKeyPrefix(buffer[:0], row.Type)
			prefixLength = len(buffer)
		}
		if !slices.ContainsFunc(identityFields, func(i int) bool { return !row.Values[i].IsBlank() }) {
			continue
		}
		buffer = row.AppendKey(buffer[:prefixLength], identityFields)
		if _, isStored := s.outputKeys[request.Hash(buffer[prefixLength:])]; isStored {
			p.pagination.checkedItems = true
			p.dropItem(pending, dropReason, s.at)
			continue
		}
		key := frontier.Key{Kind: s.kind, Hash: request.Hash(buffer)}
		if s.comparesContent {
			// If each of several rows with one key replaced its digest, an unchanged page would always report them.
			if isListed[key.Hash] {
				p.dropItem(pending, dropReason, s.at)
				continue
			}
			isListed[key.Hash] = true
			buffer = row.AppendKey(buffer[:prefixLength], contentFields)
			key.Digest = max(xxh3.Hash(buffer[prefixLength:]), 1) // zero means no digest
		}
		keys = append(keys, key)
		claimants = append(claimants, pending)
	}

	knowsEarlierRuns := s.kind == frontier.IncrementalKey || s.outputType != nil
	for i, isNew := range p.claimKeys(keys) {
		if knowsEarlierRuns {
			p.pagination.checkedItems = true
			p.pagination.foundNewItem = p.pagination.foundNewItem || isNew
		}
		switch pending := claimants[i]; {
		case !isNew:
			p.dropItem(pending, dropReason, s.at)
		case s.kind == frontier.IncrementalKey:
			pending.incrementalKeys = append(pending.incrementalKeys, keys[i])
		}
	}
}

// appendKeyPrefix appends the namespace of the step's keys. It is part of the stored format.
func (s *keyStep) appendKeyPrefix(buffer []byte, t *item.Type) []byte {
	buffer = fmt.Appendf(buffer, "%q %q %d ", t.Name, s.fields, s.ordinal)
	if s.comparesContent {
		buffer = append(buffer, "changed "...)
	}
	return buffer
}

// claimKeys reports for each key whether it is new.
func (p *Page) claimKeys(keys []frontier.Key) []bool {
	if len(keys) == 0 {
		return nil
	}
	isNew, err := p.in.Callbacks.ClaimKeys(p.ctx, keys)
	if err != nil {
		panic(abortError{err: err})
	}
	return isNew
}
