package expr

import (
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/spec/source"
)

// newTestScope returns the scope of a page, with one variable of each commonly used type.
func newTestScope() Scope {
	scope := Scope{Env: &Env{Errors: &source.Errors{}}}.WithResponse(&Document{})
	for _, v := range []*Var{
		{Name: "name", Type: stringType},
		{Name: "nickname", Type: stringType.AsOptional()},
		{Name: "n", Type: intType},
		{Name: "stock", Type: intType.AsOptional()},
		{Name: "weight", Type: Of(Float)},
		{Name: "price", Type: Of(Decimal)},
		{Name: "day", Type: Of(Date)},
		{Name: "tags", Type: ListOf(stringType)},
		{Name: "data", Type: jsonType},
		{Name: "host", Type: stringType, Storage: Global},
		{Name: "token", Type: stringType, Storage: Global, Secret: true},
	} {
		scope = scope.With(v.Name, RefVar(v))
	}
	return scope
}

// newScalar returns text as the only line of a file.
func newScalar(text string) *source.Node {
	pos := source.Pos{File: &source.File{Path: "input", Lines: []string{text}}, Line: 1, Col: 1}
	return &source.Node{Kind: source.Scalar, Plain: true, Pos: pos, Text: text}
}

// formatTerm formats t approximately as Go, without the types.
func formatTerm(t *Term) string {
	if t == nil {
		return "nil"
	}
	args := make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i] = formatTerm(arg)
	}
	switch t.Op {
	case OpLiteral:
		if t.Type.Kind == String {
			return strconv.Quote(t.Name)
		}
	case OpVar:
		return t.Var.Name
	case OpPage:
		return "page"
	case OpShared:
		return args[0]
	case OpOperator:
		return strings.Join(args, " "+t.Name+" ")
	case OpFunc:
		return path.Base(t.Pkg) + "." + t.Name + "(" + strings.Join(args, ", ") + ")"
	case OpMethod:
		return args[0] + "." + t.Name + "(" + strings.Join(args[1:], ", ") + ")"
	case OpLambda:
		return "func { " + args[0] + " }"
	}
	return t.Name
}

func TestExpressionTypes(t *testing.T) {
	for _, test := range []struct {
		expression, typ   string
		optional, mayFail bool
	}{
		{expression: `upper(name)`, typ: "string"},
		{expression: `upper(nickname)`, typ: "string", optional: true},
		{expression: `nickname ?? name`, typ: "string"},
		{expression: `n + 1`, typ: "int", optional: true, mayFail: true},
		{expression: `n / 2`, typ: "float", optional: true, mayFail: true},
		{expression: `weight * 1.5`, typ: "float"},
		{expression: `price * n`, typ: "decimal"},
		{expression: `stock == 1`, typ: "bool"},
		{expression: `stock > 1`, typ: "bool", optional: true},
		{expression: `n > 1 ? name : nil`, typ: "string", optional: true},
		{expression: `day < "2025-01-31"`, typ: "bool"},
		{expression: `day - day`, typ: "duration"},
		{expression: `tags[0]`, typ: "string", optional: true},
		{expression: `map(tags, len(#))`, typ: "list of int"},
		{expression: `groupBy(tags, lower(#))`, typ: "map of list of string"},
		{expression: `[1, "a"]`, typ: "list of json"},
		{expression: `data.a[0].b`, typ: "json"},
		{expression: `css("a")`, typ: "selection"},
		{expression: `int(css("a"))`, typ: "int", optional: true, mayFail: true},
	} {
		scope := newTestScope()
		term := scope.CheckExpression(newScalar(test.expression))
		if err := scope.Errors.Err(); err != nil {
			t.Error(err)
		} else if term.Type.String() != test.typ || term.Type.Optional != test.optional ||
			term.MayFail != test.mayFail {
			t.Errorf("type = %s, optional = %t, mayFail = %t; expected %+v",
				term.Type, term.Type.Optional, term.MayFail, test)
		}
	}
}

