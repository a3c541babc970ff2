package jsonv

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Equal reports whether two values are the same data: numbers by their exact value, and objects in
// any order.
func Equal(a, b Value) bool {
	if a.Kind() != b.Kind() {
		return false
	}
	switch a.Kind() {
	case NumberKind:
		return normalizeNumber(a.text()) == normalizeNumber(b.text())
	case ArrayKind:
		return slices.EqualFunc(a.elements(), b.elements(), Equal)
	case ObjectKind:
		return a.length() == b.length() && !slices.ContainsFunc(a.members(), func(member Member) bool {
			other, ok := b.lookupMember(member.Name)
			return !ok || !Equal(member.Value, other)
		})
	}
	return a.text() == b.text()
}

// Compare orders any two values: by Kind, then numbers by exact value, strings by code point and
// arrays by their elements.
func Compare(a, b Value) int {
	if a.Kind() != b.Kind() {
		return cmp.Compare(a.Kind(), b.Kind())
	}
	switch a.Kind() {
	case NumberKind:
		x, y := normalizeNumber(a.text()), normalizeNumber(b.text())
		magnitudeOrder := cmp.Or(cmp.Compare(x.exponent, y.exponent), cmp.Compare(x.digits, y.digits))
		return cmp.Or(cmp.Compare(x.sign, y.sign), x.sign*magnitudeOrder)
	case ArrayKind:
		return slices.CompareFunc(a.elements(), b.elements(), Compare)
	case ObjectKind:
		return cmp.Compare(a.Key(), b.Key())
	}
	return cmp.Compare(a.text(), b.text())
}

// Key returns text that two values share exactly when they are Equal.
func (v Value) Key() string { return string(v.appendKey(nil)) }

func (v Value) appendKey(out []byte) []byte {
	switch v.Kind() {
	case NumberKind:
		n := normalizeNumber(v.text())
		out = append(append(out, "-0+"[n.sign+1]), n.digits...)
		return strconv.AppendInt(append(out, 'e'), n.exponent, 10)
	case ArrayKind:
		out = append(out, '[')
		for _, element := range v.elements() {
			out = append(element.appendKey(out), ',')
		}
		return append(out, ']')
	case ObjectKind:
		byName := func(a, b Member) int { return cmp.Compare(a.Name, b.Name) }
		out = append(out, '{')
		for _, member := range slices.SortedFunc(slices.Values(v.members()), byName) {
			out = append(member.Value.appendKey(AppendString(out, member.Name)), ',')
		}
		return append(out, '}')
	}
	return v.AppendJSON(out)
}

// normalizedNumber is sign × 0.digits × 10^exponent, with no leading or trailing zero in digits. It compares
// numbers of any length exactly, and 1e999999999 costs no more than 1.
type normalizedNumber struct {
	sign     int
	digits   string
	exponent int64
}

func normalizeNumber(literal string) normalizedNumber {
	n := normalizedNumber{sign: 1}
	if literal[0] == '-' {
		n.sign, literal = -1, literal[1:]
	}
	if e := strings.IndexAny(literal, "eE"); e >= 0 {
		n.exponent, _ = strconv.ParseInt(literal[e+1:], 10, 62) // saturates when out of range
		literal = literal[:e]
	}
	integerPart, fraction, _ := strings.Cut(literal, ".")
	significant := strings.TrimLeft(integerPart+fraction, "0")
	if significant == "" {
		return normalizedNumber{}
	}
	n.exponent += int64(len(significant) - len(fraction))
	n.digits = strings.TrimRight(significant, "0")
	return n
}
