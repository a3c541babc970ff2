package redis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// Selection identifies a crawl and its seed queue.
type Selection struct {
	Spider  string
	CrawlID string            // empty for a crawl without an ID
	Params  map[string]string // any subset that distinguishes the crawl from the spider's other crawls
	Key     string            // of the seed queue; the default is "<spider>:start_urls"
	Kind    string            // list, set or zset; the default is the type of Key, or list
}

// Queue inspects and modifies a crawl without joining it as a worker.
type Queue struct {
	connection *connection
	selection  Selection
	// CrawlParams has the params of the crawl that the last method selected.
	CrawlParams map[string]string
}

// OpenQueue returns the queue of the selected crawl, which need not exist yet.
func OpenQueue(redisURL string, selection Selection) (*Queue, error) {
	if selection.Spider == "" && selection.Key == "" {
		return nil, errors.New("a spider name is required, because one Redis can store the crawls of many spiders")
	}
	if !slices.Contains([]string{"", "list", "set", "zset"}, selection.Kind) {
		return nil, fmt.Errorf("invalid seed queue type %q: expected list, set or zset", selection.Kind)
	}
	client, err := redisurl.Open(redisURL)
	if err != nil {
		return nil, err
	}
	conn := &connection{client: client, log: slog.New(slog.DiscardHandler), retryTimeout: initialRetryTimeout}
	return &Queue{connection: conn, selection: selection}, nil
}

// selectCrawl sets the connection's crawlKey and runID to those of the selected crawl. A cleared crawl has a
// schema but no run ID, and matches only if includeCleared is set.
func (q *Queue) selectCrawl(ctx context.Context, includeCleared bool) error {
	s, client := q.selection, q.connection.client
	s.Params = frontier.RedactParams(s.Params)
	keys, err := client.SMembers(ctx, buildSpiderPrefix(s.Spider)+":crawls").Result()
	if err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	var matchingParams []string
	for _, key := range keys {
		if !strings.HasSuffix(key, buildCrawlSuffix(s.CrawlID)) {
			continue
		}
		stored, err := client.HGetAll(ctx, key).Result()
		if err != nil {
			return fmt.Errorf("redis: %w", err)
		}
		var schema frontier.Schema
		err = json.Unmarshal([]byte(stored["fit"]), &schema)
		schema.Params = frontier.RedactParams(schema.Params)
		if err != nil || stored["run"] == "" && !includeCleared || !isSubset(s.Params, schema.Params) {
			continue
		}
		q.connection.crawlKey, q.connection.runID = key, stored["run"]
		q.CrawlParams = schema.Params
		if maps.Equal(s.Params, schema.Params) {
			return nil
		}
		params, _ := json.Marshal(schema.Params) // a map of strings always marshals
		matchingParams = append(matchingParams, string(params))
	}
	slices.Sort(matchingParams)
	switch len(matchingParams) {
	case 0:
		return fmt.Errorf("this Redis has no crawl of the spider %q with these params and the ID %q",
			s.Spider, s.CrawlID)
	case 1:
		return nil
	}
	return fmt.Errorf("the spider %s has several crawls; select one by its params: %s",
		s.Spider, strings.Join(matchingParams, ", "))
}

func isSubset(subset, superset map[string]string) bool {
	for name, value := range subset {
		if superset[name] != value {
			return false
		}
	}
	return true
}

// Status describes the crawl.
func (q *Queue) Status(ctx context.Context) (frontier.Status, error) {
	if err := q.selectCrawl(ctx, false); err != nil {
		return frontier.Status{}, err
	}
	return q.connection.Status(ctx)
}

// PushSeeds adds seeds to the seed queue, and returns how many were new to it.
func (q *Queue) PushSeeds(ctx context.Context, seeds []string) (int, error) {
	key, addedCount := cmp.Or(q.selection.Key, q.selection.Spider+":start_urls"), 0
	for batch := range slices.Chunk(seeds, maxBatchSize) {
		args := []any{"push", q.selection.Kind}
		for _, seed := range batch {
			args = append(args, seed)
		}
		n, err := q.connection.callSeedScript(ctx, key, args...).Int()
		addedCount += n
		if err != nil {
			return addedCount, err
		}
	}
	return addedCount, nil
}

// ListFailed yields the failed requests, oldest first.
func (q *Queue) ListFailed(ctx context.Context) iter.Seq2[frontier.FailedRequest, error] {
	return func(yield func(frontier.FailedRequest, error) bool) {
		err := q.selectCrawl(ctx, false)
		for offset := 0; err == nil; offset += maxBatchSize {
			var batch []string
			batch, err = q.connection.callScript(ctx, "listFailed", offset, maxBatchSize).StringSlice()
			if err == nil && len(batch) == 0 {
				return
			}
			for pair := range slices.Chunk(batch, 2) {
				r, err := request.Decode([]byte(pair[1]))
				if !yield(frontier.FailedRequest{Request: r, Reason: pair[0]}, err) {
					return
				}
			}
		}
		yield(frontier.FailedRequest{}, err)
	}
}

// RetryFailed requeues the failed requests, and returns their number.
func (q *Queue) RetryFailed(ctx context.Context) (int, error) {
	if status, err := q.Status(ctx); err != nil || status.Failed == 0 {
		return 0, err
	}
	return q.connection.retryFailed(ctx)
}

// Clear removes the crawl, and also its `only` keys if includeIncrementalKeys is set. It keeps the seed queue and
// the item lists, which other programs also use.
func (q *Queue) Clear(ctx context.Context, includeIncrementalKeys bool) error {
	if err := q.selectCrawl(ctx, true); err != nil {
		return err
	}
	workerCount, err := q.connection.callScript(ctx, "clear", includeIncrementalKeys).Int()
	if workerCount > 0 {
		return fmt.Errorf("the crawl still has workers (%d); stop them first, and allow %s after a kill",
			workerCount, LeaseTTL)
	}
	return err
}

// Close closes the connection.
func (q *Queue) Close() error { return q.connection.client.Close() }
