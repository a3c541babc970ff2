package jsonv

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/theory/jsonpath/spec"
)

type (
	// predicate is a filter's condition on the current node.
	predicate func(current, root Value) bool
	// operand returns a value, or false for the RFC's Nothing.
	operand func(current, root Value) (Value, bool)
)

// compiler converts the library's syntax tree to functions over Values.
type compiler struct {
	unscanned      string // the source text after the last compiled function call; see compileCall
	rootReferences int    // the number of queries in filters that start with $
	err            error  // the first error
}

func (c *compiler) compileQuery(segments []*spec.Segment) query {
	var q query
	for _, s := range segments {
		compiled := segment{descendant: s.IsDescendant()}
		for _, parsed := range s.Selectors() {
			sel := selector{Selector: parsed}
			if filter, ok := parsed.(*spec.FilterSelector); ok {
				referencesBefore := c.rootReferences
				sel.filter = c.compileOr(filter.LogicalOr)
				sel.usesRoot = c.rootReferences > referencesBefore
			}
			compiled.selectors = append(compiled.selectors, sel)
		}
		q = append(q, compiled)
	}
	return q
}

// subquery is a query inside a filter.
type subquery struct {
	query
	fromRoot bool
}

func (c *compiler) compileSubquery(segments []*spec.Segment, fromRoot bool) subquery {
	if fromRoot {
		c.rootReferences++
	}
	return subquery{c.compileQuery(segments), fromRoot}
}

func (c *compiler) compilePathQuery(parsed *spec.PathQuery) subquery {
	return c.compileSubquery(parsed.Segments(), strings.HasPrefix(parsed.String(), "$"))
}

// countMatches returns the first match and the number of matches. It stops at limit, unless that is 0.
func (q subquery) countMatches(current, root Value, limit int) (first Value, count int) {
	if q.fromRoot {
		current = root
	}
	q.walk(current, root, func(v Value) bool {
		count++
		if count == 1 {
			first = v
		}
		return count != limit
	})
	return first, count
}

func (q subquery) hasMatch(current, root Value) bool {
	_, count := q.countMatches(current, root, 1)
	return count > 0
}

// selectOne is the query as an operand: Nothing unless it has exactly one match.
func (q subquery) selectOne(current, root Value) (Value, bool) {
	if v, count := q.countMatches(current, root, 2); count == 1 {
		return v, true
	}
	return Value{}, false
}

func (c *compiler) compileOr(alternatives spec.LogicalOr) predicate {
	conjunctions := make([][]predicate, len(alternatives))
	for i, conditions := range alternatives {
		for _, condition := range conditions {
			conjunctions[i] = append(conjunctions[i], c.compilePredicate(condition))
		}
	}
	return func(current, root Value) bool {
		isFalse := func(p predicate) bool { return !p(current, root) }
		return slices.ContainsFunc(conjunctions, func(all []predicate) bool { return !slices.ContainsFunc(all, isFalse) })
	}
}

func negate(p predicate) predicate {
	return func(current, root Value) bool { return !p(current, root) }
}

func (c *compiler) compilePredicate(node spec.BasicExpr) predicate {
	switch node := node.(type) {
	case *spec.ParenExpr:
		return c.compileOr(node.LogicalOr)
	case *spec.NotParenExpr:
		return negate(c.compileOr(node.LogicalOr))
	case *spec.ExistExpr:
		return c.compilePathQuery(node.PathQuery).hasMatch
	case *spec.NonExistExpr:
		return negate(c.compilePathQuery(node.PathQuery).hasMatch)
	case *spec.FuncExpr:
		return c.compileRegexpFunction()
	case spec.NotFuncExpr:
		return negate(c.compileRegexpFunction())
	}
	return c.compileComparison(node.(*spec.CompExpr))
}

func (c *compiler) compileComparison(node *spec.CompExpr) predicate {
	left := c.compileOperand(node.Left())
	right := c.compileOperand(node.Right())
	op := node.Op()
	if op == spec.GreaterThan || op == spec.GreaterThanEqualTo {
		left, right = right, left
	}
	return func(current, root Value) bool {
		a, hasA := left(current, root)
		b, hasB := right(current, root)
		if hasA == hasB && Equal(a, b) {
			return op == spec.EqualTo || op == spec.LessThanEqualTo || op == spec.GreaterThanEqualTo
		}
		if op == spec.EqualTo || op == spec.NotEqualTo {
			return op == spec.NotEqualTo
		}
		isOrdered := a.Kind() == b.Kind() && (a.Kind() == NumberKind || a.Kind() == StringKind)
		return isOrdered && Compare(a, b) < 0
	}
}

func (c *compiler) compileOperand(node spec.CompVal) operand {
	switch node := node.(type) {
	case *spec.LiteralArg:
		literal, _ := FromAny(node.Value()) // cannot fail: it is a JSON scalar
		return func(_, _ Value) (Value, bool) { return literal, true }
	case *spec.SingularQueryExpr:
		var segments []*spec.Segment
		for _, sel := range node.Selectors() {
			segments = append(segments, spec.Child(sel))
		}
		return c.compileSubquery(segments, !node.IsRelative()).selectOne
	}
	return c.compileValueFunction()
}

// compileValueFunction compiles the next call, which is of count, length or value.
func (c *compiler) compileValueFunction() operand {
	name, arguments := c.compileCall(1)
	argument := arguments[0]
	switch name {
	case "count":
		return func(current, root Value) (Value, bool) {
			_, count := argument.nodes.countMatches(current, root, 0)
			return Int(int64(count)), true
		}
	case "length":
		return func(current, root Value) (Value, bool) {
			v, _ := argument.value(current, root)
			if length := v.Len(); length != nil {
				return Int(*length), true
			}
			return Value{}, false
		}
	}
	return argument.value
}

// compileRegexpFunction compiles the next call, which is of match or search.
func (c *compiler) compileRegexpFunction() predicate {
	type compiledPattern struct {
		source string
		regexp *regexp.Regexp
	}
	name, arguments := c.compileCall(2)
	subject, pattern := arguments[0].value, arguments[1].value
	var cache atomic.Pointer[compiledPattern] // the pattern may come from the document, but rarely changes
	return func(current, root Value) bool {
		text, _ := subject(current, root)
		source, _ := pattern(current, root)
		if text.Kind() != StringKind || source.Kind() != StringKind {
			return false
		}
		cached := cache.Load()
		if cached == nil || cached.source != source.text() {
			cached = &compiledPattern{source.text(), compileIRegexp(source.text(), name == "match")}
			cache.Store(cached)
		}
		return cached.regexp != nil && cached.regexp.MatchString(text.text())
	}
}

// compileIRegexp compiles an I-Regexp (RFC 9485), whose dot excludes \r too. It returns nil if source is invalid.
func compileIRegexp(source string, anchored bool) *regexp.Regexp {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil
	}
	excludeCarriageReturn(tree)
	source = tree.String()
	if anchored {
		source = `\A(?:` + source + `)\z`
	}
	compiled, _ := regexp.Compile(source)
	return compiled
}

func excludeCarriageReturn(tree *syntax.Regexp) {
	if tree.Op == syntax.OpAnyCharNotNL {
		tree.Op, tree.Rune = syntax.OpCharClass, []rune{0, '\n' - 1, '\n' + 1, '\r' - 1, '\r' + 1, '\U0010FFFF'}
	}
	for _, sub := range tree.Sub {
		excludeCarriageReturn(sub)
	}
}
