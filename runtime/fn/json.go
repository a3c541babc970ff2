package fn

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// NonNull converts v to an optional value: it returns nil for null.
func NonNull(v jsonv.Value) *jsonv.Value {
	if v.IsNull() {
		return nil
	}
	return &v
}

// NonBlankJSON treats a blank string as null.
func NonBlankJSON(v jsonv.Value) jsonv.Value {
	if v.Kind() == jsonv.StringKind && strings.TrimSpace(*v.Text()) == "" {
		return jsonv.Value{}
	}
	return v
}

// InJSON reports whether element is a key of the object, or an element of the array, container.
// A scalar container counts as an array of one element.
func InJSON(element, container jsonv.Value) bool {
	if container.Kind() == jsonv.ObjectKind {
		_, found := container.Lookup(*element.Text())
		return found
	}
	return slices.ContainsFunc(container.Elements(), func(candidate jsonv.Value) bool {
		return jsonv.Equal(element, candidate)
	})
}

// SliceJSON is Slice for an array, and SliceText for a string or a number. For any other value it returns null.
func SliceJSON(v jsonv.Value, from, to int64) jsonv.Value {
	switch v.Kind() {
	case jsonv.ArrayKind:
		return jsonv.Array(Slice(v.Elements(), from, to)...)
	case jsonv.StringKind, jsonv.NumberKind:
		return jsonv.String(SliceText(*v.Text(), from, to))
	}
	return jsonv.Value{}
}
