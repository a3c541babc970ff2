package recording

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// newBookSamples has a sample for each text: the members of an item, a failure, a problem, or "" for no item.
func newBookSamples(t *testing.T, texts []string) *replay.Recording {
	recording := new(replay.Recording)
	for _, text := range texts {
		sample := &replay.Sample{Request: replay.Request{Page: "book"}}
		switch {
		case strings.HasPrefix(text, "HTTP"):
			sample.Failure = text
		case strings.HasPrefix(text, "field error"):
			sample.Outcome.Problems = []string{text}
		case text != "":
			item, err := jsonv.Parse(`{"_type":"Book",` + text + `}`)
			if err != nil {
				t.Fatal(err)
			}
			sample.Outcome.Items = []jsonv.Value{item}
		}
		recording.Samples = append(recording.Samples, sample)
	}
	return recording
}

func TestCompareShapes(t *testing.T) {
	const onSale, regular, broken = `"price":1,"sale":1`, `"price":2,"sale":null`, `"price":null,"sale":null`
	recorded := newBookSamples(t, []string{onSale, regular, regular})
	for _, test := range []struct {
		live     []string
		expected string // empty for no difference
	}{
		{[]string{regular, regular, regular}, ""},
		{[]string{"HTTP 404 Not Found", broken, onSale}, ""},
		{[]string{broken, broken, broken}, "Book.price had a value in 3 of 3 items, and now has one in 0 of 3"},
		{[]string{"", "", ""}, "Book: there were 3, and now there are none"},
		{[]string{"HTTP 410", "HTTP 404", "HTTP 404"}, "none of the recorded URLs exists"},
		{[]string{"HTTP 403 Forbidden", regular, regular}, "fails: HTTP 403"},
		{[]string{"field error: Book.price: no number", regular, regular}, "new problem: field error: Book.price"},
	} {
		results := CompareShapes(recorded, newBookSamples(t, test.live))
		if (len(results) == 0) != (test.expected == "") || !strings.Contains(fmt.Sprint(results), test.expected) {
			t.Errorf("%q: got %v, expected %q", test.live, results, test.expected)
		}
	}
}

func TestCompareShapesOfNestedFields(t *testing.T) {
	const item = `"in stock":1,"offers":[{"shop":"a"},{"shop":"b"}],"facts":{"Page count":"9"}`
	for _, test := range []struct{ old, new, expected string }{
		{`"shop":"a"},{"shop":"b"`, `"shop":null`, "Book.offers.shop had a value in 2 of 2"},
		{`"in stock":1`, `"in stock":null`, "Book.in stock had a value"},
		{"Page count", "Weight", ""},
	} {
		live := strings.Replace(item, test.old, test.new, 1)
		results := CompareShapes(newBookSamples(t, []string{item}), newBookSamples(t, []string{live}))
		if (len(results) == 0) != (test.expected == "") || !strings.Contains(fmt.Sprint(results), test.expected) {
			t.Errorf("%s: got %v, expected %q", live, results, test.expected)
		}
	}
}
