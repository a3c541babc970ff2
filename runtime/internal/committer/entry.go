package committer

import (
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/item"
)

// Part says which share of its page an Entry holds. A streamed page is submitted in parts, in
// order, all with the same Lease.
type Part uint8

// The parts.
const (
	WholePage Part = iota
	FirstPart
	MiddlePart
	LastPart
	// AbortedPart is the LastPart of a page that a shutdown cut short.
	AbortedPart
)

// Entry is everything that one page, or one part of it, commits. Once it is submitted, it and
// all that it refers to belong to the committer.
type Entry struct {
	frontier.Change
	Part Part

	URL      string // of the page, without secrets
	ItemRows []item.Row
	Items    []item.Item // parallel to ItemRows
	// IncrementalKeys holds the `only` keys of ItemRows by index. They are released if an output rejects the row.
	IncrementalKeys map[int][]frontier.Key
	// Journal and RowJournals are those of [spider.Result].
	Journal     []byte
	RowJournals map[int][]byte

	done   chan struct{} // if not nil, closed once the committer has finished with the entry
	weight int64
}

// IsFinal reports whether the entry is the last or the only one of its page.
func (e *Entry) IsFinal() bool { return e.Part != FirstPart && e.Part != MiddlePart }

// IsContinuation reports whether earlier parts of the page have been submitted.
func (e *Entry) IsContinuation() bool { return e.Part != WholePage && e.Part != FirstPart }

// estimateSize returns the number of bytes in the requests of the entry, and in the strings of its rows.
func (e *Entry) estimateSize() (size int) {
	for _, req := range e.NewRequests {
		size += req.EstimateSize()
	}
	for _, row := range e.ItemRows {
		for i := range row.Values {
			size += len(row.Values[i].Text())
		}
	}
	return size
}
