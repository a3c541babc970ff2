//go:build unix && !linux

package browser

import (
	"os/exec"
	"syscall"
)

// detachFromTerminal keeps Ctrl-C from reaching Chromium. If the crawler dies, Chromium exits as its pipe closes.
func detachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}
