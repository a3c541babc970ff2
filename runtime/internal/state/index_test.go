package state

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestIndexMatchesModel(t *testing.T) {
	random, store, model := rand.New(rand.NewPCG(1, 2)), NewMemory(), map[Key]Entry{}
	for range 20 {
		index := assert.RequireValue(LoadIndex(t.Context(), store, "index"))
		loaded := map[Key]Entry{}
		for entry := range index.All() {
			loaded[entry.Key], _ = index.Lookup(entry.Key)
		}
		for prefix := range 256 {
			_, mark := index.Lookup(Key{1: byte(prefix), 5: 1})
			assert.Equal(t, mark, nil, "the mark of an absent key")
		}
		assert.Equal(t, maps.Equal(loaded, model), true, "the loaded index equals the model")
		for range 1000 {
			key := Key{0: byte(random.IntN(3)), 1: byte(random.IntN(40) * random.IntN(7)), 11: byte(random.IntN(8))}
			if random.IntN(3) == 0 {
				delete(model, key)
				index.Delete(key)
				continue
			}
			model[key] = Entry{key, random.Uint64(), random.Uint32(), random.Uint32() &^ 1, random.IntN(2) == 0}
			index.Put(model[key])
		}
		assert.NoError(t, store.Commit(t.Context(), NewBatch(index.AppendWrites(nil, "index")...)))
	}
}
