package hostlimit

import (
	"context"
	"slices"
	"time"
)

// sharedWaitBeforeYield is how long a request waits for the SharedLimiter before other hosts may use
// its global slot.
const sharedWaitBeforeYield = 50 * time.Millisecond

// Slot is the permission to have one request in flight.
type Slot struct {
	limiter       *Limiter
	host          *host
	addressPool   *slotPool
	isGranted     bool
	granted       chan struct{} // nil if the slot was granted with no wait
	delay         time.Duration // before the host's next request
	hostLimit     int
	releaseShared func()
}

// Acquire waits until a request may be sent to the host. Requests to one host start in FIFO order.
func (l *Limiter) Acquire(ctx context.Context, hostName string, reservation *Reservation) (*Slot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if l.options.Settings.ConcurrentRequestsPerIP > 0 {
		l.assignAddressPool(ctx, hostName, reservation)
	}
	slot := l.enqueueWaiter(hostName, reservation)
	if slot.granted != nil {
		select {
		case <-slot.granted:
		case <-ctx.Done():
			if slot.dequeue() {
				return nil, ctx.Err()
			}
		}
	}
	if l.options.Shared != nil {
		if err := slot.acquireShared(ctx); err != nil {
			slot.Release(ResponseStats{})
			return nil, err
		}
	}
	return slot, nil
}

// assignAddressPool puts the host under the limit of its IP address. A lookup error is ignored,
// because the download reports it.
func (l *Limiter) assignAddressPool(ctx context.Context, hostName string, reservation *Reservation) {
	l.mu.Lock()
	h := l.getHost(hostName)
	isAssigned := h.addressPool != nil
	l.mu.Unlock()
	if isAssigned {
		return
	}
	reservation.YieldGlobalSlot()
	address, err := l.options.ResolveAddress(ctx, hostName)
	if err != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.addressPools[address] == nil {
		l.addressPools[address] = &slotPool{limit: l.options.Settings.ConcurrentRequestsPerIP}
	}
	h.addressPool = l.addressPools[address]
}

func (l *Limiter) enqueueWaiter(hostName string, reservation *Reservation) *Slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	reservation.clearPending()
	h := l.getHost(hostName)
	slot := &Slot{limiter: l, host: h}
	h.waiters = append(h.waiters, slot)
	l.grantSlots(h)
	if !slot.isGranted {
		slot.granted = make(chan struct{})
	}
	if len(h.waiters) > 0 || h.throttle.isDelaying(time.Now()) {
		l.options.OnCapacity()
	}
	return slot
}

// dequeue removes the slot from its host's waiters. It returns false if the slot was granted meanwhile.
func (s *Slot) dequeue() bool {
	s.limiter.mu.Lock()
	defer s.limiter.unlockAndNotify()
	index := slices.Index(s.host.waiters, s)
	if index < 0 {
		return false
	}
	s.host.waiters = slices.Delete(s.host.waiters, index, index+1)
	s.limiter.grantSlots(s.host)
	return true
}

// acquireShared waits for the host's slot among all workers.
func (s *Slot) acquireShared(ctx context.Context) (err error) {
	l, yielded := s.limiter, make(chan struct{})
	yieldTimer := time.AfterFunc(sharedWaitBeforeYield, func() {
		defer close(yielded)
		l.mu.Lock()
		defer l.unlockAndNotify()
		l.releasePoolSlot(&l.globalPool)
	})
	s.releaseShared, err = l.options.Shared.AcquireHostSlot(ctx, s.host.name, s.hostLimit, s.delay)
	if yieldTimer.Stop() {
		return err
	}
	<-yielded

	l.mu.Lock()
	if l.globalPool.activeCount < l.globalPool.limit || err != nil {
		l.globalPool.activeCount++
		l.mu.Unlock()
		return err
	}
	reacquired := make(chan struct{})
	l.reacquireWaiters = append(l.reacquireWaiters, reacquired)
	l.mu.Unlock()
	<-reacquired
	return nil
}

// Release ends the request, and adjusts the host's delay to its response.
func (s *Slot) Release(response ResponseStats) {
	if s.releaseShared != nil {
		s.releaseShared()
	}
	l, h, config := s.limiter, s.host, s.limiter.options.Settings
	l.mu.Lock()
	h.activeCount--
	h.throttle.recordResponse(response, config)
	delay := h.throttle.delay
	if s.addressPool != nil {
		l.releasePoolSlot(s.addressPool)
	}
	l.releasePoolSlot(&l.globalPool)
	l.grantSlots(h)
	l.unlockAndNotify()
	if config.AutothrottleDebug && config.AutothrottleEnabled {
		l.options.Log.Info("autothrottle", "host", h.name, "latency", response.Latency, "delay", delay)
	}
}
