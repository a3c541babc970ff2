package redis

import (
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/request"
)

// seenCache holds recent fingerprints that Redis is known to have. Most links are duplicates, and the cache saves
// sending them.
type seenCache struct {
	mu          sync.RWMutex
	recent, old map[request.Fingerprint]struct{}
}

// seenCacheSize is the capacity of each of the two generations.
const seenCacheSize = 400_000

func (c *seenCache) contains(fingerprint request.Fingerprint) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	_, ok := c.recent[fingerprint]
	if !ok {
		_, ok = c.old[fingerprint]
	}
	return ok
}

func (c *seenCache) add(groups [][]request.Fingerprint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, group := range groups {
		for _, fingerprint := range group {
			if c.recent == nil || len(c.recent) == seenCacheSize {
				c.old, c.recent = c.recent, map[request.Fingerprint]struct{}{}
			}
			c.recent[fingerprint] = struct{}{}
		}
	}
}

func (c *seenCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent, c.old = nil, nil
}
