package expr

import (
	"errors"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/spec/source"
)

// expression is the syntax tree of one expression, with the source needed to compute error positions.
type expression struct {
	Scope
	yamlNode *source.Node
	part     templatePart
	// runes is the source text. The parser's offsets index it.
	runes []rune
	// tree is nil after a syntax error.
	tree ast.Node
	// element is the value of #.
	element *Term
}

// CheckExpression checks an expression, which may be wrapped in ${}.
func (s Scope) CheckExpression(n *source.Node) *Term {
	if !s.Errors.CheckScalar(n) || !s.Errors.CheckNotTruncated(n) {
		return NewInvalid()
	}
	parts, _ := splitTemplate(strings.TrimRight(n.Text, " \n"))
	if len(parts) == 1 && parts[0].isExpression {
		return s.parseExpression(n, parts[0]).checkTree()
	}
	return s.parseExpression(n, templatePart{text: n.Text}).checkTree()
}

// LooksLikeExpression reports whether text without ${} is a valid, non-constant function call or arithmetic on
// page_number. It records no errors.
func (s Scope) LooksLikeExpression(n *source.Node) bool {
	if IsTemplate(n.Text) || !expressionPattern.MatchString(n.Text) {
		return false
	}
	t := s.withoutErrors().CheckExpression(n)
	return !t.IsInvalid() && !t.isConstant()
}

var expressionPattern = regexp.MustCompile(`^\w+\(.*\)$|page_number *[-+*]`)

// CheckCeiling checks a numeric expression and rounds it up.
func (s Scope) CheckCeiling(n *source.Node) *Term {
	number := s.CheckExpression(n)
	if kind := number.Type.Kind; kind == Float || kind == Decimal {
		return roundToInt(number, "Ceil")
	}
	return s.ExpectType(number, intType, n.Pos)
}

// CheckCondition checks a boolean expression. A missing value is false.
func (s Scope) CheckCondition(n *source.Node) *Term {
	return s.convertToCondition(s.CheckExpression(n), n.Pos)
}

func (s Scope) convertToCondition(t *Term, at source.Pos) *Term {
	if t.Type.Contains(JSON) {
		t = firstMatch(t)
	}
	switch t.Type.Kind {
	case Invalid, Bool:
		return OrZero(t)
	case Nil:
		return NewBool(false)
	case JSON:
		return CallMethod(boolType, t, "Truthy")
	}
	s.Errors.Add(at, "a condition must be a bool, got %s; use exists(...) or a comparison", t.Type)
	return NewInvalid()
}

func (s Scope) parseExpression(n *source.Node, p templatePart) expression {
	e := expression{Scope: s, yamlNode: n, part: p, runes: []rune(p.text)}
	tree, err := parser.Parse(p.text)
	if located, ok := errors.AsType[*file.Error](err); ok {
		s.Errors.Add(e.posAt(located.From), "%s%s", rewordSyntaxError(located.Message),
			suggestSyntaxFix(p.text, located.Message))
	} else if err != nil {
		s.Errors.Add(n.PosAt(p.offset), "%v", err)
	} else {
		e.tree = tree.Node
	}
	return e
}

func rewordSyntaxError(message string) string {
	if strings.Contains(message, "exceeds maximum") {
		return "this expression is too long; name its parts with let"
	}
	if strings.Contains(message, "coalesce") {
		return "?? beside another operator needs parentheses, as in (a ?? b) + c"
	}
	return tokenNamePattern.ReplaceAllString(strings.Replace(message, "unexpected token EOF",
		"the expression ends too early", 1), "$1")
}

var (
	tokenNamePattern   = regexp.MustCompile(`token \w+\((".*")\)`)
	mapArgumentPattern = regexp.MustCompile(`[(,]\s*\{`)
	barePipePattern    = regexp.MustCompile(`[^|]\|\s*\w+\s*(\||$)`)
)

