package spider

import (
	"context"
	"iter"
	"time"

	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// batchSize is the number of seeds, or of items of a streamed document, in one partial result.
const batchSize = 1000

// Page is the state of one unit of work. Generated code reads the response from it, and emits items
// and requests to it. They take effect together when the page ends, or not at all.
//
// A Page is for one goroutine, and must not be retained. Without a response, as in start or in some
// on_error pages, it reads as an empty document.
type Page struct {
	*fn.Env

	ctx     context.Context
	runner  *Runner
	in      *Input
	request *request.Request
	handler *Handler
	doc     *document

	mode    mode
	section section
	at      string // the spec position that is running, as precisely as it is known

	url       weburl.URL // of the response, with tokens for secrets
	publicURL string     // url without credentials and with placeholders, for logs and stored requests

	result                  *Result
	pendingItems            []pendingItem // emitted, but not yet through the pipeline
	hasItems, hasEmptyItems bool
	failedAssert            *abortError
	savedPath               string

	draft           request.Request // reused for every link, so that a filtered link allocates nothing
	privateJarCount int64           // the number of `session: new` seeds so far
	linkOwners      *linkOwners     // nil until a link is followed
	pagination      paginationState
}

// mode is the kind of work that a [Page] does. It is fixed for the page's lifetime.
type mode uint8

const (
	// modeResponse handles a response.
	modeResponse mode = iota
	// modeUnexpectedResponse runs an on_error page or a session's expired condition. The body may be
	// anything, so a document that cannot be parsed reads as empty, and the rules do not run.
	modeUnexpectedResponse
	// modeSeed runs a start entry or begins a login. Its requests have depth 0 and trusted origins.
	modeSeed
	// modeDefinition evaluates configuration: params, let or session headers. A field error aborts it.
	modeDefinition
)

// section is the part of the spec that a [Page] is running.
type section uint8

const (
	sectionBody     section = iota // anything other than the two below
	sectionRules                   // the spec's rules
	sectionPaginate                // the callback of [Page.Paginate]
)

// emptyHandler is the handler of a [Page] that runs no entry of the spec's pages.
var emptyHandler = &Handler{}

func (r *Runner) newPage(ctx context.Context, mode mode, at string, in *Input) *Page {
	p := &Page{
		ctx: ctx, runner: r, in: in, request: in.Request, handler: emptyHandler, mode: mode, at: at, result: &Result{},
	}
	if p.request == nil {
		p.request = &request.Request{}
	}
	p.doc = &document{page: p}
	p.url = p.computeURL()
	p.publicURL = p.formatPublicURL(p.url)
	p.resetEnv()
	return p
}

func (p *Page) resetEnv() {
	now := time.Now
	if p.in.Request == nil || p.runner.FixedClock {
		now = func() time.Time { return p.runner.startTime }
	}
	p.Env = fn.NewEnv(p.runner.parseOptions, now)
	p.SetDocument(documentContext{p})
}

// run calls work and completes the result. A panic fails only this unit.
func (p *Page) run(work func(*Page)) (result *Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = p.newFailedResult(cause)
		}
	}()
	defer p.releaseLinkOwners()
	work(p)
	p.reportPendingError(p.at, "")
	p.runPipeline()
	p.finishPagination()
	p.result.HasItems, p.result.HasOnlyEmptyItems = p.hasItems, p.hasEmptyItems && !p.hasItems
	return p.result
}

// handleResponse runs the handler on each document of the response.
func (p *Page) handleResponse() {
	p.handleRendering()
	for doc := range p.readDocuments() {
		p.doc = doc
		p.at = p.handler.At
		if p.Member() == "" {
			p.handleDocument()
			continue
		}
		p.handleZIPMember()
		if len(p.result.Rows) >= batchSize {
			p.flushResult()
		}
	}
}

// handleZIPMember reports an unreadable member as a field error, so that the other members still run.
func (p *Page) handleZIPMember() {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case zipMemberError:
			p.section = sectionBody
			p.reportFieldError(p.handler.At, "skipped a ZIP member", cause.err)
		default:
			panic(cause)
		}
	}()
	p.handleDocument()
}

func (p *Page) handleDocument() {
	if p.handler.Handle != nil {
		p.handler.Handle(p)
	}
	if p.failedAssert != nil {
		panic(*p.failedAssert)
	}
	if rules := p.runner.Spider.Rules; rules != nil && p.mode == modeResponse && !p.request.IsLogin && p.doc.isHTML() {
		p.section = sectionRules
		rules(p)
		p.section = sectionBody
	}
	p.checkAnnouncedPage()
	p.checkBlockPage()
	p.dropRepeatedItems()
	p.runPipeline()
}

// flushResult sends the result so far to the engine. The session updates and the task state stay
// for the final result.
func (p *Page) flushResult() {
	p.runPipeline()
	part := p.result
	p.result = &Result{
		SessionUpdates: part.SessionUpdates, TaskDone: part.TaskDone, TaskFailureReason: part.TaskFailureReason,
	}
	part.SessionUpdates, part.TaskDone, part.TaskFailureReason = nil, false, ""
	p.sendPartialResult(part)
}

func (p *Page) sendPartialResult(part *Result) {
	if err := p.in.Callbacks.FlushResult(p.ctx, part); err != nil {
		panic(abortError{err: err})
	}
}

// Context returns a context that is canceled when the crawl stops.
func (p *Page) Context() context.Context { return p.ctx }

// Iterate yields the elements of seq, and aborts the page when the crawl stops.
func (p *Page) Iterate[T any](seq iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for element := range seq {
			p.abortIfCanceled()
			if !yield(element) {
				return
			}
		}
	}
}
