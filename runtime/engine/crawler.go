package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/persistence"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/settings"
)

// Crawler is a spider with its params and settings, ready to run once.
type Crawler struct {
	definition *crawl.Definition
	options    Options
	runner     *spider.Runner
	settings   *settings.Settings
	log        *slog.Logger
	watcher    Watcher

	drainCtx   context.Context // cancelled by Drain
	startDrain context.CancelFunc
	activeRun  atomic.Pointer[run]
}

// New checks the params, settings and options. It does no I/O, and any error is a usage error.
func New(definition *crawl.Definition, options Options) (*Crawler, error) {
	runner, err := spider.NewRunner(definition, options.Params, cmp.Or(options.Started, time.Now()))
	if err != nil {
		return nil, err
	}
	options.Backends = slices.Concat(options.Backends, definition.Backends)
	if options.Browser == nil {
		options.Browser = definition.Browser
	}
	c := &Crawler{definition: definition, options: options, runner: runner, settings: settings.Default()}
	c.drainCtx, c.startDrain = context.WithCancel(context.Background())
	c.SetLog(cmp.Or(options.Log, slog.New(slog.DiscardHandler)))
	settingsErr := runner.ApplySettings(c.settings, options.Settings)
	if err := errors.Join(settingsErr, c.checkOptions(), c.checkStateOptions()); err != nil {
		return nil, runner.Secrets.RedactError(err)
	}
	return c, nil
}

// Name returns the spider's name.
func (c *Crawler) Name() string { return c.definition.Name }

// Settings returns the effective settings. They must not change once the crawl runs.
func (c *Crawler) Settings() *settings.Settings { return c.settings }

// SetLog replaces the logger, before the crawl runs. Secrets are removed from its records.
func (c *Crawler) SetLog(log *slog.Logger) {
	c.log = slog.New(c.runner.Secrets.WrapLogHandler(log.Handler()))
}

// Redact returns text with ${name} in place of each secret.
func (c *Crawler) Redact(text string) string { return c.runner.Secrets.Redact(text) }

// Run is the package's [Run], for a crawler that is watched or drained.
func (c *Crawler) Run(ctx context.Context) (*Summary, error) { return c.execute(ctx, nil) }

// Drain makes Run return as interrupted once the in-flight requests have finished.
func (c *Crawler) Drain() { c.startDrain() }

// HasUnfinishedCrawl reports whether the job directory or Redis is known to hold a crawl that Run would resume.
func (c *Crawler) HasUnfinishedCrawl(ctx context.Context) bool {
	mode, err := c.selectMode()
	return err == nil && mode.HasUnfinishedCrawl(ctx, c.buildFrontierOptions())
}

func (c *Crawler) checkOptions() error {
	mode, err := c.selectMode()
	if err != nil {
		return err
	}
	var errs []error
	if c.options.Limit < 0 {
		errs = append(
			errs, fmt.Errorf("the item limit (--limit, Options.Limit) is %d, expected 0 or more", c.options.Limit),
		)
	}
	if c.options.Crawl != "" && !mode.IsDistributed() {
		errs = append(errs, errors.New("--crawl needs --redis"))
	}
	if c.options.RetryFailed && !mode.IsResumable() {
		errs = append(errs, errors.New("--retry-failed needs the --job or --redis of the crawl whose requests failed"))
	}
	return errors.Join(errs...)
}

// checkSpecRequirements refuses a spec that cannot work in the mode.
func (c *Crawler) checkSpecRequirements(mode persistence.Mode) error {
	if err := c.checkStateRequirements(); err != nil {
		return err
	}
	for _, entry := range c.runner.Spider.Start {
		if entry.Queue != nil && !mode.IsDistributed() {
			return fmt.Errorf("%s: `queue` needs --redis URL", entry.At)
		}
	}
	return nil
}

// selectMode returns where the settings say to keep the crawl's state.
func (c *Crawler) selectMode() (persistence.Mode, error) {
	switch directory, url := c.settings.Jobdir, c.settings.RedisURL; {
	case directory != "" && url != "":
		return nil, errors.New("a crawl is kept in a job directory or in Redis: give --job or --redis, not both")
	case directory != "":
		return persistence.NewJob(directory, c.Redact), nil
	case url != "":
		backend, err := output.FindBackend(c.options.Backends, "redis")
		if err != nil {
			return nil, err
		}
		return persistence.NewRedis(backend.Frontier, url), backend.Frontier.CheckURL(url)
	}
	return persistence.NewMemory(), nil
}

func (c *Crawler) buildFrontierOptions() frontier.Options {
	schema := frontier.Schema{Spider: c.definition.Name, Params: c.runner.Params, Invariants: map[string]string{}}
	schema.Defaults = map[string]string{}
	for _, param := range c.definition.Params {
		if _, isPassed := schema.Params[param.Name]; !isPassed && param.Default != "" {
			schema.Defaults[param.Name] = param.Default
		}
	}
	for _, page := range c.runner.Spider.Pages {
		schema.Pages = append(schema.Pages, frontier.PageSchema{Name: page.Name, Carries: page.CarriedSchema})
	}
	for _, itemType := range c.definition.Items {
		schema.Invariants["item "+itemType.Name] = item.Shape{Kind: item.StructKind, Fields: itemType.Fields}.String()
	}
	return frontier.Options{
		Schema:      schema,
		LIFO:        c.settings.SchedulerOrder == settings.LIFO,
		RetryFailed: c.options.RetryFailed,
		CrawlID:     c.options.Crawl,
		JoinSince:   c.options.Since,
		PersistSeen: c.settings.SchedulerPersist,
		Log:         c.log,
	}
}
