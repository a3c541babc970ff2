package prefilter

import (
	"math"
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

const (
	// maxDepth is far below the parser's depth limit, beyond which the whole page is flattened.
	maxDepth = 256
	// bodyDepth is the index of the head or body in the stack, after the document and html.
	bodyDepth = 2
)

// element is the record of an element. Its descendants follow it in pass.elements.
type element struct {
	tag           *tag
	start, tagEnd int // the offsets of its start tag, which is empty if the source omits it
	end           int // the offset of the end of its content
	next          int // the index after its last descendant, or 0 while it is open
	unclosedChild int // the index of the child that was closed by the same token, or 0
	needs         query.Needs
	isKept        bool
	isForeign     bool
	isOpaque      bool // it is irregular or inert, so the parser's tree does not have its descendants as recorded
	hasNoEndTag   bool // it is void, or a self-closing foreign element
}

// openElement is an entry of the stack.
type openElement struct {
	tag      *tag
	atom     atom.Atom // 0 for a foreign element
	index    int       // in pass.elements
	category category
	path     category // the union of the categories of the element and its ancestors

	childCount int
	// The patterns that are matched by the element; by it or an ancestor; by any child; and by the latest child.
	matches, scope, childMatches, lastChildMatches patternSet
}

func (p *pass) top() *openElement { return &p.open[len(p.open)-1] }

// pushElement opens an element whose start tag is from tokenStart to tagEnd, and whose attributes are in attrs.
func (p *pass) pushElement(t *tag, c category, tagEnd int) {
	parent := p.top()
	parent.childCount++
	isVisible, path := parent.path&inert == 0, extendPath(parent.path, c)
	// Setting the fields in place avoids the copy of a literal, which stalls the processor.
	p.open, p.elements = append(p.open, openElement{}), append(p.elements, element{})
	open, e := p.top(), &p.elements[len(p.elements)-1]
	open.tag, open.index, open.category, open.path = t, len(p.elements)-1, c, path
	e.tag, e.start, e.tagEnd, e.isForeign, e.isOpaque = t, p.tokenStart, tagEnd, c&foreign != 0, c&inert != 0
	if !e.isForeign {
		open.atom = t.atom
	}
	if len(p.open) > maxDepth {
		p.reject("depth limit")
	}
	if isVisible {
		p.matchPatterns()
		if t.category&link != 0 {
			p.addLink()
		}
	}
}

func extendPath(parentPath, c category) category {
	switch path := parentPath | c; {
	case c&(cell|template) != 0:
		return path &^ tableStructure
	case c&(table|tablePart) != 0:
		return path | tableStructure
	default:
		return path
	}
}

// pushImplied opens an element whose start tag the source omits.
func (p *pass) pushImplied(a atom.Atom) {
	p.pushWithAttrs(p.tags.intern(a.String()), nil, p.tokenStart)
}

// pushWithAttrs opens an element with other attributes than those of the current tag.
func (p *pass) pushWithAttrs(t *tag, attrs []attribute, tagEnd int) {
	currentAttrs, currentLengths := p.attrs, p.attrNameLengths
	p.attrs, p.attrNameLengths = attrs, math.MaxUint64
	p.pushElement(t, t.category, tagEnd)
	p.attrs, p.attrNameLengths = currentAttrs, currentLengths
}

// popElement closes the innermost open element, whose content ends at the current token.
func (p *pass) popElement() {
	e := &p.elements[p.top().index]
	e.end, e.next = p.tokenStart, len(p.elements)
	p.open = p.open[:len(p.open)-1]
}

// popEmptyElement closes the element that the current token has opened.
func (p *pass) popEmptyElement() {
	e := &p.elements[p.top().index]
	p.popElement()
	e.end, e.hasNoEndTag = e.tagEnd, true
}

// popElements closes the open elements from depth inward.
func (p *pass) popElements(depth int) {
	for child := 0; len(p.open) > depth; p.popElement() {
		index := p.top().index
		p.elements[index].unclosedChild, child = child, index
	}
}

// closeFrom is popElements with its effects on the rest of the parser's state.
func (p *pass) closeFrom(depth int) {
	closesForm := false
	for i := depth; i < len(p.open); i++ {
		c := p.open[i].category
		closesForm = closesForm || c&form != 0
		if c&marker == 0 {
			continue
		}
		if i > depth && (c&cell == 0 || p.open[depth].category&template != 0) {
			p.reject("unclosed object, or unclosed cell in a template")
			return
		}
		p.clearFormattingToMarker()
	}
	p.popElements(depth)
	if closesForm || p.hasPendingState() {
		p.markIrregular(depth - 1)
	}
}

// hasPendingState reports whether a closed element still affects how the parser treats later tokens.
func (p *pass) hasPendingState() bool {
	return p.hasPendingFormatting() || p.formIndex != 0 && p.elements[p.formIndex].next != 0
}

// findOpen returns the depth of the innermost of the first count open elements that is in the category target, or none.
// The search ends at an element in the category boundary.
func (p *pass) findOpen(count int, target, boundary category) int {
	for depth := count - 1; depth > 0 && p.open[depth].path&target != 0; depth-- {
		switch c := p.open[depth].category; {
		case c&target != 0:
			return depth
		case c&boundary != 0:
			return none
		}
	}
	return none
}

// findOpenTag is like findOpen, for the HTML element t among all open elements.
func (p *pass) findOpenTag(t *tag, boundary category) int {
	for depth := len(p.open) - 1; depth > bodyDepth; depth-- {
		switch open := &p.open[depth]; {
		case open.tag == t && open.category&foreign == 0:
			return depth
		case open.category&boundary != 0:
			return none
		}
	}
	return none
}

// findDepth returns the depth of the open element with the given index in elements.
func (p *pass) findDepth(index int) int {
	return slices.IndexFunc(p.open, func(open openElement) bool { return open.index == index })
}

// replaceOpen replaces the open elements from depth start up to end, which must be inside an irregular element.
func (p *pass) replaceOpen(start, end int, replacements ...openElement) {
	p.open = slices.Replace(p.open, start, end, replacements...)
	for depth := start; depth < len(p.open); depth++ {
		p.open[depth].path = extendPath(p.open[depth-1].path, p.open[depth].category)
	}
}

// keepElement puts the open element at depth, and so its ancestors, into the excerpt.
func (p *pass) keepElement(depth int) {
	for ; !p.elements[p.open[depth].index].isKept; depth-- {
		p.elements[p.open[depth].index].isKept = true
	}
}

// keepSubtree puts the open element at depth into the excerpt unchanged.
func (p *pass) keepSubtree(depth int) {
	if depth <= bodyDepth && (depth < bodyDepth || p.open[depth].atom == atom.Body) {
		p.reject("the whole body is needed")
		return
	}
	p.elements[p.open[depth].index].needs |= query.NeedsContent
	p.keepElement(depth)
}

// markIrregular records that the descendants of the open element at depth are not nested as their tags are. Their
// matches are then uncertain, so the element is kept whole, with the ancestors that a pattern could read from there.
func (p *pass) markIrregular(depth int) {
	p.keepSubtree(depth - max(0, p.maxAncestorLevels-1))
	for i := depth; i < len(p.open); i++ {
		p.open[i].path |= irregular
	}
	p.elements[p.open[depth].index].isOpaque = true
	p.forgetFirstMatchesAfter(p.open[depth].index)
}
