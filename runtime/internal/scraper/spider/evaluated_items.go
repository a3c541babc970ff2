package spider

import "github.com/spidergen/spidergen/runtime/item"

// The events that `expect` is evaluated on if the pipeline has an `only` step, because the written items are then
// only the new ones. Their position is the name of the item type, and for the second also a dot and the field.
const (
	EventItemEvaluated  Event = "evaluated"
	EventFieldEvaluated Event = "evaluated_filled"
)

// countRemainingItems counts the written items that no `only` step applied to.
func (p *Page) countRemainingItems(items []pendingItem) {
	var batch []*pendingItem
	for i := range items {
		if !items[i].isEvaluated {
			batch = append(batch, &items[i])
		}
	}
	p.countEvaluatedItems(batch)
}

// countEvaluatedItems counts each item, and its filled fields, once: when it reaches its first `only` step, or else
// the end of the pipeline.
func (p *Page) countEvaluatedItems(batch []*pendingItem) {
	countsByType := map[*item.Type][]int64{} // the item count, then one for each field
	for _, pending := range batch {
		if pending.isEvaluated || pending.isDropped {
			continue
		}
		pending.isEvaluated = true
		row := item.RowOf(pending.item)
		counts := countsByType[row.Type]
		if counts == nil {
			counts = make([]int64, 1+len(row.Values))
			countsByType[row.Type] = counts
		}
		counts[0]++
		for i := range row.Values {
			if !row.Values[i].IsBlank() {
				counts[1+i]++
			}
		}
	}
	for itemType, counts := range countsByType {
		if p.result.Counts == nil {
			p.result.Counts = map[Counter]int64{}
		}
		p.result.Counts[Counter{EventItemEvaluated, itemType.Name}] += counts[0]
		for i, field := range itemType.Fields {
			p.result.Counts[Counter{EventFieldEvaluated, itemType.Name + "." + field.Name}] += counts[1+i]
		}
	}
}
