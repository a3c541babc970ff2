package sink

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// delimitedFormat is CSV or TSV. With several item types, the columns are _type and the union of their fields.
type delimitedFormat struct {
	separator     byte
	keepsFormulas bool
	names         []string
	columns       map[*table][]*output.Column // parallel to names; nil where the item type has no such field
	buffer        []byte
}

func newDelimitedFormat(separator byte, tables tableGroup, keepsFormulas bool) *delimitedFormat {
	f := &delimitedFormat{separator: separator, keepsFormulas: keepsFormulas, columns: map[*table][]*output.Column{}}
	if len(tables) > 1 {
		f.names = []string{typeField}
	}
	for _, t := range tables {
		for _, c := range t.Columns {
			if !slices.Contains(f.names, c.Name) {
				f.names = append(f.names, c.Name)
			}
		}
	}
	for _, t := range tables {
		f.columns[t] = make([]*output.Column, len(f.names))
		for i, c := range t.Columns {
			f.columns[t][slices.Index(f.names, c.Name)] = &t.Columns[i]
		}
	}
	return f
}

func (f *delimitedFormat) trailer() string { return "" }

func (f *delimitedFormat) header() []byte {
	var line []byte
	for _, name := range f.names {
		line = append(appendCell(line, f.formatCell(item.String(name), nil)), f.separator)
	}
	if len(line) > 0 {
		line[len(line)-1] = '\n'
	}
	return line
}

func (f *delimitedFormat) appendRow(dst []byte, t *table, values []item.Value, state formatState) []byte {
	start := len(dst)
	for i, c := range f.columns[t] {
		if i > 0 {
			dst = append(dst, cmp.Or(state.Separator, f.separator))
		}
		if c != nil {
			dst = appendCell(dst, f.formatCell(values[c.Index], &c.Shape))
		} else if i == 0 {
			dst = appendCell(dst, []byte(t.Type.Name))
		}
	}
	if len(dst) == start {
		dst = append(dst, `""`...) // CSV readers skip an empty line
	}
	return append(dst, state.newline()...)
}

// formatCell returns text that is valid until the next call.
func (f *delimitedFormat) formatCell(v item.Value, shape *item.Shape) []byte {
	f.buffer = v.AppendText(f.buffer[:0], shape)
	switch {
	case f.keepsFormulas:
	case isTextCell(v):
		return escapeFormulas(f.buffer)
	case v.Kind().IsNested():
		return escapeJSONFormulas(f.buffer)
	}
	return f.buffer
}

// needsQuotes includes every common separator: a spreadsheet that splits on another one could find a formula in a
// cell.
var needsQuotes = [256]bool{',': true, ';': true, '\t': true, '"': true, '\r': true, '\n': true}

func appendCell(dst, text []byte) []byte {
	if !slices.ContainsFunc(text, func(c byte) bool { return needsQuotes[c] }) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for {
		i := bytes.IndexByte(text, '"')
		if i < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:i+1]...), '"'), text[i+1:]
	}
}

// planAppend adopts the separator and line ending of the existing file, which a spreadsheet may have changed.
func (f *delimitedFormat) planAppend(existing fileSample) (appendPlan, error) {
	head := bytes.TrimLeft(existing.head, "\r\n")
	if bytes.HasPrefix(head, []byte("sep=")) {
		_, head, _ = bytes.Cut(head, []byte("\n"))
	}
	var longestHeader []string
	for _, separator := range []byte{f.separator, ',', ';', '\t'} {
		reader := csv.NewReader(bytes.NewReader(head))
		reader.Comma = rune(separator)
		names, _ := reader.Read() // an unparsable header matches nothing
		if len(names) > len(longestHeader) {
			longestHeader = names
		}
		isSameName := func(actual, expected string) bool {
			return actual == expected || actual == string(escapeFormulas([]byte(expected)))
		}
		if !slices.EqualFunc(names, f.names, isSameName) {
			continue
		}
		isCRLF := bytes.HasSuffix(head[:reader.InputOffset()], []byte("\r\n"))
		plan := appendPlan{state: formatState{HasRows: true, Separator: separator, CRLF: isCRLF}}
		if !bytes.HasSuffix(existing.tail, []byte("\n")) {
			if existing.quoteCount%2 == 1 {
				return plan, errors.New("the file ends inside a quoted cell")
			}
			plan.prefix = plan.state.newline()
		}
		return plan, nil
	}
	return appendPlan{}, fmt.Errorf("the file's header is (%.300s), but the columns to write are (%s)",
		strings.Join(longestHeader, ", "), strings.Join(f.names, ", "))
}
