package httpclient

import (
	"context"
	"fmt"
	"time"
)

// requestTimer cancels a request after a timeout. Unlike a context deadline, it can be restarted.
type requestTimer struct {
	timeout time.Duration
	timer   *time.Timer // nil: no timeout
	cancel  context.CancelCauseFunc
}

func startRequestTimer(ctx context.Context, timeout time.Duration) (context.Context, requestTimer) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := requestTimer{timeout: timeout, cancel: cancel}
	if timeout > 0 {
		w.timer = time.AfterFunc(timeout, func() { cancel(ErrTimeout) })
	}
	return ctx, w
}

func (w requestTimer) restart() {
	if w.timer != nil {
		w.timer.Reset(w.timeout)
	}
}

// stop releases the timer. It returns err or, if ctx was canceled, the cause of that.
func (w requestTimer) stop(ctx context.Context, err error) error {
	defer w.cancel(nil)
	if w.timer != nil {
		w.timer.Stop()
	}
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case context.Cause(ctx) != ErrTimeout:
		return ctx.Err()
	}
	timeoutErr := fmt.Errorf("%w after %v (see download_timeout)", ErrTimeout, w.timeout)
	if proxyErr, ok := err.(*proxyError); ok {
		return &proxyError{proxyErr.name, timeoutErr}
	}
	return timeoutErr
}
