package runstate

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/state"
)

// This file moves `only` keys between the frontier and the store.

// importKeys adds the keys of `only: changed` that a release without an index left in the frontier.
func (s *Session) importKeys(ctx context.Context) error {
	return s.options.Frontier.ScanKeys(ctx, func(key frontier.Key) {
		if key.Kind == frontier.IncrementalKey && key.Digest != 0 {
			s.index.Put(state.Entry{Key: state.NewItemKey(key.Hash), Digest: key.Digest})
		}
	})
}

// In keyBucket, an entry's Key and Source are the two parts of a key's hash.
const keySize = len(state.Key{})

// loadKeys copies the stored keys to the frontier.
func (s *Session) loadKeys(ctx context.Context) error {
	const batchSize = 10_000
	err := s.retry(ctx, func() (err error) {
		s.keys, err = state.LoadIndex(ctx, s.options.Store, s.nameBucket(keyBucket))
		return err
	})
	if err != nil {
		return err
	}
	var batch []frontier.Key
	for entry := range s.keys.All() {
		hash := request.Fingerprint(binary.LittleEndian.AppendUint32(entry.Key[:], entry.Source))
		batch = append(batch, frontier.Key{Kind: frontier.IncrementalKey, Hash: hash})
		if len(batch) == batchSize {
			if err := s.addToFrontier(ctx, batch); err != nil {
				return err
			}
			batch = nil
		}
	}
	return s.addToFrontier(ctx, batch)
}

func (s *Session) addToFrontier(ctx context.Context, keys []frontier.Key) error {
	if len(keys) == 0 {
		return nil
	}
	lease, err := s.options.Frontier.TryLock(ctx, "state/keys") // no other worker shares this frontier
	if err != nil {
		return err
	}
	_, claimErr := s.options.Frontier.ClaimKeys(ctx, lease, keys)
	_, err = s.options.Frontier.Commit(ctx, []frontier.Change{{Lease: lease}})
	return errors.Join(claimErr, err)
}

// queueNewKeys queues the frontier's keys that the store lacks, except those of rejected rows.
func (s *Session) queueNewKeys(ctx context.Context, isRejected map[state.Key]bool) error {
	return s.options.Frontier.ScanKeys(ctx, func(key frontier.Key) {
		entry := state.Entry{Key: state.Key(key.Hash[:]), Source: binary.LittleEndian.Uint32(key.Hash[keySize:])}
		_, mark := s.keys.Lookup(entry.Key)
		if mark == nil && key.Digest == 0 && !isRejected[state.NewItemKey(key.Hash)] {
			s.keys.Put(entry)
		}
	})
}