func suggestSyntaxFix(text, message string) string {
	switch {
	case strings.Contains(message, "escape"):
		return "; put a pattern in backticks, where a backslash is literal"
	case strings.Contains(text, "${"):
		return "; this is an expression already, so write names without ${}"
	case strings.Contains(message, `Operator(":")`) && mapArgumentPattern.MatchString(text):
		return "; a map as a predicate's result needs parentheses, as in map(list, ({a: #}))"
	case barePipePattern.MatchString(text):
		return "; a function after | needs its parentheses, as in x | trim()"
	case strings.Contains(text, "$.") && !strings.Contains(text, "json("):
		return `; a JSONPath goes in a function, as in json("$.name")`
	case strings.Contains(message, `Operator("=")`):
		return "; compare with =="
	case strings.Contains(message, `"contains"`) || strings.Contains(message, `"matches"`) ||
		strings.Contains(message, `With"`):
		return `; it is an operator, as in title contains "x"`
	}
	return ""
}

// posAt returns the position of the rune at the index character.
func (e expression) posAt(character int) source.Pos {
	return e.yamlNode.PosAt(e.part.offset + len(string(e.runes[:min(max(character, 0), len(e.runes))])))
}

func (e expression) pos(node ast.Node) source.Pos { return e.posAt(node.Location().From) }

func (e expression) reportErrorAt(node ast.Node, format string, args ...any) *Term {
	e.Errors.Add(e.pos(node), format, args...)
	return NewInvalid()
}

func (e expression) checkTree() *Term {
	if e.tree == nil {
		return NewInvalid()
	}
	return e.checkSize(e.checkNode(e.tree))
}

func (e expression) checkSize(t *Term) *Term {
	if t.size >= maxTermSize || firstMatch(t).size >= maxTermSize {
		e.Errors.Add(e.yamlNode.PosAt(e.part.offset), "this expression grows too large; name its parts with let")
		return NewInvalid()
	}
	return t
}

// checkURLPart checks a value in a URL. If it is wrapped in raw() or segment(), the second result names the weburl
// function.
func (e expression) checkURLPart() (*Term, string) {
	if call, ok := e.tree.(*ast.CallNode); ok && len(call.Arguments) == 1 {
		if escape := map[string]string{"raw": "Raw", "segment": "Segment"}[call.Callee.String()]; escape != "" {
			return e.checkSize(e.checkNode(call.Arguments[0])), escape
		}
	}
	return e.checkTree(), ""
}

func (e expression) checkNode(node ast.Node) *Term {
	switch n := node.(type) {
	case *ast.NilNode:
		return NewMissing(Of(Nil))
	case *ast.BoolNode:
		return NewBool(n.Value)
	case *ast.StringNode:
		return NewString(n.Value)
	case *ast.IntegerNode:
		return e.checkInteger(n)
	case *ast.FloatNode:
		return e.checkFloat(n)
	case *ast.IdentifierNode:
		return e.checkIdentifier(n)
	case *ast.PointerNode:
		return e.checkPointer(n)
	case *ast.ChainNode:
		return e.checkNode(n.Node)
	case *ast.UnaryNode:
		return e.checkUnary(n)
	case *ast.BinaryNode:
		return e.checkBinary(n)
	case *ast.ConditionalNode:
		return e.checkConditional(n)
	case *ast.MemberNode:
		return e.checkMember(n)
	case *ast.SliceNode:
		return e.checkSlice(n)
	case *ast.ArrayNode:
		return newList(e.checkNodes(n.Nodes)...)
	case *ast.MapNode:
		return e.checkMapLiteral(n)
	case *ast.BuiltinNode:
		return e.checkCall(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return e.checkCall(n, callee.Value, n.Arguments)
		}
		return e.reportErrorAt(n, "values have no methods; write f(x) or x | f()")
	case *ast.VariableDeclaratorNode:
		e.Scope = e.With(n.Name, e.checkNode(n.Value))
		return e.checkNode(n.Expr)
	}
	return e.reportErrorAt(node, "unsupported syntax: an expression must evaluate to a single value")
}

