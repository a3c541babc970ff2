// Package csv reads CSV files as sites publish them: it detects the separator, skips title rows, and
// reports a malformed row without losing the rows after it.
package csv

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/parse/recordio"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Read parses UTF-8 text with a header row, and yields each row as an object of strings. If separator
// is 0, it is detected from the first rows. Blank rows,
// title rows, repeated headers and a row of units are skipped.
//
// A row with more or fewer cells than the header yields a [jsonv.RecordError], because its values may
// be in the wrong columns, and reading continues. Any other error ends the sequence.
func Read(r io.Reader, separator rune) iter.Seq2[jsonv.Value, error] {
	return ReadWith(r, Options{Separator: separator})
}

// Options configures ReadWith.
type Options struct {
	Separator  rune
	TrimsCells bool
	// OnSeparator, if set, is called before the first row with the separator in use.
	OnSeparator func(string)
}

// ReadWith is Read with more options.
func ReadWith(r io.Reader, options Options) iter.Seq2[jsonv.Value, error] {
	return func(yield func(jsonv.Value, error) bool) {
		limited := &recordio.LimitedReader{Source: r}
		rows := newRowReader(limited, options.Separator)
		if options.OnSeparator != nil {
			options.OnSeparator(rows.separator)
		}
		var columns *header
		for {
			limited.StartRecord()
			cells, err := rows.readRow()
			for i := 0; options.TrimsCells && i < len(cells); i++ {
				cells[i] = strings.TrimSpace(cells[i])
			}
			width := countUsedCells(cells)
			var record jsonv.Value
			switch {
			case err == io.EOF:
				return
			case columns != nil && errors.Is(err, errUnescapedQuote):
				err = jsonv.RecordError{Err: err}
			case err != nil:
				yield(jsonv.Value{}, err)
				return
			case width == 0:
				continue
			case columns == nil && isHTML(cells[0]):
				yield(jsonv.Value{}, errors.New("expected CSV, found an HTML page"))
				return
			case columns == nil:
				columns = newHeader(cells, width)
				continue
			case width > 1 && slices.Equal(cells[:width], columns.cells):
				continue
			case rows.hasUnitsRow && len(cells) == len(columns.names):
				rows.hasUnitsRow, columns.unitCells = false, slices.Clone(cells)
				continue
			case slices.Equal(cells, columns.unitCells):
				continue
			case width > len(columns.names) || len(cells) < len(columns.cells):
				err = jsonv.RecordError{Err: fmt.Errorf("line %d has %d cells but the header has %d (separator %q): "+
					"quote any cell that contains the separator, and put the header on the first row",
					rows.rowStartLine, len(cells), len(columns.cells), rows.separator)}
			default:
				record = columns.newRecord(cells[:max(len(columns.cells), width)])
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

// isHTML detects a login or error page sent instead of the file. It would parse as one column.
func isHTML(firstCell string) bool {
	prefix := strings.ToLower(strings.TrimSpace(firstCell))
	return strings.HasPrefix(prefix, "<!doctype html") || strings.HasPrefix(prefix, "<html")
}

// countUsedCells returns the number of cells, excluding trailing blank ones.
func countUsedCells(cells []string) int {
	count := len(cells)
	for count > 0 && strings.TrimSpace(cells[count-1]) == "" {
		count--
	}
	return count
}

// header maps the cells of a row to member names.
type header struct {
	cells       []string // as written, without trailing blank cells
	unitCells   []string // the header's second row, if it has one
	names       []string // unique; includes the trailing blank cells
	trimsSpaces bool     // the header is written "a, b", so one space belongs to the separator
	members     []jsonv.Member
}

func newHeader(cells []string, width int) *header {
	lacksSpace := func(cell string) bool { return !strings.HasPrefix(cell, " ") }
	return &header{
		cells:       slices.Clone(cells[:width]),
		names:       makeColumnNames(cells),
		trimsSpaces: width > 1 && !slices.ContainsFunc(cells[1:width], lacksSpace),
	}
}

func (h *header) newRecord(cells []string) jsonv.Value {
	h.members = h.members[:0] // reusable, because jsonv.Record copies it
	for i, cell := range cells {
		if h.trimsSpaces && i > 0 {
			cell = strings.TrimPrefix(cell, " ")
		}
		h.members = append(h.members, jsonv.Member{Name: h.names[i], Value: jsonv.String(cell)})
	}
	return jsonv.Record(h.members...)
}

// makeColumnNames trims the header's cells and makes them unique: a blank third cell becomes column_3,
// and the second "name" becomes name_2.
func makeColumnNames(cells []string) []string {
	names := make([]string, len(cells))
	isUsed := map[string]bool{}
	for i, cell := range cells {
		names[i] = strings.TrimSpace(cell)
		isUsed[names[i]] = true
	}
	occurrences := map[string]int{}
	for i, name := range names {
		occurrences[name]++
		switch {
		case name == "":
			name = "column_" + strconv.Itoa(i+1)
		case occurrences[name] > 1:
			name += "_" + strconv.Itoa(occurrences[name])
		default:
			continue
		}
		for isUsed[name] {
			name += "_"
		}
		names[i] = name
		isUsed[name] = true
	}
	return names
}
