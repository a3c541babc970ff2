package specdiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
)

func (r *Report) compareItems(before, after revision) {
	for _, itemType := range before.Items {
		if after.findItem(itemType.Name) == nil {
			r.addBreaking(Fields, "the item %s is removed", itemType.Name)
		}
	}
	for _, itemType := range after.Items {
		previous := before.findItem(itemType.Name)
		if previous == nil {
			r.Add(Fields, "the item %s is new: %s", itemType.Name, formatFields(itemType))
			continue
		}
		r.compareFields(itemType.Name, previous, itemType)
		if previousKey, key := formatKey(previous), formatKey(itemType); previousKey != key {
			r.addBreaking(Fields, "the key of %s changes from %s to %s", itemType.Name, previousKey, key)
		}
	}
}

func (v revision) findItem(name string) *expr.StructType {
	index := slices.IndexFunc(v.Items, func(itemType *expr.StructType) bool { return itemType.Name == name })
	if index < 0 {
		return nil
	}
	return v.Items[index]
}

func (r *Report) compareFields(path string, before, after *expr.StructType) {
	for _, field := range listWrittenFields(before) {
		if after.Field(field.Name) == nil {
			r.addBreaking(Fields, "%s.%s is removed", path, field.Name)
		}
	}
	for _, field := range listWrittenFields(after) {
		name, previous := path+"."+field.Name, before.Field(field.Name)
		switch {
		case previous == nil:
			r.Add(Fields, "%s is new: %s", name, formatType(field.Type))
			continue
		case hasSameContainers(previous.Type, field.Type):
			r.compareFields(name, previous.Type.Innermost().Struct, field.Type.Innermost().Struct)
		case formatType(previous.Type) != formatType(field.Type):
			r.addBreaking(Fields, "%s changes type from %s to %s", name, formatType(previous.Type), formatType(field.Type))
		}
		switch {
		case field.Required && !previous.Required:
			r.Add(Fields, "%s is now required, so an item without it is rejected", name)
		case previous.Required && !field.Required:
			r.Add(Fields, "%s is no longer required, so it can be null", name)
		}
	}
}

// hasSameContainers reports whether a and b are structs inside the same lists and maps.
func hasSameContainers(a, b expr.Type) bool {
	return a.Kind == b.Kind && (a.Kind == expr.Struct || a.Elem != nil && hasSameContainers(*a.Elem, *b.Elem))
}

func listWrittenFields(structType *expr.StructType) []*expr.Field {
	return slices.DeleteFunc(slices.Clone(structType.Fields), (*expr.Field).IsHidden)
}

// formatType describes t as outputs write it, so it has no name for a struct.
func formatType(t expr.Type) string {
	switch {
	case t.Struct != nil:
		return formatFields(t.Struct)
	case t.Elem != nil:
		return t.ItemKind().String() + " of " + formatType(*t.Elem)
	}
	return t.ItemKind().String()
}

func formatFields(structType *expr.StructType) string {
	var fields []string
	for _, field := range listWrittenFields(structType) {
		fields = append(fields, field.Name+": "+formatType(field.Type))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func formatKey(itemType *expr.StructType) string {
	var names []string
	for _, field := range itemType.Fields {
		if field.Key {
			names = append(names, field.Name)
		}
	}
	return cmp.Or(strings.Join(names, " and "), "none")
}
