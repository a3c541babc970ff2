// Package progress computes the rates and the remaining time of a crawl, and formats them for a terminal.
package progress

import (
	"math"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

const (
	// windowSeconds is the length of the sliding window for rates. The window extends up to
	// maxWindowSeconds until it contains a completed request, so that a slow crawl has a nonzero rate.
	windowSeconds    = 20
	maxWindowSeconds = 300

	maxEstimate = 1000 * 24 * time.Hour
)

// Limits can end a crawl before its queue is empty. Zero means no limit.
type Limits struct {
	Pages, Items int64 // in this run
	Time         time.Duration
}

// Meter tracks the progress of one crawl. It is safe for concurrent use.
type Meter struct {
	Limits Limits

	mu     sync.Mutex
	first  sample
	window []sample
}

// sample is the counters at one time.
type sample struct {
	seconds                            float64
	done, waiting, pages, items, bytes int64
}

// Snapshot is the progress of a crawl at one time.
type Snapshot struct {
	Done, Waiting, Items, Errors int64   // Done and Waiting count requests
	PageRate, ItemRate, ByteRate float64 // per second
	Elapsed                      time.Duration
	Left                         time.Duration // the estimated remaining time; 0 if unknown
	Growing                      bool          // new requests are still being queued, so Left is a lower bound
}

// Update adds s to the window, and returns the current progress. The first s is the baseline for Limits.
func (m *Meter) Update(s *stats.Summary) Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := sample{
		seconds: s.Seconds, done: s.Pages + s.Failed + s.Skipped.Total(), waiting: s.Waiting + s.UnderWay,
		pages: s.Pages, items: s.Items, bytes: s.Bytes,
	}
	m.addSample(now)
	snapshot := Snapshot{
		Done: now.done, Waiting: now.waiting, Items: now.items, Errors: s.Errors(), Elapsed: toDuration(now.seconds),
	}
	oldest := m.window[0]
	windowLength := now.seconds - oldest.seconds
	if windowLength <= 0 {
		return snapshot
	}
	computeRate := func(from, to int64) float64 { return float64(max(0, to-from)) / windowLength }
	snapshot.PageRate = computeRate(oldest.pages, now.pages)
	snapshot.ItemRate = computeRate(oldest.items, now.items)
	snapshot.ByteRate = computeRate(oldest.bytes, now.bytes)

	// The crawl ends at the earliest of these estimates.
	remainingSeconds := math.Inf(1)
	addEstimate := func(remaining, rate float64, isLowerBound bool) {
		if remaining > 0 && rate > 0 && remaining/rate < remainingSeconds {
			remainingSeconds = remaining / rate
			snapshot.Growing = isLowerBound
		}
	}
	addEstimate(float64(now.waiting), computeRate(oldest.done, now.done), m.isQueueGrowing(now))
	if m.Limits.Pages > 0 {
		addEstimate(float64(m.Limits.Pages-now.pages+m.first.pages), snapshot.PageRate, false)
	}
	if m.Limits.Items > 0 {
		addEstimate(float64(m.Limits.Items-now.items+m.first.items), snapshot.ItemRate, false)
	}
	addEstimate(m.Limits.Time.Seconds()-now.seconds, 1, false)
	if remainingSeconds < maxEstimate.Seconds() {
		snapshot.Left = max(time.Second, toDuration(remainingSeconds).Round(time.Second))
	}
	return snapshot
}

// addSample appends now to the window, and drops the samples that have expired.
func (m *Meter) addSample(now sample) {
	if m.window == nil {
		m.first = now
	}
	m.window = append(m.window, now)
	for len(m.window) > 2 {
		next := m.window[1]
		age := now.seconds - next.seconds
		if age < windowSeconds || age < maxWindowSeconds && next.done >= now.done {
			return
		}
		m.window = m.window[1:]
	}
}

// isQueueGrowing reports whether requests were queued in the second half of the window.
func (m *Meter) isQueueGrowing(now sample) bool {
	middle := m.window[(len(m.window)-1)/2]
	return now.done+now.waiting > middle.done+middle.waiting
}

func toDuration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// LogAttrs returns s as the key-value arguments of a slog call.
func (s Snapshot) LogAttrs() []any {
	roundToTenths := func(n float64) float64 { return math.Round(n*10) / 10 }
	attrs := []any{
		"done", s.Done, "waiting", s.Waiting, "items", s.Items, "errors", s.Errors,
		"pages_per_second", roundToTenths(s.PageRate), "items_per_second", roundToTenths(s.ItemRate),
	}
	switch {
	case s.Left > 0 && s.Growing:
		return append(attrs, "left_at_least", s.Left)
	case s.Left > 0:
		return append(attrs, "left", s.Left)
	}
	return attrs
}
