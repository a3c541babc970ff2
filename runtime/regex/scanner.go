package regex

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	endOfInput = -1 // returned by readRune at the end of the input

	digits      = "0123456789"
	octalDigits = "01234567"
	hexDigits   = "0123456789abcdefABCDEF"
)

// scanner reads a pattern or a replacement.
type scanner struct{ rest string }

func (s *scanner) readRune() rune {
	if s.rest == "" {
		return endOfInput
	}
	r, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
	return r
}

func (s *scanner) consume(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

// consumeAnyOf consumes up to limit characters that are in set.
func (s *scanner) consumeAnyOf(set string, limit int) string {
	n := 0
	for n < min(limit, len(s.rest)) && strings.IndexByte(set, s.rest[n]) >= 0 {
		n++
	}
	consumed := s.rest[:n]
	s.rest = s.rest[n:]
	return consumed
}

// parseOctal consumes the digits after a backslash if they are an octal escape and not a group number: they start with
// zero, or there are three.
func (s *scanner) parseOctal() (rune, bool) {
	lookahead := *s
	number := lookahead.consumeAnyOf(octalDigits, 3)
	code, err := strconv.ParseUint(number, 8, 8)
	if err != nil || len(number) < 3 && number[0] != '0' {
		return 0, false
	}
	*s = lookahead
	return rune(code), true
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
