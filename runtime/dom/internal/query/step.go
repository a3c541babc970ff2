package query

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type axis uint8

// The order matters: the downward axes are first, and the reverse axes last.
const (
	child axis = iota
	descendant
	descendantOrSelf
	self
	attribute
	followingSibling
	following
	root // The start of an absolute path.
	parent
	ancestor
	ancestorOrSelf
	precedingSibling
	preceding
)

func (a axis) isDownward() bool   { return a <= attribute }
func (a axis) isDescendant() bool { return a == descendant || a == descendantOrSelf }
func (a axis) isUpward() bool     { return root <= a && a <= ancestorOrSelf }
func (a axis) isReverse() bool    { return a >= parent }
func (a axis) isSibling() bool    { return a == followingSibling || a == precedingSibling }

// advance returns the node after n on a sibling axis, or on the following or preceding axis.
func (a axis) advance(n *html.Node) *html.Node {
	switch a {
	case followingSibling:
		return n.NextSibling
	case precedingSibling:
		return n.PrevSibling
	case following:
		return NextNode(n, nil)
	}
	return previousNode(n)
}

// shortScan is the number of nodes up to which a repeated scan is cheaper than a cache lookup.
const shortScan = 16

// anyType is the node type of the test node().
const anyType = html.ErrorNode

// step is one location step.
type step struct {
	axis       axis
	name       *nameTest // nil: the test is nodeType
	nodeType   html.NodeType
	filters    []*expr        // the predicates before the first positional one
	positional []*expr        // the remaining predicates
	hint       *attributeHint // a necessary condition for a match
	// childStep is the step x[2] of //x[2], whose positions count among siblings.
	childStep *step
	// reversed is this sibling step on the opposite axis, for a scan from the other end.
	reversed *step
}

// attributeHint states that an element has the attribute attr, and that its value contains text.
type attributeHint struct {
	attr *nameTest
	text string
}

func newStep(a axis, n *nameTest, nodeType html.NodeType, predicates ...*expr) *step {
	s := &step{axis: a, name: n, nodeType: nodeType, filters: predicates}
	if i := slices.IndexFunc(predicates, (*expr).isPositional); i >= 0 {
		s.filters, s.positional = predicates[:i], predicates[i:]
	}
	for _, filter := range s.filters {
		if s.hint == nil && n != nil && a != attribute {
			s.hint = filter.hint
		}
	}
	if a.isSibling() {
		reversedAxis := followingSibling + precedingSibling - a
		s.reversed = &step{axis: reversedAxis, name: n, nodeType: nodeType, filters: s.filters}
	}
	return s
}

// matchesNodeTest reports whether n passes the step's node test.
func (s *step) matchesNodeTest(t *Tree, n Node) bool {
	switch {
	case n.attr != 0 && s.name != nil:
		return s.axis == attribute && s.name.matchesAttr(t, n.Node, n.Attribute())
	case s.name != nil:
		return n.Type == html.ElementNode && s.name.matches(t, n.Data, n.Namespace)
	case s.nodeType == anyType:
		return n.Type != html.DoctypeNode
	}
	return n.Type == s.nodeType
}

func (s *step) matches(t *Tree, n Node) bool {
	if !s.matchesNodeTest(t, n) {
		return false
	}
	for _, filter := range s.filters {
		if !filter.evalBool(evalContext{tree: t, node: n}) {
			return false
		}
	}
	return true
}

