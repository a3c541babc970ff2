package replay

import (
	"fmt"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/request"
)

// maxRecordedStartRequests is the number of start requests that a recording lists.
const maxRecordedStartRequests = 20

func (inv *invocation) replaySamples(e *executor) error {
	recording, generated := inv.Recording, e.startRun.requests
	recording.Start = e.startRun.buildOutcome()
	recording.Start.Requests = recording.Start.Requests[:min(len(recording.Start.Requests), maxRecordedStartRequests)]
	for _, sample := range recording.Samples {
		if page := sample.PageName(); page != "" && e.FindHandler(page) == nil {
			return fmt.Errorf("the spec no longer has the page %s, which was recorded: record it again", page)
		}
		run := e.runSample(sample, findSampleRequest(sample, generated, removeUserinfo))
		sample.Outcome = run.buildOutcome()
		if run.err == nil {
			generated = append(generated, run.requests...)
		}
	}
	inv.result.Recording = recording
	return e.ctx.Err()
}

func (inv *invocation) refetchSamples(e onlineExecutor) error {
	var samples []*Sample
	var captured []fetchedSample // by the latest rendered page
	generated := e.startRun.requests
	for _, recorded := range inv.Recording.Samples {
		var fetched fetchedSample
		if recorded.IsCaptured {
			fetched = e.takeCapturedSample(&captured, recorded)
		} else {
			req := findSampleRequest(recorded, generated, e.scrubber.scrubURL)
			req.Headers = slices.DeleteFunc(slices.Clone(req.Headers),
				func(h request.Pair) bool { return isRedacted(h.Value) })
			var err error
			if fetched, err = e.fetchSample(req); err != nil {
				return err
			}
			captured = fetched.captured
		}
		if fetched.sampleErr != nil {
			fetched.sample.replaceResponseWithFailure(fetched.sampleErr)
		}
		fetched.sample.Name = recorded.Name
		samples = append(samples, fetched.sample)
		if fetched.run.err == nil {
			generated = append(generated, fetched.run.requests...)
		}
	}
	inv.result.Recording = inv.buildRecording(e, samples)
	return nil
}

// findSampleRequest returns the request for sample. It prefers one that start or an earlier sample has
// generated, which has the current carried values and tokens, to the recorded one. scrub converts a
// generated URL or body to its recorded form.
func findSampleRequest(sample *Sample, generated []*request.Request, scrub func(string) string) *request.Request {
	recorded := sample.Request
	var candidates []*request.Request
	for _, req := range generated {
		if req.Page == recorded.Page && req.Method == recorded.Method && scrub(req.URL) == recorded.URL {
			candidates = append(candidates, req)
		}
	}
	index := slices.IndexFunc(candidates, func(req *request.Request) bool {
		return scrub(string(req.Body)) == recorded.Body && haveSameStepValues(req.Render, recorded.Render, scrub)
	})
	if index < 0 && len(candidates) != 1 {
		return recorded.restore()
	}
	req := new(*candidates[max(index, 0)])
	req.SessionMember, req.AllowPrivate = recorded.Member, recorded.AllowPrivate
	return req
}
