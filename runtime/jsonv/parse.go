package jsonv

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/value"
)

// maxDepth is the nesting limit for arrays and objects.
const maxDepth = 1000

const byteOrderMark = "\uFEFF"

var (
	errTruncated = errors.New("the JSON is truncated: it ends inside a value")
	errTooDeep   = fmt.Errorf("the JSON is nested deeper than the limit of %d levels", maxDepth)
)

// Parse reads one JSON value, after an optional byte order mark. The strings of the result share
// text's memory.
func Parse(text string) (Value, error) {
	return new(parser).parse(text)
}

// parser collects the children of open containers on two stacks, and copies those of each closed container to a
// slab, so that a document needs few allocations however many containers it has.
type parser struct {
	text     string
	pos      int
	err      error
	elements stack[Value]
	members  stack[Member]

	// allowsControlChars accepts unescaped line breaks and tabs in strings, which templates often emit.
	allowsControlChars bool
	// copiesText makes the result independent of the memory of text.
	copiesText bool
	textChunk  strings.Builder
}

type stack[T any] struct {
	pending []T
	slab    []T
}

// pop moves the entries from index start to the slab and returns them. A new slab has at least slabSize entries.
func (s *stack[T]) pop(start, slabSize int) []T {
	children := s.pending[start:]
	s.pending = s.pending[:start]
	if len(children) > len(s.slab) {
		s.slab = make([]T, max(len(children), slabSize))
	}
	stored := s.slab[:len(children):len(children)]
	s.slab = s.slab[len(children):]
	copy(stored, children)
	return stored
}

func (p *parser) slabSize() int { return min((len(p.text)-p.pos)/32, 512) }

func (p *parser) parse(text string) (Value, error) {
	p.text, p.pos, p.err = strings.TrimPrefix(text, byteOrderMark), 0, nil
	p.peek() // skips white space
	if p.pos == len(p.text) {
		return Value{}, errors.New("not JSON: the text is empty")
	}
	v := p.parseValue(nil, 0)
	p.peek()
	if p.pos < len(p.text) {
		p.fail("the end of the input")
	}
	if p.err != nil {
		return Value{}, p.err
	}
	return v, nil
}

// fail records the first error and jumps to the end, which stops every loop.
func (p *parser) fail(expected string) {
	switch {
	case p.err != nil:
	case p.pos >= len(p.text):
		p.err = errTruncated
	default:
		p.err = fmt.Errorf("not JSON: expected %s at byte %d, found %s", expected, p.pos, value.Quote(p.text[p.pos:]))
	}
	p.pos = len(p.text)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) consume(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) parseValue(filter *memberFilter, depth int) Value {
	switch c := p.peek(); c {
	case '"':
		return String(p.retainText(p.parseString()))
	case '{', '[':
		if depth == maxDepth {
			p.err, p.pos = errTooDeep, len(p.text)
			return Value{}
		}
		p.pos++
		if c == '{' {
			return p.parseObject(filter, depth+1)
		}
		return p.parseArray(filter.findElement(), depth+1)
	case 't':
		return p.parseKeyword("true", Bool(true))
	case 'f':
		return p.parseKeyword("false", Bool(false))
	case 'n':
		return p.parseKeyword("null", Value{})
	}
	start := p.pos
	end, ok := scanNumber(p.text, start)
	p.pos = end
	if !ok {
		p.fail("a value")
	}
	return packText(NumberKind, p.retainText(p.text[start:end]))
}

func (p *parser) parseKeyword(keyword string, v Value) Value {
	if !strings.HasPrefix(p.text[p.pos:], keyword) {
		p.fail("a value")
		return Value{}
	}
	p.pos += len(keyword)
	return v
}

func (p *parser) parseArray(forElement *memberFilter, depth int) Value {
	if p.consume(']') {
		return wrapElements(nil)
	}
	start := len(p.elements.pending)
	for more := true; more; more = p.consume(',') {
		element := p.parseValue(forElement, depth)
		p.elements.pending = append(p.elements.pending, element)
	}
	if !p.consume(']') {
		p.fail("a comma or ]")
	}
	return wrapElements(p.elements.pop(start, p.slabSize()))
}

