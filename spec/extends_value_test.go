package spec

import (
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/spec/source"
)

func TestChildSourceReplacesParentSource(t *testing.T) {
	for _, test := range []struct{ parent, child, expectedKeys string }{
		{"{each: tr, pairs: [th, td], required: true}", "{expr: 'x'}", "expr required"},
		{"{each: p, split_at: h2, fields: {a: b}}", "{css: p}", "css"},
		{"{each: p, split_at: h2, fields: {a: b}}", "{each: li}", "each fields"},
		{"{each: tr, pairs: [th, td]}", "{fields: {a: b}}", "each fields"},
		{"{css: p, fields: {a: b}}", "{css: div}", "css fields"},
		{"{css: p, fields: {a: b}}", "{const: 1}", "const"},
		{"{const: delta}", "{expr: upper(it)}", "const expr"},
	} {
		var errs source.Errors
		parent := source.Parse("parent.yaml", []byte(test.parent), &errs)
		child := source.Parse("child.yaml", []byte(test.child), &errs)
		keys := slices.Sorted(slices.Values(listEntryNames(mergeValue("field", parent, child).Entries)))
		if got := strings.Join(keys, " "); got != test.expectedKeys || errs.Err() != nil {
			t.Errorf("%s over %s: got %q, %v; expected %q", test.child, test.parent, got, errs.Err(), test.expectedKeys)
		}
	}
}
