package atomicfile

import (
	"io/fs"
	"os"
	"testing"
	"testing/synctest"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestOnlyWindowsSharingErrorsAreRetried(t *testing.T) {
	for _, test := range []struct {
		operatingSystem string
		cause           error
		failureCount    int
		expectsSuccess  bool
	}{
		{"windows", errSharingViolation, 3, true},
		{"windows", errAccessDenied, 3, true},
		{"windows", errSharingViolation, 1000, false},
		{"windows", fs.ErrNotExist, 1, false},
		{"linux", errAccessDenied, 1, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			attemptCount := 0
			err := retryWhileOpen(test.operatingSystem, func() error {
				attemptCount++
				if attemptCount <= test.failureCount {
					return &os.LinkError{Err: test.cause}
				}
				return nil
			})
			assert.Equal(t, err == nil, test.expectsSuccess, test.operatingSystem, test.cause.Error())
		})
	}
}
