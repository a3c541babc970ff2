package sink

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// cellBoundaries start a new cell, even inside quotes, for a spreadsheet that expects another separator than the
// file's. It sees the opening quote in the middle of a field, and so ignores it.
const cellBoundaries = ";\t\r\n"

// isTextCell reports whether the cell of v is scraped text, and not a number, a date or JSON.
func isTextCell(v item.Value) bool {
	return v.Kind() == item.StringKind || v.Kind() == item.JSONKind && v.JSON().Kind() == jsonv.StringKind
}

// escapeFormulas inserts an apostrophe wherever a spreadsheet could find a formula in text. It returns text itself
// if there is none.
func escapeFormulas(text []byte) []byte {
	offsets := findEmbeddedFormulas(text)
	if isFormula(text) {
		offsets = append([]int{0}, offsets...)
	}
	return replaceBefore(text, offsets, 0, "'")
}

// escapeJSONFormulas is escapeFormulas for compact JSON, in which only a string can have a cell boundary, and only a
// semicolon. Escaping that leaves the JSON's value unchanged.
func escapeJSONFormulas(text []byte) []byte {
	return replaceBefore(text, findEmbeddedFormulas(text), len(";"), `\u003b`)
}

// replaceBefore replaces the length bytes before each of the ascending offsets.
func replaceBefore(text []byte, offsets []int, length int, replacement string) []byte {
	if len(offsets) == 0 {
		return text
	}
	var result []byte
	copiedLength := 0
	for _, offset := range offsets {
		result = append(append(result, text[copiedLength:offset-length]...), replacement...)
		copiedLength = offset
	}
	return append(result, text[copiedLength:]...)
}

// isFormula is also true for a formula after apostrophes, so that =1 and '=1 remain different when escaped.
func isFormula(cell []byte) bool {
	for len(cell) > 0 && cell[0] == '\'' {
		cell = cell[1:]
	}
	if len(cell) == 0 || cell[0] > '@' {
		return false
	}
	if cell[0] == '\t' || cell[0] == '\r' {
		return true
	}
	cell = bytes.TrimLeft(cell, whitespace)
	if len(cell) > 0 && cell[0] == '-' {
		// A lone dash and a negative number are not formulas.
		return len(bytes.Trim(cell[1:], "0123456789.,%")) > 0
	}
	return len(cell) > 0 && (cell[0] == '=' || cell[0] == '+' || cell[0] == '@')
}

// findEmbeddedFormulas returns the offsets after the cellBoundaries at which a formula starts.
func findEmbeddedFormulas(text []byte) (offsets []int) {
	if !bytes.ContainsAny(text, cellBoundaries) {
		return nil
	}
	end := 0
	for line := range bytes.Lines(text) {
		start := end
		end += len(line)
		for isProse := isProseLine(line); start < end; {
			length := bytes.IndexAny(text[start:end], cellBoundaries)
			if length < 0 {
				length = end - start
			}
			if start > 0 && isEmbeddedFormula(text[start:start+length], isProse) {
				offsets = append(offsets, start)
			}
			start += length + 1
		}
	}
	return offsets
}

// isEmbeddedFormula exempts the sign of a list entry or a mention in prose, as in "- red" or "; @name".
func isEmbeddedFormula(cell []byte, isProse bool) bool {
	trimmed := bytes.TrimLeft(cell, `"' `) // the spreadsheet may read doubled quotes as an empty quoted prefix
	if len(trimmed) == 0 || trimmed[0] == '=' {
		return len(trimmed) > 0
	}
	hasSpaceAtSign := cell[0] == ' ' || bytes.HasPrefix(trimmed[1:], []byte(" "))
	return (!isProse || !hasSpaceAtSign) && isFormula(trimmed)
}

// isProseLine reports whether line can neither call a function nor refer to another file or program, and does not
// end with an operator that the next column could complete.
func isProseLine(line []byte) bool {
	last, _ := utf8.DecodeLastRune(bytes.TrimRight(line, whitespace+".%"))
	return !bytes.ContainsAny(line, "(|![") && (unicode.IsLetter(last) || unicode.IsDigit(last))
}
