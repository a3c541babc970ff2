package redis

import (
	"context"
	"iter"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// logReadSize is the number of bytes after which one call stops reading entries.
const logReadSize = 4 << 20

func (w *worker) ReadLog(ctx context.Context, name string, startIndex int64) iter.Seq2[[]byte, error] {
	return frontier.IterateLog(startIndex, func(index int64) ([][]byte, error) {
		texts, err := w.callScript(ctx, "readLog", name, index, logReadSize).StringSlice()
		entries := make([][]byte, len(texts))
		for i, text := range texts {
			entries[i] = []byte(text)
		}
		return entries, err
	})
}

func (w *worker) PublishKeys(ctx context.Context, excluded []frontier.Key) error {
	for batch := range slices.Chunk(excluded, maxBatchSize) {
		args := []any{len(batch)}
		for _, key := range batch {
			args = append(args, key.Hash[:hashSize])
		}
		if err := w.callScript(ctx, "discardStagedKeys", args...).Err(); err != nil {
			return err
		}
	}
	for cursor := "0"; ; {
		var err error
		cursor, err = w.callScript(ctx, "publishKeys", cursor, maxBatchSize).Text()
		if err != nil || cursor == "0" {
			return err
		}
	}
}
