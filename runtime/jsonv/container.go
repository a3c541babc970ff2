package jsonv

import (
	"slices"

	"github.com/theory/jsonpath/spec"
)

// HasContainer reports whether root has the value whose children the query selects, even if that is empty or null:
// $.rows for $.rows[*]. If that value is root itself, it must not be an error object.
func (p *Path) HasContainer(root Value) bool {
	v := root
	for index, s := range p.segments {
		name, isName := s.selectors[0].Selector.(spec.Name)
		switch {
		case s.descendant && isName:
			return len(p.segments[index:index+1].appendNodes(nil, v, root)) > 0
		case !isName || !s.selectsOne():
			return index > 0 || !isErrorObject(root)
		}
		var ok bool
		if v, ok = v.Lookup(string(name)); !ok {
			return false
		}
	}
	return len(p.segments) > 0 || !isErrorObject(root)
}

var errorMemberNames = []string{"error", "errors", "message", "detail"}

func isErrorObject(v Value) bool {
	return slices.ContainsFunc(errorMemberNames, func(name string) bool {
		return !v.Get(name).IsNull()
	})
}
