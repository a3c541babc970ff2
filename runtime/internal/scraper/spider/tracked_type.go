package spider

import (
	"reflect"
	"slices"

	"github.com/spidergen/spidergen/runtime/item"
)

// IsTracked reports whether the index of `only: changed` covers the item's type, so that its keys do not repeat.
func (r *Runner) IsTracked(it item.Item) bool {
	return r.Items != nil && slices.ContainsFunc(r.Spider.Pipeline, func(step Step) bool {
		return step.keyStep != nil && step.keyStep.comparesContent && step.keyStep.itemType == reflect.TypeOf(it)
	})
}
