package spec_test

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestComputeProjection(t *testing.T) {
	const wholeDocument = "null"
	for _, test := range []struct{ fields, page, expected string }{
		{"{a: $.a, b: {json: '$.b[*].c', type: list}}", "emit: {item: Row, each: $.rows}",
			`{"rows":{"a":null,"b":{"*":{"c":null}}}}`},
		{"{a: '${it.a.b}'}", "emit: {item: Row, each: '$.rows[*]', when: it.ok}",
			`{"rows":{"*":{"a":{"b":null},"ok":null}}}`},
		{"{a: $.a}", `emit: {item: Row, each: $.rows}, paginate: {url: '/${page_number + 1}', pages: "json('$.n')"}`,
			`{"n":null,"rows":{"a":null}}`},
		{"{a: $.a}", `emit: Row, let: {n: $.n}, assert: "json('$.ok')", follow: {url: '/${n}'}`,
			`{"a":null,"n":null,"ok":null}`},
		{"{a: '$.a[?@.b].c'}", "emit: Row", `{"a":null}`},
		{"{a: $..a}", "emit: Row", wholeDocument},
		{"{a: $.a, row: {json: $, type: json}}", "emit: {item: Row, each: $.rows}", wholeDocument},
		// The digest that detects a repeated page covers whole rows.
		{"{a: $.a}", "emit: {item: Row, each: $.rows}, paginate: {url: '/${page_number + 1}'}", wholeDocument},
	} {
		spider := parseSpec(t, "start: http://127.0.0.1/\nitems: {Row: "+test.fields+"}\npages: {api: {"+test.page+"}}")
		got, err := json.Marshal(spider.Pages[0].ComputeProjection())
		if err != nil || string(got) != test.expected {
			t.Errorf("%s with {%s}: got %s, %v; expected %s", test.fields, test.page, got, err, test.expected)
		}
	}
}

func TestReadScopes(t *testing.T) {
	for fields, expected := range map[string][]string{
		"{a: title, b: {xpath: 'g:price/text()'}, c: '@id', d: {css: 'x y', type: list}}": {"price", "title", "x"},
		"{a: title, b: {xpath: .}}":      nil,
		"{a: title, b: {xpath: text()}}": nil,
		"{a: title, b: {re: 'x(.)'}}":    nil,
		"{a: title, b: '${it}'}":         nil,
	} {
		spider := parseSpec(t, "start: http://127.0.0.1/\nitems: {Row: "+fields+"}\n"+
			"pages: {feed: {parse: xml, emit: {item: Row, each: //item}}}")
		var got []string
		for _, arg := range spider.Pages[0].Emits[0].Each.Over.Args[3:] {
			got = append(got, arg.Name)
		}
		if !slices.Equal(got, expected) {
			t.Errorf("%s: got %q, expected %q", fields, got, expected)
		}
	}
}
