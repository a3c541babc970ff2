//go:build unix

package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

func enableEscapeSequences(*os.File) error { return nil }

// isInBackground reports whether another process group is in the foreground of terminal.
func isInBackground(terminal *os.File) bool {
	foregroundGroup, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	ownGroup, _ := unix.Getpgid(0)
	return err == nil && foregroundGroup != ownGroup
}