// forEachMatch yields, in axis order, the nodes that pass the node test and the filters.
func (s *step) forEachMatch(t *Tree, from Node, yield func(Node) bool) {
	visit := func(n Node) bool { return !s.matches(t, n) || yield(n) }
	if (s.axis == self || s.axis == descendantOrSelf || s.axis == ancestorOrSelf) && !visit(from) {
		return
	}
	n := from.Node
	if from.attr != 0 && (s.axis.isDownward() || s.axis.isSibling()) {
		return
	}
	switch s.axis {
	case self:
	case root:
		yield(Node{Node: t.Root})
	case attribute:
		for i := 1; n.Type == html.ElementNode && i <= len(n.Attr) && visit(Node{n, i}); {
			i++
		}
	case child:
		s.forEachChild(t, n, false, yield)
	case descendant, descendantOrSelf:
		s.forEachDescendant(t, n, yield)
	case parent, ancestor, ancestorOrSelf:
		if from.attr == 0 {
			n = n.Parent
		}
		for n != nil && visit(Node{Node: n}) && s.axis != parent {
			n = n.Parent
		}
	default:
		if s.axis == following && from.attr == 0 {
			n = skipSubtree(n, nil)
		} else {
			n = s.axis.advance(n)
		}
		for n = s.findNearest(t, n); n != nil; n = s.findNearest(t, s.axis.advance(n)) {
			if (s.axis != preceding || !Contains(n, from.Node)) && !yield(Node{Node: n}) {
				return
			}
		}
	}
}

// forEachChild also treats the rows of a table's tbody as children of the table.
func (s *step) forEachChild(t *Tree, parentNode *html.Node, backwards bool, yield func(Node) bool) bool {
	includeBodyRows := parentNode.DataAtom == atom.Table && s.selectsRows()
	n, stepAxis := parentNode.FirstChild, followingSibling
	if backwards {
		n, stepAxis = parentNode.LastChild, precedingSibling
	}
	for ; n != nil; n = stepAxis.advance(n) {
		if includeBodyRows && n.DataAtom == atom.Tbody && !s.forEachChild(t, n, backwards, yield) ||
			s.matches(t, Node{Node: n}) && !yield(Node{Node: n}) {
			return false
		}
	}
	return true
}

func (s *step) selectsRows() bool { return s.name != nil && s.name.lower == "tr" }

func (s *step) forEachDescendant(t *Tree, top *html.Node, yield func(Node) bool) {
	if s.childStep != nil {
		yield = s.childStep.filterByParent(t, yield)
	}
	switch {
	case top != t.Root || s.name == nil || !t.countSearch():
		for n := top.FirstChild; n != nil; n = NextNode(n, top) {
			if (s.name == nil || n.Type == html.ElementNode) && s.matches(t, Node{Node: n}) && !yield(Node{Node: n}) {
				return
			}
		}
	case s.hint != nil:
		for _, e := range t.findElementsWithAttr(s.hint.attr) {
			if strings.Contains(e.value, s.hint.text) && s.matches(t, Node{Node: e.node}) &&
				!yield(Node{Node: e.node}) {
				return
			}
		}
	default:
		for _, n := range t.elements {
			if s.name.matches(t, n.Data, n.Namespace) && s.matches(t, Node{Node: n}) && !yield(Node{Node: n}) {
				return
			}
		}
	}
}

// filterByParent wraps yield so that it receives only the nodes that the child step s selects from their parents. The
// nodes must arrive in document order.
func (s *step) filterByParent(t *Tree, yield func(Node) bool) func(Node) bool {
	pendingByParent := map[*html.Node][]Node{}
	return func(n Node) bool {
		pending, known := pendingByParent[n.Parent]
		if !known {
			pending = s.appendMatches(nil, t, Node{Node: n.Parent}, NoLimit)
		}
		if len(pending) > 0 && pending[0] == n {
			pendingByParent[n.Parent] = pending[1:]
			return yield(n)
		}
		if !known {
			pendingByParent[n.Parent] = pending
		}
		return true
	}
}

// findNearest returns the first match at or after start on the axis. It caches the result at checkpoints of a long
// scan, so that the scans from all rows of a table take linear time in total.
func (s *step) findNearest(t *Tree, start *html.Node) *html.Node {
	var checkpoints []*html.Node
	n := start
	for scanned := 1; n != nil && !s.matches(t, Node{Node: n}); scanned, n = scanned+1, s.axis.advance(n) {
		if end, known := t.nearestMatches[stepKey{s, n}]; known {
			n = end
			break
		}
		if scanned%shortScan == 0 {
			checkpoints = append(checkpoints, n)
		}
	}
	if checkpoints != nil {
		for _, checkpoint := range append(checkpoints, start) {
			storeInCache(&t.nearestMatches, stepKey{s, checkpoint}, n)
		}
	}
	return n
}

