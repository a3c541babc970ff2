package replay

import (
	"context"
	"errors"
	"net/http"
	"os"
	"regexp"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/settings"
)

// pageRun is one run of a page, or of the start entries. It implements [spider.Callbacks].
type pageRun struct {
	secrets        *secret.Vault
	limit          int    // the number of items, requests and problems to list; zero for all
	onRequestLimit func() // called for each request beyond limit
	filter         scraper.RequestFilter
	fingerprints   map[request.Fingerprint]bool
	claimedKeys    map[frontier.Key]bool

	result                  *spider.Result
	err                     error
	items                   []jsonv.Value
	requests                []*request.Request
	itemCount, requestCount int
	problems                []Problem
	counts                  map[spider.Counter]int64
	offsiteLinks            map[string]int // by hostname
	tracer                  tracer
}

// Problem is a field error, a rejected item or another warning.
type Problem struct{ At, Text string }

// newPageRun returns a run and makes it the current one. Its filter rejects only duplicates, since
// the scope and the limits do not apply to start requests.
func (e *executor) newPageRun(limit int) *pageRun {
	run := &pageRun{
		secrets: e.Secrets, limit: limit, onRequestLimit: func() {},
		fingerprints: map[request.Fingerprint]bool{}, claimedKeys: map[frontier.Key]bool{},
		counts: map[spider.Counter]int64{}, offsiteLinks: map[string]int{},
	}
	run.filter = scraper.RequestFilter{
		Settings:    &settings.Settings{},
		AllowsHost:  func(string) bool { return true },
		IsDuplicate: func(fingerprint request.Fingerprint) bool { return run.fingerprints[fingerprint] },
	}
	e.currentRun = run
	return run
}

func (run *pageRun) isWithinLimit(count int) bool { return run.limit == 0 || count <= run.limit }

// AdmitRequest copies req into the run and returns false, so that the page buffers no requests.
func (run *pageRun) AdmitRequest(req *request.Request) bool {
	switch run.filter.Check(req) {
	case scraper.RejectedOutOfScope:
		run.offsiteLinks[parseHostname(req.URL)]++
	case scraper.NotRejected:
		run.fingerprints[req.Fingerprint()] = true
		run.requestCount++
		if run.isWithinLimit(run.requestCount) {
			run.requests = append(run.requests, new(*req))
		} else {
			run.onRequestLimit()
		}
	}
	return false
}

func (run *pageRun) ClaimKeys(_ context.Context, keys []frontier.Key) ([]bool, error) {
	isNew := make([]bool, len(keys))
	for i, key := range keys {
		isNew[i] = !run.claimedKeys[key]
		run.claimedKeys[key] = true
	}
	return isNew, nil
}

func (run *pageRun) DownloadFile(context.Context, *request.Request, *os.File) (http.Header, error) {
	return nil, errors.New("downloads are disabled in parse, shell, record and test")
}

func (run *pageRun) RunBlocking(blocking func()) { blocking() }

func (run *pageRun) FlushResult(ctx context.Context, part *spider.Result) error {
	run.collectResult(part)
	return ctx.Err()
}

func (run *pageRun) collectResult(part *spider.Result) {
	for _, row := range part.Rows {
		run.itemCount++
		if !run.isWithinLimit(run.itemCount) {
			continue
		}
		fields, _ := jsonv.Parse(string(row.AppendJSON(nil))) // a row is valid JSON
		members := []jsonv.Member{{Name: "_type", Value: jsonv.String(row.Type.Name)}}
		for name, v := range fields.All() {
			members = append(members, jsonv.Member{Name: name, Value: v})
		}
		run.items = append(run.items, jsonv.Object(members...))
	}
	for counter, count := range part.Counts {
		run.counts[counter] += count
	}
}

var positionPrefixPattern = compileLazily(`^.*?\.(?i:ya?ml):\d+(:\d+)?: `)

// compileLazily defers compilation, since `spidergen run` links this package without using it.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// buildOutcome returns the output of the page, or only its error if it failed.
func (run *pageRun) buildOutcome() Outcome {
	if run.err != nil {
		return Outcome{Error: run.secrets.Redact(positionPrefixPattern().ReplaceAllString(run.err.Error(), ""))}
	}
	outcome := Outcome{Items: run.items}
	for _, req := range run.requests {
		reported := *req
		reported.With, _ = spider.SplitCarried(req.With)
		outcome.Requests = append(outcome.Requests, newRecordedRequest(&reported).redactWith(run.secrets.Redact))
	}
	for _, problem := range run.problems {
		outcome.Problems = append(outcome.Problems, problem.Text)
	}
	return outcome
}
