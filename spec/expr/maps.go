package expr

import "slices"

// This file checks the functions that combine maps or lists.

// expectMap returns argument i as a map. A struct or JSON becomes a map of JSON.
func (c *call) expectMap(i int) *Term {
	switch t := ToPlainValue(c.checkArg(i)); {
	case t.IsInvalid(), t.Type.Kind == Map:
		return t
	case t.Type.Kind == Struct, t.Type.Kind == JSON:
		return convertToMembers(t)
	default:
		return c.reportErrorAt(c.args[i], "%s needs a map, got %s", c.name, t.Type)
	}
}

func convertToMembers(t *Term) *Term {
	return callFallible(MapOf(jsonType).AsOptional(), "MembersOf", toJSON(t))
}

// convertMapResult returns a map of JSON as an object, so that it is null and not empty if an argument is missing.
func convertMapResult(m *Term) *Term {
	if m.IsInvalid() || m.Type.Elem.Kind != JSON {
		return m
	}
	return toJSON(m)
}

func (c *call) checkMerge() *Term {
	sources := make([]*Term, len(c.args))
	for i := range sources {
		sources[i] = c.expectMap(i)
	}
	if slices.ContainsFunc(sources, func(m *Term) bool { return !m.Type.Equal(sources[0].Type) }) {
		for i, m := range sources {
			sources[i], _ = Coerce(m, MapOf(jsonType))
		}
	}
	return convertMapResult(lift(func(sources ...*Term) *Term {
		return markVariadic(CallFunc(sources[0].Type, FnPkg, "Merge", sources...))
	}, sources...))
}

func (c *call) checkOmit() *Term {
	var keys []*Term
	for i := 1; i < len(c.args); i++ {
		keys = append(keys, c.convertToTexts(ToPlainValue(c.checkArg(i)), c.pos(c.args[i])))
	}
	return convertMapResult(lift1(c.expectMap(0), func(m *Term) *Term {
		return CallFunc(m.Type, FnPkg, "Omit", m, ConcatTexts(keys...))
	}))
}

// checkZip checks zip. If the lists have different types, the pairs hold JSON.
func (c *call) checkZip() *Term {
	a, b := c.expectList(0), c.expectList(1)
	if !a.Type.Equal(b.Type) {
		a, b = ToPlainValue(a), ToPlainValue(b)
	}
	if !a.Type.Equal(b.Type) {
		a, b = c.expectAt(a, ListOf(jsonType), c.args[0]), c.expectAt(b, ListOf(jsonType), c.args[1])
	}
	return lift(func(lists ...*Term) *Term {
		return CallFunc(ListOf(lists[0].Type), FnPkg, "ZipLists", lists...)
	}, a, b)
}
