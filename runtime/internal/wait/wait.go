// Package wait has the cancellable sleep and the retry loop for unreachable servers.
package wait

import (
	"context"
	"time"
)

// Sleep returns after duration, or earlier with the error of ctx.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}

const (
	initialBackoff = 20 * time.Millisecond
	maxBackoff     = time.Second
)

// Retrier repeats an operation with exponential backoff while its error is transient.
type Retrier struct {
	Timeout     time.Duration // counted from the first failure
	IsTransient func(error) bool
	OnRetry     func(error) // if set, called before the first retry
}

// Do returns the last error of attempt. That is still transient if Timeout passed or ctx ended.
func (r Retrier) Do(ctx context.Context, attempt func() error) error {
	var deadline time.Time
	for backoff := initialBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := attempt()
		if err == nil || ctx.Err() != nil || !r.IsTransient(err) {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(r.Timeout)
			if r.OnRetry != nil {
				r.OnRetry(err)
			}
		}
		if !time.Now().Before(deadline) || Sleep(ctx, backoff) != nil {
			return err
		}
	}
}
