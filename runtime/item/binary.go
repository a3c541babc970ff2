package item

import (
	"encoding/binary"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/internal/wire"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// maxSmallDecimalDigits is the number of digits that always fits in an int64.
const maxSmallDecimalDigits = 18

// AppendBinary appends a compact encoding of the row's values, in which hidden fields are null. It is for the
// runtime, which stores it until a crawl is published, so it must not change.
func (r Row) AppendBinary(dst []byte) []byte {
	for i := range r.Values {
		if r.Type.Fields[i].Hidden {
			dst = append(dst, byte(NullKind))
		} else {
			dst = r.Values[i].appendBinary(dst)
		}
	}
	return dst
}

func (v *Value) appendBinary(dst []byte) []byte {
	dst = append(dst, byte(v.kind))
	switch v.kind {
	case StringKind, DateKind:
		return wire.AppendString(dst, v.text)
	case IntKind, FloatKind, BoolKind:
		return binary.AppendUvarint(dst, v.number)
	case DecimalKind:
		d := v.Decimal()
		if d.NumDigits() > maxSmallDecimalDigits {
			return wire.AppendString(dst, d.String())
		}
		return binary.AppendVarint(binary.AppendVarint(append(dst, 0), d.CoefficientInt64()), int64(d.Exponent()))
	case TimeKind:
		t := v.Time()
		_, offset := t.Zone()
		dst = binary.AppendVarint(binary.AppendVarint(dst, t.Unix()), int64(t.Nanosecond()))
		return binary.AppendVarint(dst, int64(offset))
	case JSONKind:
		return wire.AppendString(dst, v.JSON().AppendJSON(nil))
	case ListKind, MapKind, StructKind:
		elements := v.Elements()
		dst = binary.AppendUvarint(dst, uint64(len(elements)))
		for i := range elements {
			dst = elements[i].appendBinary(dst)
		}
	}
	return dst
}

// BinaryDecoder reads the rows that [Row.AppendBinary] wrote, and any other data between them.
type BinaryDecoder struct {
	wire.Reader
	text   string  // a copy of the data, which the strings of all rows share
	values []Value // allocated, and not yet part of a row
}

// NewBinaryDecoder returns a decoder for data.
func NewBinaryDecoder(data []byte) *BinaryDecoder {
	return &BinaryDecoder{Remaining: data, text: string(data)}
}

// ReadRow reads a row of itemType. It sets Err if the data is malformed.
func (d *BinaryDecoder) ReadRow(itemType *Type) Row {
	return Row{itemType, d.readValues(len(itemType.Fields))}
}

// ReadText is like ReadString, but does not allocate.
func (d *BinaryDecoder) ReadText() string {
	length := len(d.ReadBytes())
	end := len(d.text) - len(d.Remaining)
	return d.text[end-length : end]
}

func (d *BinaryDecoder) readValues(count int) []Value {
	if len(d.values) < count {
		d.values = make([]Value, max(count, min(len(d.Remaining)/8, 1024)))
	}
	values := d.values[:count:count]
	d.values = d.values[count:]
	for i := range values {
		values[i] = d.readValue()
	}
	return values
}

func (d *BinaryDecoder) readValue() Value {
	v := Value{kind: Kind(d.ReadUvarint())}
	var err error
	switch v.kind {
	case NullKind:
	case StringKind, DateKind:
		v.text = d.ReadText()
	case IntKind, FloatKind, BoolKind:
		v.number = d.ReadUvarint()
	case DecimalKind:
		if text := d.ReadText(); text != "" {
			v.ref, err = decimal.NewFromString(text)
		} else {
			v.ref = decimal.New(d.ReadVarint(), int32(d.ReadVarint()))
		}
	case TimeKind:
		t := time.Unix(d.ReadVarint(), d.ReadVarint()).UTC()
		if offset := d.ReadVarint(); offset != 0 {
			t = t.In(time.FixedZone("", int(offset)))
		}
		v.ref = t
	case JSONKind:
		v.ref, err = jsonv.Parse(d.ReadText())
	case ListKind, MapKind, StructKind:
		v.ref = d.readValues(d.ReadCount())
	default:
		d.Fail()
	}
	if err != nil {
		d.Fail()
	}
	return v
}
