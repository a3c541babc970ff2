package sink

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// alterationChecks find the values that the outputs cannot write as the site sent them.
type alterationChecks map[*item.Type][]alterationCheck

type alterationCheck struct {
	counterName string
	fieldIndex  int
	isAltered   func(item.Value, *item.Shape) bool
}

// addOutput adds the checks for an output of the given format, unless another output has added them.
func (c alterationChecks) addOutput(format string, tables tableGroup, options *Options) {
	addCheck := func(counterPrefix string, isAltered func(item.Value, *item.Shape) bool) {
		for _, table := range tables {
			for _, column := range table.Columns {
				name, kind := counterPrefix+table.Type.Name+"."+column.Name, column.Shape.Kind
				isSame := func(check alterationCheck) bool { return check.counterName == name }
				if (kind == item.StringKind || kind.IsNested()) && !slices.ContainsFunc(c[table.Type], isSame) {
					c[table.Type] = append(c[table.Type], alterationCheck{name, column.Index, isAltered})
				}
			}
		}
	}
	addCheck(stats.InvalidEncodingPrefix, textPredicate(hasInvalidEncoding).matchValue)
	switch {
	case format == "xml" || format == "xlsx":
		addCheck(stats.InvalidInXMLPrefix, textPredicate(hasInvalidXMLCharacter).matchValue)
	case (format == "csv" || format == "tsv") && !options.KeepsFormulas:
		var text []byte
		addCheck(stats.EscapedFormulaPrefix, func(v item.Value, shape *item.Shape) bool {
			if !isTextCell(v) {
				return false
			}
			text = v.AppendText(text[:0], shape)
			return len(escapeFormulas(text)) > len(text)
		})
	}
}

// CountAlterations adds to counts the values of row that an output does not write as the site sent them.
func (s *Set) CountAlterations(row item.Row, counts stats.Counts) {
	for _, check := range s.alterations[row.Type] {
		if check.isAltered(row.Values[check.fieldIndex], &row.Type.Fields[check.fieldIndex].Shape) {
			counts[check.counterName]++
		}
	}
}

// hasInvalidEncoding finds both invalid UTF-8 and the U+FFFD by which a decoder has replaced it.
func hasInvalidEncoding(text string) bool {
	return strings.Contains(text, "\uFFFD") || !utf8.ValidString(text)
}

func hasInvalidXMLCharacter(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

type textPredicate func(string) bool

// matchValue reports whether p is true for any text in v that is written, at any depth.
func (p textPredicate) matchValue(v item.Value, shape *item.Shape) bool {
	switch v.Kind() {
	case item.StringKind:
		return p(v.Text())
	case item.JSONKind:
		return p.matchJSON(v.JSON())
	case item.ListKind, item.MapKind: // the elements of a map include its keys
		return slices.ContainsFunc(v.Elements(),
			func(element item.Value) bool { return p.matchValue(element, shape.Elem) })
	case item.StructKind:
		for i, element := range v.Elements() {
			if field := &shape.Fields[i]; !field.Hidden && p.matchValue(element, &field.Shape) {
				return true
			}
		}
	}
	return false
}

func (p textPredicate) matchJSON(data jsonv.Value) bool {
	switch data.Kind() {
	case jsonv.StringKind:
		return p(data.String())
	case jsonv.ArrayKind:
		return slices.ContainsFunc(data.Elements(), p.matchJSON)
	case jsonv.ObjectKind:
		for name, member := range data.All() {
			if p(name) || p.matchJSON(member) {
				return true
			}
		}
	}
	return false
}
