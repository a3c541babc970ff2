package expr

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/spec/source"
)

// This file converts YAML to terms: literals, and trees that contain templates.

// CheckData checks a YAML value whose scalars are templates.
func (s Scope) CheckData(n *source.Node) *Term {
	return inferYAMLValue(n, s.CheckTemplate)
}

// inferYAMLValue converts a YAML value to a term of the inferred type. text checks the scalars that are not numbers or
// bools.
func inferYAMLValue(n *source.Node, text func(*source.Node) *Term) *Term {
	switch n.Kind {
	case source.Null:
		return NewMissing(Of(Nil))
	case source.List:
		elements := make([]*Term, len(n.Items))
		for i, item := range n.Items {
			elements[i] = inferYAMLValue(item, text)
		}
		if slices.ContainsFunc(elements, func(t *Term) bool {
			return t.Type.Kind == String
		}) && !slices.ContainsFunc(n.Items, isNotText) {
			// In a list of strings, 10115 is a string, as 01067 is.
			for i, item := range n.Items {
				elements[i] = text(item)
			}
		}
		return newList(elements...)
	case source.Mapping:
		keys := make([]*Term, len(n.Entries))
		values := make([]*Term, len(n.Entries))
		for i, entry := range n.Entries {
			keys[i] = checkMapKey(entry, text)
			values[i] = inferYAMLValue(entry.Value, text)
		}
		return newMap(keys, values)
	case source.Scalar:
		if literal := parsePlainLiteral(n); literal != nil {
			return literal
		}
		return text(n)
	}
	return NewInvalid()
}

// checkMapKey checks a mapping key, which may be a template. A missing key becomes "".
func checkMapKey(entry source.Entry, text func(*source.Node) *Term) *Term {
	key := ToPlainValue(text(entry.Key))
	if !key.Type.isScalar() && !key.IsInvalid() {
		key = toJSON(key)
	}
	return OrZero(convertScalar(key, Target{Name: "string"}))
}

func isNotText(n *source.Node) bool { return n.Kind != source.Scalar || HasTemplate(n) }

var canonicalNumberPattern = regexp.MustCompile(`^(0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d*[1-9]|-?(0|[1-9]\d*)\.0)$`)

// parsePlainLiteral parses an unquoted bool or number, or returns nil. 01234 and 1.10 are not numbers, because they
// would lose a digit.
func parsePlainLiteral(n *source.Node) *Term {
	if !n.Plain {
		return nil
	}
	if on, ok := n.Bool(); ok {
		return NewBool(on)
	}
	if !canonicalNumberPattern.MatchString(n.Text) {
		return nil
	}
	if integer, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return newIntLiteral(integer)
	}
	return newTerm(OpLiteral, implicitDecimalType, "", n.Text)
}

var isoDatePattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// InferLiteralKind returns Decimal for an unquoted number, Date for a date, Nil for null, and otherwise Invalid.
func InferLiteralKind(n *source.Node) Kind {
	switch {
	case n.Kind == source.Null:
		return Nil
	case n.Plain && numberPattern.MatchString(n.Text):
		return Decimal
	case isoDatePattern.MatchString(n.Text):
		return Date
	}
	return Invalid
}

// checkRawText returns a scalar's text without expanding templates.
func (s Scope) checkRawText(n *source.Node) *Term {
	if !s.Errors.CheckNotTruncated(n) {
		return NewInvalid()
	}
	return NewString(n.Text)
}

// CheckLiteral checks a YAML literal. Its type is target if explicit is true, and is inferred otherwise.
func (s Scope) CheckLiteral(n *source.Node, target Target, explicit bool) *Term {
	switch {
	case n.Kind == source.Invalid || explicit && target.Name == "":
		return NewInvalid()
	case !explicit || target.AnyElement && n.Kind == source.List:
		return inferYAMLValue(n, s.checkRawText)
	case n.Kind == source.Null:
		return NewMissing(target.Type())
	case target.Lists > 0:
		target.Lists--
		var elements []*Term
		for _, item := range n.Elements() {
			elements = append(elements, s.CheckLiteral(item, target, true))
		}
		return newTypedList(target.Type(), elements...)
	case target.Name == "json":
		return convertYAMLToJSON(n, s.checkRawText)
	case !s.Errors.CheckScalar(n):
		return NewInvalid()
	}
	if literal := s.parseScalarLiteral(n, target); literal != nil {
		return literal
	}
	s.Errors.Add(n.Pos, "%q is not of type %s", n.Text, target.Name)
	return NewInvalid()
}

var numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`)

func (s Scope) parseScalarLiteral(n *source.Node, target Target) *Term {
	switch target.Name {
	case "int":
		if integer, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
			return newIntLiteral(integer)
		}
	case "float", "decimal":
		if numberPattern.MatchString(n.Text) {
			number, _ := Coerce(newTerm(OpLiteral, implicitDecimalType, "",
				decimal.RequireFromString(n.Text).String()), target.Type())
			return number
		}
	case "bool":
		if on, ok := n.Bool(); ok {
			return NewBool(on)
		}
	case "duration":
		return parseDurationLiteral(n.Text)
	case "date", "datetime", "size":
		// The site's date formats do not apply to a literal.
		target.Formats = nil
		if s.canParse(n.Text, target) {
			return s.Convert(NewString(n.Text), target, n.Pos)
		}
	case "url", "image":
		return s.Convert(NewString(n.Text), target, n.Pos)
	default:
		return s.checkRawText(n)
	}
	return nil
}

// parseDurationLiteral parses seconds, or a duration such as 250ms. It returns nil for invalid text.
func parseDurationLiteral(text string) *Term {
	if numberPattern.MatchString(text) {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return nil
	}
	return newTerm(OpLiteral, Of(Duration), "", strconv.FormatInt(int64(d), 10))
}

// CheckDuration checks seconds, a duration such as 250ms, or a template of either.
func (s Scope) CheckDuration(n *source.Node) *Term {
	if !HasTemplate(n) {
		return s.CheckLiteral(n, Target{Name: "duration"}, true)
	}
	return s.Convert(s.CheckTemplate(n), Target{Name: "duration"}, n.Pos)
}

// CheckJSON checks a YAML value that is sent as JSON, and whose strings are templates.
func (s Scope) CheckJSON(n *source.Node) *Term { return convertYAMLToJSON(n, s.CheckTemplate) }

func convertYAMLToJSON(n *source.Node, text func(*source.Node) *Term) *Term {
	switch {
	case n.Kind == source.List:
		elements := make([]*Term, len(n.Items))
		for i, item := range n.Items {
			elements[i] = convertYAMLToJSON(item, text)
		}
		return newJSONArray(elements)
	case n.Kind == source.Mapping:
		keys := make([]*Term, len(n.Entries))
		values := make([]*Term, len(n.Entries))
		for i, entry := range n.Entries {
			keys[i] = checkMapKey(entry, text)
			values[i] = convertYAMLToJSON(entry.Value, text)
		}
		return newJSONObject(keys, values)
	case n.Plain && numberPattern.MatchString(n.Text) && json.Valid([]byte(n.Text)) &&
		strings.ContainsAny(n.Text, ".eE"):
		return CallFunc(jsonType, JSONPkg, "Number", NewString(n.Text))
	}
	return toJSON(inferYAMLValue(n, text))
}

func newJSONArray(elements []*Term) *Term {
	converted := make([]*Term, len(elements))
	for i, element := range elements {
		converted[i] = toJSON(element)
	}
	return markVariadic(CallFunc(jsonType, JSONPkg, "Array", converted...))
}

func newJSONObject(keys, values []*Term) *Term {
	members := make([]*Term, len(keys))
	for i, key := range keys {
		members[i] = newComposite(JSONPkg, "Member", []string{"Name", "Value"}, key, toJSON(values[i]))
	}
	return markVariadic(CallFunc(jsonType, JSONPkg, "Object", members...))
}

// findCommonType returns the one type that a literal's elements share, if they have one.
func findCommonType(terms []*Term) (Type, bool) {
	common := Of(Nil)
	for _, t := range terms {
		if !t.Type.Contains(Nil) {
			t = ToPlainValue(t)
		}
		next, ok := unifyTypes(common, t.Type)
		if !ok || t.Type.Contains(JSON) && !next.Contains(JSON) || common.Contains(JSON) && !next.Contains(JSON) {
			return jsonType, false
		}
		common = next
	}
	if common.Kind == Nil && len(terms) > 0 {
		return jsonType, true
	}
	return common.NonOptional(), true
}

// newList returns a list literal. Elements of different types make a list of JSON.
func newList(elements ...*Term) *Term {
	if anyInvalid(elements...) {
		return NewInvalid()
	}
	elem, _ := findCommonType(elements)
	return newTypedList(elem, elements...)
}

// newTypedList returns a list of the elements that are not missing.
func newTypedList(elem Type, elements ...*Term) *Term {
	converted := make([]*Term, len(elements))
	for i, element := range elements {
		converted[i], _ = Coerce(firstMatch(element), elem)
	}
	if !slices.ContainsFunc(converted, func(t *Term) bool { return t.Type.Optional }) {
		return newListLiteral(elem, converted...)
	}
	for i, element := range converted {
		converted[i] = ToOptional(element)
	}
	return markVariadic(CallFunc(ListOf(elem), OptPkg, "CollectPresent", converted...))
}

// newMap returns a map literal. Values of different types, or that may be missing, make a JSON object.
func newMap(keys, values []*Term) *Term {
	if anyInvalid(slices.Concat(keys, values)...) {
		return NewInvalid()
	}
	list := newList(values...)
	if list.Op != OpList || list.Type.Contains(JSON) || len(values) == 0 {
		return newJSONObject(keys, values)
	}
	return CallFunc(MapOf(*list.Type.Elem), FnPkg, "Zip", newListLiteral(stringType, keys...), list)
}

// CheckTexts checks a template or a list of templates, and returns a list of strings without the missing values.
func (s Scope) CheckTexts(n *source.Node) *Term {
	var lists []*Term
	for _, element := range n.Elements() {
		lists = append(lists, s.convertToTexts(ToPlainValue(s.CheckTemplate(element)), element.Pos))
	}
	return ConcatTexts(lists...)
}

// convertToTexts converts each element of a list or a JSON array to a string. A single value becomes a list of one.
func (s Scope) convertToTexts(t *Term, at source.Pos) *Term {
	list, ok := convertToList(t)
	if !ok {
		return ConcatTexts(s.convertToText(t, at))
	}
	return mapList(ToPlainValue(OrZero(list)), func(element *Term) *Term { return s.convertToText(element, at) })
}

// ConcatTexts concatenates strings, optional strings and lists of strings into one list.
func ConcatTexts(terms ...*Term) *Term {
	var singles, lists []*Term
	for _, t := range terms {
		switch {
		case t.Type.Kind != List:
			singles = append(singles, t)
			lists = append(lists, newTypedList(stringType, t))
		case t.Op == OpList || t.Op == OpFunc && t.Pkg == OptPkg && t.Name == "CollectPresent":
			singles = append(singles, t.Args...)
			lists = append(lists, t)
		default:
			singles = append(singles, nil)
			lists = append(lists, OrZero(t))
		}
	}
	if !slices.Contains(singles, nil) {
		return newTypedList(stringType, singles...)
	}
	if len(lists) == 1 {
		return lists[0]
	}
	return markVariadic(CallFunc(ListOf(stringType), "slices", "Concat", lists...))
}

// CheckSetting checks a setting's value, and returns it in the syntax of the -s flag: a list or a mapping as JSON.
func (s Scope) CheckSetting(n *source.Node) *Term {
	value := s.CheckJSON(n)
	if n.Kind == source.Scalar {
		value = ToPlainValue(s.CheckTemplate(n))
		if value.Type.Elem != nil {
			value = toJSON(value)
		}
	}
	return s.convertToText(value, n.Pos)
}
