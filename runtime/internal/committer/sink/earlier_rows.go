package sink

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// FindOutputWithRows returns the name of a table or an appended file that is not empty, or "". It modifies no output.
// It ignores errors, which [Open] reports.
func FindOutputWithRows(ctx context.Context, options Options) string {
	plan, err := buildPlan(options)
	if err != nil {
		return ""
	}
	for _, planned := range plan.outputs {
		if planned.file != nil && planned.file.hasEarlierRows(ctx) || planned.hasRows != nil && planned.hasRows(ctx) {
			return planned.name
		}
	}
	return ""
}

func (s *fileSink) hasEarlierRows(ctx context.Context) bool {
	if !s.state.Append || s.connectBucket(ctx) != nil {
		return false
	}
	paths := s.getPaths(1)
	if s.bucket != nil {
		modTime, _ := s.bucket.ModTime(ctx, paths.target) // zero after an error
		return !modTime.IsZero()
	}
	stat, err := os.Stat(paths.local)
	return err == nil && stat.Size() > int64(len(s.format.header())+len(s.format.trailer()))
}

func hasTableRows(ctx context.Context, info outputInfo, backend output.Backend, tables tableGroup) (hasRows bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	store, err := backend.Store(ctx, info.address.URL())
	if err != nil {
		return false
	}
	defer func() { _ = store.Close() }()
	for _, table := range tables {
		// A missing table is an error.
		_ = store.Scan(ctx, table.Table, table.Columns[:1], func([]item.Value) error {
			hasRows = true
			cancel() // or the driver would read the other rows
			return errors.New("the table has a row")
		})
	}
	return hasRows
}

// HasFilesOrLists reports whether an output is published after the transactions of the databases.
func (s *Set) HasFilesOrLists() bool {
	return slices.ContainsFunc(s.outputs, func(out openOutput) bool {
		_, isFile := out.sink.(*fileSink)
		_, isList := out.sink.(*listSink)
		return isFile || isList
	})
}
