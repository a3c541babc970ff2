package hostlimit

import "sync/atomic"

// Reservation accounts for one leased request, so that [Limiter.LeaseRequest] counts the request
// before it has a slot and after it has a response. Every method does nothing on a nil Reservation,
// which stands for a request that was not leased: a login, a file or robots.txt.
type Reservation struct {
	limiter     *Limiter
	host        *host
	hasResponse atomic.Bool

	// Guarded by limiter.mu.
	isPendingForHost, isPendingGlobally bool
}

// Reserve accounts for a request that was leased for the host. The caller must Close the reservation.
func (l *Limiter) Reserve(hostName string) *Reservation {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.getHost(hostName)
	h.reservationCount++
	h.pendingCount++
	l.reservationCount++
	l.pendingCount++
	l.grantSlots(h)
	return &Reservation{limiter: l, host: h, isPendingForHost: true, isPendingGlobally: true}
}

// YieldGlobalSlot lets other hosts use the request's global slot while it waits for something else.
func (r *Reservation) YieldGlobalSlot() {
	if r == nil {
		return
	}
	r.limiter.mu.Lock()
	defer r.limiter.unlockAndNotify()
	r.clearGlobalPending()
}

// AddResponse counts the request's response against concurrent_requests, until RemoveResponse or Close.
func (r *Reservation) AddResponse() {
	if r != nil && !r.hasResponse.Swap(true) {
		r.limiter.responseCount.Add(1)
	}
}

// RemoveResponse undoes AddResponse.
func (r *Reservation) RemoveResponse() {
	if r != nil && r.hasResponse.Swap(false) {
		r.limiter.responseCount.Add(-1)
		r.limiter.options.OnCapacity()
	}
}

// YieldAll stops counting the request against concurrent_requests and the host's limit.
func (r *Reservation) YieldAll() {
	if r == nil {
		return
	}
	r.RemoveResponse()
	r.limiter.mu.Lock()
	defer r.limiter.unlockAndNotify()
	r.clearPending()
}

// Close ends the reservation.
func (r *Reservation) Close() {
	if r == nil {
		return
	}
	r.RemoveResponse()
	r.limiter.mu.Lock()
	defer r.limiter.unlockAndNotify()
	r.clearPending()
	r.host.reservationCount--
	r.limiter.reservationCount--
	r.limiter.grantSlots(r.host)
}

// clearPending requires limiter.mu.
func (r *Reservation) clearPending() {
	if r == nil || !r.isPendingForHost {
		return
	}
	r.clearGlobalPending()
	r.isPendingForHost = false
	r.host.pendingCount--
	r.limiter.grantSlots(r.host)
}

// clearGlobalPending requires limiter.mu.
func (r *Reservation) clearGlobalPending() {
	if r.isPendingGlobally {
		r.isPendingGlobally = false
		r.limiter.pendingCount--
	}
}
