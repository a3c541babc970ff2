package gen

import (
	"cmp"
	"slices"

	"github.com/spidergen/spidergen/spec/expr"
)

// This file builds and copies terms. The terms of a spider are shared, so they are never modified.

func newIdentifier(name string) *expr.Term {
	return &expr.Term{Op: expr.OpName, Type: expr.Of(expr.Opaque), Name: name}
}

func newZeroValue(typ expr.Type) *expr.Term { return &expr.Term{Op: expr.OpMissing, Type: typ} }

func newCondition(left *expr.Term, operator string, right *expr.Term) *expr.Term {
	return &expr.Term{Op: expr.OpOperator, Type: expr.Of(expr.Bool), Name: operator, Args: []*expr.Term{left, right}}
}

func compareWithNil(t *expr.Term, operator string) *expr.Term {
	return newCondition(t, operator, newIdentifier("nil"))
}

// joinConditions returns left && right or left || right, associated to the left so that it needs no parentheses.
func joinConditions(left *expr.Term, operator string, right *expr.Term) *expr.Term {
	if isOperator(right, operator) {
		return newCondition(joinConditions(left, operator, right.Args[0]), operator, right.Args[1])
	}
	return newCondition(left, operator, right)
}

func negateCondition(t *expr.Term) *expr.Term {
	if isOperator(t, "||") {
		return joinConditions(negateCondition(t.Args[0]), "&&", negateCondition(t.Args[1]))
	}
	return expr.Not(t)
}

func newDereference(pointer *expr.Term) *expr.Term {
	return &expr.Term{Op: expr.OpOperator, Type: pointer.Type.NonOptional(), Name: "*", Args: []*expr.Term{pointer}}
}

// newPointerTo returns new(t).
func newPointerTo(t *expr.Term) *expr.Term {
	typ := t.Type
	typ.Optional = true
	return &expr.Term{Op: expr.OpAddress, Type: typ, Args: []*expr.Term{t}}
}

// cloneTerm returns a shallow copy of t with its own Args slice.
func cloneTerm(t *expr.Term) *expr.Term {
	clone := *t
	clone.Args = slices.Clone(t.Args)
	return &clone
}

// substituteVariable returns a copy of t in which replacement stands for each use of v.
func substituteVariable(t *expr.Term, v *expr.Var, replacement *expr.Term) *expr.Term {
	if t.Var == v {
		return replacement
	}
	if len(listChildren(t)) == 0 {
		return t
	}
	clone := cloneTerm(t)
	for i, arg := range t.Args {
		clone.Args[i] = substituteVariable(arg, v, replacement)
	}
	if t.Record != nil {
		clone.Record = &expr.Record{Var: t.Record.Var, Assigns: slices.Clone(t.Record.Assigns)}
		for i, assign := range t.Record.Assigns {
			clone.Record.Assigns[i].Value = substituteVariable(assign.Value, v, replacement)
		}
	}
	return clone
}

// resultNames has the variable names for the results of common runtime functions.
var resultNames = map[string]string{
	"Add": "sum", "Sum": "sum", "Sub": "difference", "Mul": "product", "Div": "quotient", "DivDecimal": "quotient",
	"Mod": "remainder", "Pow": "power", "Neg": "negated", "Abs": "absolute", "Min": "minimum", "Max": "maximum",
	"Round": "rounded", "RoundDecimal": "rounded", "Len": "count", "Count": "count", "Length": "length",
	"Re": "match", "ReFirst": "match", "ReAll": "matches", "ReEach": "matches", "Replace": "replaced",
	"ReReplace": "replaced", "Split": "parts", "ReSplit": "parts", "Join": "joined", "Trim": "trimmed",
	"Index": "element", "IndexOf": "index", "Find": "found", "Filter": "filtered", "Sort": "sorted", "SortBy": "sorted",
	"AsList": "elements", "Members": "members", "Keys": "keys", "AbsURL": "url", "Regex": "pattern",
	"WithOptions": "parser", "WithIndex": "visit", "MembersOf": "members", "Merge": "merged", "HMAC": "signature",
}

var kindNames = map[expr.Kind]string{
	expr.String: "text", expr.Int: "number", expr.GoInt: "number", expr.Float: "number", expr.Decimal: "number",
	expr.Bool: "condition", expr.Date: "date", expr.Time: "timestamp", expr.Duration: "duration", expr.JSON: "document",
	expr.Bytes: "content", expr.Node: "node", expr.Map: "table", expr.Struct: "record",
}

func isLookupByLiteral(t *expr.Term) bool {
	return t.Op == expr.OpMethod && t.Name == "Get" && t.Args[1].Op == expr.OpLiteral
}

// suggestVariableName returns a name for a variable that holds the value of t.
func suggestVariableName(t *expr.Term) string {
	isCall := t.Op == expr.OpFunc || t.Op == expr.OpMethod
	switch {
	case isOptionalMap(t) && t.Args[len(t.Args)-1].Record == nil:
		return suggestVariableName(t.Args[len(t.Args)-1].Args[0])
	case t.Op == expr.OpAddress, t.Op == expr.OpFunc && t.Name == "NonNull", isOptCall(t, "ValueOr", "ValueOrZero"):
		return suggestVariableName(t.Args[0])
	case isLookupByLiteral(t):
		return t.Args[1].Name
	case t.Op == expr.OpMethod && t.Name == "AsText" && isLookupByLiteral(t.Args[0]):
		return suggestVariableName(t.Args[0])
	case isCall && resultNames[t.Name] != "":
		return resultNames[t.Name]
	case t.Type.Kind == expr.List:
		return cmp.Or(kindNames[t.Type.Elem.Kind], "list") + "s"
	}
	return cmp.Or(kindNames[t.Type.Kind], "result")
}
