package scheduler

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"os"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// StartRequests yields the start requests that the spec itself generates, and queues none. Each is
// valid until the next. With isPreview, field errors are not logged, and input that can be read only
// once is an error.
func StartRequests(ctx context.Context, runner *spider.Runner, isPreview bool) iter.Seq2[*request.Request, error] {
	return iterateStartEntries(ctx, runner, runner.Spider.Start, isPreview)
}

func iterateStartEntries(
	ctx context.Context, runner *spider.Runner, entries []spider.StartEntry, isPreview bool,
) iter.Seq2[*request.Request, error] {
	return func(yield func(*request.Request, error) bool) {
		entryCtx, stop := context.WithCancel(ctx)
		defer stop()
		isStopped := false
		input := spider.Input{Preview: isPreview, Callbacks: RequestObserver(func(req *request.Request) {
			if entryCtx.Err() == nil && !yield(req, nil) {
				isStopped = true
				stop()
			}
		})}
		for _, entry := range entries {
			if isExternal(&entry) {
				continue
			}
			err := runner.RunStartEntry(entryCtx, &entry, new(input)).Err
			if isStopped {
				return
			}
			if ctx.Err() != nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(nil, runner.Secrets.RedactError(err))
				return
			}
		}
	}
}

// isExternal reports whether the entry's seeds come from a queue or a task table.
func isExternal(entry *spider.StartEntry) bool { return entry.Queue != nil || entry.Tasks != nil }

// runSeed returns the requests of one queued seed or task. It adds their hosts to the scope, and the
// records and counters to change.
func runSeed(
	ctx context.Context, runner *spider.Runner, scope *Scope, entry *spider.StartEntry, input *spider.Input,
	change *frontier.Change,
) ([]*request.Request, *spider.Result) {
	var requests []*request.Request
	input.Callbacks = RequestObserver(func(req *request.Request) {
		requests = append(requests, runner.Secrets.ConcealRequest(new(*req)))
		change.Records = scope.AddRequestHost(change.Records, req)
	})
	result := runner.RunStartEntry(ctx, entry, input)
	AddEventCounts(change.Counters, result)
	change.Counters[stats.StartRequests] += int64(len(requests))
	return requests, result
}

// AddEventCounts adds the events of a result to counts.
func AddEventCounts(counts stats.Counts, result *spider.Result) {
	for counter, count := range result.Counts {
		counts[stats.FormatCounterName(counter.Event, counter.At)] += count
	}
}

// RequestObserver returns callbacks that pass each request to observe, queue none, and refuse items.
func RequestObserver(observe func(*request.Request)) spider.Callbacks {
	return requestObserver{observe: observe}
}

type requestObserver struct {
	itemlessCallbacks
	observe func(*request.Request)
}

func (o requestObserver) AdmitRequest(req *request.Request) bool {
	o.observe(req)
	return false
}

func (requestObserver) FlushResult(ctx context.Context, _ *spider.Result) error { return ctx.Err() }

// itemlessCallbacks is the part of [spider.Callbacks] that only items need.
type itemlessCallbacks struct{}

var errItemInStart = errors.New("`start` cannot emit items")

func (itemlessCallbacks) ClaimKeys(context.Context, []frontier.Key) ([]bool, error) {
	return nil, errItemInStart
}

func (itemlessCallbacks) DownloadFile(context.Context, *request.Request, *os.File) (http.Header, error) {
	return nil, errItemInStart
}

func (itemlessCallbacks) RunBlocking(operation func()) { operation() }