func (p *parser) parseObject(filter *memberFilter, depth int) Value {
	if p.consume('}') {
		return wrapMembers(nil)
	}
	start := len(p.members.pending)
	for more := true; more; more = p.consume(',') {
		if p.peek() != '"' {
			p.fail("a name in double quotes")
			break
		}
		name := p.parseString()
		if !p.consume(':') {
			p.fail("a colon")
		}
		if forValue, isKept := filter.findMember(name, depth); isKept {
			member := Member{p.retainText(name), p.parseValue(forValue, depth)}
			p.members.pending = append(p.members.pending, member)
		} else if end := skipValue(p.text, p.pos, depth); end != invalidIndex {
			p.pos = end
		} else {
			p.fail("a value")
		}
	}
	if !p.consume('}') {
		p.fail("a comma or }")
	}
	return wrapMembers(p.members.pop(start, p.slabSize()))
}

// scanNumber returns the end of the number that starts at index i or, if it is invalid, the index of the error.
func scanNumber(text string, i int) (end int, ok bool) {
	isAt := func(a, b byte) bool { return i < len(text) && (text[i] == a || text[i] == b) }
	skipDigits := func() bool {
		start := i
		for i < len(text) && text[i]-'0' <= 9 {
			i++
		}
		return i > start
	}
	if isAt('-', '-') {
		i++
	}
	if isAt('0', '0') {
		i++
	} else if !skipDigits() {
		return i, false
	}
	if isAt('.', '.') {
		i++
		if !skipDigits() {
			return i, false
		}
	}
	if isAt('e', 'E') {
		i++
		if isAt('+', '-') {
			i++
		}
		ok = skipDigits()
		return i, ok
	}
	return i, true
}

// nonASCIIBit is set in every byte of a multi-byte character.
const nonASCIIBit = 0x80

// findSpecialByte returns the index, from i on, of the first quote, backslash, control character or byte that
// has stopBit set. It tests eight bytes at a time.
func findSpecialByte(text string, i int, stopBit byte) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		found := ((word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) &^ word & highBits
		found |= word & (ones * uint64(stopBit))
		if found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' && text[i]&stopBit == 0 {
		i++
	}
	return i
}

func (p *parser) parseString() string {
	start := p.pos + 1
	p.pos = findSpecialByte(p.text, start, 0)
	if p.pos < len(p.text) && p.text[p.pos] == '"' {
		p.pos++
		return p.text[start : p.pos-1]
	}
	var scratch [256]byte
	out := append(scratch[:0], p.text[start:p.pos]...)
	for p.pos < len(p.text) {
		switch c := p.text[p.pos]; {
		case c == '"':
			p.pos++
			return string(out)
		case c == '\\':
			out = utf8.AppendRune(out, p.parseEscape())
		case p.allowsControlChars:
			out = append(out, c)
			p.pos++
		default:
			p.fail("an escape for the control character")
		}
		start, p.pos = p.pos, findSpecialByte(p.text, p.pos, 0)
		out = append(out, p.text[start:p.pos]...)
	}
	p.fail("a closing quote")
	return ""
}

func (p *parser) parseEscape() rune {
	r, size := decodeEscape(p.text[p.pos:])
	p.pos += size
	if size == 0 {
		p.fail("a valid escape")
	}
	return r
}

// decodeEscape decodes the escape sequence at the start of text. size is 0 if it is invalid.
func decodeEscape(text string) (r rune, size int) {
	if len(text) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	return decodeUnicodeEscape(text)
}

// decodeUnicodeEscape decodes \uXXXX, or a surrogate pair, at the start of text. size is 0 if there is none.
func decodeUnicodeEscape(text string) (r rune, size int) {
	parseCodeUnit := func(text string) rune {
		if len(text) >= 6 && text[:2] == `\u` {
			if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	r = parseCodeUnit(text)
	if r < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, parseCodeUnit(text[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}
