package source

import (
	"strings"
	"testing"
	"unicode/utf16"
)

func parseText(text string) (*Node, Errors) {
	var errs Errors
	return Parse("s.yaml", []byte(text), &errs), errs
}

func TestScalarsKeepTheirSourceText(t *testing.T) {
	for _, text := range []string{
		"010", "1.10", "0x1F", "1e3", "1_000", "no", ".inf", ".NaN", "2024-03-09", "12:30", "a\tb", "a::attr(href)",
		"$.a[*]", "~ p", "a#b",
	} {
		root, errs := parseText("key: " + text + "  \n")
		if n := root.Get("key"); errs != nil || !n.Is(Scalar) || n.Text != text || n.Pos.Col != 6 {
			t.Errorf("%q is parsed as %+v (%v)", text, n, errs)
		}
	}
}

func TestColonWithoutSpaceIsText(t *testing.T) {
	for _, text := range []string{
		"td:last-child", "td::text", "td:nth-child(2)::text", "a:not(b) c", "http://a.test:80/b", "12:30",
		"a::attr(href)",
	} {
		root, errs := parseText("k: {list: [" + text + ", " + text + "], one: " + text + ", pair: [a: b]}")
		list := root.Get("k").Get("list").Elements()
		if errs != nil || len(list) != 2 || list[0].Text != text || list[1].Text != text ||
			root.Get("k").Get("one").Text != text ||
			!root.Get("k").Get("pair").Items[0].Is(Mapping) {
			t.Errorf("%q is parsed as %+v (%v)", text, list, errs)
		}
	}
}

func TestEncodingsAndLineEndings(t *testing.T) {
	const clean = "# one\n# two\nä:\n  b: |\n    x\n    y\n  c: 'z' # three\n"
	utf16Bytes := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(clean)) {
		utf16Bytes = append(utf16Bytes, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "UTF-16": string(utf16Bytes),
		"no last break": strings.TrimSpace(clean),
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
	} {
		root, errs := parseText(text)
		b, c := root.Get("ä").Get("b"), root.Get("ä").Get("c")
		if errs != nil || b == nil || c == nil || b.Text != "x\ny\n" || c.Text != "z" || c.Pos.Line != 7 ||
			c.Pos.Col != 6 {
			t.Errorf("%s: b is %+v, c is %+v (%v)", name, b, c, errs)
		}
	}
}

func TestExplicitKeysOverrideMergeKeys(t *testing.T) {
	root, errs := parseText("a: &a {x: 1, y: 2}\nb:\n  <<: *a\n  y: 3\n")
	if b := root.Get("b"); errs != nil || len(b.Entries) != 2 || b.Get("x").Text != "1" || b.Get("y").Text != "3" {
		t.Errorf("b is %+v (%v)", b, errs)
	}
}

func TestPositionsInsideScalar(t *testing.T) {
	for text, expected := range map[string][2]int{
		"k: é + here": {1, 8}, "k: 'é + here'": {1, 9}, "k: >\n  a +\n    b + here\n": {3, 9},
	} {
		root, _ := parseText(text)
		n := root.Get("k")
		if at := n.PosAt(strings.Index(n.Text, "here")); [2]int{at.Line, at.Col} != expected {
			t.Errorf("%q: %d:%d, expected %v", text, at.Line, at.Col, expected)
		}
	}
}

// The suggested fix must be valid YAML.
func TestMisparsedLinesGetQuotedFix(t *testing.T) {
	for line, expected := range map[string]string{
		`k: @href`:                     `k: '@href'`,
		`k: a ? b : c`:                 `k: 'a ? b : c'`,
		`k: !ok`:                       `k: '!ok'`,
		`k: #id`:                       `k: '#id'`,
		`k: > p`:                       `k: '> p'`,
		`k: *.html`:                    `k: '*.html'`,
		`k: 'a' in tags`:               `k: "'a' in tags"`,
		`k: "\d+"`:                     `k: '\d+'`,
		`k: {each: $[*]}`:              `k: {each: '$[*]'}`,
		`k: {css: h1, h2, h3}`:         `k: {css: 'h1, h2, h3'}`,
		`k: {css: #id, type: int}`:     `k: {css: '#id', type: int}`,
		`k: {when: any(xs, # == 1)}`:   `k: {when: 'any(xs, # == 1)'}`,
		`k: {expr: max(a, b), re: x}`:  `k: {expr: 'max(a, b)', re: x}`,
		`k: {pairs: [::text, b]}`:      `k: {pairs: ['::text', b]}`,
		`k: [${a}/b, c]`:               `k: ['${a}/b', c]`,
		`k: {a: {b: ${c}}, d: [x[1]]}`: `k: {a: {b: '${c}'}, d: ['x[1]']}`,
	} {
		if _, errs := parseText(line + "\nnext: 1\n"); len(errs) != 1 || errs[0].Pos.Line != 1 ||
			errs[0].Fix != expected {
			t.Errorf("errors for %s:\n%v\nexpected one error with the fix %s", line, errs, expected)
		}
		if _, errs := parseText(expected); errs != nil {
			t.Errorf("the fix %s is rejected too: %v", expected, errs)
		}
	}
}

func TestInvalidInputIsRejected(t *testing.T) {
	var indented strings.Builder
	for i := range 100 {
		indented.WriteString(strings.Repeat(" ", i) + "a:\n")
	}
	for _, c := range []struct{ text, expected string }{
		{"", "is empty"},
		{"# nothing\n", "is empty"},
		{"a: 1\n---\nb: 2\n", "second YAML document"},
		{"a: 1\nb: caf\xe9\n", "2:1: this line is not UTF-8"},
		{"a: " + strings.Repeat("x", MaxBytes), "at most 1 MiB"},
		{"a: " + strings.Repeat("[", 100_000), "64 levels"},
		{strings.Repeat("- ", 100_000) + "a", "64 levels"},
		{strings.Repeat("- a: 1\n", 30_000), "20,000 keys"},
		{"a: 1\nb:\u00a02\n", "no-break space"},
		{"```yaml\na: 1\n```\n", "Markdown fence"},
		{indented.String(), "64 levels"},
		{"a: &a [*a]\n", "no anchor has that name"},
	} {
		if _, errs := parseText(c.text); len(errs) != 1 || !strings.Contains(errs.Error(), c.expected) {
			t.Errorf("errors for %.40q = %.200s, expected %q", c.text, errs.Error(), c.expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"a: [b, {c: 'd'}]\n", "a: &x\n  - >\n    b\nc: *x\n", "a: {b: ${c}, d #e}\n", "? a\n: !b \"\\d\"\n",
		"a: {b: c, d, 'e'}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if root, errs := parseText(text); root == nil && errs.Error() == "" {
			t.Error("Parse returned neither a tree nor an error")
		}
	})
}
