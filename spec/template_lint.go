package spec

import (
	"regexp"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// This file detects selectors and expressions that lack their ${} in a template, and would be used as literal text.

var (
	selectorPattern = regexp.MustCompile(`::text$|::attr\(|^\$\.\.?\pL|^\.//`)
	// pythonFieldPattern matches a Python format field, such as {name}, in a URL's path or as a query value.
	pythonFieldPattern = regexp.MustCompile(`(?:^[^?]*[^$?]|=)\{(\w+)\}`)
)

// rejectBareSelector records an error and returns true if the text of n looks like a selector.
func (c *checker) rejectBareSelector(n *source.Node) bool {
	if expr.IsTemplate(n.Text) || !selectorPattern.MatchString(n.Text) {
		return false
	}
	c.errs.Add(n.Pos,
		"this would be used as literal text; select it under let, or with ${css(...)}, ${xpath(...)} or ${json(...)}")
	return true
}

// rejectBareCode records an error for each selector or expression in values that lacks its ${}.
func (c *checker) rejectBareCode(scope expr.Scope, values ...*source.Node) {
	for _, n := range values {
		switch {
		case n.Is(source.Mapping):
			for _, entry := range n.Entries {
				c.rejectBareCode(scope, entry.Value)
			}
		case n.Is(source.Scalar) && !c.rejectBareSelector(n) && scope.LooksLikeExpression(n):
			c.errs.Add(n.Pos, "this would be used as literal text; to compute it, write ${%s}", n.Text)
		}
	}
}

// rejectPythonField records an error if a URL refers to a variable as {name} instead of ${name}.
func (c *checker) rejectPythonField(scope expr.Scope, n *source.Node) {
	text := expr.ReplaceExpressions(n.Text, func(string) string { return "x" })
	if field := pythonFieldPattern.FindStringSubmatch(text); field != nil && scope.Has(field[1]) {
		c.errs.Add(n.Pos, "{%s} would be sent literally; for the variable, write ${%[1]s}", field[1])
	}
}
