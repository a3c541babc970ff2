// Package infer derives a spec from a page and examples of its values. It generates candidate extractions for each
// value, assigns each a cost that estimates its chance of failing on another page, and keeps the cheapest one that
// yields the example when the runtime's selectors and conversions run it.
package infer

import (
	"errors"
	"slices"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
)

// Example is a field's name with its value on the page. Several values make the field a list.
type Example struct {
	Name   string
	Values []string
}

// Rows specifies whether a page contains many items.
type Rows string

// The values of Rows. Auto decides from the page's structure.
const (
	Auto Rows = "auto"
	Yes  Rows = "yes"
	No   Rows = "no"
)

// Options configures Infer.
type Options struct {
	Examples []Example
	Rows     Rows
	// Fetch fetches another page, to test a pagination parameter. If it is nil, none is tested.
	Fetch func(url string) (*fetchpage.Page, error)
}

// document is a parsed page.
type document struct {
	*synthesis.Document
	markup   *markupTree // nil for data
	patterns map[string]*regex.Regex
}

// Infer locates the examples on page, and returns a draft spec that extracts them.
func Infer(page *fetchpage.Page, o Options) (*Draft, error) {
	d, err := parseDocument(page)
	if err != nil {
		return nil, err
	}
	examples := make([]*fieldExample, len(o.Examples))
	for i, example := range o.Examples {
		examples[i] = d.newFieldExample(example)
	}
	sources := d.findJSONSources()
	d.locateExamples(examples, sources)
	var missing []error
	for _, example := range examples {
		if example.pageField == nil {
			missing = append(missing, example.explainMissing(sources))
		}
	}
	if len(missing) > 0 {
		return nil, errors.Join(append(missing, d.suggestRendering())...)
	}
	draft := d.inferRows(examples, sources, o.Rows)
	switch {
	case draft != nil:
		draft.paginate = d.inferPagination(draft, o.Fetch)
	case o.Rows == Yes:
		return nil, errors.New(
			"the page has no repeating row that contains the examples; take them all from one row, or leave --rows out")
	default:
		draft = &Draft{Rows: 1}
		for _, example := range examples {
			draft.fields = append(draft.fields, example.pageField)
		}
	}
	draft.format = d.Format
	return draft, nil
}

// locateExamples locates the examples in the whole page, and sets the best extraction of each for a page with one item.
func (d *document) locateExamples(examples []*fieldExample, sources []*jsonSource) {
	if t := d.markup; t != nil {
		for _, example := range examples {
			example.occurrences = t.findOccurrences(example)
		}
		for i, f := range t.inferFields(examples, selectorScope{}) {
			examples[i].pageField = f
		}
	}
	for _, example := range examples {
		example.leaves = map[*jsonSource][]jsonLeaf{}
		for _, s := range sources {
			example.leaves[s] = s.findLeaves(example)
			example.pageField = pickPageField(example.pageField, s.inferPageField(example), s)
		}
	}
}

// pickPageField returns the better of best and fromJSON, which is from source. Sites publish linked data for programs,
// so it is preferred to a part of a text, and to a list in the markup, whose bounds are only inferred.
func pickPageField(best, fromJSON *field, source *jsonSource) *field {
	isInMarkup := best != nil && best.json == "" && best.expression == ""
	if isInMarkup && (best.list || !best.isWhole) && fromJSON != nil && fromJSON.isWhole && source.jsonldCall != "" &&
		fromJSON.cost < maxPreferredCost {
		return fromJSON
	}
	return pickCheaper(best, fromJSON)
}

// maxPreferredCost excludes from that preference the linked data of breadcrumbs, and paths with an index.
const maxPreferredCost = 5

// inferRows returns the draft for a page with many items, or nil if the page has one item.
func (d *document) inferRows(examples []*fieldExample, sources []*jsonSource, choice Rows) *Draft {
	// The repeated elements of a list are its values. They are not also rows.
	if choice == Auto && len(examples) == 1 && len(examples[0].Values) > 1 && d.Format == "html" {
		return nil
	}
	if choice == No || choice != Yes && d.Format == "html" && d.markup.isDetailPage(examples) {
		return nil
	}
	if d.markup != nil {
		if draft := d.markup.inferRows(examples, choice == Yes); draft != nil {
			return draft
		}
		if choice != Yes && !slices.ContainsFunc(examples, func(example *fieldExample) bool {
			return len(example.occurrences) == 0
		}) {
			return nil // a value that is displayed once is not a row, even if a list in a script also contains it
		}
	}
	for _, s := range sources {
		if draft := s.inferRows(examples, choice == Yes); draft != nil {
			return draft
		}
	}
	return nil
}

func parseDocument(page *fetchpage.Page) (*document, error) {
	parsed, err := synthesis.ParseDocument(page)
	if err != nil {
		return nil, err
	}
	d := &document{Document: parsed, patterns: map[string]*regex.Regex{}}
	if parsed.Tree != nil {
		d.markup = &markupTree{parsed.Tree}
	}
	return d, nil
}
