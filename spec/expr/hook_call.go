package expr

import "strings"

// goConverter converts values between a language type and the Go type in a hook's signature.
type goConverter struct {
	typ, goType Type
	// toGo or fromGo is nil if the conversion in that direction is not supported.
	toGo, fromGo func(*Term) *Term
}

var plainGoTypes = map[string]Kind{
	"string": String, "int64": Int, "float64": Float, "bool": Bool, "[]byte": Bytes, DecimalPkg + ".Decimal": Decimal,
	"time.Time": Time, "time.Duration": Duration, ValuePkg + ".Date": Date, JSONPkg + ".Value": JSON,
	DomPkg + ".Node": Node,
}

func identity(t *Term) *Term { return t }

func findConverter(goType string) (b goConverter) {
	if kind, ok := plainGoTypes[goType]; ok {
		return goConverter{Of(kind), Of(kind), identity, identity}
	}
	switch goType {
	case "int":
		return goConverter{intType, Of(GoInt), func(t *Term) *Term {
			return newCast(Of(GoInt), t)
		}, func(t *Term) *Term { return newCast(intType, t) }}
	case "*github.com/PuerkitoBio/goquery.Selection":
		return goConverter{typ: Of(Node), goType: Of(Opaque), toGo: func(t *Term) *Term {
			return CallMethod(Of(Opaque), t, "Selection")
		}}
	case "any":
		return goConverter{jsonType, Of(Opaque), func(t *Term) *Term {
			return CallMethod(Of(Opaque), t, "Interface")
		}, convertAnyToJSON}
	case "map[string]any":
		return goConverter{jsonType, Of(Opaque), func(t *Term) *Term {
			return CallFunc(Of(Opaque), FnPkg, "ToGoMap", t)
		}, convertAnyToJSON}
	case "[]any", "[]map[string]any":
		element := refName(JSONPkg, "Value.Interface")
		if goType != "[]any" {
			element = refName(FnPkg, "ToGoMap")
		}
		return goConverter{ListOf(jsonType), Of(Opaque), func(t *Term) *Term {
			return CallFunc(Of(Opaque), FnPkg, "Map", t, element)
		}, convertAnyToJSON}
	}
	for _, prefix := range []string{"*", "[]", "map[string]"} {
		if inner, ok := strings.CutPrefix(goType, prefix); ok {
			return newContainerConverter(prefix, findConverter(inner))
		}
	}
	return goConverter{}
}

func newContainerConverter(prefix string, elem goConverter) goConverter {
	if elem.typ.Kind == Invalid || elem.goType.Contains(Opaque) || elem.typ.Optional || elem.typ.Contains(Map) {
		return goConverter{}
	}
	switch {
	case prefix == "*" && elem.typ.Kind != JSON:
		return goConverter{
			elem.typ.AsOptional(), elem.goType.AsOptional(),
			func(t *Term) *Term {
				return ToOptional(lift1(t, elem.toGo))
			}, func(t *Term) *Term { return lift1(t, elem.fromGo) },
		}
	case prefix == "[]":
		return goConverter{
			ListOf(elem.typ), ListOf(elem.goType), func(t *Term) *Term { return mapList(t, elem.toGo) },
			func(t *Term) *Term { return CallFunc(ListOf(elem.typ), OptPkg, "EmptyIfNil", mapList(t, elem.fromGo)) },
		}
	case prefix == "map[string]" && elem.typ.Equal(elem.goType):
		return goConverter{
			MapOf(elem.typ), Of(Opaque),
			func(t *Term) *Term { return CallFunc(Of(Opaque), "maps", "Collect", CallMethod(Of(Opaque), t, "All")) },
			func(t *Term) *Term { return CallFunc(MapOf(elem.typ), FnPkg, "FromGoMap", t) },
		}
	}
	return goConverter{}
}

func convertAnyToJSON(t *Term) *Term {
	return callFallible(jsonType, "JSONOf", t)
}

// reportCallError wraps a call that returns (value, error), and records the error on the page.
func reportCallError(call *Term) *Term {
	reported := markFallible(CallMethod(pointerTo(call.Type), CallFunc(Of(Opaque), OptPkg, "Try", call), "OrReport",
		newTerm(OpMember, Of(Opaque), "", "Fail", RefPage())))
	if call.Type.Optional {
		return CallFunc(call.Type, OptPkg, "ValueOrZero", reported)
	}
	return reported
}

func (c *call) checkHookCall(h *Hook) *Term {
	params := make([]goConverter, len(h.params))
	for i, goType := range h.params {
		params[i] = findConverter(goType)
		if params[i].toGo == nil {
			return c.reportError("an expression cannot pass the %s that %s takes", goType, h.signature)
		}
	}
	if len(h.results) != 1 || h.isGeneric || findConverter(h.results[0]).fromGo == nil {
		return c.reportError("a hook in an expression must return one value of a spec type, "+
			"and optionally an error, but this is %s", h.signature)
	}
	if len(c.args) != len(params) {
		return c.reportError("the call has %d arguments, but the hook is %s", len(c.args), h.signature)
	}
	// A pointer parameter receives nil for a missing value. If any other argument is missing, the hook is not
	// called.
	args, requiredArgs := make([]*Term, len(params)), []*Term{}
	for i, param := range params {
		var ok bool
		args[i], ok = Coerce(c.checkArg(i), param.typ)
		if !ok {
			return c.reportErrorAt(c.args[i], "this is %s, but the hook is %s", c.checkArg(i).Type, h.signature)
		}
		if param.typ.Contains(Node) && c.Doc != nil {
			c.Doc.RecordFullRead()
		}
		if !param.typ.Optional {
			requiredArgs = append(requiredArgs, args[i])
		}
	}
	result := findConverter(h.results[0])
	return lift(func(present ...*Term) *Term {
		var goArgs []*Term
		if h.TakesContext {
			goArgs = append(goArgs, CallPageMethod(Of(Opaque), "Context"))
		}
		for i, param := range params {
			arg := ToOptional(args[i])
			if !param.typ.Optional {
				arg, present = present[0], present[1:]
			}
			goArgs = append(goArgs, param.toGo(arg))
		}
		return convertHookResult(CallFunc(result.goType, HooksPkg, h.Name, goArgs...), result, h.ReturnsError)
	}, requiredArgs...)
}

func convertHookResult(call *Term, result goConverter, returnsError bool) *Term {
	if !returnsError {
		return result.fromGo(call)
	}
	reported := reportCallError(call)
	switch {
	case call.Type.Optional:
		return result.fromGo(reported)
	case call.Type.Kind == Opaque || call.Type.Kind == JSON:
		return result.fromGo(OrZero(reported))
	}
	return lift1(reported, result.fromGo)
}
