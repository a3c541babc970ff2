// Package hostlimit decides when a request may be sent. It enforces the concurrency limits and each
// host's delay. A request that waits for its host holds nothing that another host needs.
package hostlimit

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/settings"
)

// A request in retry backoff holds no slot, so these bound the number of such requests.
const (
	maxBackoffsPerHost = 1024
	maxBackoffs        = 16384
)

// SharedLimiter enforces a host's limits across the workers of a distributed crawl.
type SharedLimiter interface {
	AcquireHostSlot(ctx context.Context, host string, limit int, delay time.Duration) (release func(), err error)
	PauseHost(ctx context.Context, host string, duration time.Duration) error
}

// Options are the dependencies of a Limiter.
type Options struct {
	Settings *settings.Settings
	Log      *slog.Logger
	Shared   SharedLimiter // nil unless the crawl is distributed
	// ResolveAddress returns the IP address of a host, for concurrent_requests_per_ip.
	ResolveAddress func(ctx context.Context, host string) (string, error)
	// OnCapacity is called when the result of LeaseRequest may have grown. It must not block.
	OnCapacity func()
}

// Limiter holds the state of every host of a crawl. It is safe for concurrent use.
type Limiter struct {
	options Options
	// responseCount is the number of responses that are downloaded and not yet with the committer.
	responseCount atomic.Int64

	mu           sync.Mutex
	hosts        map[string]*host
	addressPools map[string]*slotPool
	globalPool   slotPool
	// reacquireWaiters released their global slot while waiting for the SharedLimiter, and need it back.
	reacquireWaiters []chan struct{}
	reservationCount int
	pendingCount     int            // reservations that are about to ask for a slot
	changedHosts     []*host        // since the last LeaseRequest
	hostCapacity     map[string]int // of the hosts whose capacity is not the default
}

// slotPool is a limit that several hosts share: the whole crawl's, or one IP address's.
type slotPool struct {
	limit, activeCount int
	nextStart          time.Time
	blockedHosts       []*host // ready except for this limit, in FIFO order
}

type host struct {
	name        string
	addressPool *slotPool
	throttle    throttle

	waiters          []*Slot
	activeCount      int
	reservationCount int
	pendingCount     int
	timer            *time.Timer
	isBlocked        bool // it is in a pool's blockedHosts
	isChanged        bool // it is in changedHosts
}

// New returns a limiter with no request in flight.
func New(options Options) *Limiter {
	return &Limiter{
		options:      options,
		hosts:        map[string]*host{},
		addressPools: map[string]*slotPool{},
		globalPool:   slotPool{limit: options.Settings.ConcurrentRequests},
		hostCapacity: map[string]int{},
	}
}

// LeaseRequest returns how many more requests to lease, in total and for each host. Only one
// goroutine may call it, and the result is valid until the next call.
func (l *Limiter) LeaseRequest() frontier.LeaseRequest {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	defaultCapacity := l.computeCapacity(&host{throttle: newThrottle(l.options.Settings)}, now)
	for _, h := range l.changedHosts {
		h.isChanged = false
		if capacity := l.computeCapacity(h, now); capacity == defaultCapacity {
			delete(l.hostCapacity, h.name)
		} else {
			l.hostCapacity[h.name] = capacity
		}
	}
	l.changedHosts = l.changedHosts[:0]

	pool := &l.globalPool
	total := min(
		pool.limit-pool.activeCount-l.pendingCount-len(pool.blockedHosts)-len(l.reacquireWaiters),
		pool.limit+maxBackoffs-l.reservationCount, pool.limit-int(l.responseCount.Load()),
	)
	return frontier.LeaseRequest{
		MaxTotal:            max(0, total),
		DefaultHostCapacity: defaultCapacity,
		HostCapacity:        l.hostCapacity,
	}
}

// Pause sends no request to the host for the duration.
func (l *Limiter) Pause(ctx context.Context, hostName string, duration time.Duration) error {
	l.mu.Lock()
	h := l.getHost(hostName)
	h.throttle.postponeUntil(time.Now().Add(duration))
	l.grantSlots(h)
	l.mu.Unlock()
	if l.options.Shared == nil {
		return nil
	}
	return l.options.Shared.PauseHost(ctx, hostName, duration)
}

