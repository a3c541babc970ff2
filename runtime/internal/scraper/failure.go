package scraper

import (
	"errors"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// handleFailure logs and counts a request that gave no page, and runs its on_error page.
func (w *requestWorker) handleFailure(failure *downloader.Failure) *committer.Entry {
	log, req := w.scraper.options.Log, w.job.Request
	url, message := downloader.FormatLogURL(req), w.scraper.options.Runner.Secrets.Redact(failure.Error())
	skipCounter, isSkipped := failure.FindSkipCounter(req.Kind)
	if req.ResendCount > 0 && isGone(failure) {
		skipCounter, isSkipped = stats.SkippedPrefix+failure.Reason, true
	}
	switch {
	case !isSkipped:
		log.Error("gave up", "url", url, "at", req.At, "tries", req.Attempts+1, "error", message)
	case failure.Reason == downloader.ReasonPrivateAddress:
		log.Warn("skipped", "url", url, "at", req.At, "reason", message)
	default:
		log.Debug("skipped", "url", url, "at", req.At, "reason", message)
	}

	var result *spider.Result
	isEndOfPagination := isSkipped && req.Kind == request.KindComputed
	if req.OnError != "" && !isEndOfPagination && !w.isStreaming {
		var err error
		result, err = w.runPageOnParser(message)
		if errors.Is(err, lifecycle.ErrStopped) {
			req.ResetAttempts()
			return w.newRequeueEntry()
		}
		if err != nil {
			log.Error("the on_error page failed", "url", url, "at", req.At, "error", err)
			result, skipCounter = nil, ""
		}
	}
	if result != nil && req.Kind == request.KindStart && (result.HasItems || w.links.hasRequest) {
		w.download.Counts[stats.StartRequestsHandled]++
	}
	loss := w.describeFailure(failure, message, skipCounter)
	if loss.Cause == "" && w.markKnown() != nil {
		return w.newRequeueEntry()
	}

	entry := w.newFinalEntry(result)
	if result == nil {
		entry.ReleasedKeys = w.claimedKeys
	}
	if isSkipped && !failure.IsNotFound() { // the site may still have a page that the crawl must not fetch
		entry.Journal = w.scraper.options.Runner.KeepItemsOf(entry.Journal, req)
	}
	if loss.IsGivenUp {
		req.FailureKind = failure.Reason
		entry.Outcome, entry.Request, entry.FailureReason = frontier.Fail, req, message
		entry.Counters[stats.FailedPrefix+failure.Reason]++
	} else {
		entry.Counters[skipCounter]++
	}
	w.recordOutcome(entry, loss)
	return entry
}

// clearEarlierFailure undoes the counter and the task state of a failed request that is being retried.
func (w *requestWorker) clearEarlierFailure() {
	options, req := &w.scraper.options, w.job.Request
	w.download.Counts[stats.FailedPrefix+req.FailureKind]--
	req.FailureKind = ""
	w.clearEarlierLoss()
	w.download.CacheMode = httpclient.RefreshCache // the cache may have the response that failed
	records, err := options.Tasks.ReopenTask(options.Lifecycle.Context(), req.Task)
	options.Lifecycle.AbortOnError(err)
	w.records = append(w.records, records...)
}

// releaseClaims frees the keys that a failed page claimed, for its retry or for another request. It
// reports whether the lease is still held.
func (w *requestWorker) releaseClaims() bool {
	defer w.unlockFinalURL()
	keys := w.claimedKeys
	w.claimedKeys = nil
	if w.finalURL != nil {
		keys = append(keys, *w.finalURL)
	}
	if len(keys) == 0 {
		return true
	}
	options := &w.scraper.options
	change := frontier.Change{Lease: w.lease, Outcome: frontier.KeepLease, ReleasedKeys: keys}
	expired, err := options.Frontier.Commit(options.Lifecycle.Context(), []frontier.Change{change})
	return !options.Lifecycle.AbortOnError(err) && len(expired) == 0
}
