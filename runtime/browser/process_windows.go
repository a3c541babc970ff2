package browser

import (
	"cmp"
	"os/exec"
	"syscall"
)

// detachFromTerminal keeps Ctrl-C from reaching Chromium. If the crawler dies, Chromium exits as its pipe closes.
func detachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{}) // it may hold the handles of the pipe
	cmd.SysProcAttr.CreationFlags |= syscall.CREATE_NEW_PROCESS_GROUP
}
