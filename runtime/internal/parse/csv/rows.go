package csv

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

var (
	errUnescapedQuote = errors.New(`a quoted cell contains an unescaped quote: write it as ""`)
	errUnclosedQuote  = errors.New("a quoted cell has no closing quote: the file may be truncated")
)

// rowReader splits CSV into rows of cells. Neither mode of encoding/csv is suitable: the strict one rejects
// the cell 15" screen, and with LazyQuotes an unclosed quote silently consumes the rest of the file.
type rowReader struct {
	hasUnitsRow  bool // the header has a second row, which has not been read
	source       *bufio.Reader
	separator    string
	lineNumber   int // of the last line read
	rowStartLine int // the first line of the last row read
	cells        []string
}

func (r *rowReader) readLine() (string, error) {
	line, err := r.source.ReadString('\n')
	if err != nil && (err != io.EOF || line == "") {
		return "", err
	}
	r.lineNumber++
	return strings.TrimRight(line, "\r\n"), nil
}

// readRow returns the next row, which is valid until the next call. Reading can continue after errUnescapedQuote.
func (r *rowReader) readRow() ([]string, error) {
	r.rowStartLine = r.lineNumber + 1
	r.cells = r.cells[:0]
	rest, err := r.readLine()
	for hasMore := err == nil; hasMore; {
		var cell string
		if afterQuote, isQuoted := strings.CutPrefix(r.skipSpaces(rest), `"`); isQuoted {
			cell, rest, hasMore, err = r.readQuotedCell(afterQuote)
		} else {
			cell, rest, hasMore = strings.Cut(rest, r.separator)
		}
		if err != nil {
			break
		}
		r.cells = append(r.cells, cell)
	}
	if err != nil && err != io.EOF {
		err = fmt.Errorf("line %d: %w", r.rowStartLine, err)
	}
	return r.cells, err
}

func (r *rowReader) skipSpaces(text string) string {
	if r.separator == " " {
		return text
	}
	return strings.TrimLeft(text, " ")
}

// readQuotedCell reads a cell that starts at afterQuote and may span several lines.
func (r *rowReader) readQuotedCell(afterQuote string) (cell, rest string, hasMore bool, err error) {
	var text strings.Builder
	firstLine := r.lineNumber
	rest = afterQuote
	for {
		part, after, hasQuote := strings.Cut(rest, `"`)
		text.WriteString(part)
		if hasQuote {
			var isEscaped bool
			rest, isEscaped = strings.CutPrefix(after, `"`)
			if !isEscaped {
				break
			}
			text.WriteByte('"')
			continue
		}
		text.WriteByte('\n')
		rest, err = r.readLine()
		if err == io.EOF {
			err = errUnclosedQuote
		}
		if err != nil {
			return "", "", false, err
		}
	}
	rest, hasMore = strings.CutPrefix(r.skipSpaces(rest), r.separator)
	if hasMore || rest == "" {
		return text.String(), rest, hasMore, nil
	}
	// The quotes are part of the cell's text, as in: "Heroes" (live)
	cell, rest, hasMore = strings.Cut(afterQuote, r.separator)
	if r.lineNumber > firstLine || strings.HasSuffix(cell, `"`) {
		return "", "", false, errUnescapedQuote
	}
	return `"` + cell, rest, hasMore, nil
}
