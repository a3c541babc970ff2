package fn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// Zip returns the map from keys[i] to values[i]. The lists have equal lengths.
func Zip[V any](keys []string, values []V) (m value.Map[V]) {
	for i, key := range keys {
		m.Set(key, values[i])
	}
	return m
}

// Pairs returns a map with an entry for each row that has a non-blank key and a value. For duplicate
// keys, the first row wins.
func Pairs[T, V any](rows []T, getKey func(T) *string, getValue func(T) *V) value.Map[V] {
	return PairsWithIndex(rows, ignoreIndex(getKey), ignoreIndex(getValue))
}

// PairsWithIndex is Pairs for functions that also take the index of the row.
func PairsWithIndex[T, V any](rows []T, getKey func(int64, T) *string, getValue func(int64, T) *V) (m value.Map[V]) {
	for i, row := range rows {
		if k := getKey(int64(i), row); k != nil && strings.TrimSpace(*k) != "" && !m.Has(*k) {
			if v := getValue(int64(i), row); v != nil {
				m.Set(*k, *v)
			}
		}
	}
	return m
}

// MapValues applies f to every value, and omits the nil results.
func MapValues[V, R any](from value.Map[V], f func(V) *R) (m value.Map[R]) {
	for key, v := range from.All() {
		if result := f(v); result != nil {
			m.Set(key, *result)
		}
	}
	return m
}

// FromGoMap converts a hook's map to an ordered map, sorted by key.
func FromGoMap[V any](from map[string]V) (m value.Map[V]) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		m.Set(key, from[key])
	}
	return m
}

// NonEmptyMap treats an empty map as missing.
func NonEmptyMap[V any](m value.Map[V]) *value.Map[V] {
	if m.Len() == 0 {
		return nil
	}
	return &m
}

// Merge returns the entries of all maps. For a duplicate key, the last value wins, at the position of the first.
func Merge[V any](sources ...value.Map[V]) (m value.Map[V]) {
	for _, source := range sources {
		for key, v := range source.All() {
			m.Set(key, v)
		}
	}
	return m
}

// Omit returns from without keys.
func Omit[V any](from value.Map[V], keys []string) (m value.Map[V]) {
	for key, v := range from.All() {
		if !slices.Contains(keys, key) {
			m.Set(key, v)
		}
	}
	return m
}

// MembersOf returns the members of a JSON object, including those that are null. Null is missing, and any other value
// is an error.
func (e *Env) MembersOf(v jsonv.Value) *value.Map[jsonv.Value] {
	switch v = v.Single(); v.Kind() {
	case jsonv.ObjectKind:
		return new(v.Members())
	case jsonv.NullKind:
	default:
		e.Fail(fmt.Errorf("%s is a JSON %s and not an object", value.Quote(v.String()), v.Kind()))
	}
	return nil
}