func TestExpressionLowering(t *testing.T) {
	for _, test := range []struct{ expression, expected string }{
		{`upper(name)`, `fn.Upper(name)`},
		{`upper(nickname)`, `opt.Map(nickname, func { fn.Upper(text) })`},
		{`nickname ?? "none"`, `opt.ValueOr(nickname, "none")`},
		{`name ?? "none"`, `name`},
		{`nickname == name`, `opt.EqualValue(nickname, name)`},
		{`not (n == 1)`, `n != 1`},
		{`name in tags`, `slices.Contains(tags, name)`},
		{`exists(css("a"))`, `dom.MustCSS("a").Exists(page.Root())`},
		{`string(css("a"))`, `dom.MustCSS("a").Text(page.Root())`},
	} {
		if got := formatTerm(newTestScope().CheckExpression(newScalar(test.expression))); got != test.expected {
			t.Errorf("%s is lowered to %s, expected %s", test.expression, got, test.expected)
		}
	}
}

// Each expression has one error, which must not cause further errors in the enclosing expression.
func TestExpressionErrors(t *testing.T) {
	for _, test := range []struct {
		expression string
		column     int
		message    string
	}{
		{`upper(nmae) + "!"`, 7, `unknown variable "nmae"; did you mean "name"?`},
		{`len(uper(name))`, 5, `unknown function "uper"; did you mean "upper"?`},
		{`"é" + upper(n)`, 13, "expected string, got int"},
		{`upper()`, 1, "upper takes 1 argument, not 0"},
		{`price * weight`, 7, "operator * is not defined for decimal and float"},
		{`n / 0`, 3, "division by zero"},
		{`name && true`, 1, "a condition must be a bool, got string"},
		{`css(name)`, 5, "must be a string literal"},
		{`day < "soon"`, 7, `"soon" is not a date`},
		{`upper(token)`, 7, "the secret token is allowed only as a whole"},
		{`lines("a.txt")`, 1, "allowed only in for"},
	} {
		scope := newTestScope()
		term := scope.CheckExpression(newScalar(test.expression))
		errs := *scope.Errors
		if len(errs) != 1 || errs[0].Pos.Col != test.column || !strings.Contains(errs[0].Message, test.message) {
			t.Errorf("%s: errors = %v\nexpected only %q at column %d", test.expression, errs, test.message, test.column)
		}
		if !term.IsInvalid() {
			t.Errorf("%s has type %s, expected an invalid term", test.expression, term.Type)
		}
	}
}

func TestDocumentRecordsReads(t *testing.T) {
	scope := newTestScope()
	scope.CheckExpression(newScalar(`css(css("li"), "a")`))
	selectors := JoinSelectors(scope.Doc)
	if selectors == nil || len(selectors.Root) != 1 || len(selectors.Inner) != 1 || scope.Doc.JSON {
		t.Fatalf("document = %+v, expected one root selector, one inner selector and no JSON", scope.Doc)
	}
	scope.Doc.RecordFullRead()
	if selectors := JoinSelectors(scope.Doc); selectors != nil {
		t.Errorf("selectors after a full read = %+v, expected nil", selectors)
	}
}

func TestNeedsBacktracking(t *testing.T) {
	for expression, expected := range map[string]bool{
		"re(name, `\\d+`)":                   false,
		"re(name, `\\d+(?= kg)`)":            true,
		"name matches `(a)\\1`":              true,
		"re(name, nickname)":                 true,
		`xpath("//a[@href]")`:                false,
		`xpath("//a[re:test(., 'a(?!b)')]")`: true,
	} {
		scope := newTestScope()
		scope.CheckExpression(newScalar(expression))
		if err := scope.Errors.Err(); err != nil {
			t.Error(err)
		} else if scope.NeedsBacktracking != expected {
			t.Errorf("%s: NeedsBacktracking = %t, expected %t", expression, scope.NeedsBacktracking, expected)
		}
	}
}
