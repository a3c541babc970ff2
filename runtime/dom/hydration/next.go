package hydration

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// ReadNext decodes the data in the scripts of a Next.js page, or returns null if they have none. For the Pages Router
// that is the content of __NEXT_DATA__. For the App Router it is an object of the rows of React's stream, by their ID.
func ReadNext(page Reporter, scripts []dom.Node) jsonv.Value {
	v, err := decodeNext(scripts)
	return reportResult(page, "Next.js", v, err)
}

func decodeNext(scripts []dom.Node) (jsonv.Value, error) {
	var stream strings.Builder
	for _, script := range scripts {
		if id := script.Attr("id"); id != nil && *id == "__NEXT_DATA__" {
			return jsonv.Parse(script.Text())
		}
		chunk, err := extractChunk(script.Text())
		if err != nil {
			return jsonv.Value{}, err
		}
		stream.WriteString(chunk)
	}
	if stream.Len() == 0 {
		return jsonv.Value{}, nil
	}
	return decodeFlight(stream.String())
}

// extractChunk returns the part of the stream that a script appends, or "".
func extractChunk(script string) (string, error) {
	const textChunk, base64Chunk = "1", "3"
	argument, found := strings.CutPrefix(strings.TrimSpace(script), "self.__next_f.push(")
	if !found {
		// The first script creates the array, and may append to it too.
		if _, argument, found = strings.Cut(script, ").push([0]);self.__next_f.push("); !found {
			return "", nil
		}
	}
	call, err := jsonv.Parse(strings.TrimRight(argument, "); \n"))
	switch call.Index(0).String() {
	case textChunk:
		return call.Index(1).String(), nil
	case base64Chunk:
		decoded, err := base64.StdEncoding.DecodeString(call.Index(1).String())
		return string(decoded), err
	}
	return "", err
}

// flightDecoder resolves the references between the rows of a React Server Components stream.
type flightDecoder struct {
	expansion[string]
	rows    value.Map[jsonv.Value]
	isText  map[string]bool
	inlined map[string]bool
}

func decodeFlight(stream string) (jsonv.Value, error) {
	d := flightDecoder{isText: map[string]bool{}, inlined: map[string]bool{}}
	d.expansion = newExpansion[string](len(stream))
	for stream = strings.TrimLeft(stream, "\n"); stream != ""; stream = strings.TrimLeft(stream, "\n") {
		var err error
		if stream, err = d.parseRow(stream); err != nil {
			return jsonv.Value{}, err
		}
	}
	var members []jsonv.Member
	for id := range d.rows.All() {
		if !d.inlined[id] {
			members = append(members, jsonv.Member{Name: id, Value: d.resolveReference(id)})
		}
	}
	// A row that replaced a reference is omitted, so that a search finds its content once.
	members = slices.DeleteFunc(members, func(member jsonv.Member) bool { return d.inlined[member.Name] })
	return jsonv.Object(members...), d.err
}

// parseRow parses "ID:JSON\n" or "ID:TLENGTH,TEXT", and skips the rows of modules, hints and binary data.
func (d *flightDecoder) parseRow(stream string) (rest string, err error) {
	const tagsWithLength = "TAOoUSsLlGgMmVb"
	id, rest, _ := strings.Cut(stream, ":")
	if rest == "" || strings.Trim(id, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%s is not a row of a React stream", value.Quote(stream))
	}
	tag := rest[0]
	if strings.IndexByte(tagsWithLength, tag) >= 0 {
		digits, rest, _ := strings.Cut(rest[1:], ",")
		length, err := strconv.ParseUint(digits, 16, 31)
		if err != nil || int(length) > len(rest) {
			return "", fmt.Errorf("the row %s is truncated", id)
		}
		if tag == 'T' {
			d.rows.Set(id, jsonv.String(rest[:length]))
			d.isText[id] = true
		}
		return rest[length:], nil
	}
	line, rest, _ := strings.Cut(rest, "\n")
	if 'A' <= tag && tag <= 'Z' || strings.IndexByte("rx#", tag) >= 0 {
		return rest, nil
	}
	row, err := jsonv.Parse(line)
	d.rows.Set(id, row)
	delete(d.isText, id)
	return rest, err
}

// resolveReference returns the value at "ID" or "ID:key:key".
func (d *flightDecoder) resolveReference(reference string) jsonv.Value {
	return d.followReference(reference, func() jsonv.Value {
		d.depth++
		defer func() { d.depth-- }()
		keys := strings.Split(reference, ":")
		v := *d.rows.Get(keys[0])
		if d.isText[keys[0]] {
			d.countValue(v.String())
			return v
		}
		for i, key := range keys[1:] {
			if v.Kind() == jsonv.StringKind { // The path continues in another row.
				return d.decodeValue(jsonv.String(v.String() + ":" + strings.Join(keys[1+i:], ":")))
			}
			if key == "props" && v.Kind() == jsonv.ArrayKind { // An element is ["$", type, key, props].
				key = "3"
			}
			v = v.At(jsonv.String(key))
		}
		return d.decodeValue(v)
	})
}

func (d *flightDecoder) decodeValue(v jsonv.Value) jsonv.Value {
	if !d.countValue("") {
		return jsonv.Value{}
	}
	if v.Kind() != jsonv.StringKind || len(v.String()) < 2 || v.String()[0] != '$' {
		return d.expandChildren(v, d.decodeValue)
	}
	code := v.String()[1:]
	d.countValue(code)
	switch {
	case slices.Contains([]string{"undefined", "NaN", "Infinity", "-Infinity"}, code):
		return jsonv.Value{}
	case code == "-0":
		return jsonv.Int(0)
	case code[0] == '$':
		return jsonv.String(code)
	case code[0] == 'D':
		return jsonv.String(code[1:])
	case code[0] == 'n':
		return jsonv.Number(code[1:])
	}
	// @ marks a promise, Q a map and W a set. A lazy element, with L, stays a row of its own.
	reference := strings.TrimLeft(code, "@QW")
	id, _, hasPath := strings.Cut(reference, ":")
	if !d.rows.Has(id) {
		return v
	}
	if !hasPath && !d.active[id] {
		d.inlined[id] = true
	}
	return d.resolveReference(reference)
}
