package csv

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/internal/parse/recordio"
)

// newRowReader detects the line ending and the separator from the start of r, and skips to the header row.
func newRowReader(r *recordio.LimitedReader, separator rune) *rowReader {
	reader := recordio.NewBufferedReader(r)
	sample, _ := reader.Peek(reader.Size()) // r returns the error again on the next read
	if bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(sample, '\r') >= 0 {
		reader = recordio.NewBufferedReader(carriageReturnReader{reader})
		sample, _ = reader.Peek(reader.Size())
	}
	candidates := "\t;|," // a tie goes to the earlier one, which is rarer in ordinary text

	// Excel declares the separator in a first line such as "sep=;".
	firstLine, rest, _ := bytes.Cut(sample, []byte("\n"))
	declared, hasPrefix := bytes.CutPrefix(bytes.ToLower(bytes.Trim(firstLine, "\"\r")), []byte("sep="))
	hasDeclaration := hasPrefix && utf8.RuneCount(declared) == 1
	if hasDeclaration {
		candidates, sample = string(declared), rest
	}
	if separator != 0 {
		candidates = string(separator)
	}
	var best layout
	for _, candidate := range candidates {
		if detected := detectLayout(sample, string(candidate)); best.columnCount == 0 || detected.isBetterThan(best) {
			best = detected
		}
	}

	// These reads cannot fail: the lines were in the sample.
	rows := &rowReader{source: reader, separator: best.separator, hasUnitsRow: hasUnitsRow(sample, best)}
	if hasDeclaration {
		_, _ = rows.readLine()
	}
	for range best.titleRows {
		_, _ = rows.readRow()
	}
	return rows
}

// layout is the result of splitting the first rows at one separator.
type layout struct {
	separator    string
	titleRows    int
	columnCount  int // of the first row with two or more cells; 0 if the text appears to have one column
	matchingRows int // rows that have columnCount cells
}

func (l layout) isBetterThan(other layout) bool {
	return l.matchingRows > other.matchingRows ||
		l.matchingRows == other.matchingRows && l.columnCount > other.columnCount
}

func detectLayout(sample []byte, separator string) layout {
	const sampleRows, maxTitleRows = 50, 10
	result := layout{separator: separator}
	rows := rowReader{source: bufio.NewReader(bytes.NewReader(sample)), separator: separator}
	var singleCellRowsAbove, singleCellRowsBelow int // relative to the header
	followsTitle := false
	for i := range sampleRows {
		cells, err := rows.readRow()
		if err != nil {
			break
		}
		width := countUsedCells(cells)
		switch {
		case result.columnCount > 0:
			if width == 1 {
				singleCellRowsBelow++
			}
		case width > 1 && (i == 0 || !strings.HasPrefix(cells[0], "# ")) || i == maxTitleRows:
			result.columnCount = len(cells)
			if followsTitle {
				result.titleRows = i
			}
		default:
			// A title is marked by a blank row, by a # or, in a spreadsheet export, by empty cells.
			followsTitle = width == 0 || len(cells) > 1 || strings.HasPrefix(cells[0], "#")
			singleCellRowsAbove += min(width, 1)
		}
		if len(cells) == result.columnCount && width > 0 {
			result.matchingRows++
		}
	}
	if result.columnCount < 2 || singleCellRowsAbove > 0 && (result.matchingRows < 2 || singleCellRowsBelow > 0) {
		return layout{separator: separator}
	}
	return result
}

// carriageReturnReader converts the CR line endings of classic Mac OS to LF.
type carriageReturnReader struct{ io.Reader }

func (r carriageReturnReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
