// Command measure runs a command and prints its wall time and CPU time in
// nanoseconds, and its peak memory in KiB. It is a separate, small process
// because a child's ru_maxrss on Linux includes the peak memory of its parent.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	start := time.Now()
	err := cmd.Run()
	wallTime := time.Since(start)
	// A real site may have enough dead links for a gap. The comparison of the outputs detects any real loss.
	const exitWithGaps = 3
	if err != nil && cmd.ProcessState.ExitCode() != exitWithGaps {
		log.Fatal(err)
	}
	state := cmd.ProcessState
	fmt.Printf("%d %d %d\n", wallTime, state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss)
}
