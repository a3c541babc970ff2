package synthesis

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom"
)

// MaxSelectorRuns is the number of selectors to run for one value. It keeps the search time linear in the page size.
const MaxSelectorRuns = 400

// Scope is the context node of selectors. The zero Scope is the document.
type Scope struct {
	Row *html.Node
	// Tail is the next sibling, if a row consists of two elements.
	Tail *html.Node
}

// Contains reports whether e is inside the scope.
func (s Scope) Contains(e *html.Node) bool {
	return s.Row == nil || IsWithin(e, s.Row) || s.Tail != nil && IsWithin(e, s.Tail)
}

// ByCost returns a comparison function that orders by ascending cost.
func ByCost[T any](cost func(T) float64) func(a, b T) int {
	return func(a, b T) int { return cmp.Compare(cost(a), cost(b)) }
}

func isXPath(selector string) bool {
	return selector == "." || strings.HasPrefix(selector, "./") || strings.IndexAny(selector, "/@") == 0
}

// Compile compiles CSS or XPath. It returns nil if the selector is not valid in a spec.
func Compile(selector string) *dom.Selector {
	compile := dom.CompileCSS
	if isXPath(selector) {
		compile = dom.CompileXPath
	}
	compiled, err := compile(selector)
	if err != nil || strings.Contains(selector, "${") || strings.ContainsFunc(selector, unicode.IsControl) {
		return nil
	}
	return compiled
}

// DetectLanguage returns the key for selector in a spec: css or xpath.
func DetectLanguage(selector string) string {
	if isXPath(selector) {
		return "xpath"
	}
	return "css"
}

// CanBeBare reports whether selector is valid without a css or xpath key.
func CanBeBare(selector, format string) bool {
	_, unknown := Compile(selector).FindUnknownTag()
	return !unknown || format == "xml"
}

// GetContext returns the node from which the selectors of scope start.
func (t *Tree) GetContext(scope Scope) dom.Node {
	if scope.Row != nil {
		return t.Nodes[scope.Row]
	}
	return t.Root
}
