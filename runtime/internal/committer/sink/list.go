package sink

import (
	"context"
	"slices"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// ListPush is JSON items to append to a Redis list.
type ListPush struct {
	Key    string
	Values [][]byte
}

// EncodeListPushes returns what rows add to the lists on the Redis server that stores the crawl. Write
// skips those lists: the commit appends to them, so they receive each item exactly once.
func (s *Set) EncodeListPushes(rows []item.Row) []ListPush {
	var pushes []ListPush
	for _, out := range s.outputs {
		if list, ok := out.sink.(*listSink); ok && list.remote == nil && !s.isStaged {
			if values := list.encodeRows(rows); len(values) > 0 {
				pushes = append(pushes, ListPush{list.key, values})
			}
		}
	}
	return pushes
}

// listSink writes to a Redis list.
type listSink struct {
	outputInfo
	remote output.List // nil if the commit writes the list
	key    string
	tables tableGroup
}

func (s *listSink) connect(ctx context.Context, backend output.Backend) (err error) {
	s.remote, err = backend.List(ctx, s.address.URL(), s.key)
	return err
}

func (s *listSink) encodeRows(rows []item.Row) [][]byte {
	var values [][]byte
	var buffer []byte
	for _, row := range rows {
		if table := s.tables.findTable(row.Type); table != nil {
			buffer = table.appendJSON(buffer[:0], row.Values)
			values = append(values, slices.Clone(buffer))
		}
	}
	return values
}

func (s *listSink) write(ctx context.Context, rows []item.Row) ([]output.RowError, error) {
	if s.remote == nil {
		return nil, nil
	}
	values := s.encodeRows(rows)
	if len(values) == 0 {
		return nil, nil
	}
	return nil, s.retryTransient(ctx, func() error { return s.remote.Append(ctx, values) })
}

func (s *listSink) close(context.Context, Outcome) error {
	if s.remote == nil {
		return nil
	}
	return s.remote.Close()
}
