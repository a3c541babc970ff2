package jsonv

import (
	"math"
	"slices"
	"strconv"
	"unsafe"
)

// JSON text cannot say that a value is linked data or a record. This file converts those properties to JSON of their
// own, the rules, which requests store. The rules of a value are one of:
//
//	null               for plain JSON
//	"record"           for a Record
//	"localized"        for a LocalizedString
//	{key: rules}       for an object or an array, by member name or index
//	[rules, node...]   for linked data, with the nodes that it refers to; rules are those of [value, node...]
const (
	recordRule    = "record"
	localizedRule = "localized"

	// maxReferencedValues limits the nodes in the rules of one value, which may refer to a page's whole graph.
	maxReferencedValues = 2000
)

// ExportRules returns what [ApplyRules] needs to restore v from its JSON text, or null if the text is enough.
func ExportRules(v Value) Value { return exportRules(v, false) }

func exportRules(v Value, isInLinkedData bool) Value {
	switch {
	case v.hasFlag(caselessFlag):
		return String(recordRule)
	case v.hasFlag(localizedFlag):
		return String(localizedRule)
	case v.hasFlag(linkedFlag) && !isInLinkedData:
		rules := appendReferencedNodes([]Value{v})
		rules[0] = exportRules(wrapElements(rules), true)
		return wrapElements(rules)
	}
	var children []Member
	for i, element := range v.elements() {
		if rules := exportRules(element, isInLinkedData); !rules.IsNull() {
			children = append(children, Member{Name: strconv.Itoa(i), Value: rules})
		}
	}
	for _, member := range v.members() {
		if rules := exportRules(member.Value, isInLinkedData); !rules.IsNull() {
			children = append(children, Member{Name: member.Name, Value: rules})
		}
	}
	if children == nil {
		return Value{}
	}
	return wrapMembers(children)
}

// appendReferencedNodes appends the nodes that the one element of nodes refers to, the nearest first.
func appendReferencedNodes(nodes []Value) []Value {
	isIncluded := map[unsafe.Pointer]bool{}
	var targets []Value
	var visit func(v Value, budget int) (remaining int)
	visit = func(v Value, budget int) int {
		if budget--; budget < 0 {
			return budget
		}
		if target := v.getTarget(); !target.IsNull() {
			targets = append(targets, target)
		}
		if v.Kind() == ObjectKind {
			isIncluded[v.data] = true
		}
		for _, element := range v.elements() {
			budget = visit(element, budget)
		}
		for _, member := range v.members() {
			budget = visit(member.Value, budget)
		}
		return budget
	}
	visit(nodes[0], math.MaxInt)
	for i, budget := 0, maxReferencedValues; i < len(targets); i++ {
		if isIncluded[targets[i].data] {
			continue
		}
		if budget = visit(targets[i], budget); budget < 0 {
			break
		}
		nodes = append(nodes, targets[i])
	}
	return nodes
}

// ApplyRules returns the plain JSON v with rules from [ExportRules]. It ignores a rule that does not fit v.
func ApplyRules(v, rules Value) Value {
	switch {
	case rules.text() == recordRule && v.Kind() == ObjectKind:
		return v.withFlag(caselessFlag)
	case rules.text() == localizedRule && v.Kind() == StringKind:
		return LocalizedString(v.text())
	case len(rules.elements()) > 0:
		graph := wrapElements(append([]Value{v}, rules.elements()[1:]...))
		return Link(ApplyRules(graph, rules.elements()[0]), func(_, text string) string { return text }).elements()[0]
	case rules.Kind() == ObjectKind && v.Kind() == ArrayKind:
		elements := slices.Clone(v.elements())
		for i := range elements {
			elements[i] = ApplyRules(elements[i], rules.Get(strconv.Itoa(i)))
		}
		return wrapElements(elements)
	case rules.Kind() == ObjectKind && v.Kind() == ObjectKind:
		members := slices.Clone(v.members())
		for i := range members {
			members[i].Value = ApplyRules(members[i].Value, rules.Get(members[i].Name))
		}
		return wrapMembers(members)
	}
	return v
}
