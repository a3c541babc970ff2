package dom

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// Selector is a compiled CSS selector or XPath.
type Selector struct {
	source          string
	query           *query.Query
	skipsScriptText bool
}

// Namespace binds a selector's prefix to a URI. The prefix then matches any prefix that a document uses for that URI.
type Namespace struct{ Prefix, URI string }

// CompileCSS compiles a CSS selector, which may have parsel's extensions.
func CompileCSS(source string, namespaces ...Namespace) (*Selector, error) {
	return compileSelector(query.CompileCSS, source, namespaces)
}

// CompileXPath compiles an XPath 1.0 expression.
func CompileXPath(source string, namespaces ...Namespace) (*Selector, error) {
	return compileSelector(query.CompileXPath, source, namespaces)
}

// MustCSS is like CompileCSS, but panics on an error.
func MustCSS(source string, namespaces ...Namespace) *Selector {
	return panicOnError(CompileCSS(source, namespaces...))
}

// MustXPath is like CompileXPath, but panics on an error.
func MustXPath(source string, namespaces ...Namespace) *Selector {
	return panicOnError(CompileXPath(source, namespaces...))
}

func panicOnError(s *Selector, err error) *Selector {
	if err != nil {
		panic(err)
	}
	return s
}

type queryCompiler func(source string, namespaces map[string]string) (*query.Query, error)

func compileSelector(compileQuery queryCompiler, source string, namespaces []Namespace) (*Selector, error) {
	uris := map[string]string{}
	for _, ns := range namespaces {
		uris[ns.Prefix] = ns.URI
	}
	q, err := compileQuery(source, uris)
	if err != nil {
		return nil, err
	}
	return &Selector{source, q, q.SkipsScriptText()}, nil
}

// NeedsBacktracking reports whether s calls re:test() with a pattern that compiles only in a program that imports
// package regex/backtrack.
func (s *Selector) NeedsBacktracking() bool { return s.query.NeedsBacktracking }

// String returns the source text of the selector.
func (s *Selector) String() string { return s.source }

// All returns the matches for the context node n, in document order, without blank text nodes.
func (s *Selector) All(n Node) []Node { return s.appendMatches([]Node{}, n, query.NoLimit) }

// AllIn returns the concatenated matches for each of nodes.
func (s *Selector) AllIn(nodes []Node) []Node {
	matches := []Node{}
	for _, n := range nodes {
		matches = s.appendMatches(matches, n, query.NoLimit)
	}
	return matches
}

// First returns the first match for n, or nil. It stops searching at that match.
func (s *Selector) First(n Node) *Node {
	if match, ok := s.findFirst(n); ok {
		return &match
	}
	return nil
}

// Text returns the text of the first match for n, or nil.
func (s *Selector) Text(n Node) *string {
	if match, ok := s.findFirst(n); ok {
		return new(match.Text())
	}
	return nil
}

// Texts returns the text of each match for n.
func (s *Selector) Texts(n Node) []string { return Texts(s.All(n)) }

// Exists reports whether there is a match for n. For a scalar XPath, it returns the result as a boolean.
func (s *Selector) Exists(n Node) bool {
	n = s.resolveContext(n, 1)
	if s.IsScalar() && n.doc != nil {
		_, truth := s.query.EvalScalar(&n.doc.tree, n.ref)
		return truth
	}
	_, ok := s.findFirst(n)
	return ok
}

func (s *Selector) findFirst(n Node) (Node, bool) {
	var one [1]Node
	found := s.appendMatches(one[:0], n, 1)
	return one[0], len(found) > 0
}

// resolveContext returns n in a tree that contains everything that s reads to find limit matches.
func (s *Selector) resolveContext(n Node, limit int) Node {
	switch {
	case n.doc == nil && n.ref.Node != nil:
		n.doc = &Document{tree: query.Tree{Root: n.ref.Node}}
	case n.doc == nil || n.doc.partial == nil:
	case n.isRoot() && limit > n.doc.partial.plan.limits[s], !n.isRoot() && !s.IsLocal():
		return n.toFullTree()
	}
	return n
}

// appendMatches appends up to limit matches for n. limit is 1 or query.NoLimit.
func (s *Selector) appendMatches(matches []Node, n Node, limit int) []Node {
	n = s.resolveContext(n, limit)
	if n.doc == nil {
		return matches
	}
	if kind := s.query.Kind(); kind != query.NodeSet {
		text, _ := s.query.EvalScalar(&n.doc.tree, n.ref)
		if kind == query.Number && text == "NaN" {
			return matches
		}
		return append(matches, newScalar(text, kind))
	}
	found := s.query.Select(&n.doc.tree, n.ref, limit)
	isVisible := func(match query.Node) bool { return !s.isInvisibleText(match, n) }
	for requested := limit; len(found) >= requested && !slices.ContainsFunc(found[:requested], isVisible); {
		requested *= 8
		found = s.query.Select(&n.doc.tree, n.ref, requested)
	}
	matches = slices.Grow(matches, min(limit, len(found)))
	for _, match := range found {
		if limit > 0 && isVisible(match) {
			matches = append(matches, n.doc.newNode(match))
			limit--
		}
	}
	return matches
}

// isInvisibleText reports whether match is a blank text node, or script or style text that s excludes.
func (s *Selector) isInvisibleText(match query.Node, from Node) bool {
	if match.Type != html.TextNode {
		return false
	}
	return strings.TrimSpace(match.Data) == "" ||
		s.skipsScriptText && isScriptOrStyle(match.Parent) && match.Parent != from.ref.Node
}

// FindUnknownTag returns a tag name of a CSS selector that is not in HTML, SVG or MathML and has no hyphen.
func (s *Selector) FindUnknownTag() (string, bool) {
	for _, tag := range s.query.TagNames {
		if !strings.Contains(tag, "-") && !isKnownTag(strings.ToLower(tag)) {
			return tag, true
		}
	}
	return "", false
}

// IsAbsolute reports whether an XPath starts with / or //, outside parentheses and predicates.
func (s *Selector) IsAbsolute() bool { return s.query.IsAbsolute }

// IsScalar reports whether the result of an XPath is a string, a number or a boolean.
func (s *Selector) IsScalar() bool { return s.query.Kind() != query.NodeSet }

// IsLocal reports whether s reads only the subtree of its context node.
func (s *Selector) IsLocal() bool { return s.query.IsLocal() }

// IsStreamable reports whether StreamXML can evaluate s: it uses only downward axes and no positions, and tests the
// ancestors of a match only by their names and attributes.
func (s *Selector) IsStreamable() bool { return s.query.RecordPaths() != nil }

// ListReadScopes returns the local names of the XML elements outside which s reads nothing, for [StreamXML]. It returns
// false if s may read any node.
func (s *Selector) ListReadScopes() (names []string, ok bool) { return s.query.ListReadScopes() }

func newNotStreamableError(s *Selector) error {
	return fmt.Errorf("the selector %q needs the whole document, so it cannot be streamed", s.source)
}

// EvalError is the panic value of a selector whose re:test() exceeds its time or memory limit.
type EvalError = query.EvalError
