package prefilter

import (
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// This file applies the effect of each token on the stack of open elements, as the parser's "in body" mode does.

// ignoresText reports whether text would leave the stack unchanged.
func (p *pass) ignoresText() bool {
	return p.inBody && p.top().atom != atom.Colgroup && !p.hasPendingFormatting()
}

func (p *pass) handleText(start, end int) {
	top := p.top()
	firstWord := spaces.skipMembers(p.source[:end], start)
	skipsWhitespace := p.isBeforeBody() || top.category&(table|tablePart) != 0 && top.category&cell == 0
	switch {
	case skipsWhitespace && firstWord == end:
	case skipsWhitespace && p.source[firstWord] == '&', top.atom == atom.Colgroup:
		p.reject("text in a colgroup, or a character reference where white space is special")
	case findByte(p.source[:end], start, 0) < end:
		p.reject("NUL in text that may open an element")
	case p.isBeforeBody():
		p.tokenStart = start
		p.openHead()
		p.popElements(bodyDepth + 1) // A noscript does not take the leading white space, as the head does.
		p.tokenStart = firstWord
		p.openBody(true)
		p.tokenStart = end
	case p.inForeignContent() || !p.hasPendingFormatting():
	case top.atom == atom.Pre || top.atom == atom.Listing:
		p.reject("text that may be a leading line break reopens formatting elements")
	default:
		p.reopenFormatting()
	}
}

func (p *pass) handleStartTag(t *tag) {
	if p.inForeignContent() && p.handleForeignStartTag(t) {
		return
	}
	switch {
	case t.category&unsupported != 0:
		p.reject("unsupported element " + t.name)
	case p.isBeforeBody() && p.handleStartTagBeforeBody(t):
	case t.category&tablePart != 0:
		p.handleTablePart(t)
	case p.top().path&tableStructure != 0 && p.handleStartTagInTable(t):
	default:
		p.handleStartTagInBody(t)
	}
}

func (p *pass) handleStartTagInBody(t *tag) {
	switch t.atom {
	case atom.Html, atom.Body:
		p.handleRepeatedTag(t)
		return
	case atom.Head:
		return
	case atom.Form:
		if p.formIndex != 0 && p.top().path&template == 0 {
			return
		}
	case atom.Select:
		if depth := p.findOpen(len(p.open), selectBox, scopeBoundary); depth != none {
			p.closeFrom(depth)
			return
		}
	case atom.A:
		p.closeEnclosingLink(t)
	}
	if t.category&closesSibling != 0 || t.category&block != 0 && p.top().path&paragraph != 0 {
		p.closeImplied(t)
	}
	if t.category&reopensNothing == 0 && p.hasPendingFormatting() {
		p.reopenFormatting()
	}
	p.insertElement(t)
}

// insertElement opens the element of the current start tag. If it cannot have child elements, it closes it too.
func (p *pass) insertElement(t *tag) {
	if t.category&(foreignRoot|template) != 0 {
		p.insertSubdocument(t)
		return
	}
	p.pushElement(t, t.category, p.tokenEnd)
	switch {
	case t.category&void != 0:
		if t.atom == atom.Base { // It affects every link.
			p.keepSubtree(len(p.open) - 1)
		}
		p.popEmptyElement()
	case t.category&rawText != 0:
		p.skipRawText(t)
		p.popElement()
	case t.category&formatting != 0:
		p.addFormatting()
	case t.category&marker != 0:
		p.formatting = append(p.formatting, formattingMarker)
	case t.category&form != 0 && p.top().path&template == 0:
		p.formIndex = p.top().index
	}
}

// insertSubdocument opens an svg, math or template element.
func (p *pass) insertSubdocument(t *tag) {
	if t.category&foreignRoot != 0 {
		p.insertForeignElement(t, t.atom == atom.Math)
		return
	}
	if p.top().path&foreign != 0 {
		p.reject("template in a foreign element")
	}
	c := t.category
	if !p.hasAttr("shadowrootmode") && !p.hasAttr("shadowroot") {
		c |= inert
	}
	p.pushElement(t, c, p.tokenEnd)
	p.elements[p.top().index].needs |= query.NeedsAttrs
	p.formatting = append(p.formatting, formattingMarker)
}

// closeImplied closes the elements that the start tag t closes implicitly.
func (p *pass) closeImplied(t *tag) {
	depth := p.findInsertionDepth(t, len(p.open))
	if depth == len(p.open) {
		return
	}
	if p.findInsertionDepth(t, depth) != depth {
		// In the excerpt, the same tag follows explicit end tags, so it would close more elements.
		p.reject("start tag whose effect depends on an unclosed element")
	}
	p.closeFrom(depth)
}

// findInsertionDepth returns how many of the first count open elements stay open at the start tag t.
func (p *pass) findInsertionDepth(t *tag, count int) int {
	closeOpen := func(target, boundary category) {
		if depth := p.findOpen(count, target, boundary); depth != none {
			count = depth
		}
	}
	closeOptional := func(within category, exception atom.Atom) bool {
		if p.findOpen(count, within, scopeBoundary) == none {
			return false
		}
		count = p.skipOptionalEndTags(count, exception)
		return true
	}
	switch t.atom {
	case atom.Li, atom.Dd, atom.Dt:
		closeOpen(t.category&(listItem|definition), listItemBoundary)
	case atom.Button:
		closeOpen(button, scopeBoundary)
	case atom.Input:
		closeOpen(selectBox, scopeBoundary)
	case atom.Option, atom.Optgroup:
		exception := atom.Atom(0)
		if t.atom == atom.Option {
			exception = atom.Optgroup
		}
		if !closeOptional(selectBox, exception) && p.open[count-1].atom == atom.Option {
			count--
		}
	case atom.Rb, atom.Rtc:
		closeOptional(ruby, 0)
	case atom.Rp, atom.Rt:
		closeOptional(ruby, atom.Rtc)
	}
	if t.category&block != 0 || t.atom == atom.Table && p.top().path&paragraph != 0 && !p.inQuirksMode() {
		closeOpen(paragraph, scopeBoundary|button)
	}
	if t.category&p.open[count-1].category&heading != 0 {
		count--
	}
	if t.atom == atom.Hr {
		closeOptional(selectBox, 0)
	}
	return count
}

// skipOptionalEndTags returns how many of the first count open elements stay open when the parser generates implied
// end tags.
func (p *pass) skipOptionalEndTags(count int, exception atom.Atom) int {
	for p.open[count-1].category&optionalEndTag != 0 && p.open[count-1].atom != exception {
		count--
	}
	return count
}

// inQuirksMode asks the parser whether the page's doctype allows a table inside a paragraph.
func (p *pass) inQuirksMode() bool {
	if p.quirks == nil {
		root, err := parser.ParseUnflattened(slices.Concat(p.doctype, []byte("<p><table>")))
		p.quirks = new(err == nil && root.LastChild.LastChild.LastChild.DataAtom == atom.P)
	}
	return *p.quirks
}

func (p *pass) handleEndTag(t *tag) {
	top := p.top()
	if top.tag == t && top.category&(structural|formatting|marker|form) == 0 && top.path&irregular == 0 {
		p.popElement()
		return
	}
	switch {
	case p.isBeforeBody() && p.handleEndTagBeforeBody(t):
	case p.top().category&foreign != 0 && p.handleForeignEndTag(t):
	default:
		if p.top().atom == atom.Colgroup && t.atom != atom.Col && t.atom != atom.Colgroup {
			p.closeFrom(len(p.open) - 1)
		}
		p.handleEndTagInBody(t)
	}
}

func (p *pass) handleEndTagInBody(t *tag) {
	depth := none
	switch c := t.category; {
	case c&unsupported != 0 && t.atom == 0:
		p.reject("NUL in a tag name")
	case c&structural != 0:
	case c&formatting != 0:
		p.closeFormatting(t)
	case c&form != 0 && p.top().path&template == 0:
		p.closeForm()
	case c&template != 0:
		depth = p.findOpen(len(p.open), template, 0)
	case c&(table|tablePart) != 0:
		depth = p.findOpenTag(t, table|template)
	case c&heading != 0:
		depth = p.findOpen(len(p.open), heading, scopeBoundary)
	case c&listItem != 0:
		depth = p.findOpenTag(t, scopeBoundary|list)
	case c&paragraph != 0:
		depth = p.findOpenTag(t, scopeBoundary|button)
		if depth == none {
			p.insertEmptyElement(t)
		}
	case t.atom == atom.Br:
		p.insertEmptyElement(t)
	case c&(block|marker|button|selectBox) != 0:
		depth = p.findOpenTag(t, scopeBoundary)
	default:
		depth = p.findOpenTag(t, special)
	}
	if depth != none {
		p.closeFrom(depth)
	}
}

// insertEmptyElement handles </br> and an unmatched </p>, for which the parser creates an element.
func (p *pass) insertEmptyElement(t *tag) {
	top := p.top()
	if top.category&(foreign|template) != 0 {
		p.reject("</p> or </br> directly in a foreign element or a template")
		return
	}
	if top.path&tableStructure != 0 {
		p.markFosterParent()
	}
	if t.atom == atom.Br {
		p.reopenFormatting()
	}
	p.pushImplied(t.atom)
	p.elements[p.top().index].hasNoEndTag = t.category&void != 0
	p.popElement()
}

// closeForm handles </form>, which removes the form from the stack and leaves its descendants open.
func (p *pass) closeForm() {
	formIndex := p.formIndex
	p.formIndex = 0
	depth := p.findOpen(len(p.open), form, scopeBoundary)
	switch {
	case formIndex == 0 || p.elements[formIndex].next != 0: // The enclosing element is already irregular.
	case depth == none || p.open[depth].index != formIndex:
		p.markIrregular(p.findDepth(formIndex) - 1)
	case p.skipOptionalEndTags(len(p.open), 0) == depth+1:
		p.popElements(depth)
		if p.hasPendingFormatting() {
			p.markIrregular(depth - 1)
		}
	default:
		p.markIrregular(depth - 1)
		p.popElements(p.skipOptionalEndTags(len(p.open), 0))
		p.replaceOpen(depth, depth+1)
	}
}
