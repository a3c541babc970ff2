package spider

import (
	"bytes"
	"slices"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// A stored item is a JSON array of two objects, by field name so that it outlives changes to the spec. The first has
// the values that were written. The second has the values at the `only` step that later steps replaced, so that
// those steps are not applied twice to a removed item.

func encodeStoredItem(written item.Row, input []item.Value) []byte {
	data := []byte("[{")
	var replaced []byte
	for i := range written.Type.Fields {
		field, start := &written.Type.Fields[i], len(data)
		data = appendMember(data, field, written.Values[i])
		end := len(replaced)
		replaced = appendMember(replaced, field, input[i])
		if bytes.Equal(replaced[end:], data[start:]) {
			replaced = replaced[:end]
		}
	}
	separator := []byte(",")
	data = append(bytes.TrimSuffix(data, separator), "},{"...)
	return append(append(data, bytes.TrimSuffix(replaced, separator)...), "}]"...)
}

func appendMember(data []byte, field *item.Field, v item.Value) []byte {
	if v.IsNull() {
		return data
	}
	data = append(jsonv.AppendString(data, field.Name), ':')
	return append(v.AppendJSON(data, &field.Shape), ',')
}

// decodeStoredItem returns nil if data is not a stored item. A value that no longer has its field's type is null.
func decodeStoredItem(t *item.Type, data []byte) (written, input []item.Value) {
	stored, err := jsonv.Parse(string(data))
	if err != nil {
		return nil, nil
	}
	decodeMembers := func(values []item.Value, object jsonv.Value) []item.Value {
		for i := range t.Fields {
			v, err := item.FromJSON(object.Get(t.Fields[i].Name), &t.Fields[i].Shape)
			if err == nil && !v.IsNull() {
				values[i] = v
			}
		}
		return values
	}
	written = decodeMembers(make([]item.Value, len(t.Fields)), stored.Index(0))
	return written, decodeMembers(slices.Clone(written), stored.Index(1))
}
