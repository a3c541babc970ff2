package runstate

import (
	"context"

	"github.com/spidergen/spidergen/runtime/internal/state"
)

// ForgetItems deletes the tracked items and the cursors of each set of params for which isSelected is true, so that
// the next crawl writes everything again. It keeps the history and the unsent notifications. No run may be active.
func ForgetItems(
	ctx context.Context, store state.Store, isSelected func(params map[string]string) bool,
) (hadState bool, _ error) {
	headers, err := loadHeaders(ctx, store)
	if err != nil {
		return false, err
	}
	var writes []state.Write
	for id, stored := range headers {
		if !isSelected(stored.Params) {
			continue
		}
		for _, name := range []string{indexBucket, itemBucket, keyBucket, valueBucket} {
			bucket := nameBucket(name, id)
			err := store.Scan(ctx, bucket, func(key state.Key, _ []byte) error {
				writes = append(writes, state.Write{Bucket: bucket, Key: key})
				return nil
			})
			if err != nil {
				return false, err
			}
		}
		stored.Cursors, stored.StartCursors = nil, nil
		writes = append(writes, state.Write{Bucket: headerBucket, Key: id, Value: encodeJSON(stored)})
	}
	if writes == nil {
		return false, nil
	}
	return true, store.Commit(ctx, state.NewBatch(writes...))
}
