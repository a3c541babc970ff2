package article

import "golang.org/x/net/html/atom"

const (
	// The share of its text that may be in links, for a block and for a paragraph that are content.
	maxLinkDensity          = 0.5
	maxParagraphLinkDensity = 0.8
	// minSiblingShare is the prose that another part of a text has at least, relative to the best part.
	minSiblingShare = 0.05
	// maxWrapperGrowth is the most prose that a wrapper of one part has, relative to that part.
	maxWrapperGrowth = 1.3
)

// selectContent returns the element that contains the main content.
func selectContent(root *element) *element {
	best, bestScore := root, 0.0
	var visit func(e *element, weight float64)
	visit = func(e *element, weight float64) {
		if score := e.score * weight * e.role.getWeight(); score >= bestScore && score > 0 && isContainer(e) {
			best, bestScore = e, score
		}
		for child := range e.children() {
			visit(child, weight*min(e.role.getWeight(), 1))
		}
	}
	visit(root, 1)
	return expandToSiblings(best)
}

// isContainer reports whether the children of e can be an article without e itself.
func isContainer(e *element) bool {
	isParagraph := e.ownTextLength == e.textLength && !e.hasLineBreaks() && e.role != declaredRole
	return !e.isTextStructure() && !isParagraph
}

// expandToSiblings returns the ancestor of best that also contains the other parts of a text that is divided into
// sections, or into containers of one class.
func expandToSiblings(best *element) *element {
	for e := best; e.parent != nil && e.prose < maxWrapperGrowth*best.prose; e = e.parent {
		if e.node.DataAtom == atom.Article || e.node.DataAtom == atom.Main {
			break
		}
		for sibling := range e.parent.children() {
			if sibling != e && sibling.prose > minSiblingShare*best.prose && isSameKind(sibling, e) {
				best = e.parent
				break
			}
		}
		if e.node.DataAtom == atom.Section && e.parent.node.DataAtom == atom.Section && e == best {
			best = e.parent
		}
	}
	return best
}

func isSameKind(a, b *element) bool {
	class := getClass(a)
	return a.node.DataAtom == b.node.DataAtom && class == getClass(b) &&
		(class != "" || a.node.DataAtom == atom.Section)
}

func getClass(e *element) string {
	for _, attr := range e.node.Attr {
		if attr.Key == "class" {
			return attr.Val
		}
	}
	return ""
}

// pruneContent marks the boilerplate among the descendants of content.
func pruneContent(content *element) {
	hasHeadline := false
	var visit func(parent *element)
	visit = func(parent *element) {
		for e := range parent.children() {
			isMostText := 2*(e.textLength-e.linkLength) > content.textLength-content.linkLength
			if e.role == commentsRole {
				isMostText = 2*e.role.getWeight()*e.prose > content.prose
			}
			switch {
			case e.node.DataAtom == atom.H1 && !hasHeadline && !isMostText:
				e.isPruned, hasHeadline = true, true
			case e.role.getWeight() < 1 && !isMostText, isLinkList(e) && 2*e.textLength < content.textLength:
				e.isPruned = !e.hasImage || e.linkLength > 0 || !isFigure(e)
				if !e.isPruned {
					visit(e)
				}
			case e.node.DataAtom != atom.Table || isMostText && e.prose > float64(e.textLength)/2:
				visit(e)
			}
		}
	}
	visit(content)
}

// isFigure reports whether e contains an image with its caption, so that only the caption is boilerplate.
func isFigure(e *element) bool {
	for child := range e.children() {
		if child.role == boilerplateRole && child.textLength == e.textLength {
			return true
		}
	}
	return false
}

func isLinkList(e *element) bool {
	switch e.node.DataAtom {
	case atom.Table, atom.Tr, atom.Td, atom.Th, atom.Li, atom.Dl, atom.Dt, atom.Dd:
		return false
	case atom.P:
		return e.getLinkDensity() > maxParagraphLinkDensity
	}
	return e.isBlock && e.getLinkDensity() > maxLinkDensity
}
