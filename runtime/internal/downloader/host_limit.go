package downloader

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/hostlimit"
)

// hostSlot is the host slot of a download's current exchange. It has a mutex because a middleware
// may call next from several goroutines.
type hostSlot struct {
	mu      sync.Mutex
	host    string // as it was before any middleware; empty between exchanges
	waitCtx context.Context
	slot    *hostlimit.Slot // nil until it is acquired
	err     error           // of the acquisition; it survives a middleware that replaces errors
}

// limitHost is the stage that holds a host slot for the rest of the chain. It comes before the
// middleware, so that a timestamp or a timeout which that sets does not include the wait.
//
// A request that the cache can answer takes no slot here. If a middleware then changes its cache
// key, sendRequest takes the slot.
func (d *Downloader) limitHost(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	if download.Policy.takesNoHostSlot {
		return next(ctx, download, req)
	}
	download.hostSlot.begin(req.URL.Host(), d.getWaitContext(download))
	var responseStats hostlimit.ResponseStats
	defer func() { download.hostSlot.end(responseStats) }()
	if !d.client.IsCached(req) {
		if err := d.ensureHostSlot(download); err != nil {
			return nil, err
		}
	}

	response, err := next(ctx, download, req)
	if err != nil {
		responseStats.IsTimeout = errors.Is(err, httpclient.ErrTimeout)
		return nil, err
	}
	responseStats.Latency = response.Latency
	responseStats.IsSuccess = response.Status < http.StatusBadRequest
	d.pauseHostIfAsked(download, req.URL.Host(), response)
	return response, nil
}

// ensureHostSlot acquires the slot of the current exchange, unless it is already held.
func (d *Downloader) ensureHostSlot(download *Download) error {
	s := &download.hostSlot
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slot == nil && s.err == nil && s.host != "" {
		s.slot, s.err = d.limiter.Acquire(s.waitCtx, s.host, download.Reservation)
		if s.err != nil {
			s.err = d.lifecycle.StopOnError(s.waitCtx, s.err)
		}
	}
	return s.err
}

func (s *hostSlot) begin(host string, waitCtx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.host, s.waitCtx = host, waitCtx
}

func (s *hostSlot) getError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *hostSlot) end(response hostlimit.ResponseStats) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slot != nil {
		s.slot.Release(response)
	}
	s.host, s.slot = "", nil
}

// pauseHostIfAsked pauses the whole host after a 429, or after an error status with Retry-After.
func (d *Downloader) pauseHostIfAsked(download *Download, host string, response *httpclient.Response) {
	if response.Status < http.StatusBadRequest || response.Cached {
		return
	}
	pause, hasRetryAfter := httpclient.ParseRetryAfter(response.Header, time.Now())
	if !hasRetryAfter && response.Status == http.StatusTooManyRequests {
		pause = d.computeBackoff(download.Request.Attempts)
	}
	pause = min(pause, d.settings.RetryAfterMax)
	if pause > 0 {
		d.log.Info("pausing a host", "host", host, "status", response.Status, "for", pause.Round(time.Millisecond))
		d.lifecycle.AbortOnError(d.limiter.Pause(d.lifecycle.Context(), host, pause))
	}
}
