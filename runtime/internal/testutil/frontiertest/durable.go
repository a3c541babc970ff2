package frontiertest

import (
	"errors"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

// RunDurableSuite runs the tests for a frontier whose store outlives its workers.
func RunDurableSuite(t *testing.T, newStore func(*testing.T) Opener) {
	for name, test := range map[string]func(*testing.T, Opener){
		"resume": testResume, "restart after finish": testRestartAfterFinish, "retry failed": testRetryFailed,
		"incompatible schema": testIncompatibleSchema, "edited default": testEditedDefault,
		"staging": testStagedKeysAndLogsLastForOneCrawl, "keys by params": testEachSetOfParamsHasItsOwnKeys,
	} {
		t.Run(name, func(t *testing.T) { test(t, newStore(t)) })
	}
}

func testResume(t *testing.T, open Opener) {
	w := open.StartWorker(t, NewOptions())
	before := w.GetStatus()
	w.CommitChanges(frontier.Change{NewRequests: newTaskRequests("1", "a/1", "a/2", "a/3")})
	leases := w.LeaseRequests(2)
	committed, uncommitted := NewKey(frontier.DedupeKey, "kept"), NewKey(frontier.DedupeKey, "dropped")
	w.AssertClaims(leases[0].ID, []bool{true}, committed)
	w.AssertClaims(leases[1].ID, []bool{true}, uncommitted)
	record := frontier.Record{Name: "seeds", Value: []byte("3"), Version: 1}
	w.CommitChanges(frontier.Change{
		Lease: leases[0].ID, Counters: map[string]int64{"pages": 1},
		Records: []frontier.Record{record},
	})
	assert.RequireValue(w.TryLock(t.Context(), "login"))
	w.CloseFrontier()

	w = open.StartWorker(t, NewOptions())
	after := w.GetStatus()
	assert.Equal(t, []bool{before.Resumed, after.Resumed, after.Reopened}, []bool{false, true, false}, "resumed")
	assert.Equal(t, after.Started.Equal(before.Started), true, "same start")
	assert.Equal(t, after.Counters["pages"], 1, "pages")
	assert.Equal(t, assert.RequireValue(w.GetRecord(t.Context(), "seeds")), record, "record")
	assert.Equal(t, assert.RequireValue(w.CountTaskRequests(t.Context(), []string{"1"})),
		[]frontier.TaskCounts{{Open: 2}}, "tasks")
	w.AssertClaims(assert.RequireValue(w.TryLock(t.Context(), "login")), []bool{false, true}, committed, uncommitted)
	w.CommitChanges(frontier.Change{NewRequests: newTaskRequests("1", "a/1", "a/4")})
	assert.Equal(t, w.DrainQueue(), []string{"a/2", "a/3", "a/4"}, "remaining requests")
}

func testRestartAfterFinish(t *testing.T, open Opener) {
	dedupe, incremental := NewKey(frontier.DedupeKey, "x"), NewKey(frontier.IncrementalKey, "x")
	incremental.Digest = 5
	for _, expected := range [][]bool{{true, true}, {true, false}, {true, false}} {
		w := open.StartWorker(t, NewOptions())
		status := w.GetStatus()
		assert.Equal(t, []any{status.Resumed, status.Finished, status.Failed, len(status.Counters)},
			[]any{false, false, int64(0), 0}, "a new crawl")
		assert.Equal(t, assert.RequireValue(w.GetRecord(t.Context(), "r")).Value, nil, "record")
		w.AddURLs("a/1", "a/2")
		leases := w.LeaseRequests(2)
		w.AssertClaims(leases[0].ID, expected, dedupe, incremental)
		w.CommitChanges(frontier.Change{
			Lease:   leases[0].ID,
			Records: []frontier.Record{{Name: "r", Value: []byte("v")}},
		},
			frontier.Change{Lease: leases[1].ID, Outcome: frontier.Fail})
		w.FinishAndClose(3)
	}
}

func testRetryFailed(t *testing.T, open Opener) {
	retry := NewOptions()
	retry.RetryFailed = true
	_, err := open(retry)
	assert.Equal(t, errors.Is(err, frontier.ErrIncompatibleState), true, "nothing to retry")

	w := open.StartWorker(t, NewOptions())
	w.CommitChanges(frontier.Change{NewRequests: newTaskRequests("1", "a/good", "a/bad")})
	leases := w.LeaseRequests(2)
	leases[1].Request.Attempts = 4
	w.CommitChanges(frontier.Change{Lease: leases[0].ID, Counters: map[string]int64{"pages": 1}},
		frontier.Change{Lease: leases[1].ID, Outcome: frontier.Fail})
	w.FinishAndClose(3)

	open.StartWorker(t, retry).CloseFrontier()
	w = open.StartWorker(t, NewOptions())
	status := w.GetStatus()
	assert.Equal(t, []any{status.Reopened, status.Finished, status.Failed, status.Counters["pages"]},
		[]any{true, false, int64(0), int64(1)}, "status")
	assert.Equal(t, assert.RequireValue(w.CountTaskRequests(t.Context(), []string{"1"})),
		[]frontier.TaskCounts{{Open: 1}}, "tasks")
	w.CommitChanges(frontier.Change{NewRequests: newTaskRequests("1", "a/good")})
	leases = w.LeaseRequests(9)
	assert.Equal(t, ListURLs(leases), []string{"a/bad"}, "requeued")
	assert.Equal(t, leases[0].Request.Attempts, 0, "attempts")
}

func testIncompatibleSchema(t *testing.T, open Opener) {
	w := open.StartWorker(t, NewOptions())
	requests := NewRequests("a/1")
	requests[0].Page = "q"
	w.CommitChanges(frontier.Change{NewRequests: requests})
	w.CloseFrontier()
	for message, modify := range map[string]func(*frontier.Schema){
		"page q, which the spec no longer has": func(f *frontier.Schema) { f.Pages = f.Pages[:1] },
		`now reads "n string"`:                 func(f *frontier.Schema) { f.Pages[1].Carries = "n string" },
		`item Book was "title"`:                func(f *frontier.Schema) { f.Invariants["item Book"] = "title price" },
	} {
		options := NewOptions()
		modify(&options.Schema)
		_, err := open(options)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, errors.Is(err, frontier.ErrIncompatibleState), true, "is ErrIncompatibleState")
	}
	options := NewOptions()
	options.Schema.Pages = append(options.Schema.Pages, frontier.PageSchema{Name: "added"})
	assert.Equal(t, open.StartWorker(t, options).DrainQueue(), []string{"a/1"}, "remaining requests")
}
