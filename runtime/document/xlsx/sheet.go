package xlsx

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// maxColumns is the width of a sheet in Excel.
const maxColumns = 16384

var errTooManyCells = fmt.Errorf("the sheet exceeds the limit of %d cells", maxCells)

type rowElement struct {
	Number int           `xml:"r,attr"`
	Cells  []cellElement `xml:"c"`
}

type cellElement struct {
	Reference string    `xml:"r,attr"`
	Type      string    `xml:"t,attr"`
	Style     int       `xml:"s,attr"`
	Value     string    `xml:"v"`
	Inline    *richText `xml:"is"`
}

// richText is a string, without its phonetic annotations.
type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

// escapePattern matches a character that XML cannot contain, such as _x000D_.
var escapePattern = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func (t *richText) String() string {
	text := t.Text + strings.Join(t.Runs, "")
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

// readRows returns the rows of a sheet, with one empty row for each run of omitted rows.
func (w *workbook) readRows(ctx context.Context, part string) (rows [][]jsonv.Value, err error) {
	previousNumber, width := 0, 1
	err = w.decodeEach(ctx, part, "row", func(element *rowElement) error {
		row, err := w.convertRow(element)
		if err != nil {
			return err
		}
		followsGap := element.Number > previousNumber+1 || len(row) == 0
		if followsGap && len(rows) > 0 && rows[len(rows)-1] != nil {
			rows = append(rows, nil)
		}
		if len(row) > 0 {
			rows = append(rows, row)
		}
		previousNumber, width = max(element.Number, previousNumber+1), max(width, len(row))
		if len(rows)*width > maxCells {
			return errTooManyCells
		}
		return nil
	})
	return rows, err
}

func (w *workbook) convertRow(element *rowElement) (row []jsonv.Value, err error) {
	column := 0
	for _, cell := range element.Cells {
		column++
		if cell.Reference != "" {
			column = parseColumn(cell.Reference)
		}
		if column <= len(row) || column > maxColumns {
			return nil, fmt.Errorf("the cell reference %q is invalid or out of order", cell.Reference)
		}
		value, err := w.convertCell(cell)
		if err != nil {
			return nil, fmt.Errorf("cell %s: %w", cell.Reference, err)
		}
		if value.Kind() != jsonv.NullKind {
			row = append(append(row, make([]jsonv.Value, column-1-len(row))...), value)
		}
	}
	return row, nil
}

// parseColumn returns the column of a reference such as "AB7", from 1.
func parseColumn(reference string) (column int) {
	for _, letter := range strings.ToUpper(reference) {
		if letter < 'A' || letter > 'Z' || column > maxColumns {
			break
		}
		column = 26*column + int(letter-'A') + 1
	}
	return column
}

func (w *workbook) convertCell(cell cellElement) (jsonv.Value, error) {
	switch {
	case cell.Inline != nil:
		return jsonv.String(cell.Inline.String()), nil
	case cell.Value == "":
		return jsonv.Value{}, nil
	case cell.Type == "s":
		index, err := strconv.Atoi(strings.TrimSpace(cell.Value))
		if err != nil || index < 0 || index >= len(w.sharedStrings) {
			return jsonv.Value{}, fmt.Errorf("there is no shared string %q", cell.Value)
		}
		return jsonv.String(w.sharedStrings[index]), nil
	case cell.Type == "b":
		return jsonv.Bool(cell.Value == "1" || cell.Value == "true"), nil
	case cell.Type != "" && cell.Type != "n": // a formula's text, an error such as #N/A, or an ISO 8601 date
		return jsonv.String(cell.Value), nil
	}
	var format numberFormat
	if 0 <= cell.Style && cell.Style < len(w.styles) {
		format = w.styles[cell.Style]
	}
	return format.convertNumber(strings.TrimSpace(cell.Value), w.uses1904Epoch), nil
}
