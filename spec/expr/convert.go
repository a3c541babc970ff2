package expr

import (
	"cmp"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/spec/source"
)

// This file holds the explicit conversions: the type key and the conversion functions.

// Target is the conversion that the keys type, format, locale, timezone and year specify.
type Target struct {
	// Name is the innermost element type. It is "" after an error.
	Name string
	// Lists is the number of "list of" prefixes.
	Lists int
	// AnyElement marks a bare list, which keeps the type of an expression's elements.
	AnyElement bool
	// AbsoluteLinks resolves the URLs in html or markdown.
	AbsoluteLinks bool
	fn.ParseOptions

	implicitDecimal bool
}

var targetKinds = map[string]Kind{
	"string": String, "text": String, "html": String, "markdown": String, "url": String, "int": Int, "size": Int,
	"currency": String, "image": String, "float": Float,
	"decimal": Decimal, "bool": Bool, "date": Date, "datetime": Time, "duration": Duration, "json": JSON,
}

// TargetOf returns the target that corresponds to t. For maps and structs it is json.
func TargetOf(t Type) (target Target) {
	for t = toPlainType(t); t.Kind == List; t = *t.Elem {
		target.Lists++
	}
	target.Name = kindNames[t.Kind]
	target.implicitDecimal = t.ImplicitDecimal
	if t.Kind != Invalid && targetKinds[target.Name] == Invalid {
		target.Name = "json"
	}
	return target
}

// Type returns the type of the converted values.
func (t Target) Type() Type {
	typ := Type{Kind: targetKinds[t.Name], ImplicitDecimal: t.implicitDecimal}
	for range t.Lists {
		typ = ListOf(typ)
	}
	return typ
}

func (t Target) String() string { return strings.Repeat("list of ", t.Lists) + t.Name }

// WithoutURLResolution returns the target for a param, for which a url is not made absolute.
func (t Target) WithoutURLResolution() Target {
	if t.Name == "url" {
		t.Name = "string"
	}
	return t
}

// ReadParam returns the run-time argument for param, converted to target.
func (s Scope) ReadParam(param string, target Target, at source.Pos) *Term {
	argument := CallMethod(jsonType, refName("", "args"), "GetParam", NewString(param))
	return s.Convert(argument, target.WithoutURLResolution(), at)
}

// Convert converts a value. A list takes every result, and other types the first.
func (s Scope) Convert(t *Term, target Target, at source.Pos) *Term {
	switch {
	case t.IsInvalid() || target.Name == "":
		return NewInvalid()
	case t.Type.Kind == Nil:
		return NewMissing(target.Type())
	case target.Lists > 0:
		list, ok := convertToList(t)
		if !ok {
			list = newList(t)
		}
		target.Lists--
		if target.AnyElement && target.Lists == 0 && !t.Type.Selection {
			return ToPlainValue(list)
		}
		return lift1(list, func(list *Term) *Term {
			return mapList(list, func(element *Term) *Term { return s.Convert(element, target, at) })
		})
	case target.AbsoluteLinks:
		return s.convertWithAbsoluteLinks(firstMatch(t), target, at)
	}
	converted := convertScalar(firstMatch(t), target)
	if converted.IsInvalid() {
		s.Errors.Add(at, "%s cannot be converted to %s%s", t.Type, target.Name, suggestListFix(t.Type))
	}
	return converted
}

func suggestListFix(t Type) string {
	if t.Kind == List {
		return "; set type: list, take one element with first(...), or join them"
	}
	return ""
}

// convertToText converts t to the string that a template would contain.
func (s Scope) convertToText(t *Term, at source.Pos) *Term {
	return s.Convert(t, Target{Name: "string"}, at)
}

var nodeTextMethods = map[string]string{"text": "Lines", "html": "HTML"}

// namedParseMethods is parseMethods for the types that share their kind with another.
var namedParseMethods = map[string]string{"url": "AbsURL", "image": "ImageURL", "currency": "Currency", "size": "Size"}

