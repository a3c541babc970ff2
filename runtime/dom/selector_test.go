package dom

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"

	_ "github.com/spidergen/spidergen/runtime/regex/backtrack"
)

var looksLikeXPath = regexp.MustCompile(`^(\.$|/|\./|\.\.|\(|@|[a-z-]+\(|[a-z-]+-sibling::)`)

func compileCSSOrXPath(source string, namespaces ...Namespace) *Selector {
	if looksLikeXPath.MatchString(source) {
		return MustXPath(source, namespaces...)
	}
	return MustCSS(source, namespaces...)
}

func assertEqual[T any](t *testing.T, label string, got, expected T) {
	t.Helper()
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("%s:\n     got %#v\nexpected %#v", label, got, expected)
	}
}

func parsePage(tb testing.TB, source string) Node {
	tb.Helper()
	d, err := ParseHTML([]byte(source), "text/html", nil)
	if err != nil {
		tb.Fatal(err)
	}
	return d.Root()
}

// assertMatches compares the texts of each selector's matches, joined by |, and checks that First agrees with All.
func assertMatches(t *testing.T, from Node, cases map[string]string, namespaces ...Namespace) {
	t.Helper()
	for source, expected := range cases {
		s := compileCSSOrXPath(source, namespaces...)
		assertEqual(t, source, strings.Join(s.Texts(from), "|"), expected)
		if all, first := s.Texts(from), s.Text(from); (first != nil) != (len(all) > 0) ||
			first != nil && *first != all[0] {
			t.Errorf("%s: the first match is not the first of %q", source, all)
		}
	}
}

const shopPage = `<html lang=en-GB><div id=top class="box wide" data-id=1><h2>North</h2>
<ul><li class=a>a<li>b<li class="a z">c<li> </ul><div><span>in</span></div><span>out</span>
<table><thead><tr><th>H</thead><tr><td>1<td>2<tr><td>3<td>4</table></div>
<p class=note> x <b>y</b> z <script>code</script></p><p id="a:b" title="Hi there">€19.50</p><hr>
<svg viewBox="0 1"><linearGradient id=g /><use xlink:href="#g"/></svg><input type=radio checked name=c><fb:like>f</fb:like>`

func TestCSS(t *testing.T) {
	root := parsePage(t, shopPage)
	assertMatches(t, root, map[string]string{
		"H2":         "North",
		"li.a":       "a|c",
		".a.z":       "c",
		"b, h2":      "North|y",
		"div > span": "in|out",
		"div span":   "in|out",
		"li + li":    "b|c|",
		"li.a ~ .z":  "c",
		"h2 + span":  "",
		`#a\:b`:      "€19.50",
		`#a\3a b`:    "€19.50",
		"[title^=Hi][title$='there'][title*=' '][title~=Hi]": "€19.50",
		"[title='hi THERE' i]":                               "€19.50",
		"[data-id=1] > h2":                                   "North",
		"li[class!=a]":                                       "b|c|",
		"[lang|=en]::attr(lang)":                             "en-GB",
		".note::text":                                        "x|z",
		".note ::text":                                       "x|y|z",
		"script::text":                                       "code",
		"script ::text":                                      "code",
		"#top ::attr(data-id)":                               "1",
		"li:first-child, li:nth-last-child(2)":               "a|c",
		"li:nth-child(2n+1)":                                 "a|c",
		"li:nth-child(-n + 2)":                               "a|b",
		"li:nth-child(even)":                                 "b|",
		"p:last-of-type":                                     "€19.50",
		".note:first-of-type > b":                            "y",
		"span:only-child":                                    "in",
		"li:empty":                                           "",
		"hr:empty + svg::attr(viewbox)":                      "0 1",
		"li:not(.a, :last-child)":                            "b",
		":is(ul > .a, div div span)":                         "a|c|in",
		":where(.a + li)":                                    "b|",
		"li:not(.a ~ *)":                                     "a",
		"div:has(> h2)::attr(id)":                            "top",
		"li:has(+ .z)":                                       "b",
		"p:has(b, i) b":                                      "y",
		"h2:contains(north)":                                 "",
		"h2:contains('Nor')":                                 "North",
		"table > tr > td":                                    "1|2|3|4",
		"table > tbody > tr:first-child":                     "1 2",
		":root::attr(lang)":                                  "en-GB",
		"h2:lang(en)":                                        "North",
		"linearGradient::attr(id)":                           "g",
		"[viewBox] use::attr(xlink:href)":                    "#g",
		":checked::attr(name)":                               "c",
		`fb\:like`:                                           "f",
	})
	assertMatches(t, *MustCSS("#top").First(root), map[string]string{
		"::attr(data-id)":       "1",
		".box > h2":             "North",
		"body h2":               "",
		"> span":                "out",
		":scope > span":         "out",
		":scope.wide::attr(id)": "top",
		"+ p b":                 "y",
		"~ p[id]":               "€19.50",
		"+ hr":                  "",
		"div div":               "in",
		"> h2, + p > b":         "North|y",
	})
}

