package scraper

import (
	"errors"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// requestWorker takes one leased request to its commit.
type requestWorker struct {
	pageRun
	job     scheduler.Job
	records []frontier.Record // to commit with the request

	filter   RequestFilter
	links    linkCounter
	finalURL *frontier.Key // not nil while its lock is held

	handledCounter      string        // the counter that the response was added to
	isStreaming         bool          // parts of the page have been submitted
	streamedRows        *streamedRows // nil until it is needed
	flushedRequestCount int
}

func (s *Scraper) newWorker(job scheduler.Job) *requestWorker {
	job.Request = s.options.Runner.Secrets.RevealRequest(job.Request)
	w := &requestWorker{scraper: s, lease: job.ID, job: job}
	w.download = downloader.Download{
		Requester:   w,
		Reservation: job.Reservation,
		Counts:      stats.Counts{},
		WaitContext: s.options.Lifecycle.DispatchContext(),
	}
	w.input.Callbacks = w
	w.setRequest(job.Request)
	return w
}

// close releases the worker's resources, in the reverse order of their acquisition.
func (w *requestWorker) close() {
	w.unlockFinalURL()
	w.download.ReleaseResponse()
	w.job.Reservation.Close()
}

func (w *requestWorker) processRequest() {
	options, req := &w.scraper.options, w.job.Request
	isRetry := req.FailureKind != ""
	if isRetry {
		w.clearEarlierFailure()
	}
	if options.Runner.WasLost(req) || req.DontFilter && req.PaginationID != 0 {
		w.download.CacheMode = httpclient.RefreshCache // the cache would repeat the earlier response
	}
	if req.Kind == request.KindStart { // it may have been pushed into a job from outside
		w.records = options.Scope.AddRequestHost(w.records, req)
	}
	var entry *committer.Entry
	switch result, err := w.fetchAndScrape(); {
	case err == nil:
		entry = w.handleSuccess(result)
		if (w.isStreaming || isRetry) && entry.Outcome == frontier.Done {
			options.Lifecycle.AbortOnError(w.skipWrittenRows(entry))
		}
	case errors.Is(err, lifecycle.ErrStopped):
		entry = w.newRequeueEntry()
	default:
		entry = w.handleFailure(downloader.ClassifyError(err))
	}
	options.Sessions.MarkUsed(w.download.Session)
	w.submit(entry)
}

// submit passes entry to the committer, with its requests in the form that may be stored.
func (w *requestWorker) submit(entry *committer.Entry) {
	options := &w.scraper.options
	entry.Request = options.Runner.Secrets.ConcealRequest(entry.Request)
	options.Runner.Secrets.ConcealRequests(entry.NewRequests)
	options.Committer.Submit(entry)
}

// fetchAndScrape downloads the request and runs its page, again while the page asks for a retry.
// The result is nil if the response is skipped.
func (w *requestWorker) fetchAndScrape() (*spider.Result, error) {
	options := &w.scraper.options
	if err := w.loadSession(); err != nil {
		return nil, options.Lifecycle.StopOnError(options.Lifecycle.InFlightContext(), err)
	}
	for {
		if err := options.Downloader.Fetch(&w.download); err != nil {
			return nil, err
		}
		if isSkipped, err := w.skipResponse(); isSkipped || err != nil {
			return nil, err
		}
		if !w.scraper.countPageAgainstLimit() {
			return nil, lifecycle.ErrStopped
		}
		result, err := w.runPageOnParser("")
		switch {
		case err == nil:
			w.countHandled(stats.PagesProcessed)
			if options.URLPatterns != nil {
				options.URLPatterns.CountURL(w.download.Response.URL)
			}
			return result, nil
		case errors.Is(err, lifecycle.ErrStopped), w.isStreaming:
			return nil, err
		case !w.releaseClaims():
			return nil, lifecycle.ErrStopped
		case !result.Retry:
			return nil, err
		}
		if err := options.Downloader.WaitForRetry(&w.download, err); err != nil {
			return nil, err
		}
		w.download.CacheMode = httpclient.RefreshCache
	}
}

func (w *requestWorker) loadSession() (err error) {
	options := &w.scraper.options
	w.download.Session, err = options.Sessions.GetState(
		options.Lifecycle.InFlightContext(), w.job.Request, w.job.RecordsChangedAt, w.job.Reservation.YieldGlobalSlot)
	return err
}

// skipResponse counts a response that is not a document, or whose final URL was already handled.
func (w *requestWorker) skipResponse() (isSkipped bool, err error) {
	if w.download.Response.Discarded {
		w.countHandled(string(spider.EventNotDocument))
		return true, nil
	}
	isFirst, err := w.claimFinalURL()
	if err == nil && !isFirst {
		w.countHandled(stats.SkippedPrefix + "duplicate_response")
	}
	return !isFirst, err
}

// countPageAgainstLimit reports whether closespider_pagecount allows one more page.
func (s *Scraper) countPageAgainstLimit() bool {
	limit := int64(s.options.Settings.ClosespiderPagecount)
	if limit == 0 {
		return true
	}
	count := s.pageCount.Add(1)
	if count >= limit {
		s.options.Lifecycle.DrainAtLimit("closespider_pagecount")
	}
	return count <= limit
}

func (w *requestWorker) countHandled(counter string) {
	w.download.Counts[counter]++
	w.handledCounter = counter
	if w.job.Request.Kind == request.KindStart {
		w.download.Counts[stats.StartRequestsHandled]++
	}
}

func (w *requestWorker) runPageOnParser(failureText string) (*spider.Result, error) {
	w.filter, w.links = w.scraper.filter, linkCounter{}
	w.scraper.parserSlots.acquire(w.download.Response)
	defer w.scraper.parserSlots.release(w.download.Response)
	return w.runPage(failureText)
}

// RunBlocking implements [spider.Callbacks]: another page may use the parser slot during operation.
func (w *requestWorker) RunBlocking(operation func()) {
	w.scraper.parserSlots.release(w.download.Response)
	defer w.scraper.parserSlots.acquire(w.download.Response)
	operation()
}

// IsSessionExpired implements [downloader.Requester].
func (w *requestWorker) IsSessionExpired(download *downloader.Download) bool {
	s := w.scraper
	entry := s.findSession(download.Session)
	if entry.Expired == nil {
		return false
	}
	s.parserSlots.acquire(w.download.Response)
	defer s.parserSlots.release(w.download.Response)
	return s.options.Runner.IsSessionExpired(s.options.Lifecycle.InFlightContext(), entry, w.updateInput())
}

// newFinalEntry returns the entry that marks the request as done. result may be nil.
func (w *requestWorker) newFinalEntry(result *spider.Result) *committer.Entry {
	entry := &committer.Entry{Lease: w.lease, Counters: w.download.Counts, Records: w.records}
	if w.isStreaming {
		entry.Part = committer.LastPart
	}
	if result != nil {
		w.addTaskVerdict(entry, result)
		w.links.flushTo(w.download.Counts)
		w.takeResult(entry, result)
	}
	return entry
}

// newRequeueEntry returns the entry for a request that a shutdown cut short.
func (w *requestWorker) newRequeueEntry() *committer.Entry {
	entry := w.newFinalEntry(nil)
	entry.Outcome, entry.Request = frontier.Requeue, w.job.Request
	switch {
	case w.isStreaming && w.isAtItemLimit(): // its parts stay, and the next run skips their rows
		entry.KeepsClaims, entry.ReleasedKeys = true, w.claimedKeys
	case w.isStreaming:
		entry.Part = committer.AbortedPart
	}
	return entry
}

func (w *requestWorker) addTaskVerdict(entry *committer.Entry, result *spider.Result) {
	req, isFailed := w.job.Request, result.TaskFailureReason != ""
	if req.Task == "" || !result.TaskDone && !isFailed {
		return
	}
	if isFailed {
		w.scraper.options.Log.Warn(
			"a hook failed the task", "url", downloader.FormatLogURL(req), "reason", result.TaskFailureReason,
		)
	}
	scheduler.AddTaskVerdict(&entry.Change, req.Task, isFailed)
}
