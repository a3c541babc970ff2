package scheduler

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

const (
	// maxWaitingRequests is the size of the frontier at which seeding pauses.
	maxWaitingRequests = 50_000
	// maxStartDelay is the longest that the first request waits for the seeds, whose hosts and
	// priorities the dispatcher should know.
	maxStartDelay = time.Second
	pollInterval  = 100 * time.Millisecond
)

// errLeaseExpired ends work whose lock has passed to another worker.
var errLeaseExpired = errors.New("the lease has expired")

// SeederOptions are the dependencies of a Seeder.
type SeederOptions struct {
	Log       *slog.Logger
	Lifecycle *lifecycle.Lifecycle
	Frontier  frontier.Frontier // a [frontier.Distributed] if the spec has a queue
	Runner    *spider.Runner
	Scope     *Scope
	Tasks     *TaskFeeder // nil unless the spec has task tables
	Wake      Signal
	// HasIdleHost is [Dispatcher.HasIdleHost].
	HasIdleHost func(ctx context.Context, hosts []string) bool

	SpiderName  string        // for the default key of a queue
	IdleTimeout time.Duration // ends the reading of queues; zero for never
}

// Seeder puts the start requests into the frontier: those of the spec, then those of its task
// tables, then those of its queues.
type Seeder struct {
	options SeederOptions
	// markReady lets Start return. Seeding calls it when it has to wait for the crawl.
	markReady func()
	isDone    atomic.Bool
	running   sync.WaitGroup
	lookahead *seedLookahead // nil until seeding has paused for long
}

// NewSeeder returns a seeder that has not started.
func NewSeeder(options SeederOptions) *Seeder { return &Seeder{options: options} }

// Start seeds in the background until the run drains. It returns once the first seeds are queued.
func (s *Seeder) Start() {
	ready := make(chan struct{})
	s.markReady = sync.OnceFunc(func() { close(ready) })
	s.running.Go(func() {
		defer s.markReady()
		ctx := s.options.Lifecycle.DispatchContext()
		err := s.seed(ctx)
		if ctx.Err() == nil && !s.options.Lifecycle.AbortOnError(err) {
			s.isDone.Store(true)
			s.options.Wake.Notify()
		}
	})
	select {
	case <-ready:
	case <-time.After(maxStartDelay):
	}
}

// IsDone reports whether every start request is in the frontier.
func (s *Seeder) IsDone() bool { return s.isDone.Load() }

// Wait returns once seeding has ended.
func (s *Seeder) Wait() { s.running.Wait() }

func (s *Seeder) seed(ctx context.Context) error {
	err := s.seedFromSpec(ctx)
	if s.lookahead != nil {
		s.lookahead.stop()
	}
	s.options.Scope.markSeedsComplete()
	if err == nil && s.options.Tasks != nil {
		err = s.options.Tasks.run(ctx, s.markReady)
	}
	if err != nil {
		return err
	}
	s.markReady()
	return s.seedFromQueues(ctx)
}

// WaitForCapacity returns once the frontier has room for more requests. If it has to wait, it first
// calls onWait.
func WaitForCapacity(ctx context.Context, f frontier.Frontier, onWait func()) error {
	for {
		status, err := f.Status(ctx)
		if err != nil || status.Waiting < maxWaitingRequests {
			return cmp.Or(err, ctx.Err())
		}
		onWait()
		if err := wait.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}
