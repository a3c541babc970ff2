package item

import (
	"iter"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// Value is the value of one field. The zero Value is null.
type Value struct {
	kind   Kind
	number uint64 // the bits of an int, a float or a bool
	text   string // a string, or a formatted date
	ref    any    // a decimal, a time, a jsonv.Value, or the []Value of a list, a struct or a map (key, value, key, ...)
}

// String returns a string value. Invalid UTF-8, which no output format accepts, becomes U+FFFD.
func String(s string) Value {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	return Value{kind: StringKind, text: s}
}

// Int returns an integer value.
func Int(n int64) Value { return Value{kind: IntKind, number: uint64(n)} }

// Float returns a floating-point value. NaN and the infinities, which JSON lacks, are null.
func Float(f float64) Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Value{}
	}
	return Value{kind: FloatKind, number: math.Float64bits(f)}
}

// Decimal returns a decimal value.
func Decimal(d decimal.Decimal) Value { return Value{kind: DecimalKind, ref: d} }

// Bool returns a boolean value.
func Bool(b bool) Value {
	if b {
		return Value{kind: BoolKind, number: 1}
	}
	return Value{kind: BoolKind}
}

// Date returns a calendar date.
func Date(d value.Date) Value { return Value{kind: DateKind, text: d.String()} }

// Time returns a timestamp, which keeps its time zone.
func Time(t time.Time) Value { return Value{kind: TimeKind, ref: t} }

// JSON returns a value of any JSON data.
func JSON(v jsonv.Value) Value {
	if v.IsNull() {
		return Value{}
	}
	return Value{kind: JSONKind, ref: v}
}

// Maybe returns null if p is nil, and otherwise convert(*p).
func Maybe[T any](p *T, convert func(T) Value) Value {
	if p == nil {
		return Value{}
	}
	return convert(*p)
}

// List returns a list. A nil slice, which results from a field error, is null.
func List[T any](list []T, convert func(T) Value) Value {
	if list == nil {
		return Value{}
	}
	elements := make([]Value, len(list))
	for i, x := range list {
		elements[i] = convert(x)
	}
	return Value{kind: ListKind, ref: elements}
}

// Map returns an ordered map.
func Map[V any](m value.Map[V], convert func(V) Value) Value {
	pairs := make([]Value, 0, 2*m.Len())
	for key, v := range m.All() {
		pairs = append(pairs, String(key), convert(v))
	}
	return Value{kind: MapKind, ref: pairs}
}

// Struct returns a struct from one value for each field of its shape.
func Struct(values ...Value) Value { return Value{kind: StructKind, ref: values} }

// Kind returns the kind of the value, which is its shape's or NullKind.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether the value is null.
func (v Value) IsNull() bool { return v.kind == NullKind }

// IsBlank reports whether the value is null, only white space, or an empty list or map.
// Such a value does not count as filled, and does not satisfy required or key.
func (v Value) IsBlank() bool {
	switch v.kind {
	case NullKind:
		return true
	case StringKind:
		return strings.TrimSpace(v.text) == ""
	case ListKind, MapKind:
		return len(v.Elements()) == 0
	case JSONKind:
		data := v.JSON()
		if n := data.Len(); n != nil && *n == 0 {
			return true
		}
		return data.Kind() == jsonv.StringKind && strings.TrimSpace(*data.Text()) == ""
	}
	return false
}

// Text returns a string, or a date as 2024-03-09.
func (v Value) Text() string { return v.text }

// Int returns the number of an IntKind value.
func (v Value) Int() int64 { return int64(v.number) }

// Float returns the number of a FloatKind value.
func (v Value) Float() float64 { return math.Float64frombits(v.number) }

// Decimal returns the number of a DecimalKind value.
func (v Value) Decimal() decimal.Decimal { return v.ref.(decimal.Decimal) }

// Bool returns the boolean of a BoolKind value.
func (v Value) Bool() bool { return v.number != 0 }

// Time returns the timestamp of a TimeKind value, or midnight UTC of a DateKind value.
func (v Value) Time() time.Time {
	if v.kind == DateKind {
		t, _ := time.Parse(time.DateOnly, v.text) // Date formatted it
		return t
	}
	return v.ref.(time.Time)
}

// JSON returns the data of a JSONKind value.
func (v Value) JSON() jsonv.Value { return v.ref.(jsonv.Value) }

// Elements returns the elements of a list, or the fields of a struct.
func (v Value) Elements() []Value {
	elements, _ := v.ref.([]Value)
	return elements
}

// Entries ranges over a map in its order.
func (v Value) Entries() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		pairs := v.Elements()
		for i := 0; i < len(pairs); i += 2 {
			if !yield(pairs[i].text, pairs[i+1]) {
				return
			}
		}
	}
}
