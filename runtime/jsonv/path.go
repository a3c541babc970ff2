package jsonv

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// Path is a compiled JSONPath query (RFC 9535). It is safe for concurrent use.
//
// theory/jsonpath parses the query, and this package evaluates it: the library needs Go maps, which lose the
// order of object members, and it compares numbers as floats.
type Path struct {
	source   string
	segments query
}

// query is a chain of segments.
type query []segment

type segment struct {
	descendant bool
	selectors  []selector
}

type selector struct {
	spec.Selector
	filter   predicate // nil unless this is a filter selector
	usesRoot bool      // the filter refers to $
}

// CompilePath parses a JSONPath query.
func CompilePath(source string) (*Path, error) {
	parsed, err := jsonpath.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s%s", strings.TrimPrefix(err.Error(), "jsonpath: "), suggestFix(source))
	}
	c := compiler{unscanned: source}
	segments := c.compileQuery(parsed.Query().Segments())
	if c.err != nil {
		return nil, c.err
	}
	return &Path{source, segments}, nil
}

// suggestFix returns a hint to append to a syntax error, or "". It rewrites the syntax of other JSONPath
// dialects, and suggests the result if that is valid.
func suggestFix(source string) string {
	plainName := regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	dottedName := regexp.MustCompile(`\.\.?[^.\[\]()'"=<>!&|,*]*[^.\[\]()'"=<>!&|,*\s]`)
	fixed := dottedName.ReplaceAllStringFunc(source, func(step string) string {
		name := strings.TrimLeft(step, ".")
		dots := strings.TrimSuffix(step, name)
		switch {
		case plainName.MatchString(name):
			return step
		case dots == ".":
			dots = ""
		}
		if strings.Trim(name, "0123456789") == "" && (len(name) < 3 || name[0] != '0') {
			return dots + "[" + name + "]"
		}
		return dots + "['" + name + "']"
	})
	fixed = regexp.MustCompile(`([^.])\.\[`).ReplaceAllString(fixed, "$1[")
	fixed = regexp.MustCompile(`([^=!<>])=([^=~])`).ReplaceAllString(fixed, "$1==$2")
	if _, err := jsonpath.Parse(fixed); err == nil {
		return ": write " + fixed
	}
	switch {
	case strings.Contains(source, "=~"):
		return ": JSONPath has no =~, write search(@.name, 'pattern')"
	case strings.Contains(source, ".length"):
		return ": write length(@) in a filter, [-1] for the last element, or len() in an expression"
	}
	return ""
}

// MustPath is CompilePath for a query that is known to be valid.
func MustPath(source string) *Path {
	path, err := CompilePath(source)
	if err != nil {
		panic(fmt.Sprintf("JSONPath %q: %v", source, err))
	}
	return path
}

// String returns the query as it was written.
func (p *Path) String() string { return p.source }

// IsSingular reports whether the query can match at most one value.
func (p *Path) IsSingular() bool {
	for _, s := range p.segments {
		if s.descendant || !s.selectsOne() {
			return false
		}
	}
	return true
}

// FirstName returns the member name that the query starts with, or "".
func (p *Path) FirstName() string {
	if len(p.segments) == 0 || p.segments[0].descendant || len(p.segments[0].selectors) > 1 {
		return ""
	}
	name, _ := p.segments[0].selectors[0].Selector.(spec.Name)
	return string(name)
}

// selectsOne reports whether the segment is a single name or index.
func (s segment) selectsOne() bool {
	switch s.selectors[0].Selector.(type) {
	case spec.Name, spec.Index:
		return len(s.selectors) == 1
	}
	return false
}

// Nodes returns every match in document order, as the RFC defines them. The list is never nil.
func (p *Path) Nodes(root Value) []Value { return p.segments.appendNodes([]Value{}, root, root) }

// First returns the first match that is not null, or null.
func (p *Path) First(root Value) Value {
	var first Value
	p.segments.walk(root, root, func(v Value) bool {
		first = v
		return v.IsNull()
	})
	return first
}

// All returns the matches as a list: nulls are omitted, and a single array is replaced by its elements. The list
// is never nil.
func (p *Path) All(root Value) []Value {
	nodes := p.segments.appendNodes(make([]Value, 0, 4), root, root)
	if len(nodes) == 1 && p.UnwrapsSingleArray() {
		nodes = append(nodes[:0], nodes[0].AsList()...)
	}
	return slices.DeleteFunc(nodes, Value.IsNull)
}

// UnwrapsSingleArray reports whether All replaces a single array by its elements. It is false for a query that ends
// in a wildcard, filter or slice, so that $.rows[*] yields rows even if there is only one.
func (p *Path) UnwrapsSingleArray() bool {
	return len(p.segments) == 0 || p.segments[len(p.segments)-1].selectsOne()
}

func (q query) appendNodes(nodes []Value, v, root Value) []Value {
	q.walk(v, root, func(node Value) bool {
		nodes = append(nodes, node)
		return true
	})
	return nodes
}

// walk calls visit for each match under v. It stops and returns false when visit returns false.
func (q query) walk(v, root Value, visit func(Value) bool) bool {
	if len(q) == 0 {
		return visit(v)
	}
	if q[0].descendant { // The rules for linked data would select a value once for each level.
		v = v.withoutFlags()
	}
	for i := range q[0].selectors {
		if !q[0].selectors[i].walk(q[1:], v, root, visit) {
			return false
		}
	}
	if q[0].descendant {
		for i := range v.childCount() {
			if child := v.child(i); child.childCount() > 0 && !q.walk(child, root, visit) {
				return false
			}
		}
	}
	return true
}

func (s *selector) walk(rest query, v, root Value, visit func(Value) bool) bool {
	switch parsed := s.Selector.(type) {
	case spec.Name:
		member, ok := v.Lookup(string(parsed))
		return !ok || rest.walk(member, root, visit)
	case spec.Index:
		element, ok := v.lookupIndex(int64(parsed))
		return !ok || rest.walk(element, root, visit)
	case spec.SliceSelector:
		elements, step := v.elements(), parsed.Step()
		lower, upper := parsed.Bounds(len(elements))
		from, to := lower, upper
		if step < 0 {
			from, to = upper, lower
		}
		for i := from; step > 0 && i < to || step < 0 && i > to; i += step {
			if !rest.walk(elements[i], root, visit) {
				return false
			}
		}
		return true
	}
	for i := range v.childCount() { // a wildcard or a filter
		if child := v.child(i); s.matches(child, root) && !rest.walk(child, root, visit) {
			return false
		}
	}
	return true
}

func (s *selector) matches(v, root Value) bool { return s.filter == nil || s.filter(v, root) }

func (v Value) childCount() int {
	if v.Kind() < ArrayKind {
		return 0
	}
	return v.length()
}

func (v Value) child(i int) Value {
	if v.Kind() == ArrayKind {
		return v.elements()[i]
	}
	return v.members()[i].Value
}
