package redis

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// quotaTTL is how long a worker may reuse its slots on a host without asking Redis. It is therefore also
// the longest time before a worker observes a pause.
const quotaTTL = 100 * time.Millisecond

// hostLimiter shares the slots of each host with the other workers. To avoid a Redis call for each download,
// a worker requests a quota of slots for all its hosts in one call. Only a host with a delay needs a
// call for each download.
type hostLimiter struct {
	refreshMu sync.Mutex    // held from a quota request until its reply is applied
	wakeup    chan struct{} // signals runHostLimiter to refresh now

	mu    sync.Mutex
	hosts map[string]*hostQuota
	err   error // set when runHostLimiter stops
}

// hostQuota is this worker's use of one host.
type hostQuota struct {
	limit           int // for all workers together
	waiters         []*slotWaiter
	inFlightCount   int
	peakDemand      int           // the maximum of inFlightCount + len(waiters) since the last refresh
	unreportedDelay time.Duration // the delay of a download whose start is not yet reported to Redis

	slotCount   int // granted by Redis
	expiryTime  time.Time
	isDenied    bool // the last reply granted fewer slots than requested, so an early refresh would not help
	refreshTime time.Time
}

type slotWaiter struct {
	delay  time.Duration
	result chan error // receives nil when the slot is granted
}

// admitWaiters grants slots to the waiters that the quota covers. A waiter with a delay is admitted only
// if Redis has just reserved that delay.
func (q *hostQuota) admitWaiters(reservedDelay time.Duration) {
	for len(q.waiters) > 0 && q.inFlightCount < q.slotCount {
		waiter := q.waiters[0]
		if waiter.delay > reservedDelay || reservedDelay == 0 && time.Now().After(q.expiryTime) {
			break
		}
		q.waiters = q.waiters[1:]
		q.inFlightCount++
		waiter.result <- nil
		if reservedDelay > 0 {
			q.unreportedDelay = reservedDelay
			break
		}
	}
	if reservedDelay > 0 {
		q.slotCount = 0
	}
}

// updateQuota admits the waiters that quota covers, and schedules a refresh for the others. The caller holds l.mu.
func (l *hostLimiter) updateQuota(quota *hostQuota) {
	quota.peakDemand = max(quota.peakDemand, quota.inFlightCount+len(quota.waiters))
	quota.admitWaiters(0)
	if len(quota.waiters) > 0 && quota.inFlightCount < quota.limit && !quota.isDenied {
		quota.refreshTime = time.Time{}
		select {
		case l.wakeup <- struct{}{}:
		default:
		}
	}
}

func (w *worker) AcquireHostSlot(ctx context.Context, host string, limit int, delay time.Duration) (func(), error) {
	limiter := &w.hostLimiter
	waiter := &slotWaiter{delay, make(chan error, 1)}
	limiter.mu.Lock()
	if limiter.err != nil {
		defer limiter.mu.Unlock()
		return nil, limiter.err
	}
	quota := limiter.hosts[host]
	if quota == nil {
		quota = &hostQuota{}
		limiter.hosts[host] = quota
	}
	quota.limit = max(limit, 1)
	quota.slotCount = min(quota.slotCount, limit)
	quota.waiters = append(quota.waiters, waiter)
	limiter.updateQuota(quota)
	limiter.mu.Unlock()

	release := sync.OnceFunc(func() {
		limiter.mu.Lock()
		defer limiter.mu.Unlock()
		quota.inFlightCount--
		limiter.updateQuota(quota)
	})
	select {
	case err := <-waiter.result:
		if err != nil {
			return nil, err
		}
		return release, nil
	case <-ctx.Done():
		limiter.mu.Lock()
		quota.waiters = slices.DeleteFunc(quota.waiters, func(other *slotWaiter) bool { return other == waiter })
		limiter.mu.Unlock()
		select {
		case err := <-waiter.result:
			if err == nil { // the slot was granted concurrently with the cancellation
				release()
			}
		default:
		}
		return nil, ctx.Err()
	}
}

