package article

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom"
)

// An element is an HTML element with the measurements of its text. Lengths are in bytes without white space, so that
// a Chinese character counts as much as the letters that it replaces.
type element struct {
	node                            *html.Node
	parent, firstChild, nextSibling *element
	role                            role
	isBlock, isPruned, hasImage     bool

	textLength, linkLength       int // with all descendants
	ownTextLength, ownLinkLength int // without the descendants that are blocks

	prose float64 // the value of all its paragraphs, with boilerplate discounted
	score float64 // like prose, but a paragraph counts less for each level of nesting
}

const (
	// shortParagraph is the length below which a paragraph is more often a label than a sentence.
	shortParagraph = 50.0
	// nestingDecay makes a parent score more than its best child only if it adds a substantial share of prose.
	nestingDecay = 0.7
)

func (e *element) children() iter.Seq[*element] {
	return func(yield func(*element) bool) {
		for child := e.firstChild; child != nil && yield(child); {
			child = child.nextSibling
		}
	}
}

func (e *element) getLinkDensity() float64 {
	return float64(e.linkLength) / float64(max(e.textLength, 1))
}

// isTextStructure reports whether e is a paragraph or a list, which is a part of an article and never all of it.
func (e *element) isTextStructure() bool {
	switch e.node.DataAtom {
	case atom.P, atom.Pre, atom.Blockquote, atom.Ul, atom.Ol, atom.Dl, atom.Dt, atom.Dd, atom.Tr, atom.Tbody,
		atom.Thead, atom.Table:
		return true
	}
	return e.isHeading()
}

func (e *element) isHeading() bool {
	switch e.node.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	}
	return false
}

func measureTree(root *html.Node) *element {
	e := &element{node: root, isBlock: true}
	e.measure(false, false)
	return e
}

// measure builds the descendants of e, and computes the lengths and scores.
func (e *element) measure(isInLink, isInCode bool) {
	link := &e.firstChild
	for n := e.node.FirstChild; n != nil; n = n.NextSibling {
		if n.Type == html.TextNode {
			e.addText(n.Data, isInLink && !isInCode)
		}
		if n.Type != html.ElementNode || isIgnored(n) {
			continue
		}
		child := &element{node: n, parent: e, isBlock: dom.IsBlock(n), hasImage: n.DataAtom == atom.Img}
		if !isInCode { // Syntax highlighters use class names such as "comment".
			child.role = classifyElement(n)
		}
		child.measure(isInLink || isLink(n), isInCode || n.DataAtom == atom.Pre || n.DataAtom == atom.Code)
		*link, link = child, &child.nextSibling
		e.textLength += child.textLength
		e.linkLength += child.linkLength
		e.hasImage = e.hasImage || child.hasImage
		if !child.isBlock && child.role.getWeight() >= 1 {
			e.ownTextLength += child.ownTextLength
			e.ownLinkLength += child.ownLinkLength
		}
	}
	e.computeScore()
}

func (e *element) addText(text string, isInLink bool) {
	length := 0
	for i := range len(text) {
		if text[i] > ' ' {
			length++
		}
	}
	e.textLength += length
	e.ownTextLength += length
	if isInLink {
		e.linkLength += length
		e.ownLinkLength += length
	}
}

func (e *element) computeScore() {
	if e.isBlock {
		e.prose = computeParagraphValue(e.ownTextLength, e.ownLinkLength)
		e.score = e.prose
	}
	for child := range e.children() {
		weight := min(child.role.getWeight(), 1)
		e.prose += weight * child.prose
		isParagraph := child.isTextStructure() || child.ownTextLength == child.textLength && !child.hasLineBreaks()
		if !isParagraph && child.textLength < e.textLength {
			weight *= nestingDecay
		}
		e.score += weight * child.score
	}
}

// hasLineBreaks reports whether br elements divide the text of e into paragraphs.
func (e *element) hasLineBreaks() bool {
	count := 0
	for child := range e.children() {
		if child.node.DataAtom == atom.Br {
			count++
		}
	}
	return count > 2
}

func computeParagraphValue(textLength, linkLength int) float64 {
	if textLength == 0 {
		return 0
	}
	plainLength := float64(textLength - linkLength)
	return plainLength * plainLength / float64(textLength) * min(1, plainLength/shortParagraph)
}

// isIgnored reports whether n and its descendants are never content.
func isIgnored(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Button, atom.Select, atom.Textarea, atom.Input, atom.Label, atom.Svg:
		return true
	}
	return dom.IsUnrendered(n)
}

// isLink reports whether n is a link to another page.
func isLink(n *html.Node) bool {
	if n.DataAtom != atom.A {
		return false
	}
	for _, attr := range n.Attr {
		if attr.Key == "href" {
			return attr.Val == "#" || !strings.HasPrefix(attr.Val, "#") || n.Parent.DataAtom == atom.Li
		}
	}
	return false
}
