package expr

// This file checks the functions on lists and maps.

func (c *call) checkLen() *Term {
	t := c.checkArg(0)
	if t.Type.Kind == Node {
		t = ToPlainValue(t)
	}
	switch t.Type.Kind {
	case JSON:
		return CallMethod(intType.AsOptional(), t, "Count")
	case String:
		return lift1(t, func(text *Term) *Term { return CallFunc(intType, FnPkg, "Length", text) })
	case Bytes:
		return lift1(t, func(bytes *Term) *Term { return CallFunc(intType, FnPkg, "Len", bytes) })
	case Map:
		return lift1(t, func(m *Term) *Term { return newCast(intType, CallMethod(Of(GoInt), m, "Len")) })
	}
	return c.applyToList(func(list *Term) *Term { return CallFunc(intType, FnPkg, "Len", list) })
}

func newElementCheck(goName string) func(*call) *Term {
	return func(c *call) *Term { return callElementFunc(c.expectList(0), FnPkg, goName) }
}

func (c *call) checkMap() *Term {
	return c.applyToList(func(list *Term) *Term {
		return mapList(list, func(element *Term) *Term {
			result := firstMatch(c.checkPredicate(element))
			if result.Type.Contains(Nil) {
				result = ToPlainValue(result)
			}
			return toOptionalJSON(result)
		})
	})
}

func (c *call) checkFilter() *Term {
	return c.applyToList(func(list *Term) *Term {
		return CallFunc(list.Type, FnPkg, "Filter", list, c.checkFilterFunc(list))
	})
}

func (c *call) checkFind() *Term {
	return c.applyToList(func(list *Term) *Term {
		return callElementFunc(list, FnPkg, "Find", c.checkFilterFunc(list))
	})
}

func newQuantifierCheck(goName string) func(*call) *Term {
	return func(c *call) *Term {
		return c.applyToList(func(list *Term) *Term {
			return CallFunc(boolType, FnPkg, goName, list, c.checkFilterFunc(list))
		})
	}
}

func (c *call) checkCount() *Term {
	return c.applyToList(func(list *Term) *Term {
		switch {
		case len(c.args) == 2:
			return CallFunc(intType, FnPkg, "Count", list, c.checkFilterFunc(list))
		case list.Type.Elem.Kind == Bool:
			return CallFunc(intType, FnPkg, "Count", list, newUnaryLambda(boolType, identity))
		}
		return CallFunc(intType, FnPkg, "Len", list)
	})
}

func (c *call) checkUniq() *Term {
	return c.applyToList(func(list *Term) *Term {
		list = ToPlainValue(list)
		if list.Type.Elem.isComparable() {
			return CallFunc(list.Type, FnPkg, "Uniq", list)
		}
		key := newUnaryLambda(*list.Type.Elem, func(element *Term) *Term {
			return CallMethod(stringType, toJSON(element), "Key")
		})
		return CallFunc(list.Type, FnPkg, "UniqBy", list, key)
	})
}

// checkSortArgs returns the arguments of a sort call: the comparison function for typ, and the direction in argument i.
func (c *call) checkSortArgs(typ Type, i int) []*Term {
	compare := findCompareFunc(typ)
	if compare == nil && !typ.Contains(Invalid) {
		return []*Term{c.reportError("values of type %s cannot be sorted", typ)}
	} else if compare == nil {
		return []*Term{NewInvalid()}
	}
	if i >= len(c.args) {
		return []*Term{compare}
	}
	direction, ok := c.expectStringLiteral(i, "the order")
	if ok && direction != "asc" && direction != "desc" {
		c.reportErrorAt(c.args[i], `the order must be "asc" or "desc"`)
	}
	return []*Term{compare, NewString(direction)}
}

func (c *call) checkSort() *Term {
	return c.applyToList(func(list *Term) *Term {
		list = ToPlainValue(list)
		return markVariadic(CallFunc(list.Type, FnPkg, "Sort",
			append([]*Term{list}, c.checkSortArgs(*list.Type.Elem, 1)...)...))
	})
}

func (c *call) checkSortBy() *Term {
	return c.applyToList(func(list *Term) *Term {
		key := newUnaryLambda(*list.Type.Elem, func(element *Term) *Term {
			return ToOptional(toOptionalJSON(ToPlainValue(c.checkPredicate(element))))
		})
		return markVariadic(CallFunc(list.Type, FnPkg, "SortBy",
			append([]*Term{list, key}, c.checkSortArgs(key.Type.NonOptional(), 2)...)...))
	})
}

func (c *call) checkReverse() *Term {
	if t := c.checkArg(0); t.Type.Kind == String || t.Type.Kind == Node {
		return lift1(ToPlainValue(t), func(text *Term) *Term {
			return CallFunc(stringType, FnPkg, "ReverseText", text)
		})
	}
	return c.applyToList(func(list *Term) *Term { return CallFunc(list.Type, FnPkg, "Reverse", list) })
}

func (c *call) checkFlatten() *Term {
	return c.applyToList(func(list *Term) *Term {
		if list.Type.Contains(Nil) {
			list = ToPlainValue(list)
		}
		for list.Type.Elem.Kind == List {
			list = CallFunc(*list.Type.Elem, FnPkg, "Flatten", list)
		}
		if list.Type.Elem.Kind == JSON {
			return CallFunc(list.Type, FnPkg, "FlattenJSON", list)
		}
		return list
	})
}

func (c *call) checkConcat() *Term {
	lists := make([]*Term, len(c.args))
	common := ListOf(Of(Nil))
	for i := range lists {
		lists[i] = c.checkArg(i)
		if !lists[i].Type.Contains(Nil) || lists[i].Type.Kind != List {
			lists[i] = c.expectList(i)
		}
		next, ok := unifyTypes(common, lists[i].Type)
		if !ok {
			return c.reportErrorAt(c.args[i], "concat joins lists of one type, got %s after %s", lists[i].Type, common)
		}
		common = next
	}
	if common.Contains(Nil) {
		common = toPlainType(common)
	}
	for i, list := range lists {
		lists[i] = c.expectAt(list, common, c.args[i])
	}
	return lift(func(lists ...*Term) *Term {
		return markVariadic(CallFunc(common, FnPkg, "Concat", lists...))
	}, lists...)
}

func (c *call) checkGroupBy() *Term {
	return c.applyToList(func(list *Term) *Term {
		key := newUnaryLambda(*list.Type.Elem, func(element *Term) *Term {
			return ToOptional(c.convertToText(c.checkPredicate(element), c.pos(c.args[1])))
		})
		return CallFunc(MapOf(list.Type), FnPkg, "GroupBy", list, key)
	})
}

// checkKeysOrValues checks the functions keys and values.
func (c *call) checkKeysOrValues() *Term {
	m := firstMatch(c.checkArg(0))
	if m.Type.Kind == JSON && c.name == "keys" {
		// The keys include those of null members.
		m = lift1(toOptionalJSON(m), func(v *Term) *Term { return CallMethod(MapOf(jsonType), v, "Members") })
	} else if m.Type.Kind == Struct || m.Type.Kind == JSON {
		m, _ = Coerce(toJSON(m), MapOf(jsonType))
	}
	if !m.IsInvalid() && m.Type.Kind != Map {
		return c.reportErrorAt(c.args[0], "%s needs a map, got %s", c.name, m.Type)
	}
	return lift1(m, func(m *Term) *Term {
		if c.name == "keys" {
			return CallFunc(ListOf(stringType), FnPkg, "Keys", m)
		}
		return CallFunc(ListOf(*m.Type.Elem), FnPkg, "Values", m)
	})
}
