package expr

import (
	"github.com/expr-lang/expr/ast"

	"github.com/spidergen/spidergen/spec/source"
)

// ChangeName is the variable that describes an item after `only: changed`.
const ChangeName = "change"

// Change defines the variable change. It has no value of its own, only the members kind and old.
type Change struct {
	Item *Var
	// MayBeMissing is true if some items skip the step.
	MayBeMissing bool
	// OnReadOld is called for each use of change.old, with the field that it reads or nil.
	OnReadOld func(*Field)
}

// isChange reports whether node is the variable change. A field, param or let of that name takes precedence.
func (e expression) isChange(node ast.Node) bool {
	root, ok := node.(*ast.IdentifierNode)
	return ok && root.Value == ChangeName && e.Change != nil && !e.Has(ChangeName)
}

// checkChangeMember checks change.kind, change.old and change.old.FIELD. It returns nil for any other member.
func (e expression) checkChangeMember(n *ast.MemberNode) *Term {
	name, isLiteral := n.Property.(*ast.StringNode)
	if !isLiteral {
		return nil
	}
	if owner, ok := n.Node.(*ast.MemberNode); ok && e.isChange(owner.Node) && owner.Property.String() == `"old"` {
		item := e.Change.Item
		e.Change.OnReadOld(item.Type.Struct.Field(name.Value))
		return e.checkStructMember(n, CallPageMethod(item.Type.AsOptional(), "GetOldItem", RefVar(item)), name.Value)
	}
	if !e.isChange(n.Node) {
		return nil
	}
	switch item := RefVar(e.Change.Item); name.Value {
	case "kind":
		kind := CallPageMethod(stringType, "GetChangeKind", item)
		if e.Change.MayBeMissing {
			return CallFunc(stringType.AsOptional(), OptPkg, "NonBlank", ToOptional(kind))
		}
		return kind
	case "old": // as JSON, because a field of the item's own type would make that type recursive
		e.Change.OnReadOld(nil)
		return CallPageMethod(jsonType, "GetOldJSON", item)
	}
	e.Errors.AddUnknown(e.pos(n.Property), "member of change", name.Value, []string{"kind", "old"})
	return NewInvalid()
}

// ReadCursor returns the stored value of a cursor, which is missing until a run has stored one.
func (s Scope) ReadCursor(name string, target Target, at source.Pos) *Term {
	return s.Convert(CallMethod(jsonType, refName("", "args"), "GetCursor", NewString(name)), target, at)
}

// CheckMessage checks the text of a notification. Each value is escaped, and a missing one is left out.
func (s Scope) CheckMessage(n *source.Node) *Term {
	parts, ok := s.parseTemplate(n)
	if !ok {
		return NewInvalid()
	}
	texts := make([]*Term, len(parts))
	for i, p := range parts {
		texts[i] = OrZero(s.convertToText(s.checkPart(n, p), n.PosAt(p.offset)))
		if p.isExpression {
			texts[i] = CallFunc(stringType, NotifyPkg, "Escape", texts[i])
		}
	}
	return concatenate(texts...)
}
