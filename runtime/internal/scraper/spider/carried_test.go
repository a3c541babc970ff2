package spider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

func parseLinkedData(t *testing.T, text string) jsonv.Value {
	v, err := jsonv.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return jsonv.Link(v, func(_, text string) string { return text })
}

func TestCarriedValuesKeepTheirRules(t *testing.T) {
	graph := parseLinkedData(t, `[{"@id": "#book", "author": {"@id": "#ann"}, "offers": [{"price": "1.799"}]},
		{"@id": "#ann", "name": "Ann", "employer": {"@id": "#mill"}, "wrote": {"@id": "#book"}},
		{"@id": "#mill", "name": "Mill"}]`)
	type carried struct {
		Book, Row, Plain jsonv.Value
		Price, Missing   *jsonv.Value
		Mixed            []jsonv.Value
	}
	book := graph.Index(0)
	encoded := Carry(carried{
		Book: book, Price: new(book.Get("offers").Get("price")), Plain: jsonv.String("1.799"),
		Row:   jsonv.Record(jsonv.Member{Name: "SKU", Value: jsonv.String("a1")}),
		Mixed: []jsonv.Value{jsonv.Array(jsonv.LocalizedString("1.799"), book)},
	})
	var decoded carried
	if err := decodeCarried(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	author := decoded.Book.Get("author")
	assert.Equal(t, decoded.Book.String(), book.String(), "JSON text")
	assert.Equal(t, author.Get("employer").Get("name").String(), "Mill", "a reference of a referenced node")
	assert.Equal(t, author.Get("wrote").Get("offers").Get("price").String(), "1.799", "a cycle")
	assert.Equal(t, decoded.Mixed[0].Index(1).Get("author").Get("name").String(), "Ann", "a nested value")
	assert.Equal(t, decoded.Row.Get("sku").String(), "a1", "a column in another letter case")
	assert.Equal(t,
		[]bool{decoded.Price.IsLinkedLiteral(), decoded.Plain.IsLinkedLiteral(), decoded.Mixed[0].Index(0).IsLinkedLiteral()},
		[]bool{true, false, false}, "numbers that ignore the locale")

	var hookValues map[string]any
	if err := decodeCarried(encoded, &hookValues); err != nil || len(hookValues) != 6 {
		t.Errorf("got %v, %v, expected only the 6 carried values", hookValues, err)
	}
}

func TestPlainCarriedValuesHaveNoRules(t *testing.T) {
	encoded := Carry(map[string]any{"a": jsonv.Array(jsonv.String("<")), "b": []string(nil)})
	assert.Equal(t, string(encoded), `{"a":["\u003c"],"b":null}`, "carried values")
}

func TestCarriedReferencesAreLimited(t *testing.T) {
	text := fmt.Sprintf(`[{"in": {"@id": "#all"}}, {"@id": "#all", "parts": [%s1]}]`, strings.Repeat("1,", 5000))
	if encoded := Carry(map[string]any{"a": parseLinkedData(t, text).Index(0)}); len(encoded) > 100 {
		t.Errorf("carried %d bytes, expected no copy of the large node", len(encoded))
	}
}
