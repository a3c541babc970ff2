package expr

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/dom"
)

// AddReadScopes passes to each streamed loop over XML the names of the elements that terms read from its rows,
// unless they may read other content. loops has the sequence of each loop variable.
func AddReadScopes(terms []*Term, loops map[*Var]*Term) {
	for row, sequence := range loops {
		if !sequence.isPageCall("Each") {
			continue
		}
		a := &scopeAnalysis{row: row, visited: map[*Term]bool{}}
		for _, t := range terms {
			a.recordUse(t)
		}
		for _, t := range loops {
			a.recordUse(t)
		}
		if a.readsWholeRow {
			continue
		}
		slices.Sort(a.names)
		for _, name := range slices.Compact(a.names) {
			sequence.Args = append(sequence.Args, NewString(name))
		}
	}
}

// scopeAnalysis finds the selectors that run from row. Any other use of row may read all of it.
type scopeAnalysis struct {
	row           *Var
	names         []string
	readsWholeRow bool
	visited       map[*Term]bool
}

var selectorCompilers = map[string]func(string, ...dom.Namespace) (*dom.Selector, error){
	"MustCSS": dom.CompileCSS, "MustXPath": dom.CompileXPath,
}

func (a *scopeAnalysis) recordUse(t *Term) {
	if t == nil || a.visited[t] {
		return
	}
	a.visited[t] = true
	if t.Op == OpMethod && len(t.Args) == 2 && t.Args[0].Op == OpShared && t.Args[1].Var == a.row {
		a.recordSelector(t.Args[0].Args[0])
		return
	}
	a.readsWholeRow = a.readsWholeRow || t.Var == a.row
	for _, operand := range t.listAllOperands() {
		a.recordUse(operand)
	}
}

func (a *scopeAnalysis) recordSelector(constructor *Term) {
	if compile := selectorCompilers[constructor.Name]; compile != nil {
		if selector, err := compile(constructor.Args[0].Name); err == nil {
			if names, ok := selector.ListReadScopes(); ok {
				a.names = append(a.names, names...)
				return
			}
		}
	}
	a.readsWholeRow = true
}
