package losses

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

const (
	// resendName names the stored list, the lock of the worker that queues it, and the record that it was queued.
	resendName    = "resend"
	resendVersion = 1

	// If this many resent requests give an empty page again, the site is probably still blocking, so the next crawl
	// sends them too, up to maxResendCount times.
	minBlockedCount = 5
	maxResendCount  = 10
)

// Store holds values that outlive a crawl.
type Store interface {
	GetValue(ctx context.Context, name string) ([]byte, error)
	SetValue(ctx context.Context, name string, value []byte) error
}

// Resender passes the lost requests of an incremental crawl on to the next crawl, which might otherwise stop at known
// pages before it reaches them.
type Resender struct {
	store    Store
	frontier frontier.Frontier
	runner   *spider.Runner
	started  time.Time

	earlier  []*request.Request // as stored, with their secrets concealed
	isQueued bool
}

type storedList struct {
	Version int `json:"version"`
	// Started identifies the crawl that stored the list.
	Started  time.Time       `json:"started"`
	Requests []storedRequest `json:"requests"`
}

type storedRequest struct {
	Encoded       []byte `json:"request"`
	CarriedSchema string `json:"carries,omitempty"`
}

// LoadResender reads the requests that the crawl before the one in f lost, and passes them to runner. It leaves out
// those that the spec can no longer handle.
func LoadResender(
	ctx context.Context, store Store, f frontier.Frontier, runner *spider.Runner, started time.Time,
) (*Resender, error) {
	r := &Resender{store: store, frontier: f, runner: runner, started: started}
	data, err := store.GetValue(ctx, resendName)
	if err != nil || len(data) == 0 {
		return r, err
	}
	var list storedList
	if err := json.Unmarshal(data, &list); err != nil {
		return nil, fmt.Errorf("the stored requests to send again: %w", err)
	}
	if list.Version != resendVersion {
		return nil, frontier.NewIncompatibleStateError(
			"its requests to send again have format version %d, expected %d", list.Version, resendVersion)
	}
	for _, stored := range list.Requests {
		req, err := request.Decode(stored.Encoded)
		if err != nil {
			return nil, err
		}
		if handler := runner.FindHandler(req.Page); handler != nil && handler.CarriedSchema == stored.CarriedSchema {
			r.earlier = append(r.earlier, req)
		}
	}
	// A crawl that is continued with --retry-failed finds its own list.
	r.isQueued = list.Started.Equal(started)
	runner.SetLostRequests(r.earlier)
	return r, nil
}

// QueueRequests adds the earlier crawl's requests to the frontier, and reports whether that may have added any. Call
// it each time the frontier is idle. The duplicate filter then drops those that this crawl has made itself, which have
// newer carried values and get no exemption for being resent.
func (r *Resender) QueueRequests(ctx context.Context) (hasQueued bool, err error) {
	if r.isQueued || len(r.earlier) == 0 {
		return false, nil
	}
	lock, err := r.frontier.TryLock(ctx, resendName)
	if err != nil || lock == 0 { // the lock of another worker keeps the frontier from being idle
		return true, err
	}
	record, err := r.frontier.GetRecord(ctx, resendName)
	if err != nil {
		return false, err
	}
	change := frontier.Change{Lease: lock}
	if record.Value == nil {
		change.Records = []frontier.Record{{Name: resendName, Value: []byte{1}}}
		for _, req := range r.earlier {
			change.NewRequests = append(change.NewRequests, newResentRequest(req))
		}
	}
	expired, err := r.frontier.Commit(ctx, []frontier.Change{change})
	r.isQueued = err == nil && len(expired) == 0
	return true, err
}

func newResentRequest(earlier *request.Request) *request.Request {
	req := new(*earlier)
	req.ResetAttempts()
	req.ResendCount++
	req.FailureKind, req.LossID, req.SessionMember = "", "", 0
	req.PreviousPageDigest, req.EmptyPageCount = 0, 0 // new posts may have moved that page here
	return req
}

// Save stores the requests of lost for the next crawl. It keeps the earlier ones too if they were not sent, or if
// isFailed says that their items may not have been published.
func (r *Resender) Save(ctx context.Context, lost []Loss, isFailed bool) error {
	requests := selectRequestsToResend(lost)
	for index, req := range requests {
		requests[index] = r.runner.Secrets.ConcealRequest(req)
	}
	if isFailed || !r.isQueued {
		requests = append(requests, r.earlier...)
	}
	if len(requests) == 0 {
		if len(r.earlier) == 0 {
			return nil
		}
		return r.store.SetValue(ctx, resendName, nil)
	}
	list, isListed := storedList{Version: resendVersion, Started: r.started}, map[request.Fingerprint]bool{}
	for _, req := range requests {
		handler, fingerprint := r.runner.FindHandler(req.Page), req.Fingerprint()
		if handler != nil && !isListed[fingerprint] {
			isListed[fingerprint] = true
			list.Requests = append(list.Requests, storedRequest{req.AppendEncoded(nil), handler.CarriedSchema})
		}
	}
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	return r.store.SetValue(ctx, resendName, data)
}

// selectRequestsToResend returns the requests that were given up, and those that gave an empty page. A crawl makes its
// start requests anyway.
func selectRequestsToResend(lost []Loss) (requests []*request.Request) {
	isEmptyAgain := func(loss Loss) bool { return loss.IsDropped && loss.Cause == CauseEmptyPage }
	emptyAgain := slices.DeleteFunc(slices.Clone(lost), func(loss Loss) bool { return !isEmptyAgain(loss) })
	for _, loss := range lost {
		// One listing page is enough to hide all the pages behind it.
		mayBeBlocked := loss.Cause == CauseEmptyLastPage || loss.Cause == CauseNoRows ||
			isEmptyAgain(loss) && len(emptyAgain) >= minBlockedCount
		isResent := loss.IsGivenUp || loss.Cause == CauseEmptyPage && !loss.IsDropped ||
			mayBeBlocked && loss.Request.ResendCount < maxResendCount
		if isResent && loss.Request.Kind != request.KindStart {
			requests = append(requests, loss.Request)
		}
	}
	return requests
}
