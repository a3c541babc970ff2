package query

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	_ "github.com/spidergen/spidergen/runtime/regex/backtrack"
)

func parseTree(t *testing.T, source string) *Tree {
	t.Helper()
	document, err := html.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	return &Tree{Root: document}
}

// compileQuery compiles source as XPath, or as CSS if it has the prefix "css:".
func compileQuery(t *testing.T, source string) *Query {
	t.Helper()
	compile := CompileXPath
	source, isCSS := strings.CutPrefix(source, "css:")
	if isCSS {
		compile = CompileCSS
	}
	q, err := compile(source, nil)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return q
}

func TestSelect(t *testing.T) {
	tree := parseTree(t, `<ul id=u><li class="a b">1<li lang=de>2<li class=a>3<ul><li>4</ul></ul>`+
		`<table><tr><td>5<tr><td title='x"\'>6</table>`)
	for source, expected := range map[string][]string{
		"css:li.a::text":                         {"1", "3"},
		"css:#u > li:nth-child(2)":               {"2"},
		"css:li:has(> ul) li, li:first-child.b":  {"1", "4"},
		"css:li:not(.a)":                         {"2", "4"},
		"css:.b + li::attr(LANG)":                {"de"},
		"css:table > tr:last-child":              {"6"},
		`css:[title='x"\\']`:                     {"6"},
		"css:dl":                                 nil,
		"//li[last()]/text()":                    {"3", "4"},
		"(//li)[last()]":                         {"4"},
		"//td | //li[@lang]":                     {"2", "5", "6"},
		"(//li[3]/preceding-sibling::li)[1]":     {"1"},
		"//table/tr[2]":                          {"6"},
		"//li[has-class('b', 'a')]":              {"1"},
		`//td[re:test(., '(?<!\d)6$')]/@title`:   {`x"\`},
		"id('u')/li[. = 2]/following::td/text()": {"5", "6"},
	} {
		q := compileQuery(t, source)
		// The later repetitions use the tree's index.
		for range minSearchesForIndex + 1 {
			var got []string
			for _, match := range q.Select(tree, Node{Node: tree.Root}, NoLimit) {
				got = append(got, match.Value())
			}
			if !slices.Equal(got, expected) {
				t.Errorf("%s: got %q, expected %q", source, got, expected)
			}
		}
	}
}

func TestEvalScalar(t *testing.T) {
	tree := parseTree(t, "<p> a  é </p><b>1.5</b><b>2</b>")
	for _, test := range []struct {
		source, text string
		truth        bool
	}{
		{"count(//i)", "0", false},
		{"sum(//b)", "3.5", true},
		{"0.1 + 0.2", "0.3", true},
		{"-1 div 0", "-Infinity", true},
		{"number(//p)", "NaN", false},
		{"1 + 2 * 3 mod 4", "3", true},
		{"//b = 2 and //b != 2", "true", true},
		{"//i = false()", "true", true},
		{"string(//i)", "", false},
		{"normalize-space(//p)", "a é", true},
		{"string-length(//p)", "6", true},
		{"substring('12345', //b, 1 div 0)", "2345", true},
		{`concat("'", //b, '"')`, `'1.5"`, true},
		{"floor(//b) + ceiling(//b) + round(//b)", "5", true},
	} {
		text, truth := compileQuery(t, test.source).EvalScalar(tree, Node{Node: tree.Root})
		if text != test.text || truth != test.truth {
			t.Errorf("%s: got %q, %v; expected %q, %v", test.source, text, truth, test.text, test.truth)
		}
	}
}

func TestNeedsBacktracking(t *testing.T) {
	for source, expected := range map[string]bool{
		`//a[re:test(@href, '\d+')]`:                       false,
		`//a[re:test(@href, 'html$')]`:                     true,
		`//a[re:test(@href, 'html$', 'm')]`:                false,
		`//a[b[re:test(., '(?=x)x')] and re:test(., 'y')]`: true,
		"css:a:matches(.b)":                                false,
	} {
		if got := compileQuery(t, source).NeedsBacktracking; got != expected {
			t.Errorf("%s: got %v, expected %v", source, got, expected)
		}
	}
}

func TestAnchors(t *testing.T) {
	const content = NeedsAttrs | NeedsContent
	for source, expected := range map[string]Anchor{
		"css:div > pre": {IsExact: true, Patterns: []Pattern{
			{Context: DocumentContext, Tag: "div"}, {Relation: Child, Tag: "pre", IsKept: true, Needs: content},
		}},
		"//li[2]": {IsExact: true, Patterns: []Pattern{{
			Context: DocumentContext, Tag: "li", Position: &Position{IsOfType: true, offset: 2}, IsKept: true,
			Needs: content | NeedsEarlierSiblings,
		}}},
		"//b/..": {Patterns: []Pattern{
			{Context: DocumentContext, Tag: "b", IsKept: true, Needs: content, AncestorLevels: 1},
		}},
	} {
		if got, ok := compileQuery(t, source).Anchors(); !ok || !reflect.DeepEqual(got, []Anchor{expected}) {
			t.Errorf("%s: got %+v, %v; expected %+v", source, got, ok, expected)
		}
	}
	for _, source := range []string{"//h1/following::p", "css:*"} {
		if got, ok := compileQuery(t, source).Anchors(); ok {
			t.Errorf("%s: got %+v, expected no anchors", source, got)
		}
	}
}

func TestRecordPaths(t *testing.T) {
	tree := parseTree(t, "<ul><li id=a><p id=b></ul><ol><li id=c></ol>")
	for source, expected := range map[string][]string{
		"//li":          {"a", "c"},
		"//ul/li/@id":   {"a"},
		"//li[p]":       {"a", "c"}, // The predicate can be evaluated only after the record is complete.
		"//ol/li | //p": {"b", "c"},
		"//li[2]":       nil,
		"//li/..":       nil,
	} {
		paths := compileQuery(t, source).RecordPaths()
		var got []string
		for n := range tree.Root.Descendants() {
			if paths.IsRecord(tree, n) {
				got = append(got, n.Attr[0].Val)
			}
		}
		if !slices.Equal(got, expected) || (paths == nil) != (expected == nil) {
			t.Errorf("%s: got records %q, expected %q", source, got, expected)
		}
	}
}

// referenceStep is a location step that is evaluated directly from the definitions of XPath 1.0.
type referenceStep struct{ axis, tag, predicate string }

func (s referenceStep) String() string { return "/" + s.axis + "::" + s.tag + s.predicate }

// isOnAxis takes the two nodes with their indexes in document order.
func (s referenceStep) isOnAxis(from, n *html.Node, fromIndex, index int) bool {
	isAncestor := slices.Contains(slices.Collect(from.Ancestors()), n)
	isDescendant := slices.Contains(slices.Collect(n.Ancestors()), from)
	switch s.axis {
	case "child":
		return n.Parent == from
	case "parent":
		return from.Parent == n
	case "descendant":
		return isDescendant
	case "descendant-or-self":
		return isDescendant || n == from
	case "ancestor":
		return isAncestor
	case "ancestor-or-self":
		return isAncestor || n == from
	case "following-sibling":
		return n.Parent == from.Parent && index > fromIndex
	case "preceding-sibling":
		return n.Parent == from.Parent && index < fromIndex
	case "following":
		return index > fromIndex && !isDescendant
	case "preceding":
		return index < fromIndex && !isAncestor
	}
	return n == from
}

// selectFrom takes all elements of the document, in document order.
func (s referenceStep) selectFrom(from *html.Node, elements []*html.Node) (matches []*html.Node) {
	fromIndex := slices.Index(elements, from)
	for i, n := range elements {
		if n.Data == s.tag && s.isOnAxis(from, n, fromIndex, i) {
			matches = append(matches, n)
		}
	}
	if strings.HasPrefix(s.axis, "ancestor") || strings.HasPrefix(s.axis, "preceding") {
		slices.Reverse(matches)
	}
	switch s.predicate {
	case "[@class]":
		return slices.DeleteFunc(matches, func(n *html.Node) bool { return len(n.Attr) == 0 })
	case "[2]":
		return matches[min(1, len(matches)):min(2, len(matches))]
	case "[position() < 3]":
		return matches[:min(2, len(matches))]
	case "[last()]":
		return matches[max(0, len(matches)-1):]
	}
	return matches
}

// All paths share one tree, so each is also evaluated with the caches that the earlier ones filled.
func TestAxesMatchReferenceImplementation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	choose := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var source strings.Builder
	var writeElements func(count, depth int)
	writeElements = func(count, depth int) {
		for range count {
			tag := choose("div", "div", "div", "span", "span", "span", "span", "nav")
			fmt.Fprintf(&source, "<%s%s>", tag, choose("", "", "", " class=k"))
			writeElements(random.IntN(depth+1), max(depth-1, 0))
			fmt.Fprintf(&source, "</%s>", tag)
		}
	}
	writeElements(3*shortScan, 2)
	tree := parseTree(t, source.String())
	elements := slices.Collect(tree.Root.Descendants())
	axisNames := []string{
		"child", "parent", "self", "descendant", "descendant-or-self", "ancestor", "ancestor-or-self",
		"following-sibling", "preceding-sibling", "following", "preceding",
	}

	const pathCount = 400
	nonEmptyCount := 0
	for range pathCount {
		path := ""
		expected := []*html.Node{tree.Root}
		for i := range 2 + random.IntN(2) {
			s := referenceStep{"descendant", choose("div", "span", "nav"), choose("", "[@class]")}
			if i > 0 {
				s.axis = choose(axisNames...)
				s.predicate = choose("", "", "[@class]", "[2]", "[position() < 3]", "[last()]")
			}
			path += s.String()
			selected := map[*html.Node]bool{}
			for _, from := range expected {
				for _, n := range s.selectFrom(from, elements) {
					selected[n] = true
				}
			}
			expected = slices.DeleteFunc(slices.Clone(elements), func(n *html.Node) bool { return !selected[n] })
		}
		if len(expected) > 0 {
			nonEmptyCount++
		}
		q := compileQuery(t, path)
		for _, limit := range []int{1, NoLimit} {
			got := q.Select(tree, Node{Node: tree.Root}, limit)
			isSame := func(a Node, b *html.Node) bool { return a.Node == b }
			if !slices.EqualFunc(got[:min(limit, len(got))], expected[:min(limit, len(expected))], isSame) {
				t.Errorf("%s with limit %d: got %d nodes, expected %d, or the order differs",
					path, limit, len(got), len(expected))
			}
		}
	}
	if nonEmptyCount < pathCount/3 {
		t.Errorf("%d of %d paths have a match, expected at least a third", nonEmptyCount, pathCount)
	}
}
