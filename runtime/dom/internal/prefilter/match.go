package prefilter

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
	"github.com/spidergen/spidergen/runtime/internal/asciifold"
)

// patternSet has one bit for each pattern that is the context of another.
type patternSet uint64

const patternSetSize = 64

const documentBit patternSet = 1

type pattern struct {
	query.Pattern
	anchorIndex     int
	bit, contextBit patternSet
	isFinal         bool // a match is a result of the anchor, so later ones are not needed
	substring       []byte
}

func compilePatterns(anchors []query.Anchor) (patterns []pattern) {
	bitCount := 1
	for anchorIndex, anchor := range anchors {
		first := len(patterns)
		for i, source := range anchor.Patterns {
			p := pattern{Pattern: source, anchorIndex: anchorIndex, contextBit: documentBit}
			p.substring = []byte(p.Substring)
			if p.Context != query.DocumentContext {
				p.contextBit = patterns[first+p.Context].bit
			}
			if i < len(anchor.Patterns)-1 {
				p.bit = 1 << (1 + (bitCount-1)%(patternSetSize-1))
				bitCount++
			} else {
				p.isFinal = anchor.IsExact
			}
			patterns = append(patterns, p)
		}
	}
	if bitCount > patternSetSize { // Patterns that share a bit match a superset.
		for i := range patterns {
			patterns[i].isFinal = patterns[i].isFinal && patterns[i].contextBit == documentBit
		}
	}
	return patterns
}

// patternGroup is the patterns that require the same attribute, or none if attr is "".
type patternGroup struct {
	attr     string
	patterns []*pattern
}

// groupPatterns returns the patterns that an element with the given name can match.
func groupPatterns(patterns []pattern, name string) (groups []patternGroup) {
	for i := range patterns {
		p := &patterns[i]
		if p.Tag != "" && p.Tag != name {
			continue
		}
		groupIndex := slices.IndexFunc(groups, func(group patternGroup) bool { return group.attr == p.Attr })
		if groupIndex < 0 {
			groupIndex, groups = len(groups), append(groups, patternGroup{attr: p.Attr})
		}
		groups[groupIndex].patterns = append(groups[groupIndex].patterns, p)
	}
	return groups
}

// matcher is the state of matching patterns on one page.
type matcher struct {
	// firstMatches has, for each anchor, the index in elements of its first result. It is 0 until there is one, and
	// uncertain if all matches must be kept.
	firstMatches []int
	typeCounts   map[siblingKey]siblingCount

	tree      query.Tree
	node      html.Node // the element on which filters are evaluated
	nodeIndex int       // its index in elements
}

const uncertain = -1

// siblingKey identifies the children of an element that have one name.
type siblingKey struct {
	parentIndex int
	tag         *tag
}

// siblingCount is the number of such children up to the one at lastIndex.
type siblingCount struct{ count, lastIndex int }

func newMatcher(anchorCount int) matcher {
	return matcher{firstMatches: make([]int, anchorCount), typeCounts: map[siblingKey]siblingCount{}}
}

func (m *matcher) resetMatcher() {
	clear(m.firstMatches)
	clear(m.typeCounts)
	m.nodeIndex = 0
}

// forgetFirstMatchesAfter resumes the search of each anchor whose first result is after the given index in elements.
func (m *matcher) forgetFirstMatchesAfter(index int) {
	for anchorIndex, match := range m.firstMatches {
		if match > index {
			m.firstMatches[anchorIndex] = 0
		}
	}
}

// matchPatterns tests the innermost open element, whose attributes are in attrs, against each pattern.
func (p *pass) matchPatterns() {
	open, parent := p.top(), &p.open[len(p.open)-2]
	contexts := [...]patternSet{
		query.Descendant: parent.scope, query.Child: parent.matches,
		query.LaterSibling: parent.childMatches, query.NextSibling: parent.lastChildMatches,
	}
	for i := range open.tag.groups {
		group := &open.tag.groups[i]
		switch {
		case group.attr == "":
			p.matchGroup(group, nil, false, &contexts)
		case open.category&foreign != 0 && p.hasNamespacedAttr(group.attr):
			p.matchGroup(group, nil, false, &contexts)
		case p.mayHaveAttr(group.attr):
			if value, found := p.findAttr(group.attr); found {
				text := p.getBytes(value)
				p.matchGroup(group, text, bytes.IndexByte(text, '&') < 0, &contexts)
			}
		}
	}
	open.scope = parent.scope | open.matches
	parent.childMatches |= open.matches
	parent.lastChildMatches = open.matches
}

