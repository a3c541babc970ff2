package gen

import (
	"slices"

	"github.com/spidergen/spidergen/spec/expr"
)

// Lowering turns a term, which is one nested expression, into statements with local variables and
// early returns. For example, opt.FlatMap(selector.Text(row), page.Int) becomes
//
//	text := selector.Text(row)
//	if text == nil {
//		return nil
//	}
//	return page.Int(*text)
//
// It preserves which terms are evaluated and the order of their side effects.

// block is a statement list under construction.
type block struct {
	statements []statement
	// nonNil has the pointers that an earlier statement has checked.
	nonNil []*expr.Term
	// owned has the local pointers whose target nothing else refers to.
	owned []*expr.Var
}

// resultConverter turns the value of a term into the value that the enclosing function returns.
type resultConverter func(*expr.Term) *expr.Term

func keepResult(t *expr.Term) *expr.Term { return t }

// lowerFunctionBody returns the statements of a function that returns t.
func lowerFunctionBody(t *expr.Term) []statement {
	var b block
	b.addReturn(t, keepResult)
	return b.statements
}

// isSimpleExpression reports whether t is readable as one expression within a statement.
func isSimpleExpression(t *expr.Term) bool {
	const maxWidth, typicalSubjectWidth = 90, 12
	return measureNesting(t) <= maxNesting && estimateWidth(t, typicalSubjectWidth) <= maxWidth
}

// isOptionalMap reports whether t applies a function literal to one or two optional values.
func isOptionalMap(t *expr.Term) bool {
	return isOptCall(t, "Map", "Map2", "FlatMap", "FlatMap2") && !t.Type.Contains(expr.Opaque)
}

// isFallibleCall reports whether t is opt.Try(call).OrReport(page.Fail).
func isFallibleCall(t *expr.Term) bool {
	return t.Op == expr.OpMethod && isOptCall(t.Args[0], "Try") && !t.Type.Contains(expr.Opaque)
}

// findConstantFallback returns the value that t has if t.Args[0] is missing, provided that it is
// constant and so can be repeated at each early return. Otherwise it returns nil.
func findConstantFallback(t *expr.Term) *expr.Term {
	switch {
	case t.Type.Contains(expr.Opaque):
		return nil
	case isOptCall(t, "ValueOrZero"):
		return newZeroValue(t.Type)
	case isOptCall(t, "ValueOr"):
		fallback := t.Args[1]
		if measureNesting(fallback) == 0 && canSkipEvaluation(fallback) && !containsTerm(fallback, isLocalVariable) {
			return fallback
		}
	}
	return nil
}

// isConditional reports whether t evaluates some of its parts only under a condition.
func isConditional(t *expr.Term) bool {
	if findConstantFallback(t) != nil {
		return isConditional(t.Args[0])
	}
	return t.Op == expr.OpConditional || isOptionalMap(t) || isFallibleCall(t) || isOptCall(t, "OrElse") ||
		isOperator(t, "&&") || isOperator(t, "||")
}

func (b *block) add(statements ...statement) { b.statements = append(b.statements, statements...) }

func (b *block) newBranch() *block { return &block{nonNil: slices.Clone(b.nonNil)} }

// addReturn adds the statements that return convert(t).
func (b *block) addReturn(t *expr.Term, convert resultConverter) {
	switch {
	case isOptionalMap(t), isFallibleCall(t):
		b.addReturn(b.addGuards(t, convert(newZeroValue(t.Type))), convert)
	case isSimpleExpression(t):
		b.add(returnStatement{convert(t)})
	case t.Op == expr.OpAddress && isConditional(t.Args[0]):
		b.addReturn(t.Args[0], func(value *expr.Term) *expr.Term { return convert(b.reusePointer(value)) })
	case t.Op == expr.OpConditional:
		condition := b.lowerExpression(t.Args[0])
		branch := b.newBranch()
		branch.addReturn(t.Args[1], convert)
		b.add(guardStatement{condition, branch.statements})
		b.addReturn(t.Args[2], convert)
	case findConstantFallback(t) != nil:
		value := b.lowerOptional(t.Args[0], convert(findConstantFallback(t)))
		b.add(returnStatement{convert(value)})
	case isOptCall(t, "OrElse"):
		first := b.storeInVariable(b.lowerExpression(t.Args[0]))
		b.addEarlyReturn(compareWithNil(first, "!="), convert(first))
		b.addReturn(t.Args[1].Args[0], convert)
	case isOperator(t, "&&"):
		b.returnUnless(t.Args[0], convert(newZeroValue(t.Type)))
		b.addReturn(t.Args[1], convert)
	case isOperator(t, "||"):
		b.addEarlyReturn(b.lowerExpression(t.Args[0]), convert(expr.NewBool(true)))
		b.addReturn(t.Args[1], convert)
	default:
		b.add(returnStatement{convert(b.lowerExpression(t))})
	}
}

