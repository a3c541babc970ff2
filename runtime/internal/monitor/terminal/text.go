package terminal

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is a text attribute or color. The zero Style is plain text.
type Style string

// The styles. Each value is an SGR escape sequence parameter.
const (
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// ColorMode is true if styles are applied.
type ColorMode bool

// ApplyStyle wraps text in the escape sequences of style, if c is true.
func (c ColorMode) ApplyStyle(style Style, text string) string {
	if !c || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// EscapeControl replaces control characters, line separators and bidirectional controls with Go escapes,
// so that untrusted text cannot start a line, control a terminal or reorder the output.
func EscapeControl(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControlRune) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isControlRune(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isControlRune(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
