package infer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// listName is the variable that holds the rows of embedded JSON.
const listName = "rows"

// jsonStep is one step of a JSONPath, from a container to its child.
type jsonStep struct {
	text     string // as JSONPath
	from, to jsonv.Value
}

// costedPath is a JSONPath with its cost.
type costedPath struct {
	text string
	cost float64
}

// jsonLeaf is a JSON scalar that yields an example.
type jsonLeaf struct {
	steps      []jsonStep
	extractors []extractor
}

var labelKeys = []string{"name", "label", "key", "propertyID"}

// walkScalars visits every scalar in v. The steps are valid only during the call.
func walkScalars(v jsonv.Value, steps []jsonStep, visit func([]jsonStep, jsonv.Value)) {
	switch v.Kind() {
	case jsonv.ArrayKind:
		for i, element := range v.Elements() {
			walkScalars(element, append(steps, jsonStep{"[" + strconv.Itoa(i) + "]", v, element}), visit)
		}
	case jsonv.ObjectKind:
		for name, value := range v.All() {
			walkScalars(value, append(steps, jsonStep{synthesis.FormatMemberStep(name), v, value}), visit)
		}
	case jsonv.NullKind:
	default:
		visit(steps, v)
	}
}

func (s *jsonSource) findLeaves(example *fieldExample) (leaves []jsonLeaf) {
	walkScalars(s.data, nil, func(steps []jsonStep, v jsonv.Value) {
		if len(steps) == 0 {
			return
		}
		// A spec applies re before json, so a pattern cannot apply to the path's result.
		extractors := slices.DeleteFunc(example.findExtractors(v, false), func(c extractor) bool { return c.re != nil })
		if len(extractors) > 0 {
			leaves = append(leaves, jsonLeaf{slices.Clone(steps), extractors})
		}
	})
	return leaves
}

// buildPropertyFilter returns a filter that selects this element of a property list by its name, or "" for any other
// step.
func (s jsonStep) buildPropertyFilter() string {
	if _, isProperty := s.to.Lookup("value"); isProperty && s.from.Kind() == jsonv.ArrayKind && *s.to.Len() <= 4 {
		for _, key := range labelKeys {
			if name := s.to.Get(key); name.Kind() == jsonv.StringKind {
				return "[?@." + key + "==" + synthesis.QuoteForJSONPath(name.String()) + "]"
			}
		}
	}
	return ""
}

// formatJSONPath formats steps as a JSONPath. For a list example, the last index becomes a wildcard.
func formatJSONPath(example *fieldExample, steps []jsonStep) costedPath {
	p, last := costedPath{text: "$", cost: 1}, -1
	for i, s := range steps {
		if s.from.Kind() == jsonv.ArrayKind && len(example.Values) > 1 {
			last = i
		}
	}
	for i, s := range steps {
		switch filter := s.buildPropertyFilter(); {
		case i == last && i == len(steps)-1:
		case i == last:
			p.text += "[*]"
		case filter != "" && steps[len(steps)-1].text == ".value":
			p.text += filter
		case s.from.Kind() == jsonv.ArrayKind && s.text != "[0]", synthesis.IsGeneratedName(s.text):
			p.text = p.text + s.text
			p.cost = p.cost + 3
		default:
			p.text += s.text
		}
		p.cost += 0.2
	}
	if len(steps) > 0 && example.hint.MatchesName(steps[len(steps)-1].text) {
		p.cost -= 1
	}
	return p
}

// findBestJSONField returns the cheapest extraction of the example from the value from, which is depth steps along
// each of leaves.
func findBestJSONField(
	example *fieldExample, leaves []jsonLeaf, depth int, from jsonv.Value, sampleRows []jsonv.Value,
) (best *field) {
	type candidate struct {
		costedPath
		cuts []extractor
	}
	candidates := make([]candidate, len(leaves))
	for i, l := range leaves {
		candidates[i] = candidate{formatJSONPath(example, l.steps[depth:]), l.extractors}
	}
	slices.SortStableFunc(candidates, synthesis.ByCost(func(c candidate) float64 { return c.cost + c.cuts[0].cost }))
	for _, p := range candidates[:min(maxOccurrences, len(candidates))] {
		query, err := jsonv.CompilePath(p.text)
		if err != nil || strings.Contains(p.text, "${") {
			continue
		}
		run := newPathRunner(query, example)
		for _, c := range p.cuts {
			f := &field{
				name: example.Name, json: p.text, extractor: c, list: len(example.Values) > 1, cost: p.cost + c.cost,
			}
			if pickCheaper(best, f) == best || !f.matchesExample(run(from)) {
				continue
			}
			var rows [][]jsonv.Value
			for _, sampleRow := range sampleRows {
				rows = append(rows, run(sampleRow))
			}
			f.evaluateOnRows(rows)
			best = pickCheaper(best, f)
		}
	}
	return best
}

func newPathRunner(query *jsonv.Path, example *fieldExample) func(jsonv.Value) []jsonv.Value {
	if len(example.Values) > 1 {
		return query.All
	}
	return func(v jsonv.Value) []jsonv.Value { return []jsonv.Value{query.First(v)} }
}

