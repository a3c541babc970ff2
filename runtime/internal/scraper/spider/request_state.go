package spider

import (
	"cmp"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Depth returns the number of links between a start request and this page.
func (p *Page) Depth() int64 { return p.request.Depth }

// Number returns the page's 1-based number in its pagination.
func (p *Page) Number() int64 { return max(p.request.PageNumber, 1) }

// Failure returns the reason why the request failed. It is nil except on an on_error page.
func (p *Page) Failure() *string {
	if p.in.Failure == "" {
		return nil
	}
	return new(p.runner.Secrets.Redact(p.in.Failure))
}

// Session returns an object of the values stored in the session, including those from this page.
func (p *Page) Session() jsonv.Value {
	if len(p.result.SessionUpdates) == 0 {
		return p.in.SessionData
	}
	updates := jsonv.Object()
	for _, member := range p.result.SessionUpdates {
		updates = mergeObjects(updates, jsonv.Object(member), false)
	}
	return mergeObjects(p.in.SessionData, updates, false)
}

// Account returns the account, of the session's pool, that the request uses.
func (p *Page) Account() jsonv.Value { return p.in.Account }

// Keep stores v in the session, under name.
func (p *Page) Keep(name string, v jsonv.Value) {
	p.result.SessionUpdates = append(p.result.SessionUpdates, jsonv.Member{Name: name, Value: v})
}

// Task returns the row of the task that led to this page, or null.
func (p *Page) Task() jsonv.Value {
	row, _ := jsonv.Parse(string(p.request.TaskRow))
	return row
}

// TaskDone marks the page's task as done, regardless of the task's other requests.
func (p *Page) TaskDone() { p.result.TaskDone, p.result.TaskFailureReason = true, "" }

// TaskFailed marks the page's task as failed.
func (p *Page) TaskFailed(reason string) {
	p.result.TaskDone, p.result.TaskFailureReason = false, cmp.Or(reason, "a hook failed the task")
}
