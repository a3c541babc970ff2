package repair

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/value"
	"github.com/spidergen/spidergen/spec/expr"
)

// A proposal is sure if its score is at least minScore, and exceeds by minMargin that of any with other values.
const (
	minScore  = 4.5
	minMargin = 1
	// minReplacementMargin is the margin over a selector that still gives values, and minKeptScore the score below
	// which such a selector is reported.
	minReplacementMargin = 3
	minKeptScore         = 1
	// costWeight converts a selector's cost to a score, to choose among those with equal values.
	costWeight = 0.25
)

// Limits on the search for one target.
const (
	maxSeedScopes       = 4  // scopes in which all locations are weighed
	maxSeeds            = 10 // locations of one scope for which selectors are generated
	maxSelectorsPerSeed = 8
	maxWeighedMatches   = 12 // matches of a list that are weighed in one scope
)

// proposal is a selector with its results on the live pages.
type proposal struct {
	selector    string
	cost, score float64
	// matches holds the matches in each scope of each observation.
	matches    [][]match
	hasMatchIn map[*sample]bool
	// reproducesRecording is true if the selector gives all the recorded values, and these differ from each other.
	reproducesRecording bool
	reasons             []string
	oldValue, newValue  string
}

// resolveMarkup decides whether a CSS or XPath selector still works, and sets t.proposal or t.doubt if it does not.
func (t *target) resolveMarkup(observations []*observation) {
	current := compileSelector(t.selector, t.language)
	var failing, working []*observation
	for _, o := range observations {
		if t.measureFillRate(o, current) < o.oldFillRate/2 {
			failing = append(failing, o)
		} else {
			working = append(working, o)
		}
	}
	if len(failing) == 0 {
		t.checkDrift(observations, current)
		return
	}
	t.proposal, t.doubt = chooseProposal(t, t.listProposals(failing))
	if t.proposal != nil && len(working) > 0 {
		t.preserveWorkingSamples(failing, working, current)
	}
	if t.doubt != "" && len(working) > 0 {
		t.doubt = fmt.Sprintf("it gives no value in %d of %d samples, and %s", len(failing), len(observations), t.doubt)
	} else if t.doubt != "" {
		t.doubt = "it gives no value, and " + t.doubt
	}
}

func (t *target) measureFillRate(o *observation, selector *dom.Selector) float64 {
	return divide(countMatching(o.scopes, func(scope *liveScope) bool {
		matches, _ := t.selectMatches(o.live, scope.Scope, selector)
		return len(matches) > 0
	}), len(o.scopes))
}

// checkDrift handles a selector that still gives values, which may now be those of another element.
func (t *target) checkDrift(observations []*observation, selector *dom.Selector) {
	current := t.evaluateSelector(observations, selector)
	if !t.hasMoved(observations, current) {
		return
	}
	best, _ := chooseProposal(t, t.listProposals(observations))
	switch {
	case best != nil && haveSameValues(t, best, current):
	case best != nil && best.score >= current.score+minReplacementMargin:
		t.proposal = best
	case current.score < minKeptScore:
		t.doubt = "it now matches another kind of element, with the value " + value.Quote(current.newValue)
	}
}

// hasMoved reports whether most of the selector's first matches have neither a recorded value nor, as texts under
// a class that names them, the recorded markup.
func (t *target) hasMoved(observations []*observation, current *proposal) bool {
	movedCount, totalCount, index := 0, 0, 0
	for _, o := range observations {
		for range o.scopes {
			matches := current.matches[index]
			index++
			if len(matches) == 0 {
				continue
			}
			totalCount++
			if !slices.ContainsFunc(o.oldMatches, func(old match) bool {
				signature := formatSignature(old.Element, 2)
				return old.normalized == matches[0].normalized || signature == formatSignature(matches[0].Element, 2) &&
					(t.kind != firstValue || synthesis.GetAttr(old.Element, "class") != "" && old.Attr == "")
			}) {
				movedCount++
			}
		}
	}
	return 2*movedCount > totalCount
}

// preserveWorkingSamples keeps the old selector beside the new one if some samples still need it.
func (t *target) preserveWorkingSamples(failing, working []*observation, current *dom.Selector) {
	expected := t.evaluateSelector(working, current)
	selectors := []string{t.proposal.selector}
	if t.language == expr.CSS {
		selectors = append(selectors, t.selector+", "+t.proposal.selector)
	}
	for _, text := range selectors {
		if selector := synthesis.Compile(text); selector != nil &&
			haveSameValues(t, t.evaluateSelector(working, selector), expected) &&
			haveSameValues(t, t.evaluateSelector(failing, selector), t.proposal) {
			t.proposal.selector = text
			return
		}
	}
	t.proposal, t.doubt = nil, "its replacement would change the values of the others"
}

