package expr

import (
	"slices"
	"strings"
)

// This file holds the rules for missing values.

// lift applies f to the non-optional forms of args. If any is missing at run time, so is the result.
func lift(f func(present ...*Term) *Term, args ...*Term) *Term {
	if anyInvalid(args...) {
		return NewInvalid()
	}
	i := slices.IndexFunc(args, func(arg *Term) bool { return arg.Type.Optional })
	if i < 0 {
		return f(args...)
	}
	with := func(present *Term) *Term {
		return lift(f, slices.Replace(slices.Clone(args), i, i+1, present)...)
	}
	if args[i].Op == OpAddress {
		return with(args[i].Args[0])
	}
	body := newUnaryLambda(args[i].Type.NonOptional(), func(present *Term) *Term {
		result := with(present)
		if result.Type.Selection {
			return asList(result)
		}
		return result
	})
	if body.IsInvalid() {
		return body
	}
	if result := body.Args[0]; result.Op == OpVar && result.Var == body.Params[0] {
		return withType(args[i], result.Type.AsOptional())
	}
	if inner := body.Args[0]; inner.isLift() && !inner.Args[0].References(body.Params[0]) {
		// Two optional values use one function of two parameters, not nested functions.
		both := NewLambda(inner.Args[1].Args[0], body.Params[0], inner.Args[1].Params[0])
		return CallFunc(body.Type.AsOptional(), OptPkg, inner.Name+"2", args[i], inner.Args[0], both)
	}
	if body.Type.Optional || body.Type.Kind == JSON {
		return CallFunc(body.Type, OptPkg, "FlatMap", args[i], body)
	}
	return CallFunc(body.Type.AsOptional(), OptPkg, "Map", args[i], body)
}

// isLift reports whether t is the result of lift for one optional argument that cannot fail.
func (t *Term) isLift() bool {
	return t.Op == OpFunc && t.Pkg == OptPkg && (t.Name == "Map" || t.Name == "FlatMap") && !t.Args[0].MayFail &&
		t.Args[1].Record == nil &&
		(t.Type.Optional || t.Type.Kind == JSON && t.Name == "FlatMap") &&
		t.Type.Optional == t.Type.AsOptional().Optional && t.size < maxTermSize
}

// lift1 is lift for a function of one value.
func lift1(t *Term, f func(present *Term) *Term) *Term {
	return lift(func(present ...*Term) *Term { return f(present[0]) }, t)
}

// ToOptional returns t as an optional value.
func ToOptional(t *Term) *Term {
	if t.Type.Optional || !t.Type.AsOptional().Optional {
		return t
	}
	if t.Op == OpOperator && t.Name == "*" && len(t.Args) == 1 {
		return withType(t.Args[0], t.Type.AsOptional())
	}
	return newTerm(OpAddress, t.Type.AsOptional(), "", "", t)
}

// OrZero returns t, with the zero value of its type in place of a missing value.
func OrZero(t *Term) *Term {
	switch {
	case !t.Type.Optional:
		return t
	case t.Op == OpAddress:
		return t.Args[0]
	case t.orEmpty != nil:
		return t.orEmpty
	case t.Op == OpFunc && t.Pkg == OptPkg && strings.HasPrefix(t.Name, "Map") && t.Type.Kind != List:
		return CallFunc(t.Type.NonOptional(), OptPkg, "FlatMap"+strings.TrimPrefix(t.Name, "Map"), t.Args...)
	case t.Type.Kind == List && t.Op == OpMissing:
		return newListLiteral(*t.Type.Elem)
	case t.Type.Kind == List:
		return CallFunc(t.Type.NonOptional(), OptPkg, "ValueOr", t, newListLiteral(*t.Type.Elem))
	}
	return CallFunc(t.Type.NonOptional(), OptPkg, "ValueOrZero", t)
}

// ToFieldValue converts t for storage in a struct field.
func ToFieldValue(t *Term) *Term {
	if t.Type.AsField().Optional {
		return ToOptional(t)
	}
	return OrZero(t)
}

// newMissingTest returns the test for a missing value.
func newMissingTest(t *Term) *Term {
	t = firstMatch(t)
	switch {
	case t.IsInvalid():
		return t
	case t.Type.Kind == Nil:
		return NewBool(true)
	case t.Type.Kind == JSON:
		return CallMethod(boolType, t, "IsNull")
	case t.Type.Optional && t.Op != OpMissing:
		return applyOperator(boolType, "==", t, refName("", "nil"))
	}
	return NewBool(t.Type.Optional)
}

// Not negates a condition.
func Not(t *Term) *Term {
	switch {
	case t.Op == OpLiteral:
		return NewBool(t.Name == "false")
	case t.Op == OpOperator && t.Name == "!":
		return t.Args[0]
	case t.Op == OpOperator && t.Name == "==":
		return applyOperator(boolType, "!=", t.Args...)
	case t.Op == OpOperator && t.Name == "!=":
		return applyOperator(boolType, "==", t.Args...)
	}
	return applyOperator(boolType, "!", t)
}

// Coalesce returns a, or b if a is missing. Both must have the same type.
func Coalesce(a, b *Term) *Term {
	switch {
	case anyInvalid(a, b):
		return NewInvalid()
	case a.Op == OpMissing:
		return b
	case a.Type.Kind != JSON && !a.Type.Optional:
		return a
	case b.MayFail:
		// Evaluate b lazily, so that its error counts only if a is missing.
		other := ToOptional(toOptionalJSON(b))
		return toPlainJSON(CallFunc(other.Type, OptPkg, "OrElse", toOptionalJSON(a), NewLambda(other)))
	case a.Type.Kind == JSON:
		return CallFunc(jsonType, OptPkg, "ValueOr", toOptionalJSON(a), b)
	case b.Type.Optional:
		return markVariadic(CallFunc(b.Type, "cmp", "Or", a, b))
	}
	return CallFunc(b.Type, OptPkg, "ValueOr", a, b)
}

// toOptionalJSON returns JSON as a pointer that is nil for null, as lift and package opt require.
func toOptionalJSON(t *Term) *Term {
	if t.Type.Kind != JSON || t.Type.Optional {
		return t
	}
	if t.Op == OpFunc && t.Pkg == JSONPkg && (t.Name == "String" || t.Name == "Int") {
		return newTerm(OpAddress, pointerTo(jsonType), "", "", t)
	}
	return CallFunc(pointerTo(jsonType), FnPkg, "NonNull", t)
}

// toPlainJSON reverses toOptionalJSON.
func toPlainJSON(t *Term) *Term {
	if t.Type.Kind != JSON {
		return t
	}
	return OrZero(t)
}

// ApplyDefault returns t, or fallback if t is missing or blank. Both must have the same type.
func ApplyDefault(t, fallback *Term) *Term {
	switch t.Type.Kind {
	case String:
		t = CallFunc(t.Type.AsOptional(), OptPkg, "NonBlank", ToOptional(t))
	case List:
		t = CallFunc(t.Type.AsOptional(), OptPkg, "NonEmpty", OrZero(t))
	case Map:
		t = CallFunc(t.Type.AsOptional(), FnPkg, "NonEmptyMap", OrZero(t))
	case JSON:
		t = CallFunc(jsonType, FnPkg, "NonBlankJSON", t)
	}
	return Coalesce(t, fallback)
}
