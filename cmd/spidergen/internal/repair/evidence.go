package repair

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
)

// clue is one reason for or against a candidate. Weights add up like log odds.
type clue struct {
	description string
	weight      float64
}

type evidence []clue

// vetoWeight is the weight of a clue that outweighs even the recorded value.
const vetoWeight = -12

// add records a clue if its condition holds.
func (e *evidence) add(condition bool, weight float64, description string) {
	if condition && weight != 0 {
		*e = append(*e, clue{description, weight})
	}
}

func (e evidence) sumWeights() (sum float64) {
	for _, c := range e {
		sum += c.weight
	}
	return sum
}

// comparison weighs one match in a live page against the target's matches in the recorded page.
type comparison struct {
	*target
	*observation
	scope     *liveScope
	candidate match
	evidence
}

// maxComparedMatches is the number of recorded matches whose markup a candidate is compared with.
const maxComparedMatches = 3

func (t *target) weighMatch(o *observation, scope *liveScope, candidate match) evidence {
	c := &comparison{target: t, observation: o, scope: scope, candidate: candidate}
	oldMatches := o.oldMatches
	if len(scope.oldMatches) > 0 {
		oldMatches = scope.oldMatches
	}
	var best evidence
	for i, old := range oldMatches[:min(len(oldMatches), maxComparedMatches)] {
		c.evidence = nil
		c.compareMarkup(old)
		c.compareShape(old)
		if t.kind == firstValue {
			c.comparePosition(old)
		}
		if i == 0 || c.sumWeights() > best.sumWeights() {
			best = c.evidence
		}
	}
	c.evidence = best
	isSimilar := c.compareValue()
	isPublished := c.compareMetadata()
	// Numbers and dates change often. On a page about the same thing, a text rarely changes into an unrelated one.
	c.add(!isSimilar && !isPublished && c.kind == firstValue && c.steps.isText() && len(scope.oldMatches) > 0 &&
		(o.hasSameContent || scope.Row != nil) && computeDigitShare(scope.oldMatches[0].value) < 0.3, -3,
		"its text is unrelated to the recorded one")
	c.compareFormerRole()
	if t.kind == rows {
		c.compareRowContent()
	}
	return c.evidence
}

// compareValue compares the candidate with the recorded values of the same scope, and reports whether one is similar.
func (c *comparison) compareValue() bool {
	// A short value is often equal by chance, and any value is on a page about something else.
	equalWeight := min(6, 2+0.5*float64(len(c.candidate.normalized)))
	if !c.hasSameContent && !c.isLink() && c.scope.Row == nil && c.kind != rows {
		equalWeight = 1
	}
	similarity := 0.0
	for _, old := range c.scope.oldMatches {
		switch {
		case old.normalized == c.candidate.normalized && old.normalized != "":
			c.add(true, equalWeight, "it has the recorded value")
			return true
		case c.kind == rows:
			similarity = max(similarity, min(old.words.computeRecall(c.candidate.words),
				2*old.words.computeSimilarity(c.candidate.words)))
		case c.steps.isText() && !c.isLink() && len(old.words) > 1:
			similarity = max(similarity, old.words.computeSimilarity(c.candidate.words))
		}
	}
	c.add(similarity > 0.5, 0.7*equalWeight*(2*similarity-1), "its text is similar to the recorded one")
	return similarity > 0.3
}

// compareMetadata compares the candidate with the values that the live page publishes for the target, and reports
// whether one agrees.
func (c *comparison) compareMetadata() bool {
	var best clue
	for _, r := range c.references {
		weight := 0.0
		switch {
		case r.value == c.candidate.normalized:
			weight = min(5, 2+0.5*float64(len(r.value)))
		case c.steps.isText() && overlaps(r.value, c.candidate.normalized):
			lengths := []int{len(r.value), len(c.candidate.normalized)}
			weight = 1 + 2.5*divide(slices.Min(lengths), slices.Max(lengths))
		}
		description := "it agrees with the page's " + r.key + ", as the recorded value did"
		if !r.isRecorded {
			weight, description = weight*0.6, "it agrees with the page's "+r.key
		} else if r.isPartial {
			weight *= 0.8
		}
		if weight > best.weight {
			best = clue{description, weight}
		}
	}
	c.add(true, best.weight, best.description)
	return best.weight > 0
}

