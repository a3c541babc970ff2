package query

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Anchor describes the elements that one path of a query reads, in terms that a scan of start tags can test. A query
// has the same result on a page that is reduced to the elements that its anchors keep, and their ancestors.
type Anchor struct {
	Patterns []Pattern // one for each leading step of the path
	// IsExact is set if every match of the last pattern gives a result. Otherwise the matches are a superset.
	IsExact bool
}

// Pattern is a condition on a start tag and its position in the page, with what the query reads of a match.
type Pattern struct {
	Context  int      // the index of the pattern that Relation refers to, or DocumentContext
	Relation Relation // of the element to a match of Context
	Tag      string   // "" for any
	// If Attr is not "", the element has that attribute, and its value contains Substring.
	Attr, Substring string
	Position        *Position // nil for any
	filters         []*expr   // they read only the start tag

	// IsKept is set if each match is needed. Otherwise a match is needed only as the ancestor of another element.
	IsKept bool
	Needs  Needs
	// AncestorLevels, if not 0, is the level of the ancestor whose whole subtree is needed; 1 is the parent.
	AncestorLevels int
}

// DocumentContext is the Context of the first pattern of an anchor.
const DocumentContext = -1

// Relation is the position of an element relative to another.
type Relation uint8

// The relations are those of the four CSS combinators.
const (
	Descendant Relation = iota
	Child
	LaterSibling
	NextSibling
)

// Needs is a set of flags for what a query reads of an element, apart from its name.
type Needs uint8

// The sibling flags refer to the names of the siblings only.
const (
	NeedsAttrs Needs = 1 << iota
	NeedsContent
	NeedsEarlierSiblings
	NeedsAllSiblings
)

// HasFilters reports whether MatchesFilters can be false.
func (p *Pattern) HasFilters() bool { return p.filters != nil }

// MatchesFilters reports whether element, which needs neither children nor a parent, satisfies the predicates of p.
func (p *Pattern) MatchesFilters(t *Tree, element *html.Node) bool {
	return !slices.ContainsFunc(p.filters, func(filter *expr) bool {
		return !filter.evalBool(evalContext{tree: t, node: Node{Node: element}})
	})
}

// Anchors returns the anchors of a query whose context node is the document, or false if it needs the whole page. The
// first result of the query is the first result of one of its exact anchors, or a result of another anchor.
func (q *Query) Anchors() ([]Anchor, bool) { return q.root.findAnchors(0, true) }

// findAnchors takes the number of levels above the results of e that the enclosing expression reads, and whether the
// results of e are results of the query.
func (e *expr) findAnchors(ancestorLevels int, isResult bool) (all []Anchor, ok bool) {
	switch {
	case e.constant != nil:
		return nil, true
	case e.steps != nil && e.operands == nil:
		anchor, ok := newAnchor(e.getStepsFromRoot(), ancestorLevels)
		anchor.IsExact = anchor.IsExact && isResult
		return []Anchor{anchor}, ok
	case e.steps != nil:
		ancestorLevels += countAncestorLevels(0, e.steps)
	case e.predicate != nil:
		ancestorLevels += e.predicate.ancestorLevels
	}
	for _, part := range e.operands {
		anchors, ok := part.findAnchors(ancestorLevels, isResult && e.isUnion)
		if !ok {
			return nil, false
		}
		all = append(all, anchors...)
	}
	return all, e.operands != nil
}

func newAnchor(steps []*step, ancestorLevels int) (Anchor, bool) {
	anchor := Anchor{IsExact: true}
	count := 0
	for count < len(steps) && anchor.tryAddStep(steps[count]) {
		count++
	}
	if count == 0 {
		return Anchor{}, false
	}
	anchor.addRemainingSteps(steps[count-1], steps[count:], ancestorLevels)
	last := anchor.Patterns[count-1]
	matchesAnyElement := count == 1 && last.Tag == "" && last.Attr == ""
	isUnbounded := slices.ContainsFunc(anchor.Patterns, func(p Pattern) bool { return p.AncestorLevels >= unbounded })
	return anchor, !matchesAnyElement && !isUnbounded
}

