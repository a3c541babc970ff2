package hydration

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// ReadNuxt decodes the text of a page's Nuxt data script, which is in the format of the devalue library. It returns
// null if script is nil.
func ReadNuxt(page Reporter, script *string) jsonv.Value {
	if script == nil {
		return jsonv.Value{}
	}
	v, err := decodeDevalue(*script)
	return reportResult(page, "Nuxt", v, err)
}

// devalueDecoder reads a flat array, in which containers hold the indexes of their children. The root is first.
type devalueDecoder struct {
	expansion[int]
	values []jsonv.Value
}

func decodeDevalue(text string) (jsonv.Value, error) {
	table, err := jsonv.Parse(text)
	if err != nil {
		return table, err
	}
	if table.Kind() != jsonv.ArrayKind {
		return table, errors.New("it is not a JSON array")
	}
	d := devalueDecoder{newExpansion[int](len(text)), table.Elements()}
	root := d.decodeIndex(jsonv.Int(0))
	return root, d.err
}

// The negative indexes stand for values that JSON lacks, such as undefined and NaN, and for these.
const (
	negativeZeroIndex = -6
	sparseArrayMarker = "-7"
)

func (d *devalueDecoder) decodeIndex(reference jsonv.Value) jsonv.Value {
	if !d.countValue("") {
		return jsonv.Value{}
	}
	index, err := strconv.Atoi(reference.String())
	switch {
	case err != nil || index >= len(d.values):
		d.err = fmt.Errorf("%.40s is not the index of one of its %d values", reference, len(d.values))
		return jsonv.Value{}
	case index == negativeZeroIndex:
		return jsonv.Int(0)
	case index < 0:
		return jsonv.Value{}
	}
	return d.followReference(index, func() jsonv.Value {
		v := d.values[index]
		if tag := v.Index(0); tag.Kind() == jsonv.StringKind || tag.String() == sparseArrayMarker {
			d.depth++
			defer func() { d.depth-- }()
			return d.decodeTagged(tag.String(), v.Elements()[1:])
		}
		return d.expandChildren(v, d.decodeIndex)
	})
}

// decodeTagged decodes an array that starts with the name of a type.
func (d *devalueDecoder) decodeTagged(tag string, arguments []jsonv.Value) jsonv.Value {
	switch tag {
	case "Set":
		return jsonv.ArrayOf(arguments, d.decodeIndex)
	case "Map", "null": // null is an object without a prototype, whose keys are literals
		var members []jsonv.Member
		for i := 0; i+1 < len(arguments) && d.err == nil; i += 2 {
			key := arguments[i]
			if tag == "Map" {
				key = d.decodeIndex(key)
			}
			d.countValue(key.String())
			members = append(members, jsonv.Member{Name: key.String(), Value: d.decodeIndex(arguments[i+1])})
		}
		return jsonv.Object(members...)
	case sparseArrayMarker: // its length, then a position and a value for each element
		var elements []jsonv.Value
		for i := 2; i < len(arguments) && d.err == nil; i += 2 {
			elements = append(elements, d.decodeIndex(arguments[i]))
		}
		return jsonv.Array(elements...)
	}
	if len(arguments) == 0 {
		return jsonv.Value{}
	}
	content := arguments[0] // a literal for a Date or a BigInt, and an index for a wrapper such as Reactive
	if content.Kind() == jsonv.NumberKind {
		content = d.decodeIndex(content)
	} else {
		d.countValue(content.String())
	}
	switch tag {
	case "BigInt":
		return jsonv.Number(content.String())
	case "EmptyRef", "EmptyShallowRef": // a falsy value as JSON text; _ is undefined
		content, _ = jsonv.Parse(content.String())
	}
	return content
}
