package repair

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// Limits on the part of a long page that is compared.
const (
	maxRows    = 40
	maxMatches = 200
)

// match is a location with the value that a target's steps extract from it.
type match struct {
	synthesis.Location
	value string
	// normalized is the value without the differences that a redesign may introduce, such as letter case.
	normalized string
	words      wordSet
}

func (s valueSteps) isText() bool {
	return slices.Contains([]string{"", "list", "string", "text", "html", "markdown"}, s.typ)
}

func (s valueSteps) normalize(value string) string {
	if s.isText() {
		return cmp.Or(synthesis.NormalizeName(value), value)
	}
	return value
}

func (t *target) isLink() bool { return t.kind == links || t.kind == nextLink }

// readText returns the text that the target's steps receive from a location.
func (t *target) readText(p *page, at synthesis.Location) string {
	switch e := at.Element; {
	case at.Attr != "":
		return strings.TrimSpace(synthesis.GetAttr(e, at.Attr))
	case at.TextNode != nil:
		return synthesis.CollapseSpace(at.TextNode.Data)
	case t.steps.typ == "image":
		return cmp.Or(synthesis.GetAttr(e, "data-src"), synthesis.GetAttr(e, "src"))
	case t.kind == rows:
		return p.getRowText(e)
	case t.steps.remove != nil:
		return p.Tree.Nodes[e].Without(t.steps.remove...).Text()
	}
	return p.getText(at.Element)
}

// extractValue applies the target's steps to a location. The value is "" if it is missing, and ok is false for a field
// error.
func (t *target) extractValue(p *page, at synthesis.Location) (m match, ok bool) {
	steps, env := t.steps, p.Env.WithOptions(t.steps.options)
	v := jsonv.String(t.readText(p, at))
	if steps.re != nil {
		found := env.Re(v.String(), steps.re)
		if found == nil {
			return match{}, env.TakeError() == nil
		}
		v = jsonv.String(*found)
	}
	if steps.path != nil {
		data, _ := jsonv.ParseLoose(v.String()) // null if it is invalid
		v = steps.path.First(data)
	}
	if t.isLink() {
		steps.typ = "url"
	}
	m.Location = at
	m.value, ok = synthesis.Convert(env, steps.typ, v)
	if t.isLink() && !strings.Contains(m.value, "#/") {
		m.value, _, _ = strings.Cut(m.value, "#")
	}
	m.normalized, m.words = steps.normalize(m.value), newWordSet(m.value)
	return m, ok
}

// selectMatches runs selector in scope, and returns the values that the target would use.
func (t *target) selectMatches(
	p *page, scope synthesis.Scope, selector *dom.Selector,
) (matches []match, errorCount int) {
	if selector == nil {
		return nil, 0
	}
	for _, node := range selector.All(p.Tree.GetContext(scope)) {
		for _, at := range t.listLocations(node) {
			m, ok := t.extractValue(p, at)
			if !ok {
				errorCount++
			} else if m.value != "" || t.kind == rows {
				matches = append(matches, m)
			}
		}
		// A pattern takes the first match in which it is found.
		if t.kind == firstValue && (t.steps.re == nil || len(matches)+errorCount > 0) || len(matches) >= maxMatches {
			break
		}
	}
	return matches, errorCount
}

// listLocations returns the location of a selector's match or, for links, those of the links in it.
func (t *target) listLocations(node dom.Node) (locations []synthesis.Location) {
	selection := node.Selection()
	if selection == nil || len(selection.Nodes) == 0 {
		return nil
	}
	switch n := selection.Nodes[0]; {
	case n.Type == html.TextNode && synthesis.IsElement(n.Parent): // the result of an XPath function has no parent
		return []synthesis.Location{{Element: n.Parent, TextNode: n}}
	case !synthesis.IsElement(n):
	case !node.IsElement():
		isSelected := func(a html.Attribute) bool { return strings.TrimSpace(a.Val) == node.Text() }
		if i := slices.IndexFunc(n.Attr, isSelected); i >= 0 {
			return []synthesis.Location{{Element: n, Attr: n.Attr[i].Key}}
		}
	case t.isLink():
		locations = t.listLinks(n)
		for e := range n.Descendants() {
			locations = append(locations, t.listLinks(e)...)
		}
	default:
		return []synthesis.Location{{Element: n}}
	}
	return locations
}

// listLinks returns the attributes of e that the target's link filter reads.
func (t *target) listLinks(e *html.Node) (locations []synthesis.Location) {
	tags, attrs := t.steps.linkTags, t.steps.linkAttrs
	if tags == nil {
		tags = []string{"a", "area"}
	}
	if attrs == nil {
		attrs = []string{"href"}
	}
	for _, a := range e.Attr {
		if slices.Contains(tags, e.Data) && slices.Contains(attrs, a.Key) {
			locations = append(locations, synthesis.Location{Element: e, Attr: a.Key})
		}
	}
	return locations
}