// inferPageField returns the cheapest extraction of the example from the root of the source, or nil.
func (s *jsonSource) inferPageField(example *fieldExample) *field {
	leaves, depth, from := example.leaves[s], 0, s.data
	if s.jsonldCall != "" {
		leaves = slices.DeleteFunc(slices.Clone(leaves), func(l jsonLeaf) bool { return l.steps[0].text != "[0]" })
		depth, from = 1, s.data.Index(0)
	}
	f := findBestJSONField(example, leaves, depth, from, nil)
	if f == nil {
		return nil
	}
	f.selector = s.selector
	f.pattern = s.pattern
	f.cost = f.cost + s.cost
	if s.jsonldCall != "" {
		f.json, f.expression = "", s.formatFirstMatch(f.json)
	}
	return f
}

func (s *jsonSource) formatFirstMatch(path string) string {
	return fmt.Sprintf("first(%s) | json(%s)", s.jsonldCall, synthesis.QuoteForExpression(path))
}

// isRecord reports whether the step selects one of many records, in an array or in an object keyed by id.
func (s jsonStep) isRecord(allowSingle bool) bool {
	if s.to.Kind() != jsonv.ObjectKind && s.to.Kind() != jsonv.ArrayKind {
		return false
	}
	if s.from.Kind() == jsonv.ArrayKind {
		return allowSingle || *s.from.Len() > 1
	}
	return s.isKeyedByID()
}

// isKeyedByID reports whether the object's first members have names with digits and identical keys.
func (s jsonStep) isKeyedByID() bool {
	if !strings.ContainsFunc(s.text, unicode.IsDigit) {
		return false
	}
	keys, seen := s.to.Members().Keys(), 0
	for name, sibling := range s.from.All() {
		if len(keys) == 0 || !strings.ContainsFunc(name, unicode.IsDigit) ||
			!slices.Equal(sibling.Members().Keys(), keys) {
			return false
		}
		seen++
		if seen == 5 {
			break
		}
	}
	return seen > 1
}

// inferRows finds the innermost record of a list that holds all the examples.
func (s *jsonSource) inferRows(examples []*fieldExample, forced bool) *Draft {
	onlyInLists := func(example *fieldExample) bool {
		return !slices.ContainsFunc(example.leaves[s], func(l jsonLeaf) bool {
			return !slices.ContainsFunc(l.steps, func(s jsonStep) bool {
				return s.from.Kind() == jsonv.ArrayKind || s.isKeyedByID()
			})
		})
	}
	if !forced && s.isDocument() && !slices.ContainsFunc(examples, onlyInLists) {
		return nil // the values belong to the document, not to a row
	}
	leaves := slices.MinFunc(examples, func(a, b *fieldExample) int {
		return len(a.leaves[s]) - len(b.leaves[s])
	}).leaves[s]
	for _, l := range leaves[:min(maxOccurrences, len(leaves))] {
		for depth := len(l.steps) - 1; depth > 0; depth-- {
			last := l.steps[depth-1]
			if !last.isRecord(forced || s.isDocument()) ||
				!forced && len(examples) == 1 && last.buildPropertyFilter() != "" {
				continue
			}
			if draft := s.buildDraft(examples, l.steps[:depth]); draft != nil {
				return draft
			}
		}
	}
	return nil
}

func (s *jsonSource) buildDraft(examples []*fieldExample, toRow []jsonStep) *Draft {
	steps := toRow
	if s.jsonldCall != "" && len(steps) > 1 {
		steps = steps[1:]
	}
	each, nested := "$", false
	for i, step := range steps {
		switch last := i == len(steps)-1; {
		case last && !nested && step.from.Kind() == jsonv.ArrayKind: // each iterates over a single array without [*]
		case step.isRecord(true):
			each, nested = each+"[*]", true
		default:
			each += step.text
		}
	}
	query, err := jsonv.CompilePath(each)
	if err != nil || strings.Contains(each, "${") {
		return nil
	}
	rows := query.All(steps[0].from)
	draft := &Draft{each: each, Rows: len(rows)}
	for _, example := range examples {
		inRow := slices.DeleteFunc(slices.Clone(example.leaves[s]), func(l jsonLeaf) bool {
			return len(l.steps) <= len(toRow) ||
				!slices.EqualFunc(l.steps[:len(toRow)], toRow, func(a, b jsonStep) bool { return a.text == b.text })
		})
		f := findBestJSONField(example, inRow, len(toRow), toRow[len(toRow)-1].to,
			rows[:min(20*maxSampleRows, len(rows))])
		if f == nil {
			return nil
		}
		path, _ := jsonv.CompilePath(f.json) // findBestJSONField has compiled it
		f.collectValues(rows, newPathRunner(path, example))
		draft.fields = append(draft.fields, f)
	}
	if !slices.ContainsFunc(draft.fields, func(f *field) bool { return 2*f.filled >= f.rows }) {
		return nil
	}
	switch {
	case s.jsonldCall != "" && len(toRow) == 1:
		draft.each = "${" + s.jsonldCall + "}"
	case s.jsonldCall != "":
		draft.each = "${" + s.formatFirstMatch(each) + "}"
	case s.selector != "":
		draft.each = "${" + listName + "}"
		draft.list = yamlwriter.NewFlowMapping("css", s.selector, "re", s.pattern, "json", each, "type", "list of json")
	default:
		draft.digestRows = func(d *document) string {
			if rows := query.All(d.Data); len(rows) > 0 {
				return rows[0].String()
			}
			return ""
		}
	}
	return draft
}
