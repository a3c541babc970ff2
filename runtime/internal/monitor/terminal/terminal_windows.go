package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

func enableEscapeSequences(console *os.File) error {
	var mode uint32
	handle := windows.Handle(console.Fd())
	if err := windows.GetConsoleMode(handle, &mode); err != nil {
		return err
	}
	return windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
}

func isInBackground(*os.File) bool { return false }
