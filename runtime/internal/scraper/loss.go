package scraper

import (
	"cmp"
	"crypto/rand"

	"github.com/spidergen/spidergen/runtime/internal/committer"
	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/monitor/losses"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// handleSuccess returns the entry of a request that got a response. result is nil if that was skipped.
func (w *requestWorker) handleSuccess(result *spider.Result) *committer.Entry {
	loss := losses.Loss{Counter: w.handledCounter, RedirectTarget: w.findRedirectTarget(result)}
	if result != nil && result.HasOnlyEmptyItems && !w.links.hasRequest {
		loss.Cause, loss.Message = losses.CauseEmptyPage, "no selector of its item matched"
		loss.IsDropped = w.job.Request.ResendCount > 0
		// Neither a retry nor another request that ends here may be taken for a duplicate of this response.
		if !w.isStreaming && !w.releaseClaims() {
			return w.newRequeueEntry()
		}
	} else if result != nil && result.IsEmptyLastPage {
		loss.Cause, loss.IsDropped = losses.CauseEmptyLastPage, true
	}
	isKnown := loss.Cause == "" && (result != nil || loss.RedirectTarget == "")
	if isKnown && w.markKnown() != nil {
		return w.newRequeueEntry()
	}
	entry := w.newFinalEntry(result)
	w.recordOutcome(entry, loss)
	return entry
}

// describeFailure returns the loss of a request that gave no page. skipCounter is empty if the request is given up.
func (w *requestWorker) describeFailure(failure *downloader.Failure, message, skipCounter string) losses.Loss {
	req := w.job.Request
	loss := losses.Loss{Cause: failure.Reason, Message: message, Counter: skipCounter, IsGivenUp: skipCounter == ""}
	if w.download.IsTemporaryRedirect {
		loss.RedirectTarget = w.formatRedirectTarget()
	}
	switch {
	case loss.IsGivenUp:
	case req.ResendCount > 0 && isGone(failure):
		loss.IsDropped = true
	case req.Kind == request.KindComputed && loss.IsNotFound(), !loss.IsNotFound() && loss.RedirectTarget == "":
		return losses.Loss{} // the end of a pagination, or a URL that has moved or is forbidden
	}
	return loss
}

// isGone reports whether the site answered, but no longer has the data.
func isGone(failure *downloader.Failure) bool {
	return failure.IsNotFound() || failure.Reason == losses.CauseNoRows
}

// recordOutcome counts the request of entry, and adds the record of loss unless that is zero or irrelevant.
func (w *requestWorker) recordOutcome(entry *committer.Entry, loss losses.Loss) {
	req := w.job.Request
	if req.IsSelected() {
		entry.Counters[stats.SelectedPrefix+req.Page]++
	}
	if cmp.Or(loss.Cause, loss.RedirectTarget) == "" || !req.IsSelected() && !loss.IsGivenUp {
		return
	}
	req.LossID = rand.Text()
	loss.Request = w.scraper.options.Runner.Secrets.ConcealRequest(req)
	entry.Records = append(entry.Records, loss.EncodeRecord())
}

// clearEarlierLoss undoes what recordOutcome did for a request that is being retried.
func (w *requestWorker) clearEarlierLoss() {
	req := w.job.Request
	if req.LossID == "" {
		return
	}
	if req.IsSelected() {
		w.download.Counts[stats.SelectedPrefix+req.Page]--
	}
	w.records = append(w.records, losses.NewDeletionRecord(req.LossID))
	req.LossID = ""
}

// markKnown makes `until: known` recognize the request's link once the request is committed. The error is
// [lifecycle.ErrStopped].
func (w *requestWorker) markKnown() error {
	if !w.job.Request.MarksKnown {
		return nil
	}
	_, err := w.claimUnderLease([]frontier.Key{spider.NewKnownLinkKey(w.job.Request)})
	return err
}
