package synthesis

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom"
)

// maxSectionDepth is the number of ancestors above a list's container in which its other sections are searched.
const maxSectionDepth = 5

// FindPeers returns the list that e belongs to: the elements that have e's template and path inside
// the nearest container that repeats it and holds all of others. It includes the list's other sections.
func (t *Tree) FindPeers(hint Hint, e *html.Node, scope Scope, others ...*html.Node) []*html.Node {
	peers, path, sectionDepth := []*html.Node{e}, []*html.Node{e}, 0
	for IsElement(path[0].Parent) && path[0] != scope.Row && sectionDepth < maxSectionDepth {
		outer := path[0].Parent
		found := collectPeers(outer, path)
		isContainer := len(peers) > 1 &&
			!slices.ContainsFunc(others, func(other *html.Node) bool { return !IsWithin(other, path[0]) })
		if isContainer {
			sectionDepth++
		}
		if len(found) > len(peers) {
			if isContainer && !t.areSections(hint, path, peers, found) {
				break
			}
			peers = found
		}
		path = slices.Insert(path, 0, outer)
	}
	for _, other := range others {
		if !slices.Contains(peers, other) { // it is in a section with other markup
			peers = append(peers, slices.DeleteFunc(t.FindPeers(hint, other, scope), func(peer *html.Node) bool {
				return slices.Contains(peers, peer)
			})...)
		}
	}
	return peers
}

// collectPeers returns the descendants of outer whose ancestors have the templates of path.
func collectPeers(outer *html.Node, path []*html.Node) []*html.Node {
	if len(path) == 0 {
		return []*html.Node{outer}
	}
	var peers []*html.Node
	for child := range outer.ChildNodes() {
		if IsElement(child) && isPeer(child, path[0]) {
			peers = append(peers, collectPeers(child, path[1:])...)
		}
	}
	return peers
}

// isPeer reports whether a and b have the same tag, and one has all the classes of the other or their first is equal.
func isPeer(a, b *html.Node) bool {
	if a.Data != b.Data {
		return false
	}
	if GetAttr(a, "class") == GetAttr(b, "class") {
		return true
	}
	own, other := listStableClasses(a), listStableClasses(b)
	if len(own) == 0 || len(other) == 0 {
		return len(own) == len(other) || IsRowTag(a.Data)
	}
	return own[0] == other[0]
}

// areSections reports whether the elements that found adds to peers continue the same list. Two lists may have the
// same markup, such as ingredients and steps, but their texts then differ in length or in how they start.
func (t *Tree) areSections(hint Hint, path, peers, found []*html.Node) bool {
	if slices.ContainsFunc(path, func(e *html.Node) bool { return hint.MatchesName(GetAttr(e, "class")) }) {
		return true
	}
	measure := func(elements []*html.Node) (meanLength, numericShare float64) {
		for _, e := range elements {
			meanLength += float64(t.TextLengths[e]) / float64(len(elements))
			if strings.IndexFunc(t.Nodes[e].Text(), unicode.IsNumber) == 0 {
				numericShare += 1 / float64(len(elements))
			}
		}
		return meanLength, numericShare
	}
	ownLength, ownShare := measure(peers)
	addedLength, addedShare := measure(slices.DeleteFunc(slices.Clone(found), func(e *html.Node) bool {
		return IsWithin(e, path[0])
	}))
	return addedLength <= 3*ownLength && ownLength <= 3*addedLength && math.Abs(ownShare-addedShare) < 0.6
}

// FindListSelector returns the selector that best matches the text location s in each of peers, and nothing else. Its
// Text is "" if there is none.
func (t *Tree) FindListSelector(hint Hint, s Location, peers []*html.Node, scope Scope) Candidate {
	g := group{element: s.Element, tolerates: func(e *html.Node) bool { return t.TextLengths[e] == 0 && s.Attr == "" }}
	for _, e := range peers {
		switch {
		case e != s.Element && g.tolerates(e):
		case s.Attr == "" && IsHeader(e, s.Element):
			g.excluded = append(g.excluded, e)
		default:
			g.members = append(g.members, e)
		}
	}
	best, _ := t.findGroupSelector(hint, scope, g)
	if best.Text != "" && !t.IsXML {
		best.Text += s.formatPseudoElement()
	}
	return best
}

// group is a set of elements that one selector should match.
type group struct {
	// element is the member that selectors are generated from.
	element           *html.Node
	members, excluded []*html.Node
	// tolerates reports whether matching an element that is not a member costs nothing.
	tolerates func(*html.Node) bool
}

