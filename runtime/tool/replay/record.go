package replay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

func (inv *invocation) recordSamples(e onlineExecutor) error {
	s := newSampler(inv.Limit)
	for _, target := range inv.Targets {
		req, err := inv.buildTargetRequest(e.executor, target)
		if err != nil {
			return err
		}
		s.enqueueRequests(req)
	}
	targetCount := len(s.queue)
	s.enqueueRequests(e.startRun.requests...)
	if len(s.queue) == 0 || e.startRun.err != nil {
		return cmp.Or(e.startRun.err, errors.New("the spec generates no start request: pass the start URLs as arguments"))
	}

	var samples []*Sample
	for sentCount := 0; len(s.queue) > 0 && sentCount-len(samples) < maxDiscardedResponses; sentCount++ {
		// The targets are at the front of the queue, and are always recorded.
		isTarget, index := sentCount < targetCount, 0
		if !isTarget {
			index = s.selectNextIndex()
			if !s.needsSamples(s.queue[index].Page) && s.isComplete(inv.definition.Items, inv.Pages) {
				break
			}
		}
		req := s.dequeueRequest(index)
		fetched, err := e.fetchSample(req)
		if err != nil {
			return err
		}
		var captured []*Sample
		for _, f := range fetched.captured {
			if inv.selectSample(e, s, f, false) {
				captured = append(captured, f.sample)
			}
		}
		// A live test gets the captured responses from the page that made their requests.
		if inv.selectSample(e, s, fetched, isTarget || len(captured) > 0) {
			samples = append(append(samples, fetched.sample), captured...)
		}
	}
	inv.result.Recording = inv.buildRecording(e, samples)
	return nil
}

// selectSample reports whether fetched is to be recorded, and adds its requests to the sampler's queue.
func (inv *invocation) selectSample(e onlineExecutor, s *sampler, fetched fetchedSample, isRequired bool) bool {
	sample, run := fetched.sample, fetched.run
	if run.err == nil {
		defer s.enqueueRequests(run.requests...)
	}
	if reason := cmp.Or(fetched.sampleErr, run.err); reason != nil {
		inv.addNote("not recorded: %s: %s", e.Secrets.Redact(removeUserinfo(sample.Request.URL)),
			e.Secrets.Redact(reason.Error()))
		return false
	}
	isSkipped := run.counts[spider.Counter{Event: spider.EventNotDocument, At: fetched.at}] > 0
	if isSkipped && run.itemCount+run.requestCount == 0 {
		return false
	}
	if addsCoverage := s.addCoverage(run); !addsCoverage && !s.needsSamples(sample.PageName()) && !isRequired {
		return false
	}
	s.sampleCounts[sample.PageName()]++
	return true
}

// fetchedSample is a response, before scrubbing, and the run of its page.
type fetchedSample struct {
	sample    *Sample
	sampleErr error // why the response cannot be recorded
	run       *pageRun
	at        string          // the position of its request
	captured  []fetchedSample // by a rendered page
}

// fetchSample fetches req and runs its page. An error, such as a failed login, ends the command.
func (e onlineExecutor) fetchSample(req *request.Request) (fetchedSample, error) {
	var f fetchedSample
	err := e.fetch(req, func(in *spider.Input) *spider.Result {
		if in.Response != nil && in.Response.Discarded && in.Failure == "" {
			in.Failure = "the response is not a document"
			in.Request.OnError = ""
		}
		capturedInputs := e.detachCaptured(in)
		f = e.runFetched(in)
		for _, capturedInput := range capturedInputs {
			captured := e.runFetched(capturedInput)
			captured.sample.IsCaptured = true
			f.captured = append(f.captured, captured)
			f.run.result.SessionUpdates = append(f.run.result.SessionUpdates, captured.run.result.SessionUpdates...)
		}
		return f.run.result
	})
	return f, err
}

