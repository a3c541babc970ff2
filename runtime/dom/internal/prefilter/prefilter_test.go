package prefilter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// These tests check what the prefilter omits. The differential tests in dom/plan_test.go check that it never changes
// the result of a selector.

// newFilter keeps all matches of each CSS selector, or the first if it starts with "1 ".
func newFilter(t *testing.T, sources ...string) *Filter {
	t.Helper()
	var all []query.Anchor
	for _, source := range sources {
		source, isFirst := strings.CutPrefix(source, "1 ")
		q, err := query.CompileCSS(source, nil)
		if err != nil {
			t.Fatal(err)
		}
		anchors, ok := q.Anchors()
		if !ok {
			t.Fatalf("%s has no anchors", source)
		}
		for _, anchor := range anchors {
			anchor.IsExact = anchor.IsExact && isFirst
			all = append(all, anchor)
		}
	}
	return New(all)
}

// reducePage returns the markup of the body of a reduced page, and its links.
func reducePage(t *testing.T, filter *Filter, source string) (string, *Links) {
	t.Helper()
	result, err := filter.Parse([]byte(source), false)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	var markup string
	for n := range result.Root.LastChild.LastChild.ChildNodes() {
		markup += strings.ReplaceAll(parser.Render(n, false), `"`, "")
	}
	return markup, result.Links
}

func TestParseOmitsUnreadElements(t *testing.T) {
	for _, test := range []struct{ name, selector, source, expected string }{
		{"subtree and ancestors", "h1", "<p>x</p><div id=d>y<H1 id=h>a<b>b</b></H1>z</div>",
			"<div><h1 id=h>a<b>b</b></h1></div>"},
		{"ancestor attributes", "#d h1", "<main id=m><div id=d><h1>a</h1></div><h1>b</h1></main>",
			"<main><div id=d><h1>a</h1></div></main>"},
		{"escaped attribute", ".x", "<p class=x>1</p><p class=xy>2</p><p class=&#120;>3</p>",
			"<p class=x>1</p><p class=x>3</p>"},
		{"start tag only", "div::attr(id)", "<div id=d>text</div><div>text</div>", "<div id=d></div>"},
		{"first match only", "1 div .x", "<p class=x>1</p><div><p class=x>2</p><p class=x>3</p></div>",
			"<div><p class=x>2</p></div>"},
		{"next sibling", "b + i", "<u>0</u><b>1</b><i>2</i><i>3</i><b>4</b><u>5</u>",
			"<b></b><i>2</i><b></b><u></u>"},
		{"position", "li:nth-child(2)", "<ul><li>1<li>2<li>3</ul>", "<ul><li></li><li>2</li></ul>"},
		{"position from the end", "b:last-child", "<p><b>1</b><i>2</i></p>", "<p><b>1</b><i></i></p>"},
		{"implied tags", "td", "<table><td>1<td><b>2</table>",
			"<table><tbody><tr><td>1</td><td><b>2</b></td></tr></tbody></table>"},
		{"comments and raw text", "h1",
			"<div><!-- <h1> --><script><!--<script></script><h1></script><textarea><h1></textarea></div>", ""},
		{"template content", "h1", "<p></p><template><h1>a</h1></template>", ""},
		{"ignored tokens", "h1", "<p>a</img></h2></form></span><svg><!doctype svg></svg></p></p><h1>b</h1>",
			"<h1>b</h1>"},
		{"misnested formatting", "h1", "<p>a</p><div><b><p>b</b>c</p></div><p>d</p><h1>e</h1>",
			"<div><b></b><p><b>b</b>c</p></div><h1>e</h1>"},
		{"content moved out of a table", "h1", "<div><table><p>a</table></div><p>b</p><h1>c</h1>",
			"<div><p>a</p><table></table></div><h1>c</h1>"},
		{"repeated body tag", ".x p", "<p>a</p><div>b</div><body class=x>", "<p>a</p>"},
		{"other sources of an image", ".x",
			"<picture><source><img class=x></picture><noscript><img></noscript><noscript>a</noscript>",
			"<picture><source><img class=x></picture><noscript><img></noscript>"},
	} {
		if got, _ := reducePage(t, newFilter(t, test.selector), test.source); got != test.expected {
			t.Errorf("%s: got %q, expected %q", test.name, got, test.expected)
		}
	}
}

func TestParseCollectsLinks(t *testing.T) {
	const page = `<A HREF="/1?a&amp;b">x</A><a name=n></a><area href='/2?a&copy=&lt;'><link href=/3>` +
		`<div><p><a href=/4>reopened</p>here</a></div>`
	_, links := reducePage(t, newFilter(t), page)
	got, expected := slices.Collect(links.All()), []string{"/1?a&b", "/2?a&copy=<", "/4", "/4"}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestParseSupportsManyPatterns(t *testing.T) {
	var sources []string
	var page, expected string
	for i := range 2 * patternSetSize {
		sources = append(sources, fmt.Sprintf("1 x-%d b", i))
		page += fmt.Sprintf("<x-%d><b></b></x-%[1]d><i></i>", i)
		expected += fmt.Sprintf("<x-%d><b></b></x-%[1]d>", i)
	}
	if got, _ := reducePage(t, newFilter(t, sources...), page); got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestParseRejectsPagesThatNeedAFullParse(t *testing.T) {
	for _, test := range []struct{ selector, source, expectedReason string }{
		{"body", "<body><p>", "the whole body is needed"},
		{"p", "<p><b>a</p>b", "the whole body is needed"},
		{"p", "<script/><p>", ErrNeedsRepair.Error()},
		{"p", "<frameset>", "unsupported element frameset"},
		{"p", "<p><a href='", "unterminated token"},
		{"p", strings.Repeat("<div>", maxDepth), "depth limit"},
		{"p", strings.Repeat("<body id=b>", maxRepeatedTags+2), "too many html and body tags"},
	} {
		_, err := newFilter(t, test.selector).Parse([]byte(test.source), false)
		if err == nil || err.Error() != test.expectedReason {
			t.Errorf("%.40s: got %v, expected %q", test.source, err, test.expectedReason)
		}
	}
}
