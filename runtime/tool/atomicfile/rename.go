package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// The errors of Windows for a file that another process has open.
const (
	errAccessDenied     = syscall.Errno(5)
	errSharingViolation = syscall.Errno(32)
)

// sharingTimeout covers a virus scanner or an indexer, which opens each new file briefly.
const sharingTimeout = 5 * time.Second

// Rename is [os.Rename], but on Windows it waits briefly for other processes to close either file.
func Rename(from, to string) error {
	return retryWhileOpen(runtime.GOOS, func() error { return os.Rename(from, to) })
}

// CheckReplaceable returns an error if path cannot be replaced because another program, such as Excel on Windows,
// keeps it open.
func CheckReplaceable(path string) error {
	if runtime.GOOS != "windows" {
		return nil
	}
	err := retryWhileOpen(runtime.GOOS, func() error {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return file.Close()
	})
	if errors.Is(err, errSharingViolation) {
		return fmt.Errorf("close the file in the program that has it open: %w", err)
	}
	return nil
}

func retryWhileOpen(operatingSystem string, attempt func() error) error {
	isOpen := func(err error) bool {
		return operatingSystem == "windows" && (errors.Is(err, errAccessDenied) || errors.Is(err, errSharingViolation))
	}
	return wait.Retrier{Timeout: sharingTimeout, IsTransient: isOpen}.Do(context.Background(), attempt)
}
