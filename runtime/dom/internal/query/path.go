package query

import "slices"

// unbounded is the ancestorLevels of an expression that may read any part of the document.
const unbounded = 1 << 20

// newPath returns a path whose steps start at the nodes of head, or at the context node if head is nil.
func newPath(head *expr, steps ...*step) *expr {
	e := &expr{kind: NodeSet, steps: steps, readsContent: true}
	level := 0
	if head != nil {
		e.operands = []*expr{head}
		e.dependencies = head.dependencies
		level = -head.ancestorLevels
		e.readsContent = true
	}
	e.ancestorLevels = max(e.ancestorLevels, countAncestorLevels(level, steps))
	e.selectNodes = func(c evalContext, limit int) []Node {
		if head != nil {
			return evalSteps(c.tree, head.selectNodes(c, NoLimit), steps, limit)
		}
		return evalStepsFrom(c.tree, c.node, steps, limit)
	}
	if s := e.getOnlyStep(); s != nil && s.axis == attribute && s.name != nil && s.filters == nil {
		e.readsContent = false
		if s.name.isPlain() {
			e.attr = s.name
			e.hint = &attributeHint{attr: s.name}
		}
	}
	return e
}

// getOnlyStep returns the step of a relative path that has one step and no positional predicates, or else nil.
func (e *expr) getOnlyStep() *step {
	if len(e.steps) != 1 || e.operands != nil || e.steps[0].positional != nil {
		return nil
	}
	return e.steps[0]
}

// countAncestorLevels returns how many levels above level 0 the steps may read, when they start at level.
func countAncestorLevels(level int, steps []*step) int {
	highest := level
	for _, s := range steps {
		switch s.axis {
		case child, descendant, attribute:
			level++
		case self, descendantOrSelf:
		case parent:
			level--
		case followingSibling, precedingSibling:
			highest = min(highest, level-1)
		default:
			return unbounded
		}
		highest = min(highest, level, level-s.countPredicateLevels())
	}
	return max(0, -highest)
}

func (s *step) countPredicateLevels() (ancestorLevels int) {
	for _, predicate := range slices.Concat(s.filters, s.positional) {
		ancestorLevels = max(ancestorLevels, predicate.ancestorLevels)
	}
	if s.childStep != nil {
		ancestorLevels = max(ancestorLevels, s.childStep.countPredicateLevels())
	}
	return ancestorLevels
}

func evalSteps(t *Tree, nodes []Node, steps []*step, limit int) []Node {
	for ; len(steps) > 0 && len(nodes) > 0; steps = steps[1:] {
		switch {
		case len(nodes) == 1:
			return evalStepsFrom(t, nodes[0], steps, limit)
		case len(steps) == 1:
			return steps[0].evalStep(t, nodes, limit)
		}
		nodes = steps[0].evalStep(t, nodes, NoLimit)
	}
	return nodes
}

func evalStepsFrom(t *Tree, from Node, steps []*step, limit int) []Node {
	s, rest := steps[0], steps[1:]
	switch {
	case len(rest) == 0:
		return s.appendMatches(nil, t, from, limit)
	case s.axis == root && from.Node == t.Root:
		return evalStepsFrom(t, from, rest, limit)
	case limit == 1 && s.positional == nil && (s.axis.isDownward() || s.axis == followingSibling) &&
		areAllDownward(rest):
		return findFirstMatch(t, from, s, rest)
	}
	nodes := s.appendMatches(nil, t, from, NoLimit)
	if len(nodes) != 1 || !s.axis.isUpward() {
		return evalSteps(t, nodes, rest, limit)
	}
	// Every row of a table has the same ancestor, so cache the result for that ancestor.
	last := t.lastResults[s]
	if last.from != nodes[0] || last.limit < limit {
		last = cachedResult{nodes[0], limit, evalStepsFrom(t, nodes[0], rest, limit)}
		storeInCache(&t.lastResults, s, last)
	}
	return last.nodes
}

func areAllDownward(steps []*step) bool {
	return !slices.ContainsFunc(steps, func(s *step) bool { return !s.axis.isDownward() })
}

// findFirstMatch returns the first match of the path s/rest, evaluating rest for one match of s at a time. Nested
// matches of s are evaluated together, because their results interleave.
func findFirstMatch(t *Tree, from Node, s *step, rest []*step) (found []Node) {
	// With these steps, an outer node's first result precedes every result of an inner node.
	ordered := !s.axis.isDescendant() || len(rest) == 1 && rest[0].positional == nil && rest[0].axis != child
	var nested []Node
	s.forEachMatch(t, from, func(n Node) bool {
		if len(nested) > 0 && Contains(nested[0].Node, n.Node) {
			if !ordered {
				nested = append(nested, n)
			} else if !rest[0].axis.isDescendant() {
				found = evalStepsFrom(t, n, rest, 1)
			}
			return len(found) == 0
		}
		if ordered {
			found = evalStepsFrom(t, n, rest, 1)
		} else {
			found = evalSteps(t, nested, rest, 1)
		}
		nested = append(nested[:0], n)
		return len(found) == 0
	})
	if len(found) == 0 && !ordered {
		return evalSteps(t, nested, rest, 1)
	}
	return found
}

func newUnion(paths ...*expr) *expr {
	if len(paths) == 1 {
		return paths[0]
	}
	e := newExpr(NodeSet, nil, paths...)
	e.isUnion = true
	e.selectNodes = func(c evalContext, limit int) (nodes []Node) {
		for _, path := range paths {
			found := path.selectNodes(c, limit)
			nodes = c.tree.mergeNodes(nodes, found[:min(limit, len(found))])
		}
		return nodes[:min(limit, len(nodes))]
	}
	return e
}

// newFilter applies a predicate to a whole node-set, as in (//li)[2].
func newFilter(head, predicate *expr) *expr {
	e := newExpr(NodeSet, nil, head)
	e.readsContent = true
	e.ancestorLevels = head.ancestorLevels + predicate.ancestorLevels
	e.predicate = predicate
	e.selectNodes = func(c evalContext, _ int) []Node {
		return predicate.appendSatisfying(nil, c.tree, head.selectNodes(c, predicate.maxPosition()))
	}
	return e
}

// appendSatisfying appends the nodes that satisfy the predicate e. The slices may share an array if out ends where
// nodes starts.
func (e *expr) appendSatisfying(out []Node, t *Tree, nodes []Node) []Node {
	if e.isLast {
		return append(out, nodes[max(0, len(nodes)-1):]...)
	}
	for i, n := range nodes[:min(len(nodes), e.maxPosition())] {
		c := evalContext{t, n, i + 1, len(nodes)}
		if e.kind == Number && e.evalNumber(c) == float64(c.position) || e.kind != Number && e.evalBool(c) {
			out = append(out, n)
		}
	}
	return out
}
