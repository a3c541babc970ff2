package item

import (
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// FromJSON decodes the output of AppendJSON. The hidden fields of a struct are null.
func FromJSON(data jsonv.Value, shape *Shape) (Value, error) {
	if data.IsNull() || shape.Kind == JSONKind {
		return JSON(data), nil
	}
	var lastErr error
	decodeChild := func(data jsonv.Value, shape *Shape) Value {
		v, err := FromJSON(data, shape)
		if err != nil {
			lastErr = err
		}
		return v
	}
	decodeElement := func(data jsonv.Value) Value { return decodeChild(data, shape.Elem) }
	var v Value
	switch shape.Kind {
	case ListKind:
		v = List(append([]jsonv.Value{}, data.Elements()...), decodeElement)
	case MapKind:
		v = Map(data.Members(), decodeElement)
	case StructKind:
		values := make([]Value, len(shape.Fields))
		for i := range values {
			values[i] = decodeChild(data.Get(shape.Fields[i].Name), &shape.Fields[i].Shape)
		}
		v = Struct(values...)
	default:
		return FromText(*data.Text(), shape)
	}
	return v, lastErr
}

// FromText decodes the output of AppendText.
func FromText(text string, shape *Shape) (Value, error) {
	switch shape.Kind {
	case StringKind:
		return String(text), nil
	case IntKind:
		n, err := strconv.ParseInt(text, 10, 64)
		return Int(n), err
	case FloatKind:
		f, err := strconv.ParseFloat(text, 64)
		return Float(f), err
	case DecimalKind:
		d, err := decimal.NewFromString(text)
		return Decimal(d), err
	case BoolKind:
		b, err := strconv.ParseBool(text)
		return Bool(b), err
	case DateKind:
		_, err := time.Parse(time.DateOnly, text)
		return Value{kind: DateKind, text: text}, err
	case TimeKind:
		t, err := time.Parse(time.RFC3339Nano, text)
		return Time(t), err
	}
	data, err := jsonv.Parse(text)
	if err != nil {
		return Value{}, err
	}
	return FromJSON(data, shape)
}
