// Package sink writes a crawl's items to files and stores.
//
// The engine opens one [Set] and repeats Write, Sync, commit. A set that is opened with the checkpoint
// of the last commit truncates its files to that checkpoint, so each file has each item exactly once.
// Stores receive each item at least once; their upserts are idempotent.
//
// A file that is overwritten changes only when the set is closed. With [Options.Staged], so does every other output
// but a stream: the caller stages the rows for those, and passes them to [Set.PublishStagedRows].
package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Options configure the outputs of a crawl.
type Options struct {
	Spider          string
	StartTime       time.Time // of the crawl, which may precede this run
	Types           []*item.Type
	Specs           []output.Spec // the spec's outputs
	FlagSpecs       []output.Spec // -o and -O, which replace the local files in Specs
	NoDefaultOutput bool          // do not fall back to stdout when there is no output
	Incremental     bool          // the pipeline has an `only` step, so no later crawl emits an item again
	HasTasks        bool          // the crawl has a task table, so no later crawl emits a done task's items again
	Staged          bool          // appended files, tables and lists change only in PublishStagedRows
	KeepsFormulas   bool          // CSV and TSV text is not escaped for spreadsheets
	Backends        []output.Backend

	CrawlID      string // distinguishes the files of this crawl from those of others
	JobDirectory string
	Checkpoint   []byte // from the job's last commit; nil for a new crawl
	RedisURL     string // of the server that stores the crawl state
	Joinable     bool   // a later run may join the crawl, which is on Redis
	Joined       bool   // the crawl started before this run, which continues the files of earlier runs
	LacksNotes   bool   // Joined, and a release started the crawl that did not record which files are its own

	Stdout       io.Writer
	Log          *slog.Logger
	RetryTimeout time.Duration // how long to retry an unavailable store; the default is one minute
}

func (o *Options) isIncremental() bool { return o.Incremental || o.HasTasks }

// Outcome is how a crawl ended.
type Outcome int

// The outcomes.
const (
	Finished    Outcome = iota
	Partial             // it succeeded, but has gaps or stopped at a limit
	Unchanged           // it had no work to do
	Failed              // an error ended it
	Rejected            // it ran to its end, and its results fail it
	Interrupted         // it was told to stop
)

// IsSuccess reports whether an output in overwrite mode replaces the existing file.
func (o Outcome) IsSuccess() bool { return o == Finished || o == Partial }

// Set is all the outputs of a crawl. Only EncodeListPushes is safe for concurrent use.
type Set struct {
	startTime   time.Time
	isStaged    bool
	outputs     []openOutput
	alterations alterationChecks
	err         error // the first write error; no checkpoint may be committed after it
}

// A sink is one open file, database or list. It skips the rows of item types that it does not accept.
type sink interface {
	write(ctx context.Context, rows []item.Row) ([]output.RowError, error)
	close(ctx context.Context, outcome Outcome) error
}

type openOutput struct {
	outputInfo
	sink
}

// outputInfo is what every sink needs to report errors and to retry.
type outputInfo struct {
	options *Options
	name    string // for messages; contains no credentials
	address output.Address
}

// wrapError adds the output's name to err and redacts its credentials. It returns nil for nil.
func (o outputInfo) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("output %s: %w", o.name, o.address.RedactError(err))
}

// wrapRowErrors applies wrapError to rowErrors, in place.
func (o outputInfo) wrapRowErrors(rowErrors []output.RowError) []output.RowError {
	for i := range rowErrors {
		rowErrors[i].Err = o.wrapError(rowErrors[i].Err)
	}
	return rowErrors
}

// retryTransient is [output.RetryTransient] with the configured timeout and a logged warning.
func (o outputInfo) retryTransient(ctx context.Context, attempt func() error) error {
	logRetry := func(err error) {
		o.options.Log.Warn("the store is unavailable; retrying", "output", o.name, "error", o.address.RedactError(err))
	}
	return output.RetryTransient(ctx, o.options.RetryTimeout, logRetry, attempt)
}

