// Package keylock provides one mutex for each key, with no memory held for an unlocked key.
package keylock

import (
	"context"
	"sync"
)

// Map is a set of locked keys. The zero value is ready to use.
type Map[K comparable] struct {
	mu     sync.Mutex
	locked map[K]chan struct{} // the channel is nil until a second caller waits
}

// Lock waits until key is unlocked and locks it, or returns the error of ctx.
func (m *Map[K]) Lock(ctx context.Context, key K) error {
	for unlocked := m.tryLock(key); unlocked != nil; unlocked = m.tryLock(key) {
		select {
		case <-unlocked:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// tryLock returns nil if it locked key, and otherwise a channel that Unlock closes.
func (m *Map[K]) tryLock(key K) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.locked == nil {
		m.locked = map[K]chan struct{}{}
	}
	unlocked, isLocked := m.locked[key]
	if isLocked && unlocked == nil {
		unlocked = make(chan struct{})
	}
	m.locked[key] = unlocked
	return unlocked
}

// Unlock unlocks key.
func (m *Map[K]) Unlock(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if unlocked := m.locked[key]; unlocked != nil {
		close(unlocked)
	}
	delete(m.locked, key)
}
