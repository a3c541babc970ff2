package engine

import (
	"context"
	"net/netip"
	"runtime"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/hostlimit"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/scope"
	"github.com/spidergen/spidergen/runtime/internal/scraper"
	"github.com/spidergen/spidergen/runtime/item"
)

// stages are the running parts of a crawl.
type stages struct {
	sessions   *session.Pool
	limiter    *hostlimit.Limiter
	seeder     *scheduler.Seeder
	dispatcher *scheduler.Dispatcher
	committer  *committer.Committer
	scraper    *scraper.Scraper
}

// startStages connects the stages, and starts the committer.
func (r *run) startStages() stages {
	c, parserCount := r.crawler, runtime.GOMAXPROCS(0)
	var s stages
	s.sessions = session.NewPool(session.Options{
		Configs:      scraper.ListSessionConfigs(c.runner.Spider.Sessions),
		Frontier:     r.frontier,
		IsPersistent: r.mode.IsResumable(),
		Secrets:      c.runner.Secrets,
		IsShared:     r.mode.IsDistributed(),
		// A login runs pages, so the scraper and the pool need each other.
		LogIn: func(ctx context.Context, state *session.State, lock frontier.LeaseID) error {
			return s.scraper.LogIn(ctx, state, lock)
		},
	})
	s.limiter = r.newLimiter()
	s.seeder = r.newSeeder(func(ctx context.Context, hosts []string) bool {
		return s.dispatcher.HasIdleHost(ctx, hosts)
	})
	s.dispatcher = scheduler.NewDispatcher(scheduler.DispatcherOptions{
		Lifecycle:      r.lifecycle,
		Frontier:       r.frontier,
		Limiter:        s.limiter,
		Wake:           r.resources.wake,
		IsSeedingDone:  s.seeder.IsDone,
		MaxIdleWorkers: c.settings.ConcurrentRequests + parserCount,
	})
	s.committer = r.startCommitter(s.sessions, s.dispatcher)
	s.scraper = scraper.New(scraper.Options{
		Settings:    c.settings,
		Log:         c.log,
		Lifecycle:   r.lifecycle,
		Frontier:    r.frontier,
		Runner:      c.runner,
		Scope:       r.resources.scope,
		Tasks:       r.resources.taskTables,
		Sessions:    s.sessions,
		Downloader:  r.newDownloader(s.sessions, s.limiter),
		Committer:   s.committer,
		URLPatterns: &r.urlPatterns,
		ParserCount: parserCount,
		IsResumable: r.mode.IsResumable(),
	})
	return s
}

func (r *run) newLimiter() *hostlimit.Limiter {
	client := r.resources.client
	shared, _ := r.frontier.(hostlimit.SharedLimiter) // nil unless the crawl is distributed
	return hostlimit.New(hostlimit.Options{
		Settings:   r.crawler.settings,
		Log:        r.crawler.log,
		Shared:     shared,
		OnCapacity: r.resources.wake.Notify,
		ResolveAddress: func(ctx context.Context, host string) (string, error) {
			addresses, err := client.LookupHost(ctx, scope.StripPort(host))
			if err != nil {
				return "", err
			}
			return slices.MinFunc(addresses, netip.Addr.Compare).String(), nil
		},
	})
}

func (r *run) newSeeder(hasIdleHost func(context.Context, []string) bool) *scheduler.Seeder {
	c := r.crawler
	return scheduler.NewSeeder(scheduler.SeederOptions{
		Log:         c.log,
		Lifecycle:   r.lifecycle,
		Frontier:    r.frontier,
		Runner:      c.runner,
		Scope:       r.resources.scope,
		Tasks:       r.resources.taskFeeder,
		Wake:        r.resources.wake,
		HasIdleHost: hasIdleHost,
		SpiderName:  c.definition.Name,
		IdleTimeout: c.settings.IdleTimeout,
	})
}

func (r *run) newDownloader(sessions *session.Pool, limiter *hostlimit.Limiter) *downloader.Downloader {
	c := r.crawler
	middleware := slices.Clone(c.runner.Spider.Middleware)
	if c.options.Fetch != nil {
		middleware = append(middleware, c.options.Fetch)
	}
	return downloader.New(downloader.Options{
		Settings:   c.settings,
		Log:        c.log,
		Lifecycle:  r.lifecycle,
		Client:     r.resources.client,
		Limiter:    limiter,
		Sessions:   sessions,
		Secrets:    c.runner.Secrets,
		Middleware: middleware,
	})
}

func (r *run) startCommitter(sessions *session.Pool, dispatcher *scheduler.Dispatcher) *committer.Committer {
	c := r.crawler
	limits := committer.Limits{ErrorCount: int64(c.settings.ClosespiderErrorcount), OnReached: r.stopAtLimit}
	limits.ItemCount, limits.ItemCountName = c.getItemLimit()
	return committer.Start(committer.Options{
		Log:                c.log,
		Lifecycle:          r.lifecycle,
		Frontier:           r.frontier,
		Outputs:            r.resources.outputs,
		Strategy:           r.mode,
		Limits:             limits,
		Secrets:            c.runner.Secrets,
		IsSynchronous:      c.settings.ConcurrentRequests == 1,
		CanLeasesExpire:    r.mode.IsDistributed(),
		TakeSessionRecords: sessions.TakeChangedRecords,
		CountWaiting:       dispatcher.CountWaiting,
		OnItem:             r.publishItem,
		OnCommit:           r.resources.wake.Notify,
	})
}

// publishItem passes a written item to the watcher and to the loop of [Items].
func (r *run) publishItem(row item.Row, it item.Item) error {
	c := r.crawler
	if !c.runner.IsTracked(it) {
		r.repeatedKeys.CountRow(row)
	}
	if c.watcher.Item != nil {
		c.watcher.Item(row)
	}
	if c.options.deliverItem != nil {
		return c.options.deliverItem(r.lifecycle.Context(), it)
	}
	return nil
}

// getItemLimit returns the number of items that ends the run, or 0, and the setting or flag that gives it.
func (c *Crawler) getItemLimit() (count int64, name string) {
	if count := int64(c.settings.ClosespiderItemcount); count > 0 && (c.options.Limit == 0 || count < c.options.Limit) {
		return count, "closespider_itemcount"
	}
	return c.options.Limit, stats.StoppedByLimitFlag
}
