package memory

import (
	"container/heap"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// entry is a waiting request.
type entry struct {
	priority int64
	ref      Ref
	request  *request.Request // nil if the request is in the journal or the temporary file
}

// hostQueue holds the ready requests of one host. It exists only while it is not empty.
type hostQueue struct {
	name       string
	entries    minHeap[entry]
	index      int // in queue.activeHosts, or -1 while in queue.saturatedHosts
	capacity   int // remaining in the current popEntries
	generation int // the queue.generation that capacity was computed for
}

type delayedEntry struct {
	entry
	host    string
	dueTime time.Time
}

// queue orders the waiting requests of each host by priority and age.
type queue struct {
	less           func(a, b entry) bool
	hosts          map[string]*hostQueue
	activeHosts    minHeap[*hostQueue] // ordered by their first entry
	saturatedHosts []*hostQueue        // had no capacity in the last popEntries
	delayedEntries minHeap[delayedEntry]
	size           int64
	generation     int // the number of popEntries calls
}

func newQueue(lifo bool) *queue {
	less := func(a, b entry) bool {
		if a.priority != b.priority {
			return a.priority > b.priority
		}
		return a.ref < b.ref != lifo
	}
	return &queue{
		less:  less,
		hosts: map[string]*hostQueue{},
		activeHosts: minHeap[*hostQueue]{
			less:   func(a, b *hostQueue) bool { return less(a.entries.items[0], b.entries.items[0]) },
			onMove: func(h *hostQueue, index int) { h.index = index },
		},
		delayedEntries: minHeap[delayedEntry]{
			less: func(a, b delayedEntry) bool { return a.dueTime.Before(b.dueTime) },
		},
	}
}

// add queues e for the host name. A non-zero dueTime delays it.
func (q *queue) add(name string, e entry, dueTime time.Time) {
	q.size++
	if dueTime.IsZero() {
		q.addReady(name, e)
	} else {
		q.delayedEntries.push(delayedEntry{e, name, dueTime})
	}
}

func (q *queue) addReady(name string, e entry) {
	h := q.hosts[name]
	if h == nil {
		h = &hostQueue{name: strings.Clone(name), entries: minHeap[entry]{less: q.less}}
		q.hosts[h.name] = h
		h.entries.push(e)
		q.activeHosts.push(h)
		return
	}
	h.entries.push(e)
	if h.index >= 0 && h.entries.items[0].ref == e.ref {
		heap.Fix(&q.activeHosts, h.index)
	}
}

// promoteDueEntries makes the delayed entries that are due ready. It returns the time until the next one is due,
// or zero if there is none.
func (q *queue) promoteDueEntries() time.Duration {
	for q.delayedEntries.Len() > 0 {
		if wait := time.Until(q.delayedEntries.items[0].dueTime); wait > 0 {
			return wait
		}
		d := q.delayedEntries.pop()
		q.addReady(d.host, d.entry)
	}
	return 0
}

// popEntries removes and returns the highest-priority entries, within limits.
func (q *queue) popEntries(limits frontier.LeaseRequest) []entry {
	q.generation++
	saturatedHosts := q.saturatedHosts[:0]
	for _, h := range q.saturatedHosts {
		if limits.CapacityFor(h.name) > 0 {
			q.activeHosts.push(h)
		} else {
			saturatedHosts = append(saturatedHosts, h)
		}
	}
	q.saturatedHosts = saturatedHosts

	var entries []entry
	for len(entries) < limits.MaxTotal && q.activeHosts.Len() > 0 {
		h := q.activeHosts.items[0]
		if h.generation != q.generation {
			h.generation, h.capacity = q.generation, limits.CapacityFor(h.name)
		}
		if h.capacity <= 0 {
			q.saturatedHosts = append(q.saturatedHosts, q.activeHosts.pop())
			h.index = -1
			continue
		}
		h.capacity--
		if h.entries.Len() == 1 {
			q.activeHosts.pop()
			delete(q.hosts, h.name)
			entries = append(entries, h.entries.pop())
		} else {
			entries = append(entries, h.entries.pop())
			heap.Fix(&q.activeHosts, 0)
		}
	}
	q.size -= int64(len(entries))
	return entries
}
