// Package statetest is the conformance suite of [state.Store].
package statetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/state"
)

// Opener opens another handle on the store of a spider. The store of a new name is empty.
type Opener func(spider string) (state.Store, error)

// Run runs the suite.
func Run(t *testing.T, open Opener) {
	for name, test := range map[string]func(*testing.T, func() state.Store){
		"MatchesModel":           testMatchesModel,
		"FailedBatchHasNoEffect": testFailedBatchHasNoEffect,
		"LockExcludesOtherOwner": testLockExcludesOtherOwner,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func() state.Store {
				store, err := open(name)
				requireNoError(t, err)
				t.Cleanup(func() { _ = store.Close() }) // a test may have closed it
				return store
			})
		})
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireContent(t *testing.T, store state.Store, bucket string, expected map[state.Key][]byte) {
	t.Helper()
	scanned := map[state.Key][]byte{}
	requireNoError(t, store.Scan(t.Context(), bucket, func(key state.Key, value []byte) error {
		scanned[key] = value
		return nil
	}))
	if !maps.EqualFunc(scanned, expected, bytes.Equal) {
		t.Fatalf("Scan of %s gave %d values, which differ from the %d expected", bucket, len(scanned), len(expected))
	}
	keys := append(slices.Collect(maps.Keys(expected)), state.Key{11: 0xff})
	values, err := store.Get(t.Context(), bucket, keys)
	requireNoError(t, err)
	for i, key := range keys {
		if !bytes.Equal(values[i], expected[key]) {
			t.Fatalf("Get of %s %x gave %.20q, expected %.20q", bucket, key, values[i], expected[key])
		}
	}
}

// testMatchesModel overwrites and deletes binary values, in batches that exceed each store's chunk size.
func testMatchesModel(t *testing.T, open func() state.Store) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	model := map[string]map[state.Key][]byte{"a": {}, "b/1": {}}
	buckets := slices.Sorted(maps.Keys(model))
	for range 5 {
		store := open()
		requireNoError(t, store.Lock(t.Context(), "params", "owner"))
		var writes []state.Write
		for i := range 900 {
			write := state.Write{Bucket: buckets[i/300%2], Key: state.Key{byte(random.IntN(256)), byte(random.IntN(2))}}
			delete(model[write.Bucket], write.Key)
			if random.IntN(4) > 0 {
				write.Value = make([]byte, 1+random.IntN(4000))
				_, _ = source.Read(write.Value) // it never fails
				model[write.Bucket][write.Key] = write.Value
			}
			writes = append(writes, write)
		}
		requireNoError(t, store.Commit(t.Context(), state.NewBatch(writes...)))
		for _, bucket := range buckets {
			requireContent(t, store, bucket, model[bucket])
		}
		requireNoError(t, store.Close())
	}
	requireContent(t, open(), "a", model["a"])
	requireContent(t, open(), "never written", nil)
}

func testFailedBatchHasNoEffect(t *testing.T, open func() state.Store) {
	store, first := open(), state.Write{Bucket: "a", Value: []byte("first")}
	requireNoError(t, store.Commit(t.Context(), state.NewBatch(first)))
	cause := errors.New("the batch failed")
	err := store.Commit(t.Context(), func(yield func(state.Write, error) bool) {
		for i := range 500 {
			if !yield(state.Write{Bucket: fmt.Sprintf("%c", 'a'+i/250), Value: make([]byte, 5000)}, nil) {
				return
			}
		}
		yield(state.Write{}, cause)
	})
	if !errors.Is(err, cause) {
		t.Fatalf("Commit returned %v, expected the error of the batch", err)
	}
	requireContent(t, open(), "a", map[state.Key][]byte{{}: first.Value})
	requireContent(t, open(), "b", nil)

	second := state.Write{Bucket: "a", Key: state.Key{1}, Value: []byte("second")}
	requireNoError(t, store.Commit(t.Context(), state.NewBatch(second)))
	requireContent(t, open(), "a", map[state.Key][]byte{{}: first.Value, {1}: second.Value})
}

func testLockExcludesOtherOwner(t *testing.T, open func() state.Store) {
	first, second := open(), open()
	requireNoError(t, first.Lock(t.Context(), "params", "first"))
	if err := second.Lock(t.Context(), "params", "second"); !errors.Is(err, state.ErrLocked) {
		t.Fatalf("the second Lock returned %v, expected ErrLocked", err)
	}
	write := state.Write{Bucket: "a", Value: []byte("value")}
	requireNoError(t, first.Commit(t.Context(), state.NewBatch(write)))
	requireContent(t, open(), "a", map[state.Key][]byte{{}: write.Value}) // a reader needs no lock
	requireNoError(t, first.Close())
	requireNoError(t, second.Lock(t.Context(), "params", "second"))
	requireContent(t, second, "a", map[state.Key][]byte{{}: write.Value})
}
