package prefilter

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/internal/asciifold"
)

// This file finds the boundaries of tokens, which must be the same as those of html.Tokenizer.

const whitespace = " \t\r\n\f"

// byteSet is a lookup table, which is faster than a chain of comparisons.
type byteSet [256]bool

func newByteSet(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

var (
	spaces         = newByteSet(whitespace)
	attrSeparators = newByteSet(whitespace + "/")
	tagNameEnds    = newByteSet(whitespace + "/>")
	attrNameEnds   = newByteSet(whitespace + "/>=")
	bareValueEnds  = newByteSet(whitespace + ">")
)

// findMember returns the first offset from start of a byte in the set, or len(text).
func (set *byteSet) findMember(text []byte, start int) int {
	for start < len(text) && !set[text[start]] {
		start++
	}
	return start
}

// skipMembers returns the first offset from start of a byte that is not in the set, or len(text).
func (set *byteSet) skipMembers(text []byte, start int) int {
	for start < len(text) && set[text[start]] {
		start++
	}
	return start
}

// findByte returns the first offset from start of c, or len(text).
func findByte(text []byte, start int, c byte) int {
	if i := bytes.IndexByte(text[start:], c); i >= 0 {
		return start + i
	}
	return len(text)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// span is a range of offsets in the source.
type span struct{ start, end int }

type attribute struct{ name, value span }

func (p *pass) getBytes(s span) []byte { return p.source[s.start:s.end] }

// findNextToken returns the offset of the next < that starts a tag, comment or doctype, or len(text).
func findNextToken(text []byte, offset int) int {
	for ; offset < len(text); offset++ {
		if text[offset] != '<' {
			offset = findByte(text, offset, '<')
		}
		if offset+1 < len(text) {
			if c := text[offset+1]; isLetter(c) || c == '/' || c == '!' || c == '?' {
				return offset
			}
		}
	}
	return len(text)
}

// readToken reads and handles the token at tokenStart, and sets tokenEnd.
func (p *pass) readToken() {
	text := p.source[p.tokenStart:]
	switch {
	case isLetter(text[1]):
		if t := p.readTag(p.tokenStart + len("<")); t != nil {
			p.handleStartTag(t)
		}
	case text[1] == '/' && len(text) > 2 && isLetter(text[2]):
		if t := p.readEndTag(); t != nil {
			p.handleEndTag(t)
		}
	case bytes.HasPrefix(text, []byte("<!--")):
		p.endTokenAt(findCommentEnd(p.source, p.tokenStart+len("<!--")))
	case p.top().category&foreign != 0 && bytes.HasPrefix(text, []byte("<![CDATA[")):
		p.readCDATA()
	default:
		p.endTokenAt(findByte(p.source, p.tokenStart, '>'))
		if !p.pastDoctype && asciifold.HasPrefix(text, "<!doctype") {
			p.doctype, p.pastDoctype = p.source[p.tokenStart:p.tokenEnd], true
		}
	}
}

// endTokenAt takes the offset of the token's last byte, or len(source) if the token is unterminated.
func (p *pass) endTokenAt(last int) {
	p.tokenEnd = last + 1
	if last >= len(p.source) {
		p.tokenEnd = len(p.source)
		p.reject("unterminated token")
	}
}

func (p *pass) readEndTag() *tag {
	nameStart := p.tokenStart + len("</")
	if t := p.top().tag; t != nil {
		// Most end tags are exactly that of the innermost open element.
		nameEnd := nameStart + len(t.name)
		if nameEnd < len(p.source) && p.source[nameEnd] == '>' && string(p.source[nameStart:nameEnd]) == t.name {
			p.tokenEnd = nameEnd + 1
			return t
		}
	}
	return p.readTag(nameStart)
}

// readTag reads a name, and the attributes after it into attrs. It returns nil if the tag is unterminated.
func (p *pass) readTag(nameStart int) *tag {
	text, attrs, nameLengths := p.source, p.attrs[:0], uint64(0)
	nameEnd := tagNameEnds.findMember(text, nameStart)
	offset := attrSeparators.skipMembers(text, nameEnd)
	for offset < len(text) && text[offset] != '>' {
		name := span{offset, attrNameEnds.findMember(text, offset+1)}
		value := span{name.end, name.end}
		offset = spaces.skipMembers(text, name.end)
		if offset < len(text) && text[offset] == '=' {
			offset = spaces.skipMembers(text, offset+1)
			if offset < len(text) && (text[offset] == '"' || text[offset] == '\'') {
				value = span{offset + 1, findByte(text, offset+1, text[offset])}
				offset = value.end + 1
			} else {
				value = span{offset, bareValueEnds.findMember(text, offset)}
				offset = value.end
			}
		}
		attrs = append(attrs, attribute{name, value})
		nameLengths |= 1 << (uint(name.end-name.start) % 64)
		offset = attrSeparators.skipMembers(text, offset)
	}
	p.attrs, p.attrNameLengths = attrs, nameLengths
	p.endTokenAt(offset)
	if offset >= len(text) {
		return nil
	}
	return p.tags.lookup(text[nameStart:nameEnd])
}

// endsInSlash reports whether the current tag ends in "/>".
func (p *pass) endsInSlash() bool { return p.source[p.tokenEnd-len("/>")] == '/' }

// mayHaveAttr is a faster test than findAttr, which is false for most attributes that the current tag lacks.
func (p *pass) mayHaveAttr(name string) bool { return p.attrNameLengths&(1<<(len(name)%64)) != 0 }

// findAttr returns the value of the current tag's first attribute with the lower-case name.
func (p *pass) findAttr(name string) (value span, found bool) {
	for i := range p.attrs {
		a := &p.attrs[i]
		if a.name.end-a.name.start == len(name) && asciifold.HasPrefix(p.getBytes(a.name), name) {
			return a.value, true
		}
	}
	return span{}, false
}

func (p *pass) hasAttr(name string) bool {
	_, found := p.findAttr(name)
	return found
}

// decodeAttrValue replaces character references, line endings and NUL as the parser does.
func decodeAttrValue(value string) string {
	if strings.IndexByte(value, '\r') < 0 && strings.IndexByte(value, 0) < 0 {
		if strings.IndexByte(value, '&') < 0 {
			return value
		}
		if strings.Count(value, "&") == strings.Count(value, "&amp;") {
			return strings.ReplaceAll(value, "&amp;", "&")
		}
		if html.UnescapeString(value) == value {
			return value
		}
	}
	tokens := html.NewTokenizer(strings.NewReader(`<a b="` + strings.ReplaceAll(value, `"`, "&#34;") + `">`))
	tokens.Next()
	_, decoded, _ := tokens.TagAttr()
	return string(decoded)
}

// findCommentEnd returns the offset of the > that ends a comment whose text begins at start, or len(text).
func findCommentEnd(text []byte, start int) int {
	for end := start; ; end++ {
		end = findByte(text, end, '>')
		content := text[start:end]
		if end == len(text) || len(content) == 0 || string(content) == "-" ||
			bytes.HasSuffix(content, []byte("--")) || bytes.HasSuffix(content, []byte("--!")) {
			return end
		}
	}
}

func (p *pass) readCDATA() {
	length := bytes.Index(p.source[p.tokenStart:], []byte("]]>"))
	if length < 0 || p.hasPendingFormatting() {
		p.reject("CDATA section that is unterminated or reopens formatting elements")
		return
	}
	p.tokenEnd = p.tokenStart + length + len("]]>")
	p.requireRepair() // Repair does not recognize the section.
}

// skipRawText makes the end tag of a raw text element the current token, which must be its start tag t.
func (p *pass) skipRawText(t *tag) {
	if p.endsInSlash() {
		p.requireRepair()
	}
	end, hasComment := findRawTextEnd(p.source, p.tokenEnd, t.name)
	if hasComment && t.name == "script" && asciifold.Index(p.source[p.tokenEnd:end], "<script") >= 0 {
		// After "<!--" and "<script", the next end tag may be part of the text.
		tokens := html.NewTokenizer(bytes.NewReader(p.source[p.tokenStart:]))
		tokens.Next()
		tokens.Next()
		end = p.tokenEnd + len(tokens.Raw())
	}
	p.tokenStart = end
	if end == len(p.source) {
		p.endTokenAt(end)
		return
	}
	p.readEndTag()
}

// findRawTextEnd returns the offset of the next end tag for name, or len(text), and whether a "<!--" precedes it.
func findRawTextEnd(text []byte, offset int, name string) (end int, hasComment bool) {
	for ; ; offset++ {
		offset = findByte(text, offset, '<')
		nameEnd := offset + len("</") + len(name)
		switch {
		case nameEnd >= len(text):
			return len(text), hasComment
		case text[offset+1] == '/' && tagNameEnds[text[nameEnd]] && asciifold.HasPrefix(text[offset+2:], name):
			return offset, hasComment
		case text[offset+1] == '!':
			hasComment = hasComment || bytes.HasPrefix(text[offset:], []byte("<!--"))
		}
	}
}
