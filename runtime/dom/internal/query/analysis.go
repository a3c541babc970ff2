package query

import (
	"slices"

	"golang.org/x/net/html"
)

// isSimple reports whether s selects descendant elements by their start tags alone.
func (s *step) isSimple() bool {
	return s.selectsDescendantElements() && s.childStep == nil &&
		!slices.ContainsFunc(s.filters, func(e *expr) bool { return !e.readsStartTagOnly() })
}

func (e *expr) readsStartTagOnly() bool { return !e.readsContent && e.ancestorLevels == 0 }

// hasOnlyLocalPredicates reports whether s selects descendant elements by their own subtrees, without positions.
func (s *step) hasOnlyLocalPredicates() bool {
	return s.selectsDescendantElements() && s.childStep == nil && s.countPredicateLevels() == 0
}

func (s *step) selectsDescendantElements() bool {
	return s.axis < self && s.name != nil && s.positional == nil
}

// getStepsFromRoot returns the steps of a path whose context node is the document, or nil if e is not a path.
func (e *expr) getStepsFromRoot() []*step {
	if len(e.steps) > 0 && e.steps[0].axis == root {
		return e.steps[1:]
	}
	if e.operands != nil {
		return nil
	}
	return e.steps
}

// getUnionBranches returns the paths of a union, or e itself.
func (e *expr) getUnionBranches() []*expr {
	if e.isUnion {
		return e.operands
	}
	return []*expr{e}
}

// SkipsScriptText reports whether the text of scripts and styles should be left out of the results. That is so if the
// query selects all descendant text, as ".x ::text" does, and names neither element.
func (q *Query) SkipsScriptText() bool {
	return !slices.ContainsFunc(q.root.getUnionBranches(), func(e *expr) bool {
		if len(e.steps) == 0 {
			return true
		}
		last := e.steps[len(e.steps)-1]
		if len(e.steps) > 1 {
			owner := e.steps[len(e.steps)-2].name
			if owner != nil && (owner.lower == "script" || owner.lower == "style") {
				return true
			}
		}
		return !last.axis.isDescendant() || last.nodeType != html.TextNode || last.filters != nil
	})
}

// RecordPaths selects the records of a query: the elements that contain its matches, and that can each be searched in a
// tree of only that element and its ancestors.
type RecordPaths [][]*step

// RecordPaths returns nil if the query needs more of the document than one record at a time.
func (q *Query) RecordPaths() (records RecordPaths) {
	for _, e := range q.root.getUnionBranches() {
		steps := e.getStepsFromRoot()
		end := slices.IndexFunc(steps, func(s *step) bool { return !s.isSimple() })
		if end < 0 {
			end = len(steps)
		} else if s := steps[end]; s.hasOnlyLocalPredicates() {
			// The predicates are evaluated once the record is complete.
			steps = slices.Clone(steps)
			steps[end] = newStep(s.axis, s.name, 0)
			end++
		}
		if end == 0 || !selectsOwnData(steps[end:]) {
			return nil
		}
		records = append(records, steps[:end])
	}
	return records
}

// selectsOwnData reports whether steps select at most the attributes or text within their context node.
func selectsOwnData(steps []*step) bool {
	if len(steps) != 1 {
		return len(steps) == 0
	}
	return (steps[0].axis == attribute || steps[0].nodeType == html.TextNode) && countAncestorLevels(0, steps) == 0
}

// IsRecord reports whether n is a record. Only the start tag of n needs to have been parsed.
func (r RecordPaths) IsRecord(t *Tree, n *html.Node) bool {
	return slices.ContainsFunc(r, func(steps []*step) bool { return matchesPath(t, steps, n) })
}

func matchesPath(t *Tree, steps []*step, n *html.Node) bool {
	if len(steps) == 0 {
		return n == t.Root
	}
	last := steps[len(steps)-1]
	if !last.matches(t, Node{Node: n}) {
		return false
	}
	ancestorNode := n.Parent
	if last.axis == descendantOrSelf {
		ancestorNode = n
	}
	for ; ancestorNode != nil; ancestorNode = ancestorNode.Parent {
		if matchesPath(t, steps[:len(steps)-1], ancestorNode) {
			return true
		}
		if last.axis == child {
			break
		}
	}
	return false
}

// SelectsByStartTags reports whether the query selects elements by their start tags and those of their ancestors.
func (q *Query) SelectsByStartTags() bool {
	return !slices.ContainsFunc(q.root.getUnionBranches(), func(e *expr) bool {
		steps := e.getStepsFromRoot()
		return len(steps) == 0 || slices.ContainsFunc(steps, func(s *step) bool { return !s.isSimple() })
	})
}

// ListReadScopes returns the local names of the elements that contain all that the query and its matches can read,
// apart from the attributes of the context node. It returns false if there is no such list.
func (q *Query) ListReadScopes() (names []string, ok bool) {
	for _, e := range q.root.getUnionBranches() {
		steps := e.steps
		if len(steps) > 1 && steps[0].axis == self && steps[0].filters == nil && steps[0].positional == nil {
			steps = steps[1:]
		}
		if e.operands != nil || len(steps) == 0 || steps[0].name == nil || steps[0].countPredicateLevels() > 0 ||
			countAncestorLevels(0, steps[1:]) > 0 {
			return nil, false
		}
		switch first := steps[0]; {
		case first.axis == attribute:
		case first.selectsDescendantElements() && first.name.local != "*":
			names = append(names, first.name.local)
		default:
			return nil, false
		}
	}
	return names, true
}