func (w *worker) PauseHost(ctx context.Context, host string, duration time.Duration) error {
	limiter := &w.hostLimiter
	limiter.refreshMu.Lock()
	defer limiter.refreshMu.Unlock()
	limiter.mu.Lock()
	if quota := limiter.hosts[host]; quota != nil {
		quota.slotCount = 0
	}
	limiter.mu.Unlock()
	return w.callScript(ctx, "pauseHost", host, toMilliseconds(duration)).Err()
}

// runHostLimiter refreshes the quotas until ctx ends or Redis fails, and then fails every waiter.
func (w *worker) runHostLimiter(ctx context.Context) {
	limiter := &w.hostLimiter
	var err error
	for err == nil {
		var interval time.Duration
		interval, err = w.refreshQuotas(ctx)
		if err != nil {
			break
		}
		select {
		case <-limiter.wakeup:
		case <-time.After(interval):
		case <-ctx.Done():
			err = errors.New("the crawl is closed")
		}
	}
	limiter.mu.Lock()
	defer limiter.mu.Unlock()
	limiter.err = err
	for _, quota := range limiter.hosts {
		for _, waiter := range quota.waiters {
			waiter.result <- err
		}
		quota.waiters = nil
	}
}

// quotaRequest is one host's part of an acquireSlots call.
type quotaRequest struct {
	quota     *hostQuota
	host      string
	slotCount int
	delay     time.Duration
}

// refreshQuotas requests new quotas for the hosts that are due, and returns the time until the next one is due.
func (w *worker) refreshQuotas(ctx context.Context) (time.Duration, error) {
	limiter := &w.hostLimiter
	limiter.refreshMu.Lock()
	defer limiter.refreshMu.Unlock()
	limiter.mu.Lock()
	defer limiter.mu.Unlock()

	var requests []quotaRequest
	args := []any{toMilliseconds(w.leaseTTL), 0}
	now := time.Now()
	for host, quota := range limiter.hosts {
		if quota.refreshTime.After(now) {
			continue
		}
		request := quotaRequest{quota: quota, host: host, slotCount: min(quota.peakDemand, quota.limit)}
		if len(quota.waiters) > 0 {
			request.delay = quota.waiters[0].delay
		}
		// Redis may now assign the unused slots to other workers, so they must not be used before the reply.
		quota.slotCount = min(quota.slotCount, quota.inFlightCount)
		args = append(args, host, quota.limit, toMilliseconds(request.delay), toMilliseconds(quota.unreportedDelay),
			quota.inFlightCount, request.slotCount)
		quota.peakDemand = quota.inFlightCount + len(quota.waiters)
		quota.unreportedDelay = 0
		requests = append(requests, request)
	}
	if len(requests) > 0 {
		args[1] = len(requests)
		limiter.mu.Unlock()
		reply, err := w.callScript(ctx, "acquireSlots", args...).Int64Slice()
		limiter.mu.Lock()
		if err != nil {
			return 0, err
		}
		for i, request := range requests {
			request.quota.applyReply(request, int(reply[2*i]), time.Duration(reply[2*i+1])*time.Millisecond)
			if request.slotCount == 0 && request.quota.peakDemand == 0 {
				delete(limiter.hosts, request.host)
			}
		}
	}

	interval := time.Hour
	for _, quota := range limiter.hosts {
		interval = min(interval, time.Until(quota.refreshTime))
	}
	return interval, nil
}

// applyReply stores the slots that Redis granted for request, and schedules the next refresh.
// blockedFor is the time until the host's pause or delay ends.
func (q *hostQuota) applyReply(request quotaRequest, grantedCount int, blockedFor time.Duration) {
	now := time.Now()
	q.slotCount = min(grantedCount, q.limit)
	q.isDenied = grantedCount < request.slotCount
	q.expiryTime = now.Add(quotaTTL)
	q.admitWaiters(request.delay)
	interval := quotaTTL
	switch {
	case q.unreportedDelay > 0:
		// Report the start at once. Redis counts the delay from that report, so that a slow reply cannot
		// shorten the time between two downloads.
		interval = 0
	case len(q.waiters) == 0:
	case blockedFor > 0 && q.inFlightCount == 0:
		interval = min(blockedFor, time.Second)
	case blockedFor > 0:
		interval = min(blockedFor, quotaTTL)
	case q.isDenied:
		interval = pollInterval
	case q.inFlightCount < q.limit:
		interval = 0
	}
	q.refreshTime = now.Add(interval)
}
