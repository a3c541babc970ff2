package infer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

var (
	cssHeadline = dom.MustCSS("h1")
	cssTitle    = dom.MustCSS("title")
	// inlineTags are the tags that repeat in any text, and rarely mark a row.
	inlineTags = []string{
		"p", "a", "span", "b", "i", "em", "strong", "code", "td", "th", "dd", "meta", "link", "h2", "h3", "h4",
	}
)

// isDetailPage reports whether the page describes a single item, even if it also lists similar ones: a value is its
// headline, or each value has a cheap selector with exactly one match.
func (t *markupTree) isDetailPage(examples []*fieldExample) bool {
	headlines := cssHeadline.Texts(t.Root)
	title := append(cssTitle.Texts(t.Root), "")[0]
	named := true
	for _, example := range examples {
		value := synthesis.CollapseSpace(example.Values[0])
		rest, leads := strings.CutPrefix(title, value)
		if len(headlines) == 1 && headlines[0] == value ||
			example.typ == "" && leads && !splitsWord(value, rest) && len(headlines) < 3 {
			return true
		}
		named = named && example.pageField.json == "" && example.pageField.matchCount == 1 &&
			example.pageField.cost < 2.9
	}
	return named
}

// inferRows finds the smallest repeated element that contains the examples. If forced is true, it accepts weaker
// evidence, and allows some examples outside the row.
func (t *markupTree) inferRows(examples []*fieldExample, forced bool) *Draft {
	needed := []int{len(examples)}
	for n := len(examples) - 1; forced && n > 0; n-- {
		needed = append(needed, n)
	}
	for _, minExamples := range needed {
		var best *Draft
		tried := map[*html.Node]bool{}
		for _, example := range examples {
			for _, s := range example.occurrences[:min(maxOccurrences/3, len(example.occurrences))] {
				if !forced && s.minCost() > example.occurrences[0].minCost()+2.5 {
					continue
				}
				if draft := t.inferRowsFromAncestors(example, s, examples, minExamples, forced, tried); draft != nil &&
					(best == nil || draft.totalCost() < best.totalCost()) {
					best = draft
				}
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

func (d *Draft) totalCost() (cost float64) {
	for _, f := range d.fields {
		cost += f.cost
	}
	return cost - min(3, float64(d.Rows)/4)
}

// inferRowsFromAncestors tries each ancestor of s as the row, until one contains at least minExamples examples.
func (t *markupTree) inferRowsFromAncestors(
	example *fieldExample, s occurrence, examples []*fieldExample, minExamples int, forced bool,
	tried map[*html.Node]bool,
) *Draft {
	label, _, _ := t.FindLabel(example.hint, s.Location, synthesis.Scope{})
	if len(examples) == 1 && !forced && !t.IsXML &&
		label != nil && t.occursOnce(label) {
		return nil // one line of a table of properties
	}
	levels := 0
	for row := s.Element; synthesis.IsElement(row) && synthesis.IsElement(row.Parent) && levels < 2; row = row.Parent {
		scope := selectorScope{Row: row}
		countContained := func() (n int) {
			for _, example := range examples {
				if slices.ContainsFunc(example.occurrences, func(s occurrence) bool {
					return scope.Contains(s.Element) && s.minCost() <= example.occurrences[0].minCost()+4
				}) {
					n++
				}
			}
			return n
		}
		if tail := synthesis.FindNextElement(row); countContained() < minExamples && !t.IsXML && tail != nil &&
			!synthesis.HaveSameTemplate(row, tail) {
			scope.Tail = tail
		}
		if countContained() < minExamples ||
			len(examples) == 1 && !t.IsXML && slices.Contains(inlineTags, row.Data) && !forced {
			continue
		}
		if tried[row] {
			return nil
		}
		siblings := slices.DeleteFunc(synthesis.ListChildren(row.Parent), func(e *html.Node) bool {
			return !t.IsSameKind(row, e)
		})
		minSiblings := 2
		switch isRecord := synthesis.IsRowTag(row.Data); {
		case t.IsXML && isRecord:
			minSiblings = 1
		case !forced && !t.IsXML && (len(examples) == 1 || scope.Tail != nil && !isRecord):
			minSiblings = 3
		}
		if len(siblings) < minSiblings {
			continue
		}
		tried[row] = true
		if draft := t.buildDraft(examples, scope, siblings, forced); draft != nil {
			return draft
		}
		levels++
	}
	return nil
}

func (t *markupTree) occursOnce(label *html.Node) bool {
	text := t.Nodes[label].Text()
	return !slices.ContainsFunc(t.Elements, func(e *html.Node) bool {
		return e != label && e.Data == label.Data && t.TextLengths[e] == t.TextLengths[label] &&
			t.Nodes[e].Text() == text
	})
}

// collectDescendantTags adds to found the tag names of e's descendants, down to depth+1 levels, and returns found.
func collectDescendantTags(e *html.Node, depth int, found map[string]bool) map[string]bool {
	for _, child := range synthesis.ListChildren(e) {
		found[child.Data] = true
		if depth > 0 {
			collectDescendantTags(child, depth-1, found)
		}
	}
	return found
}

// haveSimilarContent reports whether a and b share at least half of their descendants' tag names.
func haveSimilarContent(a, b *html.Node) bool {
	ownNames := collectDescendantTags(a, 1, map[string]bool{})
	otherNames := collectDescendantTags(b, 1, map[string]bool{})
	shared := 0
	for part := range ownNames {
		if otherNames[part] {
			shared++
		}
	}
	return 2*shared >= len(ownNames)+len(otherNames)-shared
}

// buildDraft extracts the examples from the row of in. It returns nil if the siblings contain other kinds of data.
func (t *markupTree) buildDraft(
	examples []*fieldExample, scope selectorScope, siblings []*html.Node, forced bool,
) *Draft {
	similarSiblings := slices.DeleteFunc(slices.Clone(siblings), func(e *html.Node) bool {
		return !haveSimilarContent(scope.Row, e)
	})
	if !forced && !t.IsXML && !synthesis.IsRowTag(scope.Row.Data) && 5*len(similarSiblings) < 3*len(siblings) {
		return nil
	}
	headers := t.findHeaders(examples, scope.Row, siblings)
	siblings = slices.DeleteFunc(slices.Clone(siblings), func(e *html.Node) bool { return slices.Contains(headers, e) })
	each, rows := t.FindRowSelector(scope.Row, siblings, headers)
	if each == "" {
		return nil
	}
	for i := range min(maxSampleRows, len(rows)) {
		scope.sampleRows = append(scope.sampleRows, rows[i*len(rows)/min(maxSampleRows, len(rows))])
	}
	draft := &Draft{each: each}
	var mostFilled *field
	full, varies := 0, len(rows) == 1
	for i, f := range t.inferFields(examples, scope) {
		switch {
		case f == nil && !forced:
			return nil
		case f == nil:
			f = new(*examples[i].pageField)
			f.isOutsideRow = true
		case mostFilled == nil || f.filled > mostFilled.filled:
			mostFilled = f
		}
		if 2*(f.filled+f.failed) >= f.rows && (f.filled > 1 || len(rows) == 1) {
			full++
		}
		draft.fields = append(draft.fields, f)
		varies = varies || f.distinct > 1
	}
	if mostFilled == nil || !forced && (!varies || 2*full <= len(examples)) {
		return nil
	}
	draft.skipBlankRows(rows, mostFilled)
	for _, f := range draft.fields {
		if selector := synthesis.Compile(f.selector); !f.isOutsideRow {
			f.collectValues(rows, func(row dom.Node) []jsonv.Value {
				return extractTexts(selector.All(row), f.extractor, f.list)
			})
		}
	}
	draft.digestRows = func(d *document) string {
		if d.markup == nil {
			return ""
		}
		return strings.Join(synthesis.Compile(each).Texts(d.markup.Root), "\n")
	}
	return draft
}

// findHeaders returns the elements that resemble row and label the rows instead of holding data.
func (t *markupTree) findHeaders(examples []*fieldExample, row *html.Node, siblings []*html.Node) []*html.Node {
	if t.IsXML {
		return nil
	}
	candidates := siblings
	if row.Data == "tr" && synthesis.IsElement(row.Parent.Parent) {
		candidates = nil
		for _, section := range synthesis.ListChildren(row.Parent.Parent) {
			candidates = append(candidates, synthesis.ListChildren(section)...)
		}
	}
	// An unmarked first row is a header if a cell is a field's name, or if it alone has no number.
	hasDigit := func(e *html.Node) bool { return strings.ContainsFunc(t.Nodes[e].Text(), unicode.IsDigit) }
	isFieldName := func(cell *html.Node) bool {
		return slices.ContainsFunc(examples, func(example *fieldExample) bool {
			return synthesis.NormalizeName(example.Name) == synthesis.NormalizeName(t.Nodes[cell].Text())
		})
	}
	namesColumns := func(e *html.Node) bool {
		return e != row && e == candidates[0] && !hasDigit(e) &&
			(slices.ContainsFunc(synthesis.ListChildren(e), isFieldName) || e.Data == "tr" && len(candidates) > 2 &&
				!slices.ContainsFunc(candidates[1:], func(other *html.Node) bool { return !hasDigit(other) }))
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(e *html.Node) bool {
		// Only the first element of another kind of list is tested, since a bold item is often a featured one.
		isMarked := (row.Data == "tr" || e == candidates[0]) && synthesis.IsHeader(e, row)
		return e.Data != row.Data || !isMarked && !namesColumns(e)
	})
}

// skipBlankRows sets d.Rows, and sets d.when to skip the header and separator rows, which contain none of the fields.
func (d *Draft) skipBlankRows(rows []dom.Node, mostFilled *field) {
	blank := slices.Clone(rows)
	var tests []string
	for _, f := range append([]*field{mostFilled}, d.fields...) {
		before := len(blank)
		if !f.isOutsideRow {
			blank = slices.DeleteFunc(blank, synthesis.Compile(f.selector).Exists)
		}
		if len(blank) < before {
			tests = append(tests,
				fmt.Sprintf("exists(%s(%s))", synthesis.DetectLanguage(f.selector),
					synthesis.QuoteForExpression(f.selector)))
		}
	}
	d.Rows = len(rows) - len(blank)
	if len(blank) > 0 {
		d.when = strings.Join(tests, " || ")
	}
}