func convertScalar(t *Term, target Target) *Term {
	expected, reader := target.Type(), target.buildReceiver()
	switch kind := t.Type.Kind; {
	case kind == Node && target.Name == "markdown":
		return lift1(t, toMarkdown)
	case kind == Node && nodeTextMethods[target.Name] != "":
		return lift1(t, func(node *Term) *Term { return CallMethod(stringType, node, nodeTextMethods[target.Name]) })
	case kind == Node && target.Name == "image":
		source := lift1(t, func(node *Term) *Term { return CallMethod(stringType.AsOptional(), node, "ImageSource") })
		return convertScalar(source, Target{Name: "url"})
	case kind == Node && expected.isNumber():
		return convertScalar(callTextMethod(t, "NumberText"), target)
	case kind == Node:
		return convertScalar(extractNodeText(t), target)
	case expected.Kind == JSON:
		return toJSON(t)
	case kind == JSON && namedParseMethods[target.Name] != "":
		return markFallible(CallMethod(expected.AsOptional(), reader, namedParseMethods[target.Name]+"Of", t))
	case kind == JSON && parseMethods[expected.Kind] != "":
		return withImplicitDecimal(convertFromJSON(t, expected.Kind, reader), expected.ImplicitDecimal)
	case kind == JSON:
		return convertScalar(convertFromJSON(t, String, reader), target)
	case kind == String:
		return lift1(t, func(text *Term) *Term { return convertText(text, target) })
	}
	return lift1(t, func(t *Term) *Term {
		switch {
		case expected.Kind == String && (t.Type.isScalar() || t.Type.Kind == Bytes):
			return convertText(formatScalar(t), target)
		case t.Type.isNumber() && expected.isNumber():
			return convertNumber(t, expected)
		case t.Type.isNumber() && (expected.isDateOrTime() && target.Formats != nil || expected.Kind == Bool):
			return convertScalar(toJSON(t), target)
		case t.Type.isNumber() && expected.Kind == Duration:
			return callFallible(expected.AsOptional(), "Duration", concatenate(formatScalar(t), NewString("s")))
		case t.Type.Kind == Time && expected.Kind == Date:
			return CallMethod(expected, reader, "TimeToDate", t)
		case t.Type.Kind == Date && expected.Kind == Time:
			return CallMethod(expected, reader, "DateToTime", t)
		case t.Type.Equal(expected):
			return t
		}
		return NewInvalid()
	})
}

func toMarkdown(node *Term) *Term { return CallFunc(stringType, MarkdownPkg, "Convert", node) }

// convertText converts a non-optional string to target.
func convertText(text *Term, target Target) *Term {
	expected := target.Type()
	method := cmp.Or(namedParseMethods[target.Name], parseMethods[expected.Kind])
	switch target.Name {
	case "string", "text", "html":
		return text
	case "markdown":
		return toMarkdown(CallFunc(Of(Node), DomPkg, "Fragment", text))
	case "duration":
		method = "Duration"
	}
	return markFallible(CallMethod(expected.AsOptional(), target.buildReceiver(), method, text))
}

// buildReceiver returns the receiver of the conversion methods: the page, with the target's parse options if it has
// any.
func (t Target) buildReceiver() *Term {
	var keys []string
	var values []*Term
	if t.Locale != "" {
		keys = append(keys, "Locale")
		values = append(values, NewString(t.Locale))
	}
	if t.Timezone != "" {
		keys = append(keys, "Timezone")
		values = append(values, NewString(t.Timezone))
	}
	if t.Year != "" {
		keys = append(keys, "Year")
		values = append(values, NewString(t.Year))
	}
	if t.Formats != nil {
		formats := make([]*Term, len(t.Formats))
		for i, format := range t.Formats {
			formats[i] = NewString(format)
		}
		keys = append(keys, "Formats")
		values = append(values, newListLiteral(stringType, formats...))
	}
	if keys == nil {
		return RefPage()
	}
	return CallPageMethod(Of(Opaque), "WithOptions", newComposite(FnPkg, "ParseOptions", keys, values...))
}

// canParse reports whether text parses as target, which is a date, a datetime or a size.
func (s Scope) canParse(text string, target Target) bool {
	env := fn.NewEnv(s.ParseOptions, time.Now)
	switch reader := env.WithOptions(target.ParseOptions); target.Name {
	case "date":
		return reader.Date(text) != nil
	case "datetime":
		return reader.Datetime(text) != nil
	default:
		return reader.Size(text) != nil
	}
}

var formatFuncs = map[Kind]string{
	Int: "FormatInt", Float: "FormatFloat", Decimal: "FormatDecimal", Bool: "FormatBool", Date: "FormatDate",
	Time:     "FormatTime",
	Duration: "FormatDuration",
}

// formatScalar converts a non-optional scalar to a string.
func formatScalar(t *Term) *Term {
	switch {
	case t.Type.Kind == String:
		return t
	case t.Type.Kind == Bytes:
		return newCast(stringType, t)
	case t.Op == OpLiteral && t.Type.Kind != Duration && t.Type.Kind != Float:
		return NewString(t.Name)
	}
	return CallFunc(stringType, FnPkg, formatFuncs[t.Type.Kind], t)
}
