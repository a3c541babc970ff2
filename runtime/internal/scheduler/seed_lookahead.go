package scheduler

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

const (
	// lookaheadDelay is how long seeding must have paused before it looks ahead. A fast crawl never does.
	lookaheadDelay = time.Second
	// lookaheadStep is the number of seeds that one poll scans, and maxLookaheadHosts ends the scan early.
	lookaheadStep     = 200_000
	maxLookaheadHosts = 1000
)

// seedPosition orders the spec's start requests.
type seedPosition struct {
	entryIndex   int
	requestCount int64 // in that entry, including this one
}

func (p seedPosition) isAfter(other seedPosition) bool {
	return cmp.Or(cmp.Compare(p.entryIndex, other.entryIndex), cmp.Compare(p.requestCount, other.requestCount)) > 0
}

// seedLookahead generates the start requests a second time, to find the hosts of those that are not queued yet. When
// the frontier is full of one slow host's requests, seeding continues only for the sake of such a host.
type seedLookahead struct {
	next          func() (seedPosition, string, bool)
	stop          func()
	lastPositions map[string]seedPosition // by host
}

func newSeedLookahead(ctx context.Context, runner *spider.Runner, firstEntryIndex int) *seedLookahead {
	l := &seedLookahead{lastPositions: map[string]seedPosition{}}
	l.next, l.stop = iter.Pull2(func(yield func(seedPosition, string) bool) {
		entries := runner.Spider.Start
		for index := firstEntryIndex; index < len(entries); index++ {
			position := seedPosition{entryIndex: index}
			for req, err := range iterateStartEntries(ctx, runner, entries[index:index+1], true) {
				position.requestCount++
				// An error, such as for input that can be read only once, ends the entry.
				if err == nil && !yield(position, req.Host()) {
					return
				}
			}
		}
	})
	return l
}

func (l *seedLookahead) scan(queued seedPosition) {
	for count := 0; count < lookaheadStep && len(l.lastPositions) < maxLookaheadHosts; count++ {
		position, host, ok := l.next()
		if !ok {
			return
		}
		if position.isAfter(queued) {
			l.lastPositions[host] = position
		}
	}
}

// listHosts returns the hosts that are known to have a seed after queued.
func (l *seedLookahead) listHosts(queued seedPosition) []string {
	maps.DeleteFunc(l.lastPositions, func(_ string, last seedPosition) bool { return !last.isAfter(queued) })
	return slices.Collect(maps.Keys(l.lastPositions))
}

// waitForDemand returns once the frontier has room, or a host of a later seed than queued has nothing to do.
func (s *Seeder) waitForDemand(ctx context.Context, queued seedPosition) error {
	for pauseStart := time.Now(); ; {
		status, err := s.options.Frontier.Status(ctx)
		if err != nil || status.Waiting < maxWaitingRequests {
			return cmp.Or(err, ctx.Err())
		}
		s.markReady()
		if time.Since(pauseStart) >= lookaheadDelay {
			if s.lookahead == nil {
				s.lookahead = newSeedLookahead(ctx, s.options.Runner, queued.entryIndex)
			}
			s.lookahead.scan(queued)
		}
		if s.lookahead != nil && s.options.HasIdleHost(ctx, s.lookahead.listHosts(queued)) {
			return ctx.Err()
		}
		if err := wait.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}