func (e expression) checkPointer(n *ast.PointerNode) *Term {
	switch {
	case n.Name == "" || e.element.IsInvalid():
		return e.element
	case n.Name == "index":
		return e.element.Var.readIndex()
	}
	return e.reportErrorAt(n, "a predicate supports only # and #index, not #%s", n.Name)
}

func (e expression) checkNodes(nodes []ast.Node) []*Term {
	terms := make([]*Term, len(nodes))
	for i, node := range nodes {
		terms[i] = e.checkNode(node)
	}
	return terms
}

var paddedRangePattern = regexp.MustCompile(`^0\d+ *\.\.`)

// checkInteger checks an integer literal. It rejects an unquoted date and a zero-padded range, which would silently
// become numbers.
func (e expression) checkInteger(n *ast.IntegerNode) *Term {
	before := e.runes[:n.Location().From]
	rest := e.runes[n.Location().From:]
	switch written := string(rest[:min(len(rest), 20)]); {
	case isoDatePattern.MatchString(written):
		return e.reportErrorAt(n,
			`a date needs quotes, as in days("2024-01-01", "2024-01-31"); without them it is a subtraction`)
	case paddedRangePattern.MatchString(written) && (len(before) == 0 || before[len(before)-1] != '-'):
		return e.reportErrorAt(n,
			"a range gives numbers, which have no leading zeros; write 1..12, and pad(n, 2) where one is used")
	}
	return newIntLiteral(int64(n.Value))
}

// checkFloat parses a literal from its source text, so that no digit is lost.
func (e expression) checkFloat(n *ast.FloatNode) *Term {
	written := strings.ReplaceAll(string(e.runes[n.Location().From:n.Location().To]), "_", "")
	if !numberPattern.MatchString(written) {
		return e.reportErrorAt(n, "a number's exponent has at most two digits")
	}
	return newTerm(OpLiteral, implicitDecimalType, "", decimal.RequireFromString(written).String())
}

func (e expression) checkIdentifier(n *ast.IdentifierNode) *Term {
	if e.Lookup(n.Value) == nil {
		switch n.Value {
		case "null", "None":
			return e.reportErrorAt(n, "in an expression, a missing value is nil")
		case "$":
			return e.reportErrorAt(n, `a JSONPath goes in a function, as in json("$.name")`)
		case "response":
			return e.reportErrorAt(n, "name a part of the response: response.%s",
				strings.Join(responseNames, ", response."))
		}
	}
	return e.ResolveVariable(n.Value, e.pos(n))
}

func (e expression) checkConditional(n *ast.ConditionalNode) *Term {
	if n.Exp1 == n.Cond {
		return e.reportErrorAt(n.Cond, "for a value with a fallback, write a ?? b")
	}
	condition := e.convertToCondition(e.checkNode(n.Cond), e.pos(n.Cond))
	a, b := e.checkNode(n.Exp1), e.checkNode(n.Exp2)
	thenValue, elseValue, ok := unifyTerms(convertInferred(a, b.Type), convertInferred(b, a.Type))
	if !ok {
		return e.reportErrorAt(n.Exp2, "both branches must have the same type, got %s and %s", thenValue.Type,
			elseValue.Type)
	}
	if thenValue.Type.Optional || elseValue.Type.Optional {
		thenValue, elseValue = ToOptional(thenValue), ToOptional(elseValue)
	}
	choice := newTerm(OpConditional, thenValue.Type, "", "", condition, thenValue, elseValue)
	if !areBothSelections(a, b) {
		return choice
	}
	return newSelectionChoice(newTerm(OpConditional, asList(a).Type, "", "", condition, asList(a), asList(b)), choice,
		a, b)
}

func (e expression) checkMapLiteral(n *ast.MapNode) *Term {
	var keys, values []*Term
	for _, node := range n.Pairs {
		if pair, ok := node.(*ast.PairNode); ok {
			keys = append(keys, OrZero(e.convertToText(e.checkNode(pair.Key), e.pos(pair.Key))))
			values = append(values, e.checkNode(pair.Value))
		}
	}
	return newMap(keys, values)
}