func (c *comparison) compareMarkup(old match) {
	before, after := c.recorded.getFeatures(old.Location), c.live.getFeatures(c.candidate.Location)
	isSameTag := old.Element.Data == c.candidate.Element.Data
	c.add(isSameTag, 0.5, "it has the same tag")
	wasHeadline, isHeadline := slices.Contains(before.tags, "h1"), slices.Contains(after.tags, "h1")
	c.add(wasHeadline && isHeadline, 3, "it is the headline")
	c.add(!wasHeadline && isHeadline && slices.Contains(listRoleWords(c.fieldName), "headline"), 2,
		"it is the headline")
	c.add(c.live.Tree.IsXML && isSameTag, 3, "it has the same name")
	c.add(true, 3*c.compareWords(before.ownWords, after.ownWords), "it has similar classes")
	c.add(true, 1.5*c.compareWords(slices.Concat(before.ownWords, before.outerWords),
		slices.Concat(after.ownWords, after.outerWords)), "its ancestors have similar classes")
	roleWords := listRoleWords(c.fieldName)
	if containsAny(roleWords, after.ownWords) || containsAny(roleWords, synthesis.SplitWords(c.candidate.Attr)) {
		c.add(true, 1.5, "its class is named like the field")
	} else {
		c.add(containsAny(roleWords, after.outerWords), 0.7, "an ancestor's class is named like the field")
	}
	c.add(old.Attr != c.candidate.Attr && !c.isLink(), -1.5, "it is in another attribute")
	c.add(old.TextNode == nil && c.candidate.TextNode != nil, -1.5, "it is a part of an element's text")
	c.add(after.isInNavigation && !before.isInNavigation, -3, "it is in the page's navigation")
	c.add(after.isSecondary && !before.isSecondary, -3, "it is a caption or other secondary content")
	c.add(after.isStruckOut && !before.isStruckOut, vetoWeight, "it is a former value")
	c.add(after.isStruckOut && before.isStruckOut, 2.5, "it is a former value too")
	isRowTitle := func(tag string) bool { return tag == "a" || isHeadingTag(tag) }
	c.add(c.scope.Row != nil && slices.ContainsFunc(before.tags, isRowTitle) &&
		slices.ContainsFunc(after.tags, isRowTitle), 1.5, "it is a link or a heading of its row too")
	c.add(before.heading != "" && before.heading == after.heading && c.scope.Row == nil, 1,
		"it is under the same heading")
	c.add(before.path == after.path, 2, "it has the same position")
}

// compareWords returns the weighted share of oldWords that newWords has. A word that the live page lacks counts less.
func (c *comparison) compareWords(oldWords, newWords []string) float64 {
	shared, total := 0.0, 0.3
	for _, word := range oldWords {
		weight := min(c.recorded.getWordWeight(word), c.live.getWordWeight(word))
		switch {
		case slices.Contains(newWords, word):
			shared += weight
		case c.live.wordCounts[word] == 0:
			weight /= 3
		}
		total += weight
	}
	return shared / total
}

// compareShape compares the kind of text, as opposed to the text itself.
func (c *comparison) compareShape(old match) {
	if c.isLink() || c.steps.typ == "url" || c.steps.typ == "image" {
		if shape := parseURLShape(old.value); shape == parseURLShape(c.candidate.value) {
			c.add(true, shape.getWeight(), "its URL has the same form")
		} else {
			c.add(true, -1, "its URL has another form")
		}
		return
	}
	oldText, newText := c.readText(c.recorded, old.Location), c.readText(c.live, c.candidate.Location)
	lengthRatio := math.Abs(math.Log(float64(len(newText)+5) / float64(len(oldText)+5)))
	if c.kind == rows { // a redesign often adds labels and buttons to each row
		c.add(lengthRatio > 1, 1-lengthRatio, "its length differs")
		return
	}
	c.add(lengthRatio > 0.6, -2*(lengthRatio-0.6), "its length differs")
	digitDifference := math.Abs(computeDigitShare(oldText) - computeDigitShare(newText))
	c.add(digitDifference > 0.15, -4*digitDifference, "its share of digits differs")
	c.add(c.steps.re != nil, 2.5, "it matches the field's pattern")
	c.add(!c.steps.isText() && c.steps.re == nil, 0.5, "it converts to the field's type")
	oldUnit, newUnit := formatUnit(oldText), formatUnit(newText)
	c.add(oldUnit != "" && oldUnit == newUnit && computeDigitShare(oldText) > 0, 1.5, "it has the same unit or wording")
	c.add(hasCurrencySign(oldText) && hasCurrencySign(newText), 1, "it is a price too")
}

func hasCurrencySign(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
}

// formatUnit returns text without its numbers.
func formatUnit(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789., ", r) {
			return -1
		}
		return r
	}, text)
}

