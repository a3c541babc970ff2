package browser

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

// maxExtensions limits how often the host's delay extends one step, since a page may make requests forever.
const maxExtensions = 50

// stepTimeout cancels a visit when one of its steps takes too long. Time spent on a host's delay does not count.
type stepTimeout struct {
	duration time.Duration
	timer    *time.Timer // nil if there is no timeout

	mu             sync.Mutex
	delayEnd       time.Time
	extensionCount int
}

func startTimeout(duration time.Duration, cancel context.CancelCauseFunc) *stepTimeout {
	t := &stepTimeout{duration: duration}
	if duration > 0 {
		t.timer = time.AfterFunc(duration, func() {
			cancel(fmt.Errorf("%w after %v (see download_timeout)", httpclient.ErrTimeout, duration))
		})
	}
	return t
}

// restart begins a new step.
func (t *stepTimeout) restart() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.extensionCount = 0
	t.resetTimer()
}

// extend starts the timeout after delay.
func (t *stepTimeout) extend(delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if end := time.Now().Add(delay); end.After(t.delayEnd) && t.extensionCount < maxExtensions {
		t.delayEnd = end
		t.extensionCount++
		t.resetTimer()
	}
}

// resetTimer requires t.mu.
func (t *stepTimeout) resetTimer() {
	if t.timer != nil {
		t.timer.Reset(t.duration + max(time.Until(t.delayEnd), 0))
	}
}

// measureSince returns the time since start or, if that is later, since the end of the latest delay.
func (t *stepTimeout) measureSince(start time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return min(time.Since(start), time.Since(t.delayEnd))
}

func (t *stepTimeout) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}
