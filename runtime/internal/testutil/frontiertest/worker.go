// Package frontiertest is the test suite that every frontier implementation must pass.
package frontiertest

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

// NewOptions returns the options of a spider with the pages p and q.
func NewOptions() frontier.Options {
	return frontier.Options{Schema: frontier.Schema{
		Spider:     "shop",
		Params:     map[string]string{"base": "a"},
		Pages:      []frontier.PageSchema{{Name: "p"}, {Name: "q", Carries: "n int"}},
		Invariants: map[string]string{"item Book": "title"},
	}}
}

// NewRequests returns requests for the page p. urls have no scheme.
func NewRequests(urls ...string) []*request.Request {
	requests := make([]*request.Request, len(urls))
	for i, url := range urls {
		requests[i] = &request.Request{Page: "p", URL: "http://" + url}
	}
	return requests
}

// NewKey returns a key with the hash of name.
func NewKey(kind frontier.KeyKind, name string) frontier.Key {
	return frontier.Key{Kind: kind, Hash: request.Hash([]byte(name))}
}

// Worker wraps a frontier with helpers that fail the test on error.
type Worker struct {
	frontier.Frontier
	T testing.TB
}

// CommitChanges commits changes, and asserts that no lease had expired.
func (w Worker) CommitChanges(changes ...frontier.Change) {
	w.T.Helper()
	assert.Equal(w.T, assert.RequireValue(w.Commit(w.T.Context(), changes)), nil, "lost changes")
}

// AddURLs queues NewRequests(urls...).
func (w Worker) AddURLs(urls ...string) {
	w.T.Helper()
	w.CommitChanges(frontier.Change{NewRequests: NewRequests(urls...)})
}

// LeaseRequests leases up to n requests.
func (w Worker) LeaseRequests(n int) []frontier.Lease {
	return assert.RequireValue(w.Lease(w.T.Context(),
		frontier.LeaseRequest{MaxTotal: n, DefaultHostCapacity: n})).Leases
}

// DrainQueue leases and completes the ready requests one at a time, and returns their URLs.
func (w Worker) DrainQueue() []string {
	w.T.Helper()
	var leased []frontier.Lease
	for leases := w.LeaseRequests(1); len(leases) > 0; leases = w.LeaseRequests(1) {
		leased = append(leased, leases...)
		w.CommitChanges(frontier.Change{Lease: leases[0].ID})
	}
	return ListURLs(leased)
}

// ListURLs returns the URLs of leases, without their scheme.
func ListURLs(leases []frontier.Lease) (urls []string) {
	for _, lease := range leases {
		urls = append(urls, strings.TrimPrefix(lease.Request.URL, "http://"))
	}
	return urls
}

// AssertClaims claims keys for the lease id, and compares the result with expected.
func (w Worker) AssertClaims(id frontier.LeaseID, expected []bool, keys ...frontier.Key) {
	w.T.Helper()
	assert.Equal(w.T, assert.RequireValue(w.ClaimKeys(w.T.Context(), id, keys)), expected, "claims")
}

// GetStatus returns the crawl's status.
func (w Worker) GetStatus() frontier.Status { return assert.RequireValue(w.Status(w.T.Context())) }

// IsIdle reports whether no request is waiting or leased.
func (w Worker) IsIdle() bool {
	return assert.RequireValue(w.Lease(w.T.Context(), frontier.LeaseRequest{})).Idle
}

// FinishAndClose finishes the crawl and closes the frontier.
func (w Worker) FinishAndClose(exit int) {
	w.T.Helper()
	assert.Equal(w.T, assert.RequireValue(w.Finish(w.T.Context(), exit)), exit, "exit")
	w.CloseFrontier()
}

// CloseFrontier closes the frontier.
func (w Worker) CloseFrontier() {
	w.T.Helper()
	assert.NoError(w.T, w.Close())
}
