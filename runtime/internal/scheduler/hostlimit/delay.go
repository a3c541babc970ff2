package hostlimit

import (
	"context"
	"math"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// WaitForDelay waits until the host's delay or pause allows one more request, and takes no slot. It is for the
// requests of a rendered page: the page holds a slot, so waiting for another could deadlock. If it has to wait, it
// first calls onWait with the duration.
func (l *Limiter) WaitForDelay(ctx context.Context, hostName string, onWait func(time.Duration)) error {
	l.mu.Lock()
	h, now := l.getHost(hostName), time.Now()
	duration := max(h.throttle.nextStart.Sub(now), 0)
	delay := h.throttle.recordStart(now.Add(duration), l.options.Settings)
	l.grantSlots(h)
	l.mu.Unlock()

	if duration > 0 {
		onWait(duration)
	}
	if err := wait.Sleep(ctx, duration); err != nil || l.options.Shared == nil || delay == 0 {
		return err
	}
	release, err := l.options.Shared.AcquireHostSlot(ctx, hostName, math.MaxInt32, delay)
	if err == nil {
		release()
	}
	return err
}
