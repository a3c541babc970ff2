// Package jsonv provides an immutable JSON value that preserves member order and every digit of numbers,
// JSONPath queries over it, and parsers for JSON, JSON Lines and JavaScript literals.
package jsonv

import (
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/value"
)

// Kind is one of JSON's six types.
type Kind uint8

// The kinds of Value.
const (
	NullKind Kind = iota
	BoolKind
	NumberKind
	StringKind
	ArrayKind
	ObjectKind
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// Value is any JSON value. The zero Value is null. Compare values with Equal.
//
// Like slog.Value, it is packed into two words, which makes a parsed document a third of the size that a field
// for each kind would. Only this file and linked.go depend on the layout.
type Value struct {
	_    [0]func()      // forbids ==
	data unsafe.Pointer // the first byte of text, the first element or member, or a *largeObject
	bits uint64         // the length, then the flags of linked data and the kind in the low byte
}

// Member is a name and value of an object.
type Member struct {
	Name  string
	Value Value
}

// maxSmallObject is the member count above which an object has a map index.
const maxSmallObject = 48

type largeObject struct {
	members []Member
	index   map[string]int
}

func pack(kind Kind, data unsafe.Pointer, length int) Value {
	return Value{data: data, bits: uint64(length)<<8 | uint64(kind)}
}

func packText(kind Kind, text string) Value {
	return pack(kind, unsafe.Pointer(unsafe.StringData(text)), len(text))
}

// wrapElements takes ownership of elements.
func wrapElements(elements []Value) Value {
	return pack(ArrayKind, unsafe.Pointer(unsafe.SliceData(elements)), len(elements))
}

// wrapMembers takes ownership of members. As in JavaScript and Python, a duplicate name keeps its first position
// and its last value.
func wrapMembers(members []Member) Value {
	if len(members) > maxSmallObject {
		index := make(map[string]int, len(members))
		unique := members[:0]
		for _, member := range members {
			if i, isDuplicate := index[member.Name]; isDuplicate {
				unique[i] = member
				continue
			}
			index[member.Name] = len(unique)
			unique = append(unique, member)
		}
		members = unique
		if len(members) > maxSmallObject {
			return pack(ObjectKind, unsafe.Pointer(&largeObject{members, index}), len(members))
		}
	}
	var seen [4]uint64 // a bit set of name hashes, which avoids nearly every search
	count := 0
	for i, member := range members {
		hash := hashName(member.Name)
		if seen[hash/64]&(1<<(hash%64)) != 0 {
			if first := findMember(members[:count], member.Name); first >= 0 {
				members[first] = member
				continue
			}
		}
		seen[hash/64] |= 1 << (hash % 64)
		if count < i {
			members[count] = member
		}
		count++
	}
	return pack(ObjectKind, unsafe.Pointer(unsafe.SliceData(members)), count)
}

func hashName(name string) uint8 {
	if name == "" {
		return 0
	}
	return uint8(len(name))*37 + name[0]*11 + name[len(name)-1]
}

func findMember(members []Member, name string) int {
	for i := range members {
		if members[i].Name == name {
			return i
		}
	}
	return -1
}

const kindBits = 3

// Kind returns the type of the value.
func (v Value) Kind() Kind { return Kind(v.bits & (1<<kindBits - 1)) }

func (v Value) length() int { return int(v.bits >> 8) }

// text returns the content of a string, or the literal of a number or boolean.
func (v Value) text() string {
	if v.Kind() > StringKind {
		return ""
	}
	return unsafe.String((*byte)(v.data), v.length())
}

func (v Value) elements() []Value {
	if v.Kind() != ArrayKind {
		return nil
	}
	return unsafe.Slice((*Value)(v.data), v.length())
}

func (v Value) members() []Member {
	switch {
	case v.Kind() != ObjectKind:
		return nil
	case v.length() > maxSmallObject:
		return (*largeObject)(v.data).members
	}
	return unsafe.Slice((*Member)(v.data), v.length())
}

// Lookup returns a member of an object, and whether there is one.
func (v Value) Lookup(name string) (Value, bool) {
	if v.hasFlag(linkedFlag) {
		return v.lookupLinkedMember(name)
	}
	member, ok := v.lookupMember(name)
	if !ok && v.hasFlag(caselessFlag) {
		return v.lookupIgnoringCase(name)
	}
	return member, ok
}

// Record is Object for a row under a header. A name that the header has only in another letter case matches too,
// unless it has several.
func Record(members ...Member) Value { return Object(members...).withFlag(caselessFlag) }

func (v Value) lookupIgnoringCase(name string) (member Value, ok bool) {
	for _, candidate := range v.members() {
		if !strings.EqualFold(candidate.Name, name) {
			continue
		}
		if ok {
			return Value{}, false
		}
		member, ok = candidate.Value, true
	}
	return member, ok
}

func (v Value) lookupMember(name string) (Value, bool) {
	members := v.members()
	if len(members) > maxSmallObject {
		if i, ok := (*largeObject)(v.data).index[name]; ok {
			return members[i].Value, true
		}
	} else if i := findMember(members, name); i >= 0 {
		return members[i].Value, true
	}
	return Value{}, false
}

// String returns a JSON string.
func String(s string) Value { return packText(StringKind, s) }

// Bool returns true or false.
func Bool(b bool) Value { return packText(BoolKind, strconv.FormatBool(b)) }

// Int returns a number.
func Int(n int64) Value { return packText(NumberKind, strconv.FormatInt(n, 10)) }

// Decimal returns a number.
func Decimal(d decimal.Decimal) Value { return packText(NumberKind, d.String()) }

// Float returns a number, or null for NaN and the infinities, which JSON cannot represent.
func Float(f float64) Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Value{}
	}
	literal, _ := json.Marshal(f) // cannot fail for a finite float
	return packText(NumberKind, string(literal))
}

