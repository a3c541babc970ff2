package persistence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/jobdir"
)

// The records that a job stores about its outputs.
const (
	checkpointRecord = "outputs"
	fileListRecord   = "outputs/files"
)

var errStreamedPageAborted = errors.New(
	"the crawl stopped inside a streamed document; run the same command to resume it",
)

// NewJob returns the mode of a crawl whose state is in a job directory. redact removes secrets from
// the output paths that the job stores.
//
// Each commit stores a checkpoint with the lengths of the output files, and a resumed run truncates
// the files to those. So each item is in each file exactly once.
func NewJob(directory string, redact func(string) string) Mode {
	return &jobMode{directory: directory, redact: redact}
}

type jobMode struct {
	directory       string
	redact          func(string) string
	hasUnsyncedRows bool

	// A checkpoint between the parts of a streamed page would repeat them after a crash. So from its
	// first part to its last, no other page is committed, and its counters and keys are deferred.
	streamLease    frontier.LeaseID // zero outside a streamed page
	deferredCounts stats.Counts
	deferredKeys   []frontier.Key
}

func (*jobMode) IsResumable() bool         { return true }
func (*jobMode) IsDistributed() bool       { return false }
func (*jobMode) BatchDelay() time.Duration { return resumableBatchDelay }

func (j *jobMode) HasUnfinishedCrawl(context.Context, frontier.Options) bool {
	return jobdir.HasUnfinishedCrawl(j.directory)
}

func (j *jobMode) OpenFrontier(_ context.Context, options frontier.Options) (frontier.Frontier, error) {
	return jobdir.Open(j.directory, options)
}

func (j *jobMode) OpenOutputs(ctx context.Context, crawl Crawl, options sink.Options) (*sink.Set, error) {
	fileList, err := j.checkFileList(ctx, crawl, options)
	if err != nil {
		return nil, err
	}
	stored, err := crawl.Frontier.GetRecord(ctx, checkpointRecord)
	if err != nil {
		return nil, err
	}
	options.JobDirectory, options.Checkpoint = j.directory, stored.Value
	joinCrawl(&options, crawl)
	outputs, err := sink.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	// A crash before the first page must also find a length to truncate each file to.
	records, err := j.SyncOutputs(outputs)
	if err == nil {
		_, err = crawl.Frontier.Commit(ctx, []frontier.Change{{Records: append(records, fileList)}})
	}
	return outputs, err
}

// checkFileList refuses to resume into other files, which would lack the items so far. It returns
// the record to store.
func (j *jobMode) checkFileList(ctx context.Context, crawl Crawl, options sink.Options) (frontier.Record, error) {
	specs := options.FlagSpecs
	if len(specs) == 0 {
		specs = options.Specs
	}
	var paths []string
	for _, spec := range specs {
		if !strings.Contains(spec.To, "://") { // a database may move, and its URL may hold a password
			paths = append(paths, j.redact(filepath.Clean(spec.To)))
		}
	}
	slices.Sort(paths)
	current := frontier.Record{Name: fileListRecord, Value: fmt.Appendf(nil, "%q", paths)}
	stored, err := crawl.Frontier.GetRecord(ctx, fileListRecord)
	if err == nil && stored.Value != nil && !crawl.Status.Reopened && !bytes.Equal(stored.Value, current.Value) {
		err = frontier.NewIncompatibleStateError("its output files were %s and are now %s", stored.Value, current.Value)
	}
	return current, err
}

// SelectBatch returns either whole pages, or one part of the streamed page.
func (j *jobMode) SelectBatch(pending []*committer.Entry) (batch, remaining []*committer.Entry, err error) {
	if j.streamLease == 0 {
		index := slices.IndexFunc(
			pending, func(entry *committer.Entry) bool { return entry.Part == committer.FirstPart },
		)
		switch {
		case index < 0:
			return pending, nil, nil
		case index > 0:
			return pending[:index], pending[index:], nil
		}
		j.streamLease = pending[0].Lease
	}
	index := slices.IndexFunc(pending, func(entry *committer.Entry) bool { return entry.Lease == j.streamLease })
	if index < 0 {
		return nil, pending, nil
	}
	part := pending[index]
	if part.Part == committer.AbortedPart {
		return nil, pending, errStreamedPageAborted
	}
	if part.IsFinal() {
		j.streamLease = 0
	}
	return []*committer.Entry{part}, slices.Delete(pending, index, index+1), nil
}

func (*jobMode) ApplyItemLimit(entry *committer.Entry, remaining int64) {
	requeueAtItemLimit(entry, remaining)
}

func (j *jobMode) PrepareCommit(batch []*committer.Entry, outputs *sink.Set) ([]frontier.Change, error) {
	j.hasUnsyncedRows = j.hasUnsyncedRows || hasItems(batch)
	if j.deferredCounts == nil {
		j.deferredCounts = stats.Counts{}
	}
	first := batch[0]
	if !first.IsFinal() {
		// Commit a part's requests now: the duplicate filter makes a replay safe. Defer its keys, or a
		// replay would drop its items.
		j.deferredCounts.Add(first.Counters)
		j.deferredKeys = append(j.deferredKeys, first.ReleasedKeys...)
		change := frontier.Change{NewRequests: first.NewRequests, Logs: first.Logs, LogMode: frontier.ProvisionalLogs}
		return []frontier.Change{change}, nil
	}
	first.LogMode = frontier.ConfirmLogs
	first.ReleasedKeys = append(first.ReleasedKeys, j.deferredKeys...)
	changes := mergeCounters(batch, j.deferredCounts)
	j.deferredCounts, j.deferredKeys = nil, nil
	if !j.hasUnsyncedRows {
		return changes, nil
	}
	j.hasUnsyncedRows = false
	records, err := j.SyncOutputs(outputs)
	return append(changes, frontier.Change{Records: records}), err
}

func (*jobMode) SyncOutputs(outputs *sink.Set) ([]frontier.Record, error) {
	checkpoint, err := outputs.Sync()
	return []frontier.Record{{Name: checkpointRecord, Value: checkpoint}}, err
}
