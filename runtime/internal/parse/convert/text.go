package convert

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// normalizeText converts the digits of every script, full-width forms, spaces and hyphens to ASCII, and removes
// invisible characters. U+2212 MINUS SIGN is preserved, because it cannot be a dash.
func normalizeText(text string) string {
	if isASCII(text) {
		return strings.TrimSpace(text)
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case '！' <= r && r <= '～':
			return r - '！' + '!'
		case unicode.IsDigit(r):
			zero := r
			for unicode.IsDigit(zero - 1) { // every script's digits run from 0 to 9
				zero--
			}
			return '0' + (r-zero)%10
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Pd, r):
			return '-'
		case strings.ContainsRune("’‘ʼ´٬", r):
			return '\''
		}
		return r
	}, text))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// countLeadingDigits counts the digits that text starts with.
func countLeadingDigits(text string) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// leadingWord returns the letters that text starts with.
func leadingWord(text string) string {
	for i, r := range text {
		if !isLetter(r) {
			return text[:i]
		}
	}
	return text
}

// trailingWord returns the letters that text ends with.
func trailingWord(text string) string {
	return text[len(strings.TrimRightFunc(text, isLetter)):]
}

// isWordIn reports whether word is in list, which has a space before and after each entry.
func isWordIn(word, list string) bool {
	// The first Contains does not allocate, and nearly always fails.
	return word != "" && strings.Contains(list, word) && strings.Contains(list, " "+word+" ")
}
