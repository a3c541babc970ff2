package jsonv

import (
	"encoding/json"
	"unicode/utf8"
)

// AppendJSON appends the value as compact JSON.
func (v Value) AppendJSON(out []byte) []byte {
	switch v.Kind() {
	case NullKind:
		return append(out, "null"...)
	case StringKind:
		return AppendString(out, v.text())
	case ArrayKind:
		out = append(out, '[')
		for i, element := range v.elements() {
			if i > 0 {
				out = append(out, ',')
			}
			out = element.AppendJSON(out)
		}
		return append(out, ']')
	case ObjectKind:
		out = append(out, '{')
		for i, member := range v.members() {
			if i > 0 {
				out = append(out, ',')
			}
			out = member.Value.AppendJSON(append(AppendString(out, member.Name), ':'))
		}
		return append(out, '}')
	}
	return append(out, v.text()...)
}

// AppendString appends s as a JSON string. Invalid UTF-8 becomes U+FFFD. It also escapes U+0085, U+2028 and
// U+2029, which some JSON Lines readers treat as line breaks.
func AppendString(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	copied := 0
	for i := 0; ; {
		i = findSpecialByte(s, i, nonASCIIBit)
		if i == len(s) {
			break
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size > 1 && r != '\u0085' && r != '\u2028' && r != '\u2029' {
			i += size
			continue
		}
		out = append(out, s[copied:i]...)
		switch r {
		case '"', '\\':
			out = append(out, '\\', byte(r))
		case '\n':
			out = append(out, `\n`...)
		case '\r':
			out = append(out, `\r`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		}
		i += size
		copied = i
	}
	return append(append(out, s[copied:]...), '"')
}

// MarshalJSON returns the value as compact JSON.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// UnmarshalJSON is Parse.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = Parse(string(data))
	return err
}

// Interface returns the value as encoding/json would decode it, with numbers as json.Number.
func (v Value) Interface() any {
	switch v.Kind() {
	case BoolKind:
		return v.Truthy()
	case NumberKind:
		return json.Number(v.text())
	case StringKind:
		return v.text()
	case ArrayKind:
		list := make([]any, v.length())
		for i, element := range v.elements() {
			list[i] = element.Interface()
		}
		return list
	case ObjectKind:
		object := make(map[string]any, v.length())
		for name, member := range v.All() {
			object[name] = member.Interface()
		}
		return object
	}
	return nil
}

// FromAny converts any value that encoding/json can marshal.
func FromAny(x any) (Value, error) {
	data, err := json.Marshal(x)
	if err != nil {
		return Value{}, err
	}
	return Parse(string(data))
}
