package spider

import (
	"context"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/item"
)

// RemovalStep is an `only: changed` step with `removed: true`.
type RemovalStep struct {
	At, ItemName string
	ID           uint32 // the Step of its entries in the index
	LeafPages    []string

	position int // in the pipeline
}

// ListRemovalSteps returns the steps that report removed items.
func (r *Runner) ListRemovalSteps() (steps []RemovalStep) {
	for position, step := range r.Spider.Pipeline {
		if s := step.keyStep; s.reportsRemoved() {
			t := s.tracking
			id := newItemIdentifier(s, t.itemType).stepID
			steps = append(steps, RemovalStep{s.at, t.itemType.Name, id, t.leafPages, position})
		}
	}
	return steps
}

// keepRejectedItems prevents a rejected item, which the site still has, from counting as removed. If its key is
// blank and it is the only item of its page, it is the item that this page gave before.
func (p *Page) keepRejectedItems(items []pendingItem) {
	for _, pending := range items {
		if !pending.isRejected {
			continue
		}
		row := item.RowOf(pending.item)
		for _, step := range p.runner.Spider.Pipeline {
			s := step.keyStep
			if !s.reportsRemoved() || s.tracking.itemType != row.Type {
				continue
			}
			if hash, hasKey := newItemIdentifier(s, row.Type).hashKey(row); hasKey {
				p.appendRecord(state.Record{Operation: state.OpSee, Key: state.NewItemKey(hash)})
			} else if len(items) == 1 {
				p.result.Journal = p.runner.KeepItemsOf(p.result.Journal, p.request)
			}
		}
	}
}

// KeepItemsOf appends the record that keeps the items which req gave before, if any step would remove them.
func (r *Runner) KeepItemsOf(journal []byte, req *request.Request) []byte {
	if !slices.ContainsFunc(r.Spider.Pipeline, func(step Step) bool { return step.keyStep.reportsRemoved() }) {
		return journal
	}
	return state.AppendRecord(journal, state.Record{Operation: state.OpKeepSource, Source: state.IdentifySource(req)})
}

// RemoveItems sends the stored items of keys through the steps after step. The result's journal forgets all of them,
// including those that a step drops.
//
// The steps dedupe, only and download are skipped, because they have already processed these items.
func (r *Runner) RemoveItems(ctx context.Context, step RemovalStep, keys []state.Key) *Result {
	values, err := r.Items.LoadValues(ctx, keys)
	if err != nil {
		return &Result{Err: err}
	}
	s := r.Spider.Pipeline[step.position].keyStep
	laterSteps := slices.DeleteFunc(slices.Clone(r.Spider.Pipeline[step.position+1:]), func(later Step) bool {
		return later.keyStep != nil || later.isDownload
	})
	return r.newPage(ctx, modeSeed, step.At, &Input{Callbacks: removalCallbacks{}}).run(func(p *Page) {
		items := make([]pendingItem, 0, len(keys))
		for i, key := range keys {
			p.appendRecord(state.Record{Operation: state.OpRemove, Key: key})
			stored := r.Secrets.RevealJSON(values[i])
			if written, input := decodeStoredItem(s.tracking.itemType, stored); written != nil {
				items = append(items, pendingItem{item: s.tracking.decode(input)})
				p.addChange(&change{
					step: s, pending: &items[len(items)-1], kind: KindRemoved, old: s.tracking.decode(written),
				})
			}
		}
		p.runSteps(laterSteps, items)
		p.appendRows(items)
	})
}

// removalCallbacks implements the only callback of the steps that process removed items.
type removalCallbacks struct{ Callbacks }

func (removalCallbacks) RunBlocking(blocking func()) { blocking() }
