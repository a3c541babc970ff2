//go:build unix

package buildcache

import (
	"fmt"
	"os"
	"syscall"
)

// Exec replaces this process with binary, which then receives the signals and sets the exit status.
// It returns only if the binary could not be started.
func Exec(binary string, args []string) error {
	return fmt.Errorf("starting %s: %w", binary, syscall.Exec(binary, append([]string{binary}, args...), os.Environ()))
}