// Number returns the number for a JSON literal. Any other text becomes a string, so that a Value is always valid
// JSON.
func Number(literal string) Value {
	if end, ok := scanNumber(literal, 0); !ok || end < len(literal) {
		return String(literal)
	}
	return packText(NumberKind, literal)
}

// Array returns an array with a copy of elements.
func Array(elements ...Value) Value { return wrapElements(slices.Clone(elements)) }

// Object returns an object with a copy of members. A duplicate name keeps its first position and its last value.
func Object(members ...Member) Value { return wrapMembers(slices.Clone(members)) }

// ArrayOf returns an array of the converted elements of list.
func ArrayOf[T any](list []T, convert func(T) Value) Value {
	elements := make([]Value, len(list))
	for i, x := range list {
		elements[i] = convert(x)
	}
	return wrapElements(elements)
}

// ObjectOf returns an object of the converted values of m.
func ObjectOf[T any](m value.Map[T], convert func(T) Value) Value {
	members := make([]Member, 0, m.Len())
	for name, x := range m.All() {
		members = append(members, Member{name, convert(x)})
	}
	return wrapMembers(members)
}

// IsNull reports whether the value is null, which also represents a missing value.
func (v Value) IsNull() bool { return v.Kind() == NullKind }

// String returns a string's content, and any other value as JSON.
func (v Value) String() string {
	switch v.Kind() {
	case BoolKind, NumberKind, StringKind:
		return v.text()
	}
	return string(v.AppendJSON(nil))
}

// Text is String, but nil for null.
func (v Value) Text() *string {
	if v.IsNull() {
		return nil
	}
	return new(v.String())
}

// Get returns a member of an object, or null.
func (v Value) Get(name string) Value {
	member, _ := v.Lookup(name)
	return member
}

// Index returns an element of an array, or null. A negative index counts from the end.
func (v Value) Index(i int64) Value {
	element, _ := v.lookupIndex(i)
	return element
}

func (v Value) lookupIndex(i int64) (Value, bool) {
	elements := v.elements()
	if v.hasFlag(linkedFlag) && v.Kind() != ArrayKind {
		elements = []Value{v}
	}
	if i < 0 {
		i += int64(len(elements))
	}
	if i < 0 || i >= int64(len(elements)) {
		return Value{}, false
	}
	return elements[i].dereference(), true
}

// At is Get on an object and Index on an array, for a key that is itself JSON.
func (v Value) At(key Value) Value {
	if key.Kind() != StringKind && key.Kind() != NumberKind {
		return Value{}
	}
	if v.Kind() != ArrayKind {
		return v.Get(key.text())
	}
	i, err := strconv.ParseInt(key.text(), 10, 64)
	if err != nil {
		return Value{}
	}
	return v.Index(i)
}

// Elements returns the value as a list: an array's elements (nulls too), nothing for null, and
// otherwise the value alone. The list is never nil, and must not be modified.
func (v Value) Elements() []Value {
	switch {
	case v.Kind() != ArrayKind && !v.IsNull():
		return []Value{v}
	case v.length() == 0:
		return []Value{}
	}
	return v.elements()
}

// All yields the members of an object in order.
func (v Value) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, member := range v.members() {
			if !yield(member.Name, member.Value) {
				return
			}
		}
	}
}

// Members returns the members of an object as a map, which is empty for any other value.
func (v Value) Members() value.Map[Value] {
	var m value.Map[Value]
	for name, member := range v.All() {
		m.Set(name, member)
	}
	return m
}

// Len counts the elements of an array, the members of an object or the characters of a string. It
// is nil for any other value.
func (v Value) Len() *int64 {
	switch v.Kind() {
	case ArrayKind, ObjectKind:
		return new(int64(v.length()))
	case StringKind:
		return new(int64(utf8.RuneCountInString(v.text())))
	}
	return nil
}

// Truthy converts the value to a boolean. Null, false, zero and empty strings, arrays and objects are false.
func (v Value) Truthy() bool {
	switch v.Kind() {
	case BoolKind:
		return v.text() == "true"
	case NumberKind:
		return normalizeNumber(v.text()).sign != 0
	}
	return v.length() > 0
}
