// Package outputtest has the item types, test suites and benchmarks that the tests of the outputs share.
package outputtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

// NewField returns a field of a scalar kind.
func NewField(name string, kind item.Kind) item.Field {
	return item.Field{Name: name, Shape: item.Shape{Kind: kind}}
}

func newNestedField(name string, kind item.Kind, elem item.Shape) item.Field {
	return item.Field{Name: name, Shape: item.Shape{Kind: kind, Elem: &elem}}
}

var idField = item.Field{Name: "id", Shape: item.Shape{Kind: item.StringKind}, Key: true}

// Note is an item type with a key and one other field.
var Note = &item.Type{Name: "Note", Fields: []item.Field{idField, NewField("text", item.StringKind)}}

// NewNote returns a row of Note.
func NewNote(id, text string) item.Row {
	return item.Row{Type: Note, Values: []item.Value{item.String(id), item.String(text)}}
}

// NewNotes returns the notes with ids in the range [from, to).
func NewNotes(from, to int) []item.Row {
	var rows []item.Row
	for n := from; n < to; n++ {
		rows = append(rows, NewNote(strconv.Itoa(n), "a, \"note\"\non <two> lines]"))
	}
	return rows
}

// Book has a field of every kind.
var Book = &item.Type{Name: "Book", Fields: []item.Field{
	idField, NewField("title", item.StringKind), {Name: "_raw", Shape: item.Shape{Kind: item.StringKind}, Hidden: true},
	NewField("stock", item.IntKind), NewField("rating", item.FloatKind), NewField("price", item.DecimalKind),
	NewField("new", item.BoolKind),
	NewField("day", item.DateKind), NewField("seen", item.TimeKind), NewField("extra", item.JSONKind),
	newNestedField("tags", item.ListKind, item.Shape{Kind: item.StringKind}),
	newNestedField("facts", item.MapKind, item.Shape{Kind: item.IntKind}),
	newNestedField("offers", item.ListKind, item.Shape{Kind: item.StructKind, Fields: []item.Field{
		NewField("shop", item.StringKind), newNestedField("costs", item.ListKind, item.Shape{Kind: item.IntKind}),
	}}),
}}

// BooksJSON is three books, with typical, zero and null values.
const BooksJSON = `{"id":"007","title":"=Salt & \"Smoke\"\t\\ 价格😀","stock":9007199254740993,"rating":4.25,"price":-1051.123456789012345,"new":true,"day":"2024-03-09","seen":"2024-07-01T08:30:00.5+02:00","extra":{"a":[1,2.5,null,"x"],"b c":true},"tags":["food","fire"],"facts":{"pages":320,"2nd":1},"offers":[{"shop":"North","costs":[3,4]},{"shop":null,"costs":[]}]}
{"id":"008","title":"","stock":0,"rating":0,"price":12.5,"new":false,"day":"1850-01-01","seen":"2024-01-02T10:00:00Z","extra":"text","tags":[],"facts":{},"offers":[]}
{"id":"009","title":null,"stock":null,"rating":null,"price":null,"new":null,"day":null,"seen":null,"extra":null,"tags":null,"facts":null,"offers":null}
`

// NewBooks returns BooksJSON as rows.
func NewBooks(t testing.TB) []item.Row { return ParseRows(t, Book, BooksJSON) }

// ParseRows parses JSON Lines.
func ParseRows(t testing.TB, itemType *item.Type, lines string) []item.Row {
	var rows []item.Row
	for line := range strings.Lines(lines) {
		data, err := jsonv.Parse(line)
		assert.NoError(t, err)
		v, err := item.FromJSON(data, &item.Shape{Kind: item.StructKind, Fields: itemType.Fields})
		assert.NoError(t, err)
		rows = append(rows, item.Row{Type: itemType, Values: v.Elements()})
	}
	return rows
}

// Product is a typical scraped item, for benchmarks.
var Product = &item.Type{Name: "Product", Fields: []item.Field{
	idField, NewField("title", item.StringKind), NewField("url", item.StringKind), NewField("price", item.DecimalKind),
	NewField("stock", item.IntKind), NewField("seen", item.TimeKind),
	newNestedField("tags", item.ListKind, item.Shape{Kind: item.StringKind}),
}}

// NewProducts returns n products with unordered keys.
func NewProducts(n int) []item.Row {
	rows := make([]item.Row, n)
	for i := range rows {
		key := fmt.Sprintf("%08x", uint32(i)*2654435761)
		rows[i] = item.Row{Type: Product, Values: []item.Value{
			item.String(key), item.String("Oak desk with two drawers, model " + key),
			item.String("https://shop.example/catalogue/desks/" + key + ".html"),
			item.Decimal(decimal.New(int64(i%99991), -2)), item.Int(int64(i % 50)),
			item.Time(time.Unix(1700000000+int64(i), 0).UTC()),
			item.List([]string{"oak", "office"}, item.String),
		}}
	}
	return rows
}

// NewOptions returns the options for one output of the given types.
func NewOptions(spec output.Spec, backends []output.Backend, types ...*item.Type) sink.Options {
	return sink.Options{Spider: "shop", Types: types, Specs: []output.Spec{spec}, Backends: backends}
}

// OpenSet opens a set, and fails the test on error.
func OpenSet(t testing.TB, options sink.Options) *sink.Set {
	t.Helper()
	set, err := sink.Open(t.Context(), options)
	assert.NoError(t, err)
	return set
}

// WriteRows writes rows, and returns the indexes of the rejected ones.
func WriteRows(t testing.TB, set *sink.Set, rows []item.Row) []int {
	t.Helper()
	rejected, err := set.Write(t.Context(), rows)
	assert.NoError(t, err)
	var indexes []int
	for _, r := range rejected {
		indexes = append(indexes, r.Index)
	}
	return indexes
}

// RunCrawl opens a set, writes rows, and closes it as Finished.
func RunCrawl(t testing.TB, options sink.Options, rows []item.Row) {
	t.Helper()
	set := OpenSet(t, options)
	for batch := range slices.Chunk(rows, 10_000) {
		assert.Equal(t, WriteRows(t, set, batch), nil)
	}
	assert.NoError(t, set.Close(t.Context(), sink.Finished))
}

// RunBenchmark writes b.N products. For comparison, prepareLoader, if not nil, returns a function that runs the
// database's own bulk loader on a TSV file with a header and the same rows.
func RunBenchmark(b *testing.B, spec output.Spec, backends []output.Backend, prepareLoader func(tsv string) func()) {
	rows := NewProducts(b.N)
	b.ResetTimer()
	RunCrawl(b, NewOptions(spec, backends, Product), rows)
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "items/s")
	if prepareLoader != nil {
		tsv := b.TempDir() + "/products.tsv"
		RunCrawl(b, NewOptions(output.Spec{To: tsv}, nil, Product), rows)
		spec.Table = "loaded"
		RunCrawl(b, NewOptions(spec, backends, Product), nil)
		run := prepareLoader(tsv)
		start := time.Now()
		run()
		loaderSeconds := time.Since(start).Seconds()
		b.ReportMetric(float64(b.N)/loaderSeconds, "loader-items/s")
		b.ReportMetric(loaderSeconds/b.Elapsed().Seconds(), "of-loader")
	}
}
