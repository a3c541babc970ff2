package gen

import (
	"path"
	"slices"

	"github.com/spidergen/spidergen/spec/expr"
)

// This file has the predicates and measures on terms that decide how they are printed.

// listChildren returns the terms that are printed as part of t.
func listChildren(t *expr.Term) []*expr.Term {
	switch {
	case t.Op == expr.OpShared:
		return nil
	case t.Record != nil:
		var values []*expr.Term
		for _, assign := range t.Record.Assigns {
			values = append(values, assign.Value)
		}
		return values
	}
	return t.Args
}

// containsTerm reports whether t or a term nested in it satisfies matches.
func containsTerm(t *expr.Term, matches func(*expr.Term) bool) bool {
	return matches(t) || slices.ContainsFunc(listChildren(t), func(child *expr.Term) bool {
		return containsTerm(child, matches)
	})
}

func readsVariable(t *expr.Term, v *expr.Var) bool {
	return containsTerm(t, func(t *expr.Term) bool { return t.Var == v })
}

func isLocalVariable(t *expr.Term) bool { return t.Op == expr.OpVar && t.Var.Storage != expr.Global }

// listFreeVariables returns the local variables that t reads and does not declare, in order of first use.
func listFreeVariables(t *expr.Term) []*expr.Var {
	var free []*expr.Var
	seen := map[*expr.Var]bool{}
	var visit func(*expr.Term)
	visit = func(t *expr.Term) {
		for _, param := range t.Params {
			seen[param] = true
		}
		if t.Record != nil {
			seen[t.Record.Var] = true
		}
		if isLocalVariable(t) && !seen[t.Var] {
			seen[t.Var] = true
			free = append(free, t.Var)
		}
		for _, child := range listChildren(t) {
			visit(child)
		}
	}
	visit(t)
	return free
}

func isPage(t *expr.Term) bool { return t.Op == expr.OpPage }

func isHookCall(t *expr.Term) bool { return t.Pkg == expr.HooksPkg }

func isPageMethod(t *expr.Term) bool { return t.Op == expr.OpMethod && isPage(t.Args[0]) }

// isPageGetter reports whether t is a call such as page.Root().
func isPageGetter(t *expr.Term) bool { return isPageMethod(t) && len(t.Args) == 1 }

// hasSideEffects reports whether t may call a hook, or record or report an error on the page.
// Such terms must be evaluated in their original order, because the page keeps only the first error.
func hasSideEffects(t *expr.Term) bool {
	return containsTerm(t, func(t *expr.Term) bool {
		return t.MayFail || isHookCall(t) || slices.ContainsFunc(t.Args, isPage) && !isPageGetter(t)
	})
}

// canSkipEvaluation reports whether evaluating t is unobservable. Even a page getter can end the
// page, if the body does not parse.
func canSkipEvaluation(t *expr.Term) bool {
	return !containsTerm(t, func(t *expr.Term) bool { return isPage(t) || isHookCall(t) })
}

// hasPositionArgument reports whether t.Args[1] is a position in the spec.
func hasPositionArgument(t *expr.Term) bool {
	return isPageMethod(t) && slices.Contains([]string{"Check", "CountMatches", "Each", "EachJSON"}, t.Name)
}

func isOptCall(t *expr.Term, names ...string) bool {
	return t.Op == expr.OpFunc && t.Pkg == expr.OptPkg && slices.Contains(names, t.Name)
}

func isOperator(t *expr.Term, operator string) bool {
	return t.Op == expr.OpOperator && t.Name == operator
}

func isDereference(t *expr.Term) bool { return isOperator(t, "*") && len(t.Args) == 1 }

// isVariableAccess reports whether t only reads a variable, as in x, x.Field or *x.Field.
func isVariableAccess(t *expr.Term) bool {
	if t.Op == expr.OpMember || isDereference(t) {
		return isVariableAccess(t.Args[0])
	}
	return t.Op == expr.OpVar
}

// isUntypedConstant reports whether Go evaluates t as a constant, whose type depends on the context.
func isUntypedConstant(t *expr.Term) bool {
	if t.Op == expr.OpOperator {
		return !slices.ContainsFunc(t.Args, func(arg *expr.Term) bool { return !isUntypedConstant(arg) })
	}
	return t.Op == expr.OpLiteral || t.Op == expr.OpMissing
}

// areEqualTerms compares two terms that contain no function literal.
func areEqualTerms(a, b *expr.Term) bool {
	return a.Op == b.Op && a.Op != expr.OpLambda && a.Pkg == b.Pkg && a.Name == b.Name && a.Var == b.Var &&
		slices.EqualFunc(a.Args, b.Args, areEqualTerms)
}

// isFunctionValue reports whether lambda only passes its parameter on, so that it can be printed as
// pkg.Function, Type.Method or receiver.Method.
func isFunctionValue(lambda *expr.Term) bool {
	if lambda.Record != nil || len(lambda.Params) != 1 {
		return false
	}
	param, body := lambda.Params[0], lambda.Args[0]
	argCount := len(body.Args)
	if body.Variadic || argCount == 0 || body.Args[argCount-1].Var != param {
		return false
	}
	switch {
	case body.Op == expr.OpFunc:
		return argCount == 1 && body.Pkg != ""
	case body.Op == expr.OpMethod && argCount == 1:
		return !param.Type.Optional && param.Type.Kind != expr.Map
	case body.Op == expr.OpMethod && argCount == 2:
		return !readsVariable(body.Args[0], param) && measureNesting(body.Args[0]) < maxNesting
	}
	return false
}

// maxNesting is the largest number of nested calls that is printed as a single expression.
const maxNesting = 3

// measureNesting returns the depth of the calls in t. Function literals and control flow exceed maxNesting.
func measureNesting(t *expr.Term) int {
	switch {
	case t.Op == expr.OpLambda && isFunctionValue(t):
		return measureNesting(t.Args[0].Args[0])
	case t.Op == expr.OpLambda, t.Op == expr.OpConditional, isOptCall(t, "Try"):
		return maxNesting + 1
	}
	depth := 0
	for _, child := range listChildren(t) {
		depth = max(depth, measureNesting(child))
	}
	if t.Op == expr.OpFunc || t.Op == expr.OpMethod && !isPageGetter(t) {
		depth++
	}
	return depth
}

// estimateWidth returns the approximate length of t in Go. subjectWidth is the length of the name
// that its selectors and positions are named after. The result never depends on a line number.
func estimateWidth(t *expr.Term, subjectWidth int) int {
	width := len(t.Name)
	switch t.Op {
	case expr.OpShared:
		return subjectWidth + len("Selector")
	case expr.OpVar:
		return len(t.Var.Name) + 1
	case expr.OpPage:
		return len("page")
	case expr.OpLiteral, expr.OpMissing:
		return width + len(`""`)
	case expr.OpFunc, expr.OpName, expr.OpComposite:
		width += len(path.Base(t.Pkg)) + 1
	case expr.OpMember, expr.OpMethod, expr.OpOperator:
		width--
	case expr.OpAddress:
		width += len("new")
	case expr.OpList, expr.OpCast:
		width += len("[]string")
	case expr.OpLambda:
		width -= len("(text), ")
	}
	for i, child := range listChildren(t) {
		if i == 1 && hasPositionArgument(t) {
			width += len("at., ") + subjectWidth
		} else {
			width += len(", ") + estimateWidth(child, subjectWidth)
		}
	}
	return width
}
