package wait

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetrier(t *testing.T) {
	errPermanent := errors.New("permanent")
	for name, test := range map[string]struct {
		failureCount   int
		final          error
		cancelAfter    time.Duration
		expected       error
		expectedLength time.Duration
	}{
		"recovers":        {2, nil, time.Hour, nil, 60 * time.Millisecond},
		"permanent error": {1, errPermanent, time.Hour, errPermanent, 20 * time.Millisecond},
		"timeout":         {100, nil, time.Hour, io.EOF, 3260 * time.Millisecond},
		"cancelled":       {100, nil, time.Second, io.EOF, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), test.cancelAfter)
			defer cancel()
			start, attemptCount, reportCount := time.Now(), 0, 0
			retrier := Retrier{
				Timeout:     3 * time.Second,
				IsTransient: func(err error) bool { return errors.Is(err, io.EOF) },
				OnRetry:     func(error) { reportCount++ },
			}
			err := retrier.Do(ctx, func() error {
				attemptCount++
				if attemptCount <= test.failureCount {
					return io.EOF
				}
				return test.final
			})
			if !errors.Is(err, test.expected) || time.Since(start) != test.expectedLength || reportCount != 1 {
				t.Errorf(
					"%s: error %v after %v with %d reports, expected %v after %v with 1", name, err, time.Since(start),
					reportCount, test.expected, test.expectedLength,
				)
			}
		})
	}
}
