// Package query compiles CSS and XPath 1.0 to one expression type and evaluates it on a tree.
//
// CSS compiles to location steps, as in parsel, so both languages share their semantics and optimizations. This package
// evaluates the steps itself, to guarantee document order and linear cost. cascadia matches attribute values and state
// pseudo-classes, and antchfx/xpath evaluates the string and number functions.
package query

import "math"

// Query is a compiled selector. It is immutable: all evaluation state is in the Tree.
type Query struct {
	root *expr
	// TagNames are the element names in a CSS selector, in their original case.
	TagNames []string
	// IsAbsolute is set if an XPath has a path that starts at the root, outside parentheses and predicates.
	IsAbsolute bool
	// NeedsBacktracking is set if the pattern of a re:test() call needs package regex/backtrack.
	NeedsBacktracking bool
}

// Kind is the type of an expression's result.
type Kind uint8

// The four types of XPath.
const (
	NodeSet Kind = iota
	String
	Number
	Boolean
)

// NoLimit is the limit for which Select returns every match.
const NoLimit = math.MaxInt

// Kind returns the type of the query's result.
func (q *Query) Kind() Kind { return q.root.kind }

// IsLocal reports whether the query reads only the subtree of its context node.
func (q *Query) IsLocal() bool { return q.root.ancestorLevels == 0 }

// Select returns the matches of a node-set query in document order. It may stop after limit matches. The caller must
// not modify the slice.
func (q *Query) Select(t *Tree, from Node, limit int) []Node {
	return q.root.selectNodes(evalContext{t, from, 1, 1}, limit)
}

// EvalScalar evaluates a query that is not a node-set, and converts the result to a string and to a boolean.
func (q *Query) EvalScalar(t *Tree, from Node) (text string, truth bool) {
	v := q.root.eval(evalContext{t, from, 1, 1})
	return v.toString(), v.toBool()
}
