package committer_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/persistence"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// recordingFrontier records the outcome of each lease, and fails commits once err is set.
type recordingFrontier struct {
	frontier.Frontier
	outcomes        map[frontier.LeaseID]frontier.Outcome
	checkpointCount int
	err             error
}

func (f *recordingFrontier) Commit(_ context.Context, changes []frontier.Change) ([]int, error) {
	if f.err != nil {
		return nil, f.err
	}
	for _, change := range changes {
		if change.Lease != 0 {
			f.outcomes[change.Lease] = change.Outcome
		}
		if slices.ContainsFunc(change.Records, func(record frontier.Record) bool { return record.Name == "outputs" }) {
			f.checkpointCount++
		}
	}
	return nil, nil
}

type fixture struct {
	*committer.Committer
	lifecycle *lifecycle.Lifecycle
	frontier  *recordingFrontier
	written   []string // titles, in order
}

func newJobMode(t *testing.T) persistence.Mode { return persistence.NewJob(t.TempDir(), strings.Clone) }

func newFixture(t *testing.T, mode persistence.Mode, itemLimit int64) *fixture {
	f := &fixture{
		lifecycle: lifecycle.New(t.Context()),
		frontier: &recordingFrontier{
			Frontier: memory.New(frontier.Options{}),
			outcomes: map[frontier.LeaseID]frontier.Outcome{},
		},
	}
	outputs, err := mode.OpenOutputs(t.Context(), persistence.Crawl{Frontier: f.frontier}, sink.Options{
		Types:     []*item.Type{spidertest.TitleType},
		FlagSpecs: []output.Spec{output.FromFlag(filepath.Join(t.TempDir(), "out.jsonl"), true)},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = outputs.Close(context.Background(), sink.Interrupted) })
	f.frontier.checkpointCount = 0
	f.Committer = committer.Start(committer.Options{
		Log: slog.New(
			slog.NewTextHandler(os.Stderr, nil),
		),
		Lifecycle: f.lifecycle,
		Frontier:  f.frontier,
		Outputs:   outputs,
		Strategy:  mode,
		Limits: committer.Limits{
			ItemCount:     itemLimit,
			ItemCountName: "limit",
			OnReached:     f.lifecycle.DrainAtLimit,
		},
		TakeSessionRecords: func(bool) ([]frontier.Record, error) { return nil, nil },
		CountWaiting:       func() int64 { return 0 },
		OnCommit:           func() {},
		OnItem: func(_ item.Row, it item.Item) error {
			f.written = append(f.written, *it.(*spidertest.Title).Text)
			return nil
		},
	})
	return f
}

func newEntry(lease frontier.LeaseID, part committer.Part, titles ...string) *committer.Entry {
	entry := &committer.Entry{Lease: lease, Part: part}
	if !entry.IsFinal() {
		entry.Outcome = frontier.KeepLease
	}
	for _, text := range titles {
		title := &spidertest.Title{Text: &text}
		entry.Items, entry.ItemRows = append(entry.Items, title), append(entry.ItemRows, item.RowOf(title))
	}
	return entry
}

func (f *fixture) assertWritten(t *testing.T, expected ...string) {
	t.Helper()
	if !slices.Equal(f.written, expected) {
		t.Errorf("wrote %q, expected %q", f.written, expected)
	}
}

func TestJobCommitsNothingBetweenThePartsOfAPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newJobMode(t), 0)
		f.Submit(newEntry(1, committer.FirstPart, "first"))
		f.Submit(newEntry(2, committer.WholePage, "whole"))
		var otherStream sync.WaitGroup
		otherStream.Go(func() {
			f.Submit(newEntry(3, committer.FirstPart, "other first"))
			f.Submit(newEntry(3, committer.LastPart, "other last"))
		})
		f.Submit(newEntry(1, committer.MiddlePart, "middle"))
		synctest.Wait()
		if f.frontier.checkpointCount+len(f.frontier.outcomes) > 0 {
			t.Errorf(
				"%d checkpoints and the outcomes %v were committed inside the page", f.frontier.checkpointCount,
				f.frontier.outcomes,
			)
		}
		f.Submit(newEntry(1, committer.LastPart, "last"))
		otherStream.Wait()
		f.Close()
		f.assertWritten(t, "first", "middle", "last", "whole", "other first", "other last")
		if f.frontier.checkpointCount != 3 || len(f.frontier.outcomes) != 3 {
			t.Errorf(
				"%d checkpoints and the outcomes %v, expected 3 of each", f.frontier.checkpointCount,
				f.frontier.outcomes,
			)
		}
	})
}

func TestFullQueueBlocksNeitherTheStreamedPageNorALogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newJobMode(t), 0)
		f.Submit(newEntry(1, committer.FirstPart, "first"))
		const pageCount = 3000
		submittedCount := 0
		var otherPages sync.WaitGroup
		otherPages.Go(func() {
			for ; submittedCount < pageCount; submittedCount++ {
				f.Submit(newEntry(frontier.LeaseID(submittedCount+2), committer.WholePage))
			}
		})
		synctest.Wait()
		if submittedCount == pageCount {
			t.Error("the queue is not bounded")
		}
		f.SubmitUnbounded(newEntry(0, committer.WholePage, "login"))
		f.Submit(newEntry(1, committer.LastPart, "last"))
		otherPages.Wait()
		f.Close()
		f.assertWritten(t, "first", "last", "login")
	})
}

func TestJobStoresNoCheckpointAfterAnAbortedPage(t *testing.T) {
	f := newFixture(t, newJobMode(t), 0)
	f.Submit(newEntry(1, committer.FirstPart, "first"))
	f.Submit(newEntry(2, committer.WholePage, "whole"))
	f.Submit(newEntry(1, committer.AbortedPart))
	f.Close()
	if f.frontier.checkpointCount+len(f.frontier.outcomes) > 0 {
		t.Errorf(
			"%d checkpoints and the outcomes %v were committed, expected none", f.frontier.checkpointCount,
			f.frontier.outcomes,
		)
	}
}

func TestItemLimit(t *testing.T) {
	for name, test := range map[string]struct {
		mode            persistence.Mode
		expected        []string
		expectedOutcome frontier.Outcome // of the page after the limit
	}{
		"memory truncates":        {persistence.NewMemory(), []string{"a", "b"}, frontier.Done},
		"a job keeps pages whole": {newJobMode(t), []string{"a", "b", "c"}, frontier.Requeue},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, test.mode, 2)
			f.Submit(newEntry(1, committer.WholePage, "a", "b", "c"))
			f.Submit(newEntry(2, committer.WholePage, "d"))
			f.Close()
			f.assertWritten(t, test.expected...)
			if f.frontier.outcomes[2] != test.expectedOutcome || f.lifecycle.ReachedLimit() != "limit" {
				t.Errorf(
					"outcome %v at limit %q, expected %v at \"limit\"", f.frontier.outcomes[2],
					f.lifecycle.ReachedLimit(), test.expectedOutcome,
				)
			}
		})
	}
}

func TestFailedCommitAbortsTheRunAndWritesNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, persistence.NewMemory(), 0)
		f.frontier.err = io.ErrShortWrite
		f.Submit(newEntry(1, committer.WholePage, "before"))
		synctest.Wait()
		f.Submit(newEntry(2, committer.FirstPart, "after"))
		f.Close()
		f.assertWritten(t, "before")
		if cause := context.Cause(f.lifecycle.Context()); !errors.Is(cause, io.ErrShortWrite) {
			t.Errorf("the run's cause is %v, expected the commit's error", cause)
		}
	})
}
