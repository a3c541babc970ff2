package jsonv

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/theory/jsonpath/spec"
)

// AnyChild is the key of a [Projection] that applies to every member and element. It must be the only key.
const AnyChild = "*"

// Projection lists the members of an object that a page reads, each with the projection of its value. A nil Projection
// keeps the whole value. An array keeps every element, and passes on its projection unless that has [AnyChild].
type Projection map[string]Projection

// Steps returns the keys of a [Projection] that lead to the matches of the query. If isExact is false, they lead only
// to the value at which a filter, a descendant segment or a union starts to read.
func (p *Path) Steps() (keys []string, isExact bool) {
	if slices.ContainsFunc(p.segments, segment.usesRoot) {
		return nil, false
	}
	for _, s := range p.segments {
		name, isName := s.selectors[0].Selector.(spec.Name)
		switch {
		case s.descendant || len(s.selectors) > 1 || s.selectors[0].filter != nil || name == AnyChild:
			return keys, false
		case isName:
			keys = append(keys, string(name))
		default:
			keys = append(keys, AnyChild)
		}
	}
	return keys, true
}

// Parse returns the part of the JSON in data that the projection keeps, and validates the rest without allocating for
// it. The result does not refer to data. If ok is false, use [ParseLoose], which accepts more and explains its errors.
func (projection Projection) Parse(data []byte) (v Value, ok bool) {
	p := &parser{text: unsafe.String(unsafe.SliceData(data), len(data)), allowsControlChars: true, copiesText: true}
	v = p.parseValue(newMemberFilter(projection), 0)
	p.peek() // skips white space
	if p.err != nil || p.pos < len(p.text) {
		return Value{}, false
	}
	return v, true
}

// memberFilter is a Projection for the parser, which searches a short list faster than it hashes a name.
// A nil memberFilter keeps the whole value.
type memberFilter struct {
	names   []string
	filters []*memberFilter // by the index in names
}

func newMemberFilter(projection Projection) *memberFilter {
	if projection == nil {
		return nil
	}
	f := &memberFilter{make([]string, 0, len(projection)), make([]*memberFilter, 0, len(projection))}
	for name, child := range projection {
		f.names, f.filters = append(f.names, name), append(f.filters, newMemberFilter(child))
	}
	return f
}

func (f *memberFilter) keepsAnyChild() bool { return len(f.names) == 1 && f.names[0] == AnyChild }

// findMember returns the filter of the member called name, of an object whose members are at depth.
func (f *memberFilter) findMember(name string, depth int) (forValue *memberFilter, isKept bool) {
	switch {
	case f == nil:
		return nil, true
	case f.keepsAnyChild():
		return f.filters[0], true
	}
	if i := slices.Index(f.names, name); i >= 0 {
		return f.filters[i], true
	}
	return nil, depth == 1 && slices.Contains(errorMemberNames, name) // HasContainer reads those
}

// findElement returns the filter of each element of an array.
func (f *memberFilter) findElement() *memberFilter {
	if f != nil && f.keepsAnyChild() {
		return f.filters[0]
	}
	return f
}

// textChunkSize is the size of the chunks that the kept text is copied to.
const textChunkSize = 4096

// retainText returns text, which may be part of p.text, in memory that outlives the parse.
func (p *parser) retainText(text string) string {
	if p.copiesText {
		return p.copyText(text)
	}
	return text
}

func (p *parser) copyText(text string) string {
	if len(text) > textChunkSize/4 {
		return strings.Clone(text)
	}
	if p.textChunk.Cap()-p.textChunk.Len() < len(text) {
		p.textChunk.Reset()
		p.textChunk.Grow(min(len(p.text), textChunkSize))
	}
	p.textChunk.WriteString(text)
	return p.textChunk.String()[p.textChunk.Len()-len(text):]
}
