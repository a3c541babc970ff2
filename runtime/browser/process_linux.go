package browser

import (
	"os/exec"
	"syscall"
)

// detachFromTerminal keeps Ctrl-C from reaching Chromium, and has the kernel kill it if the crawler dies.
func detachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
