package redis

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// claimBatch collects the claims that are made during one Redis call, to send them together in the next.
type claimBatch struct {
	sendMu  sync.Mutex
	pending []*claim // guarded by worker.mu
}

type claim struct {
	lease   frontier.LeaseID
	keys    []frontier.Key
	granted []int64 // nil until Redis replies; guarded by claimBatch.sendMu
}

// ClaimKeys denies every key to an expired lease.
func (w *worker) ClaimKeys(ctx context.Context, id frontier.LeaseID, keys []frontier.Key) ([]bool, error) {
	own := &claim{lease: id, keys: keys}
	w.mu.Lock()
	active := w.leases[id]
	if active != nil {
		w.claims.pending = append(w.claims.pending, own)
	}
	w.mu.Unlock()
	if active == nil {
		return nil, frontier.ErrNoLease
	}
	if err := w.sendClaims(ctx, own); err != nil {
		return nil, err
	}

	// Redis grants a lease the keys that it already holds, so that the call is idempotent. Exclude those.
	w.mu.Lock()
	defer w.mu.Unlock()
	isFirst := make([]bool, len(keys))
	for i, key := range keys {
		if _, isClaimed := active.claims[key]; own.granted[i] == 1 && !isClaimed {
			isFirst[i] = true
			active.claims[key] = struct{}{}
		}
	}
	return isFirst, nil
}

// sendClaims sends all pending claims, unless another call has already sent own.
func (w *worker) sendClaims(ctx context.Context, own *claim) error {
	w.claims.sendMu.Lock()
	defer w.claims.sendMu.Unlock()
	if own.granted != nil {
		return nil
	}
	w.mu.Lock()
	batch := w.claims.pending
	w.claims.pending = nil
	w.mu.Unlock()

	args := []any{0}
	for _, c := range batch {
		for _, key := range c.keys {
			args = append(args, uint64(c.lease), encodeKey(key))
		}
	}
	args[0] = len(args) / 2
	granted, err := w.callScript(ctx, "claim", args...).Int64Slice()
	if err != nil {
		// Requeue the other claims, because the error may come from this caller's context.
		w.mu.Lock()
		defer w.mu.Unlock()
		others := slices.DeleteFunc(batch, func(c *claim) bool { return c == own })
		w.claims.pending = append(w.claims.pending, others...)
		return err
	}
	for _, c := range batch {
		c.granted, granted = granted[:len(c.keys)], granted[len(c.keys):]
	}
	return nil
}

// hashSize is the number of fingerprint bytes that are sent to Redis, which stores 94 bits of them.
const hashSize = 12

func encodeKey(key frontier.Key) []byte {
	b := append([]byte{byte(key.Kind)}, key.Hash[:hashSize]...)
	if key.Digest != 0 {
		b = binary.BigEndian.AppendUint64(b, key.Digest)
	}
	return b
}
