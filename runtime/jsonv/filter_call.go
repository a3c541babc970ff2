package jsonv

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// argument is a compiled function argument.
type argument struct {
	value operand
	nodes subquery // set only if the argument is a query, which the library checks for count
}

// compileCall compiles the next function call in the source text, and returns argumentCount arguments.
//
// spec.FuncExpr has no accessors for its name and arguments, and its String method is lossy. The compiler
// visits calls in source order, so it takes each one from the text and parses the arguments separately.
func (c *compiler) compileCall(argumentCount int) (name string, arguments []argument) {
	arguments = make([]argument, argumentCount)
	name, sources, rest := cutCall(c.unscanned)
	if len(sources) != argumentCount { // the library accepts some malformed calls, such as length(@,)
		c.err = cmp.Or(c.err, fmt.Errorf("invalid function call: expected %d argument(s) in parentheses", argumentCount))
		return name, arguments
	}
	for i, source := range sources {
		arguments[i] = c.compileArgument(strings.TrimSpace(source))
	}
	c.unscanned = rest
	return name, arguments
}

// compileArgument parses source as part of a filter: a query as an existence test, and a literal or
// a call as the left side of a comparison.
func (c *compiler) compileArgument(source string) argument {
	c.unscanned = source
	filter := source
	if !strings.HasPrefix(source, "@") && !strings.HasPrefix(source, "$") {
		filter += "==0"
	}
	if parsed, err := jsonpath.Parse("$[?" + filter + "]"); err == nil {
		switch node := parsed.Query().Segments()[0].Selectors()[0].(*spec.FilterSelector).LogicalOr[0][0].(type) {
		case *spec.ExistExpr:
			nodes := c.compilePathQuery(node.PathQuery)
			return argument{value: nodes.selectOne, nodes: nodes}
		case *spec.CompExpr:
			return argument{value: c.compileOperand(node.Left())}
		}
	}
	c.err = cmp.Or(c.err, fmt.Errorf("invalid function argument %q", source))
	return argument{}
}

// cutCall finds the first function call in source that is outside string literals. It returns the name,
// the source text of each argument, and the text after the call. If there is no call, arguments is nil.
func cutCall(source string) (name string, arguments []string, rest string) {
	depth := 0 // of parentheses and brackets, counted from the call's own
	argumentStart := 0
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\'' || c == '"':
			i = findClosingQuote(source, i)
		case depth == 0 && c == '(':
			name = source[len(strings.TrimRight(source[:i], "abcdefghijklmnopqrstuvwxyz")):i]
			if name != "" { // otherwise the parenthesis groups an expression
				depth, argumentStart = 1, i+1
			}
		case depth == 0:
		case depth == 1 && c == ',':
			arguments = append(arguments, source[argumentStart:i])
			argumentStart = i + 1
		case depth == 1 && c == ')':
			return name, append(arguments, source[argumentStart:i]), source[i+1:]
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		}
	}
	return "", nil, ""
}

// findClosingQuote returns the index of the quote that ends the string literal at source[start].
func findClosingQuote(source string, start int) int {
	i := start + 1
	for ; i < len(source) && source[i] != source[start]; i++ {
		if source[i] == '\\' {
			i++
		}
	}
	return i
}
