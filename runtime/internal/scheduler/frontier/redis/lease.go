package redis

import (
	"context"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// pollInterval is how often a worker checks for requests that other workers have queued.
const pollInterval = 25 * time.Millisecond

// lease is the local state of a lease, which its commit needs.
type lease struct {
	request *request.Request // nil for a lock
	claims  map[frontier.Key]struct{}
}

// reserveLeaseIDs returns the first of n consecutive new IDs.
func (w *worker) reserveLeaseIDs(n int) frontier.LeaseID {
	w.mu.Lock()
	defer w.mu.Unlock()
	firstID := w.lastID + 1
	w.lastID += frontier.LeaseID(n)
	return firstID
}

func (w *worker) addLease(id frontier.LeaseID, r *request.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leases[id] = &lease{request: r, claims: map[frontier.Key]struct{}{}}
}

// Lease takes requests from the host with the highest-priority request first, up to its capacity.
func (w *worker) Lease(ctx context.Context, limits frontier.LeaseRequest) (frontier.LeaseResult, error) {
	w.leaseMu.Lock()
	defer w.leaseMu.Unlock()
	maxCount := max(0, min(limits.MaxTotal, maxBatchSize))
	firstID := w.reserveLeaseIDs(maxCount)
	args := []any{
		toMilliseconds(w.leaseTTL), uint64(firstID), maxCount, limits.DefaultHostCapacity,
		len(limits.HostCapacity),
	}
	for host, capacity := range limits.HostCapacity {
		args = append(args, host, capacity)
	}
	reply, err := w.callScript(ctx, "lease", args...).Slice()
	if err != nil {
		return frontier.LeaseResult{}, err
	}
	waitingCount, leasedCount := reply[0].(int64), reply[1].(int64)
	result := frontier.LeaseResult{
		WaitingCount: waitingCount, Idle: waitingCount+leasedCount == 0,
		PollAfter: pollInterval, RecordRevision: reply[3].(int64),
	}
	for i, stored := range castElements[string](reply[2]) {
		r, err := request.Decode([]byte(stored))
		if err != nil {
			return frontier.LeaseResult{}, err
		}
		id := firstID + frontier.LeaseID(i)
		w.addLease(id, r)
		result.Leases = append(result.Leases, frontier.Lease{ID: id, Request: r})
	}
	return result, nil
}

func (w *worker) TryLock(ctx context.Context, name string) (frontier.LeaseID, error) {
	id := w.reserveLeaseIDs(1)
	isLocked, err := w.callScript(ctx, "lock", toMilliseconds(w.leaseTTL), uint64(id), name).Bool()
	if !isLocked {
		return 0, err
	}
	w.addLease(id, nil)
	return id, nil
}
