package expr

import (
	"strings"

	"github.com/expr-lang/expr/ast"
)

func (e expression) checkUnary(n *ast.UnaryNode) *Term {
	operand := e.checkNode(n.Node)
	if n.Operator == "not" || n.Operator == "!" {
		return Not(e.convertToCondition(operand, e.pos(n.Node)))
	}
	operand = coerceToNumber(operand)
	switch typ := operand.Type.NonOptional(); {
	case operand.IsInvalid(), n.Operator == "+" && typ.isNumber():
		return operand
	case !typ.isNumber() && typ.Kind != Duration:
		return e.reportErrorAt(n, "%s needs a number, got %s%s", n.Operator, typ, suggestConversion(typ, intType))
	case operand.Op == OpLiteral && operand.Name != "0":
		return newTerm(OpLiteral, typ, "", strings.TrimPrefix("-"+operand.Name, "--"))
	}
	return lift1(operand, func(t *Term) *Term {
		switch t.Type.Kind {
		case Int:
			return callFallible(t.Type.AsOptional(), "Neg", t)
		case Decimal:
			return CallMethod(t.Type, t, "Neg")
		}
		return applyOperator(t.Type, "-", t)
	})
}

// coerceToNumber converts JSON and numeric-looking variables to a number. Any other term is returned unchanged.
func coerceToNumber(t *Term) *Term {
	if t.hasInferredKind(Decimal) {
		return withImplicitDecimal(convertScalar(t, Target{Name: "decimal", Locale: "en"}), true)
	}
	t = firstMatch(t)
	if t.Type.Kind == JSON {
		return withImplicitDecimal(convertFromJSON(t, Decimal, RefPage()), true)
	}
	return t
}

func (t *Term) hasInferredKind(kind Kind) bool {
	return t.Op == OpVar && t.Type.Kind == String && (t.Var.InferredKind == kind || t.Var.InferredKind == Nil)
}

// convertInferred converts a string variable to the expected number, date or time, if its literal looks like one.
func convertInferred(t *Term, expected Type) *Term {
	switch {
	case expected.isNumber() && t.hasInferredKind(Decimal):
		return coerceToNumber(t)
	case expected.isDateOrTime() && t.hasInferredKind(Date):
		return convertScalar(t, TargetOf(expected))
	}
	return t
}

var textOperators = map[string]string{"contains": "Contains", "startsWith": "HasPrefix", "endsWith": "HasSuffix"}

func (e expression) checkBinary(n *ast.BinaryNode) *Term {
	if e.hasBareCoalesce(n) {
		return e.reportErrorAt(n.Right, "?? beside another operator needs parentheses, as in (a %s b) ?? c or "+
			"a %[1]s (b ?? c)", n.Operator)
	}
	left := e
	left.HasFallback = e.HasFallback || n.Operator == "??"
	a := left.checkNode(n.Left)
	switch n.Operator {
	case "matches":
		pattern, _ := e.checkPattern(n.Right)
		return lift(func(args ...*Term) *Term {
			return callFallible(boolType, "Matches", args...)
		}, e.expectAt(a, stringType, n.Left), pattern)
	case "in":
		return e.checkIn(n, a)
	}
	b := e.checkNode(n.Right)
	if anyInvalid(a, b) {
		return NewInvalid()
	}
	switch n.Operator {
	case "&&", "and":
		return applyOperator(boolType, "&&", e.convertToCondition(a, e.pos(n.Left)),
			e.convertToCondition(b, e.pos(n.Right)))
	case "||", "or":
		return applyOperator(boolType, "||", e.convertToCondition(a, e.pos(n.Left)),
			e.convertToCondition(b, e.pos(n.Right)))
	case "==":
		return e.checkEqual(n, a, b)
	case "!=":
		return Not(e.checkEqual(n, a, b))
	case "<", "<=", ">", ">=":
		return e.checkComparison(n, n.Operator, a, b)
	case "??":
		return e.checkCoalesce(n, a, b)
	case "..":
		return e.checkRange(e.expectAt(a, intType, n.Left), e.expectAt(b, intType, n.Right))
	case "contains", "startsWith", "endsWith":
		if isPlainList(a) {
			return e.reportErrorAt(n, "%s is for text; for a list, write x in list", n.Operator)
		}
		return lift(func(args ...*Term) *Term {
			return CallFunc(boolType, "strings", textOperators[n.Operator], args...)
		},
			e.expectAt(a, stringType, n.Left), e.expectAt(b, stringType, n.Right))
	}
	return e.checkArithmetic(n, firstMatch(a), firstMatch(b))
}

