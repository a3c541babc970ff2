package redis

import (
	"context"
	"encoding/binary"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// ScanKeys omits the staged keys, and the bits of a hash that Redis does not store are zero.
func (w *worker) ScanKeys(ctx context.Context, visit func(frontier.Key)) error {
	for bucket := int64(0); bucket >= 0; {
		reply, err := w.callScript(ctx, "scanKeys", bucket, maxBatchSize).Slice()
		if err != nil {
			return err
		}
		for _, encoded := range castElements[string](reply[1]) {
			key := frontier.Key{Kind: frontier.IncrementalKey}
			copy(key.Hash[:hashSize], encoded)
			if digest := encoded[hashSize:]; digest != "" {
				key.Digest = binary.BigEndian.Uint64([]byte(digest))
			}
			visit(key)
		}
		bucket = reply[0].(int64)
	}
	return nil
}
