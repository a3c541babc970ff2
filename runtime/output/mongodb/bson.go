package mongodb

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/output"
)

// The server's limits, minus a margin for the _id and the enclosing command.
const (
	maxDocumentSize = 16<<20 - 16<<10
	maxDepth        = 95
)

// An encoder builds one BSON document. It sets err if MongoDB cannot store the document.
type encoder struct {
	out   []byte
	depth int
	err   error
}

func encodeDocument(columns []output.Column, values []item.Value) (bson.Raw, error) {
	e := encoder{out: make([]byte, 0, 256)}
	e.appendDocument(func() {
		for i := range columns {
			e.appendValue(columns[i].Name, values[columns[i].Index], &columns[i].Shape)
		}
	})
	if len(e.out) > maxDocumentSize {
		return nil, fmt.Errorf("document of %d bytes exceeds MongoDB's limit of 16 MiB", len(e.out))
	}
	return e.out, e.err
}

func (e *encoder) appendDocument(appendMembers func()) {
	e.depth++
	if e.depth > maxDepth {
		e.err = fmt.Errorf("document exceeds the nesting limit of %d levels for MongoDB", maxDepth)
	}
	start, out := bsoncore.AppendDocumentStart(e.out)
	e.out = out
	appendMembers()
	e.out, _ = bsoncore.AppendDocumentEnd(e.out, start) // start is valid
	e.depth--
}

func (e *encoder) appendNested(name string, kind bsoncore.Type, appendMembers func()) {
	e.out = bsoncore.AppendHeader(e.out, kind, name)
	e.appendDocument(appendMembers)
}

func (e *encoder) appendValue(name string, v item.Value, shape *item.Shape) {
	if strings.IndexByte(name, 0) >= 0 {
		e.err = fmt.Errorf("key %q contains a NUL character, which MongoDB does not allow", name)
		return
	}
	switch v.Kind() {
	case item.NullKind:
		e.out = bsoncore.AppendNullElement(e.out, name)
	case item.StringKind, item.DateKind: // BSON has no date without a time
		e.out = bsoncore.AppendStringElement(e.out, name, v.Text())
	case item.IntKind:
		e.out = bsoncore.AppendInt64Element(e.out, name, v.Int())
	case item.FloatKind:
		e.out = bsoncore.AppendDoubleElement(e.out, name, v.Float())
	case item.DecimalKind:
		e.appendDecimal(name, v.Decimal().String())
	case item.BoolKind:
		e.out = bsoncore.AppendBooleanElement(e.out, name, v.Bool())
	case item.TimeKind:
		e.out = bsoncore.AppendDateTimeElement(e.out, name, v.Time().UnixMilli())
	case item.JSONKind:
		e.appendJSON(name, v.JSON())
	case item.ListKind:
		e.appendNested(name, bsoncore.TypeArray, func() {
			for i, element := range v.Elements() {
				e.appendValue(strconv.Itoa(i), element, shape.Elem)
			}
		})
	case item.MapKind:
		e.appendNested(name, bsoncore.TypeEmbeddedDocument, func() {
			for key, element := range v.Entries() {
				e.appendValue(key, element, shape.Elem)
			}
		})
	case item.StructKind:
		e.appendNested(name, bsoncore.TypeEmbeddedDocument, func() {
			for i, element := range v.Elements() {
				if f := &shape.Fields[i]; !f.Hidden {
					e.appendValue(f.Name, element, &f.Shape)
				}
			}
		})
	}
}

func (e *encoder) appendDecimal(name, digits string) {
	d, err := bson.ParseDecimal128(digits)
	if err != nil {
		e.err = fmt.Errorf("%s: decimal %.80s exceeds MongoDB's limit of 34 digits", name, digits)
	}
	high, low := d.GetBytes()
	e.out = bsoncore.AppendDecimal128Element(e.out, name, high, low)
}

func (e *encoder) appendJSON(name string, data jsonv.Value) {
	switch data.Kind() {
	case jsonv.ArrayKind:
		e.appendNested(name, bsoncore.TypeArray, func() {
			for i, element := range data.Elements() {
				e.appendValue(strconv.Itoa(i), item.JSON(element), nil)
			}
		})
	case jsonv.ObjectKind:
		e.appendNested(name, bsoncore.TypeEmbeddedDocument, func() {
			for key, element := range data.All() {
				e.appendValue(item.String(key).Text(), item.JSON(element), nil)
			}
		})
	case jsonv.NumberKind:
		digits := *data.Text()
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			e.appendValue(name, item.Int(n), nil)
		} else if f, _ := strconv.ParseFloat(digits, 64); jsonv.Equal(jsonv.Float(f), data) {
			e.appendValue(name, item.Float(f), nil)
		} else {
			e.appendDecimal(name, digits)
		}
	case jsonv.BoolKind:
		e.appendValue(name, item.Bool(data.Truthy()), nil)
	default:
		e.appendValue(name, item.String(*data.Text()), nil)
	}
}

// convertToJSON converts a stored value to the form that the JSON outputs write.
func convertToJSON(v bson.RawValue) jsonv.Value {
	switch v.Type {
	case bson.TypeString:
		return jsonv.String(v.StringValue())
	case bson.TypeInt32, bson.TypeInt64:
		return jsonv.Int(v.AsInt64())
	case bson.TypeDouble:
		return jsonv.Float(v.Double())
	case bson.TypeDecimal128:
		return jsonv.Number(v.Decimal128().String())
	case bson.TypeBoolean:
		return jsonv.Bool(v.Boolean())
	case bson.TypeDateTime:
		return jsonv.String(v.Time().UTC().Format(time.RFC3339Nano))
	case bson.TypeArray:
		elements, _ := v.Array().Values() // the server has validated it
		return jsonv.ArrayOf(elements, convertToJSON)
	case bson.TypeEmbeddedDocument:
		elements, _ := v.Document().Elements()
		members := make([]jsonv.Member, len(elements))
		for i, element := range elements {
			members[i] = jsonv.Member{Name: element.Key(), Value: convertToJSON(element.Value())}
		}
		return jsonv.Object(members...)
	}
	return jsonv.Value{}
}
