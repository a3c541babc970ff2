package gen_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestWellTypedSpecsCompile(t *testing.T) {
	dir := createSpecDirectory(t)
	var files []string
	for seed := *firstSeed; seed < *firstSeed+uint64(*specCount); seed++ {
		file := filepath.Join(dir, fmt.Sprintf("seed%d.yaml", seed))
		writeFile(t, file, []byte(newSpecGenerator(seed, 0).generateSpec()))
		files = append(files, file)
	}
	assertCompiles(t, dir, files)
}

// specGenerator generates random well-typed specs, with names and strings that are hard to represent in Go.
type specGenerator struct {
	*rand.Rand
	// variables holds the variables in scope by their type.
	variables map[string][]string
	// hasResponse is set where selectors can be used.
	hasResponse bool
	usedNames   map[string]bool
}

func newSpecGenerator(seed, stream uint64) *specGenerator {
	return &specGenerator{
		Rand: rand.New(rand.NewPCG(seed, stream)), variables: map[string][]string{}, usedNames: map[string]bool{},
	}
}

var (
	// identifiers are valid in expressions, and collide with names in generated code.
	identifiers = strings.Fields(`type func range map select go var s page args item items crawl dom opt fn jsonv value
		decimal time cmp slices strings len string int64 new error any carried row text n v next ctx spider2 hooks _ _x __
		a_b aB AB ab 价格 Ünï ß cssH1 plan start rules pipeline ItemType MarshalJSON Definition init main options list
		at err Params Map params p images markdown replay number match`)
	unusualNames = []string{
		"2nd-line", "a b", "a.b", `"q"`, "`", "%d", "*/", "//", "\n", "💥", "-", ",",
		"a,omitempty", `\`, "\u202e", "ǅ", "١",
	}
	unusualStrings = []string{
		"", " ", `"`, "`", `\`, "*/", "\n", "%s", "é", "\u2028", "\ufeff", "'", "${", "}", "x\ty",
		"// +build x", "1.10",
	}
	typeNames = []string{
		"string", "int", "float", "decimal", "bool", "date", "datetime", "json", "list of string", "list of int",
	}
)

// expressionPatterns holds, for each type, expressions in which <type> is a placeholder for a subexpression.
// A pattern with a leading @ needs a response.
var expressionPatterns = map[string][]string{
	"string": {
		`@css("h1")`, `@xpath(".//a/@href")`, "@re(`\\d+`)", `@header(<string>)`, `@url`, `@response.url`, `@body`,
		`@css("li")[<int>]`, `@first(css("li"))`, `@css(<string>, "b")`, `@(css("ul") | css("li") | join(<string>))`,
		`@table("table")[0][<string>]`, `@last(map(css("li"), css(#, "b")))`,
		`@find(css("li"), # contains <string>)`, `@cookie("a")`, `@string(css("a") ?? css("b"))`, `@link("next")`,
		`<string> + <string>`, `upper(<string>)`, `trim(<string>, <string>)`, `trim(<string>)`,
		`replace(<string>, <string>, <string>)`, `string(<any>)`, `join(<list of string>, <string>)`,
		`join(<list of int>)`, `first(<list of string>)`, `(<string> + "")[<int>:]`, `<string>[<int>]`,
		`pad(<int>, <int>)`, `sha1(<string>)`, `toJSON(<any>)`, `strftime(<date>, "%Y")`, `absURL(<string>)`,
		"reReplace(<string>, `a(b)`, `\\1`)", `re(<string>, <string> + "a")`,
		`{a: <string>, b: <string>}[<string>] ?? ""`, `reverse("a" + <string>)`, `fromBase64(toBase64(<string>))`,
		`queryParam(<string>, "q")`, `Shout(<string>)`, `Checked(<string>)`, `Perhaps(<string>)`, `string(<json>.a)`,
		`segment(<int>)`, `string(<datetime> - <date>)`, `(let v = <string>; v + v)`,
	},
	"int": {
		`@len(css("li"))`, `@status`, `@page_number`, `@int(css("b"))`, `@int(xpath("count(.//a)"))`,
		`@Nodes(css("li"))`, `@Size(css("ul"))`, `<int> + <int>`, `<int> * <int>`, `<int> % (1 + <int>)`, `-<int>`,
		`len(<list of string>)`, `len(<json>)`, `int(<string>)`, `int(<float>)`, `int(<json>)`, `ceil(<decimal>)`,
		`floor(<float>)`, `sum(<list of int>)`, `max(<int>, <int>)`, `min(<list of int>)`, `abs(<int>)`,
		`count(<list of int>, # > <int>)`, `<list of int>[<int>]`, `indexOf(<string>, <string>)`, `round(<int>, -1)`,
		`Twice(<int>)`, `len(groupBy(<list of string>, len(#)))`, `Counts(<list of int>)["a"]`,
		`len(days(<date>, <date>))`, `MaybeInt(<int>)`,
	},
	"float": {
		`<int> / (1 + <int>)`, `float(2) * float(3)`, `<float> + <float>`, `<float> * 1.5`, `2 - <float>`,
		`-<float>`, `float(<string>)`, `float(<decimal>)`, `<int> ** 2`, `round(<float>, 2)`, `abs(<float>)`,
		`sum(map(<list of int>, # / 2))`, `float(<json>)`, `duration("1h") * <int> / duration("1m")`,
	},
	"decimal": {
		`<decimal> * 1.15`, `<decimal> + <int>`, `<decimal> / (<decimal> + 1)`, `-<decimal>`, `decimal(<string>)`,
		`decimal(<float>)`, `round(<decimal>)`, `decimal(<json> * 2)`, `max(<decimal>, 0.5, <int>)`,
		`sum(<list of string>, decimal(#))`, `@decimal(css(".price"))`,
	},
	"bool": {
		`@exists(css("a"))`, `@"x" in css("li")`, `@any(css("li"), # == <string>)`, `@css("h1") == nil`,
		`@exists(jsonld("Product"))`, `<any> == nil`, `<string> == <string>`, `<int> != <float>`,
		`<decimal> == <int>`, `<date> < <datetime>`, `<date> >= "2024-01-01"`, `<json> == <string>`,
		`<json> > <int>`, `<json> < <json>`, `<list of int> == <list of int>`, `<datetime> == <datetime>`,
		`<bool> && <bool>`, `<bool> || <json>`, `not <bool>`, `<string> contains <string>`, `<string> matches "^a"`,
		`<int> in <list of int>`, `<int> in 1..<int>`, `<string> in <json>`, `<decimal> in [1, 2.5]`,
		`<string> not in {a: 1}`, `all(<list of string>, len(#) > <int>)`, `exists(<json>)`, `exists(<list of int>)`,
		`<string> < <string>`, `<json> == <json>`, `nil == nil`, `<string> in []`,
		`(nil ?? <json>) == {a: [1, nil]}`,
	},
	"date": {
		`today()`, `date(<string> + " ")`, `date(<datetime>)`, `addDays(<date>, <int>)`, `addMonths(<date>, 1)`,
		`date(<int>, "unix")`, `max(<date>, <date>)`,
	},
	"datetime": {
		`now()`, `datetime(<string> + " ", ["%Y", "%d.%m.%Y"])`, `<datetime> + duration("1h")`,
		`<date> - duration(<int>)`, `addDays(<datetime>, 1)`, `datetime(<json>)`,
	},
	"json": {
		`@(css("script") | json("$.a"))`, `@first(jsonld("Product"))`, `fromJSON(<string>)`,
		`@first(json(body, "$.a[*]") ?? json(body, "$.b"))`, `<json>.a`, `<json>[<int>]`, `<json>[<json>]`,
		`<json>[1:]`, `first(json(<string> + "", "$..a"))`, `json(<json>, "$.a")`, `<json> + <json>`,
		`{a: <any>, b: nil}`, `first([<json>, <any>])`, `Loose(<json>)`,
	},
	"list of string": {
		`@map(css("li"), lower(#))`, `@uniq(css("li"))`, `@uniq(<bool> ? css("a") : css("b"))`,
		`@uniq(css("a") ?? css("b"))`, "@reAll(`\\w+`)", `split(<string>, <string>)`,
		`[<string> + "", <string> + ""]`, `sort(<list of string>, "desc")`,
		`filter(<list of string>, # != <string>)`, `map(<list of int>, string(#))`,
		`concat(<list of string>, [], <list of string>)`, `keys(<json>)`, `sortBy(<list of string>, len(#))`,
		`flatten(map(<list of string>, split(#, ",")))`, `<list of string>[:<int>]`, `reSplit(<string>, ",")`,
	},
	"list of int": {
		`<int>..<int>`, `[<int>, <int>]`, `map(<list of string>, len(#))`, `reverse(<list of int>)`,
		`uniq(<list of int>)`, `Lengths(<list of string>)`, `values({a: 1, b: 2})`,
	},
}

const hooksSource = `package hooks

import (
	"context"

	"github.com/PuerkitoBio/goquery"

	"github.com/spidergen/spidergen/runtime/dom"
)

func Shout(s string) string                                 { return s + "!" }
func Checked(_ context.Context, s string) (string, error)   { return s, nil }
func Perhaps(s *string) (*string, error)                    { return s, nil }
func Twice(n int) (int, error)                              { return 2 * n, nil }
func MaybeInt(n *int) *int                                  { return n }
func Lengths(texts []string) ([]int, error)                 { return make([]int, len(texts)), nil }
func Counts([]int) (map[string]int64, error)                { return nil, nil }
func Loose(v any) (map[string]any, error)                   { return map[string]any{"v": v}, nil }
func Nodes(nodes []dom.Node) int                            { return len(nodes) }
func Size(s *goquery.Selection) int64                       { return int64(s.Length()) }
func Open()                                                 {}
`

func (g *specGenerator) choose[T any](choices []T) T { return choices[g.IntN(len(choices))] }

func (g *specGenerator) generateLiteral(typ string) string {
	switch typ {
	case "string":
		return strconv.Quote(g.choose(unusualStrings))
	case "int":
		return g.choose([]string{"1", "7", "(-3)", "9007199254740993"})
	case "bool":
		return g.choose([]string{"true", "false"})
	}
	return map[string]string{
		"float": "float(1.5)", "decimal": "decimal(2.50)", "date": `date("2024-03-09")`,
		"datetime": "now()", "json": `fromJSON("1")`, "list of string": `["a", "b"]`, "list of int": "[1, 2]",
	}[typ]
}

func (g *specGenerator) generateExpression(typ string, depth int) string {
	if typ == "any" {
		typ = g.choose(typeNames)
	}
	switch choice := g.IntN(10); {
	case (depth == 0 || choice == 0) && len(g.variables[typ]) > 0 && g.IntN(3) > 0:
		return g.choose(g.variables[typ])
	case depth == 0 || choice == 0:
		return g.generateLiteral(typ)
	case choice == 1:
		return fmt.Sprintf(
			"(%s ? %s : %s)",
			g.generateExpression("bool", depth-1),
			g.generateExpression(typ, depth-1),
			g.choose([]string{"nil", g.generateExpression(typ, depth-1)}),
		)
	case choice == 2:
		return fmt.Sprintf("(%s ?? %s)", g.generateExpression(typ, depth-1), g.generateExpression(typ, depth-1))
	}
	pattern, needsResponse := strings.CutPrefix(g.choose(expressionPatterns[typ]), "@")
	if needsResponse && !g.hasResponse {
		return g.generateExpression(typ, depth)
	}
	for _, part := range append([]string{"any"}, typeNames...) {
		for range strings.Count(pattern, "<"+part+">") {
			pattern = strings.Replace(pattern, "<"+part+">", "\x00"+part+"\x00", 1)
		}
	}
	pieces := strings.Split(pattern, "\x00")
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = g.generateExpression(pieces[i], depth-1)
	}
	return "(" + strings.Join(pieces, "") + ")"
}

func (g *specGenerator) generateTemplate(typ string) string {
	return strconv.Quote("${" + g.generateExpression(typ, 3) + "}")
}

func (g *specGenerator) generateText() string {
	return strconv.Quote(
		strings.ReplaceAll(g.choose(unusualStrings), "${", "$${") + "-${" +
			g.generateExpression(g.choose(typeNames[:8]), 2) + "}",
	)
}

// generateName returns a name that the spec has not used yet.
func (g *specGenerator) generateName(choices ...[]string) string {
	name := g.choose(g.choose(choices))
	for g.usedNames[name] {
		name += "_"
	}
	g.usedNames[name] = true
	return name
}

// generateValues returns a mapping of named values, each of which may read the previous ones.
func (g *specGenerator) generateValues(count int, names ...[]string) string {
	var entries []string
	for range count {
		name, typ := g.generateName(names...), g.choose(typeNames)
		value := fmt.Sprintf("{expr: %s, type: %s}", g.generateTemplate(typ), typ)
		switch choice := g.IntN(8); {
		case choice == 0 && g.hasResponse:
			value = fmt.Sprintf("{css: li, remove: sup, re: '\\d+', type: %s}", typ)
		case choice == 1 && g.hasResponse:
			value = fmt.Sprintf("{css: script, json: '$.a[*]', type: %s}", typ)
		case choice == 3 && g.hasResponse && typ == "list of string":
			value = fmt.Sprintf(
				"{css: li, expr: %q, type: %s}",
				g.choose([]string{"it[1:]", "fromJSON(it).a", "upper(it[:2])"}),
				typ,
			)
		case choice == 2 && typ == "int":
			value = fmt.Sprintf("{expr: %s, type: int, default: 0}", g.generateTemplate(typ))
		}
		entries = append(entries, fmt.Sprintf("%q: %s", name, value))
		baseName := strings.TrimRight(name, "_")
		if baseName == "" || slices.Contains(identifiers, baseName) {
			g.variables[typ] = append(g.variables[typ], name)
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// runInScope calls generate, and then discards the variables that it declared.
func (g *specGenerator) runInScope(generate func() string) string {
	outer := g.variables
	g.variables = map[string][]string{}
	for typ, names := range outer {
		g.variables[typ] = append([]string{}, names...)
	}
	defer func() { g.variables = outer }()
	return generate()
}

func (g *specGenerator) generateSpec() string {
	var text strings.Builder
	addLine := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	param := g.generateName(identifiers)
	first, second := g.generateName(identifiers, unusualNames), g.generateName(identifiers, unusualNames)
	item := g.generateName(identifiers, unusualNames)
	carried, counter := g.generateName(identifiers), g.generateName(identifiers)

	addLine("description: %q\nhooks: ./hooks", g.choose(unusualStrings))
	addLine(
		"params: {%s: {default: %s, description: %q}}",
		param,
		g.choose([]string{"a", "null", "'0'"}),
		g.choose(unusualStrings),
	)
	g.variables["string"] = []string{"string(" + param + ")"}
	addLine("let: %s", g.generateValues(3, identifiers))
	addLine("start: %s", g.runInScope(func() string {
		each := g.generateTemplate("list of int")
		g.variables["int"] = append(g.variables["int"], counter)
		return fmt.Sprintf(
			"{for: {%s: %s}, url: %q, query: {q: %s}}",
			counter,
			each,
			"http://127.0.0.1/${"+g.generateExpression("string", 2)+"}",
			g.generateText(),
		)
	}))
	addLine(
		"settings: {download_delay: %s}\noutputs: {to: %s, format: csv}",
		g.generateTemplate("float"),
		g.generateText(),
	)
	addLine(
		"pipelines: [{drop: %s, when: %s}, {set: {late: %s}}, {dedupe: late}]",
		g.generateTemplate("bool"),
		g.generateTemplate("bool"),
		g.generateTemplate("any"),
	)

	g.hasResponse = true
	addLine("items:\n  %q: %s", item, g.runInScope(func() string {
		fields := strings.TrimSuffix(g.generateValues(6, identifiers, unusualNames), "}")
		nested := g.runInScope(func() string { return g.generateValues(2, identifiers, unusualNames) })
		return fmt.Sprintf(
			"%s, late: {}, own: %s, rows: {each: tr, fields: %s}, one: {fields: {a: %s}}, facts: {each: tr, pairs: [th, %s]}}",
			fields,
			g.generateTemplate("any"),
			nested,
			g.generateTemplate("any"),
			g.generateTemplate("any"),
		)
	}))
	addLine("pages:\n  %q:", first)
	addLine("%s", g.runInScope(func() string {
		return fmt.Sprintf(
			"    let: %s\n    assert: %s\n    emit: [%q, {item: %[3]q, each: li, when: %s}]\n",
			g.generateValues(3, identifiers),
			g.generateTemplate("bool"),
			item,
			strconv.Quote("one.a != nil || "+g.generateExpression("bool", 2)),
		) +
			fmt.Sprintf(
				"    follow: {each: %s, url: %s, page: %q, with: {%s: %s}, body: {json: {a: [%s, 1.0], %s: 1}}, headers: {X: %s}}\n",
				g.generateTemplate("list of string"),
				g.generateText(),
				second,
				carried,
				g.generateTemplate("any"),
				g.generateTemplate("any"),
				g.generateText(),
				g.generateTemplate("list of int"),
			) +
			fmt.Sprintf(
				"    paginate: {query: {p: %s, n: '${page_number}'}, while: %s, pages: %s}",
				g.generateTemplate("int"),
				g.generateTemplate("bool"),
				g.generateTemplate("int"),
			)
	}))
	addLine(
		"  %q: {save: %s, follow: {links: a, process_value: %s, with: [%s]}}",
		second,
		g.generateText(),
		g.generateTemplate("string"),
		carried,
	)
	return text.String()
}
