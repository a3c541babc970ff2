package expr

import (
	"strconv"

	"github.com/spidergen/spidergen/spec/source"
)

// This file holds the implicit conversions: a selection to its first match, JSON to the expected type, and an int
// to another numeric type.

// firstMatch returns a selection's first match. Any other term is returned unchanged.
func firstMatch(t *Term) *Term {
	switch {
	case !t.Type.Selection:
		return t
	case t.firstMatch != nil:
		return t.firstMatch
	}
	return SelectFirst(t)
}

// SelectFirst returns a list's first element, which may be missing.
func SelectFirst(list *Term) *Term { return callElementFunc(list, FnPkg, "First") }

// callElementFunc calls a function that returns a pointer to one of the list's elements.
func callElementFunc(list *Term, pkg, function string, args ...*Term) *Term {
	return lift1(asList(list), func(list *Term) *Term {
		return toPlainJSON(CallFunc(pointerTo(*list.Type.Elem), pkg, function, append([]*Term{list}, args...)...))
	})
}

// asList returns a selection as the list of all its matches. Any other term is returned unchanged.
func asList(t *Term) *Term {
	if !t.Type.Selection {
		return t
	}
	if t.usedAsList != nil {
		*t.usedAsList = true
	}
	typ := t.Type
	typ.Selection = false
	return withType(t, typ)
}

// convertToList converts a list, a selection or JSON to a list. It returns false for other types.
func convertToList(t *Term) (*Term, bool) {
	switch {
	case t.IsInvalid():
		return NewInvalid(), true
	case t.Type.Kind == JSON:
		elementsOf := func(v *Term) *Term { return CallMethod(ListOf(jsonType), v, "AsList") }
		list := lift1(toOptionalJSON(t), elementsOf)
		list.orEmpty = elementsOf(toPlainJSON(t))
		return list, true
	case t.Type.Kind == List && t.Type.Elem.Kind == Nil:
		return Coerce(t, ListOf(stringType))
	}
	return asList(t), t.Type.Kind == List
}

// mapList applies f to each element of a non-optional list, and drops the missing results.
func mapList(list *Term, f func(*Term) *Term) *Term {
	if list.IsInvalid() {
		return NewInvalid()
	}
	body := newUnaryLambda(*list.Type.Elem, func(element *Term) *Term { return firstMatch(f(element)) })
	if body.IsInvalid() {
		return NewInvalid()
	}
	switch result := body.Args[0]; {
	case result.Op == OpVar && result.Var == body.Params[0]:
		return withType(list, ListOf(result.Type))
	case result.Op == OpMethod && result.Name == "Text" && result.Args[0].Var == body.Params[0] &&
		list.Type.Elem.Kind == Node:
		return extractNodeTexts(list)
	case result.Type.Optional:
		return CallFunc(ListOf(result.Type), OptPkg, "FilterMap", list, body)
	}
	return CallFunc(ListOf(body.Type), FnPkg, "Map", list, body)
}

// isSelectorCall reports whether t is a call of a selector's method.
func (t *Term) isSelectorCall(method string) bool {
	return t.Op == OpMethod && t.Name == method && t.Args[0].Op == OpShared && t.Type.Contains(Node)
}

func extractNodeTexts(nodes *Term) *Term {
	if nodes.isSelectorCall("All") {
		return CallMethod(ListOf(stringType), nodes.Args[0], "Texts", nodes.Args[1])
	}
	return CallFunc(ListOf(stringType), DomPkg, "Texts", nodes)
}

func extractNodeText(node *Term) *Term { return callTextMethod(node, "Text") }

// callTextMethod calls a method that both a node and a selector have.
func callTextMethod(node *Term, method string) *Term {
	if node.isSelectorCall("First") {
		return CallMethod(stringType.AsOptional(), node.Args[0], method, node.Args[1])
	}
	return lift1(node, func(node *Term) *Term { return CallMethod(stringType, node, method) })
}

// toPlainType returns the plain-data type for t: no selections, no nodes and no untyped nil.
func toPlainType(t Type) Type {
	switch {
	case t.Selection:
		return toPlainType(t.Elem.AsOptional())
	case t.Kind == Node:
		t.Kind = String
	case t.Kind == Nil:
		return jsonType
	case t.Elem != nil && t.Elem.Kind == Nil:
		t.Elem = &stringType
	case t.Elem != nil:
		t.Elem = new(toPlainType(*t.Elem))
	}
	return t
}

// ToPlainValue converts t to plain data: a selection to its first match, and nodes to their text.
func ToPlainValue(t *Term) *Term {
	plain, _ := Coerce(t, toPlainType(t.Type))
	return plain
}

// ToVariableValue converts t for storage in a variable. A selection remains one, unless it is a singular JSONPath.
func ToVariableValue(t *Term) *Term {
	if t.isSingular || t.Type.Contains(Nil) {
		return ToPlainValue(t)
	}
	return t
}

