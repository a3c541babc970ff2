package replay

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Inspection is the detailed result of running one page on one response.
type Inspection struct {
	Page, URL string
	Status    int
	Failure   string // why the request failed
	// Outcome lists the first items and requests. Its Error includes the spec position.
	Outcome                 Outcome
	ItemCount, RequestCount int
	Carried, SessionData    jsonv.Value
	Problems                []Problem
	EmptyFields             []*EmptyField
	UnmatchedSelectors      []string       // the positions of the selectors that matched nothing
	Events                  []Event        // the other counters
	OffsiteLinks            map[string]int // the number of out-of-scope links, by hostname
}

// Event is the number of times that an event occurred at a spec position.
type Event struct {
	spider.Counter
	Count int64
}

// EventLabels describes the events that the parse command lists.
var EventLabels = map[spider.Event]string{
	spider.EventItemEmpty:     "empty items, in which no selector matched (allow_empty keeps them)",
	spider.EventItemRepeated:  "items that repeat the previous page",
	spider.EventRepeatingLink: "links that extend a repetition in the URL",
	spider.EventLogoutLink:    "logout links",
	spider.EventNofollowLink:  "nofollow links",
	spider.EventItemDropped:   "items dropped",
	spider.EventItemDuplicate: "duplicate items dropped",
	spider.EventMissingURL:    "requests not sent because the URL is missing",
	spider.EventMissingForm:   "forms not found",
	spider.EventInvalidLink:   "invalid links",
	spider.EventNonHTTPLink:   "links that are not http",
	spider.EventMediaLink:     "links to media skipped",
	spider.EventNotDocument:   "not a document",
}

func (inv *invocation) parseTarget(e onlineExecutor) error {
	req, err := inv.buildTargetRequest(e.executor, inv.Targets[0])
	if err != nil {
		return err
	}
	e.tracesFields = true
	return e.fetch(req, func(in *spider.Input) *spider.Result {
		if in.Response != nil && in.Response.Rendering != nil {
			in.Response.Rendering.Screenshots = nil // parse writes no file
		}
		run := e.runPage(*in, inv.Limit)
		inspection := run.buildInspection()
		url := in.Request.URL
		if in.Response != nil {
			url = in.Response.URL.WithoutCredentials().String()
			inspection.Status = in.Response.Status
		}
		inspection.Page = in.Request.Page
		inspection.URL = e.Secrets.Redact(url)
		inspection.Failure = in.Failure
		inspection.Carried = newRecordedRequest(in.Request).With
		inv.result.Inspection = inspection
		return run.result
	})
}

func (inv *invocation) fetchTarget(e onlineExecutor) error {
	req, err := inv.buildTargetRequest(e.executor, inv.Targets[0])
	if err != nil {
		return err
	}
	var sampleErr error
	err = e.fetch(req, func(in *spider.Input) *spider.Result {
		var sample *Sample
		sample, sampleErr = newSample(in)
		inv.result.DataRequests = e.listDataRequests(in)
		inv.result.Recording = &Recording{Samples: []*Sample{sample}}
		return &spider.Result{}
	})
	return errors.Join(err, sampleErr)
}

func (inv *invocation) inspectSample(e *executor) error {
	sample := inv.Recording.Samples[0]
	in := spider.Input{
		Request: sample.Request.restore(), Response: sample.Response.restore(), SessionData: sample.Session,
	}
	inv.result.Inspection = e.runPage(in, inv.Limit).buildInspection()
	return nil
}

// buildTargetRequest returns a request for target that resembles the spec's requests to its page.
func (inv *invocation) buildTargetRequest(e *executor, target Target) (*request.Request, error) {
	run := e.newPageRun(0)
	entry := &spider.StartEntry{Run: func(p *spider.Page) {
		render := target.Render
		if target.ForcesRender {
			render = cmp.Or(render, &Render{})
		}
		p.Visit(&target.URL, spider.Request{Page: target.Page, Session: target.Session, Render: render})
	}}
	result := e.RunStartEntry(e.ctx, entry, &spider.Input{Callbacks: run})
	if result.Err != nil || len(run.requests) == 0 {
		return nil, cmp.Or(result.Err, errors.New("no request can be made for "+target.URL))
	}
	req, starts := run.requests[0], e.startRun.requests

	hasSameURL := func(start *request.Request) bool {
		isSamePage := target.PageInferred || start.Page == target.Page
		_, startFragment, _ := strings.Cut(start.URL, "#")
		_, fragment, _ := strings.Cut(req.URL, "#")
		isSameRoute := startFragment == fragment || !request.IsRoute(startFragment) && !request.IsRoute(fragment)
		return isSamePage && isSameRoute && weburl.Canonicalize(start.URL) == weburl.Canonicalize(target.URL)
	}
	hasSameOrigin := func(start *request.Request) bool { return start.Page == req.Page && start.Origin == req.Origin }
	if i := slices.IndexFunc(starts, hasSameURL); i >= 0 {
		req = new(*starts[i])
	} else if i := slices.IndexFunc(starts, hasSameOrigin); i >= 0 {
		start := starts[i]
		req.Headers, req.Cookies, req.Proxy, req.AcceptStatus = start.Headers, start.Cookies, start.Proxy, start.AcceptStatus
	}

	for _, position := range e.applyTargetRender(req, target) {
		inv.addNote("%s: this step is left out, because another page computes its value", position)
	}

	if !target.With.IsNull() {
		carried := newRecordedRequest(req).With.Members()
		for name, v := range target.With.All() {
			carried.Set(name, v)
		}
		req.With = jsonv.ObjectOf(carried, func(v jsonv.Value) jsonv.Value { return v }).AppendJSON(nil)
	}
	return req, nil
}

func (run *pageRun) buildInspection() *Inspection {
	inspection := &Inspection{
		Outcome: run.buildOutcome(), ItemCount: run.itemCount, RequestCount: run.requestCount,
		SessionData: jsonv.Object(run.result.SessionUpdates...), Problems: run.problems,
		EmptyFields: run.tracer.listEmptyFields(), OffsiteLinks: run.offsiteLinks,
	}
	if run.err != nil {
		inspection.Outcome.Error = run.secrets.Redact(run.err.Error())
		inspection.ItemCount, inspection.RequestCount = 0, 0
	}
	// Comparing lengths first puts line 9 before line 10.
	comparePositions := func(a, b spider.Counter) int {
		return cmp.Or(len(a.At)-len(b.At), strings.Compare(a.At, b.At), cmp.Compare(a.Event, b.Event))
	}
	for _, counter := range slices.SortedFunc(maps.Keys(run.counts), comparePositions) {
		switch counter.Event {
		case spider.EventSelectorMatched:
		case spider.EventSelectorEvaluated:
			if run.counts[spider.Counter{Event: spider.EventSelectorMatched, At: counter.At}] == 0 {
				inspection.UnmatchedSelectors = append(inspection.UnmatchedSelectors, counter.At)
			}
		default:
			inspection.Events = append(inspection.Events, Event{counter, run.counts[counter]})
		}
	}
	return inspection
}
