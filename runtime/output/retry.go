package output

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// TransientError wraps a backend error that a retry may resolve, such as a lost connection.
type TransientError struct{ Err error }

func (e TransientError) Error() string { return e.Err.Error() }
func (e TransientError) Unwrap() error { return e.Err }

// IsTransient reports whether err is or wraps a [TransientError].
func IsTransient(err error) bool {
	_, ok := errors.AsType[TransientError](err)
	return ok
}

// RetryTransient repeats attempt while its error is transient, for at most timeout. It calls onRetry
// with the first such error.
func RetryTransient(ctx context.Context, timeout time.Duration, onRetry func(error), attempt func() error) error {
	err := wait.Retrier{Timeout: timeout, IsTransient: IsTransient, OnRetry: onRetry}.Do(ctx, attempt)
	switch {
	case !IsTransient(err):
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("canceled while retrying the store: %w", err)
	}
	return fmt.Errorf("the store is still unavailable after %s of retries: %w", timeout, err)
}