// ToOutputValue converts t for storage in an item's field.
func (s Scope) ToOutputValue(t *Term, at source.Pos) *Term {
	t = ToPlainValue(t)
	switch {
	case t.Type.Contains(Bytes):
		s.Errors.Add(at, "bytes cannot be written as a field; use toBase64(...), a hash, or save")
		return NewInvalid()
	case t.Type.Kind == Duration:
		return s.convertToText(t, at)
	case t.Type.Contains(Duration):
		return toJSON(t)
	}
	return t
}

// ExpectType is like Coerce, but records an error if t cannot be converted to expected.
func (s Scope) ExpectType(t *Term, expected Type, at source.Pos) *Term {
	converted, ok := Coerce(convertInferred(t, expected), expected)
	if !ok {
		s.Errors.Add(at, "expected %s, got %s%s", expected, t.Type, suggestConversion(t.Type, expected))
	}
	return converted
}

func suggestConversion(from, to Type) string {
	from = toPlainType(from)
	switch {
	case from.Kind == List && to.Kind != List:
		return "; take one element with first(...), or join them"
	case from.isScalar() && (to.isNumber() || to.isDateOrTime() || to.Kind == String):
		return "; convert it with " + kindNames[to.Kind] + "(...)"
	}
	return ""
}

// Coerce converts t implicitly to expected. The result is optional if t is, regardless of expected.Optional.
func Coerce(t *Term, expected Type) (*Term, bool) {
	if t.IsInvalid() || expected.Contains(Invalid) {
		return NewInvalid(), true
	}
	if expected.Kind != List {
		t = firstMatch(t)
	}
	expected.Optional = false
	expected.Selection = false
	from := t.Type
	var converted *Term
	switch {
	case from.Equal(expected):
		return asList(t), true
	case from.Kind == Nil:
		converted = NewMissing(expected)
	case expected.Kind == JSON:
		converted = toJSON(t)
	case from.Kind == Node && expected.Kind == String:
		converted = extractNodeText(t)
	case from.Kind == List && expected.Kind == List && from.Elem.Kind == Nil:
		converted = newListLiteral(*expected.Elem)
	case from.Kind == JSON && expected.Elem == nil:
		converted = convertFromJSON(t, expected.Kind, RefPage())
	default:
		converted = lift1(toOptionalJSON(asList(t)), func(present *Term) *Term {
			return coercePresent(present, expected)
		})
	}
	return converted, !converted.IsInvalid()
}

func coercePresent(t *Term, expected Type) *Term {
	element := func(e *Term) *Term {
		converted, _ := Coerce(e, *expected.Elem)
		return converted
	}
	switch from := t.Type; {
	case from.Kind == JSON && expected.Kind == List:
		return mapList(CallMethod(ListOf(jsonType), t, "AsList"), element)
	case from.Kind == JSON && expected.Kind == Map:
		return mapValues(CallMethod(MapOf(jsonType), t, "Members"), element)
	case from.Kind == List && expected.Kind == List && t.Op == OpList:
		elements := make([]*Term, len(t.Args))
		for i, arg := range t.Args {
			elements[i] = element(arg)
		}
		return newTypedList(*expected.Elem, elements...)
	case from.Kind == List && expected.Kind == List:
		return mapList(t, element)
	case from.Kind == Map && expected.Kind == Map:
		return mapValues(t, element)
	case from.Kind == Int && expected.isNumber(), from.ImplicitDecimal && expected.Kind == Float,
		from.ImplicitDecimal && expected.Kind == Int && t.Op != OpLiteral:
		return convertNumber(t, expected)
	case from.Kind == Date && expected.Kind == Time:
		return CallPageMethod(expected, "DateToTime", t)
	case from.Kind == String && expected.Kind == Bytes:
		return newCast(expected, t)
	}
	return NewInvalid()
}

// mapValues applies f to each value of a non-optional map, and drops the missing results.
func mapValues(m *Term, f func(*Term) *Term) *Term {
	body := newUnaryLambda(*m.Type.Elem, func(value *Term) *Term { return ToOptional(toOptionalJSON(f(value))) })
	return CallFunc(MapOf(body.Type), FnPkg, "MapValues", m, body)
}

// convertNumber converts a non-optional number. Converting a fraction to int is a run-time error.
func convertNumber(t *Term, expected Type) *Term {
	from := t.Type.Kind
	switch {
	case from == expected.Kind:
		return withType(t, expected)
	case t.Op == OpLiteral && expected.Kind == Float:
		// Parsing and formatting the number keeps it within the range of a Go constant.
		number, _ := strconv.ParseFloat(t.Name, 64)
		return newTerm(OpLiteral, expected, "", strconv.FormatFloat(number, 'g', -1, 64))
	case t.Op == OpLiteral && expected.Kind == Decimal:
		return newTerm(OpLiteral, expected, "", t.Name)
	case from == Int && expected.Kind == Float:
		return newCast(expected, t)
	case from == Int:
		return CallFunc(expected, DecimalPkg, "NewFromInt", t)
	case expected.Kind == Float:
		return CallFunc(expected, FnPkg, "DecimalToFloat", t)
	case expected.Kind == Decimal:
		return callFallible(expected.AsOptional(), "FloatToDecimal", t)
	case from == Float:
		return callFallible(expected.AsOptional(), "FloatToInt", t)
	}
	return callFallible(expected.AsOptional(), "DecimalToInt", t)
}

