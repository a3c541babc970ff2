package state

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/spidergen/spidergen/runtime/internal/request"
)

// Entry is what the index holds about one item of an `only: changed` step.
type Entry struct {
	Key    Key
	Digest uint64 // of the compared fields
	Source uint32 // identifies the request whose page gave the item; see [IdentifySource]
	// Step identifies the step, and is even. It is zero for a key that was imported from the frontier, whose Digest
	// is in the frontier's format.
	Step     uint32
	HasValue bool // the item's values are stored
}

// NewItemKey returns the key of an item's hash. It keeps the 94 bits that a frontier on Redis stores, so that the
// keys of every frontier can be imported.
func NewItemKey(hash request.Fingerprint) Key {
	hash[1] %= 64
	return Key(hash[:])
}

// IdentifySource returns the Source of the items that req gives. A collision can only delay a removal.
func IdentifySource(req *request.Request) uint32 {
	fingerprint := req.Fingerprint()
	return binary.LittleEndian.Uint32(fingerprint[:])
}

// The stored form of an Entry is its fields in order, little-endian, with HasValue in the lowest bit of Step.
const (
	keySize   = len(Key{})
	entrySize = keySize + 16
)

func appendEntry(b []byte, e Entry) []byte {
	if e.HasValue {
		e.Step |= 1
	}
	b = binary.LittleEndian.AppendUint64(append(b, e.Key[:]...), e.Digest)
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, e.Source), e.Step)
}

func decodeEntry(b []byte) Entry {
	step := binary.LittleEndian.Uint32(b[keySize+12:])
	return Entry{
		Key: Key(b), Digest: binary.LittleEndian.Uint64(b[keySize:]), Source: binary.LittleEndian.Uint32(b[keySize+8:]),
		Step: step &^ 1, HasValue: step&1 == 1,
	}
}

// Index is the entries of all tracked items. Lookup is safe for concurrent use.
//
// It is split into shards by the first byte of the key. A shard is an array of entries in key order, and is one
// value of the store, so a million entries load in 256 reads and take 28 MB.
type Index struct{ shards [256]shard }

type shard struct {
	entries []byte
	isSeen  []atomic.Bool // parallel to entries

	updates []update // that are not merged yet, in order
	isDirty bool     // it differs from the store
}

type update struct {
	Entry
	isDeletion bool
}

// LoadIndex reads the index in a bucket.
func LoadIndex(ctx context.Context, store Store, bucket string) (*Index, error) {
	index := &Index{}
	return index, store.Scan(ctx, bucket, func(key Key, entries []byte) error {
		if len(entries)%entrySize != 0 {
			return fmt.Errorf("shard %d of %s has %d bytes, expected a multiple of %d",
				key[0], bucket, len(entries), entrySize)
		}
		index.shards[key[0]].setEntries(entries)
		return nil
	})
}

func (s *shard) setEntries(entries []byte) {
	s.entries, s.isSeen, s.updates = entries, make([]atomic.Bool, len(entries)/entrySize), nil
}

// Lookup returns the entry of key, and its mark for the caller's use. The mark is nil if there is no entry.
func (x *Index) Lookup(key Key) (entry Entry, isSeen *atomic.Bool) {
	s := &x.shards[key[0]]
	position, exists := s.find(key)
	if !exists {
		return Entry{}, nil
	}
	return decodeEntry(s.entries[position*entrySize:]), &s.isSeen[position]
}

// find is an interpolation search. Keys are hashes, so it needs a third of the cache misses of a binary search, to
// which it falls back for other keys.
func (s *shard) find(key Key) (position int, exists bool) {
	const maxInterpolations = 8
	if len(s.entries) == 0 {
		return 0, false
	}
	readPrefix := func(b []byte) uint64 { return uint64(binary.BigEndian.Uint32(b[1:])) }
	low, high := 0, len(s.isSeen)
	prefix, lowPrefix, highPrefix := readPrefix(key[:]), uint64(0), readPrefix(s.entries[(high-1)*entrySize:])
	for step := 0; low < high && prefix <= highPrefix; step++ {
		position = (low + high) / 2
		if step < maxInterpolations {
			position = low + int((prefix-lowPrefix)*uint64(high-low)/(highPrefix-lowPrefix+1))
		}
		probe := s.entries[position*entrySize:][:keySize]
		switch order := bytes.Compare(key[:], probe); {
		case order == 0:
			return position, true
		case order < 0:
			high, highPrefix = position, readPrefix(probe)
		default:
			low, lowPrefix = position+1, readPrefix(probe)
		}
	}
	return 0, false
}

// All yields each entry, and its mark.
func (x *Index) All() iter.Seq2[Entry, bool] {
	return func(yield func(Entry, bool) bool) {
		for i := range x.shards {
			s := &x.shards[i]
			for position := range s.isSeen {
				if !yield(decodeEntry(s.entries[position*entrySize:]), s.isSeen[position].Load()) {
					return
				}
			}
		}
	}
}

// Put adds or replaces an entry. Like Delete, it is certain to take effect only at AppendWrites, and it may clear
// the marks.
func (x *Index) Put(entry Entry) { x.shards[entry.Key[0]].addUpdate(update{Entry: entry}) }

// Delete deletes an entry.
func (x *Index) Delete(key Key) { x.shards[key[0]].addUpdate(update{Key: key, isDeletion: true}) }

// addUpdate merges the updates once they would take a large part of the shard's memory.
func (s *shard) addUpdate(u update) {
	const minMergeCount = 256
	s.updates, s.isDirty = append(s.updates, u), true
	if len(s.updates) >= max(minMergeCount, len(s.isSeen)/8) {
		s.setEntries(mergeUpdates(s.entries, s.updates))
	}
}

// AppendWrites appends the writes that store each shard which has changed since the last call.
func (x *Index) AppendWrites(writes []Write, bucket string) []Write {
	for i := range x.shards {
		if s := &x.shards[i]; s.isDirty {
			s.setEntries(mergeUpdates(s.entries, s.updates))
			s.isDirty = false
			writes = append(writes, Write{bucket, Key{byte(i)}, s.entries})
		}
	}
	return writes
}

func mergeUpdates(entries []byte, updates []update) []byte {
	slices.SortStableFunc(updates, func(a, b update) int { return bytes.Compare(a.Key[:], b.Key[:]) })
	merged := make([]byte, 0, len(entries)+len(updates)*entrySize)
	for i, u := range updates {
		if i+1 < len(updates) && updates[i+1].Key == u.Key {
			continue
		}
		for len(entries) > 0 && bytes.Compare(entries[:keySize], u.Key[:]) <= 0 {
			if Key(entries) != u.Key {
				merged = append(merged, entries[:entrySize]...)
			}
			entries = entries[entrySize:]
		}
		if !u.isDeletion {
			merged = appendEntry(merged, u.Entry)
		}
	}
	return append(merged, entries...)
}