// reusePointer returns new(value), or x for a value *x that needs no copy.
func (b *block) reusePointer(value *expr.Term) *expr.Term {
	if isDereference(value) && slices.Contains(b.owned, value.Args[0].Var) {
		return value.Args[0]
	}
	return newPointerTo(value)
}

// addEarlyReturn adds `if condition { return result }`, or extends the previous statement if that
// returns the same result.
func (b *block) addEarlyReturn(condition, result *expr.Term) {
	if last := len(b.statements) - 1; last >= 0 {
		previous, ok := b.statements[last].(guardStatement)
		if ok && previous.findResult() != nil && areEqualTerms(previous.findResult(), result) {
			condition = joinConditions(previous.condition, "||", condition)
			b.statements = b.statements[:last]
		}
	}
	b.add(guardStatement{condition, []statement{returnStatement{result}}})
}

// returnUnless adds the statements that return result if condition is false.
func (b *block) returnUnless(condition, result *expr.Term) {
	switch {
	case isOperator(condition, "&&"):
		b.returnUnless(condition.Args[0], result)
		b.returnUnless(condition.Args[1], result)
	case isOptionalMap(condition):
		b.returnUnless(b.addGuards(condition, result), result)
	default:
		b.addEarlyReturn(negateCondition(b.lowerExpression(condition)), result)
	}
}

// addGuards takes an optional map or a fallible call, and adds the statements that return
// missingResult if an input is missing or the call fails. It returns the value of t after them,
// which is not lowered yet.
func (b *block) addGuards(t, missingResult *expr.Term) *expr.Term {
	if isFallibleCall(t) {
		return b.addErrorGuard(t, missingResult)
	}
	inputs, lambda := slices.Clone(t.Args[:len(t.Args)-1]), t.Args[len(t.Args)-1]
	if len(inputs) == 2 && !canSkipEvaluation(inputs[1]) {
		// The second input is evaluated even if the first one is missing.
		for i, input := range inputs {
			inputs[i] = b.storeInVariable(b.lowerExpression(input))
		}
	}
	for i, input := range inputs {
		lambda = b.bindParameter(lambda, lambda.Params[i], b.lowerOptional(input, missingResult))
	}
	body := &expr.Term{Op: expr.OpInvoke, Type: lambda.Type, Args: []*expr.Term{lambda}}
	if lambda.Record == nil {
		body = lambda.Args[0]
	}
	if isOptCall(t, "Map", "Map2") {
		return newPointerTo(body)
	}
	return body
}

func (b *block) addErrorGuard(t, missingResult *expr.Term) *expr.Term {
	call, report := b.lowerArguments(t.Args[0].Args[0]), t.Args[1]
	result, err := newVariableFor(call), newIdentifier("err")
	b.add(
		defineStatement{variable: result, value: call, returnsError: true},
		guardStatement{compareWithNil(err, "!="), []statement{
			callStatement{expr.CallMethod(err.Type, report.Args[0], report.Name, err)},
			returnStatement{missingResult},
		}},
	)
	return newPointerTo(expr.RefVar(result))
}

// bindParameter returns lambda with value in place of param.
func (b *block) bindParameter(lambda *expr.Term, param *expr.Var, value *expr.Term) *expr.Term {
	if !readsVariable(lambda, param) {
		if !isDereference(value) {
			b.add(discardStatement{value})
		}
		return lambda
	}
	isNumberCast := value.Op == expr.OpCast && value.Type.Kind != expr.String && value.Type.Kind != expr.Bytes
	if !isNumberCast || !isVariableAccess(value.Args[0]) {
		value = b.storeInVariable(value)
	}
	return substituteVariable(lambda, param, value)
}

