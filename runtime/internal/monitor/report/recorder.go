// Package report records a bounded sample of a crawl, and renders it as one self-contained HTML page.
package report

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/monitor/logs"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/item"
)

// Limits that bound the memory of a Recorder, for a crawl of any length.
const (
	maxDataPoints       = 240
	maxItemsPerType     = 10
	maxErrorGroups      = 100
	maxExamplesPerGroup = 12
	maxExamplesPerCause = 3
	maxTextRunes        = 300
)

// Recorder collects the data for the report of one crawl. It is safe for concurrent use.
type Recorder struct {
	redact func(string) string

	mu             sync.Mutex
	dataPoints     sampler[dataPoint]
	itemsByType    map[string]*sampler[itemCells]
	errorGroups    []*ErrorGroup
	ungroupedCount int64 // log entries that arrived after maxErrorGroups was reached
}

// dataPoint is the totals at one time.
type dataPoint struct {
	seconds              float64
	pages, items, errors int64
}

func newDataPoint(s *stats.Summary) dataPoint {
	return dataPoint{s.Seconds, s.Pages, s.Items, s.Errors()}
}

// itemCells has the text of each visible field of an item, or nil for null.
type itemCells []*string

// ErrorGroup is the warnings or errors that have the same message and spec position.
type ErrorGroup struct {
	Level             slog.Level
	Message, Position string
	Count             int64
	Examples          []Example
}

// Example is one log entry of an ErrorGroup.
type Example struct{ Cause, URL string }

// NewRecorder returns an empty Recorder. It calls redact on the text of each item that it keeps.
func NewRecorder(redact func(string) string) *Recorder {
	return &Recorder{redact: redact, itemsByType: map[string]*sampler[itemCells]{}}
}

// RecordProgress adds a data point for the throughput charts.
func (r *Recorder) RecordProgress(s *stats.Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dataPoints.addElement(maxDataPoints, func() dataPoint { return newDataPoint(s) })
}

// RecordItem adds row to the candidates for the sample of its item type.
func (r *Recorder) RecordItem(row item.Row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	items := r.itemsByType[row.Type.Name]
	if items == nil {
		items = new(sampler[itemCells])
		r.itemsByType[row.Type.Name] = items
	}
	items.addElement(maxItemsPerType, func() itemCells { return r.formatCells(row) })
}

func (r *Recorder) formatCells(row item.Row) (cells itemCells) {
	for i, field := range row.Type.Fields {
		value := row.Values[i]
		switch {
		case field.Hidden:
		case value.IsNull():
			cells = append(cells, nil)
		default:
			// Redact before truncating: redact does not recognize a truncated secret.
			text := r.redact(string(value.AppendText(nil, &field.Shape)))
			cells = append(cells, new(truncateText(text)))
		}
	}
	return cells
}

// LogHandler returns a handler that records warnings and errors. It does not redact them.
func (r *Recorder) LogHandler() slog.Handler {
	return logs.NewEntryHandler(slog.LevelWarn, r.recordLogEntry)
}

func (r *Recorder) recordLogEntry(e logs.Entry) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	group := r.findOrAddGroup(e)
	if group == nil {
		r.ungroupedCount++
		return nil
	}
	group.Count++
	if len(group.Examples) < maxExamplesPerGroup {
		cause := cmp.Or(e.CauseWithoutPosition(), strings.Join(e.Attrs, " "))
		group.addExample(Example{truncateText(cause), truncateText(e.URL)})
	}
	return nil
}

// findOrAddGroup returns the group of e, or nil if it would exceed maxErrorGroups.
func (r *Recorder) findOrAddGroup(e logs.Entry) *ErrorGroup {
	message := truncateText(e.Message)
	for _, group := range r.errorGroups {
		if group.Position == e.Position && group.Message == message {
			return group
		}
	}
	if len(r.errorGroups) == maxErrorGroups {
		return nil
	}
	group := &ErrorGroup{Level: e.Level, Message: message, Position: e.Position}
	r.errorGroups = append(r.errorGroups, group)
	return group
}

func (g *ErrorGroup) addExample(example Example) {
	sameCauseCount := 0
	for _, other := range g.Examples {
		if other.Cause == example.Cause {
			sameCauseCount++
		}
	}
	if sameCauseCount < maxExamplesPerCause && example != (Example{}) {
		g.Examples = append(g.Examples, example)
	}
}

// ErrorGroups returns the errors and then the warnings, each by descending count.
func (r *Recorder) ErrorGroups() []ErrorGroup {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.getSortedErrorGroups()
}

// getSortedErrorGroups requires r.mu.
func (r *Recorder) getSortedErrorGroups() []ErrorGroup {
	slices.SortFunc(r.errorGroups, func(a, b *ErrorGroup) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Position, b.Position))
	})
	groups := make([]ErrorGroup, len(r.errorGroups))
	for i, group := range r.errorGroups {
		groups[i] = *group
	}
	return groups
}

// truncateText limits text to maxTextRunes. It always copies, so that the result does not retain a response body.
func truncateText(text string) string {
	runeCount := 0
	for i := range text {
		runeCount++
		if runeCount > maxTextRunes {
			return text[:i] + "…"
		}
	}
	return strings.Clone(text)
}
