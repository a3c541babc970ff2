package expr

// This file checks the functions on numbers.

// expectNumber returns an argument that must be a number.
func (c *call) expectNumber(i int) *Term {
	t := coerceToNumber(c.checkArg(i))
	if !t.IsInvalid() && !t.Type.isNumber() {
		return c.reportErrorAt(c.args[i], "%s needs a number, got %s%s", c.name, t.Type,
			suggestConversion(t.Type, Of(Decimal)))
	}
	return t
}

// newMinMaxCheck returns the checker of min or max, which take a list or several arguments.
func newMinMaxCheck(goName string) func(*call) *Term {
	return func(c *call) *Term {
		pick := func(list *Term) *Term {
			list = mapList(list, coerceToNumber)
			if list.IsInvalid() {
				return list
			}
			if elem := *list.Type.Elem; !elem.isNumber() && !elem.isDateOrTime() && elem.Kind != Duration {
				return c.reportError("%s needs numbers or dates of one type, got %s; convert them first", c.name,
					toPlainType(elem))
			}
			return callElementFunc(list, FnPkg, goName, findCompareFunc(*list.Type.Elem))
		}
		if len(c.args) == 1 {
			return c.applyToList(pick)
		}
		args := make([]*Term, len(c.args))
		for i := range args {
			args[i] = coerceToNumber(c.checkArg(i))
		}
		if _, ok := findCommonType(args); !ok && !anyInvalid(args...) {
			return c.reportError("%s needs numbers or dates of one type; convert them first", c.name)
		}
		return lift(func(args ...*Term) *Term { return pick(newList(args...)) }, args...)
	}
}

func (c *call) checkSum() *Term {
	return c.applyToList(func(list *Term) *Term {
		list = mapList(list, func(element *Term) *Term {
			if len(c.args) == 2 {
				element = c.checkPredicate(element)
			}
			return coerceToNumber(element)
		})
		if list.IsInvalid() {
			return list
		}
		switch elem := *list.Type.Elem; elem.Kind {
		case Int:
			return callFallible(elem.AsOptional(), "Sum", list)
		case Float:
			return CallFunc(elem, FnPkg, "SumFloats", list)
		case Decimal:
			return CallFunc(elem, FnPkg, "SumDecimals", list)
		}
		return c.reportError("sum needs numbers, got %s; convert them, as in sum(list, decimal(#))",
			toPlainType(*list.Type.Elem))
	})
}

func (c *call) checkAbs() *Term {
	return lift1(c.expectNumber(0), func(n *Term) *Term {
		switch n.Type.Kind {
		case Int:
			return callFallible(n.Type.AsOptional(), "Abs", n)
		case Float:
			return CallFunc(n.Type, "math", "Abs", n)
		}
		return CallMethod(n.Type, n, "Abs")
	})
}

func (c *call) checkRound() *Term {
	args := []*Term{c.expectNumber(0)}
	if len(c.args) == 2 {
		args = append(args, c.expectArg(1, intType))
	}
	return lift(func(args ...*Term) *Term {
		switch n := args[0]; n.Type.Kind {
		case Float:
			return markVariadic(CallFunc(n.Type, FnPkg, "Round", args...))
		case Decimal:
			return markVariadic(CallFunc(n.Type, FnPkg, "RoundDecimal", args...))
		default:
			exact := append([]*Term{convertNumber(n, implicitDecimalType)}, args[1:]...)
			return convertNumber(markVariadic(CallFunc(implicitDecimalType, FnPkg, "RoundDecimal", exact...)), intType)
		}
	}, args...)
}

// newRoundingCheck returns the checker of a function that rounds a number to an int.
func newRoundingCheck(goName string) func(*call) *Term {
	return func(c *call) *Term { return roundToInt(c.expectNumber(0), goName) }
}

func roundToInt(number *Term, goName string) *Term {
	return lift1(number, func(n *Term) *Term {
		switch n.Type.Kind {
		case Float:
			return callFallible(intType.AsOptional(), goName, n)
		case Decimal:
			return callFallible(intType.AsOptional(), goName+"Decimal", n)
		}
		return n
	})
}
