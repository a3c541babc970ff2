package sink

import (
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// crawlColumn holds the start time of the crawl that wrote a row, in a table with `mode: insert`. It joins the item's
// key, so a later crawl adds a row, and a resumed crawl that repeats a write does not.
const crawlColumn = "_crawl"

// insertion converts the rows of an item type to those of its table.
type insertion struct {
	itemType  *item.Type // with the field crawlColumn
	startTime item.Value
}

// addCrawlColumn makes t a table with `mode: insert`.
func (t *table) addCrawlColumn(startTime time.Time) {
	field := item.Field{Name: crawlColumn, Shape: item.Shape{Kind: item.TimeKind}, Key: t.Type.KeyFieldIndexes() != nil}
	stored := *t.Type
	stored.Fields = append(slices.Clone(stored.Fields), field)
	t.Columns = append(t.Columns, output.Column{Field: field, Index: len(t.Type.Fields)})
	// Every database keeps milliseconds.
	t.insertion = &insertion{&stored, item.Time(startTime.UTC().Truncate(time.Millisecond))}
}

// convertRow returns a row of t's item type as the store gets it.
func (t *table) convertRow(row item.Row) item.Row {
	if t.insertion == nil {
		return row
	}
	return item.Row{Type: t.insertion.itemType, Values: append(slices.Clip(row.Values), t.insertion.startTime)}
}