func (e expression) checkCoalesce(n *ast.BinaryNode, a, b *Term) *Term {
	first, second, ok := e.unifyOperands(n, a, b)
	if !ok {
		return NewInvalid()
	}
	if !areBothSelections(a, b) {
		return Coalesce(first, second)
	}
	return newSelectionChoice(OrZero(ApplyDefault(asList(a), asList(b))), Coalesce(first, second), a, b)
}

func areBothSelections(a, b *Term) bool {
	return a.Type.Selection && b.Type.Selection && a.Type.Equal(b.Type)
}

// newSelectionChoice returns a choice between two selections, which is a selection too.
func newSelectionChoice(all, first, a, b *Term) *Term {
	chosen := newSelection(withType(all, all.Type), first)
	chosen.isSingular = a.isSingular && b.isSingular && !chosen.IsInvalid()
	return chosen
}

// expectAt converts t to expected, or records an error at node. A string literal may stand for a date or a time.
func (e expression) expectAt(t *Term, expected Type, node ast.Node) *Term {
	return e.ExpectType(e.convertOperand(t, expected, node), expected, e.pos(node))
}

// convertOperand converts a string literal or variable to the type of the other operand, if that is a number, a date
// or a time.
func (e expression) convertOperand(t *Term, other Type, node ast.Node) *Term {
	if !other.isDateOrTime() || t.Op != OpLiteral || t.Type.Kind != String {
		return convertInferred(t, other)
	}
	target := TargetOf(other)
	if !e.canParse(t.Name, target) {
		return e.reportErrorAt(node, "%q is not a %s", t.Name, target.Name)
	}
	return markInfallible(e.Convert(t, target, e.pos(node)))
}

// markInfallible marks the conversion of a literal as unable to fail, because the checker has already run it.
func markInfallible(converted *Term) *Term {
	t := *OrZero(converted)
	t.MayFail = false
	return &t
}

// unifyOperands converts both operands of n to a common type.
func (e expression) unifyOperands(n *ast.BinaryNode, a, b *Term) (*Term, *Term, bool) {
	a, b, ok := unifyTerms(e.convertOperand(a, b.Type, n.Left), e.convertOperand(b, a.Type, n.Right))
	if !ok {
		e.reportMismatch(n, a.Type, b.Type)
	}
	return a, b, ok && !anyInvalid(a, b)
}

func (e expression) reportMismatch(n *ast.BinaryNode, a, b Type) *Term {
	a, b = toPlainType(a), toPlainType(b)
	either := func(kind Kind) bool { return a.Kind == kind || b.Kind == kind }
	hint := ""
	switch {
	case either(Decimal) && either(Float):
		hint = "; a float is not exact, so convert one of them with decimal(...) or float(...)"
	case either(String) && (a.isNumber() || b.isNumber()):
		hint = "; convert the text with int(...) or decimal(...), or the number with string(...)"
	case (a.isDateOrTime() || b.isDateOrTime()) && either(String):
		hint = "; convert the text with date(...) or datetime(...)"
	case (a.isDateOrTime() || b.isDateOrTime()) && either(Int):
		hint = "; use addDays(...) or duration(...)"
	case a.Kind == List && b.Kind == List && n.Operator == "+":
		hint = "; use concat(...)"
	}
	return e.reportErrorAt(n, "operator %s is not defined for %s and %s%s", n.Operator, a, b, hint)
}

func (e expression) checkEqual(n *ast.BinaryNode, a, b *Term) *Term {
	switch {
	case a.Type.Kind == Nil:
		return newMissingTest(b)
	case b.Type.Kind == Nil:
		return newMissingTest(a)
	}
	a, b, ok := e.unifyOperands(n, a, b)
	if !ok {
		return NewInvalid()
	}
	a, b = ToPlainValue(a), ToPlainValue(b)
	if b.Type.Optional && !a.Type.Optional {
		a, b = b, a
	}
	switch typ := a.Type; {
	case !typ.isScalar():
		return CallFunc(boolType, JSONPkg, "Equal", toJSON(a), toJSON(b))
	case typ.isComparable() && !typ.Optional:
		return applyOperator(boolType, "==", a, b)
	case typ.isComparable() && !b.Type.Optional:
		return CallFunc(boolType, OptPkg, "EqualValue", a, b)
	case typ.isComparable():
		return CallFunc(boolType, OptPkg, "Equal", a, b)
	case !typ.Optional:
		return CallMethod(boolType, a, "Equal", b)
	case typ.Kind == Time:
		return CallFunc(boolType, OptPkg, "EqualFunc", a, ToOptional(b), refName("time", "Time.Equal"))
	}
	return CallFunc(boolType, OptPkg, "EqualFunc", a, ToOptional(b), refName(DecimalPkg, "Decimal.Equal"))
}

