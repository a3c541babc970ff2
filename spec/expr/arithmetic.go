package expr

import "github.com/expr-lang/expr/ast"

// These map an operator that can fail to its page method. Other operators use Go's or package decimal's.
var (
	intOperators     = map[string]string{"+": "Add", "-": "Sub", "*": "Mul", "%": "Mod"}
	floatOperators   = map[string]string{"/": "Div", "%": "ModFloat", "**": "Pow", "^": "Pow"}
	decimalOperators = map[string]string{"/": "DivDecimal", "%": "ModDecimal", "**": "PowDecimal", "^": "PowDecimal"}
)

func (e expression) checkArithmetic(n *ast.BinaryNode, a, b *Term) *Term {
	op := n.Operator
	switch isTemporal := func(t *Term) bool { return t.Type.isDateOrTime() || t.Type.Kind == Duration }; {
	case a.Type.Kind == Nil || b.Type.Kind == Nil:
		return e.reportErrorAt(n, "%s with nil is always missing", op)
	case isTemporal(a) || isTemporal(b):
		return e.checkTimeArithmetic(n, a, b)
	case a.Type.Kind == JSON && b.Type.Kind == JSON && op == "+":
		return callFallible(jsonType, "AddJSON", a, b)
	case op != "+":
		a, b = coerceToNumber(a), coerceToNumber(b)
	}
	a, b, ok := e.unifyOperands(n, ToPlainValue(a), ToPlainValue(b))
	if !ok {
		return NewInvalid()
	}
	if a.Type.Kind == Int && intOperators[op] == "" {
		a, _ = Coerce(a, Of(Float))
		b, _ = Coerce(b, Of(Float))
	}
	typ := a.Type.NonOptional()
	if !typ.isNumber() && (typ.Kind != String || op != "+") {
		return e.reportMismatch(n, a.Type, b.Type)
	}
	if b.Op == OpLiteral && b.Name == "0" && (op == "/" || op == "%") {
		return e.reportErrorAt(n, "division by zero")
	}
	return lift(func(args ...*Term) *Term {
		switch {
		case typ.Kind == Int:
			return callFallible(typ.AsOptional(), intOperators[op], args...)
		case typ.Kind == Float && floatOperators[op] != "":
			return callFallible(typ.AsOptional(), floatOperators[op], args...)
		case typ.Kind == Decimal && decimalOperators[op] != "":
			return callFallible(typ.AsOptional(), decimalOperators[op], args...)
		case typ.Kind == Decimal:
			return CallMethod(typ, args[0], intOperators[op], args[1])
		}
		return applyOperator(typ, op, args...)
	}, a, b)
}

func (e expression) checkTimeArithmetic(n *ast.BinaryNode, a, b *Term) *Term {
	op, timeType, duration := n.Operator, Of(Time), Of(Duration)
	left, right := a.Type, b.Type
	isDateOrTime := func(t *Term) bool {
		return t.Type.isDateOrTime() || t.Type.Kind == JSON || t.hasInferredKind(Date)
	}
	if op == "+" && isDateOrTime(b) || op == "*" && b.Type.Kind == Duration {
		a, b = b, a
	}
	switch {
	case op == "-" && isDateOrTime(a) && isDateOrTime(b):
		return lift(func(args ...*Term) *Term {
			return CallMethod(duration, args[0], "Sub", args[1])
		}, e.expectAt(a, timeType, n), e.expectAt(b, timeType, n))
	case (op == "+" || op == "-") && isDateOrTime(a) && b.Type.Kind == Duration:
		return lift(func(args ...*Term) *Term {
			if op == "-" {
				return CallMethod(timeType, args[0], "Add", applyOperator(duration, "-", args[1]))
			}
			return CallMethod(timeType, args[0], "Add", args[1])
		}, e.expectAt(a, timeType, n), b)
	case (op == "+" || op == "-") && a.Type.Kind == Duration && b.Type.Kind == Duration:
		return lift(func(args ...*Term) *Term { return applyOperator(duration, op, args...) }, a, b)
	case op == "*" && a.Type.Kind == Duration && b.Type.Kind == Int:
		return lift(func(args ...*Term) *Term {
			return lift1(callFallible(intType.AsOptional(), "Mul", newCast(intType, args[0]), args[1]),
				func(product *Term) *Term { return newCast(duration, product) })
		}, a, b)
	case op == "/" && a.Type.Kind == Duration && b.Type.Kind == Duration:
		return lift(func(args ...*Term) *Term {
			return callFallible(Of(Float).AsOptional(), "Div", newCast(Of(Float), args[0]), newCast(Of(Float), args[1]))
		}, a, b)
	}
	return e.reportMismatch(n, left, right)
}
