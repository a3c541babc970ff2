// Package xlsx writes items as an Excel workbook, a sheet for each item type.
package xlsx

import (
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Backend handles .xlsx files.
var Backend = output.Backend{Name: "xlsx", Assembler: assembler{maxSheetRows: excelize.TotalRows}}

type assembler struct {
	maxSheetRows int // includes the header; further rows continue in a sheet such as "Book (2)"
}

func (a assembler) CheckTables(tables []*output.Table, previousPath string) error {
	for i, table := range tables {
		for _, other := range tables[:i] {
			if strings.EqualFold(formatSheetName(table, 2), formatSheetName(other, 2)) {
				return usage.Errorf("%s and %s have the same sheet name: put %%(item)s in the path",
					other.Name, table.Name)
			}
		}
	}
	readNoRows := func(*output.Table) iter.Seq2[item.Row, error] { return func(func(item.Row, error) bool) {} }
	return a.Assemble(io.Discard, tables, previousPath, readNoRows)
}

func (a assembler) Assemble(w io.Writer, tables []*output.Table, previousPath string, readRows output.RowReader) error {
	b, err := openWorkbook(previousPath, a.maxSheetRows)
	if err != nil {
		return fmt.Errorf("cannot append: %w", err)
	}
	defer func() { _ = b.Close() }()
	for _, table := range tables {
		if err := b.appendTable(table, readRows(table)); err != nil {
			return err
		}
	}
	return b.Write(w)
}

type workbook struct {
	*excelize.File
	maxSheetRows         int
	defaultSheet         string // the empty sheet of a new workbook; "" once it is used
	dateStyle, timeStyle int
}

func openWorkbook(previousPath string, maxSheetRows int) (b *workbook, err error) {
	b = &workbook{maxSheetRows: maxSheetRows}
	if previousPath == "" {
		b.File = excelize.NewFile()
		b.defaultSheet = b.GetSheetName(0)
	} else {
		b.File, err = readWorkbook(previousPath)
	}
	if err != nil {
		return nil, err
	}
	b.dateStyle, err = b.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd")})
	if err != nil {
		return nil, err
	}
	b.timeStyle, err = b.NewStyle(&excelize.Style{CustomNumFmt: new(`yyyy-mm-dd hh:mm:ss "UTC"`)})
	return b, err
}

// readWorkbook passes excelize a reader, because it rejects a path with an unknown extension.
func readWorkbook(path string) (*excelize.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return excelize.OpenReader(file)
}

// formatSheetName truncates the name to Excel's limit of 31 characters, and replaces those that Excel forbids.
func formatSheetName(table *output.Table, number int) string {
	name := strings.Map(func(r rune) rune {
		if r > 0xFFFF || strings.ContainsRune(`:\/?*[]'`, r) {
			return '_'
		}
		return r
	}, table.Name)
	if number == 1 {
		return fmt.Sprintf("%.31s", name)
	}
	return fmt.Sprintf("%.25s (%d)", name, number)
}

func (b *workbook) hasSheet(sheet string) bool {
	index, _ := b.GetSheetIndex(sheet)
	return index >= 0 && b.defaultSheet == ""
}

func (b *workbook) appendTable(table *output.Table, rows iter.Seq2[item.Row, error]) error {
	number := 1
	for b.hasSheet(formatSheetName(table, number+1)) {
		number++
	}
	s, err := b.openSheet(table, number)
	if err != nil {
		return err
	}
	cells := make([]any, len(table.Columns))
	for row, err := range rows {
		if err == nil && s.rowCount >= b.maxSheetRows {
			err = s.flush()
			if err == nil {
				number++
				s, err = b.openSheet(table, number)
			}
		}
		if err != nil {
			return err
		}
		for i := range table.Columns {
			cells[i] = b.convertValue(row.Values[table.Columns[i].Index], &table.Columns[i].Shape)
		}
		if err := s.writeRow(cells); err != nil {
			return err
		}
	}
	return s.flush()
}

// A new sheet is streamed. An existing sheet is edited in place, which preserves its formatting.
type sheet struct {
	workbook *workbook
	name     string
	rowCount int
	stream   *excelize.StreamWriter
}

func (b *workbook) openSheet(table *output.Table, number int) (s *sheet, err error) {
	s = &sheet{workbook: b, name: formatSheetName(table, number)}
	var names []string
	var header []any
	for _, column := range table.Columns {
		names, header = append(names, column.Name), append(header, column.Name)
	}
	switch {
	case b.hasSheet(s.name):
		return s, s.seekToEnd(names)
	case b.defaultSheet != "":
		err = b.SetSheetName(b.defaultSheet, s.name)
		b.defaultSheet = ""
	default:
		_, err = b.NewSheet(s.name)
	}
	if err != nil {
		return nil, err
	}
	s.stream, err = b.NewStreamWriter(s.name)
	if err != nil {
		return nil, err
	}
	if len(names) > 0 {
		// Wide enough for a date and time, which Excel would otherwise show as ####.
		if err := s.stream.SetColWidth(1, len(names), 24); err != nil {
			return nil, err
		}
	}
	return s, s.writeRow(header)
}

// seekToEnd checks that the header equals names, and sets rowCount to the last non-empty row.
func (s *sheet) seekToEnd(names []string) error {
	rows, err := s.workbook.Rows(s.name)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var header []string
	for number := 1; rows.Next(); number++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		if len(cells) > 0 {
			s.rowCount = number
			if header == nil {
				header = cells
			}
		}
	}
	if !slices.Equal(header, names) {
		return fmt.Errorf("cannot append: the header of sheet %s is (%s), but the columns to write are (%s)",
			s.name, strings.Join(header, ", "), strings.Join(names, ", "))
	}
	return rows.Error()
}

// characterEscapePattern matches text that Excel would decode as a character code. excelize escapes it only in a
// stream.
var characterEscapePattern = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

func (s *sheet) writeRow(cells []any) error {
	s.rowCount++
	if s.stream != nil {
		return s.stream.SetRow(fmt.Sprint("A", s.rowCount), cells)
	}
	for i, cell := range cells {
		cellName, err := excelize.CoordinatesToCellName(i+1, s.rowCount)
		if text, ok := cell.(string); ok {
			cell = characterEscapePattern.ReplaceAllString(text, "_x005F$0")
		}
		if styled, ok := cell.(excelize.Cell); ok && err == nil {
			cell = styled.Value
			err = s.workbook.SetCellStyle(s.name, cellName, cellName, styled.StyleID)
		}
		if err == nil {
			err = s.workbook.SetCellValue(s.name, cellName, cell)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sheet) flush() error {
	if s.stream == nil {
		return nil
	}
	return s.stream.Flush()
}
