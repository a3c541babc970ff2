package yamlwriter

import (
	"testing"
	"unicode/utf8"

	"github.com/spidergen/spidergen/spec/source"
)

func FuzzStringRoundTrip(f *testing.F) {
	for _, text := range []string{
		"", "h1", "a: b", "a #b", "#id", "@href", "$.a[*]", "${a}", "h1, h2", "null", "007",
		"true", "- a", "a\nb: c", "a\tb", "<<",
		`it's "so" \d`, " a ", "*a", "!a", "> p", "a:", "Zoë\u2028", "a::attr(b)", "---", "a\x00",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		blockMapping := AddEntry(NewBlockMapping(), text, NewString(text))
		document := NewBlockMapping()
		AddEntry(document, "list", &source.Node{Kind: source.List, Items: []*source.Node{NewString(text), blockMapping}})
		AddEntry(document, "flow", AddEntry(NewFlowMapping(), text, NewString(text)))
		formatted := Format(document)
		var errs source.Errors
		root := source.Parse("a.yaml", []byte(formatted), &errs)
		if err := errs.Err(); err != nil {
			t.Fatalf("%v\n%s", err, formatted)
		}
		items := root.Get("list").Items
		for _, n := range []*source.Node{items[0], items[1].Get(text), root.Get("flow").Get(text)} {
			if !n.Is(source.Scalar) || n.Text != text {
				t.Fatalf("%q was parsed as %+v from\n%s", text, n, formatted)
			}
		}
	})
}