// SetCrawlDelay sets the minimum time between two requests to the host.
func (l *Limiter) SetCrawlDelay(hostName string, delay time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.getHost(hostName)
	h.throttle.setCrawlDelay(delay)
	l.grantSlots(h)
}

// unlockAndNotify ends a change that may have added capacity.
func (l *Limiter) unlockAndNotify() {
	l.mu.Unlock()
	l.options.OnCapacity()
}

// The remaining methods require l.mu.

func (l *Limiter) getHost(name string) *host {
	h := l.hosts[name]
	if h == nil {
		h = &host{name: name, throttle: newThrottle(l.options.Settings)}
		l.hosts[name] = h
	}
	return h
}

// computeLimit gives a stalled host one slot while other hosts have requests, so that a few
// unresponsive hosts cannot hold every global slot.
func (l *Limiter) computeLimit(h *host) int {
	if h.throttle.isStalled && l.reservationCount > h.reservationCount {
		return 1
	}
	return l.options.Settings.ConcurrentRequestsPerDomain
}

func (l *Limiter) computeCapacity(h *host, now time.Time) int {
	limit := l.computeLimit(h)
	freeSlots := limit - h.activeCount
	if h.throttle.isDelaying(now) {
		// The other requests stay in the frontier, where they keep their order and any worker can lease them.
		freeSlots = min(freeSlots, 1)
	}
	return max(0, min(freeSlots-len(h.waiters)-h.pendingCount, limit+maxBackoffsPerHost-h.reservationCount))
}

// grantSlots starts the host's waiters that the limits allow, and arranges to run again for the rest.
func (l *Limiter) grantSlots(h *host) {
	if !h.isChanged {
		h.isChanged = true
		l.changedHosts = append(l.changedHosts, h)
	}
	for len(h.waiters) > 0 && !h.isBlocked && h.activeCount < l.computeLimit(h) {
		now, nextStart := time.Now(), h.throttle.nextStart
		if h.addressPool != nil && h.addressPool.nextStart.After(nextStart) {
			nextStart = h.addressPool.nextStart
		}
		if nextStart.After(now) {
			l.grantSlotsAfter(h, nextStart.Sub(now))
			return
		}
		for _, pool := range [...]*slotPool{h.addressPool, &l.globalPool} {
			if pool != nil && pool.activeCount >= pool.limit {
				h.isBlocked = true
				pool.blockedHosts = append(pool.blockedHosts, h)
				return
			}
		}
		l.grantFirstWaiter(h, now)
	}
}

func (l *Limiter) grantSlotsAfter(h *host, delay time.Duration) {
	if h.timer != nil {
		h.timer.Reset(delay)
		return
	}
	h.timer = time.AfterFunc(delay, func() {
		l.mu.Lock()
		defer l.unlockAndNotify()
		l.grantSlots(h)
	})
}

func (l *Limiter) grantFirstWaiter(h *host, now time.Time) {
	slot := h.waiters[0]
	h.waiters = slices.Delete(h.waiters, 0, 1)
	slot.delay = h.throttle.recordStart(now, l.options.Settings)
	slot.hostLimit = l.computeLimit(h)
	slot.addressPool = h.addressPool
	h.activeCount++
	l.globalPool.activeCount++
	if h.addressPool != nil {
		h.addressPool.activeCount++
		h.addressPool.nextStart = h.throttle.nextStart
	}
	slot.isGranted = true
	if slot.granted != nil {
		close(slot.granted)
	}
}

// releasePoolSlot frees a slot of the pool, and offers it to those that wait.
func (l *Limiter) releasePoolSlot(pool *slotPool) {
	if pool == &l.globalPool && len(l.reacquireWaiters) > 0 {
		close(l.reacquireWaiters[0])
		l.reacquireWaiters = l.reacquireWaiters[1:]
		return
	}
	pool.activeCount--
	for len(pool.blockedHosts) > 0 && pool.activeCount < pool.limit {
		h := pool.blockedHosts[0]
		pool.blockedHosts = pool.blockedHosts[1:]
		h.isBlocked = false
		l.grantSlots(h)
	}
}
