package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/internal/state/filestate"
	"github.com/spidergen/spidergen/runtime/internal/state/runstate"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// stateLocation is where a spider keeps what outlives a crawl. At most one field is set.
type stateLocation struct {
	url, jobDirectory string
	isRedis           bool // url is that of --redis
}

func locateState(s *settings.Settings) stateLocation {
	if s.StateURL == "" && s.RedisURL == "" {
		return stateLocation{jobDirectory: s.Jobdir}
	}
	return stateLocation{url: cmp.Or(s.StateURL, s.RedisURL), isRedis: s.StateURL == ""}
}

// findOpener does no I/O.
func (l stateLocation) findOpener(backends []output.Backend) (state.Opener, error) {
	kind := "redis"
	if !l.isRedis {
		destination, _ := output.ParseDestination(l.url, "") // an invalid URL has no kind of store
		kind = destination.Kind
	}
	if !slices.Contains([]string{"sqlite", "postgres", "mysql", "redis"}, kind) {
		return nil, usage.Errorf("--state takes a URL that starts with sqlite:, postgres://, mysql:// or redis://; " +
			"for a directory, use --job")
	}
	backend, err := output.FindBackend(backends, kind)
	return backend.State, err
}

func (l stateLocation) open(ctx context.Context, spider string, backends []output.Backend) (state.Store, error) {
	switch {
	case l.jobDirectory != "":
		return filestate.Open(l.jobDirectory)
	case l.url == "":
		return state.NewMemory(), nil
	}
	open, err := l.findOpener(backends)
	if err != nil {
		return nil, err
	}
	if l.isRedis {
		return open(ctx, l.url, spider)
	}
	return open(ctx, output.ParseAddress(l.url).URL(), spider)
}

// wrapError adds the location to err, and redacts its credentials. It returns nil for nil.
func (l stateLocation) wrapError(err error) error {
	if err == nil {
		return nil
	}
	address := output.ParseAddress(cmp.Or(l.url, l.jobDirectory, "memory"))
	return fmt.Errorf("the state in %s: %w", address.Redacted(), address.RedactError(err))
}

func (c *Crawler) checkStateOptions() error {
	if c.settings.StateURL == "" {
		return nil
	}
	if c.settings.RedisURL != "" {
		return errors.New("the workers of a crawl share the state on its Redis: give --redis or --state, not both")
	}
	_, err := locateState(c.settings).findOpener(c.options.Backends)
	return err
}

// PastRun is the result of an earlier crawl.
type PastRun = runstate.Run

// ListRuns returns the runs that the spider's state remembers, oldest first. It does not wait for a running crawl.
// If options.Settings locate the state, the spider's params are not needed.
func ListRuns(ctx context.Context, definition *crawl.Definition, options Options) ([]PastRun, error) {
	given := options.Settings
	location := locateState(&settings.Settings{
		Jobdir: given["jobdir"], RedisURL: given["redis_url"], StateURL: given["state_url"],
	})
	redactError := func(err error) error { return err }
	if crawler, err := New(definition, options); err == nil {
		location, redactError = locateState(crawler.settings), crawler.runner.Secrets.RedactError
	}
	if location == (stateLocation{}) {
		return nil, usage.Errorf("the history is part of the state: give the --job, --redis or --state of the runs, " +
			"or if the spec's settings name it, the spec's required params")
	}
	store, err := location.open(ctx, definition.Name, slices.Concat(options.Backends, definition.Backends))
	var runs []PastRun
	if err == nil {
		runs, err = runstate.ListRuns(ctx, store)
		err = errors.Join(err, store.Close())
	}
	if err != nil {
		return nil, redactError(location.wrapError(err))
	}
	return runs, nil
}