// comparePosition compares what surrounds a single value.
func (c *comparison) comparePosition(old match) {
	before, after := c.recorded.getFeatures(old.Location), c.live.getFeatures(c.candidate.Location)
	if len(before.label) > 1 && computeDigitShare(before.label) < 0.5 {
		switch isSame := before.label == after.label; {
		case isSame && isLabelled(c.recorded, old):
			c.add(true, 4, "it has the same label")
		case isSame:
			c.add(true, 2.5, "it follows the same text")
		case c.recorded.labels[after.label] && isLabelled(c.recorded, old) && isLabelled(c.live, c.candidate):
			c.add(true, vetoWeight, "it has the label of another value")
		case c.live.labels[before.label]:
			c.add(isLabelled(c.recorded, old), -2, "the recorded label is elsewhere")
		}
	}
	c.add(after.followsPeer && !before.followsPeer && c.scope.Row == nil, -2, "it is not the first of its kind")
	if c.scope.Row != nil {
		return
	}
	oldRole := before.role
	if c.selectsBody {
		oldRole = bodyStart
	}
	c.add(oldRole == after.role, roleWeights[oldRole], "it is the same part of the page's text")
	c.add(before.role != bodyRest && after.role == bodyRest, -1, "it is inside the page's text")
	if c.recorded.headline != nil && c.live.headline != nil {
		// The distances are compared on a logarithmic scale, on which the first few lines are one step.
		difference := math.Abs(math.Asinh(float64(before.headlineDistance)/200) -
			math.Asinh(float64(after.headlineDistance)/200))
		c.add(true, max(-2, 1-difference), "it is at a similar distance from the headline")
	}
}

var roleWeights = map[textRole]float64{lead: 2.5, bodyStart: 4, wholeBody: 3}

// isLabelled reports whether the markup marks the text before m as its label.
func isLabelled(p *page, m match) bool {
	label, _, _ := p.Tree.FindLabel(synthesis.Hint{}, m.Location, synthesis.Scope{})
	return label != nil || m.Element.Data == "td"
}

// compareFormerRole weighs against a candidate whose markup held something else in the recorded page. When a sale
// ends, the regular price must not replace the selector of the sale price.
func (c *comparison) compareFormerRole() {
	e := c.candidate.Element
	signature := formatSignature(e, 2)
	predecessors := c.recorded.elementsBySignature[signature]
	if len(predecessors) == 0 || strings.Count(signature, ".<") == 2 && !c.hasSameTemplate {
		return
	}
	predecessors = predecessors[:min(len(predecessors), maxMatches)]
	hadValue := slices.ContainsFunc(predecessors, func(predecessor *html.Node) bool {
		return slices.ContainsFunc(c.oldMatches[:min(len(c.oldMatches), maxRows)], func(old match) bool {
			return predecessor == old.Element ||
				c.candidate.TextNode != nil && synthesis.IsWithin(old.Element, predecessor) ||
				c.recorded.Tree.TextLengths[predecessor] == c.recorded.Tree.TextLengths[old.Element] &&
					c.recorded.getText(predecessor) == c.recorded.getText(old.Element)
		})
	})
	weight := -2.0
	if c.hasSameTemplate {
		weight = vetoWeight
	}
	c.add(!hadValue, weight, "its markup held something else in the recording")
}

// compareRowContent looks for the target's inner selectors and for the kind of its links in a candidate row.
func (c *comparison) compareRowContent() {
	workingCount := countMatching(c.children, func(child *target) bool {
		matches, _ := child.selectMatches(c.live, synthesis.Scope{Row: c.candidate.Element},
			compileSelector(child.selector, child.language))
		return len(matches) > 0
	})
	c.add(true, 3*divide(workingCount, len(c.children)), "the selectors of its fields still match")
	listShapes := func(p *page, row *html.Node) (shapes []urlShape) {
		for link := range p.Tree.Nodes[row].Links(nil, nil) {
			url, _ := p.Resolve(link.Value) // an invalid link has the shape of ""
			shapes = append(shapes, parseURLShape(url))
		}
		return shapes
	}
	old := c.oldMatches[0]
	newShapes, linkWeight := listShapes(c.live, c.candidate.Element), 0.0
	for _, shape := range listShapes(c.recorded, old.Element) {
		if slices.Contains(newShapes, shape) {
			linkWeight = max(linkWeight, shape.getWeight())
		}
	}
	c.add(hasCurrencySign(old.value) && hasCurrencySign(c.candidate.value), 1.5, "it has a price too")
	c.add(true, linkWeight, "it links to the same kind of page")
}
