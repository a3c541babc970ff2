package sink

import (
	"bytes"
	"encoding/xml"
	"errors"
	"regexp"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// xmlFormat is Scrapy's layout: <items>, <item>, an element for each field, and <value> in lists.
type xmlFormat struct {
	validNames map[string]bool // caches isValidName
	buffer     []byte
}

func (*xmlFormat) header() []byte  { return []byte(xml.Header + "<items>") }
func (*xmlFormat) trailer() string { return "\n</items>\n" }

func (f *xmlFormat) appendRow(dst []byte, t *table, values []item.Value, _ formatState) []byte {
	dst = append(dst, "\n<item>"...)
	if t.typeTag != nil {
		dst = f.appendElement(dst, typeField, item.String(t.Type.Name), nil)
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		dst = f.appendElement(dst, c.Name, values[c.Index], &c.Shape)
	}
	return append(dst, "</item>"...)
}

func (f *xmlFormat) appendElement(dst []byte, name string, v item.Value, shape *item.Shape) []byte {
	if f.isValidName(name) {
		dst = append(append(dst, '<'), name...)
	} else {
		dst = append(appendEscaped(append(dst, `<field name="`...), []byte(name), true), '"')
		name = "field"
	}
	if v.IsNull() {
		return append(dst, ` null="true"/>`...)
	}
	dst = append(dst, '>')
	switch v.Kind() {
	case item.ListKind:
		for _, element := range v.Elements() {
			dst = f.appendElement(dst, "value", element, shape.Elem)
		}
	case item.MapKind:
		for key, element := range v.Entries() {
			dst = f.appendElement(dst, key, element, shape.Elem)
		}
	case item.StructKind:
		for i, element := range v.Elements() {
			if field := &shape.Fields[i]; !field.Hidden {
				dst = f.appendElement(dst, field.Name, element, &field.Shape)
			}
		}
	case item.JSONKind:
		dst = f.appendJSONValue(dst, v.JSON())
	default:
		f.buffer = v.AppendText(f.buffer[:0], shape)
		dst = appendEscaped(dst, f.buffer, false)
	}
	return append(append(append(dst, "</"...), name...), '>')
}

func (f *xmlFormat) appendJSONValue(dst []byte, data jsonv.Value) []byte {
	switch data.Kind() {
	case jsonv.ArrayKind:
		for _, element := range data.Elements() {
			dst = f.appendElement(dst, "value", item.JSON(element), nil)
		}
	case jsonv.ObjectKind:
		for key, element := range data.All() {
			dst = f.appendElement(dst, item.String(key).Text(), item.JSON(element), nil)
		}
	default:
		dst = appendEscaped(dst, []byte(*data.Text()), false)
	}
	return dst
}

// isValidName reports whether name is a valid element name for encoding/xml, which like most parsers applies the
// stricter rules of XML 1.0, fourth edition.
func (f *xmlFormat) isValidName(name string) bool {
	isValid, isCached := f.validNames[name]
	if !isCached {
		token, err := xml.NewDecoder(bytes.NewBufferString("<" + name + "/>")).RawToken()
		start, _ := token.(xml.StartElement)
		isValid = err == nil && name != "" && start.Name == xml.Name{Local: name} &&
			!bytes.ContainsRune([]byte(name), ':')
		if f.validNames == nil || len(f.validNames) > 10_000 { // map keys are scraped, so their number is unbounded
			f.validNames = map[string]bool{}
		}
		f.validNames[name] = isValid
	}
	return isValid
}

// appendEscaped substitutes U+FFFD for the characters that XML cannot represent.
func appendEscaped(dst, text []byte, inAttribute bool) []byte {
	copiedLength := 0
	for i, size := 0, 0; i < len(text); i += size {
		r := rune(text[i])
		size = 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[i:])
		}
		var escape string
		switch {
		case r > '>' && r < utf8.RuneError:
			continue
		case r == '&':
			escape = "&amp;"
		case r == '<':
			escape = "&lt;"
		case r == '>':
			escape = "&gt;"
		case r == '\r':
			escape = "&#13;"
		case r == '\n':
			escape = "&#10;"
		case r == '\t':
			escape = "&#9;"
		case r == '"' && inAttribute:
			escape = "&quot;"
		case r < ' ' || r >= utf8.RuneError && r <= 0xFFFF:
			escape = "\uFFFD"
		default:
			continue
		}
		dst = append(append(dst, text[copiedLength:i]...), escape...)
		copiedLength = i + size
	}
	return append(dst, text[copiedLength:]...)
}

func (*xmlFormat) planAppend(existing fileSample) (appendPlan, error) {
	declaration := regexp.MustCompile(`^<\?xml[^>]*encoding=["']([^"']*)`).FindSubmatch(existing.head)
	if declaration != nil && !bytes.EqualFold(declaration[1], []byte("utf-8")) {
		return appendPlan{}, errNotUTF8
	}
	text := bytes.TrimRight(existing.tail, whitespace)
	if body, ok := bytes.CutSuffix(text, []byte("</items>")); ok {
		body = bytes.TrimRight(body, whitespace)
		hasRows := !bytes.HasSuffix(body, []byte("<items>"))
		return appendPlan{trimLength: len(existing.tail) - len(body), state: formatState{HasRows: hasRows}}, nil
	}
	if body, ok := bytes.CutSuffix(text, []byte("<items/>")); ok {
		return appendPlan{trimLength: len(existing.tail) - len(body), prefix: "<items>"}, nil
	}
	return appendPlan{}, errors.New("the file does not end with </items>")
}
