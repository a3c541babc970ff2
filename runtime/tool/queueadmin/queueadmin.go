// Package queueadmin inspects and modifies a stored crawl, in a job directory or on Redis, without joining it as a
// worker.
package queueadmin

import (
	"context"
	"iter"
	"maps"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/jobdir"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/redis"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/internal/state/filestate"
	"github.com/spidergen/spidergen/runtime/internal/state/redisstate"
)

// Queue is a stored crawl.
type Queue interface {
	Status(ctx context.Context) (frontier.Status, error)
	// PushSeeds adds seeds, and returns how many were new.
	PushSeeds(ctx context.Context, seeds []string) (int, error)
	// ListFailed yields the failed requests, oldest first.
	ListFailed(ctx context.Context) iter.Seq2[frontier.FailedRequest, error]
	// RetryFailed requeues the failed requests, and returns their number.
	RetryFailed(ctx context.Context) (int, error)
	// Clear removes the crawl, and also its `only` keys if includeIncrementalKeys is set.
	Clear(ctx context.Context, includeIncrementalKeys bool) error
	Close() error
}

// Options select one of the crawls on a Redis server. A job directory has only one.
type Options = redis.Selection

// Open returns the queue at target: a Redis URL, or else a job directory.
func Open(_ context.Context, target string, options Options) (Queue, error) {
	if strings.Contains(target, "://") {
		queue, err := redis.OpenQueue(target, options)
		if err != nil {
			return nil, err
		}
		openState := func(ctx context.Context) (state.Store, error) {
			return redisstate.Open(ctx, target, options.Spider)
		}
		hasParams := func(params map[string]string) bool { return maps.Equal(params, queue.CrawlParams) }
		return queueWithState{queue, openState, hasParams}, nil
	}
	queue, err := jobdir.OpenQueue(target)
	if err != nil {
		return nil, err
	}
	openState := func(context.Context) (state.Store, error) { return filestate.Open(target) }
	return queueWithState{queue, openState, func(map[string]string) bool { return true }}, nil
}
