package expr

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// ComputeProjection returns the members of a JSON response that terms read. loops has the sequence of each loop
// variable. The result is nil if the terms may read the whole response or a whole row, so that there is little to skip.
func ComputeProjection(terms []*Term, loops map[*Var]*Term) jsonv.Projection {
	a := &readAnalysis{root: &readTree{}, loops: loops, visited: map[*Term]bool{}}
	for _, t := range terms {
		a.recordUse(t)
	}
	for _, sequence := range loops {
		if a.resolveOrigin(sequence) == nil {
			a.recordUse(sequence)
		}
	}
	for _, sequence := range loops {
		if rows := a.resolveOrigin(sequence); rows != nil && rows.isWhole {
			return nil
		}
	}
	if a.root.children == nil {
		return nil
	}
	return a.root.toProjection()
}

// readTree records what is read of one value of the response.
type readTree struct {
	children map[string]*readTree
	isWhole  bool
	// mayUnwrap is true if children applies to the value or, if that is an array, to its elements.
	mayUnwrap bool
}

func (r *readTree) getChild(key string) *readTree {
	if r.children == nil {
		r.children = map[string]*readTree{}
	}
	if r.children[key] == nil {
		r.children[key] = &readTree{}
	}
	return r.children[key]
}

// followPath returns the tree of the matches of a compiled JSONPath.
func (r *readTree) followPath(compiled *Term, isList bool) *readTree {
	path := jsonv.MustPath(compiled.Args[0].Args[0].Name)
	keys, isExact := path.Steps()
	for _, key := range keys {
		r = r.getChild(key)
	}
	r.isWhole = r.isWhole || !isExact
	r.mayUnwrap = r.mayUnwrap || isList && path.UnwrapsSingleArray()
	return r
}

func (r *readTree) toProjection() jsonv.Projection {
	if r.isWhole || r.children[jsonv.AnyChild] != nil && (len(r.children) > 1 || r.mayUnwrap) {
		return nil
	}
	projection := jsonv.Projection{}
	for key, child := range r.children {
		projection[key] = child.toProjection()
	}
	return projection
}

// readAnalysis follows the response through paths, member accesses and loops. Any other use of a value may read all of
// it.
type readAnalysis struct {
	root    *readTree
	loops   map[*Var]*Term
	visited map[*Term]bool
}

// resolveOrigin returns the tree of the value of the response that t is, or is a list of. It returns nil for any other
// term.
func (a *readAnalysis) resolveOrigin(t *Term) *readTree {
	switch {
	case t.Op == OpVar && a.loops[t.Var] != nil:
		return a.resolveOrigin(a.loops[t.Var])
	case t.isPageCall("JSON"):
		return a.root
	case t.isPageCall("EachJSON"):
		return a.root.followPath(t.Args[2], true)
	case t.isPageCall("CountMatches"):
		return a.resolveOrigin(t.Args[2])
	case t.isPathCall() && (t.Name == "First" || t.Name == "All" || t.Name == "Nodes"):
		if from := a.resolveOrigin(t.Args[1]); from != nil {
			return from.followPath(t.Args[0], t.Name == "All")
		}
	case t.Op == OpMethod && t.Name == "Get" && len(t.Args) == 2 && t.Args[1].Op == OpLiteral &&
		t.Args[1].Name != jsonv.AnyChild:
		if from := a.resolveOrigin(t.Args[0]); from != nil {
			return from.getChild(t.Args[1].Name)
		}
	}
	return nil
}

// recordUse records that all of the value of t, which may be nil, is read.
func (a *readAnalysis) recordUse(t *Term) {
	if t == nil || a.visited[t] {
		return
	}
	a.visited[t] = true
	if origin := a.resolveOrigin(t); origin != nil {
		origin.isWhole = true
		return
	}
	for _, operand := range t.listAllOperands() {
		a.recordUse(operand)
	}
}

// listAllOperands is listOperands with the instrumentation, and with a record's guard, which may be nil.
func (t *Term) listAllOperands() []*Term {
	if t.Record == nil {
		return t.Args
	}
	return slices.Concat(t.Args, t.listOperands(), []*Term{t.Record.Guard})
}
