package spider

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/internal/parse/csv"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// maxLineBytes is the length of the longest line that [Page.ReadLines] accepts.
const maxLineBytes = 1 << 20

// ReadLines yields the trimmed, non-blank lines of a text file.
func (p *Page) ReadLines(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		file := p.openInputFile(path)
		defer func() { _ = file.Close() }()
		scanner := bufio.NewScanner(charset.NewTextReader(file, ""))
		scanner.Buffer(nil, maxLineBytes)
		scanner.Split(splitAtCROrLF)
		for scanner.Scan() {
			if line := strings.TrimSpace(scanner.Text()); line != "" && !yield(line) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			p.abort(fmt.Errorf("%s has a line of more than %d bytes", path, maxLineBytes))
		} else if err != nil {
			p.abort(err)
		}
	}
}

func splitAtCROrLF(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// ReadCSV yields the rows of a file as objects, keyed by its header. It detects the separator. The page
// fails if the header lacks one of requiredColumns.
func (p *Page) ReadCSV(path string, requiredColumns ...string) iter.Seq[jsonv.Value] {
	return func(yield func(jsonv.Value) bool) {
		file := p.openInputFile(path)
		defer func() { _ = file.Close() }()
		defer p.SetCSVSeparator("")
		options := csv.Options{TrimsCells: true, OnSeparator: p.SetCSVSeparator}
		for row, err := range requireColumns(csv.ReadWith(charset.NewTextReader(file, ""), options), requiredColumns) {
			if err != nil {
				p.abort(fmt.Errorf("%s: %w", path, err))
			}
			if !yield(row) {
				return
			}
		}
	}
}

// requireColumns yields an error in place of the first row, if that lacks one of columns.
func requireColumns(rows iter.Seq2[jsonv.Value, error], columns []string) iter.Seq2[jsonv.Value, error] {
	return func(yield func(jsonv.Value, error) bool) {
		isChecked := false
		for row, err := range rows {
			if err == nil && !isChecked {
				isChecked = true
				err = checkColumns(row, columns)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

func checkColumns(row jsonv.Value, requiredColumns []string) error {
	for _, column := range requiredColumns {
		if _, found := row.Lookup(column); found {
			continue
		}
		var header []string
		for name := range row.All() {
			header = append(header, name)
		}
		return fmt.Errorf("there is no column %q among %q; if it may be absent, give it a default or a fallback with ??",
			column, header)
	}
	return nil
}

// openInputFile does not open a pipe in a preview, which would consume the input of the real run.
func (p *Page) openInputFile(path string) *os.File {
	if info, err := os.Stat(path); p.in.Preview && err == nil && !info.Mode().IsRegular() {
		p.abort(fmt.Errorf("%s is not a regular file, so it can be read only once", path))
	}
	file, err := os.Open(path)
	if err != nil {
		p.abort(err)
	}
	return file
}
