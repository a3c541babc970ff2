package spider

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/parse/links"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// The events of rendered pages.
const (
	EventRenderGap           Event = "render/gaps"
	EventRenderRequestFailed Event = "render/failed_requests"
)

// resolveRender returns the stored form of the render options of p.draft, whose URL is u. own is the options of the
// request's entry, or nil if it inherits them.
func (p *Page) resolveRender(own *Render, u weburl.URL) *Render {
	render := p.draft.Render
	if len(render.Steps) == 0 {
		return render
	}
	if own == nil {
		render = new(*render)
		render.IsInherited = true
		return render
	}
	render = new(*own)
	render.Steps = nil
	for _, step := range own.Steps {
		step.Value = p.runner.Secrets.Seal(step.Value, secret.Raw)
		if formatPath := step.FormatPath; formatPath != nil {
			step.FormatPath, step.Target = nil, ""
			if filePath := formatPath(p.runner.Secrets.Redact(u.WithoutCredentials().String())); filePath != nil {
				step.Target = *filePath
			}
		}
		render.Steps = append(render.Steps, step)
	}
	return render
}

// keepRoute returns link with its fragment as part of its target, if r is rendered and that fragment is a route.
func (p *Page) keepRoute(link links.Link, r *Request) *links.Target {
	if link.Fragment == "" || r.Render == nil && (p.section != sectionPaginate || p.request.Render == nil) {
		return link.Target
	}
	u, err := link.URL.Resolve(link.Fragment)
	if err != nil {
		return link.Target
	}
	if request.IsRoute(u.Fragment()) {
		return links.NewRouteTarget(u)
	}
	return &links.Target{URL: u, ID: link.ID}
}

// trimFragment removes the fragment of the page's URL u, unless it is the route of a rendered page.
func (p *Page) trimFragment(u weburl.URL) weburl.URL {
	if p.request.Render != nil && request.IsRoute(u.Fragment()) {
		return u
	}
	return u.WithoutFragment()
}

// handleRendering reports the gaps of a rendered page, saves its screenshots, and runs the pages of its captured
// responses. Their results become part of this page's.
func (p *Page) handleRendering() {
	if p.in.Response == nil || p.in.Response.Rendering == nil || p.request.Render == nil || p.mode != modeResponse {
		return
	}
	rendering := p.in.Response.Rendering
	for _, gap := range rendering.Gaps {
		at := cmp.Or(gap.At, p.request.At)
		p.countEvent(EventRenderGap, at)
		p.runner.log.Warn("the rendered page is incomplete", "at", at, "url", p.publicURL, "error", gap.Reason)
	}
	for range rendering.FailedRequestCount {
		p.countEvent(EventRenderRequestFailed, p.request.At)
	}
	for at, isMatched := range rendering.MatchesByPosition {
		p.countEvent(EventSelectorEvaluated, at)
		if isMatched {
			p.countEvent(EventSelectorMatched, at)
		}
	}
	for _, screenshot := range rendering.Screenshots {
		p.saveScreenshot(screenshot)
	}
	if len(p.request.Render.Captures) == 0 {
		return
	}
	// For the rendered page's own pagination, the captured responses are its content.
	for _, captured := range rendering.Captured {
		p.pagination.digest += xxh3.Hash(captured.Response.Body)
	}
	p.pagination.selectorEvaluated = len(rendering.Captured) == 0
	if p.pagination.digest == p.request.PreviousPageDigest {
		return
	}
	for _, in := range p.runner.ListCapturedInputs(p.in) {
		p.handleCapturedResponse(in)
	}
}

func (p *Page) saveScreenshot(screenshot httpclient.Screenshot) {
	step := screenshot.Step
	if step.Target == "" {
		p.reportFieldError(step.At, "screenshot", errors.New("the path is missing"))
		return
	}
	name := step.Target
	if p.request.Render.IsInherited { // the path was computed for an earlier request, whose file must stay
		extension, fingerprint := path.Ext(name), p.request.Fingerprint()
		name = fmt.Sprintf("%s-%x%s", strings.TrimSuffix(name, extension), fingerprint[:8], extension)
	}
	if err := filestore.Save(step.Directory, name, bytes.NewReader(screenshot.PNG)); err != nil {
		p.abortOnStorageError(err)
		p.reportFieldError(step.At, "screenshot", err)
		return
	}
	p.countEvent(EventFileSaved, step.At)
}

func (p *Page) handleCapturedResponse(in *Input) {
	handler := p.runner.FindHandler(in.Request.Page)
	if handler == nil {
		p.abort(newUnknownPageError(in.Request.Page))
	}
	child := p.runner.newPage(p.ctx, modeResponse, handler.At, in)
	child.handler, child.result = handler, p.result
	result := child.run((*Page).handleResponse)
	if result.Err != nil {
		panic(abortError{fmt.Errorf("the captured response of %s: %w", child.publicURL, result.Err), result.Retry})
	}
	p.result = result
	p.hasItems, p.hasEmptyItems = p.hasItems || child.hasItems, p.hasEmptyItems || child.hasEmptyItems
	p.hasItems, p.hasEmptyItems = p.hasItems || child.hasItems, p.hasEmptyItems || child.hasEmptyItems
	p.pagination.addContentOf(&child.pagination)
}

// addContentOf makes the matches of a captured response count for the rendered page's own pagination.
func (s *paginationState) addContentOf(captured *paginationState) {
	s.selectorEvaluated = s.selectorEvaluated || captured.selectorEvaluated
	s.selectorMatched = s.selectorMatched || captured.selectorMatched
	s.checkedItems = s.checkedItems || captured.checkedItems
	s.foundNewItem = s.foundNewItem || captured.foundNewItem
	s.hasLinks = s.hasLinks || captured.hasLinks
}

// ListCapturedInputs returns an input for each response that the rendered page of in captured. Its request has the
// session, depth and carried values of the page's.
func (r *Runner) ListCapturedInputs(in *Input) (inputs []*Input) {
	if in.Response == nil || in.Response.Rendering == nil {
		return nil
	}
	parent := in.Request
	for _, captured := range in.Response.Rendering.Captured {
		req := &request.Request{
			Page: captured.Capture.Page, At: captured.Capture.At,
			URL:         r.Secrets.Seal(r.Secrets.TokenizeURL(captured.Request.URL), secret.URL),
			ContentType: captured.Request.ContentType,
			Referer:     parent.URL, Origin: parent.Origin, With: parent.With, Depth: parent.Depth,
			Session: parent.Session, SessionMember: parent.SessionMember, JarName: parent.JarName,
			IsLogin: parent.IsLogin, Task: parent.Task, TaskRow: parent.TaskRow, AllowPrivate: parent.AllowPrivate,
			Proxy: parent.Proxy,
		}
		if captured.Request.Method != http.MethodGet {
			req.Method = captured.Request.Method
			req.Body = []byte(r.Secrets.Seal(r.Secrets.Redact(captured.Request.Body), secret.Raw))
		}
		inputs = append(inputs, &Input{
			Callbacks: in.Callbacks, Request: req, Response: captured.Response,
			Jar: in.Jar, Account: in.Account, SessionData: in.SessionData,
		})
	}
	return inputs
}
