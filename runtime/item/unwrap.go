package item

import (
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// This file has the inverses of the constructors of [Value], with which generated code rebuilds a stored item.

// ToPointer returns nil if v is null, and otherwise a pointer to convert(v).
func ToPointer[T any](v Value, convert func(Value) T) *T {
	if v.IsNull() {
		return nil
	}
	return new(convert(v))
}

// ToList returns the elements of a list that are not null, or nil if v is null.
func ToList[T any](v Value, convert func(Value) T) []T {
	if v.IsNull() {
		return nil
	}
	list := []T{}
	for _, element := range v.Elements() {
		if !element.IsNull() {
			list = append(list, convert(element))
		}
	}
	return list
}

// ToMap returns the entries of a map that are not null.
func ToMap[T any](v Value, convert func(Value) T) (m value.Map[T]) {
	for key, element := range v.Entries() {
		if !element.IsNull() {
			m.Set(key, convert(element))
		}
	}
	return m
}

// ToDate returns the date of a DateKind value.
func ToDate(v Value) value.Date { return value.DateOf(v.Time()) }

// ToJSON returns the data of a JSONKind value, or JSON's null.
func ToJSON(v Value) jsonv.Value {
	data, _ := v.ref.(jsonv.Value)
	return data
}
