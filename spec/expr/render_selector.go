package expr

import (
	"regexp"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/spec/source"
)

// nonElementPattern matches a selector that ends in a step to text or to an attribute.
var nonElementPattern = regexp.MustCompile(`(::text|::attr\([^()]*\)|(^|/)(text\(\)|@[\w:*-]+))$`)

// CheckWaitSelector checks a CSS selector or an XPath that runs on a page in the browser, and returns its text.
func (s Scope) CheckWaitSelector(n *source.Node) string {
	text, _ := s.compileRenderSelector(n)
	return text
}

// CheckElementSelector is CheckWaitSelector for the target of an action, which must be an element. n may be nil.
func (s Scope) CheckElementSelector(n *source.Node) string {
	if n == nil {
		return ""
	}
	text, matcher := s.compileRenderSelector(n)
	if matcher != nil && (matcher.IsScalar() || nonElementPattern.MatchString(text)) {
		s.Errors.Add(n.Pos, "the browser acts on an element, and this selects text, an attribute or a value")
	}
	return text
}

func (s Scope) compileRenderSelector(n *source.Node) (string, *dom.Selector) {
	sel, ok := s.parseSelector(n, Bare)
	if !ok {
		return "", nil
	}
	if sel.language == JSONPath {
		s.Errors.Add(n.Pos, "expected a CSS selector or an XPath, got a JSONPath")
		return "", nil
	}
	sel.bare = false // it cannot be a mistyped constant
	_, matcher := s.compileMarkup(sel, false)
	return sel.text, matcher
}
