// Package terminal draws status lines below everything else that a program writes to a terminal, and
// styles and escapes text.
package terminal

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// eraseBelow clears the screen from the cursor's line down. The cursor stays on an empty line above the
// status lines, so erasing needs no line count, and cannot reach the log after a window resize.
const eraseBelow = "\r\x1b[J"

// Screen is a terminal with status lines. It is safe for concurrent use.
type Screen struct {
	ColorMode ColorMode

	out     io.Writer
	getSize func() (width, height int) // 0, 0 while the process is in the background

	mu          sync.Mutex
	frame       string    // the output that draws the status lines; empty while none are visible
	wrapped     io.Writer // the argument of WrapWriter, if it is a terminal
	partialLine []byte    // buffered output for wrapped
	closed      bool
}

// Open returns a Screen that writes to w, or nil if w is not a terminal that supports cursor movement.
func Open(w io.Writer) *Screen {
	file, ok := w.(*os.File)
	if !ok || !isTerminal(w) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	if err := enableEscapeSequences(file); err != nil {
		return nil
	}
	return &Screen{ColorMode: os.Getenv("NO_COLOR") == "", out: w, getSize: func() (int, int) {
		if isInBackground(file) {
			return 0, 0
		}
		width, height, _ := term.GetSize(int(file.Fd()))
		return width, height
	}}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// DrawStatus replaces the status lines with those that formatLines returns for the available size.
func (s *Screen) DrawStatus(formatLines func(width, height int) []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	width, height := s.getSize()
	if s.closed || width < 2 || height < 3 {
		s.frame = ""
		return
	}
	lines := formatLines(width-1, height-2)
	// Line wrapping is disabled during the frame, because the window may have shrunk since getSize.
	frame := fmt.Sprintf("\x1b[?7l\n%s\x1b[?7h\x1b[%dA\r", strings.Join(lines, "\n"), len(lines))
	if frame != s.frame {
		s.frame = frame
		_, _ = io.WriteString(s.out, eraseBelow+frame) // a display error must not fail the crawl
	}
}

// Close erases the status lines permanently, and flushes buffered output. Call it before the program exits.
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frame != "" {
		_, _ = io.WriteString(s.out, eraseBelow)
	}
	if len(s.partialLine) > 0 {
		_, _ = s.wrapped.Write(s.partialLine)
	}
	s.frame = ""
	s.partialLine = nil
	s.closed = true
}

// Write writes p, which must consist of complete lines, above the status lines.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeAboveStatus(s.out, p)
}

func (s *Screen) writeAboveStatus(w io.Writer, lines []byte) (int, error) {
	if width, _ := s.getSize(); width == 0 {
		s.frame = ""
	}
	if s.frame == "" {
		return w.Write(lines)
	}
	_, _ = io.WriteString(s.out, eraseBelow)
	n, err := w.Write(lines)
	_, _ = io.WriteString(s.out, s.frame)
	return n, err
}

// writeWrapped buffers a partial line, so that neither the log nor the status lines can split it.
func (s *Screen) writeWrapped(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		if _, err := s.writeAboveStatus(s.wrapped, append(s.partialLine, p[:end]...)); err != nil {
			return 0, err
		}
		s.partialLine = s.partialLine[:0]
	}
	s.partialLine = append(s.partialLine, p[end:]...)
	return len(p), nil
}

// WrapWriter returns the writer to use in place of w, the program's only other output stream. If w is a
// terminal, its output goes above the status lines. If w is a pipe, its first write closes the Screen,
// because the pipe's reader may print to the same terminal.
func (s *Screen) WrapWriter(w io.Writer) io.Writer {
	if isTerminal(w) {
		s.wrapped = w
		return writerFunc(s.writeWrapped)
	}
	if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
			return w
		}
	}
	return writerFunc(func(p []byte) (int, error) {
		s.Close()
		return w.Write(p)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
