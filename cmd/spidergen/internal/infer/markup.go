package infer

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Limits that keep the search time linear in the size of the page.
const (
	maxOccurrences = 24
	maxSampleRows  = 60 // rows that a field is tried on
)

// markupTree is an HTML or XML document.
type markupTree struct{ *synthesis.Tree }

// selectorScope is the context node of selectors, with a sample of the other rows if it is a row.
type selectorScope struct {
	synthesis.Scope
	sampleRows []dom.Node
}

// occurrence is a location that contains an example, with the extractors that yield it.
type occurrence struct {
	synthesis.Location
	extractors []extractor
	cost       float64
}

var (
	linkAttrs  = []string{"href", "src", "data-src", "data-href", "data-url", "poster", "action", "url"}
	valueAttrs = []string{"content", "datetime", "value"}
)

// findOccurrences returns the occurrences of the example's first value, the most likely first.
func (t *markupTree) findOccurrences(example *fieldExample) (occurrences []occurrence) {
	for at, text := range t.IterateTexts(example.getMaxTextLength()) {
		s := occurrence{Location: at}
		link := slices.Contains(linkAttrs, s.Attr)
		s.extractors = example.findExtractors(jsonv.String(text), link)
		if len(s.extractors) == 0 {
			continue
		}
		switch {
		case s.TextNode != nil:
			s.cost = 1
		case s.Attr == "" || link && s.extractors[0].re == nil || example.hint.MatchesName(s.Attr):
		case slices.Contains(valueAttrs, s.Attr):
			s.cost = 0.5
		default:
			s.cost = 2
		}
		if s.Attr != "" && s.extractors[0].re != nil {
			s.cost += 2
		}
		if !t.IsXML && synthesis.IsInNavigation(s.Element) {
			s.cost += 4
		}
		occurrences = append(occurrences, s)
	}
	// For a pattern, prefer the innermost element that contains the value.
	holds := map[*html.Node]bool{}
	for _, s := range occurrences {
		if s.Attr == "" && s.TextNode == nil {
			holds[s.Element.Parent] = true
		}
	}
	for i, s := range occurrences {
		if s.Attr == "" && s.TextNode == nil && holds[s.Element] && s.extractors[0].re != nil {
			occurrences[i].cost += 1.5
		}
	}
	slices.SortStableFunc(occurrences, synthesis.ByCost(func(s occurrence) float64 {
		if example.hint.MatchesName(synthesis.GetAttr(s.Element, "class") + " " + synthesis.GetAttr(s.Element,
			"itemprop") + " " + s.Element.Data) {
			return s.minCost() - 1
		}
		return s.minCost()
	}))
	return occurrences
}

func (s occurrence) minCost() float64 { return s.cost + s.extractors[0].cost }

// inferFields returns the best extraction of each example, or nil for one that has none. Two examples with equal values
// get different elements if possible, in order of cost.
func (t *markupTree) inferFields(examples []*fieldExample, scope selectorScope) []*field {
	fields := make([]*field, len(examples))
	for i, example := range examples {
		fields[i] = t.findBestField(example, example.occurrences, scope)
	}
	for i, f := range fields {
		owner := slices.IndexFunc(fields, func(other *field) bool {
			return f != nil && other != nil && other != f && other.location == f.location && other.cost <= f.cost &&
				slices.Equal(other.expected, f.expected)
		})
		if owner < 0 {
			continue
		}
		otherOccurrences := slices.DeleteFunc(slices.Clone(examples[i].occurrences), func(s occurrence) bool {
			return s.Attr == f.location.Attr &&
				(synthesis.IsWithin(s.Element, f.location.Element) || synthesis.IsWithin(f.location.Element, s.Element))
		})
		if other := t.findBestField(examples[i], otherOccurrences, scope); other != nil && other.cost < f.cost+3 {
			fields[i] = other
		}
	}
	return fields
}

