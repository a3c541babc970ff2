package repair

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// maxPathDepth is the depth to which a JSON document is searched.
const maxPathDepth = 8

// resolveJSONPath decides whether a path in a data document still works, and sets t.proposal or t.doubt if it does
// not. A replacement is sure if it alone gives most of the recorded values, or alone ends in the same member name.
func (t *target) resolveJSONPath(samples []*sample) {
	var oldScopes, newScopes []jsonv.Value
	for _, s := range samples {
		for _, at := range t.uses {
			if at.page == s.pageName && s.recorded != nil && s.recorded.Format == "json" && s.live.Tree == nil {
				oldScopes = append(oldScopes, listJSONScopes(s, at.parent, false)...)
				newScopes = append(newScopes, listJSONScopes(s, at.parent, true)...)
			}
		}
	}
	oldValues := t.selectJSON(t.selector, oldScopes)
	if len(oldValues) == 0 || len(newScopes) == 0 || len(t.selectJSON(t.selector, newScopes)) > 0 {
		return
	}
	paths, oldPaths := map[string]bool{}, map[string]bool{}
	for _, scope := range newScopes {
		t.collectPaths("$", scope, maxPathDepth, paths)
	}
	for _, scope := range oldScopes {
		t.collectPaths("$", scope, maxPathDepth, oldPaths)
	}
	oldTexts := newScalarSet(oldValues)
	var proposals []*proposal
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		values := t.selectJSON(path, newScopes)
		if len(values) == 0 || oldPaths[path] { // a path that existed has another meaning
			continue
		}
		var e evidence
		recall := oldTexts.computeRecall(newScalarSet(values))
		e.add(recall >= 0.5, recall*min(8, 4+float64(len(strings.Join(oldTexts, "")))/4), "it has the recorded values")
		e.add(getMemberName(path) == getMemberName(t.selector) && values[0].Kind() == oldValues[0].Kind(), minScore,
			"it has the same name and type")
		e.add(synthesis.Hint{Name: t.fieldName}.MatchesName(path), 1.5, "it is named like the field")
		p := &proposal{
			selector: path, score: e.sumWeights(), oldValue: oldValues[0].String(), newValue: values[0].String(),
			matches: [][]match{{{value: path, normalized: path}}}, // any two paths are rivals
		}
		for _, c := range e {
			p.reasons = append(p.reasons, c.description)
		}
		if p.score > 0 {
			proposals = append(proposals, p)
		}
	}
	if t.proposal, t.doubt = chooseProposal(&target{}, proposals); t.doubt != "" {
		t.doubt = "it gives no value, and " + t.doubt
	}
}

func listJSONScopes(s *sample, parent *target, isLive bool) (scopes []jsonv.Value) {
	switch {
	case parent == nil && isLive:
		return []jsonv.Value{s.live.Data}
	case parent == nil:
		return []jsonv.Value{s.recorded.Data}
	}
	path := parent.selector
	if isLive {
		path = parent.getCurrentSelector()
	}
	for _, at := range parent.uses {
		if at.page == s.pageName {
			scopes = append(scopes, parent.selectJSON(path, listJSONScopes(s, at.parent, isLive))...)
		}
	}
	return scopes[:min(len(scopes), maxMatches)]
}

// selectJSON returns the values that the target would use from each of scopes.
func (t *target) selectJSON(text string, scopes []jsonv.Value) (values []jsonv.Value) {
	path, err := jsonv.CompilePath(text)
	if err != nil {
		return nil
	}
	for _, scope := range scopes {
		if t.kind == firstValue {
			values = append(values, path.First(scope))
		} else {
			values = append(values, path.All(scope)...)
		}
	}
	return slices.DeleteFunc(values, jsonv.Value.IsNull)
}

// collectPaths adds to paths those under v that lead to the kind of value that the target takes.
func (t *target) collectPaths(path string, v jsonv.Value, depth int, paths map[string]bool) {
	isList := t.kind != firstValue && t.kind != nextLink
	switch {
	case depth == 0 || strings.Contains(path, "${"):
	case v.Kind() == jsonv.ObjectKind:
		if len(t.children) > 0 && !isList {
			paths[path] = true
		}
		for name, member := range v.All() {
			t.collectPaths(path+synthesis.FormatMemberStep(name), member, depth-1, paths)
		}
	case v.Kind() == jsonv.ArrayKind && !isList:
		t.collectPaths(path+"[0]", v.Index(0), depth-1, paths)
	case v.Kind() == jsonv.ArrayKind:
		if first := v.Index(0); (first.Kind() == jsonv.ObjectKind) == (t.kind == rows) {
			paths[path] = true
		} else if first.Kind() == jsonv.ObjectKind {
			t.collectPaths(path+"[*]", first, depth-1, paths)
		}
	case t.kind != rows:
		paths[path] = true
	}
}

// newScalarSet returns the distinct texts of the scalars in values.
func newScalarSet(values []jsonv.Value) wordSet {
	var texts []string
	var visit func(v jsonv.Value)
	visit = func(v jsonv.Value) {
		switch v.Kind() {
		case jsonv.ObjectKind:
			for _, member := range v.All() {
				visit(member)
			}
		case jsonv.ArrayKind:
			for _, element := range v.Elements() {
				visit(element)
			}
		default:
			texts = append(texts, v.String())
		}
	}
	visit(jsonv.Array(values...))
	return toWordSet(texts)
}

// getMemberName returns the last member name of a path, normalized so that in_stock equals inStock.
func getMemberName(path string) string {
	names := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]'*", r) })
	slices.Reverse(names)
	return synthesis.NormalizeName(cmp.Or(names...))
}