func TestXPath(t *testing.T) {
	root := parsePage(t, shopPage)
	assertMatches(t, root, map[string]string{
		"//li[2]":                                       "b",
		"//li[last()-1]":                                "c",
		"//li[@class][2]":                               "c",
		"//li[position()<3]":                            "a|b",
		"(//td)[last()]":                                "4",
		"//td[last()]":                                  "2|4",
		"//li[3]/preceding-sibling::li":                 "a|b",
		"//li[3]/preceding-sibling::li[1]":              "b",
		"(//li[3]/preceding-sibling::li)[1]":            "a",
		"//li[3]/preceding-sibling::*[last()]":          "a",
		"//li[1]/following-sibling::li[@class][last()]": "c",
		"//div/span":                                    "in|out",
		"//b | //h2 | //b":                              "North|y",
		"//b/ancestor::*[1]/@class":                     "note",
		"//td[.=3]/preceding::td":                       "1|2",
		"//th/following::td[2]":                         "2",
		"//table/tr[2]/td":                              "3|4",
		"//table/tr[last()]":                            "3 4",
		"//p/text()":                                    "x|z|€19.50",
		"//p[1]//text()":                                "x|y|z",
		"//text()[contains(., 'cod')]":                  "code",
		"//li[has-class('a', 'z')]":                     "c",
		`//p[re:test(., '(?<=€)\d+')]/@id`:              "a:b",
		"id('g top')/@id":                               "top|g",
		"count(//li)":                                   "4",
		"sum(//td) div 4":                               "2.5",
		"(0.1 + 0.2)":                                   "0.3",
		"(7 mod 4 * -2)":                                "-6",
		"number(//h2)":                                  "",
		"boolean(//li = 'c')":                           "true",
		"substring(//p[2], 2)":                          "19.50",
		"substring('12345', 1.5, 1 div 0)":              "2345",
		"translate(//h2, 'No', \"n'\")":                 "n'rth",
		"round(2.5)":                                    "3",
		"concat(name(//*[@id='g']), '-', string-length(//p[2]))": "linearGradient-6",
		"normalize-space(//p)":                     "x y z code",
		"substring-after(//@title, ' ')":           "there",
		"//td[. > 2 and . != 4 or . = //li[9]]":    "3",
		"//li[ends-with(lower-case(@class), 'z')]": "c",
		"contains(string(/), 'North')":             "true",
		"//svg/@viewBox":                           "0 1",
		"//li[not(following-sibling::li[@class])]": "c|",
		"//@data-id/../h2":                         "North",
		"//li[count(preceding-sibling::li) = 1]":   "b",
		"//div[div]/h2":                            "North",
		"//*[lang('en')][self::h2]":                "North",
	})
	assertMatches(t, *MustCSS("li.z").First(root), map[string]string{
		".":                     "c",
		"@class":                "a z",
		"text()":                "c",
		"../li[1]":              "a",
		"(//h2)":                "North",
		".//h2":                 "",
		"preceding-sibling::li": "a|b",
	})
}

