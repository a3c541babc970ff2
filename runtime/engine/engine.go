// Package engine runs a generated spider from Go:
//
//	for book, err := range bookshop.EachBook(ctx, engine.Options{}) {
//
// It connects the four stages of a crawl, which are internal packages:
//
//	scheduler ─▶ downloader ─▶ scraper ─▶ committer ─▶ outputs
//	    ▲                                     │
//	    └────── requests, keys, counters ─────┘
package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/item"
)

// Summary is the counts and the exit status of a crawl.
type Summary = stats.Summary

// ErrGaps is wrapped by the last error of [Items] when the crawl finished with gaps (exit status 3).
var ErrGaps = errors.New("the crawl finished with gaps")

// Run crawls until no request is left or ctx is cancelled. The summary is never nil. The error is
// nil if the crawl finished, even with gaps.
func Run(ctx context.Context, definition *crawl.Definition, options Options) (*Summary, error) {
	crawler, err := New(definition, options)
	if err != nil {
		summary := newEmptySummary(definition)
		summary.RecordFailure(stats.ExitUsage, err.Error())
		return summary, err
	}
	return crawler.Run(ctx)
}

// Items crawls, and yields each item of type T once the outputs have it. The crawl runs no faster
// than the loop, and stops when the loop does. A crawl that is not complete ends with an error.
func Items[T item.Item](ctx context.Context, definition *crawl.Definition, options Options) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		items, consumed := make(chan T), make(chan struct{}, 1)
		defer func() {
			cancel()
			for range items { // it is closed once the crawl has closed its outputs
			}
		}()

		options := options
		options.deliverItem = func(ctx context.Context, it item.Item) error {
			typed, ok := it.(T)
			if !ok {
				return nil
			}
			items <- typed
			select {
			case <-consumed:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		var err error
		go func() {
			defer close(items)
			var summary *Summary
			summary, err = Run(ctx, definition, options)
			if err == nil && summary.Exit == stats.ExitGaps {
				err = fmt.Errorf("%w: %s", ErrGaps, strings.Join(summary.Gaps, "; "))
			}
		}()

		for it := range items {
			if !yield(it, nil) {
				return
			}
			consumed <- struct{}{}
		}
		if err != nil {
			var zero T
			yield(zero, err)
		}
	}
}
