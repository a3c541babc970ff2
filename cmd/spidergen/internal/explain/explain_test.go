package explain

import (
	"slices"
	"testing"

	"github.com/spidergen/spidergen/spec"
)

func TestDescribeSpider(t *testing.T) {
	spider, err := spec.Parse("shop.yaml", []byte(`
start: http://shop.test/
items:
  Book:
    title: {css: h1, required: true}
    tags: {each: .tags a, fields: {name: .}}
pages:
  listing: {follow: {links: h3 a, page: book}, paginate: .next}
  book: {emit: Book}
`))
	if err != nil {
		t.Fatal(err)
	}
	expectedRows := [][3]string{
		{"Book"}, {"  title", "string", "required"}, {"  tags", "list of struct"}, {"    name", "string"},
	}
	if rows := DescribeItems(spider); !slices.Equal(rows, expectedRows) {
		t.Errorf("rows = %q, expected %q", rows, expectedRows)
	}
	const expectedChart = `flowchart LR
  n0(["start"])
  n1["listing"]
  n2["book"]
  n3[("Book")]
  n0 -->|"url"| n1
  n1 -->|"follow"| n2
  n1 -->|"paginate"| n1
  n2 -->|"emit"| n3
`
	if chart := FormatMermaid(BuildGraph(spider)); chart != expectedChart {
		t.Errorf("got:\n%s\nexpected:\n%s", chart, expectedChart)
	}
}

func TestEscapeLabel(t *testing.T) {
	if actual, expected := escapeLabel("a\"<b>\né"), "a#34;#60;b#62;#10;é"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
