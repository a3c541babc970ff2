package query

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// These limits prevent a stack overflow in the parsers and the evaluator, which are recursive.
const (
	maxLength  = 16 << 10
	maxNesting = 64
)

// scanner is the state that the CSS and XPath parsers share. On an error, they panic with a syntaxError.
type scanner struct {
	source     string
	offset     int
	depth      int
	namespaces map[string]string
	query      Query
}

type syntaxError struct{ error }

// compile calls parse, which must consume the whole source.
func (s *scanner) compile(parse func() *expr) (q *Query, err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case syntaxError:
			err = recovered.error
		default:
			panic(recovered)
		}
	}()
	if len(s.source) > maxLength {
		s.fail("the selector is longer than %d bytes", maxLength)
	}
	s.query.root = parse()
	s.skipSpace()
	if s.remaining() != "" {
		s.failExpected("the end")
	}
	return &s.query, nil
}

func (s *scanner) fail(format string, args ...any) {
	panic(syntaxError{fmt.Errorf(format, args...)})
}

func (s *scanner) failExpected(description string) {
	if s.remaining() == "" {
		s.fail("expected %s at the end", description)
	}
	s.fail("expected %s at %.20q (character %d)", description, s.remaining(),
		utf8.RuneCountInString(s.source[:s.offset])+1)
}

// enterBrackets increments the nesting depth, and returns a function that decrements it.
func (s *scanner) enterBrackets() func() {
	s.depth++
	if s.depth > maxNesting {
		s.fail("brackets are nested more than %d deep", maxNesting)
	}
	return func() { s.depth-- }
}

func (s *scanner) remaining() string { return s.source[s.offset:] }

func (s *scanner) hasPrefix(text string) bool { return strings.HasPrefix(s.remaining(), text) }

// skipSpace skips white space, and reports whether there was any.
func (s *scanner) skipSpace() bool {
	return s.consumeWhile(func(r rune) bool { return strings.ContainsRune(whitespace+"\f", r) }) != ""
}

func (s *scanner) consumeWhile(accept func(rune) bool) string {
	rest := s.remaining()
	consumed := rest[:len(rest)-len(strings.TrimLeftFunc(rest, accept))]
	s.offset += len(consumed)
	return consumed
}

// consume advances past text if it comes next, and reports whether it did.
func (s *scanner) consume(text string) bool {
	found := s.hasPrefix(text)
	if found {
		s.offset += len(text)
	}
	return found
}

// consumeToken skips white space and then calls consume.
func (s *scanner) consumeToken(text string) bool {
	s.skipSpace()
	return s.consume(text)
}

func (s *scanner) requireToken(text string) {
	if !s.consumeToken(text) {
		s.failExpected(fmt.Sprintf("%q", text))
	}
}
