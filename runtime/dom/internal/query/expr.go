package query

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// whitespace is the set of white space characters in XPath.
const whitespace = " \t\r\n"

type evalContext struct {
	tree           *Tree
	node           Node
	position, size int
}

// value is a string, a number or a boolean (as the number 0 or 1).
type value struct {
	kind   Kind
	text   string
	number float64
}

func stringValue(s string) value  { return value{kind: String, text: s} }
func numberValue(f float64) value { return value{kind: Number, number: f} }

func boolValue(b bool) value {
	if b {
		return value{kind: Boolean, number: 1}
	}
	return value{kind: Boolean}
}

func (v value) toBool() bool { return v.text != "" || v.number != 0 && !math.IsNaN(v.number) }

func (v value) toNumber() float64 {
	if v.kind != String {
		return v.number
	}
	text := strings.Trim(v.text, whitespace)
	if strings.Trim(text, "0123456789.-+eE") != "" || strings.HasPrefix(text, "+") {
		return math.NaN()
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return f
}

func (v value) toString() string {
	switch f := v.number; {
	case v.kind == String:
		return v.text
	case v.kind == Boolean:
		return strconv.FormatBool(f != 0)
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case f == 0:
		return "0"
	case f != math.Trunc(f):
		// Round to 15 significant digits, as libxml2 does, so that 0.1 + 0.2 is 0.3.
		v.number, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', 15, 64), 64)
	}
	return strconv.FormatFloat(v.number, 'f', -1, 64)
}

// dependencies describes the inputs of an expression.
type dependencies struct {
	ancestorLevels int  // how many levels above the context node it may read
	readsContent   bool // it reads more than the context node's name and attributes
	usesPosition   bool
	usesSize       bool
}

// expr is a compiled expression. A node-set has selectNodes; the other kinds have eval.
type expr struct {
	kind Kind
	dependencies
	eval        func(evalContext) value
	selectNodes func(c evalContext, limit int) []Node

	// The remaining fields describe the syntax, for optimizations and static analysis.
	operands       []*expr // operands, arguments, or the head of a path
	steps          []*step
	predicate      *expr          // of a filter
	constant       *value         // a literal
	attr           *nameTest      // the expression is @name
	hint           *attributeHint // a necessary condition for the expression to be true
	positionLimit  int            // if not 0, the last position at which it can be true
	isPosition     bool
	isLast         bool // as a predicate, it is [last()]
	isUnion        bool
	nth            *Position // the expression is :nth-child() or :nth-of-type()
	countsSiblings bool      // apart from the start tag of the context node, it reads only the names of its siblings
}

// newExpr returns an expression with the combined dependencies of its operands.
func newExpr(kind Kind, eval func(evalContext) value, operands ...*expr) *expr {
	e := &expr{kind: kind, eval: eval, operands: operands}
	for _, p := range operands {
		e.ancestorLevels = max(e.ancestorLevels, p.ancestorLevels)
		e.readsContent = e.readsContent || p.readsContent
		e.usesPosition = e.usesPosition || p.usesPosition
		e.usesSize = e.usesSize || p.usesSize
	}
	e.countsSiblings = !e.readsStartTagOnly() &&
		!slices.ContainsFunc(operands, func(p *expr) bool { return !p.countsSiblings && !p.readsStartTagOnly() })
	return e
}

func newTest(test func(evalContext) bool, operands ...*expr) *expr {
	return newExpr(Boolean, func(c evalContext) value { return boolValue(test(c)) }, operands...)
}

func newConstant(v value) *expr {
	return &expr{kind: v.kind, constant: &v, eval: func(evalContext) value { return v }}
}

// isPositional reports whether e, as a predicate, depends on positions.
func (e *expr) isPositional() bool { return e.kind == Number || e.usesPosition || e.usesSize }

// maxPosition returns the last position at which the predicate e can be true.
func (e *expr) maxPosition() int {
	switch {
	case e.constant != nil && e.kind == Number:
		return int(min(max(e.constant.number, 1), math.MaxInt32))
	case e.positionLimit > 0 && !e.usesSize:
		return e.positionLimit
	}
	return NoLimit
}

// evalScalar evaluates e, and converts a node-set to the string-value of its first node.
func (e *expr) evalScalar(c evalContext) value {
	if e.kind != NodeSet {
		return e.eval(c)
	}
	if e.attr != nil {
		text, _ := e.evalAttr(c)
		return stringValue(text)
	}
	if nodes := e.selectNodes(c, 1); len(nodes) > 0 {
		return stringValue(nodes[0].Value())
	}
	return stringValue("")
}

func (e *expr) evalAttr(c evalContext) (string, bool) {
	if c.node.attr != 0 {
		return "", false
	}
	return e.attr.lookupAttr(c.tree, c.node.Node)
}

func (e *expr) evalString(c evalContext) string  { return e.evalScalar(c).toString() }
func (e *expr) evalNumber(c evalContext) float64 { return e.evalScalar(c).toNumber() }

func (e *expr) evalBool(c evalContext) bool {
	if e.kind != NodeSet {
		return e.eval(c).toBool()
	}
	return e.hasMatchingNode(c, func(Node) bool { return true }, 1)
}

// hasMatchingNode reports whether test is true for one of the first limit nodes of e.
func (e *expr) hasMatchingNode(c evalContext, test func(Node) bool, limit int) (found bool) {
	s := e.getOnlyStep()
	if s == nil {
		return slices.ContainsFunc(e.selectNodes(c, limit), test)
	}
	s.forEachMatch(c.tree, c.node, func(n Node) bool {
		found = test(n)
		return !found
	})
	return found
}

// hasMatchingValue reports whether test is true for the value of e, or for that of one of its nodes.
func (e *expr) hasMatchingValue(c evalContext, test func(value) bool) bool {
	if e.kind != NodeSet {
		return test(e.eval(c))
	}
	return e.hasMatchingNode(c, func(n Node) bool { return test(stringValue(n.Value())) }, NoLimit)
}

func newNot(e *expr) *expr { return newTest(func(c evalContext) bool { return !e.evalBool(c) }, e) }

func newOr(a, b *expr) *expr {
	return newTest(func(c evalContext) bool { return a.evalBool(c) || b.evalBool(c) }, a, b)
}

func newAnd(a, b *expr) *expr {
	e := newTest(func(c evalContext) bool { return a.evalBool(c) && b.evalBool(c) }, a, b)
	e.hint = cmp.Or(a.hint, b.hint)
	e.positionLimit = max(a.positionLimit, b.positionLimit)
	return e
}

func newBinary(op string, a, b *expr) *expr {
	var compute func(x, y float64) float64
	switch op {
	case "or":
		return newOr(a, b)
	case "and":
		return newAnd(a, b)
	case "+":
		compute = func(x, y float64) float64 { return x + y }
	case "-":
		compute = func(x, y float64) float64 { return x - y }
	case "*":
		compute = func(x, y float64) float64 { return x * y }
	case "div":
		compute = func(x, y float64) float64 { return x / y }
	case "mod":
		compute = math.Mod
	default:
		return newComparison(op, a, b)
	}
	return newExpr(Number, func(c evalContext) value {
		return numberValue(compute(a.evalNumber(c), b.evalNumber(c)))
	}, a, b)
}

func newComparison(op string, a, b *expr) *expr {
	e := newTest(func(c evalContext) bool {
		if a.kind == Boolean && b.kind == NodeSet || a.kind == NodeSet && b.kind == Boolean {
			return compareValues(op, boolValue(a.evalBool(c)), boolValue(b.evalBool(c)))
		}
		return b.hasMatchingValue(c, func(y value) bool {
			return a.hasMatchingValue(c, func(x value) bool { return compareValues(op, x, y) })
		})
	}, a, b)
	switch {
	case op == "=" && a.attr != nil && b.constant != nil && b.kind == String:
		e.hint = &attributeHint{a.attr, b.constant.text}
	case op == "=" && a.isPosition && b.isLast:
		e.isLast = true
	case (op == "=" || op[0] == '<') && a.isPosition && b.constant != nil && b.kind == Number:
		e.positionLimit = b.maxPosition()
	}
	return e
}

func compareValues(op string, a, b value) bool {
	if op == "=" || op == "!=" {
		switch {
		case a.kind == Boolean || b.kind == Boolean:
			return (a.toBool() == b.toBool()) == (op == "=")
		case a.kind == String && b.kind == String:
			return (a.text == b.text) == (op == "=")
		}
		return (a.toNumber() == b.toNumber()) == (op == "=")
	}
	x, y := a.toNumber(), b.toNumber()
	return op[0] == '<' && x < y || op[0] == '>' && x > y || len(op) == 2 && x == y
}
