package keylock

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyHoldersOfOneKeyRunInSequence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Map[string]
		var group sync.WaitGroup
		start := time.Now()
		for _, key := range []string{"a", "a", "a", "b", "b"} {
			group.Go(func() {
				if err := locks.Lock(t.Context(), key); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Second)
				locks.Unlock(key)
			})
		}
		group.Wait()
		if time.Since(start) != 3*time.Second || len(locks.locked) != 0 {
			t.Errorf("took %v and left %d keys, expected 3s and 0", time.Since(start), len(locks.locked))
		}
	})
}

func TestLockEndsWithItsContext(t *testing.T) {
	var locks Map[int]
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if first, second := locks.Lock(ctx, 1), locks.Lock(ctx, 1); first != nil || !errors.Is(second, context.Canceled) {
		t.Errorf("got %v and %v, expected nil and context.Canceled", first, second)
	}
}
