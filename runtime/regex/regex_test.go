package regex

import (
	"errors"
	"slices"
	"strings"
	"testing"

	_ "github.com/spidergen/spidergen/runtime/regex/backtrack"
	"github.com/spidergen/spidergen/runtime/regex/internal/engine"
)

// The expected results are those of Python 3.11's re module.
func TestFindAll(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		expected      []string
	}{
		{`(\d+) available`, "22 available, ٣ available", []string{"22", "٣"}},
		{`(?<=No\. )\w+`, "No. Ö7", []string{"Ö7"}},
		{`(?a)\w+`, "Öl7", []string{"l7"}},
		{`\bk\w*`, "ök kö", []string{"kö"}},
		{`a\sb`, "a\u00a0b", []string{"a\u00a0b"}},
		{`(?i)[^\W\d_]+`, "Ναι_7x", []string{"Ναι", "x"}},
		{`\d$`, "1\n2\n", []string{"2"}},
		{`\d\Z`, "1\n2\n", []string{}},
		{`(?m)^\d$`, "1\n2\n", []string{"1", "2"}},
		{`(?P<q>['"])x(?P=q)`, `'x" "x"`, []string{`"`}},
		{`(?P<a>x)(y)\2`, "xyy", []string{"x"}},
		{`a{,2}b`, "aaab", []string{"aab"}},
		{`{"a":\d}|x{}`, `{"a":1}x{}`, []string{`{"a":1}`, "x{}"}},
		{`[]a-]+|[[:alpha:]]`, "]a- :]", []string{"]a-", ":]"}},
		{"(?x) a \\  b # note\n [ ]c", "a b c", []string{"a b c"}},
		{`(?s:.)(?i:b).`, "\nB\n\nBc", []string{"\nBc"}},
		{`\x41\u00e9\101\0`, "AéA\x00", []string{"AéA\x00"}},
		{`a++a|(?>b+)c`, "aa bbc", []string{"bbc"}},
		{`(?:(<))?a(?(1)>|;)`, "<a> <a", []string{"<"}},
		{`a*`, "baac", []string{"", "aa", "", ""}},
		{`|a`, "a", []string{"", "a", ""}},
		{`x{1500}`, strings.Repeat("x", 1500), []string{strings.Repeat("x", 1500)}},
	} {
		re := Must(c.pattern)
		got, err := re.FindAll(c.text)
		if err != nil || !slices.Equal(got, c.expected) {
			t.Errorf("%s on %q: got %q, %v", c.pattern, c.text, got, err)
		}
		first, _ := re.Find(c.text)
		matched, _ := re.Match(c.text)
		if matched != (len(c.expected) > 0) || matched && (first == nil || *first != c.expected[0]) {
			t.Errorf("%s on %q: Match and Find disagree with FindAll", c.pattern, c.text)
		}
	}
}

func TestReplaceAndSplit(t *testing.T) {
	for _, c := range [][4]string{
		{`(?P<d>\d+)/(\d+)`, `\2-\g<d>\g<1>0\n$1\.`, "9/3!", "3-990\n$1\\.!"},
		{`x*`, `-`, "abxd", "-a-b--d-"},
		{`(a)|b`, `[\1\g<0>]`, "ab", "[aa][b]"},
	} {
		if got, err := Must(c[0]).Replace(c[2], c[1]); err != nil || got != c[3] {
			t.Errorf("%s: got %q, %v", c[0], got, err)
		}
	}
	for _, replacement := range []string{`\2`, `\g<x>`, `\g<`, `\d`, `\`} {
		if Must(`(a)`).CheckReplacement(replacement) == nil {
			t.Errorf("accepted %s", replacement)
		}
	}
	if got, _ := Must(`\s*([,;])\s*`).Split("a , b;"); !slices.Equal(got, []string{"a", ",", "b", ";", ""}) {
		t.Errorf("got %q", got)
	}
}

func TestErrors(t *testing.T) {
	for pattern, expected := range map[string]string{
		`(a`:                      `\(`,
		`a)`:                      `\)`,
		`[a`:                      `\[`,
		`*a`:                      "nothing to repeat",
		`a**`:                     "nothing to repeat",
		`^*`:                      "nothing to repeat",
		`a{3,2}`:                  "backwards",
		`[z-a]`:                   "range",
		`[\w-.]`:                  "hyphen",
		`\1`:                      "no group",
		`(a\1)`:                   "no group",
		`\h`:                      "not an escape",
		`(?<n>a)`:                 "(?P<name>",
		`\p{L}`:                   `[^\W\d_]`,
		`a(?i)`:                   "very start",
		`(?P<n>a)(?P<n>b)`:        "new name",
		`\x4`:                     "hex",
		strings.Repeat("(", 5000): "nested",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.20s: %v", pattern, err)
		}
	}
}

func TestCatastrophicBacktracking(t *testing.T) {
	text := strings.Repeat("a", 60) + "!"
	if matched, err := Must(`^(a+)+$`).Match(text); matched || err != nil {
		t.Errorf("the linear engine gave %v, %v", matched, err)
	}
	if _, err := Must(`^(a|aa)+\1(?=b)`).Match(text); err == nil || strings.Contains(err.Error(), text) {
		t.Errorf("the backtracking engine gave %v", err)
	}
}

func FuzzEnginesAgree(f *testing.F) {
	f.Add(`(?P<a>\w+)\b[^\W\d]{,3}$`, "ab cd\n")
	f.Add(`(?sm)^(a|b.)*?\Z`, "ab\nb")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := Compile(pattern)
		if err != nil || len(text) > 16 || !re.canUseLinear(text) {
			return
		}
		linear, _ := re.findFirstMatch(text)
		re.linear = nil
		re.backtracker = engine.NewBacktracker(re.backtrackingSource, re.groupCount)
		if backtracked, err := re.findFirstMatch(text); err == nil && !slices.Equal(linear, backtracked) {
			t.Errorf("%q on %q: linear %v, backtracking %v", pattern, text, linear, backtracked)
		}
	})
}

// Without package backtrack, a pattern either fails to compile or works on every text.
func TestWithoutBacktrackingEngine(t *testing.T) {
	linked := engine.NewBacktracker
	t.Cleanup(func() { engine.NewBacktracker = linked })
	engine.NewBacktracker = nil

	for _, pattern := range []string{
		`a(?=b)`, `(?<!a)b`, `(a)\1`, `(?>a)`, `a++`, `(a)?(?(1)b|c)`, `(a*)+b`, `a{1500}`, `a$`, `\ba`, `a\B`, `a*`,
		``,
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), `runtime/regex/backtrack"`) {
			t.Errorf("Compile(%q) returned error %v, expected one that names the import", pattern, err)
		}
	}
	for _, pattern := range []string{`(\d+) é`, `(?m)^\w+ é$`, `é\n\Z`, `(?i)É`} {
		re, text := Must(pattern), "12 é\n"
		matched, matchErr := re.Match(text)
		first, findErr := re.Find(text)
		all, findAllErr := re.FindAll(text)
		parts, splitErr := re.Split(text)
		replaced, replaceErr := re.Replace(text, "x")
		err := errors.Join(matchErr, findErr, findAllErr, splitErr, replaceErr)
		if err != nil || !matched || first == nil || len(all) != 1 || len(parts) < 2 || replaced == text {
			t.Errorf("%s: got %v, %v, %q, %q, %q, %v; expected one match", pattern, matched, first, all, parts,
				replaced, err)
		}
	}
}
