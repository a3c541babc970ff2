package browser

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/weburl"
)

var (
	errCrossOriginNavigation = errors.New("the page navigated to another origin")
	errVisitEnded            = errors.New("the page was closed")
)

// visit is the rendering of one page.
type visit struct {
	*renderer
	tab     *tab
	req     *httpclient.Request
	options httpclient.RenderOptions

	ctx          context.Context // canceled when the page ends or fails
	cancel       context.CancelCauseFunc
	timeout      *stepTimeout
	activity     *activity
	requests     *requestLog
	requestSlots chan struct{} // a semaphore of maxRequestsInFlight

	// These belong to the goroutine that runs the steps.
	rendering      httpclient.Rendering
	isConfirmed    bool // a wait has matched since the latest action
	hasWaitMatched bool
	collectByStep  map[int]*dom.Selector // the collect selectors of the steps so far
	hasWarned      bool                  // that the page does not become idle

	mu              sync.Mutex
	initialResponse *httpclient.Response // the downloaded page; nil once the browser has requested it
	document        httpclient.Response  // the current document's response, without its body
	redirectURL     string               // the target of a cross-origin navigation during the load
	hasActed        bool                 // a step has sent input
	origins         []string             // whose storage the tab may hold
	privateFrames   map[cdp.FrameID]bool // whether each frame's document came from a private address
	hasPublicFrame  bool
	consoleErrors   []string
}

// renderPage runs page in t, and leaves t blank unless it returns an error.
func renderPage(
	callerCtx context.Context, r *renderer, t *tab, req *httpclient.Request, page *httpclient.Response,
	options httpclient.RenderOptions,
) (*httpclient.Response, error) {
	requests, err := newRequestLog(req.Render.Captures, r.settings.DownloadMaxsize)
	if err != nil {
		return nil, err
	}
	// The body is copied because the tab may outlive the pooled buffer. The tab gets its cookies from the jar.
	initial := cloneWithoutBody(page)
	initial.Body = bytes.Clone(page.Body)
	initial.Header.Del("Set-Cookie")
	initial.Header.Del("Content-Disposition")
	v := &visit{
		renderer: r, tab: t, req: req, options: options,
		activity: newActivity(), requests: requests, requestSlots: make(chan struct{}, maxRequestsInFlight),
		rendering:       httpclient.Rendering{MatchesByPosition: map[string]bool{}},
		collectByStep:   map[int]*dom.Selector{},
		initialResponse: &initial, document: cloneWithoutBody(page),
		origins: []string{req.URL.Origin()}, privateFrames: map[cdp.FrameID]bool{},
	}
	tabCtx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(callerCtx, cancel)()
	v.ctx, v.cancel = context.WithCancelCause(tabCtx)
	v.timeout = startTimeout(cmp.Or(req.Timeout, r.settings.DownloadTimeout), v.cancel)
	return v.run(tabCtx)
}

// cloneWithoutBody copies the metadata of r.
func cloneWithoutBody(r *httpclient.Response) httpclient.Response {
	return httpclient.Response{
		URL: r.URL, Status: r.Status, Header: r.Header.Clone(),
		Cached: r.Cached, Private: r.Private, Latency: r.Latency, Conn: r.Conn,
	}
}

// run uses tabCtx for what follows the end of the page.
func (v *visit) run(tabCtx context.Context) (*httpclient.Response, error) {
	result, err := v.loadAndRunSteps()
	isRedirect := errors.Is(context.Cause(v.ctx), errCrossOriginNavigation)
	v.requests.close()
	v.tab.visit.Store(nil)
	v.timeout.stop()
	v.cancel(errVisitEnded)
	if err != nil && !isRedirect {
		return nil, v.addDiagnostics(tabCtx, err)
	}

	ctx, cancel := context.WithTimeout(tabCtx, max(v.timeout.duration, time.Minute))
	defer cancel()
	if v.rendering.LocalStorage, err = v.unloadSession(ctx); err != nil {
		return nil, fmt.Errorf("closing the page: %w", cmp.Or(context.Cause(ctx), err))
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	resp := v.document
	resp.Rendering = new(v.rendering) // a pointer into v would keep the whole visit alive
	if isRedirect {                   // as a redirect, it is subject to the crawl's scope and robots.txt
		resp.Status, resp.Header = http.StatusSeeOther, http.Header{"Location": {v.redirectURL}}
		return &resp, nil
	}
	resp.URL, err = weburl.Parse(result.URL)
	if err != nil || !resp.URL.IsHTTP() {
		return nil, fmt.Errorf("the page navigated to %s, which could not be loaded",
			v.document.URL.WithoutCredentials())
	}
	if resp.URL == v.req.URL.WithoutCredentials() {
		resp.URL = v.req.URL
	}
	resp.Body, resp.Size = []byte(result.HTML), int64(len(result.HTML))
	resp.Header.Set("Content-Type", "text/html; charset=utf-8")
	return &resp, nil
}

// loadAndRunSteps returns the page's final markup, and completes v.rendering.
func (v *visit) loadAndRunSteps() (markup, error) {
	if err := v.loadPage(); err != nil {
		return markup{}, fmt.Errorf("loading the page: %w", v.explainError(err))
	}
	if err := v.runSteps(); err != nil {
		if requestErr := v.requests.checkDataRequests(); requestErr != nil && !v.hasWaitMatched {
			return markup{}, fmt.Errorf("%w; %w", err, requestErr)
		}
		return markup{}, err
	}
	result, err := v.readFinalMarkup()
	if err != nil {
		err = fmt.Errorf("reading the page: %w", v.explainError(err))
		return markup{}, errors.Join(err, v.requests.checkDataRequests())
	}
	if !v.hasWaitMatched {
		if err := cmp.Or(v.requests.checkDataRequests(), v.requests.checkScripts(result.HasInlineScript)); err != nil {
			return markup{}, err
		}
	}
	v.requests.closeInto(&v.rendering)
	for _, capture := range v.req.Render.Captures {
		if !v.rendering.MatchesByPosition[capture.At] {
			v.log.Warn("no response was captured", "at", capture.At, "url", v.req.URL.WithoutCredentials())
		}
	}
	return result, nil
}

func (v *visit) loadPage() error {
	if err := v.loadSession(v.ctx); err != nil {
		return err
	}
	if v.options.KeepsDiagnostics {
		if err := v.recordConsoleErrors(); err != nil {
			return err
		}
	}
	v.tab.blankURL = ""
	v.tab.visit.Store(v)
	return call(v.ctx, cdppage.Navigate, cdppage.NavigateParams{URL: v.req.URL.WithoutCredentials().String()})
}

// explainError returns the reason why the visit was canceled, if it was, and otherwise err.
func (v *visit) explainError(err error) error { return cmp.Or(context.Cause(v.ctx), err) }