// chooseProposal returns the best of proposals if it is sure, and otherwise the reason that none is.
func chooseProposal(t *target, proposals []*proposal) (best *proposal, doubt string) {
	if len(proposals) == 0 {
		return nil, "no element resembles the recorded one"
	}
	slices.SortStableFunc(proposals, func(a, b *proposal) int { return cmp.Compare(b.score, a.score) })
	top := proposals[0]
	best = top
	for _, p := range proposals {
		if haveSameValues(t, p, top) && p.score-costWeight*p.cost > best.score-costWeight*best.cost {
			best = p
		}
	}
	if top.score < minScore {
		return nil, "the evidence for the best candidate is weak: " + best.describe()
	}
	for _, rival := range proposals {
		if rival.score > top.score-minMargin && !areEquivalent(t, rival, top) {
			return nil, "two candidates are equally likely: " + best.describe() + " and " + rival.describe()
		}
	}
	best.score = top.score
	return best, ""
}

func (p *proposal) describe() string { return "`" + p.selector + "` with " + value.Quote(p.newValue) }

func haveSameValues(t *target, a, b *proposal) bool {
	return slices.EqualFunc(a.matches, b.matches, func(a, b []match) bool {
		return slices.Equal(t.listValues(a), t.listValues(b))
	})
}

func (t *target) listValues(matches []match) (values []string) {
	for _, m := range matches {
		values = append(values, m.value)
	}
	if t.isLink() { // a URL is requested once
		slices.Sort(values)
		return slices.Compact(values)
	}
	return values
}

// areEquivalent reports whether choosing rival instead of best would make no difference that matters: in most scopes
// in which it has a value, it has the same one, or for rows, a part of the same rows.
func areEquivalent(t *target, rival, best *proposal) bool {
	differingCount, totalCount := 0, 0
	for i, matches := range rival.matches {
		for _, m := range matches {
			totalCount++
			if !slices.ContainsFunc(best.matches[i], func(other match) bool {
				return m.normalized == other.normalized || t.kind == rows &&
					(synthesis.IsWithin(m.Element, other.Element) || synthesis.IsWithin(other.Element, m.Element))
			}) {
				differingCount++
			}
		}
	}
	return 4*differingCount <= totalCount
}