// tryAddStep appends the pattern for s, and reports whether there is one.
func (a *Anchor) tryAddStep(s *step) bool {
	if s.name == nil || s.name.prefix != "" {
		return false
	}
	p := Pattern{Context: len(a.Patterns) - 1}
	isFirst := p.Context == DocumentContext
	switch {
	case s.axis == descendant, s.axis == descendantOrSelf && isFirst:
		p.Relation = Descendant
	case s.axis == child && s.selectsRows(): // The rows of a tbody count as children of its table.
		p.Relation, a.IsExact = Descendant, false
	case s.axis == child:
		p.Relation = Child
	case isFirst:
		return false
	case s.axis == followingSibling:
		p.Relation = LaterSibling
		a.Patterns[p.Context].IsKept = true
	case s.axis == self && s.positional == nil && a.Patterns[p.Context].Relation == NextSibling:
		// "a + b" compiles to following-sibling::*[1]/self::b.
		p.Context, p.Relation = a.Patterns[p.Context].Context, NextSibling
	default:
		return false
	}
	if s.name.isPlain() {
		p.Tag = s.name.lower
	}
	// The parser rewrites line endings and NUL, so the source may not contain them literally.
	if s.hint != nil && !strings.ContainsAny(s.hint.text, "\n\ufffd") {
		p.Attr, p.Substring = s.hint.attr.lower, s.hint.text
	}
	for _, filter := range s.filters {
		a.addFilter(&p, filter)
	}
	if s.childStep != nil {
		s = s.childStep
	}
	if s.positional != nil {
		a.addPositionalPredicates(&p, s)
	}
	a.Patterns = append(a.Patterns, p)
	return true
}

func (a *Anchor) addFilter(p *Pattern, filter *expr) {
	p.Needs |= NeedsAttrs
	switch {
	case filter.attr != nil && filter.attr.lower == p.Attr: // The pattern already requires the attribute.
	case filter.readsStartTagOnly():
		p.filters = append(p.filters, filter)
	case filter.nth != nil && p.Position == nil:
		p.Position = filter.nth
		p.Needs |= NeedsEarlierSiblings
	default:
		a.addUntestedPredicate(p, filter)
	}
}

// addUntestedPredicate keeps what predicate reads, so that the query can evaluate it on the reduced page.
func (a *Anchor) addUntestedPredicate(p *Pattern, predicate *expr) {
	a.IsExact = false
	p.Needs |= NeedsAttrs
	switch {
	case predicate.countsSiblings:
		p.Needs |= NeedsAllSiblings
	case !predicate.readsStartTagOnly():
		p.Needs |= NeedsContent
		p.AncestorLevels = max(p.AncestorLevels, predicate.ancestorLevels)
	}
}

func (a *Anchor) addPositionalPredicates(p *Pattern, s *step) {
	first := s.positional[0]
	isConstant := len(s.positional) == 1 && len(s.filters) == 0 && first.constant != nil &&
		first.constant.number == float64(first.maxPosition())
	switch {
	case isConstant && s.axis == child && !s.selectsRows():
		p.Position = &Position{IsOfType: p.Tag != "", offset: first.maxPosition()}
		p.Needs |= NeedsEarlierSiblings
	case isConstant && s.axis == followingSibling && p.Tag == "" && first.maxPosition() == 1:
		p.Relation, p.IsKept = NextSibling, true
	default:
		p.IsKept = true // Each match counts for the positions of the others.
		for _, predicate := range s.positional {
			a.addUntestedPredicate(p, predicate)
		}
	}
}

// addRemainingSteps makes the last pattern, which is that of lastStep, keep what the steps without a pattern read.
func (a *Anchor) addRemainingSteps(lastStep *step, remaining []*step, ancestorLevels int) {
	p := &a.Patterns[len(a.Patterns)-1]
	p.IsKept = true
	p.Needs |= NeedsAttrs
	selectsAttr := len(remaining) == 1 && remaining[0].axis == attribute && ancestorLevels == 0 &&
		remaining[0].filters == nil && remaining[0].positional == nil
	switch {
	case !selectsAttr:
		p.Needs |= NeedsContent
		p.AncestorLevels = max(p.AncestorLevels, countAncestorLevels(0, remaining)+ancestorLevels)
		a.IsExact = a.IsExact && len(remaining) == 0
	case lastStep.positional == nil && lastStep.childStep == nil:
		hasAttr := newPath(nil, remaining[0])
		if p.Attr == "" && hasAttr.attr != nil {
			p.Attr = hasAttr.attr.lower
		}
		a.addFilter(p, hasAttr)
	default:
		a.IsExact = false
	}
}