// findGroupSelector returns the selector with the least sum of its own cost and that of its mismatches.
func (t *Tree) findGroupSelector(hint Hint, scope Scope, g group) (best Candidate, bestMatches []dom.Node) {
	isMember := map[*html.Node]bool{} // false for an excluded element
	for _, e := range g.members {
		isMember[e] = true
	}
	for _, e := range g.excluded {
		isMember[e] = false
	}
	paths := t.listGroupSelectors(hint, scope, g)
	for i, p := range paths {
		if best.Text != "" && (p.Cost >= best.Cost || i > MaxSelectorRuns) {
			break
		}
		selector := Compile(p.Text)
		if selector == nil || !CanBeBare(p.Text, "") {
			continue
		}
		matched := selector.All(t.GetContext(scope))
		memberCount, unrelatedCount, hasElement := 0, 0, false
		for _, node := range matched {
			e := ToHTMLNode(node)
			hasElement = hasElement || e == g.element
			if member, isListed := isMember[e]; member {
				memberCount++
			} else if isListed || !g.tolerates(e) {
				unrelatedCount++
			}
		}
		if memberCount < len(g.members) {
			p.Cost += 3 + 20*float64(len(g.members)-memberCount)/float64(len(g.members))
		}
		if unrelatedCount > 0 {
			p.Cost += 6 + 12*float64(unrelatedCount)/float64(len(matched))
		}
		if hasElement && (best.Text == "" || p.Cost < best.Cost) {
			best, bestMatches = p, matched
		}
	}
	return best, bestMatches
}

// listGroupSelectors returns the candidates for a group, the cheapest first.
func (t *Tree) listGroupSelectors(hint Hint, scope Scope, g group) []Candidate {
	e := g.element
	if t.IsXML {
		start := "//"
		if scope.Row != nil {
			start = ".//"
		}
		return []Candidate{{start + e.Data, 1}, {start + e.Parent.Data + "/" + e.Data, 2}}
	}
	// A selector that depends on the previous sibling would miss the first member.
	paths := slices.DeleteFunc(t.addContextSelectors(hint, e, t.listSimpleSelectors(hint, e), scope),
		func(p Candidate) bool { return strings.Contains(p.Text, " + ") })
	steps, outer := " > "+e.Data, e.Parent
	for depth := 0; depth < 3 && IsElement(outer) && outer != scope.Row; depth++ {
		extraCost := 1.5 + float64(depth)
		for _, p := range t.addContextSelectors(hint, outer, t.listSimpleSelectors(hint, outer), scope) {
			paths = append(paths, Candidate{p.Text + steps, p.Cost + extraCost})
		}
		paths = append(paths, Candidate{t.BuildFullPath(outer, scope, false).Text + steps, 8 + extraCost})
		steps, outer = " > "+outer.Data+steps, outer.Parent
	}
	unfiltered := paths
	for _, filter := range listExclusionFilters(g) {
		for _, p := range unfiltered {
			paths = append(paths, Candidate{p.Text + filter.Text, p.Cost + filter.Cost})
		}
	}
	slices.SortStableFunc(paths, ByCost(func(p Candidate) float64 { return p.Cost }))
	return paths
}

// listExclusionFilters returns pseudo-classes that may distinguish a group's members from its excluded elements.
func listExclusionFilters(g group) (filters []Candidate) {
	if len(g.excluded) == 0 {
		return nil
	}
	header := g.excluded[0]
	if class := findHeaderClass(header); class != "" {
		filters = append(filters, Candidate{":not(." + class + ")", 0.5})
	}
	listTags := func(e *html.Node) (tags []string) {
		for n := range e.Descendants() {
			if IsElement(n) && plainNameRegexp.MatchString(n.Data) && len(tags) < 4 && !slices.Contains(tags, n.Data) {
				tags = append(tags, n.Data)
			}
		}
		return tags
	}
	memberTags, headerTags := listTags(g.element), listTags(header)
	if slices.Contains(memberTags, "td") && !slices.Contains(headerTags, "td") {
		filters = append(filters, Candidate{":has(td)", 0.5})
	}
	for _, tag := range headerTags {
		if !slices.Contains(memberTags, tag) {
			filters = append(filters, Candidate{":not(:has(" + tag + "))", 1.5})
		}
	}
	return append(filters, Candidate{":not(:first-child)", 3})
}