// lowerOptional adds the statements that return missingResult if the pointer t is nil, and returns
// an expression for the value that it points to.
func (b *block) lowerOptional(t, missingResult *expr.Term) *expr.Term {
	switch {
	case t.Op == expr.OpAddress:
		return b.lowerExpression(t.Args[0])
	case isOptionalMap(t), isFallibleCall(t):
		return b.lowerOptional(b.addGuards(t, missingResult), missingResult)
	}
	pointer := b.storeInVariable(b.lowerExpression(t))
	if t.Op == expr.OpMethod && (isPageMethod(t) && !hasPositionArgument(t) || t.Args[0].Op == expr.OpShared) {
		b.owned = append(b.owned, pointer.Var)
	}
	if !slices.ContainsFunc(b.nonNil, func(checked *expr.Term) bool { return areEqualTerms(checked, pointer) }) {
		b.addEarlyReturn(compareWithNil(pointer, "=="), missingResult)
		b.nonNil = append(b.nonNil, pointer)
	}
	return newDereference(pointer)
}

// lowerExpression adds the statements that t needs, and returns an expression for its value. The
// caller must evaluate that expression before it adds a statement with side effects.
func (b *block) lowerExpression(t *expr.Term) *expr.Term {
	switch {
	case t.Op == expr.OpLambda, isSimpleExpression(t):
		return t
	case t.Op == expr.OpInvoke:
		// The same record can occur twice in a term, so each occurrence gets its own variable.
		original := t.Args[0].Record.Var
		variable := &expr.Var{Name: original.Name, Type: original.Type}
		record := substituteVariable(t.Args[0], original, expr.RefVar(variable)).Record
		b.add(recordStatement{&expr.Record{Var: variable, Assigns: record.Assigns}})
		return expr.RefVar(variable)
	case isConditional(t):
		return b.lowerConditional(t)
	}
	return b.lowerArguments(t)
}

// lowerConditional lowers t as a function body, and then replaces the returns with assignments.
func (b *block) lowerConditional(t *expr.Term) *expr.Term {
	body := b.newBranch()
	body.addReturn(t, keepResult)
	firstReturn := slices.IndexFunc(body.statements, containsReturn)
	b.add(body.statements[:firstReturn]...)
	rest := body.statements[firstReturn:]
	if value := convertToExpression(rest, t.Type); value != nil {
		return value
	}
	result := newVariableFor(t)
	b.add(declareStatement{result})
	b.add(convertToAssignments(rest, result)...)
	return expr.RefVar(result)
}

// lowerArguments lowers the arguments of a call or the operands of an operator, from left to right.
func (b *block) lowerArguments(t *expr.Term) *expr.Term {
	if t.Op == expr.OpShared {
		return t
	}
	isDeep := func(arg *expr.Term) bool { return arg.Op != expr.OpLambda && measureNesting(arg) >= maxNesting }
	lastComplex := -1
	for i, arg := range t.Args {
		if isDeep(arg) || arg.Op != expr.OpLambda && !isSimpleExpression(arg) {
			lastComplex = i
		}
	}
	lowered := cloneTerm(t)
	for i, arg := range t.Args[:lastComplex+1] {
		arg = b.lowerExpression(arg)
		lowered.Args[i] = arg
		needsVariable := isDeep(arg) || arg.Op != expr.OpLambda && hasSideEffects(arg)
		if i == lastComplex {
			// No statement follows this argument. That of opt.Try has two values, which no variable can hold.
			needsVariable = isDeep(arg) && !isSimpleExpression(lowered) && !isOptCall(t, "Try")
		}
		if needsVariable {
			lowered.Args[i] = b.storeInVariable(arg)
		}
	}
	return lowered
}

// storeInVariable evaluates t once, and returns an expression that can be repeated.
func (b *block) storeInVariable(t *expr.Term) *expr.Term {
	if isVariableAccess(t) {
		return t
	}
	variable := newVariableFor(t)
	b.add(defineStatement{variable: variable, value: t})
	return expr.RefVar(variable)
}

func newVariableFor(t *expr.Term) *expr.Var {
	return &expr.Var{Name: suggestVariableName(t), Type: t.Type}
}