// listProposals generates selectors for the most likely locations in a few scopes, and evaluates each on all scopes.
func (t *target) listProposals(observations []*observation) (proposals []*proposal) {
	costs := map[string]float64{}
	for _, o := range observations[:min(len(observations), maxSeedScopes)] {
		scopes := slices.Clone(o.scopes)
		slices.SortStableFunc(scopes, func(a, b *liveScope) int { // those with a recorded value first
			return min(len(b.oldMatches), 1) - min(len(a.oldMatches), 1)
		})
		for _, scope := range scopes[:min(len(scopes), max(1, maxSeedScopes/len(observations)))] {
			for _, candidate := range t.listCandidates(o, scope) {
				costs[candidate.Text] = max(costs[candidate.Text], candidate.Cost)
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(costs)) {
		if selector := synthesis.Compile(text); selector != nil {
			if p := t.evaluateSelector(observations, selector); p.newValue != "" && !math.IsInf(p.score, -1) {
				p.selector, p.cost = text, costs[text]
				proposals = append(proposals, p)
			}
		}
	}
	if t.kind == nextLink {
		return t.selectNextLinks(observations, proposals)
	}
	return proposals
}

// selectNextLinks returns the proposal for a link that is marked as the next one, or else those of proposals that
// several samples confirm. In one sample, the link to page 2 has the recorded URL too.
func (t *target) selectNextLinks(observations []*observation, proposals []*proposal) []*proposal {
	live := observations[0].live
	if text := live.Tree.FindNextLink(live.Base); text != "" {
		p := t.evaluateSelector(observations, synthesis.Compile(text))
		p.selector, p.score = text, p.score+3
		p.reasons = slices.Insert(p.reasons, 0, "it is marked as the link to the next page")
		if p.score >= minScore {
			return []*proposal{p}
		}
	}
	return slices.DeleteFunc(proposals, func(p *proposal) bool {
		return !p.reproducesRecording || slices.ContainsFunc(p.matches, func(matches []match) bool {
			return len(t.listValues(matches)) != 1
		})
	})
}

// listCandidates returns selectors for the most likely locations in scope.
func (t *target) listCandidates(o *observation, scope *liveScope) (candidates []synthesis.Candidate) {
	tree := o.live.Tree
	covered := map[*html.Node]bool{}
	seedCount := 0
	for _, seed := range t.rankMatches(o, scope) {
		if covered[seed.Element] {
			continue
		}
		if seedCount++; seedCount > maxSeeds {
			break
		}
		hint, at := synthesis.Hint{Name: t.fieldName, Value: seed.value}, seed.Location
		if t.isLink() && t.steps.linkAttrs == nil && slices.Contains(t.listLinks(at.Element), at) {
			at.Attr = ""
		}
		if t.kind == firstValue || t.kind == nextLink || len(o.oldMatches) <= len(o.scopes) {
			candidates = append(candidates, t.listSingleSelectors(o.live, scope.Scope, hint, at)...)
		}
		if t.kind != firstValue && t.kind != nextLink {
			peers := tree.FindPeers(hint, seed.Element, scope.Scope)
			for _, peer := range peers {
				covered[peer] = true
			}
			candidates = append(candidates, tree.FindListSelector(hint, at, peers, scope.Scope))
		}
	}
	return candidates
}

// listSingleSelectors returns the cheapest selectors whose first match is at.
func (t *target) listSingleSelectors(
	p *page, scope synthesis.Scope, hint synthesis.Hint, at synthesis.Location,
) (valid []synthesis.Candidate) {
	candidates := p.Tree.ListSelectors(hint, at, scope)
	slices.SortStableFunc(candidates, synthesis.ByCost(func(c synthesis.Candidate) float64 { return c.Cost }))
	for i, candidate := range candidates {
		// The last candidate is the full path, which is always valid.
		if len(valid) == maxSelectorsPerSeed ||
			i > synthesis.MaxSelectorRuns/4 && (valid != nil || i < len(candidates)-1) {
			continue
		}
		selector := synthesis.Compile(candidate.Text)
		if selector == nil || !synthesis.CanBeBare(candidate.Text, p.Format) {
			continue
		}
		matches, _ := t.selectMatches(p, scope, selector)
		if len(matches) == 0 || matches[0].Element != at.Element || matches[0].TextNode != at.TextNode {
			continue
		}
		if all := selector.All(p.Tree.GetContext(scope)); len(all) > 1 {
			candidate.Cost += 1.5 // it is correct only because it is the first match
			if formatSignature(synthesis.ToHTMLNode(all[len(all)-1]), 2) != formatSignature(at.Element, 2) {
				candidate.Cost += 2 // and it matches other kinds of element
			}
		}
		valid = append(valid, candidate)
	}
	return valid
}

// rankMatches returns the locations in scope from which the target's steps extract a value, the most likely first.
func (t *target) rankMatches(o *observation, scope *liveScope) (matches []match) {
	scores := map[synthesis.Location]float64{}
	for at := range t.iterateLocations(o, scope.Scope) {
		if m, ok := t.extractValue(o.live, at); ok && m.value != "" {
			if scores[at] = t.weighMatch(o, scope, m).sumWeights(); scores[at] > 0 {
				matches = append(matches, m)
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(scores[b.Location], scores[a.Location]) })
	return matches
}

// valueAttrs are the attributes to which a redesign may move a value that was an element's text.
var valueAttrs = []string{"content", "datetime", "value"}

// iterateLocations yields the locations in scope that are of the same kind as the recorded ones.
func (t *target) iterateLocations(o *observation, scope synthesis.Scope) iter.Seq[synthesis.Location] {
	old, maxLength := o.oldMatches[0], 0
	for _, m := range o.oldMatches {
		maxLength = max(maxLength, 5*o.recorded.Tree.TextLengths[m.Element]+200)
	}
	return func(yield func(synthesis.Location) bool) {
		for _, e := range o.live.Tree.Elements {
			if !scope.Contains(e) || e.Data == "title" && old.Element.Data != "title" && !o.live.Tree.IsXML {
				continue
			}
			var locations []synthesis.Location
			if length := o.live.Tree.TextLengths[e]; t.isLink() {
				locations = t.listLinks(e)
			} else if length > 0 && length <= maxLength || length == 0 && e.Data == old.Element.Data {
				locations = append(locations, synthesis.Location{Element: e})
			}
			if t.kind <= allValues && len(t.children) == 0 {
				locations = append(locations, listInnerLocations(e, old.Attr != "", o.live.Tree.TextLengths[e] > 0)...)
			}
			for _, at := range locations {
				if !yield(at) {
					return
				}
			}
		}
	}
}

// listInnerLocations returns the attributes of e that may hold a value, and its text nodes if it also has elements.
func listInnerLocations(e *html.Node, hasAnyAttr, hasText bool) (locations []synthesis.Location) {
	for _, a := range e.Attr {
		if hasAnyAttr || slices.Contains(valueAttrs, a.Key) &&
			(e.Data != "meta" || synthesis.GetAttr(e, "itemprop") != "") {
			locations = append(locations, synthesis.Location{Element: e, Attr: a.Key})
		}
	}
	for child := range e.ChildNodes() {
		if hasText && child.Type == html.TextNode && e.FirstChild != e.LastChild {
			locations = append(locations, synthesis.Location{Element: e, TextNode: child})
		}
	}
	return locations
}
