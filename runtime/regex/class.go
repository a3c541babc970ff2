package regex

import (
	"fmt"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// formatLiteral formats r as a literal for both engines, valid inside and outside a character class.
func formatLiteral(r rune) string {
	if r > unicode.MaxASCII || isLetter(r) || unicode.IsDigit(r) {
		return string(r)
	}
	return fmt.Sprintf(`\x%02X`, r)
}

// formatRange formats a range of a character class. Text contains no surrogates, so they are trimmed from its ends.
func formatRange(low, high rune) string {
	if utf16.IsSurrogate(low) {
		low = 0xE000
	}
	if utf16.IsSurrogate(high) {
		high = 0xD7FF
	}
	if low > high {
		return formatLiteral(unicode.MaxRune) // a non-character, which keeps the class from being empty
	}
	return formatLiteral(low) + "-" + formatLiteral(high)
}

// formatCategory formats \d, \s, \w or their negations as the content of a character class.
func (t *translator) formatCategory(letter string) string {
	ascii, full := `0-9A-Z_a-z`, `\p{L}\p{N}_`
	switch letter {
	case "d":
		ascii, full = `0-9`, `\p{Nd}`
	case "s":
		ascii, full = `\x09-\x0D\x20`, `\x09-\x0D\x1C-\x1F\x85\p{Z}`
	case "D", "S", "W":
		return formatComplement(t.formatCategory(strings.ToLower(letter)))
	}
	if t.hasFlag('a') {
		return ascii
	}
	return full
}

// formatComplement lists the ranges outside class, because neither engine supports a negation inside a class.
func formatComplement(class string) string {
	// Fold case before negating, or the i flag would match a letter again through a combining mark.
	parsed, _ := syntax.Parse("[^"+class+"]", syntax.Perl|syntax.FoldCase) // class is a valid constant
	var out strings.Builder
	for i := 0; i < len(parsed.Rune); i += 2 {
		out.WriteString(formatRange(parsed.Rune[i], parsed.Rune[i+1]))
	}
	return out.String()
}

// parseClass parses the text after a [.
func (t *translator) parseClass() string {
	var out strings.Builder
	out.WriteByte('[')
	if t.consume("^") {
		out.WriteByte('^')
	}
	for first := true; first || !t.consume("]"); first = false {
		if t.rest == "" {
			t.fail(`a [ is never closed: write \[ to match one`)
			break
		}
		low, category := t.parseClassMember()
		high := low
		if len(t.rest) > 1 && t.rest[1] != ']' && t.consume("-") {
			var highCategory string
			high, highCategory = t.parseClassMember()
			if category != "" || highCategory != "" || high < low {
				t.fail(`this is not a range of characters: write \- to match a hyphen`)
			}
		}
		out.WriteString(category)
		if category == "" {
			out.WriteString(formatRange(low, high))
		}
	}
	return out.String() + "]"
}

// parseClassMember parses a character or a category.
func (t *translator) parseClassMember() (r rune, category string) {
	if !t.consume(`\`) {
		return t.readRune(), ""
	}
	if letter := t.consumeAnyOf("dswDSW", 1); letter != "" {
		return 0, t.formatCategory(letter)
	}
	if number := t.consumeAnyOf(octalDigits, 3); number != "" {
		code, err := strconv.ParseUint(number, 8, 8)
		if err != nil {
			t.fail(`\%s is above \377`, number)
		}
		return rune(code), ""
	}
	return t.parseCharEscape(), ""
}

// parseCharEscape parses the text after a backslash that denotes one character.
func (t *translator) parseCharEscape() rune {
	r := t.readRune()
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	if i := strings.IndexRune("xuU", r); i >= 0 {
		width := 2 << i
		number := t.consumeAnyOf(hexDigits, width)
		code, _ := strconv.ParseUint(number, 16, 32)
		if len(number) < width || code > unicode.MaxRune {
			t.fail(`\%c takes the %d hex digits of a character`, r, width)
		}
		return rune(code)
	}
	switch {
	case r == endOfInput:
		t.fail(`the regex ends in a lone \: write \\ to match one`)
	case r == 'p' || r == 'P':
		t.fail(`Python's dialect has no \%c{...}: [^\W\d_] matches a letter of any script`, r)
	case r == 'N':
		t.fail(`\N{...} is not supported: write the character itself, or \uXXXX`)
	case isLetter(r) || r == '8' || r == '9':
		t.fail(`\%c is not an escape: write \\ to match a backslash`, r)
	}
	return r
}
