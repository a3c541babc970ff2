package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/scope"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// maxStartRequests limits the start requests that are generated, since start may be infinite.
const maxStartRequests = 1000

// executor runs a spider's pages at a fixed time, with no state shared between two runs.
type executor struct {
	*spider.Runner
	ctx        context.Context
	now        time.Time
	settings   *settings.Settings
	startRun   *pageRun // the run of the start entries
	currentRun *pageRun // receives the logged problems
	// tracesFields enables [Trace], which evaluates empty fields again and so repeats their hook calls.
	tracesFields bool
}

func newExecutor(
	ctx context.Context, definition *spider.Definition, args, overrides map[string]string, now time.Time,
) (*executor, error) {
	runner, err := spider.NewRunner(definition, args, now)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	runner.FixedClock = true
	// A secret's substitute need not be a valid value for a setting.
	runner.Spider.Settings = slices.DeleteFunc(runner.Spider.Settings, func(s spider.Setting) bool {
		return isRedacted(s.Value)
	})
	e := &executor{Runner: runner, ctx: ctx, now: now, settings: settings.Default()}
	if err := runner.ApplySettings(e.settings, overrides); err != nil {
		return nil, usage.Wrap(runner.Secrets.RedactError(err))
	}
	if err := runner.Start(e.settings, slog.New(runner.Secrets.WrapLogHandler(problemHandler{e})), now); err != nil {
		return nil, usage.Wrap(err)
	}
	e.runStartEntries()
	return e, nil
}

func (e *executor) runStartEntries() {
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	run := e.newPageRun(maxStartRequests)
	run.onRequestLimit = cancel
	for _, entry := range e.Spider.Start {
		result := e.RunStartEntry(ctx, &entry, &spider.Input{Callbacks: run})
		if ctx.Err() == nil {
			run.err = cmp.Or(run.err, result.Err)
		}
	}
	e.startRun = run
}

// runPage runs the page of a response. It lists at most limit items and requests, or all for 0.
func (e *executor) runPage(in spider.Input, limit int) *pageRun {
	run := e.newPageRun(limit)
	if in.Failure != "" && in.Request.OnError == "" {
		run.result = &spider.Result{}
		run.err = errors.New(in.Failure)
		return run
	}
	run.filter.Settings = e.settings
	run.filter.AllowsHost = e.buildScope(&in).Allows
	in.Callbacks = run
	in.Account = e.findAccount(in.Request)
	ctx := e.ctx
	if e.tracesFields {
		ctx = context.WithValue(ctx, tracerKey{}, &run.tracer)
	}
	run.result = e.HandleResponse(ctx, &in)
	run.err = run.result.Err
	run.collectResult(run.result)
	return run
}

// runSample runs the page of sample, as the response to req.
func (e *executor) runSample(sample *Sample, req *request.Request) *pageRun {
	url := sample.Request.URL
	if sample.Response != nil {
		url = sample.Response.URL
	}
	jar := cookies.New()
	for _, name := range sample.Cookies {
		jar.Put(cookies.Cookie{Name: name, Value: redacted, Domain: parseHostname(url), Path: "/", HostOnly: true})
	}
	return e.runPage(spider.Input{
		Request: req, Response: sample.Response.restore(), Failure: sample.Failure, SessionData: sample.Session,
		Jar: jar,
	}, 0)
}

func (e *executor) findAccount(req *request.Request) jsonv.Value {
	for _, session := range e.Spider.Sessions {
		if session.Name == req.Session && req.SessionMember > 0 && req.SessionMember <= int64(len(session.Accounts)) {
			return session.Accounts[req.SessionMember-1]
		}
	}
	return jsonv.Value{}
}

// buildScope returns the scope that a crawl would have when it handles in.
func (e *executor) buildScope(in *spider.Input) *scope.Scope {
	s := e.NewScope()
	for _, req := range e.startRun.requests {
		s.AddHost(parseHostname(req.URL))
	}
	host := parseHostname(in.Request.URL)
	s.AddHost(host)
	if in.Response != nil && weburl.RegistrableDomain(in.Response.URL.Hostname()) == weburl.RegistrableDomain(host) {
		s.AddHost(in.Response.URL.Hostname())
	}
	return s
}

// parseHostname returns the hostname of url, or "" if url is invalid.
func parseHostname(url string) string {
	u, _ := weburl.Parse(url)
	return u.Hostname()
}

// problemHandler is the log handler that adds the runner's warnings to the current run.
type problemHandler struct{ executor *executor }

func (problemHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}
func (h problemHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h problemHandler) WithGroup(string) slog.Handler      { return h }

func (h problemHandler) Handle(_ context.Context, record slog.Record) error {
	at, parts := "", []string{record.Message}
	for attr := range record.Attrs {
		switch attr.Key {
		case "at":
			at = attr.Value.String()
		case "stack":
			fmt.Fprintln(os.Stderr, attr.Value)
		case "item", "error", "cause":
			parts = append(parts, attr.Value.String())
		}
	}
	if run := h.executor.currentRun; run.isWithinLimit(len(run.problems) + 1) {
		run.problems = append(run.problems, Problem{at, strings.Join(parts, ": ")})
	}
	return nil
}