func TestInvalidSelectors(t *testing.T) {
	for source, expected := range map[string]string{
		"h1[":                    "attribute's name",
		"a >":                    "a selector",
		"a,":                     "a selector",
		"a)":                     "the end",
		"a:frist-child":          "first-child?",
		"a::href":                "::attr(name)",
		".a:text":                "::text",
		"li:first":               ":first-child",
		"a::text b":              "the end",
		"li:nth-child(x)":        "an+b",
		"a :scope":               "first",
		"[a='b]":                 `"'"`,
		"1":                      "a selector",
		"//a]":                   "the end",
		"//a b":                  "the end",
		"//a[":                   "a name",
		"//":                     "a name",
		"//a[contain(., 'x')]":   "contains?",
		"//a/folowing::b":        "following?",
		"//a[@b=$c]":             "variables",
		"count('a')":             "needs nodes",
		"//a[contains(.)]":       "1 argument",
		"//a['b]":                "not closed",
		"//a/string()":           "string(path)",
		"//a[re:test(., '(')]":   "re:test",
		strings.Repeat("(", 100): "nested",
	} {
		compile := CompileCSS
		if looksLikeXPath.MatchString(source) {
			compile = CompileXPath
		}
		if _, err := compile(source); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got error %v, expected one that contains %q", source, err, expected)
		}
	}
}

func TestSelectorProperties(t *testing.T) {
	for source, expected := range map[string]string{
		"div.a b":              "local streamable",
		"Tempo":                "unknown local streamable",
		"my-tag clipPath":      "local streamable",
		"media:title":          "unknown local streamable",
		"+ p":                  "",
		"li:first-child":       "",
		"ul > li:first-child":  "local",
		"a:has(b)::attr(href)": "local streamable",
		"//item":               "root streamable",
		"(//item)":             "streamable",
		"count(//a)":           "root scalar",
		".//a[//b]":            "",
		"./a/../b":             "local",
		"..":                   "",
		"/rss/channel[@a]/item[price > 3] | //entry": "root streamable",
		"//loc/text()": "root streamable",
		"//item[2]":    "root",
		"//a[b]/c":     "root",
	} {
		s := compileCSSOrXPath(source)
		_, unknown := s.FindUnknownTag()
		var got []string
		for i, isSet := range []bool{unknown, s.IsAbsolute(), s.IsScalar(), s.IsLocal(), s.IsStreamable()} {
			if isSet {
				got = append(got, []string{"unknown", "root", "scalar", "local", "streamable"}[i])
			}
		}
		assertEqual(t, source, strings.Join(got, " "), expected)
	}
	root := parsePage(t, shopPage)
	assertEqual(t, "numbers", []bool{MustXPath("count(//a)").First(root).IsNumber(),
		MustXPath("string(1)").First(root).IsNumber()}, []bool{true, false})
	assertEqual(t, "truth", []bool{MustXPath("count(//a) > 0").Exists(root), MustXPath("count(//li) > 0").Exists(root)},
		[]bool{false, true})
	assertEqual(t, "the zero Node", MustCSS("*").All(Node{}), []Node{})
}

// TestMatchesGoqueryAndHTMLQuery checks the evaluator's optimizations and caches on long lists and nested elements,
// with selectors for which the libraries return the correct set.
func TestMatchesGoqueryAndHTMLQuery(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	choose := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var source strings.Builder
	var write func(width, depth int)
	write = func(width, depth int) {
		for range width {
			name := choose("div", "div", "div", "span", "span", "span", "span", "x-y")
			fmt.Fprintf(&source, "<%s%s>", name, choose("", "", "", "", "", "", "", " class=k"))
			write(random.IntN(depth+1), max(depth-1, 0))
			fmt.Fprintf(&source, "</%s>", name)
		}
	}
	write(60, 2)
	root := parsePage(t, source.String())
	order := slices.Collect(root.ref.Descendants())
	compare := func(s *Selector, expected []*html.Node) {
		var got []*html.Node
		for _, match := range s.All(root) {
			got = append(got, match.ref.Node)
		}
		expected = slices.DeleteFunc(slices.Clone(order),
			func(n *html.Node) bool { return !slices.Contains(expected, n) })
		if first := s.First(root); !slices.Equal(got, expected) || len(expected) > 0 && first.ref.Node != expected[0] {
			t.Errorf("%s: got %d nodes, expected %d, or another order", s, len(got), len(expected))
		}
	}
	for range 400 {
		path, css := "//"+choose("div", "x-y", "span[@class]", "span[2]", "div[last()]"), choose("div", "x-y", ".k")
		for range 1 + random.IntN(2) {
			path += choose("/", "/", "/descendant::", "/following-sibling::", "/preceding-sibling::", "/ancestor::") +
				choose("div", "span", "x-y") + choose("", "", "[@class]", "[span]")
			css += choose(" ", " > ", " + ", " ~ ") + choose("div", "span", "x-y") +
				choose("", "", ".k", ":nth-child(3n)", ":nth-last-of-type(2)", ":last-child", ":has(span)", ":not(.k)")
		}
		compare(MustXPath(path), htmlquery.Find(root.ref.Node, path))
		compare(MustCSS(css), goquery.NewDocumentFromNode(root.ref.Node).Find(css).Nodes)
	}
}

