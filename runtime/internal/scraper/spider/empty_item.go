package spider

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/item"
)

// EmitIfMatched is [Page.Emit] if a selector of one of the item's fields has matched. Otherwise the item is empty, as
// on a block page, and is only counted. An empty item that lacks a required field is rejected like any other.
func (p *Page) EmitIfMatched(it item.Item, hasMatch bool) {
	// The errors of the fields are already reported. One that hasMatch met again shows that there was a value.
	if hasError := p.TakeError() != nil; hasMatch || hasError {
		p.Emit(it)
		return
	}
	p.hasEmptyItems = true
	row := item.RowOf(it)
	index := slices.IndexFunc(row.Type.Fields, func(field item.Field) bool {
		return field.Required && !field.SetByPipeline
	})
	if index >= 0 && row.Values[index].IsBlank() {
		field := &row.Type.Fields[index]
		p.rejectItem(&pendingItem{item: it}, field.At, newMissingFieldError(row, field.Name))
		return
	}
	p.countEvent(EventItemEmpty, p.handler.At)
	p.runner.log.Debug("empty item: no selector matched", "at", p.handler.At, "url", p.publicURL, "item", row.Type.Name)
}
