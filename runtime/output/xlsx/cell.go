package xlsx

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/spidergen/spidergen/runtime/item"
)

// maxDigits is the precision of an Excel number.
const maxDigits = 15

// CheckValue rejects text that excelize would silently truncate.
func (assembler) CheckValue(v item.Value, shape *item.Shape) error {
	text := v.Text()
	if v.Kind().IsNested() || v.Kind() == item.DecimalKind {
		text = string(v.AppendText(nil, shape))
	}
	if len(text) <= excelize.TotalCellChars {
		return nil
	}
	if length := len(utf16.Encode([]rune(text))); length > excelize.TotalCellChars {
		return fmt.Errorf("text of %d characters exceeds the Excel cell limit of %d", length, excelize.TotalCellChars)
	}
	return nil
}

// convertValue returns text for a value that Excel's native types would alter. Text is never parsed as a formula.
func (b *workbook) convertValue(v item.Value, shape *item.Shape) any {
	switch v.Kind() {
	case item.NullKind:
		return nil
	case item.StringKind:
		return v.Text()
	case item.FloatKind:
		return v.Float()
	case item.BoolKind:
		return v.Bool()
	case item.DateKind, item.TimeKind:
		// Excel's dates are incorrect before March 1900.
		if t := v.Time(); t.Year() > 1900 && v.Kind() == item.DateKind {
			return excelize.Cell{StyleID: b.dateStyle, Value: t}
		} else if t.Year() > 1900 {
			return excelize.Cell{StyleID: b.timeStyle, Value: t.UTC()}
		}
	}
	text := string(v.AppendText(nil, shape))
	isNumber := v.Kind() == item.IntKind || v.Kind() == item.DecimalKind
	if isNumber && len(strings.TrimLeft(strings.Replace(text, ".", "", 1), "-0")) <= maxDigits {
		if number, err := strconv.ParseFloat(text, 64); err == nil && (number != 0 || text == "0") {
			return number
		}
	}
	return text
}
