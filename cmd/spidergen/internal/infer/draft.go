package infer

import (
	"cmp"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/spec/source"
)

// Draft describes how to extract items from a page.
type Draft struct {
	// Rows is the number of items on the page.
	Rows int

	format     string
	fields     []*field
	each, when string
	list       *source.Node // the value that each iterates over, if it is not a selector
	paginate   *source.Node
	// digestRows returns a digest of a document's rows, for detecting whether two pages differ.
	digestRows func(*document) string
}

// field is a candidate extraction of a value, expressed as the steps of a spec's value.
type field struct {
	name                       string
	selector, json, expression string
	extractor
	location     synthesis.Location
	list         bool
	isOutsideRow bool // the value is outside the row
	cost         float64
	// matchCount is the selector's match count in the example's row.
	matchCount int
	// values holds the field's values on the page, as text.
	values []string
	rowStats
}

func pickCheaper(a, b *field) *field {
	if a == nil || b != nil && b.cost < a.cost {
		return b
	}
	return a
}

func (f *field) buildYAML(format string) *source.Node {
	typ := f.typ
	switch {
	case f.list && typ != "":
		typ = "list of " + typ
	case f.list:
		typ = "list"
	case f.expression != "":
		typ = cmp.Or(typ, "string")
	}
	steps := yamlwriter.NewFlowMapping(synthesis.DetectLanguage(f.selector), f.selector, "re", f.pattern,
		"json", f.json, "expr", f.expression, "type", typ, "format", f.format, "locale", f.locale)
	if len(steps.Entries) == 1 && (f.selector == "" || synthesis.CanBeBare(f.selector, format)) {
		return steps.Entries[0].Value
	}
	return steps
}

// AddTo adds the draft's items and pages to a spec.
func (d *Draft) AddTo(root *source.Node) {
	item := yamlwriter.NewBlockMapping()
	lets := yamlwriter.NewBlockMapping()
	page := yamlwriter.NewBlockMapping()
	hasURL := false
	for _, f := range d.fields {
		value := f.buildYAML(d.format)
		if f.isOutsideRow { // a field with no source takes the variable of its name
			yamlwriter.AddEntry(lets, f.name, value)
			value = yamlwriter.NewFlowMapping()
		}
		yamlwriter.AddEntry(item, f.name, value)
		hasURL = hasURL || strings.EqualFold(f.name, "url")
	}
	emit := yamlwriter.NewFlowMapping("item", "Item", "each", d.each, "when", d.when)
	if d.each == "" {
		emit = yamlwriter.NewString("Item")
		if !hasURL {
			yamlwriter.AddEntry(item, "url", yamlwriter.NewString("${url}"))
		}
	}
	if d.format != "html" && d.format != "json" {
		yamlwriter.AddEntry(page, "parse", yamlwriter.NewString(d.format))
	}
	yamlwriter.AddEntry(lets, listName, d.list)
	if len(lets.Entries) > 0 {
		yamlwriter.AddEntry(page, "let", lets)
	}
	yamlwriter.AddEntry(yamlwriter.AddEntry(page, "emit", emit), "paginate", d.paginate)
	yamlwriter.AddEntry(root, "items", yamlwriter.AddEntry(yamlwriter.NewBlockMapping(), "Item", item))
	yamlwriter.AddEntry(root, "pages", yamlwriter.AddEntry(yamlwriter.NewBlockMapping(), "page", page))
}

// FieldValues is a field's name with all its values on the page, as text.
type FieldValues = Example

// ListValues returns what each field extracts from the page.
func (d *Draft) ListValues() []FieldValues {
	fields := make([]FieldValues, len(d.fields))
	for i, f := range d.fields {
		fields[i] = FieldValues{f.name, f.values}
	}
	return fields
}

// HasPagination reports whether a next page was found.
func (d *Draft) HasPagination() bool { return d.paginate != nil }

// ListIncompleteFields returns the names of the fields that are missing in some rows, and of those that fail to
// convert in some.
func (d *Draft) ListIncompleteFields() (missing, invalid []string) {
	for _, f := range d.fields {
		switch {
		case f.failed > 0:
			invalid = append(invalid, f.name)
		case f.filled < f.rows && d.when == "":
			missing = append(missing, f.name)
		}
	}
	return missing, invalid
}
