package spider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/item"
)

// Step is a step of the pipeline. It processes the items of one type, and passes the others on.
//
// A page's items go through each step as a batch, so that they need one request to a shared
// store, and their downloads run concurrently.
type Step struct {
	at         string
	appliesTo  func(*Page, item.Item) bool
	run        func(*Page, []*pendingItem)
	keyStep    *keyStep // nil except for dedupe and only
	isDownload bool
}

// pendingItem is an item that is in the pipeline.
type pendingItem struct {
	item            item.Item
	incrementalKeys []frontier.Key // claimed by `only` steps; released if the item is dropped
	isDropped       bool
	isRejected      bool
	isEvaluated     bool // it is counted for `expect`
	isIncomplete    bool // a download failed, so the next run must process the item again
}

func newStep[T item.Item](at string, run func(*Page, []*pendingItem)) Step {
	return Step{at: at, run: run, appliesTo: func(_ *Page, it item.Item) bool {
		_, ok := it.(T)
		return ok
	}}
}

// When limits step to the items for which condition is true.
func When[T item.Item](condition func(*Page, T) bool, step Step) Step {
	appliesTo := step.appliesTo
	step.appliesTo = func(p *Page, it item.Item) bool {
		typed, ok := it.(T)
		return ok && appliesTo(p, it) && condition(p, typed)
	}
	return step
}

// Drop returns the step that drops the items for which condition is true.
func Drop[T item.Item](at string, condition func(*Page, T) bool) Step {
	return newStep[T](at, func(p *Page, batch []*pendingItem) {
		for _, pending := range batch {
			if p.Check(at, "drop", condition(p, pending.item.(T))) {
				p.dropItem(pending, EventItemDropped, at)
			}
		}
	})
}

// Set returns the step that modifies items.
func Set[T item.Item](at string, set func(*Page, T)) Step {
	return newStep[T](at, func(p *Page, batch []*pendingItem) {
		for _, pending := range batch {
			set(p, pending.item.(T))
			p.reportPendingError(at, "set")
		}
	})
}

// Hook returns the step that runs hook, which may modify or drop an item. An error rejects the item.
func Hook[T item.Item](at string, hook func(context.Context, T) (keep bool, err error)) Step {
	return newStep[T](at, func(p *Page, batch []*pendingItem) {
		p.in.Callbacks.RunBlocking(func() {
			for _, pending := range batch {
				keep, err := hook(p.ctx, pending.item.(T))
				switch {
				case err != nil:
					p.abortIfCanceled()
					p.rejectItem(pending, at, err)
				case !keep:
					p.dropItem(pending, EventItemDropped, at)
				}
			}
		})
	})
}

// Emit sends an item through the pipeline to the outputs. The caller must not modify it afterwards.
func (p *Page) Emit(it item.Item) {
	p.hasItems = true
	p.pendingItems = append(p.pendingItems, pendingItem{item: it})
}

// runPipeline converts the pending items to rows of the result.
func (p *Page) runPipeline() {
	items := p.pendingItems
	if len(items) == 0 {
		return
	}
	p.pendingItems = nil
	if len(p.runner.Spider.Pipeline) > 0 {
		for i := range items {
			p.validateItem(&items[i], false)
		}
		p.runSteps(p.runner.Spider.Pipeline, items)
		p.keepRejectedItems(items)
	}
	p.appendRows(items)
	if p.runner.IsIncremental() {
		p.countRemainingItems(items)
	}
	p.result.changes = nil
}

func (p *Page) runSteps(steps []Step, items []pendingItem) {
	callerAt := p.at
	var batch []*pendingItem
	for _, step := range steps {
		p.at = step.at
		batch = batch[:0]
		for i := range items {
			pending := &items[i]
			if !pending.isDropped && p.Check(step.at, "when", step.appliesTo(p, pending.item)) {
				batch = append(batch, pending)
			}
		}
		if step.keyStep != nil && step.keyStep.kind == frontier.IncrementalKey {
			p.countEvaluatedItems(batch)
		}
		if len(batch) > 0 {
			step.run(p, batch)
		}
	}
	p.at = callerAt
}

func (p *Page) appendRows(items []pendingItem) {
	result := p.result
	result.Rows = slices.Grow(result.Rows, len(items))
	result.Items = slices.Grow(result.Items, len(items))
	for i := range items {
		pending := &items[i]
		if pending.isDropped {
			continue
		}
		row, ok := p.validateItem(pending, true)
		if !ok {
			continue
		}
		if pending.incrementalKeys != nil {
			if result.IncrementalKeys == nil {
				result.IncrementalKeys = map[int][]frontier.Key{}
			}
			result.IncrementalKeys[len(result.Rows)] = pending.incrementalKeys
		}
		p.recordRow(pending, row)
		if !p.runner.Secrets.IsEmpty() {
			p.redactURLs(row.Values)
		}
		result.Rows = append(result.Rows, row)
		result.Items = append(result.Items, pending.item)
	}
}

// validateItem returns the item's row, or rejects the item if a required or key field is blank.
// The fields that a step sets are checked only with afterPipeline.
func (p *Page) validateItem(pending *pendingItem, afterPipeline bool) (row item.Row, ok bool) {
	row = item.RowOf(pending.item)
	name, field := findMissingField(row.Type.Fields, row.Values, afterPipeline)
	if field != nil {
		p.rejectItem(pending, field.At, newMissingFieldError(row, name))
	}
	return row, field == nil
}

func newMissingFieldError(row item.Row, name string) error {
	const maxLength = 300
	text := string(row.AppendJSON(nil))
	if len(text) > maxLength {
		text = strings.ToValidUTF8(text[:maxLength], "") + "…"
	}
	return fmt.Errorf("%s is missing or blank in %s", name, text)
}

// findMissingField returns the first blank required or key field, at any depth, and its dotted name.
func findMissingField(fields []item.Field, values []item.Value, afterPipeline bool) (string, *item.Field) {
	for i := range fields {
		field := &fields[i]
		if (field.Required || field.Key) && (afterPipeline || !field.SetByPipeline) && values[i].IsBlank() {
			return field.Name, field
		}
		if name, nested := findMissingNestedField(&field.Shape, values[i], afterPipeline); nested != nil {
			return field.Name + "." + name, nested
		}
	}
	return "", nil
}

func findMissingNestedField(shape *item.Shape, v item.Value, afterPipeline bool) (string, *item.Field) {
	switch {
	case v.Kind() == item.StructKind:
		return findMissingField(shape.Fields, v.Elements(), afterPipeline)
	case v.Kind() == item.ListKind && shape.Elem.Kind.IsNested():
		for _, element := range v.Elements() {
			if name, field := findMissingNestedField(shape.Elem, element, afterPipeline); field != nil {
				return name, field
			}
		}
	}
	return "", nil
}

func (p *Page) rejectItem(pending *pendingItem, at string, err error) {
	typeName := pending.item.ItemType().Name
	p.runner.log.Warn("item rejected", "at", at, "url", p.publicURL, "item", typeName, "error", err.Error())
	pending.isRejected = true
	p.dropItem(pending, EventItemRejected, at)
}

func (p *Page) dropItem(pending *pendingItem, reason Event, at string) {
	pending.isDropped = true
	p.countEvent(reason, at)
	p.result.ReleasedKeys = append(p.result.ReleasedKeys, pending.incrementalKeys...)
}
