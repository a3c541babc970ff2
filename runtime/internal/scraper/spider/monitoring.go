package spider

import (
	"context"
	"errors"

	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Cursor is an entry of the spec's cursors.
type Cursor struct {
	At, Name, Item, Field string
	Value                 item.Value // in this crawl
}

// GetCursor returns the stored value of a cursor, or null.
func (a *Args) GetCursor(name string) jsonv.Value { return a.runner.cursorValues[name] }

// SetCursors rebuilds Spider with the stored values of its cursors. Call it before Start.
func (r *Runner) SetCursors(values map[string]jsonv.Value) error {
	r.cursorValues = values
	return r.buildSpider()
}

// The events of a run.
const (
	RunFailed    = "failed"
	RunHadGaps   = "gaps"
	RunRecovered = "recovered" // it succeeded, and the previous run failed or had gaps
	RunSucceeded = "succeeded"
)

// ErrMessageRejected is wrapped by the error of a webhook that refuses one message, and may accept others.
var ErrMessageRejected = errors.New("the webhook rejected a message")

// HasItemState reports whether `only: changed` steps compare items with a state.
func (p *Page) HasItemState() bool { return p.runner.Items != nil }

// Notification is an entry of the spec's notify. Package notify builds it, so that only a crawler which notifies
// links the code that formats and sends messages.
type Notification struct {
	At string
	// To is the webhook's URL, with placeholders for secrets. It is empty if its param is missing.
	To string
	// DescribeItem, if set, returns the message for a written item, or nil. A message is a JSON object.
	DescribeItem func(page *Page, spiderName string, it item.Item) []byte
	// DescribeRest returns the message that replaces count messages of DescribeItem, which start with bodies.
	DescribeRest func(spiderName string, count int, bodies [][]byte) []byte
	// DescribeRun, if set, returns the message for the first of a run's events that the entry names, or nil.
	DescribeRun func(events []string, summaryJSON []byte) []byte
	// Send posts a JSON body. It retries for a few seconds.
	Send func(ctx context.Context, url, idempotencyKey string, body []byte) error
}

// recordRow adds what takes effect only if the outputs accept the row that is about to be appended to the result.
func (p *Page) recordRow(pending *pendingItem, row item.Row) {
	spider := p.runner.Spider
	if p.result.changes == nil && spider.Cursors == nil && spider.Notify == nil {
		return
	}
	journal := p.appendChangeRecords(nil, pending, row)
	for _, cursor := range spider.Cursors {
		if cursor.Item != row.Type.Name {
			continue
		}
		if v := row.Values[row.Type.FieldIndex(cursor.Field)]; !v.IsBlank() {
			record := state.Record{Operation: state.OpCursor, Name: cursor.Name, Data: v.AppendJSON(nil, nil)}
			journal = state.AppendRecord(journal, record)
		}
	}
	for _, notification := range spider.Notify {
		if notification.DescribeItem == nil || notification.To == "" {
			continue
		}
		if message := notification.DescribeItem(p, p.runner.definition.Name, pending.item); message != nil {
			message = p.runner.Secrets.ConcealJSON(message)
			record := state.Record{Operation: state.OpNotify, Name: notification.To, Data: message}
			if len(pending.incrementalKeys) > 0 {
				record.Key = state.NewItemKey(pending.incrementalKeys[0].Hash)
			}
			journal = state.AppendRecord(journal, record)
		}
	}
	if journal == nil {
		return
	}
	if p.result.RowJournals == nil {
		p.result.RowJournals = map[int][]byte{}
	}
	p.result.RowJournals[len(p.result.Rows)] = journal
}

// sealWebhooks replaces the tokens in the URLs of notify with placeholders, so that they can be stored.
func (r *Runner) sealWebhooks(spider *Spider) {
	for i := range spider.Notify {
		to := &spider.Notify[i].To
		*to = r.Secrets.SealSetting(*to)
		if r.Secrets.Fill(*to) == "" {
			*to = ""
		}
	}
}
