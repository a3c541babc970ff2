package prefilter

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// This file tracks the parser's list of active formatting elements. A formatting element that is closed implicitly
// stays in that list, where it is pending: the parser opens a clone of it at the next text or inline element.

const (
	formattingMarker = -1
	// maxIdenticalFormatting is the number of equal formatting elements above which the parser drops one from its list.
	maxIdenticalFormatting = 3
	// The iteration limits of the parser's adoption agency algorithm.
	maxOuterIterations, maxInnerIterations = 8, 3
)

// addFormatting adds the innermost open element to the list.
func (p *pass) addFormatting() {
	top := p.top()
	count := 0
	for i := len(p.formatting) - 1; i >= 0 && p.formatting[i] != formattingMarker; i-- {
		if p.elements[p.formatting[i]].tag == top.tag {
			count++
		}
	}
	if count >= maxIdenticalFormatting || count > 0 && top.atom == atom.Nobr {
		p.reject("repeated formatting element " + top.tag.name)
	}
	p.formatting = append(p.formatting, top.index)
}

// findFormatting returns the index in the list of the last t after the last marker, or none.
func (p *pass) findFormatting(t *tag) int {
	for i := len(p.formatting) - 1; i >= 0 && p.formatting[i] != formattingMarker; i-- {
		if p.elements[p.formatting[i]].tag == t {
			return i
		}
	}
	return none
}

func (p *pass) clearFormattingToMarker() {
	i := len(p.formatting) - 1
	for p.formatting[i] != formattingMarker {
		i--
	}
	p.formatting = p.formatting[:i]
}

func (p *pass) isPending(i int) bool {
	return i >= 0 && p.formatting[i] != formattingMarker && p.elements[p.formatting[i]].next != 0
}

func (p *pass) hasPendingFormatting() bool { return p.isPending(len(p.formatting) - 1) }

// reopenFormatting opens the pending elements again. The enclosing element is irregular, so they are not matched.
func (p *pass) reopenFormatting() {
	i := len(p.formatting)
	for p.isPending(i - 1) {
		i--
	}
	for ; i < len(p.formatting); i++ {
		clone := p.elements[p.formatting[i]]
		clone.next = 0
		p.formatting[i] = len(p.elements)
		p.elements = append(p.elements, clone)
		open := openElement{tag: clone.tag, atom: clone.tag.atom, index: p.formatting[i], category: clone.tag.category}
		p.replaceOpen(len(p.open), len(p.open), open)
		p.addClonedLink(&clone)
	}
}

// closeEnclosingLink handles an a start tag inside another a.
func (p *pass) closeEnclosingLink(t *tag) {
	i := p.findFormatting(t)
	if i == none {
		return
	}
	if !p.isPending(i) && p.findOpenTag(t, scopeBoundary) == none {
		p.reject("a inside an a that is out of scope")
	}
	p.closeFormatting(t)
	if p.findFormatting(t) != none {
		p.reject("a inside an a that stays open")
	}
}

// closeFormatting applies the effect of the adoption agency algorithm on the stack and the list.
func (p *pass) closeFormatting(t *tag) {
	for range maxOuterIterations {
		i := p.findFormatting(t)
		if i == none {
			if p.findOpenTag(t, special) != none {
				p.reject("open formatting element that is not active")
			}
			return
		}
		if p.isPending(i) {
			p.formatting = slices.Delete(p.formatting, i, i+1)
			return
		}
		depth := p.findOpenTag(t, scopeBoundary)
		if depth == none {
			return
		}
		distance := slices.IndexFunc(p.open[depth:], func(open openElement) bool { return open.category&special != 0 })
		if distance < 0 {
			p.formatting = slices.Delete(p.formatting, i, i+1)
			p.closeFrom(depth)
			return
		}
		p.moveFormattingIntoBlock(i, depth, depth+distance)
	}
}

// moveFormattingIntoBlock moves the open formatting element at depth, which has the index i in the list, inside the
// block at blockDepth. Of the elements between them, only formatting elements stay open.
func (p *pass) moveFormattingIntoBlock(i, depth, blockDepth int) {
	p.markIrregular(depth - 1)
	var reordered []openElement
	for between := depth + 1; between < blockDepth; between++ {
		if open := p.open[between]; open.category&formatting != 0 {
			if blockDepth-between > maxInnerIterations || open.category&link != 0 {
				p.reject("deeply misnested formatting elements")
			}
			reordered = append(reordered, open)
		}
	}
	moved := p.open[depth]
	if len(reordered) > 0 {
		p.formatting = slices.Delete(p.formatting, i, i+1)
		innermost := slices.Index(p.formatting, reordered[len(reordered)-1].index)
		p.formatting = slices.Insert(p.formatting, innermost+1, moved.index)
	}
	p.replaceOpen(depth, blockDepth+1, append(reordered, p.open[blockDepth], moved)...)
	p.addClonedLink(&p.elements[moved.index])
}
