package spider

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"fmt"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// rulesMember is the member of the carried values that has the [jsonv.ExportRules] of each JSON value in them, by
// JSON Pointer. Its name ends in the version of that format. It is absent if all the values are plain JSON.
const rulesMember = "@rules1"

// Carry encodes the values that a request carries to its page.
func Carry[T any](values T) []byte {
	var rules []jsonv.Member
	marshalValue := jsonv2.MarshalToFunc(func(encoder *jsontext.Encoder, v jsonv.Value) error {
		err := encoder.WriteValue(v.AppendJSON(nil))
		if valueRules := jsonv.ExportRules(v); !valueRules.IsNull() && encoder.StackDepth() > 0 {
			rules = append(rules, jsonv.Member{Name: string(encoder.StackPointer()), Value: valueRules})
		}
		return err
	})
	encoded, err := jsonv2.Marshal(values, json.DefaultOptionsV1(), jsonv2.WithMarshalers(marshalValue))
	if err != nil {
		panic(abortError{err: fmt.Errorf("encoding the carried values: %w", err)})
	}
	if members, isObject := bytes.CutSuffix(encoded, []byte("}")); isObject && rules != nil {
		return append(jsonv.Object(rules...).AppendJSON(append(members, `,"`+rulesMember+`":`...)), '}')
	}
	return encoded
}

// SplitCarried separates the result of [Carry] into the JSON of the values and their rules, which may be null.
func SplitCarried(carried []byte) (values []byte, rules jsonv.Value) {
	if !bytes.Contains(carried, []byte(rulesMember)) {
		return carried, rules
	}
	object, _ := jsonv.Parse(string(carried)) // invalid JSON has no rules, and fails when it is decoded
	if rules = object.Get(rulesMember); rules.IsNull() {
		return carried, rules
	}
	var members []jsonv.Member
	for name, v := range object.All() {
		if name != rulesMember {
			members = append(members, jsonv.Member{Name: name, Value: v})
		}
	}
	return jsonv.Object(members...).AppendJSON(nil), rules
}

// Carried decodes the values that the page's request carries.
func (p *Page) Carried[T any]() (values T) {
	if len(p.request.With) > 0 {
		if err := decodeCarried(p.request.With, &values); err != nil {
			p.abort(fmt.Errorf("the request's carried values do not match the types of its page: %w", err))
		}
	}
	return values
}

func decodeCarried(carried []byte, target any) error {
	values, rules := SplitCarried(carried)
	if rules.IsNull() {
		return json.Unmarshal(values, target)
	}
	unmarshalValue := jsonv2.UnmarshalFromFunc(func(decoder *jsontext.Decoder, v *jsonv.Value) error {
		text, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		err = v.UnmarshalJSON(text)
		*v = jsonv.ApplyRules(*v, rules.Get(string(decoder.StackPointer())))
		return err
	})
	return jsonv2.Unmarshal(values, target, json.DefaultOptionsV1(), jsonv2.WithUnmarshalers(unmarshalValue))
}
