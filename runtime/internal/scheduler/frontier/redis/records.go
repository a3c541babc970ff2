package redis

import (
	"context"
	"regexp"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

func (w *worker) ListRecords(ctx context.Context, prefix string) (records []frontier.Record, err error) {
	pattern := regexp.QuoteMeta(prefix) + "*" // a glob has the same escape, and fewer special characters
	isListed := map[string]bool{}             // HSCAN may repeat a field
	for cursor := "0"; ; {
		reply, err := w.callScript(ctx, "scanRecords", cursor, pattern).Slice()
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(castElements[string](reply[1]), 2) {
			if !isListed[pair[0]] {
				isListed[pair[0]] = true
				records = append(records, frontier.Record{Name: pair[0], Value: []byte(pair[1])})
			}
		}
		if cursor = reply[0].(string); cursor == "0" {
			return records, nil
		}
	}
}
