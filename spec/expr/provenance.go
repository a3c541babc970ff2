package expr

import (
	"iter"
	"regexp"
	"slices"
)

// Provenance traces terms through local variables to the response that they read.
type Provenance struct {
	values map[*Var]*Term
	// elements holds the loop variables whose list comes from the response.
	elements map[*Var]bool
}

// NewProvenance returns a Provenance that knows no variables.
func NewProvenance() *Provenance { return &Provenance{map[*Var]*Term{}, map[*Var]bool{}} }

// AddValue records that v holds value.
func (p *Provenance) AddValue(v *Var, value *Term) { p.values[v] = value }

// AddElement records that v ranges over list. The variables that list reads must be known.
func (p *Provenance) AddElement(v *Var, list *Term) { p.elements[v] = p.ReadsResponse(list) }

// listOperands returns the terms that t evaluates, without the instrumentation that LoadTraced adds.
func (t *Term) listOperands() []*Term {
	if t.Pkg == ReplayPkg && t.Name == "Trace" {
		return t.Args[2:3]
	}
	if t.Record == nil {
		return t.Args
	}
	var values []*Term
	for _, assign := range t.Record.Assigns {
		values = append(values, assign.Value)
	}
	return values
}

// walk yields each distinct term in terms, in their operands and in the values of their variables.
func (p *Provenance) walk(terms ...*Term) iter.Seq[*Term] {
	return func(yield func(*Term) bool) {
		isVisited := map[*Term]bool{nil: true}
		for pending := slices.Clone(terms); len(pending) > 0; pending = pending[1:] {
			if t := pending[0]; !isVisited[t] {
				if !yield(t) {
					return
				}
				isVisited[t] = true
				pending = append(append(pending, p.values[t.Var]), t.listOperands()...)
			}
		}
	}
}

func (p *Provenance) contains(matches func(*Term) bool, terms ...*Term) bool {
	for t := range p.walk(terms...) {
		if matches(t) {
			return true
		}
	}
	return false
}

func (t *Term) isPageCall(names ...string) bool {
	return t.Op == OpMethod && t.Args[0].Op == OpPage && slices.Contains(names, t.Name)
}

// isDocument reports whether t is the response's body, or a part of it that always exists.
func (p *Provenance) isDocument(t *Term) bool {
	return p.elements[t.Var] || t.isPageCall("Root", "JSON", "Body", "Bytes", "Each", "EachJSON")
}

func (t *Term) isHeaderLookup() bool { return t.isPageCall("Header", "Link", "Cookie") }

// ReadsResponse reports whether one of terms, which may be nil, reads the response's body or headers.
func (p *Provenance) ReadsResponse(terms ...*Term) bool {
	return p.contains(func(t *Term) bool { return p.isDocument(t) || t.isHeaderLookup() }, terms...)
}

var cursorNamePattern = regexp.MustCompile(`(?i)next|cursor|after|continu`)

// HasCursor reports whether the values of a request take a cursor or a URL from the response. Values that count
// pages or offsets do not, even beside a token from the response, unless a selector is named like a cursor.
func (p *Provenance) HasCursor(pageNumber *Var, values ...*Term) bool {
	isCounter := func(t *Term) bool {
		return t.Var == pageNumber ||
			t.Op == OpMethod && slices.Contains([]string{"Add", "Sub", "Mul", "AddJSON"}, t.Name)
	}
	isCursorSelector := func(t *Term) bool {
		return (t.Op == OpShared || t.isHeaderLookup()) && p.contains(func(text *Term) bool {
			return text.Op == OpLiteral && cursorNamePattern.MatchString(text.Name)
		}, t)
	}
	return p.ReadsResponse(values...) && (!p.contains(isCounter, values...) || p.contains(isCursorSelector, values...))
}

// ListRootPaths returns the compiled JSONPath selectors that terms apply to the whole response.
func (p *Provenance) ListRootPaths(terms ...*Term) (paths []*Term) {
	for t := range p.walk(terms...) {
		switch {
		case t.isPageCall("EachJSON"):
			paths = append(paths, t.Args[2])
		case t.isPathCall() && t.Args[1].isPageCall("JSON"):
			paths = append(paths, t.Args[0])
		}
	}
	return paths
}

func (t *Term) isPathCall() bool {
	return t.Op == OpMethod && len(t.Args) == 2 && t.Args[0].Op == OpShared && t.Args[0].Args[0].Name == "MustPath"
}

// TreatFalseAsMissing returns t, which is optional, with the JSON value false as a missing value.
func TreatFalseAsMissing(t *Term) *Term {
	if t.Type.Kind != JSON {
		return t
	}
	return CallFunc(t.Type, FnPkg, "NonFalse", t)
}