// matchGroup takes the source text of the group's attribute, and whether that is also its value.
func (p *pass) matchGroup(group *patternGroup, value []byte, isLiteral bool, contexts *[4]patternSet) {
	for _, candidate := range group.patterns {
		if contexts[candidate.Relation]&candidate.contextBit != 0 && p.firstMatches[candidate.anchorIndex] <= 0 &&
			(!isLiteral || bytes.Contains(value, candidate.substring)) {
			p.matchCandidate(candidate)
		}
	}
}

// hasNamespacedAttr tests for an attribute such as xlink:href, which a foreign element stores under its local name.
func (p *pass) hasNamespacedAttr(localName string) bool {
	for _, a := range p.attrs {
		colon := a.name.end - len(localName) - 1
		if colon > a.name.start && p.source[colon] == ':' && asciifold.HasPrefix(p.source[colon+1:], localName) {
			return true
		}
	}
	return false
}

// matchCandidate completes the test of the innermost open element, and keeps what the pattern needs.
func (p *pass) matchCandidate(candidate *pattern) {
	depth := len(p.open) - 1
	open := &p.open[depth]
	e := &p.elements[open.index]
	// These apply to an element that fails the test too, because it must also fail in the excerpt.
	e.needs |= candidate.Needs &^ query.NeedsContent
	if !p.matchesFilters(candidate) || candidate.Position != nil && !p.matchesPosition(candidate.Position) {
		return
	}
	open.matches |= candidate.bit
	e.needs |= candidate.Needs
	if candidate.IsKept {
		p.keepElement(depth)
	}
	if candidate.AncestorLevels > 0 || depth <= bodyDepth && candidate.Needs&query.NeedsContent != 0 {
		p.keepSubtree(depth - candidate.AncestorLevels)
	}
	if open.atom == atom.Img && candidate.Needs&query.NeedsContent != 0 && p.open[depth-1].atom == atom.Picture {
		p.keepSubtree(depth - 1) // Its other sources are there.
	}
	if candidate.isFinal && open.path&irregular == 0 && p.firstMatches[candidate.anchorIndex] == 0 {
		p.firstMatches[candidate.anchorIndex] = open.index
	}
}

// matchesFilters assumes a match for a foreign element whose names the parser may adjust.
func (p *pass) matchesFilters(candidate *pattern) bool {
	open := p.top()
	if open.category&foreign != 0 && (candidate.HasFilters() || candidate.Attr != "") {
		if p.firstMatches[candidate.anchorIndex] == 0 {
			p.firstMatches[candidate.anchorIndex] = uncertain
		}
		return true
	}
	if !candidate.HasFilters() {
		return true
	}
	if p.nodeIndex != open.index {
		p.nodeIndex = open.index
		p.node.Type, p.node.Data, p.node.DataAtom = html.ElementNode, open.tag.name, open.atom
		p.node.Attr = p.appendDecodedAttrs(p.node.Attr[:0], open.tag)
	}
	return candidate.MatchesFilters(&p.tree, &p.node)
}

func (p *pass) matchesPosition(position *query.Position) bool {
	parent, open := &p.open[len(p.open)-2], p.top()
	if parent.path&irregular != 0 { // The position is unknown, and the element is kept anyway.
		return true
	}
	if !position.IsOfType {
		return position.Matches(parent.childCount)
	}
	// Count from the last sibling that was counted, so that a long list takes linear time.
	key := siblingKey{parent.index, open.tag}
	counted := p.typeCounts[key]
	index := parent.index + 1
	if counted.count > 0 {
		index = p.elements[counted.lastIndex].next
	}
	for ; index != 0 && index <= open.index; index = p.elements[index].next {
		if p.elements[index].tag == open.tag {
			counted = siblingCount{counted.count + 1, index}
		}
	}
	p.typeCounts[key] = counted
	return position.Matches(counted.count)
}
