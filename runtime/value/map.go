package value

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
)

// maxUnindexed is the key count up to which a linear search is faster than hashing.
const maxUnindexed = 16

// Map is a map with string keys that preserves insertion order. The zero Map is empty and ready to use. Copies
// share their storage, so do not call Set after copying a Map.
type Map[V any] struct {
	keys   []string
	values []V
	index  map[string]int
}

// Set stores value under key. An existing key keeps its position.
func (m *Map[V]) Set(key string, value V) {
	if i := m.indexOf(key); i >= 0 {
		m.values[i] = value
		return
	}
	m.keys = append(m.keys, key)
	m.values = append(m.values, value)
	if len(m.keys) <= maxUnindexed {
		return
	}
	if m.index == nil {
		m.index = map[string]int{}
	}
	for i := len(m.index); i < len(m.keys); i++ {
		m.index[m.keys[i]] = i
	}
}

func (m Map[V]) indexOf(key string) int {
	if m.index == nil {
		return slices.Index(m.keys, key)
	}
	if i, ok := m.index[key]; ok && i < len(m.keys) {
		return i
	}
	return -1
}

// Get returns the value of key, or nil.
func (m Map[V]) Get(key string) *V {
	if i := m.indexOf(key); i >= 0 {
		return new(m.values[i])
	}
	return nil
}

// Has reports whether key is present.
func (m Map[V]) Has(key string) bool { return m.indexOf(key) >= 0 }

// Len returns the number of keys.
func (m Map[V]) Len() int { return len(m.keys) }

// Keys returns the keys in order. The list is never nil.
func (m Map[V]) Keys() []string { return append([]string{}, m.keys...) }

// Values returns the values in order. The list is never nil.
func (m Map[V]) Values() []V { return append([]V{}, m.values...) }

// All yields the keys and values in order.
func (m Map[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for i, key := range m.keys {
			if !yield(key, m.values[i]) {
				return
			}
		}
	}
}

// MarshalJSON writes an object with the keys in order.
func (m Map[V]) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, key := range m.keys {
		name, _ := json.Marshal(key) // cannot fail for a string
		value, err := json.Marshal(m.values[i])
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, name...), ':'), value...)
	}
	return append(out, '}'), nil
}

// UnmarshalJSON parses an object and preserves its order. Null is the empty map.
func (m *Map[V]) UnmarshalJSON(data []byte) error {
	*m = Map[V]{}
	decoder := json.NewDecoder(bytes.NewReader(data))
	opening, err := decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('{') {
		return fmt.Errorf("a map must be a JSON object, found %v", opening)
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		var value V
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		m.Set(key.(string), value)
	}
	return nil
}
