package parser

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestRepair(t *testing.T) {
	for _, test := range []struct {
		name, source string
		isXHTML      bool
		expected     string
	}{
		{"valid page", "<!doctype html><br/><p>a", false, "<!doctype html><br/><p>a"},
		{"self-closing script", "<script src='a'/><p>", false, "<script src='a' ></script><p>"},
		{"self-closing script with an end tag", "<script/>a</script>", false, "<script/>a</script>"},
		{"self-closing tag in script text", "<script>'<title/>'</script>", false, "<script>'<title/>'</script>"},
		{"XHTML", "<div/><br/>", true, "<div ></div><br/>"},
		{"rows without a table", "<p><tr><td>a</tr>b", false, "<p><table><tr><td>a</tr></table>b"},
		{"unclosed cell without a table", "<td>a", false, "<table><td>a</table>"},
		{"rows in a table", "<table><tr><td>a", false, "<table><tr><td>a"},
	} {
		if got := string(Repair([]byte(test.source), test.isXHTML)); got != test.expected {
			t.Errorf("%s: got %q, expected %q", test.name, got, test.expected)
		}
	}
}

func TestParseHTMLFlattensDeepPages(t *testing.T) {
	const count = 2 * maxDepth
	for _, test := range []struct {
		name, source     string
		expectedSiblings int // of the parent of the last b, including itself
	}{
		{"unclosed rows", strings.Repeat("<div class=row><b>x</b>", count), count},
		{"closed wrappers", strings.Repeat("<div>", count) + "<b>x</b>" + strings.Repeat("</div>", count), 1},
	} {
		if _, err := ParseUnflattened([]byte(test.source)); err == nil {
			t.Errorf("%s: ParseUnflattened succeeded, expected a depth error", test.name)
		}
		root, err := ParseHTML([]byte(test.source))
		if err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		var last *html.Node
		for n := range root.Descendants() {
			if n.Data == "b" {
				last = n
			}
		}
		siblings := 0
		for n := range last.Parent.Parent.ChildNodes() {
			if n.Type == html.ElementNode {
				siblings++
			}
		}
		if siblings != test.expectedSiblings {
			t.Errorf("%s: got %d siblings, expected %d", test.name, siblings, test.expectedSiblings)
		}
	}
}

func TestMarkFormControls(t *testing.T) {
	got := string(MarkFormControls([]byte("<table><form><tr><td><input></form><input>")))
	expected := `<table><form spidergen-form="7" ><tr><td><input spidergen-form="7" ></form><input>`
	if got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestRenderPreservesSerializedHTML(t *testing.T) {
	const source = `<!DOCTYPE html><html><head><script>a < "b"</script></head><body><!-- c -->` +
		`<p title="&quot;&amp;">"a" &lt; b<br></p><noscript><i>n</i></noscript>` +
		`<svg><use xlink:href="#g"></use></svg></body></html>`
	root, err := ParseHTML([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	if got := Render(root, false); got != source {
		t.Errorf("got %s, expected %s", got, source)
	}
}
