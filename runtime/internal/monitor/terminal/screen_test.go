package terminal

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
)

// tokenPattern matches one escape sequence, with its parameter and command, or one character.
var tokenPattern = regexp.MustCompile(`\x1b\[(\??\d*)([A-Za-z])|(?s:.)`)

// emulateTerminal returns the lines that a terminal of unlimited height shows after output.
func emulateTerminal(t *testing.T, output string) []string {
	lines := []string{""}
	var row, column int
	for _, match := range tokenPattern.FindAllStringSubmatch(output, -1) {
		token, parameter, command := match[0], match[1], match[2]
		switch {
		case token == "\r":
			column = 0
		case token == "\n":
			row++
			column = 0
			if row == len(lines) {
				lines = append(lines, "")
			}
		case command == "J":
			lines = append(lines[:row], lines[row][:column])
		case command == "A":
			rowCount, _ := strconv.Atoi(parameter)
			row -= rowCount
		case command == "" && column < len(lines[row]):
			t.Fatalf("line %q was overwritten", lines[row])
		case command == "":
			lines[row] += token
			column++
		}
	}
	return lines
}

func newTestScreen(width, height int) (*Screen, *bytes.Buffer) {
	out := new(bytes.Buffer)
	return &Screen{out: out, wrapped: out, getSize: func() (int, int) { return width, height }}, out
}

func drawLines(s *Screen, lines ...string) {
	s.DrawStatus(func(int, int) []string { return lines })
}

func assertLines(t *testing.T, out *bytes.Buffer, expected ...string) {
	t.Helper()
	if actual := emulateTerminal(t, out.String()); !slices.Equal(actual, expected) {
		t.Fatalf("the terminal shows %q, expected %q", actual, expected)
	}
}

func writeString(t *testing.T, w io.Writer, text string) {
	t.Helper()
	if _, err := io.WriteString(w, text); err != nil {
		t.Fatal(err)
	}
}

func TestStatusLinesStayBelowOtherOutput(t *testing.T) {
	s, out := newTestScreen(80, 24)
	stdout := writerFunc(s.writeWrapped)

	drawLines(s, "A", "B")
	assertLines(t, out, "", "A", "B")
	writeString(t, s, "log\n")
	assertLines(t, out, "log", "", "A", "B")
	writeString(t, stdout, "one\ntw")
	assertLines(t, out, "log", "one", "", "A", "B")
	writeString(t, s, "warn\n")
	assertLines(t, out, "log", "one", "warn", "", "A", "B")
	drawLines(s, "C")
	assertLines(t, out, "log", "one", "warn", "", "C")
	writeString(t, stdout, "o\nend")
	assertLines(t, out, "log", "one", "warn", "two", "", "C")
	s.Close()
	assertLines(t, out, "log", "one", "warn", "two", "end")
	drawLines(s, "D")
	assertLines(t, out, "log", "one", "warn", "two", "end")
}

func TestOnlyWritingToPipeClosesScreen(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/items")
	if err != nil {
		t.Fatal(err)
	}
	reader, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = file.Close(), reader.Close(), pipe.Close() })
	for stdout, expectedLines := range map[*os.File][]string{file: {"", "A"}, pipe: {""}} {
		if Open(stdout) != nil {
			t.Errorf("Open(%s) returned a Screen, expected nil", stdout.Name())
		}
		s, out := newTestScreen(80, 24)
		drawLines(s, "A")
		writeString(t, s.WrapWriter(stdout), "item\n")
		assertLines(t, out, expectedLines...)
	}
}

func TestNoStatusIsDrawnInBackground(t *testing.T) {
	s, out := newTestScreen(0, 0)
	drawLines(s, "A")
	writeString(t, s, "log\n")
	s.Close()
	if out.String() != "log\n" {
		t.Errorf("output is %q, expected only the log line", out)
	}
}
