package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// seedFromQueues consumes the seeds that other programs push, until the crawl has been idle for IdleTimeout.
func (s *Seeder) seedFromQueues(ctx context.Context) error {
	entries := slices.DeleteFunc(slices.Clone(s.options.Runner.Spider.Start), func(entry spider.StartEntry) bool {
		return entry.Queue == nil
	})
	if len(entries) == 0 {
		return nil
	}
	lastActivity, queuedCount := time.Now(), int64(0)
	for {
		status, err := s.options.Frontier.Status(ctx)
		if err != nil {
			return err
		}
		consumedCount := 0
		for index := 0; index < len(entries) && status.Waiting < maxWaitingRequests; index++ {
			count, err := s.consumeSeeds(&entries[index])
			if err != nil {
				return err
			}
			consumedCount += count
		}
		if consumedCount > 0 || status.Waiting+status.Leased > 0 ||
			status.Counters[frontier.CounterQueued] != queuedCount {
			lastActivity, queuedCount = time.Now(), status.Counters[frontier.CounterQueued]
		}
		if timeout := s.options.IdleTimeout; timeout > 0 && time.Since(lastActivity) >= timeout {
			return nil
		}
		if consumedCount > 0 {
			s.options.Wake.Notify()
		} else if err := wait.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// consumeSeeds turns one batch of an entry's queue into requests, and returns the number of seeds.
func (s *Seeder) consumeSeeds(entry *spider.StartEntry) (int, error) {
	ctx := s.options.Lifecycle.Context()
	key := cmp.Or(entry.Queue.Key, s.options.SpiderName+":start_urls")
	change := frontier.Change{Counters: stats.Counts{}}
	convertSeed := func(seed []byte) ([]*request.Request, error) {
		requests, result := runSeed(ctx, s.options.Runner, s.options.Scope, entry, &spider.Input{Seed: seed}, &change)
		return requests, result.Err
	}
	count, err := s.options.Frontier.(frontier.Distributed).ConsumeSeeds(ctx, key, entry.Queue.Kind, convertSeed)
	if count > 0 && err == nil {
		_, err = s.options.Frontier.Commit(ctx, []frontier.Change{change})
	}
	return count, err
}
