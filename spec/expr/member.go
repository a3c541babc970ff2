package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// checkMember checks a.b and a[i]. An absent member or index yields a missing value.
func (e expression) checkMember(n *ast.MemberNode) *Term {
	if member := e.checkChangeMember(n); member != nil {
		return member
	}
	key := firstMatch(e.checkNode(n.Property))
	if root, ok := n.Node.(*ast.IdentifierNode); ok && root.Value == "response" && key.Op == OpLiteral &&
		slices.Contains(responseNames, key.Name) {
		if e.Doc == nil && (key.Name == "body" || !e.hasRequest) {
			return e.reportErrorAt(root, "there is no response here")
		}
		return e.readResponseVariable(key.Name)
	}
	operand := e.checkNode(n.Node)
	if operand.isSingular || key.Type.Kind == String {
		operand = firstMatch(operand)
	}
	if operand.Type.Kind == Node {
		operand = ToPlainValue(operand)
	}
	switch {
	case anyInvalid(operand, key):
		return NewInvalid()
	case operand.Type.Kind == JSON:
		return e.checkJSONMember(n, operand, ToPlainValue(key))
	case operand.Type.Kind == Struct && key.Op == OpLiteral:
		return e.checkStructMember(n, operand, key.Name)
	case operand.Type.Kind == Map:
		return lift(func(args ...*Term) *Term {
			return toPlainJSON(CallMethod(pointerTo(*operand.Type.Elem), args[0], "Get", args[1]))
		}, operand, e.convertToText(key, e.pos(n.Property)))
	case key.Type.Kind == String:
		return e.reportErrorAt(n.Property, "%s has no named members%s", operand.Type,
			suggestConversion(operand.Type, jsonType))
	case operand.Type.Kind == List:
		list, _ := convertToList(operand)
		return lift1(e.expectAt(key, intType, n.Property), func(i *Term) *Term {
			return callElementFunc(list, FnPkg, "Index", i)
		})
	case operand.Type.Kind == String:
		return lift(func(args ...*Term) *Term {
			return CallFunc(stringType.AsOptional(), FnPkg, "IndexText", args...)
		}, operand, e.expectAt(key, intType, n.Property))
	}
	return e.reportErrorAt(n.Property, "%s cannot be indexed by this key", operand.Type)
}

// pointerTo returns t as an optional type even if it is JSON, for Go functions that return a pointer.
func pointerTo(t Type) Type {
	t.Optional = true
	return t
}

func (e expression) checkJSONMember(n *ast.MemberNode, operand, key *Term) *Term {
	isSession := operand.Op == OpMethod && operand.Name == "Session" && operand.Args[0].Op == OpPage
	if isSession && key.Op == OpLiteral && !slices.Contains(e.SessionKeys, key.Name) && len(e.Hooks) == 0 {
		e.Errors.AddUnknown(e.pos(n.Property), "session value", key.Name, e.SessionKeys)
		return NewInvalid()
	}
	if key.Op == OpLiteral && key.Type.Kind == String {
		e.requireColumn(operand, key.Name)
	}
	if operand.Op == OpVar && operand.Var.csvCall != nil && key.Op == OpLiteral && key.Type.Kind == String &&
		!e.HasFallback {
		if file := operand.Var.csvCall; !slices.ContainsFunc(file.Args[2:], func(column *Term) bool {
			return column.Name == key.Name
		}) {
			file.Args = append(file.Args, key)
		}
	}
	method := map[Kind]string{String: "Get", Int: "Index"}[key.Type.Kind]
	if method == "" {
		method, key = "At", toJSON(key)
	}
	return lift1(key, func(key *Term) *Term { return CallMethod(jsonType, operand, method, key) })
}

func (e expression) checkStructMember(n *ast.MemberNode, operand *Term, name string) *Term {
	field := operand.Type.Struct.Field(name)
	if field == nil {
		e.Errors.AddUnknown(e.pos(n.Property), "field", name, operand.Type.Struct.FieldNames())
		return NewInvalid()
	}
	return lift1(operand, func(operand *Term) *Term { return SelectField(operand, field) })
}

func (e expression) checkSlice(n *ast.SliceNode) *Term {
	operand := e.checkNode(n.Node)
	from := newIntLiteral(0)
	to := refName(FnPkg, "End")
	if n.From != nil {
		from = e.expectAt(e.checkNode(n.From), intType, n.From)
	}
	if n.To != nil {
		to = e.expectAt(e.checkNode(n.To), intType, n.To)
	}
	if operand.isSingular {
		operand = firstMatch(operand)
	}
	if _, named := n.Node.(*ast.IdentifierNode); named && operand.Type.Selection && !operand.Type.Contains(JSON) {
		// it[:10] slices the matches where a list is expected, and otherwise the text of the first match.
		if all := e.applySlice(n, asList(operand), from, to); !all.Type.Optional {
			return newSelection(all, e.applySlice(n, firstMatch(operand), from, to))
		}
		operand = firstMatch(operand)
	}
	return e.applySlice(n, operand, from, to)
}

func (e expression) applySlice(n *ast.SliceNode, operand, from, to *Term) *Term {
	function := "Slice"
	switch {
	case operand.IsInvalid():
	case operand.Type.Kind == JSON:
		function = "SliceJSON"
	case operand.Type.Kind == List:
		operand, _ = convertToList(operand)
	default:
		function = "SliceText"
		operand = e.expectAt(operand, stringType, n.Node)
	}
	return lift(func(args ...*Term) *Term {
		return CallFunc(args[0].Type, FnPkg, function, args...)
	}, operand, from, to)
}