func (e expression) checkComparison(n *ast.BinaryNode, op string, a, b *Term) *Term {
	a, b, ok := e.unifyOperands(n, a, b)
	if !ok {
		return NewInvalid()
	}
	a, b = ToPlainValue(a), ToPlainValue(b)
	if findCompareFunc(a.Type) == nil || a.Type.Kind == Bool {
		return e.reportMismatch(n, a.Type, b.Type)
	}
	return lift(func(args ...*Term) *Term {
		switch args[0].Type.Kind {
		case Decimal:
			return applyOperator(boolType, op, CallMethod(intType, args[0], "Cmp", args[1]), newIntLiteral(0))
		case Date, Time:
			return applyOperator(boolType, op, CallMethod(intType, args[0], "Compare", args[1]), newIntLiteral(0))
		case JSON:
			return applyOperator(boolType, op, CallFunc(intType, JSONPkg, "Compare", args...), newIntLiteral(0))
		}
		return applyOperator(boolType, op, args...)
	}, toOptionalJSON(a), toOptionalJSON(b))
}

// findCompareFunc returns the function that orders values of a type, or nil if they have no order.
func findCompareFunc(t Type) *Term {
	switch t.Kind {
	case String, Int, Float, Duration:
		return refName("cmp", "Compare")
	case Decimal:
		return refName(DecimalPkg, "Decimal.Cmp")
	case Bool:
		return refName(FnPkg, "CompareBools")
	case Date:
		return refName(ValuePkg, "Date.Compare")
	case Time:
		return refName("time", "Time.Compare")
	case JSON:
		return refName(JSONPkg, "Compare")
	}
	return nil
}

func (e expression) checkRange(from, to *Term) *Term {
	list := lift(func(args ...*Term) *Term { return callFallible(ListOf(intType), "RangeList", args...) }, from, to)
	if !list.IsInvalid() {
		list.iterator = CallFunc(Of(Opaque), FnPkg, "Range", from, to)
		if from.Type.Optional || to.Type.Optional {
			list.iterator = CallFunc(Of(Opaque), FnPkg, "RangeOf", ToOptional(from), ToOptional(to))
		}
	}
	return list
}

func (e expression) checkIn(n *ast.BinaryNode, needle *Term) *Term {
	if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
		return lift1(coerceToNumber(needle), func(number *Term) *Term {
			return applyOperator(boolType, "&&", OrZero(e.checkComparison(n, ">=", number, e.checkNode(span.Left))),
				OrZero(e.checkComparison(n, "<=", number, e.checkNode(span.Right))))
		})
	}
	container := e.checkNode(n.Right)
	if container.isSingular {
		container = firstMatch(container)
	}
	needle = ToPlainValue(needle)
	switch {
	case anyInvalid(needle, container):
		return NewInvalid()
	case container.Type.Kind == JSON:
		return lift(func(args ...*Term) *Term {
			return CallFunc(boolType, FnPkg, "InJSON", args...)
		}, toOptionalJSON(toJSON(needle)), toOptionalJSON(container))
	case container.Type.Kind == Map:
		return lift(func(args ...*Term) *Term {
			return CallMethod(boolType, args[0], "Has", args[1])
		}, container, e.convertToText(needle, e.pos(n.Left)))
	case container.Type.Kind != List:
		return e.reportErrorAt(n, "in needs a list or a map on its right, got %s; for text, write text contains part",
			container.Type)
	case container.Type.Elem.Kind == Nil:
		return NewBool(false)
	}
	return lift(func(args ...*Term) *Term {
		list, needle := args[0], args[1]
		if needle.Type.isComparable() && needle.Type.Equal(*list.Type.Elem) {
			return CallFunc(boolType, "slices", "Contains", list, needle)
		}
		return CallFunc(boolType, FnPkg, "Any", list, newUnaryLambda(*list.Type.Elem, func(element *Term) *Term {
			return e.checkEqual(n, needle, element)
		}))
	}, ToPlainValue(asList(container)), toOptionalJSON(needle))
}
