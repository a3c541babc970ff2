package jsonv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestComplianceSuite(t *testing.T) {
	directory := os.Getenv("SPIDERGEN_TEST_DATA")
	if directory == "" {
		t.Skip("SPIDERGEN_TEST_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(directory, "cts.json"))
	if err != nil {
		t.Fatal(err)
	}
	cases := mustParse(t, string(data)).Get("tests").Elements()
	for _, c := range cases {
		path, err := CompilePath(c.Get("selector").String())
		if invalid := c.Get("invalid_selector").Truthy(); invalid || err != nil {
			if invalid != (err != nil) {
				t.Errorf("%v: %v", c.Get("name"), err)
			}
			continue
		}
		actual := Array(path.Nodes(c.Get("document"))...)
		isResult := func(expected Value) bool { return Equal(actual, expected) }
		if !isResult(c.Get("result")) && !slices.ContainsFunc(c.Get("results").Elements(), isResult) {
			t.Errorf("%v: got %v", c.Get("name"), actual)
		}
	}
	t.Log(len(cases), "cases")
}

const shopJSON = `{"skip":[{"x":[1]}],"n":2,"z":{"b":1,"a":2},"rows":[[1,2]],"none":null,
	"list":[{"id":9007199254740992,"tags":["a",null]},{"id":9007199254740993,"name":"Bo","n":2},null]}`

func TestAllAndStream(t *testing.T) {
	for _, c := range []struct {
		path, expected string
		streams        bool
	}{
		{"$.z.*", `[1,2]`, true},
		{"$.z", `[{"b":1,"a":2}]`, true},
		{"$.n", `[2]`, true},
		{"$.n[*]", `[]`, true},
		{"$.none", `[]`, true},
		{"$.rows.absent", `[]`, true},
		{"$.rows", `[[1,2]]`, true},
		{"$.rows[*]", `[[1,2]]`, true},
		{"$.list[*].tags", `["a"]`, true},
		{"$.*[0]", `[{"x":[1]},[1,2],{"id":9007199254740992,"tags":["a",null]}]`, true},
		{"$.list[?@.id == 9007199254740993].id", `[9007199254740993]`, true},
		{"$.list[?!@.name && (length(@.tags) >= 2 || !(@.id))].id", `[9007199254740992]`, true},
		{"$.list[?match(@.name, 'B.') && !search(@.name, 'x') && count(@.*) == 3 && value(@..n) < 3].name",
			`["Bo"]`, true},
		{"$.list[?@.n == $.n].name", `["Bo"]`, false},
		{"$.list[::-1].id", `[9007199254740993,9007199254740992]`, false},
		{"$..x", `[1]`, false},
	} {
		path := MustPath(c.path)
		actual := Array(path.All(mustParse(t, shopJSON))...).String()
		if actual != c.expected || path.CanStream() != c.streams {
			t.Errorf("%s: got %s, streamable %v", c.path, actual, path.CanStream())
		}
		if c.streams {
			actual := collectRecords(path.Stream(strings.NewReader(byteOrderMark + shopJSON)))
			if "["+strings.Join(actual, ",")+"]" != c.expected {
				t.Errorf("%s streamed: got %s", c.path, actual)
			}
		}
	}
}

func TestFunctionCallsAreReadFromSourceText(t *testing.T) {
	document := mustParse(t, `[{"id":1,"s":"f(a, 'b')","length(":[1,2]}, {"id":2,"s":"x\u0001\""},
	{"id":9007199254740993,"s":"abc","list":[{"t":"a"},{"t":"b"}]}]`)
	for filter, expected := range map[string]string{
		`@.s == "f(a, 'b')" && length(@.s) == 9`:                `[1]`,
		`search(@.s, 'a, \'b\'[)]')`:                            `[1]`,
		`length(@['length(']) == 2`:                             `[1]`,
		`match(@.s, "x\u0001\"")`:                               `[2]`,
		`(length(@.s) == 3) && !(match(@.s, 'a.*'))`:            `[2]`,
		`count(@['id','s']) < length( @.s ) && count(@.*) == 3`: `[1,9007199254740993]`,
		`count(@.list[?!match(@.t, 'a')]) == length('x')`:       `[9007199254740993]`,
		`@.list[?search(@.t, 'b')] && length(value(@..s)) == 3`: `[9007199254740993]`,
		`value(@.id) == 9007199254740992`:                       `[]`,
		`value(@.id) > 9007199254740992`:                        `[9007199254740993]`,
		`length(@.s) > count($[*])`:                             `[1]`,
	} {
		if actual := Array(MustPath("$[?" + filter + "].id").Nodes(document)...).String(); actual != expected {
			t.Errorf("%s: got %s, expected %s", filter, actual, expected)
		}
	}
	for _, source := range []string{"$[?length(@,) == 1]", "$[?length(*, @) == 1]", "$[?!match @.a, 'b')]"} {
		if _, err := CompilePath(source); err == nil {
			t.Errorf("%s: expected an error", source)
		}
	}
}

func TestFirst(t *testing.T) {
	if actual := MustPath("$.*").First(mustParse(t, `[null,[1],2]`)); actual.String() != "[1]" {
		t.Error(actual)
	}
	if !MustPath("$.a[0]").IsSingular() || MustPath("$..a").IsSingular() || MustPath("$['a','b']").IsSingular() {
		t.Error("IsSingular: expected true only for $.a[0]")
	}
}

func TestPathErrorsSuggestFix(t *testing.T) {
	for source, expected := range map[string]string{
		"$.a-b.c":             "write $['a-b'].c",
		"$..@type":            "write $..['@type']",
		"$.in stock":          "write $['in stock']",
		"$.items.0.name":      "write $.items[0].name",
		"$.a.[0]":             "write $.a[0]",
		"$[?(@.x-y = 'a')]":   "write $[?(@['x-y'] == 'a')]",
		"$[?(@.a =~ /x/)]":    "search(",
		"$.a[(@.length - 1)]": "[-1]",
	} {
		if _, err := CompilePath(source); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{
		"$.list[?@.id > 1 && match(@.name, 'B.')].tags", "$..[1:2,'a']", "$.*[?count(@.*) == length($.z)]",
	} {
		f.Add(seed)
	}
	document := mustParse(f, shopJSON)
	f.Fuzz(func(t *testing.T, source string) {
		path, err := CompilePath(source)
		if err != nil || len(source) > 80 {
			return
		}
		expected := Array(path.All(document)...).String()
		if path.CanStream() {
			actual := "[" + strings.Join(collectRecords(path.Stream(strings.NewReader(shopJSON))), ",") + "]"
			if actual != expected {
				t.Errorf("%s: streamed %s, expected %s", source, actual, expected)
			}
		}
	})
}