// parseMethods maps a kind to the page method that parses it from text. The method with the suffix Of converts JSON.
var parseMethods = map[Kind]string{
	Int: "Int", Float: "Float", Decimal: "Decimal", Bool: "Bool", Date: "Date", Time: "Datetime",
}

func convertFromJSON(v *Term, kind Kind, reader *Term) *Term {
	if kind == String {
		return CallMethod(stringType.AsOptional(), v, "AsText")
	}
	if parseMethods[kind] == "" {
		return NewInvalid()
	}
	return markFallible(CallMethod(Of(kind).AsOptional(), reader, parseMethods[kind]+"Of", v))
}

var jsonConstructors = map[Kind]string{String: "String", Int: "Int", Float: "Float", Decimal: "Decimal", Bool: "Bool"}

// toJSON converts any value. A missing one is null.
func toJSON(t *Term) *Term {
	t = firstMatch(t)
	if t.Type.Kind == Nil {
		return NewMissing(jsonType)
	}
	return lift1(ToPlainValue(t), func(t *Term) *Term {
		switch kind := t.Type.Kind; {
		case kind == JSON:
			return t
		case jsonConstructors[kind] != "":
			return CallFunc(jsonType, JSONPkg, jsonConstructors[kind], t)
		case kind == List && t.Op == OpList:
			return newJSONArray(t.Args)
		case kind == List:
			return CallFunc(jsonType, JSONPkg, "ArrayOf", t, newUnaryLambda(*t.Type.Elem, toJSON))
		case kind == Map:
			return CallFunc(jsonType, JSONPkg, "ObjectOf", t, newUnaryLambda(*t.Type.Elem, toJSON))
		case kind == Struct:
			var names, values []*Term
			for _, field := range t.Type.Struct.Fields {
				if !field.IsHidden() {
					names = append(names, NewString(field.Name))
					values = append(values, SelectField(t, field))
				}
			}
			return newJSONObject(names, values)
		}
		return CallFunc(jsonType, JSONPkg, "String", formatScalar(t))
	})
}

// unifyTypes returns the type to which both a and b convert implicitly.
func unifyTypes(a, b Type) (Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	a.Optional = false
	b.Optional = false
	switch {
	case a.Kind == Invalid:
		return a, true
	case a.Kind == Nil, a.Kind == Date && b.Kind == Time, a.Kind == Int && b.isNumber():
		return b, true
	case a.Kind == Float && b.ImplicitDecimal, a.Kind == String && b.Kind == Node:
		return a, true
	case a.Kind == Decimal && b.Kind == Decimal:
		return Type{Kind: Decimal, ImplicitDecimal: a.ImplicitDecimal && b.ImplicitDecimal}, true
	case b.Kind == JSON && a.Kind == Int:
		// The JSON number may have a fraction.
		return implicitDecimalType, true
	case b.Kind == JSON && a.Kind != Duration:
		return a, true
	case a.Kind == JSON && b.Kind == Node:
		return stringType, true
	case a.Kind == JSON:
		return a, true
	case a.Kind == b.Kind && a.Elem != nil:
		elem, ok := unifyTypes(*a.Elem, *b.Elem)
		return Type{Kind: a.Kind, Elem: &elem}, ok
	}
	return a, a.Equal(b)
}

// unifyTerms converts a and b to a common type. If there is none, it returns them unchanged, and false.
func unifyTerms(a, b *Term) (*Term, *Term, bool) {
	if isPlainList(a) || isPlainList(b) {
		a, b = asList(a), asList(b)
	}
	a, b = firstMatch(a), firstMatch(b)
	common, ok := unifyTypes(a.Type, b.Type)
	if common.Contains(Nil) {
		common = toPlainType(common)
	}
	first, firstOK := Coerce(a, common)
	second, secondOK := Coerce(b, common)
	if !ok || !firstOK || !secondOK {
		return a, b, false
	}
	if common.Kind == Decimal {
		first = withImplicitDecimal(first, common.ImplicitDecimal)
		second = withImplicitDecimal(second, common.ImplicitDecimal)
	}
	return first, second, true
}

func isPlainList(t *Term) bool { return t.Type.Kind == List && !t.Type.Selection }

func withImplicitDecimal(t *Term, loose bool) *Term {
	typ := t.Type
	typ.ImplicitDecimal = loose
	return withType(t, typ)
}
