package expr

import (
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/regex"
)

// call holds the checker's state for one function call.
type call struct {
	expression
	node ast.Node
	name string
	args []ast.Node
	// checkedArgs caches the checked arguments by index, so that no error is reported twice.
	checkedArgs map[int]*Term
}

// builtin is a built-in function, with the range of its argument count.
type builtin struct {
	minArgs, maxArgs int
	check            func(*call) *Term
}

// unlimitedArgs is the maxArgs of a variadic function.
const unlimitedArgs = 1000

// FunctionNames lists the language's functions.
func FunctionNames() []string { return slices.Sorted(maps.Keys(getBuiltins())) }

func (e expression) checkCall(node ast.Node, name string, args []ast.Node) *Term {
	c := &call{e, node, name, args, map[int]*Term{}}
	f, known := getBuiltins()[name]
	switch hook := e.Hooks[name]; {
	case hook != nil:
		return c.checkHookCall(hook)
	case !known && e.HooksFailed:
		return NewInvalid()
	case !known:
		e.Errors.AddUnknown(e.pos(node), "function", name,
			slices.AppendSeq(FunctionNames(), slices.Values(slices.Sorted(maps.Keys(e.Hooks)))))
		return NewInvalid()
	case len(args) < f.minArgs || len(args) > f.maxArgs:
		return c.reportError("%s takes %s, not %d", name, f.formatArity(), len(args))
	}
	return f.check(c)
}

func (f builtin) formatArity() string {
	switch {
	case f.maxArgs == unlimitedArgs:
		return fmt.Sprintf("%d or more arguments", f.minArgs)
	case f.minArgs < f.maxArgs:
		return fmt.Sprintf("%d to %d arguments", f.minArgs, f.maxArgs)
	case f.minArgs == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", f.minArgs)
}

func (c *call) reportError(format string, args ...any) *Term {
	return c.reportErrorAt(c.node, format, args...)
}

func (c *call) checkArg(i int) *Term {
	if c.checkedArgs[i] == nil {
		c.checkedArgs[i] = c.checkNode(c.args[i])
	}
	return c.checkedArgs[i]
}

func (c *call) expectArg(i int, typ Type) *Term { return c.expectAt(c.checkArg(i), typ, c.args[i]) }

// expectStringLiteral returns an argument that must be a string literal.
func (c *call) expectStringLiteral(i int, label string) (string, bool) {
	t := c.checkArg(i)
	if t.Op == OpLiteral && t.Type.Kind == String {
		return t.Name, true
	}
	if !t.IsInvalid() {
		c.reportErrorAt(c.args[i], "%s is checked at compile time, so it must be a string literal", label)
	}
	return "", false
}

// checkPattern checks a regular expression. A computed pattern is compiled at run time.
func (e expression) checkPattern(node ast.Node) (*Term, *regex.Regex) {
	t := e.expectAt(e.checkNode(node), stringType, node)
	if t.Op == OpLiteral {
		return e.compileRegex(t.Name, e.pos(node))
	}
	e.NeedsBacktracking = true
	return callFallible(Of(Opaque), "Regex", OrZero(Coalesce(t, NewString(fn.NoMatch)))), nil
}

// expectList returns an argument as a list, which may be missing.
func (c *call) expectList(i int) *Term {
	t := c.checkArg(i)
	list, ok := convertToList(t)
	if !ok {
		return c.reportErrorAt(c.args[i], "%s needs a list, got %s", c.name, t.Type)
	}
	return list
}

// applyToList applies f to the first argument, as a non-optional list.
func (c *call) applyToList(f func(list *Term) *Term) *Term { return lift1(c.expectList(0), f) }

// checkPredicate checks the second argument, with # bound to element.
func (c *call) checkPredicate(element *Term) *Term {
	inner := c.expression
	inner.element = element
	if wrapped, ok := c.args[1].(*ast.PredicateNode); ok {
		return inner.checkNode(wrapped.Node)
	}
	return inner.checkNode(c.args[1])
}

// checkFilterFunc returns the predicate as a boolean function of an element of list.
func (c *call) checkFilterFunc(list *Term) *Term {
	return newUnaryLambda(*list.Type.Elem, func(element *Term) *Term {
		return c.convertToCondition(c.checkPredicate(element), c.pos(c.args[1]))
	})
}

// defineBuiltin defines a function that converts its arguments to the kinds in params and calls fn.goName, or the page
// method goName if it can fail. The params after the first required are optional.
func defineBuiltin(goName string, result Type, fails bool, required int, params ...Kind) builtin {
	return builtin{required, len(params), func(c *call) *Term {
		args := make([]*Term, len(c.args))
		for i := range args {
			args[i] = c.expectArg(i, Of(params[i]))
		}
		return lift(func(args ...*Term) *Term {
			t := CallFunc(result, FnPkg, goName, args...)
			if fails {
				t = callFallible(result, goName, args...)
			}
			t.Variadic = required < len(params)
			return t
		}, args...)
	}}
}
