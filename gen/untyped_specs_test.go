package gen_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// These specs combine operands regardless of their types, to cover what expressionPatterns does not.

var (
	operands = strings.Fields(`nil 0 2 -1 1.5 "a" "" "%Y" "2025-01-31" true [] [1,2] ["a"] [nil] [[]] [[1]] {}
		({a:1}) ({a:nil}) 1..2 it url status body rate day unset css("a") xpath("count(a)")
		json("$.a") json("$.a[*]") fromJSON(url) re("a") reAll("a") table("table") first(css("a"))
		int(url) float(1) float(url) decimal(url) today() now() date(url) duration("1h")
		rows row facts nodes`)
	operators = strings.Fields(`+ - * / % ** == != < >= && || ?? .. in contains matches`)
	functions = append(expr.FunctionNames(),
		"Shout", "Perhaps", "Twice", "MaybeInt", "Lengths", "Counts", "Loose", "Nodes", "Size")
	extraKeys = []string{
		"", "", "", ", type: list", ", type: json", ", type: string", ", type: list of int", ", type: date",
		", type: html", ", default: 1", ", type: float",
	}
)

func (g *specGenerator) generateUntypedExpression(depth int) string {
	operand := func() string { return g.generateUntypedExpression(depth - 1) }
	switch choice := g.IntN(14); {
	case depth == 0 || choice < 2:
		return "(" + g.choose(operands) + ")"
	case choice < 5:
		return "(" + operand() + " " + g.choose(operators) + " " + operand() + ")"
	case choice == 5:
		return "(" + g.choose([]string{"true", "status > 1"}) + " ? " + operand() + " : " + operand() + ")"
	case choice == 6:
		return operand() + g.choose([]string{".a", "[0]", "[1:]", "[" + operand() + "]", "[:" + operand() + "]"})
	case choice == 7:
		return g.choose([]string{
			"(-" + operand() + ")",
			"(!" + operand() + ")",
			"[" + operand() + ", " + operand() + "]",
			"({a: " + operand() + "})",
		})
	case choice == 8:
		function := g.choose(strings.Fields("map filter find sortBy groupBy sum count"))
		return function + "(" + operand() + ", " + g.choose([]string{"#", ".a", "# == " + operand(), "[#]", operand()}) + ")"
	}
	return g.choose(functions) + "(" + operand() +
		g.choose([]string{"", "", ", " + operand(), ", " + operand() + ", " + operand()}) + ")"
}

func buildUntypedSpec(values []string) []byte {
	var fields, lets, carried strings.Builder
	for i, value := range values {
		fmt.Fprintf(&fields, "    f%d: {css: a, expr: %s}\n    g%[1]d: ${v%[1]d}\n", i, value)
		fmt.Fprintf(&lets, "      v%d: {json: $.a, expr: %s}\n", i, value)
		fmt.Fprintf(&carried, ", v%d", i)
	}
	return fmt.Appendf(nil, `hooks: ./hooks
params: {rate: 1.10, day: 2025-01-31, unset: null}
start: http://127.0.0.1/
items:
  I:
%spages:
  p:
    let:
      rows: {each: li, fields: {a: b}}
      row: {css: li, fields: {a: {css: b, type: int}}}
      facts: {each: tr, pairs: [th, td]}
      nodes: ${css("a")}
%s    emit: I
    follow: {links: a, page: q, with: [url%s]}
  q: {}
`, &fields, &lets, &carried)
}

func TestAcceptedUntypedSpecsCompile(t *testing.T) {
	dir := createSpecDirectory(t)
	g := newSpecGenerator(*firstSeed, 1)
	var files []string
	for n := range max(1, *specCount/5) {
		file := filepath.Join(dir, fmt.Sprintf("untyped%d.yaml", n))
		var accepted []string
		for len(accepted) < 150 {
			value := "'" + g.generateUntypedExpression(1+g.IntN(2)) + "'" + g.choose(extraKeys)
			if _, err := spec.Parse(file, buildUntypedSpec([]string{value})); err == nil {
				accepted = append(accepted, value)
			}
		}
		writeFile(t, file, buildUntypedSpec(accepted))
		files = append(files, file)
	}
	assertCompiles(t, dir, files)
}
