// Package state defines what outlives a crawl: the [Store] that holds it, the [Index] of tracked items, and the
// journal in which pages record what they will change.
//
// The implementations of Store are [NewMemory] and the packages filestate, redisstate and sqlstate.
package state

import (
	"context"
	"errors"
	"iter"
)

// Store is the state of one spider: values by bucket and key. Get is safe for concurrent use with itself. A method
// wraps an error that a retry may resolve in output.TransientError.
type Store interface {
	// Lock holds the lock called name until Close or the end of the process, or returns [ErrLocked]. The workers of
	// one distributed crawl pass the same owner, and share the lock. A store has at most one lock.
	Lock(ctx context.Context, name, owner string) error
	// Get returns the value of each key, or nil.
	Get(ctx context.Context, bucket string, keys []Key) ([][]byte, error)
	// Scan calls visit with each value of a bucket, in no particular order. visit may retain the value, and must
	// not use the store.
	Scan(ctx context.Context, bucket string, visit func(Key, []byte) error) error
	// Commit applies batch in order, atomically and durably. It returns [ErrLockLost] if another owner has taken the
	// store's lock.
	Commit(ctx context.Context, batch Batch) error
	Close() error
}

// Opener connects to the store of a spider on a server or in a database.
type Opener = func(ctx context.Context, url, spider string) (Store, error)

// Key identifies a value in a bucket.
type Key [12]byte

// Write sets a value. An empty Value deletes it.
type Write struct {
	Bucket string
	Key    Key
	Value  []byte
}

// Batch is a sequence of writes, which may be larger than the memory. An error cancels all of them. A store does
// not retain a Value after the next one is yielded.
type Batch = iter.Seq2[Write, error]

// NewBatch returns the batch of writes.
func NewBatch(writes ...Write) Batch {
	return func(yield func(Write, error) bool) {
		for _, write := range writes {
			if !yield(write, nil) {
				return
			}
		}
	}
}

// The errors of a store's lock.
var (
	ErrLocked   = errors.New("another run of this spider with the same params is using it")
	ErrLockLost = errors.New("this run lost its lock, and another run has used the state since")
)
