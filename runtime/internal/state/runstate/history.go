package runstate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/state"
)

const (
	maxRunCount      = 200 // for each set of params
	baselineRunCount = 5
)

// Run is the result of the last run of one crawl. Its JSON is a stored format.
type Run struct {
	Spider    string            `json:"spider"`
	Params    map[string]string `json:"params,omitempty"` // those that were passed, without secrets
	Started   time.Time         `json:"started"`          // of the crawl
	Ended     time.Time         `json:"ended"`
	Exit      int               `json:"exit"`
	StoppedBy string            `json:"stopped_by,omitempty"`
	Pages     int64             `json:"pages"`
	Items     int64             `json:"items"` // written
	Changes   stats.Counts      `json:"changes,omitempty"`
	Messages  []string          `json:"messages,omitempty"` // the first problems and gaps
	// Types counts the items that expect is evaluated on.
	Types []stats.ItemTypeStats `json:"item_types,omitempty"`
	// StartsBaseline is set by --accept-drop.
	StartsBaseline bool `json:"starts_baseline,omitempty"`
}

func compareRuns(a, b Run) int { return a.Started.Compare(b.Started) }

func identifyRun(started time.Time) state.Key { return hashKey(fmt.Sprint(started.UnixNano())) }

// ListRuns returns the stored runs of all params, oldest first. It takes no lock.
func ListRuns(ctx context.Context, store state.Store) ([]Run, error) {
	headers, err := loadHeaders(ctx, store)
	if err != nil {
		return nil, err
	}
	var runs []Run
	for id := range headers {
		stored, err := scanJSON[Run](ctx, store, nameBucket(runBucket, id))
		if err != nil {
			return nil, err
		}
		runs = slices.AppendSeq(runs, maps.Values(stored))
	}
	slices.SortFunc(runs, compareRuns)
	return runs, nil
}

// loadRuns returns the runs of earlier crawls.
func (s *Session) loadRuns(ctx context.Context) ([]Run, error) {
	var runs map[state.Key]Run
	err := s.retry(ctx, func() (err error) {
		runs, err = scanJSON[Run](ctx, s.options.Store, s.nameBucket(runBucket))
		return err
	})
	delete(runs, identifyRun(s.options.Started))
	return slices.SortedFunc(maps.Values(runs), compareRuns), err
}

// ComputeBaseline returns the medians of the last runs that exited with 0 and had no limit, or nil.
func (s *Session) ComputeBaseline() *stats.Baseline {
	var runs [][]stats.ItemTypeStats
	for _, run := range slices.Backward(s.runs) {
		if run.Exit == stats.ExitComplete && run.StoppedBy == "" {
			runs = append(runs, run.Types)
		}
		if run.StartsBaseline || len(runs) == baselineRunCount {
			break
		}
	}
	return stats.NewBaseline(runs)
}

// Finish adds the run to the history, and sends the notifications. A webhook that fails adds a warning to summary.
func (s *Session) Finish(ctx context.Context, summary *stats.Summary) error {
	if err := s.Refresh(ctx); err != nil {
		return err
	}
	next, writes := s.header, s.encodeRun(summary)
	isReported := next.ReportedCrawl.Equal(s.options.Started) && next.ReportedExit == summary.Exit
	if summary.Exit != stats.ExitInterrupted && !isReported {
		for id, m := range s.describeRun(summary) {
			writes = append(writes, s.encodeMessage(id, m))
		}
		next.ReportedCrawl, next.ReportedExit = s.options.Started, summary.Exit
	}
	if err := s.commit(ctx, next, writes...); err != nil {
		return err
	}
	if s.options.Runner.Spider.Notify == nil || summary.Exit == stats.ExitInterrupted {
		return nil
	}
	return s.sendOutbox(ctx, summary)
}

// encodeRun returns the writes that store the run, and delete the oldest ones.
func (s *Session) encodeRun(summary *stats.Summary) []state.Write {
	const maxMessageCount = 3
	messages := slices.Concat(summary.Problems, summary.Gaps)
	isPublished := summary.Exit == stats.ExitComplete || summary.Exit == stats.ExitGaps
	run := Run{
		Spider: summary.Spider, Params: s.options.Schema.Params, Started: s.options.Started, Ended: time.Now(),
		Exit: summary.Exit, StoppedBy: summary.StoppedBy, Pages: summary.Pages, Items: summary.Items,
		Changes: summary.Changes, Messages: messages[:min(len(messages), maxMessageCount)],
		Types:          summary.ListCheckedTypes(),
		StartsBaseline: s.options.AcceptsDrop && isPublished && summary.StoppedBy == "",
	}
	bucket := s.nameBucket(runBucket)
	writes := []state.Write{{Bucket: bucket, Key: identifyRun(run.Started), Value: encodeJSON(run)}}
	for _, old := range s.runs[:max(0, len(s.runs)+1-maxRunCount)] {
		writes = append(writes, state.Write{Bucket: bucket, Key: identifyRun(old.Started)})
	}
	return writes
}
