package memory

import (
	"context"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

func (s *Store) ScanKeys(_ context.Context, visit func(frontier.Key)) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for hash, digest := range s.IncrementalKeys {
		visit(frontier.Key{Kind: frontier.IncrementalKey, Hash: hash, Digest: digest})
	}
	for hash, digest := range s.StagedKeys {
		visit(frontier.Key{Kind: frontier.StagedKey, Hash: hash, Digest: digest})
	}
	return nil
}
