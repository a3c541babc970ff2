package parser

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/net/html"
)

// A document's declared entities may expand to baseExpansionLimit bytes plus ten times the bytes read so far.
const (
	baseExpansionLimit = 1 << 20
	maxEntityDepth     = 16
)

// entityExpander expands character references, HTML's named entities, and the entities that a document declares.
// External entities are never fetched.
type entityExpander struct {
	declared      map[string][]byte
	expandedBytes int64
	entityDepth   int
}

func (e *entityExpander) declareEntity(declaration []byte) {
	rest, isEntity := bytes.CutPrefix(declaration, []byte("ENTITY"))
	name, rest := cutXMLName(skipXMLSpace(rest))
	rest = skipXMLSpace(rest)
	if !isEntity || len(rest) == 0 || rest[0] != '"' && rest[0] != '\'' {
		return
	}
	if e.declared == nil {
		e.declared = map[string][]byte{}
	}
	value, _ := cutXMLValue(rest)
	e.declared[string(name)] = bytes.Clone(value)
}

// appendText appends text with its references expanded. An & that does not start a reference is kept.
func (e *entityExpander) appendText(out, text []byte, offset int64) (_ []byte, err error) {
	for {
		amp := bytes.IndexByte(text, '&')
		if amp < 0 {
			return appendNormalized(out, text), nil
		}
		out, text = appendNormalized(out, text[:amp]), text[amp:]
		end := bytes.IndexByte(text[:min(len(text), 64)], ';')
		if end < 0 || bytes.ContainsAny(text[1:end], "&= \n") {
			out, text = append(out, '&'), text[1:]
			continue
		}
		out, err = e.appendReference(out, text[:end+1], offset)
		if err != nil {
			return nil, err
		}
		text = text[end+1:]
	}
}

func (e *entityExpander) appendReference(out, reference []byte, offset int64) ([]byte, error) {
	name := reference[1 : len(reference)-1]
	switch string(name) {
	case "amp":
		return append(out, '&'), nil
	case "lt":
		return append(out, '<'), nil
	case "gt":
		return append(out, '>'), nil
	}
	if value, declared := e.declared[string(name)]; declared {
		e.expandedBytes += int64(len(value)) + 1
		if e.expandedBytes > baseExpansionLimit+10*offset || e.entityDepth == maxEntityDepth {
			return nil, fmt.Errorf("XML: the entity %s expands past the limit "+
				"(%d levels; 1 MiB and ten times the document)", reference, maxEntityDepth)
		}
		e.entityDepth++
		defer func() { e.entityDepth-- }()
		return e.appendText(out, value, offset)
	}
	// UnescapeString expands a known prefix of an unknown name, as in &copyright;, and leaves the rest.
	text := html.UnescapeString(string(reference))
	if len(text) > 1 && strings.HasSuffix(text, ";") {
		return append(out, reference...), nil
	}
	return appendNormalized(out, []byte(text)), nil
}

// appendNormalized appends text with its line endings converted to \n, and without the control characters that XML
// forbids.
func appendNormalized(out, text []byte) []byte {
	start := 0
	for i, c := range text {
		if c >= ' ' || c == '\n' || c == '\t' {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		if c == '\v' || c == '\f' || c == '\r' && (start == len(text) || text[start] != '\n') {
			out = append(out, '\n')
		}
	}
	return append(out, text[start:]...)
}
