package jsonv

import (
	"bufio"
	"bytes"
	"io"

	"github.com/spidergen/spidergen/runtime/internal/parse/recordio"
)

// scanner finds where the values of a stream end, without parsing them. It knows JavaScript's quotes and comments,
// so that a large document may have everything that ParseLoose accepts in a small one.
type scanner struct {
	limited  *recordio.LimitedReader
	reader   *bufio.Reader
	offset   int64
	isAtRoot bool   // the value is the document, so no delimiter follows it
	text     []byte // reused for each value
}

func newScanner(r io.Reader) scanner {
	limited := &recordio.LimitedReader{Source: r}
	return scanner{limited: limited, reader: recordio.NewBufferedReader(limited), isAtRoot: true}
}

// discard skips bytes that are buffered.
func (s *scanner) discard(count int) {
	_, _ = s.reader.Discard(count)
	s.offset += int64(count)
}

// peek skips white space and comments, and returns the next byte.
func (s *scanner) peek() (byte, error) {
	for {
		s.limited.StartRecord()
		next, err := s.reader.Peek(1)
		switch {
		case err != nil:
			return 0, err
		case next[0] == ' ' || next[0] == '\n' || next[0] == '\r' || next[0] == '\t':
			s.discard(1)
		case next[0] != '/':
			return next[0], nil
		case !s.skipComment():
			return '/', nil
		}
	}
}

// skipComment reports whether the stream was at a comment. The next read reports an error inside it.
func (s *scanner) skipComment() bool {
	opening, _ := s.reader.Peek(2)
	closing := map[string]string{"//": "\n", "/*": "*/"}[string(opening)]
	if closing == "" {
		return false
	}
	s.discard(2)
	for {
		next, err := s.reader.Peek(len(closing))
		if err != nil || string(next) == closing {
			s.discard(len(next))
			return true
		}
		s.discard(1)
	}
}

// nesting is the position of a scan inside a value.
type nesting struct {
	depth     int
	quote     byte // 0 outside a string
	isEscaped bool
}

// findStop advances over chunk. It returns the index of the first slash outside a string, or of the delimiter after
// the value, or else len(chunk).
func (n *nesting) findStop(chunk []byte) int {
	for i, c := range chunk {
		switch {
		case n.isEscaped:
			n.isEscaped = false
		case c == n.quote && c != 0:
			n.quote = 0
		case n.quote != 0:
			n.isEscaped = c == '\\'
		case c == '"' || c == '\'' || c == '`':
			n.quote = c
		case c == '{' || c == '[' || c == '(':
			n.depth++
			if n.depth > maxDepth {
				return i
			}
		case c == '/', n.depth == 0 && (c == ',' || c == ':' || c == '}' || c == ']'):
			return i
		case c == '}' || c == ']' || c == ')':
			n.depth--
		}
	}
	return len(chunk)
}

// scanValue reads up to the delimiter after a value or a member's name. If keepsText is set, it returns the text, which
// is valid until the next call. Otherwise the value can have any size.
func (s *scanner) scanValue(keepsText bool) ([]byte, error) {
	s.text = s.text[:0]
	s.limited.StartRecord()
	var position nesting
	for {
		_, err := s.reader.Peek(1)
		if err == io.EOF && s.isAtRoot && position == (nesting{}) {
			return s.text, nil
		} else if err != nil {
			return nil, err
		}
		chunk, _ := s.reader.Peek(s.reader.Buffered())
		length := position.findStop(chunk)
		isAtSlash, isAtDelimiter := length < len(chunk) && chunk[length] == '/', length < len(chunk)
		if keepsText {
			s.text = append(s.text, chunk[:length]...)
		} else {
			s.limited.StartRecord()
		}
		s.discard(length)
		switch {
		case position.depth > maxDepth:
			return nil, errTooDeep
		case isAtSlash && !s.skipComment():
			s.text = append(s.text, '/')
			s.discard(1)
		case isAtDelimiter && !isAtSlash:
			return bytes.TrimSpace(s.text), nil
		}
	}
}
