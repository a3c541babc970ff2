package replay

import (
	"errors"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// A captured response is recorded as a sample of its own page, after the sample of the page that was rendered.
// Replaying either needs no browser.

// DataRequest is a request that a rendered page's script made.
type DataRequest = httpclient.DataRequest

// detachCaptured returns the inputs of the responses that in captured, and removes the rendering from in.
func (e *executor) detachCaptured(in *spider.Input) []*spider.Input {
	inputs := e.ListCapturedInputs(in)
	if in.Response != nil {
		in.Response.Rendering = nil
	}
	return inputs
}

// listDataRequests returns the JSON requests of a rendered page, without secrets.
func (e *executor) listDataRequests(in *spider.Input) (requests []DataRequest) {
	if in.Response == nil || in.Response.Rendering == nil {
		return nil
	}
	for _, req := range in.Response.Rendering.DataRequests {
		req.URL, req.Body = e.Secrets.Redact(req.URL), e.Secrets.Redact(req.Body)
		requests = append(requests, req)
	}
	return requests
}

// takeCapturedSample removes from candidates the one that corresponds to recorded: one of the same page, with the same
// URL if possible. If there is none, it returns a failure.
func (e onlineExecutor) takeCapturedSample(candidates *[]fetchedSample, recorded *Sample) fetchedSample {
	hasSamePage := func(f fetchedSample) bool { return f.sample.Request.Page == recorded.Request.Page }
	index := slices.IndexFunc(*candidates, func(f fetchedSample) bool {
		req := f.sample.Request
		return hasSamePage(f) && e.scrubber.scrubURL(req.URL) == recorded.Request.URL &&
			e.scrubber.scrubURL(req.Body) == recorded.Request.Body
	})
	if index < 0 {
		index = slices.IndexFunc(*candidates, hasSamePage)
	}
	if index < 0 {
		err := errors.New("the rendered page no longer makes this request")
		return fetchedSample{
			sample: &Sample{Request: recorded.Request, IsCaptured: true}, sampleErr: err, run: &pageRun{err: err},
		}
	}
	found := (*candidates)[index]
	*candidates = slices.Delete(*candidates, index, index+1)
	return found
}

// scrubRender returns render, which may be nil, with no spec position, and with scrub applied to its values.
func scrubRender(render *Render, scrub func(string) string) *Render {
	if render == nil {
		return nil
	}
	render = new(*render)
	render.Steps, render.Captures = slices.Clone(render.Steps), slices.Clone(render.Captures)
	for i := range render.Steps {
		render.Steps[i].At, render.Steps[i].Value = "", scrub(render.Steps[i].Value)
	}
	for i := range render.Captures {
		render.Captures[i].At = ""
	}
	return render
}

// applyTargetRender gives req the render options of a start request for the same page, since their values may be
// computed. It returns the positions of the steps that req lacks nevertheless.
func (e *executor) applyTargetRender(req *request.Request, target Target) (omittedPositions []string) {
	isForPage := func(start *request.Request) bool { return start.Page == req.Page && start.Render != nil }
	index := slices.IndexFunc(e.startRun.requests, isForPage)
	switch {
	case req.Render == nil && target.ForcesRender:
		req.Render = &Render{}
	case len(target.OmittedSteps) == 0 || req.At != "": // a start request has its position, and all of its steps
	case index >= 0:
		req.Render = e.startRun.requests[index].Render
	default:
		return target.OmittedSteps
	}
	return nil
}

// haveSameStepValues tells apart the requests for one URL that differ only in what they type. recorded is scrubbed.
func haveSameStepValues(generated, recorded *Render, scrub func(string) string) bool {
	return generated == nil || recorded == nil ||
		slices.EqualFunc(generated.Steps, recorded.Steps, func(a, b request.RenderStep) bool {
			return a.Value == b.Value || scrub(a.Value) == b.Value
		})
}