// findBestField returns the cheapest extraction of the example in the scope, or nil.
func (t *markupTree) findBestField(example *fieldExample, occurrences []occurrence, scope selectorScope) (best *field) {
	var candidates []*field
	tried := 0
	hasWholeValue := slices.ContainsFunc(occurrences, func(s occurrence) bool {
		return scope.Contains(s.Element) && s.cost <= 1 && s.extractors[0].isWhole
	})
	for _, s := range occurrences {
		if !scope.Contains(s.Element) {
			continue
		}
		tried++
		if tried > maxOccurrences {
			break
		}
		for _, p := range t.listSelectors(example, s, scope.Scope) {
			for _, c := range s.extractors[:min(8, len(s.extractors))] {
				if hasWholeValue && !c.isWhole {
					c.cost += getPartialValueCost(example, c, scope.Scope)
				}
				candidates = append(candidates, &field{
					name: example.Name, selector: p.Text, location: s.Location, extractor: c,
					list: len(example.Values) > 1, cost: s.cost + p.Cost + c.cost,
				})
			}
		}
	}
	slices.SortStableFunc(candidates, synthesis.ByCost(func(f *field) float64 { return f.cost }))
	from := t.GetContext(scope.Scope)
	matches := map[string][]dom.Node{}
	for _, f := range candidates {
		if best != nil && (f.cost >= best.cost || len(matches) > synthesis.MaxSelectorRuns) {
			break
		}
		matched, known := matches[f.selector]
		if !known {
			if selector := synthesis.Compile(f.selector); selector != nil {
				matched = selector.All(from)
			}
			matches[f.selector] = matched
		}
		// A pattern that searches many elements is likely to match a wrong one on another page.
		if len(matched) == 0 || f.re != nil && len(matched) > 50 ||
			!f.matchesExample(extractTexts(matched, f.extractor, f.list)) {
			continue
		}
		f.matchCount = len(matched)
		if !f.list && f.matchCount > 1 && (f.re == nil || !example.hint.MatchesName(f.pattern)) {
			f.cost += min(4, 1.5+0.25*float64(f.matchCount)) // correct only because it is the first match
		}
		selector := synthesis.Compile(f.selector)
		var rows [][]jsonv.Value
		for _, sampleRow := range scope.sampleRows {
			rows = append(rows, extractTexts(selector.All(sampleRow), f.extractor, f.list))
		}
		f.evaluateOnRows(rows)
		best = pickCheaper(best, f)
	}
	return best
}

// getPartialValueCost returns the extra cost of taking part of a text when the scope also has the whole value. In one
// row, the two are rarely equal by chance.
func getPartialValueCost(example *fieldExample, c extractor, scope synthesis.Scope) float64 {
	if scope.Row != nil && (c.typ == "" || !example.hint.MatchesName(c.pattern)) {
		return 10
	}
	return 2
}

// listSelectors returns the candidate selectors for an occurrence. Those of a list are scoped to the nearest
// container of its examples.
func (t *markupTree) listSelectors(example *fieldExample, s occurrence, scope synthesis.Scope) []synthesis.Candidate {
	paths := t.ListSelectors(example.hint, s.Location, scope)
	if len(example.Values) == 1 || t.IsXML {
		return paths
	}
	for i := range paths {
		paths[i].Cost += unscopedListCost
	}
	peers := t.FindPeers(example.hint, s.Element, scope, t.findOtherValues(example, s)...)
	if scoped := t.FindListSelector(example.hint, s.Location, peers, scope); scoped.Text != "" && len(peers) > 1 {
		paths = append(paths, scoped)
	}
	return paths
}

// unscopedListCost is the extra cost of a list's selector that was not compared with the members of the list. It is
// needed for values that are not repeated elements, such as the text nodes between line breaks.
const unscopedListCost = 15

// findOtherValues returns, for each value of a list after the first, the nearest element like s that contains it.
func (t *markupTree) findOtherValues(example *fieldExample, s occurrence) (elements []*html.Node) {
	c := s.extractors[0]
	remaining := slices.Clone(c.expected[1:])
	for inner := s.Element; inner.Parent != nil && len(remaining) > 0; inner = inner.Parent {
		for e := range inner.Parent.Descendants() {
			if !synthesis.IsElement(e) || e.Data != s.Element.Data || t.TextLengths[e] > example.getMaxTextLength() {
				continue
			}
			text := synthesis.GetAttr(e, s.Attr)
			if s.Attr == "" {
				text = t.Nodes[e].Text()
			}
			values, _ := c.extract([]jsonv.Value{jsonv.String(text)}, false)
			if i := slices.Index(remaining, strings.Join(values, "")); i >= 0 {
				remaining = slices.Delete(remaining, i, i+1)
				elements = append(elements, e)
			}
		}
	}
	return elements
}
