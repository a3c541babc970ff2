package committer

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"maps"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

const (
	// progressRecord holds, as JSON, the number of entries of stagedRowsLog that each destination has received.
	progressRecord = "rows/published"

	maxBatchRows = 5000
	maxBatchSize = 4 << 20
)

// Publisher writes the staged rows of a crawl that has succeeded to its outputs. It stores how far each destination
// got, so a run that resumes after a failure continues from there.
type Publisher struct {
	Log      *slog.Logger
	Frontier frontier.Frontier
	Outputs  *sink.Set
	Strategy Strategy
	Types    []*item.Type
	Secrets  *secret.Vault
	// Lock is the lease that excludes other workers from publishing.
	Lock frontier.LeaseID
	// LastDatabaseURL names the database whose transaction is the last, if any.
	LastDatabaseURL string
	// PrepareTransaction is called before each transaction commits, with the change to the crawl's counters that
	// all rejected rows so far cause. An error rolls the transaction back, and ends Publish.
	PrepareTransaction func(ctx context.Context, databaseURL string, tx output.Transaction, counts stats.Counts) error

	// RejectedKeys and Counts are the `only` keys of the rejected rows, and their effect on the counters.
	RejectedKeys []frontier.Key
	Counts       stats.Counts

	progress          map[string]int64
	isRejected        map[rowID]bool
	uncommittedCounts stats.Counts
}

// Publish writes the rows. If isComplete is set, no worker can stage more of them, and it deletes the log afterwards.
func (p *Publisher) Publish(ctx context.Context, isComplete bool) error {
	p.Counts, p.uncommittedCounts = stats.Counts{}, stats.Counts{}
	p.progress, p.isRejected = map[string]int64{}, map[rowID]bool{}
	record, err := p.Frontier.GetRecord(ctx, progressRecord)
	if err == nil && record.Value != nil {
		err = json.Unmarshal(record.Value, &p.progress)
	}
	if err != nil {
		return err
	}
	err = p.Outputs.PublishStagedRows(ctx, p.LastDatabaseURL, func(id string) sink.StagedRows {
		return &stagedRowReader{publisher: p, id: id, nextIndex: p.progress[id]}
	})
	if err != nil || !isComplete || len(p.progress) == 0 { // a worker with no destination leaves the log to the others
		return err
	}
	return p.commit(ctx, frontier.Change{
		Logs: []frontier.LogEntry{{Name: stagedRowsLog}}, Records: []frontier.Record{{Name: progressRecord}},
	})
}

// HasStagedRows reports whether the crawl has staged any row.
func HasStagedRows(ctx context.Context, f frontier.Frontier) (bool, error) {
	for _, err := range f.ReadLog(ctx, stagedRowsLog, 0) {
		return err == nil, err
	}
	return false, nil
}

func (p *Publisher) commit(ctx context.Context, change frontier.Change) error {
	change.Lease, change.Outcome = p.Lock, frontier.KeepLease
	expired, err := p.Frontier.Commit(ctx, []frontier.Change{change})
	if len(expired) > 0 {
		return errors.New("the lock for publishing has expired; run the same command again")
	}
	return err
}

// stagedRowReader is the [sink.StagedRows] of one destination.
type stagedRowReader struct {
	publisher *Publisher
	id        string
	nextIndex int64 // of the entry after batch
	batch     stagedBatch
}

func (r *stagedRowReader) Read(ctx context.Context) iter.Seq2[[]item.Row, error] {
	p := r.publisher
	return func(yield func([]item.Row, error) bool) {
		r.nextIndex, r.batch = p.progress[r.id], stagedBatch{}
		for data, err := range p.Frontier.ReadLog(ctx, stagedRowsLog, r.nextIndex) {
			if err == nil {
				err = r.batch.addEntry(r.nextIndex, data, p.Types, p.Secrets)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			r.nextIndex++
			if len(r.batch.rows) >= maxBatchRows || r.batch.size >= maxBatchSize {
				if !yield(r.batch.rows, nil) {
					return
				}
				r.batch = stagedBatch{rows: r.batch.rows[:0], origins: r.batch.origins[:0]}
			}
		}
		if len(r.batch.rows) > 0 {
			yield(r.batch.rows, nil)
		}
	}
}

func (r *stagedRowReader) Reject(rowErrors []output.RowError) {
	p := r.publisher
	for _, rowError := range rowErrors {
		row, origin := r.batch.rows[rowError.Index], r.batch.origins[rowError.Index]
		if p.isRejected[origin.id] { // by another destination, or in an earlier attempt
			continue
		}
		p.isRejected[origin.id] = true
		p.RejectedKeys = append(p.RejectedKeys, origin.keys...)
		logRejection(p.Log, row, origin.url, rowError.Err)

		var counter stats.ItemCounter
		counts := stats.Counts{}
		counter.CountRow(row)
		counter.FlushTo(counts)
		for name := range counts { // it was counted as written when it was staged
			counts[name] = -1
		}
		counts[rejectedByOutputCounter] = 1
		p.Counts.Add(counts)
		p.uncommittedCounts.Add(counts)
	}
}

func (r *stagedRowReader) PrepareTransaction(ctx context.Context, databaseURL string, tx output.Transaction) error {
	p := r.publisher
	if err := p.commit(ctx, frontier.Change{}); err != nil { // another worker may have taken over
		return err
	}
	return p.PrepareTransaction(ctx, databaseURL, tx, maps.Clone(p.Counts))
}

func (r *stagedRowReader) Commit(ctx context.Context, pushes []sink.ListPush) error {
	p := r.publisher
	records, err := p.Strategy.SyncOutputs(p.Outputs)
	if err != nil {
		return err
	}
	p.progress[r.id] = r.nextIndex
	progress, _ := json.Marshal(p.progress) // a map of numbers always marshals
	change := frontier.Change{
		Records:  append(records, frontier.Record{Name: progressRecord, Value: progress}),
		Rows:     ConvertListPushes(pushes),
		Counters: p.uncommittedCounts,
	}
	p.uncommittedCounts = stats.Counts{}
	return p.commit(ctx, change)
}

// ConvertListPushes returns pushes as the rows of a change.
func ConvertListPushes(pushes []sink.ListPush) (rows []frontier.Row) {
	for _, push := range pushes {
		for _, value := range push.Values {
			rows = append(rows, frontier.Row{Key: push.Key, JSON: value})
		}
	}
	return rows
}
