package item

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// MarshalJSON encodes the item as the JSON outputs do.
func MarshalJSON(it Item) ([]byte, error) { return RowOf(it).AppendJSON(nil), nil }

// AppendJSON appends the row as an object, without its hidden fields.
func (r Row) AppendJSON(dst []byte) []byte { return appendObject(dst, r.Type.Fields, r.Values) }

func appendObject(dst []byte, fields []Field, values []Value) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for i := range fields {
		if f := &fields[i]; !f.Hidden {
			if len(dst) > start {
				dst = append(dst, ',')
			}
			dst = append(jsonv.AppendString(dst, f.Name), ':')
			dst = values[i].AppendJSON(dst, &f.Shape)
		}
	}
	return append(dst, '}')
}

// AppendJSON appends the value, which has the given shape, as JSON.
func (v Value) AppendJSON(dst []byte, shape *Shape) []byte {
	switch v.kind {
	case NullKind:
		return append(dst, "null"...)
	case StringKind:
		return jsonv.AppendString(dst, v.text)
	case DateKind, TimeKind:
		return append(v.AppendText(append(dst, '"'), shape), '"')
	case JSONKind:
		return v.JSON().AppendJSON(dst)
	case StructKind:
		return appendObject(dst, shape.Fields, v.Elements())
	case ListKind:
		dst = append(dst, '[')
		for i, element := range v.Elements() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = element.AppendJSON(dst, shape.Elem)
		}
		return append(dst, ']')
	case MapKind:
		dst = append(dst, '{')
		start := len(dst)
		for key, element := range v.Entries() {
			if len(dst) > start {
				dst = append(dst, ',')
			}
			dst = element.AppendJSON(append(jsonv.AppendString(dst, key), ':'), shape.Elem)
		}
		return append(dst, '}')
	}
	return v.AppendText(dst, shape)
}

// AppendText appends the value as the text of a cell: nothing for null, a scalar
// without quotes, and a nested value as JSON. shape is needed only for a nested value.
func (v Value) AppendText(dst []byte, shape *Shape) []byte {
	switch v.kind {
	case NullKind, StringKind, DateKind:
		return append(dst, v.text...)
	case IntKind:
		return strconv.AppendInt(dst, v.Int(), 10)
	case FloatKind:
		if magnitude := math.Abs(v.Float()); magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e21) {
			return strconv.AppendFloat(dst, v.Float(), 'e', -1, 64)
		}
		return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64)
	case DecimalKind:
		return appendDecimal(dst, v.Decimal())
	case BoolKind:
		return strconv.AppendBool(dst, v.Bool())
	case TimeKind:
		return v.Time().AppendFormat(dst, time.RFC3339Nano)
	case JSONKind:
		return append(dst, *v.JSON().Text()...)
	}
	return v.AppendJSON(dst, shape)
}

// appendDecimal appends the same text as d.String, which allocates several times even for a price.
func appendDecimal(dst []byte, d decimal.Decimal) []byte {
	// A float holds 15 digits exactly, and prints as the shortest text that parses back to it.
	if places := -int(d.Exponent()); 0 <= places && places <= 15 && d.NumDigits() <= 15 {
		return strconv.AppendFloat(dst, float64(d.CoefficientInt64())/math.Pow10(places), 'f', -1, 64)
	}
	return append(dst, d.String()...)
}

// AppendKey appends an encoding of the fields at fieldIndexes. Job
// directories store hashes of it, so it must not change.
func (r Row) AppendKey(dst []byte, fieldIndexes []int) []byte {
	for _, i := range fieldIndexes {
		dst = r.Values[i].AppendKey(dst)
	}
	return dst
}

// AppendKey appends a prefix-free encoding that two values share exactly when
// they are equal. The time zone of a timestamp, the trailing zeros of
// a decimal and the order of a map or an object are ignored.
func (v Value) AppendKey(dst []byte) []byte {
	dst = append(dst, byte(v.kind))
	switch v.kind {
	case NullKind:
		return dst
	case ListKind, StructKind:
		for _, element := range v.Elements() {
			dst = element.AppendKey(dst)
		}
		return append(dst, 0xff)
	case MapKind:
		entries := slices.Collect(slices.Chunk(v.Elements(), 2))
		slices.SortFunc(entries, func(a, b []Value) int { return strings.Compare(a[0].text, b[0].text) })
		for _, entry := range entries {
			dst = entry[1].AppendKey(entry[0].AppendKey(dst))
		}
		return append(dst, 0xff)
	case TimeKind:
		v = Time(v.Time().UTC())
	case JSONKind:
		v = Value{kind: StringKind, text: v.JSON().Key()}
	}
	start := len(dst) + 4
	dst = v.AppendText(append(dst, 0, 0, 0, 0), nil)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}