// runFetched runs the page of in, and learns its credentials.
func (e onlineExecutor) runFetched(in *spider.Input) fetchedSample {
	f := fetchedSample{at: in.Request.At}
	f.sample, f.sampleErr = newSample(in)
	limit := 0
	if f.sampleErr != nil {
		limit = maxQueuedPerEntry
	}
	f.run = e.runPage(*in, limit)
	e.scrubber.addJSONTokens(in.SessionData, true)
	e.scrubber.addJSONTokens(jsonv.Object(f.run.result.SessionUpdates...), true)
	e.scrubber.addJSONTokens(in.Account, false)
	e.scrubber.addFormTokens(f.sample.Response)
	e.scrubber.addResponseTokens(f.sample.Response)
	if f.sample.Response != nil && f.run.err == nil {
		f.sample.Outcome = f.run.buildOutcome()
	}
	return f
}

// buildRecording scrubs the samples. It runs after the crawl, because a later response may reveal
// that a value in an earlier one is a credential.
func (inv *invocation) buildRecording(e onlineExecutor, samples []*Sample) *Recording {
	recording := &Recording{Time: e.now, Params: map[string]string{}, Secrets: e.scrubber.secretNames}
	for name, text := range e.Params {
		recording.Params[name] = e.scrubber.scrubParam(name, text)
	}
	for _, sample := range samples {
		if err := e.scrubber.scrubSample(sample); err != nil {
			if inv.Action == ActionRecord {
				inv.addNote("not recorded: %s: %v", sample.Request.URL, err)
				continue
			}
			sample.replaceResponseWithFailure(err)
		}
		original, scrubbed := sample.Outcome, e.minimizeSample(sample)
		if len(scrubbed.Items) != len(original.Items) || scrubbed.Error != "" && original.Items != nil {
			inv.addNote("%s produces different items once its secrets and credentials are redacted",
				e.Secrets.Redact(sample.Request.URL))
		}
		sample.Outcome = Outcome{}
		recording.Samples = append(recording.Samples, sample)
	}
	return recording
}

// alwaysRecordedHeaders are recorded even if the page does not read them.
var alwaysRecordedHeaders = []string{"Content-Disposition", "Content-Language", "Content-Type", "Link"}

// minimizeSample removes the session data, cookies and headers that do not affect the outcome of the
// page, since most of them differ in every response. It returns that outcome.
func (e *executor) minimizeSample(sample *Sample) Outcome {
	computeOutcome := func() Outcome { return e.runSample(sample, sample.Request.restore()).buildOutcome() }
	expected := computeOutcome()
	// tryRemovals applies the removals, and reverts them if the outcome changes.
	tryRemovals := func(removals ...func()) bool {
		original := *sample
		if sample.Response != nil {
			sample.Response = new(*sample.Response)
			sample.Response.Headers = maps.Clone(sample.Response.Headers)
		}
		for _, remove := range removals {
			remove()
		}
		if isSameOutcome(computeOutcome(), expected) {
			return true
		}
		*sample = original
		return false
	}

	removals := []func(){func() { sample.Session = jsonv.Value{} }}
	for _, name := range sample.Cookies {
		removals = append(removals, func() {
			sample.Cookies = slices.DeleteFunc(slices.Clone(sample.Cookies),
				func(other string) bool { return other == name })
		})
	}
	if sample.Response != nil {
		for _, name := range slices.Sorted(maps.Keys(sample.Response.Headers)) {
			if !slices.Contains(alwaysRecordedHeaders, name) {
				removals = append(removals, func() { delete(sample.Response.Headers, name) })
			}
		}
	}
	removedAll := tryRemovals(removals...)
	if !removedAll {
		for _, remove := range removals {
			tryRemovals(remove)
		}
	}
	return expected
}

func isSameOutcome(a, b Outcome) bool {
	encodedA, _ := json.Marshal(a) // an Outcome always marshals
	encodedB, _ := json.Marshal(b)
	return bytes.Equal(encodedA, encodedB)
}
