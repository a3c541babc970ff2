package csv

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	numberPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+−]?[\d.,' ]*\d$`) })
	// unitPattern matches a unit, or the name of a type.
	unitPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\pL+ )?(?:\[[^\d\]]+\]|\((?:\pL{1,3}|[^\d)]*[\p{Sc}%°][^\d)]*)\))$|` +
			`^(?:in )?(?:[\p{Sc}%‰]|°[CF]?|[kmcµ]?(?:g|m[²³]?|l)|[kMG]?(?:Wh?|Hz|Pa)|hPa|m?s|min|km/h|m/s|ppm|pcs|` +
			`[kMT]?(?:USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|` +
			`PLN|CZK|HUF|RUB|INR|BRL|MXN|ZAR|KRW|TRY|SGD|HKD)|` +
			`(?i:percent|number|numeric|integer|int|float|decimal|count|amount|units?|code|id))$`)
	})
)

const unitsSampleRows = 20

// hasUnitsRow reports whether the row after the header continues the header, as in "code,EUR" below "id,price": each
// column that is numeric in the other rows of sample has a unit or nothing there. Text such as "n/a" or "sold out" is
// not a unit, so its row is data.
func hasUnitsRow(sample []byte, l layout) bool {
	reader := rowReader{source: bufio.NewReader(bytes.NewReader(sample)), separator: l.separator}
	var rows [][]string
	for index := 0; len(rows) < unitsSampleRows; index++ {
		cells, err := reader.readRow()
		if err != nil {
			break
		}
		isRepeatedHeader := slices.ContainsFunc(rows[:min(2, len(rows))], func(row []string) bool {
			return slices.Equal(row, cells)
		})
		if !isRepeatedHeader && index >= l.titleRows && len(cells) == l.columnCount && countUsedCells(cells) > 0 {
			rows = append(rows, slices.Clone(cells))
		}
	}
	return isSecondRowUnits(rows)
}

// isSecondRowUnits is hasUnitsRow for rows of equal length, of which the first is the header.
func isSecondRowUnits(rows [][]string) bool {
	if len(rows) < 3 || strings.ContainsAny(strings.Join(rows[1], ""), "0123456789") {
		return false
	}
	hasUnit := false
	for column, cell := range rows[1] {
		if cell = strings.TrimSpace(cell); cell == "" || cell == "-" || !isNumericColumn(rows[2:], column) {
			continue
		}
		if !unitPattern().MatchString(cell) {
			return false
		}
		hasUnit = true
	}
	return hasUnit
}

// isNumericColumn reports whether most cells of the column that are not blank are numbers.
func isNumericColumn(rows [][]string, column int) bool {
	balance := 0
	for _, row := range rows {
		if cell := strings.TrimSpace(row[column]); numberPattern().MatchString(cell) {
			balance++
		} else if cell != "" {
			balance--
		}
	}
	return balance > 0
}