func TestConcurrentSelectors(t *testing.T) {
	all := compileSelectors("//li = 'c'", "substring(//h2, count(//li))", "li.a:nth-child(3)")
	var group sync.WaitGroup
	for range 8 {
		root := parsePage(t, shopPage)
		group.Go(func() {
			for range 200 {
				assertEqual(t, "results", []string{*all[0].Text(root), *all[1].Text(root), *all[2].Text(root)},
					[]string{"true", "th", "c"})
			}
		})
	}
	group.Wait()
}

func generateTable(rows int) string {
	return "<h2>Title</h2><table><tr class=head><th>H" + strings.Repeat("<tr><td>a<td>b", rows) +
		"<tr class=foot><td>F</table>"
}

// perRowSelectors maps selectors to their result from any row. A naive evaluation of each takes time proportional to
// the length of the table.
var perRowSelectors = map[string]string{
	"preceding-sibling::tr[@class='head'][1]": "H",
	"following-sibling::tr[last()]":           "F",
	"preceding-sibling::tr":                   "H",
	"../tr[last()]":                           "F",
	"~ .foot td":                              "F",
	"./preceding::h2[1]":                      "Title",
	"./ancestor::table//th[1]":                "H",
	"(//tr)[last()]":                          "F",
	"count(preceding-sibling::tr) + count(following-sibling::tr) > 1": "true",
	"count(../tr) > 1": "true",
}

func TestLongTables(t *testing.T) {
	const length = 20_000
	root := parsePage(t, generateTable(length))
	rows := MustXPath("//tr[not(@class)]").All(root)
	for source, expected := range perRowSelectors {
		s := compileCSSOrXPath(source)
		if i := slices.IndexFunc(rows, func(row Node) bool { return *s.Text(row) != expected }); i >= 0 {
			t.Errorf("%s from row %d: got %q, expected %q", source, i, *s.Text(rows[i]), expected)
		}
	}
	for source, expected := range map[string]int{
		"tr:nth-child(even)": length/2 + 1,
		"tr ~ tr":            length + 1,
		"//tr/preceding-sibling::tr[1]/td[last()]":   length,
		"//td/following::td":                         2 * length,
		"//tr[position() = last()]":                  1,
		"//tr[not(following-sibling::tr)]":           1,
		"//tr/following-sibling::tr[position() < 3]": length + 1,
		"td, th": 2*length + 2,
	} {
		assertEqual(t, source, len(compileCSSOrXPath(source).All(root)), expected)
	}
}

func FuzzSelectors(f *testing.F) {
	for _, seed := range []string{"a > b.c[d='e' i]:not(:has(+ f), g ~ h)::attr(i)", `j\3a k:nth-child(2n-1) ::text`,
		"//a[@b=1 or c[last()]]/..|(//li)[2]/@*", "substring(name(//*), 1 div 0)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, compile := range []func(string, ...Namespace) (*Selector, error){CompileCSS, CompileXPath} {
			s, err := compile(source)
			if err != nil {
				continue
			}
			root := parsePage(t, shopPage)
			if all, first := s.All(root), s.First(root); (first == nil) != (len(all) == 0) ||
				first != nil && first.HTML() != all[0].HTML() {
				t.Errorf("%q: First disagrees with All", source)
			}
			s.IsStreamable() // must not panic
			for _, read := range []Read{{Selector: s}, {Selector: s, First: true}} {
				plan := testPlan{NewPlan(read), []Read{read}}
				compareWithFullParse(t, source, []byte(shopPage), []testPlan{plan})
			}
		}
	})
}