// Open connects to every store and opens every file. In a job, the caller must commit one Sync before
// the first Write, so that a run that resumes after a crash has a checkpoint to truncate the files to.
func Open(ctx context.Context, options Options) (*Set, error) {
	plan, err := buildPlan(options)
	if err != nil {
		return nil, err
	}
	set := &Set{startTime: plan.checkpoint.StartTime, isStaged: options.Staged, alterations: plan.alterations}
	for _, planned := range plan.outputs {
		opened, err := planned.open(ctx)
		if err != nil {
			return nil, errors.Join(planned.wrapError(err), set.Close(ctx, Failed))
		}
		set.outputs = append(set.outputs, openOutput{planned.outputInfo, opened})
	}
	return set, nil
}

// RecoverPartialFiles publishes the partial files that this worker left in a crawl that other workers
// have since finished. It modifies no other output.
func RecoverPartialFiles(ctx context.Context, options Options, outcome Outcome) error {
	options.Joinable, options.Joined = true, true
	plan, err := buildPlan(options)
	if err != nil {
		return err
	}
	for _, planned := range plan.outputs {
		if planned.file != nil {
			err = errors.Join(err, planned.wrapError(planned.file.recoverWorkFiles(ctx, outcome)))
		}
	}
	return err
}

// Write passes rows to every output that accepts their type, in one transaction for each table. A row
// that one output rejects is still written to the others, and is reported once.
func (s *Set) Write(ctx context.Context, rows []item.Row) ([]output.RowError, error) {
	if s.err != nil || len(rows) == 0 {
		return nil, s.err
	}
	var rejected []output.RowError
	for _, out := range s.outputs {
		var rowErrors []output.RowError
		var err error
		if !s.isStaged || !out.isCumulative() {
			rowErrors, err = out.write(ctx, rows)
		} else if file, ok := out.sink.(*fileSink); ok {
			rowErrors = file.checkRows(rows)
		}
		if err != nil {
			s.err = out.wrapError(err)
			return nil, s.err
		}
		rejected = append(rejected, out.wrapRowErrors(rowErrors)...)
	}
	slices.SortStableFunc(rejected, func(a, b output.RowError) int { return a.Index - b.Index })
	return slices.CompactFunc(rejected, func(a, b output.RowError) bool { return a.Index == b.Index }), nil
}

// Sync flushes the files to disk, and returns the checkpoint to store in the next commit. The previous
// checkpoint must already be committed.
func (s *Set) Sync() ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	next := checkpoint{Version: checkpointVersion, StartTime: s.startTime, Files: map[string]fileState{}}
	for _, out := range s.outputs {
		if file, ok := out.sink.(*fileSink); ok && file.file != nil {
			state, err := file.sync()
			if err != nil {
				s.err = out.wrapError(err)
				return nil, s.err
			}
			next.Files[file.id] = state
		}
	}
	return json.Marshal(next)
}

// Close leaves every file valid, and publishes the files that outcome permits. If the process dies
// during Close, the Close of the resumed set completes the work.
func (s *Set) Close(ctx context.Context, outcome Outcome) error {
	if s.err != nil && outcome != Rejected {
		outcome = Failed
	}
	var errs []error
	for _, out := range s.outputs {
		errs = append(errs, out.wrapError(out.close(ctx, outcome)))
	}
	return errors.Join(errs...)
}

// ScanKeys calls visit with the [item.Row.AppendKey] of fields, for every row of the database tables
// that store itemType. The key is valid only during the call.
func (s *Set) ScanKeys(ctx context.Context, itemType *item.Type, fields []int, visit func(key []byte) error) error {
	isScanned := false
	for _, out := range s.outputs {
		if database, ok := out.sink.(*databaseSink); ok {
			hasColumns, err := database.scanKeys(ctx, itemType, fields, visit)
			if err != nil {
				return out.wrapError(err)
			}
			isScanned = isScanned || hasColumns
		}
	}
	if !isScanned {
		return usage.Errorf("dedupe against the output requires a database table with the dedupe fields of %s",
			itemType.Name)
	}
	return nil
}
