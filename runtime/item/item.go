// Package item describes what a crawl produces: item types, and their values in
// a form that any output can write without reflection.
package item

import (
	"slices"
	"strings"
)

// Item is implemented by every generated item struct.
type Item interface {
	ItemType() *Type
	// ItemValues returns one value for each field of the type, including hidden fields.
	ItemValues() []Value
}

// Row is the form in which outputs receive an item.
type Row struct {
	Type   *Type
	Values []Value
}

// RowOf returns the item's current values.
func RowOf(it Item) Row { return Row{it.ItemType(), it.ItemValues()} }

// Type is an entry of a spec's items.
type Type struct {
	Name   string
	Fields []Field
}

// Field is a field of an item or of a nested struct.
type Field struct {
	Name          string
	Shape         Shape
	At            string // position in the spec, such as "shop.yaml:9"
	Key           bool
	Required      bool
	Hidden        bool // has a value, but outputs omit it
	SetByPipeline bool // is assigned by a pipeline step
}

// FieldIndex returns the index of the named field, or -1.
func (t *Type) FieldIndex(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// KeyFieldIndexes returns the indexes of the fields that identify an item.
func (t *Type) KeyFieldIndexes() []int {
	var indexes []int
	for i, f := range t.Fields {
		if f.Key {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Shape is the type of a field.
type Shape struct {
	Kind   Kind
	Elem   *Shape  // of a list or a map
	Fields []Field // of a struct
}

// String describes the shape recursively. Shapes that outputs write identically have equal strings.
func (s Shape) String() string {
	switch s.Kind {
	case ListKind, MapKind:
		return s.Kind.String() + " of " + s.Elem.String()
	case StructKind:
		var fields []string
		for _, f := range s.Fields {
			if !f.Hidden {
				fields = append(fields, f.Name+": "+f.Shape.String())
			}
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return s.Kind.String()
}

// Kind is the top-level type of a shape or a value.
type Kind uint8

// Only a value, never a shape, has NullKind.
const (
	NullKind Kind = iota
	StringKind
	IntKind
	FloatKind
	DecimalKind
	BoolKind
	DateKind
	TimeKind
	JSONKind
	ListKind
	MapKind
	StructKind
)

func (k Kind) String() string {
	return [...]string{
		"null", "string", "int", "float", "decimal", "bool", "date", "datetime", "json", "list", "map", "struct",
	}[k]
}

// IsNested reports whether values of the kind can contain other values. A cell or a column holds those as JSON.
func (k Kind) IsNested() bool { return k >= JSONKind }
