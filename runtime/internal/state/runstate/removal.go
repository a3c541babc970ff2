package runstate

import (
	"context"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/monitor/losses"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/state"
)

// removalBatchSize is the number of removed items in one commit.
const removalBatchSize = 1000

// RemoveUnseenItems sends the items that the crawl did not see through the pipeline, and passes each batch to commit,
// which must also commit its journal. It fails summary instead if too many would go. Call Refresh before it.
func (s *Session) RemoveUnseenItems(
	ctx context.Context, summary *stats.Summary, lost []losses.Loss, commit func(*spider.Result) error,
) error {
	steps := s.options.Runner.ListRemovalSteps()
	if len(steps) == 0 || summary.Exit == stats.ExitFailed {
		return nil
	}
	keptSources, reason := findKeptSources(summary, lost, steps[0].LeafPages)
	if reason != "" {
		summary.AddWarning("%s: removed items are left for a later crawl, because %s", steps[0].At, reason)
		return nil
	}
	if err := s.markSeenItems(ctx, keptSources); err != nil {
		return err
	}
	unseenKeys := make([][]state.Key, len(steps))
	for i, step := range steps {
		keyCount := 0
		for entry, isSeen := range s.index.All() {
			if entry.Step == step.ID {
				keyCount++
			}
			if entry.Step == step.ID && !isSeen && !keptSources[entry.Source] {
				unseenKeys[i] = append(unseenKeys[i], entry.Key)
			}
		}
		if 2*len(unseenKeys[i]) > keyCount && !s.options.AcceptsDrop {
			summary.AddProblem("%s: %d of the %d known %s items would be removed, which is over half; "+
				"if the site really has dropped them, run once with --accept-drop",
				step.At, len(unseenKeys[i]), keyCount, step.ItemName)
		}
	}
	if summary.Exit == stats.ExitFailed {
		return nil
	}
	for i, step := range steps {
		for keys := range slices.Chunk(unseenKeys[i], removalBatchSize) {
			result := s.options.Runner.RemoveItems(ctx, step, keys)
			if result.Err != nil {
				return result.Err
			}
			if err := commit(result); err != nil {
				return err
			}
		}
	}
	return nil
}

// findKeptSources returns the requests whose items stay although they were not seen, or the reason why all do.
func findKeptSources(summary *stats.Summary, lost []losses.Loss, leafPages []string) (map[uint32]bool, string) {
	switch {
	case summary.Exit != stats.ExitComplete:
		return nil, "this one has gaps"
	case summary.WasLimited():
		return nil, "this one reached a limit"
	}
	sources := map[uint32]bool{}
	for _, loss := range lost {
		if loss.IsNotFound() {
			continue
		}
		if !slices.Contains(leafPages, loss.Request.Page) {
			return nil, "this one lost a page that may have led to them"
		}
		sources[state.IdentifySource(loss.Request)] = true
	}
	if summary.GivenUp[stats.ReasonLostWorker] > 0 {
		return nil, "workers crashed on a page that may have had them"
	}
	return sources, ""
}

// markSeenItems marks the items that any run or worker of this crawl has seen or removed, and adds to keptSources.
func (s *Session) markSeenItems(ctx context.Context, keptSources map[uint32]bool) error {
	if err := s.loadIndex(ctx); err != nil {
		return err
	}
	for record, err := range s.readJournal(ctx, 0, new(int64)) {
		switch {
		case err != nil:
			return err
		case record.Operation == state.OpKeepSource:
			keptSources[record.Source] = true
		case record.Operation != state.OpCursor && record.Operation != state.OpNotify:
			if _, isSeen := s.index.Lookup(record.Key); isSeen != nil {
				isSeen.Store(true)
			}
		}
	}
	return nil
}
