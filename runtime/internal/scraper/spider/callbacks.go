package spider

import (
	"context"
	"net/http"
	"os"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Callbacks is what the engine provides to one unit of work: a response, a start entry or a login.
// An error from ClaimKeys or FlushResult aborts the unit, and is returned as [Result.Err].
type Callbacks interface {
	// AdmitRequest reports whether req passes the scope, depth, URL length and duplicate filters, and
	// counts the reason if it does not. It is called for every link, and must not retain req.
	AdmitRequest(req *request.Request) bool

	// ClaimKeys claims keys in the frontier, under this unit's lease, and reports which are new.
	ClaimKeys(ctx context.Context, keys []frontier.Key) ([]bool, error)

	// DownloadFile writes the body of the response to req into the empty file, which it truncates
	// before a retry, and returns the headers. It is called concurrently, inside RunBlocking.
	DownloadFile(ctx context.Context, req *request.Request, file *os.File) (http.Header, error)

	// RunBlocking calls a function that waits for I/O, and releases the unit's parser slot meanwhile.
	RunBlocking(blocking func())

	// FlushResult receives a partial result of a streamed document or a long loop.
	// It may block, to apply backpressure.
	FlushResult(ctx context.Context, part *Result) error
}

// Input is a unit of work. Only Callbacks is always required.
type Input struct {
	Callbacks Callbacks
	Request   *request.Request // as it was leased
	Response  *Response        // after redirects; may be nil if Failure is set
	Failure   string           // why Request failed; if set, its on_error page runs

	Jar         *cookies.Jar // the request's cookie jar
	Account     jsonv.Value  // the account of the request's session member
	SessionData jsonv.Value  // an object of the values that this member has stored

	// Preview evaluates a start entry without logging or counting field errors; the real run reports them.
	Preview bool

	Seed    []byte // as pushed to a queue
	Task    string // the ID of the task that the start entry runs for
	TaskRow []byte // its row, as JSON

	// IsSessionExpired caches its parse tree here, so that HandleResponse does not parse again.
	cachedTree         *dom.Document
	cachedTreeResponse *Response
}

// Result is the output of a unit of work since its last flush.
type Result struct {
	Rows     []item.Row
	Items    []item.Item // parallel to Rows
	Requests []*request.Request
	Counts   map[Counter]int64

	// IncrementalKeys maps an index in Rows to the keys that `only` steps claimed for that row.
	// They must be released if an output rejects the row.
	IncrementalKeys map[int][]frontier.Key
	// ReleasedKeys lists the claimed keys of items that will not be written.
	ReleasedKeys []frontier.Key
	// Journal has records for [state.JournalLog]. RowJournals has those of each index in Rows, which follow
	// Journal unless an output rejects the row.
	Journal     []byte
	RowJournals map[int][]byte
	changes     map[item.Item][]*change // of the items that are still in the pipeline
	// SessionUpdates lists the values that the page stored in its session, in order.
	SessionUpdates []jsonv.Member

	// HasItems is true if the page emitted an item, whether or not the pipeline kept it. HasOnlyEmptyItems is true
	// if it had items, but all were empty. Only the last result of a unit has them.
	HasItems, HasOnlyEmptyItems bool
	// IsEmptyLastPage is true if `until: known` ended at an announced HTML page with no content, which may be a block
	// page.
	IsEmptyLastPage bool

	// TaskDone and TaskFailureReason are the state that a hook set for the request's task.
	TaskDone          bool
	TaskFailureReason string

	// Err is the reason why the unit failed. No other field but Retry is then set, and the keys that
	// the unit claimed must be released.
	Err error
	// Retry is true if the failed request should be retried.
	Retry bool

	requestSize int // of Requests, in bytes
}
