package queueadmin

import (
	"context"
	"errors"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/jobdir"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/internal/state/runstate"
)

// queueWithState is a queue whose Clear also covers the tracked items and the cursors of its spider's state.
type queueWithState struct {
	Queue
	openState func(context.Context) (state.Store, error)
	// hasParams reports whether the crawl that Queue.Clear removed had params.
	hasParams func(params map[string]string) bool
}

func (q queueWithState) Clear(ctx context.Context, includeIncrementalKeys bool) error {
	clearErr := q.Queue.Clear(ctx, includeIncrementalKeys)
	// An earlier Clear may have left only the state.
	if !includeIncrementalKeys || clearErr != nil && !errors.Is(clearErr, jobdir.ErrNotJob) {
		return clearErr
	}
	store, err := q.openState(ctx)
	if err != nil {
		return err
	}
	hadState, err := runstate.ForgetItems(ctx, store, q.hasParams)
	if hadState {
		clearErr = nil
	}
	return errors.Join(clearErr, err, store.Close())
}
