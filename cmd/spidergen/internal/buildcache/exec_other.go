//go:build !unix

package buildcache

import (
	"os"
	"os/exec"
	"os/signal"
)

// Exec runs binary and exits with its exit status. It returns only if
// binary could not be started.
func Exec(binary string, args []string) error {
	// The console sends Ctrl-C to the crawler too; this process must outlive it.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if cmd.ProcessState != nil {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return err
}
