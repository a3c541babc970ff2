package csv

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// ReadTable is [Read] for the rows of a spreadsheet, whose cells have types. An empty cell is null or absent, and
// becomes an empty string.
func ReadTable(rows [][]jsonv.Value) []jsonv.Value {
	rows = slices.DeleteFunc(rows[findHeaderRow(rows):], func(row []jsonv.Value) bool { return countValues(row) == 0 })
	if len(rows) == 0 {
		return nil
	}
	first, end := len(rows[0]), 0 // the columns in use
	for _, row := range rows {
		first, end = min(first, slices.IndexFunc(row, isFilled)), max(end, len(row))
	}
	formatRow := func(row []jsonv.Value) []string {
		cells := make([]string, end-first)
		for i, cell := range row[first:] {
			if isFilled(cell) {
				cells[i] = cell.String()
			}
		}
		return cells
	}
	var sample [][]string
	for _, row := range rows[:min(len(rows), unitsSampleRows)] {
		sample = append(sample, formatRow(row))
	}
	headerRows := sample[:1]
	if isSecondRowUnits(sample) {
		headerRows = sample[:2]
	}
	names := makeColumnNames(sample[0])
	var records []jsonv.Value
	members := make([]jsonv.Member, len(names))
	for _, row := range rows[len(headerRows):] {
		cells := formatRow(row)
		if len(names) > 1 && slices.ContainsFunc(headerRows, func(h []string) bool { return slices.Equal(h, cells) }) {
			continue
		}
		for i, name := range names {
			members[i] = jsonv.Member{Name: name, Value: jsonv.String("")}
			if cells[i] != "" {
				members[i].Value = row[first+i]
			}
		}
		records = append(records, jsonv.Record(members...))
	}
	return records
}

// findHeaderRow returns the index of the first row after the titles. A title has one cell above a table with more, or
// is narrower than the table and separated from it by a blank row.
func findHeaderRow(rows [][]jsonv.Value) int {
	const sampleRows, maxTitleRows = 50, 10
	var counts, indexes []int // of the rows that are not blank
	for i := 0; i < len(rows) && len(counts) < sampleRows; i++ {
		if count := countValues(rows[i]); count > 0 {
			counts, indexes = append(counts, count), append(indexes, i)
		}
	}
	header := 0
	for i := 1; i < min(len(counts), maxTitleRows+1); i++ {
		widestAbove := slices.Max(counts[:i])
		followsBlankRow := indexes[i] > indexes[i-1]+1
		isText := !slices.ContainsFunc(rows[indexes[i]], isNumber)
		tableRowCount := 0
		for _, count := range counts[i:] {
			if count > widestAbove {
				tableRowCount++
			}
		}
		isWider := counts[i] > widestAbove && tableRowCount >= min(2, len(counts)-1) &&
			3*tableRowCount > len(counts)-i
		if isWider && (widestAbove == 1 || followsBlankRow && isText) {
			header = i
		}
	}
	if len(counts) > 2 && slices.Max(counts) == 1 && indexes[1] > indexes[0]+1 && indexes[2] == indexes[1]+1 {
		header = 1 // the title of a single column
	}
	if len(indexes) == 0 {
		return 0
	}
	return indexes[header]
}

func isNumber(cell jsonv.Value) bool { return cell.Kind() == jsonv.NumberKind }

func isFilled(cell jsonv.Value) bool {
	return cell.Kind() != jsonv.NullKind && strings.TrimSpace(cell.String()) != ""
}

func countValues(row []jsonv.Value) (count int) {
	for _, cell := range row {
		if isFilled(cell) {
			count++
		}
	}
	return count
}
