package dom

import (
	"slices"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/runtime/internal/parse/convert"
)

// detectHeader is the headerSplitter of a table about which nothing is known.
func detectHeader(rows []row) (header, body []row) {
	if columns := transposeRows(rows); columns != nil {
		return columns[:1], columns[1:]
	}
	if rows = skipCaptions(rows); startsWithData(rows) {
		return nil, rows
	}
	return splitHeader(rows)
}

func skipCaptions(rows []row) []row {
	for len(rows) > 1 && rows[0].isCaption() && rows[1].isHeader() {
		rows = rows[1:]
	}
	return rows
}

// splitHeader separates the rows of the thead. Without a thead, the header is the first row, and each next row of th
// cells that is below spanning cells, or that has several cells in a table that also has data cells.
func splitHeader(rows []row) (header, body []row) {
	hasData := slices.ContainsFunc(rows, func(r row) bool { return !r.isHeader() })
	count := 1
	for ; count < len(rows); count++ {
		current, previous := rows[count], rows[count-1]
		isStacked := previous.ownCellCount < len(previous.cells) ||
			hasData && previous.isHeader() && current.ownCellCount > 1
		if !current.inHead && (rows[0].inHead || !current.isHeader() || !isStacked) {
			break
		}
	}
	return rows[:count], rows[count:]
}

// startsWithData reports whether the first row has only td cells, and is the only row or has numbers in the same
// columns as the rows below.
func startsWithData(rows []row) bool {
	if first := rows[0]; first.inHead || first.headerCellCount > 0 {
		return false
	}
	const maxComparedRows = 100
	hasNumber := false
	for column, text := range rows[0].cells {
		filledCount, numberCount := 0, 0
		for _, r := range rows[1:min(len(rows), maxComparedRows)] {
			if column < len(r.cells) && !isBlankCell(r.cells[column]) {
				filledCount++
				if convert.StartsWithNumber(r.cells[column]) {
					numberCount++
				}
			}
		}
		isNumber := convert.StartsWithNumber(text)
		switch {
		case isBlankCell(text) || filledCount == 0:
		case isNumber && 2*numberCount >= filledCount:
			hasNumber = true
		case isNumber || 2*numberCount > filledCount:
			return false
		}
	}
	return hasNumber || len(rows) == 1
}

// isBlankCell reports whether text is empty or a filler such as a dash.
func isBlankCell(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// transposeRows transposes a table whose header is its first column. It returns nil for any other table.
func transposeRows(rows []row) (columns []row) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.ownCellCount == 1 && r.isCaption() })
	lacksRowHeader := func(r row) bool {
		return r.inHead || !r.hasRowHeader || r.isHeader() || len(r.cells) > maxSpanColumns
	}
	if slices.ContainsFunc(rows, lacksRowHeader) {
		return nil
	}
	for y, r := range rows {
		for x, text := range r.cells {
			if x == len(columns) {
				columns = append(columns, row{cells: make([]string, len(rows)), ownCellCount: len(rows)})
			}
			columns[x].cells[y] = text
		}
	}
	return columns
}

// isCaption reports whether a row above the header is a title that spans the table, or is empty.
func (r row) isCaption() bool {
	return r.ownCellCount == 1 && len(r.cells) > 1 || strings.Join(r.cells, "") == ""
}
