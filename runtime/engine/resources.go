package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/persistence"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// shutdownTimeout keeps an unreachable server from holding up a run that was told to stop.
const shutdownTimeout = 5 * time.Second

// resources are what the stages use, besides the frontier. After an error, the later ones are nil.
type resources struct {
	wake       scheduler.Signal
	scope      *scheduler.Scope
	client     *httpclient.Client
	taskTables scheduler.TaskTables
	taskFeeder *scheduler.TaskFeeder // nil without taskTables
	outputs    *sink.Set
}

// openResources does all that can fail before the first request.
func (r *run) openResources() (err error) {
	c, ctx := r.crawler, r.lifecycle.Context()
	if err := r.openState(ctx); err != nil {
		return err
	}
	if err := c.runner.Start(c.settings, c.log, cmp.Or(c.options.Started, r.initialStatus.Started)); err != nil {
		return usage.Wrap(err)
	}
	if err := r.loadResender(ctx); err != nil {
		return err
	}
	c.runner.SkipsKnownPages = r.initialStatus.FollowsClearedCrawl
	r.resources.wake = scheduler.NewSignal()
	r.resources.scope = scheduler.NewScope(scheduler.ScopeOptions{
		Log: c.log, Lifecycle: r.lifecycle, Frontier: r.frontier, Runner: c.runner, IsPersistent: r.mode.IsResumable(),
	})
	r.resources.client, err = c.newClient(ctx)
	if err != nil {
		return usage.Wrap(err)
	}
	batchStart, err := r.openTasks()
	if err != nil {
		return err
	}
	crawl := persistence.Crawl{
		Frontier:       r.frontier,
		Status:         r.initialStatus,
		HasTasks:       len(r.resources.taskTables) > 0,
		TaskBatchStart: batchStart,
	}
	r.resources.outputs, err = r.mode.OpenOutputs(ctx, crawl, r.buildOutputOptions())
	if err != nil {
		return err
	}
	if r.initialStatus.Resumed {
		c.log.Info("continuing the crawl", "began", r.initialStatus.Started, "waiting", r.initialStatus.Waiting)
	}
	return c.runner.LoadStoredKeys(ctx, r.resources.outputs.ScanKeys)
}

func (c *Crawler) newClient(ctx context.Context) (*httpclient.Client, error) {
	options := httpclient.Options{
		Settings: c.settings,
		Log:      c.log,
		Spider:   c.definition.Name,
		Secrets:  c.runner.Secrets.Values(),
		Browser:  c.options.Browser,
		Resolve:  c.options.Resolve,
		Dial:     c.options.Dial,
	}
	if c.settings.HTTPUser != "" || c.settings.HTTPPass != "" || len(c.settings.DefaultRequestHeaders) > 0 {
		options.StartURL = c.findFirstStartURL(ctx)
	}
	return httpclient.New(ctx, options)
}

// findFirstStartURL returns the URL whose origin gets the credentials of the settings.
func (c *Crawler) findFirstStartURL(ctx context.Context) (url weburl.URL) {
	for req, err := range scheduler.StartRequests(ctx, c.runner, true) {
		if err == nil {
			url, _ = weburl.Parse(c.runner.Secrets.Fill(req.URL)) // it was parsed when the request was made
		} else if c.settings.HTTPAuthDomain == "" {
			c.log.Warn(
				"the first start URL is not known in advance, so no host gets the credentials: set http_auth_domain",
				"error", err,
			)
		}
		break
	}
	return url
}

// buildOutputOptions returns the options that are the same in every mode.
func (r *run) buildOutputOptions() sink.Options {
	c := r.crawler
	return sink.Options{
		Spider:          c.definition.Name,
		StartTime:       r.initialStatus.Started,
		Types:           c.definition.Items,
		Specs:           c.runner.Spider.Outputs,
		FlagSpecs:       c.options.Outputs,
		Backends:        c.options.Backends,
		Stdout:          c.options.Stdout,
		NoDefaultOutput: c.options.Stdout == nil,
		Incremental:     c.runner.IsIncremental(),
		HasTasks:        len(r.resources.taskTables) > 0,
		Staged:          c.isStaged(),
		RedisURL:        c.settings.RedisURL,
		Log:             c.log,
		RetryTimeout:    c.settings.StoreTimeout,
		KeepsFormulas:   !c.settings.CSVEscapeFormulas,
	}
}
