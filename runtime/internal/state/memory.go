package state

import (
	"bytes"
	"context"
)

// NewMemory returns the store of a run that keeps no state.
func NewMemory() Store { return memoryStore{} }

type memoryStore map[string]map[Key][]byte

func (memoryStore) Lock(context.Context, string, string) error { return nil }
func (memoryStore) Close() error                               { return nil }

func (m memoryStore) Get(_ context.Context, bucket string, keys []Key) ([][]byte, error) {
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i] = m[bucket][key]
	}
	return values, nil
}

func (m memoryStore) Scan(_ context.Context, bucket string, visit func(Key, []byte) error) error {
	for key, value := range m[bucket] {
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (m memoryStore) Commit(_ context.Context, batch Batch) error {
	var writes []Write
	for write, err := range batch {
		if err != nil {
			return err
		}
		write.Value = bytes.Clone(write.Value)
		writes = append(writes, write)
	}
	for _, write := range writes {
		if m[write.Bucket] == nil {
			m[write.Bucket] = map[Key][]byte{}
		}
		m[write.Bucket][write.Key] = write.Value
		if len(write.Value) == 0 {
			delete(m[write.Bucket], write.Key)
		}
	}
	return nil
}
