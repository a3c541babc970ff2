package logs

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
)

// maxPrintedRepeats is the number of times that one warning is logged before it is only counted.
const maxPrintedRepeats = 5

// RepeatLimiter is a log handler that passes each warning on a few times, and then counts it. Warnings are the same if
// they have the same message and spec position. At the debug level it passes them all.
type RepeatLimiter struct {
	slog.Handler
	counts *repeatCounts
}

type repeatCounts struct {
	mu        sync.Mutex
	byWarning map[warningID]int64
}

type warningID struct{ message, at string }

// NewRepeatLimiter returns a handler that passes records to next.
func NewRepeatLimiter(next slog.Handler) RepeatLimiter {
	return RepeatLimiter{next, &repeatCounts{byWarning: map[warningID]int64{}}}
}

// Handle implements [slog.Handler].
func (l RepeatLimiter) Handle(ctx context.Context, record slog.Record) error {
	if record.Level != slog.LevelWarn || l.Enabled(ctx, slog.LevelDebug) {
		return l.Handler.Handle(ctx, record)
	}
	id := warningID{message: record.Message}
	for attr := range record.Attrs {
		if attr.Key == "at" {
			id.at = attr.Value.String()
		}
	}
	l.counts.mu.Lock()
	l.counts.byWarning[id]++
	count := l.counts.byWarning[id]
	l.counts.mu.Unlock()

	switch {
	case count <= maxPrintedRepeats:
		return l.Handler.Handle(ctx, record)
	case count >= 1000 && isPowerOfTen(count): // a crawl may run for days
		record = record.Clone()
		record.AddAttrs(slog.Int64("occurrences", count))
		return l.Handler.Handle(ctx, record)
	}
	return nil
}

func isPowerOfTen(n int64) bool {
	for n > 1 && n%10 == 0 {
		n /= 10
	}
	return n == 1
}

// WithAttrs implements [slog.Handler].
func (l RepeatLimiter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return RepeatLimiter{l.Handler.WithAttrs(attrs), l.counts}
}

// WithGroup implements [slog.Handler].
func (l RepeatLimiter) WithGroup(name string) slog.Handler {
	return RepeatLimiter{l.Handler.WithGroup(name), l.counts}
}

// LogTotals logs how often each warning occurred that was not always passed on, and resets the counts.
func (l RepeatLimiter) LogTotals() {
	l.counts.mu.Lock()
	defer l.counts.mu.Unlock()
	counts := l.counts.byWarning
	for _, id := range slices.SortedFunc(maps.Keys(counts), func(a, b warningID) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.message, b.message))
	}) {
		if counts[id] <= maxPrintedRepeats {
			continue
		}
		log := slog.New(l.Handler).With("warning", id.message)
		if id.at != "" {
			log = log.With("at", id.at)
		}
		log.Warn("a warning was repeated; the log level debug shows each occurrence", "occurrences", counts[id])
	}
	clear(counts)
}