// observation holds a target's matches in one sample.
type observation struct {
	*sample
	// oldMatches holds the matches in all the scopes of the recorded page, and oldFillRate the share of those scopes
	// that have one.
	oldMatches  []match
	oldFillRate float64
	scopes      []*liveScope
	references  []reference
	// selectsBody is true if the selector matched most paragraphs of the recorded page's text, of which the target
	// takes the first.
	selectsBody bool
}

// liveScope is the live page, or one of its rows.
type liveScope struct {
	synthesis.Scope
	// isPaired is true if the recorded page has a scope for the same record. oldMatches then holds its matches.
	isPaired   bool
	oldMatches []match
}

// observe runs the target's selector on the recorded page of s. It returns nil if that gives no value.
func (t *target) observe(s *sample, at use) *observation {
	selector := compileSelector(t.selector, t.language)
	oldScopes := listScopes(s, at.parent, false)
	oldMatches := make([][]match, len(oldScopes))
	for i, scope := range oldScopes {
		oldMatches[i], _ = t.selectMatches(s.recorded, scope, selector)
		if t.isLink() { // the link filter may have dropped some
			oldMatches[i] = slices.DeleteFunc(oldMatches[i], func(m match) bool {
				return !slices.ContainsFunc(s.expected.Requests, func(r replay.RequestSummary) bool {
					return strings.HasPrefix(r.URL, m.value) && formatRequestSubject(r.Page) == t.subject
				})
			})
		}
	}
	o := &observation{sample: s, oldMatches: slices.Concat(oldMatches...)}
	if len(o.oldMatches) == 0 {
		return nil
	}
	o.oldFillRate = divide(countMatching(oldMatches, func(m []match) bool { return len(m) > 0 }), len(oldScopes))
	for _, scope := range listScopes(s, at.parent, true) {
		o.scopes = append(o.scopes, &liveScope{Scope: scope})
	}
	for i, oldIndex := range pairScopes(s, oldScopes, o.scopes) {
		if oldIndex >= 0 {
			o.scopes[i].isPaired, o.scopes[i].oldMatches = true, oldMatches[oldIndex]
		}
	}
	if at.parent == nil && t.kind <= allValues {
		o.references = t.findReferences(s, o.oldMatches)
		o.selectsBody = s.recorded.isBodySelector(selector)
	}
	return o
}

// listScopes returns the rows that parent selects in the recorded or the live page, or the document if parent is nil.
func listScopes(s *sample, parent *target, isLive bool) (scopes []synthesis.Scope) {
	if parent == nil {
		return []synthesis.Scope{{}}
	}
	p, selector := s.recorded, compileSelector(parent.selector, parent.language)
	if isLive {
		p, selector = s.live, parent.compileCurrentSelector()
	}
	for _, at := range parent.uses {
		if at.page != s.pageName {
			continue
		}
		for _, outer := range listScopes(s, at.parent, isLive) {
			matches, _ := parent.selectMatches(p, outer, selector)
			for _, m := range matches[:min(len(matches), maxRows-len(scopes))] {
				scope := synthesis.Scope{Row: m.Element}
				next := synthesis.FindNextElement(m.Element)
				if next != nil && parent.kind == rows && !synthesis.HaveSameTemplate(m.Element, next) {
					scope.Tail = next
				}
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}

func (t *target) compileCurrentSelector() *dom.Selector {
	if t.proposal != nil {
		return synthesis.Compile(t.proposal.selector)
	}
	return compileSelector(t.selector, t.language)
}

// pairScopes returns, for each live scope, the index of the recorded scope that shows the same record, or -1. Two rows
// are paired if each is the most similar to the other, by the words that few rows have.
func pairScopes(s *sample, oldScopes []synthesis.Scope, newScopes []*liveScope) []int {
	if len(newScopes) == 1 && newScopes[0].Row == nil {
		return []int{0}
	}
	oldWords, rowCounts := make([]wordSet, len(oldScopes)), map[string]int{}
	for i, scope := range oldScopes {
		oldWords[i] = newWordSet(s.recorded.getRowText(scope.Row))
		for _, word := range oldWords[i] {
			rowCounts[word]++
		}
	}
	for i := range oldWords {
		oldWords[i] = slices.DeleteFunc(oldWords[i], func(word string) bool {
			return rowCounts[word] > max(1, len(oldScopes)/2)
		})
	}
	indexes, recalls := slices.Repeat([]int{-1}, len(newScopes)), make([]float64, len(newScopes))
	for i, scope := range newScopes {
		words := newWordSet(s.live.getRowText(scope.Row))
		for k := range oldWords {
			if recall := oldWords[k].computeRecall(words); recall > max(recalls[i], 0.3) {
				indexes[i], recalls[i] = k, recall
			}
		}
	}
	paired := slices.Clone(indexes)
	for i := range indexes {
		for k := range indexes {
			if indexes[k] == indexes[i] && recalls[k] > recalls[i] {
				paired[i] = -1
			}
		}
	}
	return paired
}
