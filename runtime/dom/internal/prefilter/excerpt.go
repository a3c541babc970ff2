package prefilter

import (
	"bytes"

	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// The excerpt has no attributes and no script text where they cannot affect the structure of the tree, because reading
// them is most of the parser's work. completeChildren adds them to the tree afterwards.

// writtenElement is an element of the excerpt, with what completeChildren must do for it.
type writtenElement struct {
	index      int // in pass.elements
	lacksAttrs bool
	lacksText  bool
	isOpaque   bool // its content is unchanged, and its descendants have no writtenElement
}

// writeExcerpt sets excerpt and written.
func (p *pass) writeExcerpt() {
	p.excerpt = append(p.excerpt[:0], p.doctype...)
	p.written = p.written[:0]
	p.writeChildren(0)
}

// writeChildren writes the kept children of the element at parentIndex, and the siblings that they need.
func (p *pass) writeChildren(parentIndex int) {
	end := p.elements[parentIndex].next
	siblingsEnd := 0 // all children before this index are needed
	for i := parentIndex + 1; i < end; i = p.elements[i].next {
		switch child := &p.elements[i]; {
		case child.isKept && child.needs&query.NeedsAllSiblings != 0:
			siblingsEnd = end
		case child.isKept && child.needs&query.NeedsEarlierSiblings != 0:
			siblingsEnd = max(siblingsEnd, i)
		}
	}
	followsImage := false
	for i := parentIndex + 1; i < end; i = p.elements[i].next {
		child := &p.elements[i]
		if followsImage && child.tag.atom == atom.Noscript { // It may have the real source of a lazy image.
			child.needs |= query.NeedsContent
		}
		if child.isKept || i < siblingsEnd || followsImage {
			p.writeElement(i)
		}
		followsImage = child.isKept && child.needs&query.NeedsContent != 0 &&
			(child.tag.atom == atom.Img || child.tag.atom == atom.Picture)
	}
}

func (p *pass) writeElement(index int) {
	e := &p.elements[index]
	p.writeStartTag(index, e.needs&(query.NeedsAttrs|query.NeedsContent) != 0)
	switch {
	case e.hasNoEndTag:
		return
	case e.needs&query.NeedsContent != 0:
		p.writeContent(index)
		p.writeUnclosedEndTags(e)
	case e.isKept && !e.isOpaque:
		p.writeChildren(index)
	}
	p.writeEndTag(e)
}

func (p *pass) writeStartTag(index int, needsAttrs bool) {
	e := &p.elements[index]
	needsAttrs = needsAttrs || e.tag.category&structural != 0
	hasAttrs := e.tagEnd-e.start > len("<>")+len(e.tag.name)
	// The parser adjusts, merges or reads the attributes of these elements.
	isParsed := e.isForeign || e.tag.category&(structural|template) != 0
	p.written = append(p.written, writtenElement{index: index, lacksAttrs: needsAttrs && hasAttrs && !isParsed})
	switch {
	case needsAttrs && hasAttrs && isParsed:
		p.excerpt = append(p.excerpt, p.source[e.start:e.tagEnd]...)
	case e.hasNoEndTag && e.isForeign:
		p.writeTag("<", e.tag, "/>")
	default:
		p.writeTag("<", e.tag, ">")
	}
	for _, repeated := range p.repeatedTags {
		if repeated.tag == e.tag {
			p.excerpt = append(p.excerpt, p.getBytes(repeated.span)...)
		}
	}
}

// writeContent writes the whole content of the element whose start tag was just written.
func (p *pass) writeContent(index int) {
	e, written := &p.elements[index], &p.written[len(p.written)-1]
	content := p.source[e.tagEnd:e.end]
	switch {
	case e.isOpaque:
		written.isOpaque = true
		p.excerpt = append(p.excerpt, content...)
	case !e.isForeign && (e.tag.atom == atom.Script || e.tag.atom == atom.Style) && isLiteralText(content):
		written.lacksText = true
	default:
		offset := e.tagEnd
		for i := index + 1; i < e.next; i = p.elements[i].next {
			child := &p.elements[i]
			p.excerpt = append(p.excerpt, p.source[offset:child.start]...)
			p.writeNestedElement(i)
			offset = child.end
		}
		p.excerpt = append(p.excerpt, p.source[offset:e.end]...)
	}
}

// writeNestedElement writes an element inside content, up to the token that closes it.
func (p *pass) writeNestedElement(index int) {
	if e := &p.elements[index]; e.tagEnd > e.start {
		p.writeStartTag(index, true)
	} else { // The parser implies it again.
		p.written = append(p.written, writtenElement{index: index})
	}
	p.writeContent(index)
}

// isLiteralText reports whether the parser leaves raw text unchanged, and creates a node for it.
func isLiteralText(text []byte) bool {
	return len(text) > 0 && bytes.IndexByte(text, '\r') < 0 && bytes.IndexByte(text, 0) < 0
}

// writeUnclosedEndTags closes the descendants of e that its content leaves open.
func (p *pass) writeUnclosedEndTags(e *element) {
	if e.unclosedChild != 0 {
		child := &p.elements[e.unclosedChild]
		p.writeUnclosedEndTags(child)
		p.writeEndTag(child)
	}
}

func (p *pass) writeEndTag(e *element) {
	if e.end < len(p.source) {
		p.writeTag("</", e.tag, ">")
	}
}

func (p *pass) writeTag(prefix string, t *tag, suffix string) {
	p.excerpt = append(append(append(p.excerpt, prefix...), t.name...), suffix...)
}
