// Package source parses a spec's YAML into a tree in which every node has a position, and reports errors at those
// positions.
package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/spidergen/spidergen/runtime/tool/suggest"
)

// File is a spec's text.
type File struct {
	Path  string
	Lines []string
	// runeOffsets caches, by line number, the byte offset of each character in the line.
	runeOffsets map[int][]int
}

// Pos is a position in a file. Line and Col are 1-based, and Col counts characters.
type Pos struct {
	File      *File
	Line, Col int
}

// String formats the position as crawlers log it: the file's base name and the line.
func (p Pos) String() string {
	if p.File == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", filepath.Base(p.File.Path), p.Line)
}

// LineText returns the line that p is on.
func (p Pos) LineText() string {
	if p.Line < 1 || p.Line > len(p.File.Lines) {
		return ""
	}
	return p.File.Lines[p.Line-1]
}

// restOfLine returns the line from p onward. It takes constant time, because a whole spec may be one line.
func (p Pos) restOfLine() string {
	line, file := p.LineText(), p.File
	if file.runeOffsets == nil {
		file.runeOffsets = map[int][]int{}
	}
	if file.runeOffsets[p.Line] == nil {
		for start := range line + " " {
			file.runeOffsets[p.Line] = append(file.runeOffsets[p.Line], start)
		}
	}
	starts := file.runeOffsets[p.Line]
	return line[starts[min(max(p.Col, 1), len(starts))-1]:]
}

// isBefore reports whether p precedes q on the same line.
func (p Pos) isBefore(q Pos) bool { return p.Line == q.Line && p.Col < q.Col }

// Error is one error in a spec.
type Error struct {
	Pos     Pos
	Message string
	// Fix is the corrected line, or "" if it is not known.
	Fix string
}

// contextWidth is the number of characters of a long line that are printed on each side of the caret.
const contextWidth = 100

func (e Error) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s:%d:%d: %s", e.Pos.File.Path, e.Pos.Line, e.Pos.Col, e.Message)
	if line := []rune(e.Pos.LineText()); len(line) > 0 {
		caret := min(max(e.Pos.Col-1, 0), len(line))
		from := max(0, caret-contextWidth)
		to := min(len(line), caret+contextWidth)
		fmt.Fprintf(&text, "\n%5d | %s\n      | %s^", e.Pos.Line, string(line[from:to]), makePadding(line[from:caret]))
	}
	if e.Fix != "" {
		fmt.Fprintf(&text, "\nwrite | %s", e.Fix)
	}
	return text.String()
}

// makePadding returns white space with the same terminal width as text.
func makePadding(text []rune) string {
	var space strings.Builder
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			space.WriteByte('\t')
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			space.WriteString("  ")
		case !unicode.Is(unicode.Mn, r):
			space.WriteByte(' ')
		}
	}
	return space.String()
}

// Errors collects errors, so that all are reported at once.
type Errors []Error

// Add records an error at a position.
func (errs *Errors) Add(at Pos, format string, args ...any) {
	*errs = append(*errs, Error{Pos: at, Message: fmt.Sprintf(format, args...)})
}

// maxListedChoices is the maximum number of choices that a message lists.
const maxListedChoices = 120

// AddUnknown records that name is not one of choices, and suggests the closest choice or lists them all.
func (errs *Errors) AddUnknown(at Pos, label, name string, choices []string) {
	switch nearest, ok := suggest.Closest(name, choices); {
	case ok:
		errs.Add(at, "unknown %s %q%s", label, name, suggest.FormatQuestion(strconv.Quote(nearest)))
	case len(choices) == 0 || len(choices) > maxListedChoices:
		errs.Add(at, "unknown %s %q", label, name)
	default:
		errs.Add(at, "unknown %s %q; the choices are %s", label, name, strings.Join(choices, ", "))
	}
}

// Err returns the errors sorted by position and without duplicates, or nil if there are none.
func (errs Errors) Err() error {
	if len(errs) == 0 {
		return nil
	}
	order := func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.Pos.File.Path, b.Pos.File.Path), a.Pos.Line-b.Pos.Line, a.Pos.Col-b.Pos.Col,
			cmp.Compare(a.Message, b.Message))
	}
	return slices.CompactFunc(Errors(slices.SortedFunc(slices.Values(errs), order)), func(a, b Error) bool {
		return order(a, b) == 0
	})
}

func (errs Errors) Error() string {
	messages := make([]string, len(errs))
	for i, err := range errs {
		messages[i] = err.Error()
	}
	return strings.Join(messages, "\n")
}