// countMatches returns the number of matches of a sibling step that has no positional predicates.
func (s *step) countMatches(t *Tree, from Node) int {
	uncached := make([]*html.Node, 0, shortScan)
	total := 0
	s.forEachMatch(t, from, func(n Node) bool {
		total = t.matchCounts[stepKey{s, n.Node}]
		if total == 0 {
			uncached = append(uncached, n.Node)
		}
		return total == 0
	})
	total += len(uncached)
	if total > shortScan {
		for i, n := range uncached {
			storeInCache(&t.matchCounts, stepKey{s, n}, total-i)
		}
	}
	return total
}

// findFarthest returns the last match on the child axis or a sibling axis, by scanning from the other end.
func (s *step) findFarthest(t *Tree, from Node) (found []Node) {
	keepFirst := func(n Node) bool {
		found = []Node{n}
		return false
	}
	if s.axis == child {
		if from.attr == 0 {
			s.forEachChild(t, from.Node, true, keepFirst)
		}
		return found
	}
	s.forEachMatch(t, from, keepFirst)
	if found != nil {
		end := from.Parent.LastChild
		if s.axis == precedingSibling {
			end = from.Parent.FirstChild
		}
		found[0].Node = s.reversed.findNearest(t, end)
	}
	return found
}

// appendMatches appends the step's result for one context node, in document order. It may stop when out has limit
// nodes.
func (s *step) appendMatches(out []Node, t *Tree, from Node, limit int) []Node {
	start, positional := len(out), s.positional
	switch {
	case positional != nil && positional[0].isLast && (s.axis == child || s.axis.isSibling()):
		out = append(out, s.findFarthest(t, from)...)
		positional = positional[1:]
	case positional == nil && s.axis == precedingSibling && limit == start+1:
		out = append(out, s.findFarthest(t, from)...)
	default:
		if positional != nil {
			limit = start + min(positional[0].maxPosition(), NoLimit-start)
		} else if s.axis.isReverse() {
			limit = NoLimit
		}
		s.forEachMatch(t, from, func(n Node) bool {
			out = append(out, n)
			return len(out) < limit
		})
	}
	for _, predicate := range positional {
		out = predicate.appendSatisfying(out[:start], t, out[start:])
	}
	if s.axis.isReverse() {
		slices.Reverse(out[start:])
	}
	return out
}

// evalStep returns the step's result for a sorted set of context nodes, in document order.
func (s *step) evalStep(t *Tree, contexts []Node, limit int) (out []Node) {
	if len(contexts) == 1 {
		return s.appendMatches(nil, t, contexts[0], limit)
	}
	if !s.axis.isDownward() {
		return t.sortNodes(s.evalOutwardStep(t, contexts))
	}
	sorted := true
	var top *html.Node
	for _, from := range contexts {
		switch {
		case top == nil || s.axis == self || s.axis == attribute || !Contains(top, from.Node):
			top = from.Node
			if from.attr != 0 {
				top = nil
			}
			if sorted && len(out) >= limit {
				return out
			}
			out = s.appendMatches(out, t, from, NoLimit)
		case s.axis.isDescendant() && s.positional == nil && from.attr == 0:
			// The enclosing context node had the same matches.
		default:
			before := len(out)
			out = s.appendMatches(out, t, from, NoLimit)
			sorted = sorted && len(out) == before
		}
	}
	if !sorted {
		return t.sortNodes(out)
	}
	return out
}

func (s *step) evalOutwardStep(t *Tree, contexts []Node) (out []Node) {
	if s.positional != nil || s.axis == parent {
		for _, from := range contexts {
			out = s.appendMatches(out, t, from, NoLimit)
		}
		return slices.Compact(out)
	}
	if s.axis == preceding && len(contexts) > 0 {
		contexts = contexts[len(contexts)-1:]
	}
	// A scan that reaches a node of an earlier scan would repeat the rest of that scan.
	seen := map[Node]bool{}
	for _, from := range contexts {
		s.forEachMatch(t, from, func(n Node) bool {
			if seen[n] {
				return false
			}
			seen[n] = true
			out = append(out, n)
			return true
		})
	}
	return out
}
