package scraper_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/internal/scraper"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// fakeStages is a downloader that returns its bodies in order and then err, and a committer that
// only collects entries.
type fakeStages struct {
	bodies  []string
	err     error
	entries []*committer.Entry
}

func (f *fakeStages) Fetch(download *downloader.Download) error {
	if len(f.bodies) == 0 {
		return f.err
	}
	body := []byte(f.bodies[0])
	f.bodies = f.bodies[1:]
	download.Response = &httpclient.Response{
		URL:    weburl.MustParse(download.Request.URL),
		Status: http.StatusOK,
		Body:   body,
		Size:   int64(len(body)),
	}
	return nil
}

func (f *fakeStages) WaitForRetry(_ *downloader.Download, cause error) error {
	if len(f.bodies) == 0 {
		return cause
	}
	return nil
}

func (f *fakeStages) Submit(entry *committer.Entry)          { f.entries = append(f.entries, entry) }
func (f *fakeStages) SubmitUnbounded(entry *committer.Entry) { f.Submit(entry) }

// process leases one request of the kind, and has a scraper process it.
func process(t *testing.T, stages *fakeStages, kind request.Kind, modifiers ...func(*spider.Spider)) {
	config := spidertest.NewSettings(t, map[string]string{"urllength_limit": "40"})
	log, life, store := slog.New(slog.DiscardHandler), lifecycle.New(t.Context()), memory.New(frontier.Options{})
	runner := spidertest.NewRunner(t, spidertest.NewDefinition("http://shop.test/", modifiers...), config)
	req := &request.Request{URL: "http://shop.test/", Page: "any", Kind: kind}
	_, commitErr := store.Commit(t.Context(), []frontier.Change{{NewRequests: []*request.Request{req}}})
	leased, leaseErr := store.Lease(t.Context(), frontier.LeaseRequest{MaxTotal: 1, DefaultHostCapacity: 1})
	if err := errors.Join(commitErr, leaseErr); err != nil {
		t.Fatal(err)
	}
	scraper.New(scraper.Options{
		Settings:    config,
		Log:         log,
		Lifecycle:   life,
		Frontier:    store,
		Runner:      runner,
		ParserCount: 1,
		Scope: scheduler.NewScope(
			scheduler.ScopeOptions{Log: log, Lifecycle: life, Frontier: store, Runner: runner},
		),
		Sessions:   session.NewPool(session.Options{Frontier: store}),
		Downloader: stages,
		Committer:  stages,
	}).Process(scheduler.Job{Lease: leased.Leases[0]})
}

// emitUnlessBlocked fails the page after it has emitted and deduplicated its items, and asks for a retry.
func emitUnlessBlocked(s *spider.Spider) {
	s.Pipeline = []spider.Step{spider.Dedupe[*spidertest.Title]("s.yaml:9", "", "text")}
	s.Pages[0].Handle = func(page *spider.Page) {
		spidertest.EmitTitles(page)
		page.Assert("s.yaml:7", !strings.Contains(page.Body(), "blocked"), "a block page", true)
	}
}

func TestEntryOfARequest(t *testing.T) {
	notFound := downloader.NewFailure("http_404", "HTTP 404")
	notFound.Status = http.StatusNotFound
	links := `<a href="/new">x</a><a href="/">x</a><a href="http://other.test/">x</a><a href="/` + strings.Repeat(
		"long", 10,
	) + `">x</a>`
	for name, test := range map[string]struct {
		stages    fakeStages
		kind      request.Kind
		modifiers []func(*spider.Spider)

		expectedOutcome                 frontier.Outcome
		expectedItems, expectedRequests int
		expectedCounters                []string
	}{
		"a page with filtered links": {
			stages: fakeStages{bodies: []string{"<h1>A</h1>" + links}}, expectedItems: 1, expectedRequests: 1,
			expectedCounters: []string{"pages", "requests/duplicate", "not_sent/out_of_scope", "dropped_hosts/other.test", "not_sent/urllength_limit"},
		},
		"a dead link is skipped": {
			stages: fakeStages{err: notFound}, kind: request.KindLink, expectedCounters: []string{"skipped/http_404"},
		},
		"a dead URL of the spec fails": {
			stages: fakeStages{err: notFound}, expectedOutcome: frontier.Fail, expectedCounters: []string{"given_up/http_404"},
		},
		"a wrapped stop requeues": {
			stages: fakeStages{err: fmt.Errorf("wrapped: %w", lifecycle.ErrStopped)}, expectedOutcome: frontier.Requeue,
		},
		"a retried page is not its own duplicate": {
			stages:    fakeStages{bodies: []string{"<h1>A</h1>blocked", "<h1>A</h1>"}},
			modifiers: []func(*spider.Spider){emitUnlessBlocked}, expectedItems: 1, expectedCounters: []string{"pages"},
		},
		"a failed page commits no item": {
			stages: fakeStages{bodies: []string{"<h1>A</h1>blocked"}}, modifiers: []func(*spider.Spider){emitUnlessBlocked},
			expectedOutcome: frontier.Fail, expectedCounters: []string{"given_up/page_failed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			process(t, &test.stages, test.kind, test.modifiers...)
			if len(test.stages.entries) != 1 {
				t.Fatalf("%d entries, expected 1", len(test.stages.entries))
			}
			entry := test.stages.entries[0]
			if entry.Outcome != test.expectedOutcome || len(entry.ItemRows) != test.expectedItems ||
				len(entry.NewRequests) != test.expectedRequests {
				t.Errorf(
					"outcome %v with %d items and %d requests, expected %v with %d and %d", entry.Outcome,
					len(entry.ItemRows), len(entry.NewRequests), test.expectedOutcome, test.expectedItems,
					test.expectedRequests,
				)
			}
			for _, counter := range test.expectedCounters {
				if entry.Counters[counter] != 1 {
					t.Errorf("the counter %s is not 1 in %v", counter, entry.Counters)
				}
			}
		})
	}
}

func TestStreamedPageIsSubmittedInParts(t *testing.T) {
	line := `"` + strings.Repeat("x", 500) + "\"\n" // only a body over 1 MiB is streamed
	stages := &fakeStages{bodies: []string{strings.Repeat(line, 2500)}}
	process(t, stages, request.KindStart, func(s *spider.Spider) {
		s.Pages[0] = spider.Handler{Name: "any", Parse: spider.JSONL, Streams: true, Handle: func(page *spider.Page) {
			for record := range page.EachJSON("s.yaml:8", jsonv.MustPath("$")) {
				page.Emit(&spidertest.Title{Text: record.Text()})
			}
		}}
	})
	var parts []committer.Part
	itemCount := 0
	for _, entry := range stages.entries {
		parts = append(parts, entry.Part)
		itemCount += len(entry.ItemRows)
	}
	expected := []committer.Part{committer.FirstPart, committer.MiddlePart, committer.LastPart}
	if !slices.Equal(slices.Compact(parts), expected) || itemCount != 2500 {
		t.Errorf("the parts are %v with %d items, expected %v with 2500", parts, itemCount, expected)
	}
}
