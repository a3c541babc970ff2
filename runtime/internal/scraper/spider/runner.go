package spider

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/internal/parse/links"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Runner runs a spider's code for the engine. After Start it is safe for concurrent use.
type Runner struct {
	// Spider has the secrets filled into its settings, outputs and task tables.
	Spider *Spider
	// Params holds the text of each param that is set and is not secret.
	Params  map[string]string
	Secrets *secret.Vault
	// FixedClock makes now() return the crawl's start time on every page, for reproducible results.
	FixedClock bool
	// SkipsKnownPages makes every `until: known` pagination continue past its known pages.
	SkipsKnownPages bool
	// Items is set before the crawl. Without it, `only: changed` keeps its keys in the frontier.
	Items *ItemState

	definition     *Definition
	paramValues    map[string]jsonv.Value
	cursorValues   map[string]jsonv.Value
	parseOptions   fn.ParseOptions // the spec's locale and timezone
	startTime      time.Time
	settings       *settings.Settings
	log            *slog.Logger
	handlers       map[string]*Handler
	trustedOrigins map[string]bool              // the origins of the URLs in the spec
	lostRequests   map[request.Fingerprint]bool // by the previous crawl
	linkCache      *links.Cache
	files          *filestore.Store
}

// NewRunner resolves the params from args and the environment, and builds the spider. Every error
// is a usage error.
func NewRunner(definition *Definition, args map[string]string, now time.Time) (*Runner, error) {
	r := &Runner{
		definition: definition, startTime: now, settings: settings.Default(), log: slog.New(slog.DiscardHandler),
	}
	if err := r.resolveParams(args); err != nil {
		return nil, err
	}
	if err := r.buildSpider(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Runner) buildSpider() error {
	var spider *Spider
	result := r.newPage(context.Background(), modeDefinition, "", &Input{}).run(func(p *Page) {
		spider = r.definition.New(&Args{p})
	})
	if result.Err != nil {
		return result.Err
	}
	if spider.Locale != "" || spider.Timezone != "" {
		r.parseOptions = fn.ParseOptions{Locale: spider.Locale, Timezone: spider.Timezone}
	}

	// Remove the outputs and settings whose param is null.
	spider.Outputs = slices.DeleteFunc(spider.Outputs, func(o output.Spec) bool { return o.To == "" })
	spider.Settings = slices.DeleteFunc(spider.Settings, func(s Setting) bool { return s.OmitIfEmpty && s.Value == "" })
	r.fillConfigSecrets(spider)
	r.sealWebhooks(spider)
	numberKeySteps(spider.Pipeline)

	r.Spider = spider
	r.handlers = map[string]*Handler{}
	for i, handler := range spider.Pages {
		r.handlers[handler.Name] = &spider.Pages[i]
	}
	r.trustedOrigins = map[string]bool{}
	for _, url := range spider.SpecURLs {
		if u, err := weburl.Parse(url); err == nil {
			r.trustedOrigins[u.Origin()] = true
		}
	}
	return nil
}

// Start prepares the runner for a crawl that began at startTime. For a resumed crawl it rebuilds
// Spider, so that now() in params and let has its original value.
func (r *Runner) Start(s *settings.Settings, log *slog.Logger, startTime time.Time) error {
	isResumed := startTime.Before(r.startTime)
	r.settings, r.log, r.startTime = s, log, startTime
	r.linkCache = links.NewCache()
	r.files = &filestore.Store{Expires: s.FilesExpires, MaxPixels: s.ImagesMaxPixels}
	if isResumed {
		return r.buildSpider()
	}
	return nil
}

// FindHandler returns the page called name, or nil. The empty name selects the first page.
func (r *Runner) FindHandler(name string) *Handler {
	if name == "" && len(r.Spider.Pages) > 0 {
		return &r.Spider.Pages[0]
	}
	return r.handlers[name]
}

// RunStartEntry generates the requests of a start entry, in a deterministic order.
func (r *Runner) RunStartEntry(ctx context.Context, entry *StartEntry, in *Input) *Result {
	p := r.newPage(ctx, modeSeed, entry.At, in)
	p.request = &request.Request{Task: in.Task, TaskRow: in.TaskRow}
	return p.run(entry.Run)
}

// RunLogin generates the first requests of a login, for a member of the session's pool.
func (r *Runner) RunLogin(ctx context.Context, session *Session, member int64, in *Input) *Result {
	p := r.newPage(ctx, modeSeed, session.At, in)
	p.request = &request.Request{Session: session.Name, SessionMember: member, IsLogin: true}
	return p.run(session.Login)
}

// HandleResponse runs a response through its page, the rules and the pipeline. If in.Failure is set,
// it runs the request's on_error page instead.
func (r *Runner) HandleResponse(ctx context.Context, in *Input) *Result {
	name, mode := in.Request.Page, modeResponse
	if in.Failure != "" {
		name, mode = in.Request.OnError, modeUnexpectedResponse
	}
	handler := r.FindHandler(name)
	if handler == nil {
		return &Result{Err: newUnknownPageError(name)}
	}
	p := r.newPage(ctx, mode, handler.At, in)
	p.handler = handler
	return p.run((*Page).handleResponse)
}

func newUnknownPageError(name string) error { return fmt.Errorf("the spec has no page %q", name) }

// IsSessionExpired evaluates the session's expired condition on a response.
func (r *Runner) IsSessionExpired(ctx context.Context, session *Session, in *Input) (expired bool) {
	if session.Expired == nil {
		return false
	}
	p := r.newPage(ctx, modeUnexpectedResponse, session.At, in)
	p.handler = cmp.Or(r.FindHandler(in.Request.Page), p.handler)
	p.doc = p.newRawDocument()
	result := p.run(func(p *Page) { expired = session.Expired(p) })
	if result.Err != nil {
		r.log.Warn("cannot evaluate the session's expired condition", "url", p.URL(), "error", result.Err)
	}
	in.cachedTree, in.cachedTreeResponse = p.doc.tree, in.Response
	return expired
}

// BuildSessionHeaders returns the headers of a session member, with their secrets filled in.
func (r *Runner) BuildSessionHeaders(ctx context.Context, session *Session, in *Input) ([]request.Pair, error) {
	if session.Headers == nil {
		return nil, nil
	}
	var headers []request.Pair
	result := r.newPage(ctx, modeDefinition, session.At, in).run(func(p *Page) {
		var err error
		headers, err = p.mergeHeaders(nil, session.Headers(p))
		if err != nil {
			p.abort(err)
		}
	})
	return r.fillPairSecrets(headers), result.Err
}
