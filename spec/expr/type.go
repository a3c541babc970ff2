// Package expr type-checks the selectors, expressions and templates of a spec, and lowers them to terms: a small
// typed intermediate representation in which every conversion and every missing value is explicit, so that the
// generator needs no knowledge of the language's rules.
package expr

import "github.com/spidergen/spidergen/runtime/item"

// Kind is the category of a type.
type Kind int

// The kinds. Those up to Struct belong to the language; the others exist only in generated code.
const (
	// Invalid is the type of a term whose error has been reported. It is compatible with every type.
	Invalid Kind = iota
	Nil
	String
	Int
	Float
	Decimal
	Bool
	Date
	Time
	Duration
	JSON
	Bytes
	Node
	List
	Map
	Struct

	// GoInt is a hook's int.
	GoInt
	// Opaque is a Go type that generated code never has to name.
	Opaque
)

// Type is the type of a term.
type Type struct {
	Kind   Kind
	Elem   *Type
	Struct *StructType
	// Optional values may be missing, and are pointers in Go. JSON uses null instead.
	Optional bool
	// ImplicitDecimal marks an implicit decimal: a literal or a JSON number. It is also compatible with float.
	ImplicitDecimal bool
	// Selection marks a list that converts to its first element where a single value is expected.
	Selection bool
}

// StructType is an item type, or a struct nested in one.
type StructType struct {
	Name, GoName string
	Fields       []*Field
}

// Field is a field of a struct.
type Field struct {
	Name, GoName, Description string
	// At is the spec's line that declares the field.
	At   string
	Type Type
	// Key and Required mirror the spec. SetByPipeline is true if only a pipeline step assigns the field.
	Key, Required, SetByPipeline bool
}

// IsHidden reports whether the field is computed but not written.
func (f *Field) IsHidden() bool { return len(f.Name) > 0 && f.Name[0] == '_' }

// Field finds a field by its name in the spec.
func (s *StructType) Field(name string) *Field {
	for _, field := range s.Fields {
		if field.Name == name {
			return field
		}
	}
	return nil
}

// FieldNames lists the fields' names in the spec.
func (s *StructType) FieldNames() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}

// Of returns the non-optional type of kind.
func Of(kind Kind) Type { return Type{Kind: kind} }

// ListOf returns the type of a list. Lists hold no missing values.
func ListOf(elem Type) Type { return Type{Kind: List, Elem: new(elem.NonOptional())} }

// MapOf returns the type of a map with text keys.
func MapOf(elem Type) Type { return Type{Kind: Map, Elem: new(elem.NonOptional())} }

var (
	stringType          = Of(String)
	intType             = Of(Int)
	boolType            = Of(Bool)
	jsonType            = Of(JSON)
	implicitDecimalType = Type{Kind: Decimal, ImplicitDecimal: true}
)

// ItemKind returns the kind with which outputs receive a field of type t.
func (t Type) ItemKind() item.Kind { return itemKinds[t.Kind] }

var itemKinds = map[Kind]item.Kind{
	String: item.StringKind, Int: item.IntKind, Float: item.FloatKind, Decimal: item.DecimalKind, Bool: item.BoolKind,
	Date: item.DateKind, Time: item.TimeKind, JSON: item.JSONKind, List: item.ListKind, Map: item.MapKind,
	Struct: item.StructKind,
}

// AsOptional returns the optional variant of t.
func (t Type) AsOptional() Type {
	t.Optional = t.Kind != JSON && t.Kind != Nil && t.Kind != Invalid
	return t
}

// NonOptional returns the non-optional variant of t.
func (t Type) NonOptional() Type {
	t.Optional = false
	return t
}

// AsField returns the type of a struct field that stores values of t. Lists and maps are empty instead of missing.
func (t Type) AsField() Type {
	if t.Kind == List || t.Kind == Map {
		return t.NonOptional()
	}
	return t.AsOptional()
}

// Equal reports whether t and u are the same Go type, ignoring Optional.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Struct == u.Struct && (t.Elem == nil || t.Elem.Equal(*u.Elem))
}

// Innermost returns the element type inside all lists and maps.
func (t Type) Innermost() Type {
	if t.Elem != nil {
		return t.Elem.Innermost()
	}
	return t
}

// Contains reports whether the type is of that kind, or is a list or map of it at any depth.
func (t Type) Contains(kind Kind) bool { return t.Innermost().Kind == kind }

func (t Type) isNumber() bool { return t.Kind == Int || t.Kind == Float || t.Kind == Decimal }

func (t Type) isDateOrTime() bool { return t.Kind == Date || t.Kind == Time }

func (t Type) isScalar() bool { return t.Kind >= String && t.Kind <= Duration }

// isComparable reports whether Go's == compares such values as the language does.
func (t Type) isComparable() bool { return t.isScalar() && t.Kind != Decimal && t.Kind != Time }

var kindNames = map[Kind]string{
	Nil: "nil", String: "string", Int: "int", Float: "float", Decimal: "decimal", Bool: "bool", Date: "date",
	Time: "datetime", Duration: "duration", JSON: "json", Bytes: "bytes", Node: "node", Struct: "struct", GoInt: "int",
}

// String names the type as a spec does.
func (t Type) String() string {
	switch {
	case t.Selection:
		return "selection"
	case t.ImplicitDecimal:
		return "number"
	case t.Kind == List && t.Elem.Kind == Nil:
		return "empty list"
	case t.Kind == List:
		return "list of " + t.Elem.String()
	case t.Kind == Map:
		return "map of " + t.Elem.String()
	}
	return kindNames[t.Kind]
}
