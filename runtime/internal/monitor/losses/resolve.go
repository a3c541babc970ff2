package losses

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/wait"
	"github.com/spidergen/spidergen/runtime/weburl"
)

const (
	// minSharedRedirects is the number of requests that must end at one URL for it to be taken for a block page.
	minSharedRedirects = 5

	lockName         = "losses"
	lockPollInterval = 20 * time.Millisecond
)

// Report is the evaluation of a crawl's losses.
type Report struct {
	// Status counts the lost requests of each page that lost too many as failed.
	Status frontier.Status
	// Lost lists every lost request by URL, including the tolerated ones.
	Lost  []Loss
	Pages []stats.PageLosses

	// change adds the requests that have to be given up to the failed requests of the frontier.
	change frontier.Change
}

// Resolve evaluates the losses that f has. With isFinal, which requires that no request is left, it also adds those
// that count as given up to the failed requests, so that they can be retried.
func Resolve(ctx context.Context, f frontier.Frontier, isFinal bool) (*Report, error) {
	report, err := evaluate(ctx, f)
	if err != nil || !isFinal || len(report.change.Failures) == 0 {
		return report, err
	}
	// All workers of a distributed crawl get here, and only one may add the failures.
	for {
		lock, err := f.TryLock(ctx, lockName)
		if err != nil {
			return report, err
		}
		if lock != 0 {
			if report, err = evaluate(ctx, f); err != nil {
				return report, err
			}
			report.change.Lease = lock
			if expired, err := f.Commit(ctx, []frontier.Change{report.change}); len(expired) == 0 {
				return report, err
			}
		}
		if err := wait.Sleep(ctx, lockPollInterval); err != nil {
			return report, err
		}
	}
}

// evaluate returns a report, which is not nil even with an error.
func evaluate(ctx context.Context, f frontier.Frontier) (*Report, error) {
	report := &Report{change: frontier.Change{Counters: map[string]int64{}}}
	// The records come first: if another worker gives requests up in between, Resolve evaluates again.
	lost, listErr := listLosses(ctx, f)
	status, err := f.Status(ctx)
	report.Status, report.Lost = status, lost
	if err := cmp.Or(listErr, err); err != nil {
		return report, err
	}

	lostByPage := map[string][]*Loss{}
	for index := range lost {
		if loss := &lost[index]; loss.Request.IsSelected() && !loss.IsDropped {
			lostByPage[loss.Request.Page] = append(lostByPage[loss.Request.Page], loss)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(lostByPage)) {
		page := summarizePage(name, lostByPage[name], status.Counters[stats.SelectedPrefix+name])
		report.Pages = append(report.Pages, page)
		if page.ComputeExitStatus() != stats.ExitComplete {
			report.giveUp(lostByPage[name])
		}
	}
	report.Status.Failed += int64(len(report.change.Failures))
	stats.Counts(report.Status.Counters).Add(report.change.Counters)
	return report, nil
}

// listLosses decodes the records, and leaves out the redirects whose target few requests share.
func listLosses(ctx context.Context, f frontier.Frontier) ([]Loss, error) {
	records, err := f.ListRecords(ctx, recordPrefix)
	if err != nil {
		return nil, err
	}
	all, countByTarget := make([]Loss, len(records)), map[string]int{}
	for index, record := range records {
		if all[index], err = decodeRecord(record); err != nil {
			return nil, err
		}
		countByTarget[all[index].RedirectTarget]++
	}
	var lost []Loss
	for _, loss := range all {
		isShared := loss.RedirectTarget != "" && countByTarget[loss.RedirectTarget] >= minSharedRedirects
		if isShared && (loss.Cause == "" || loss.Cause == CauseEmptyLastPage) {
			loss.Cause, loss.IsDropped = CauseSharedRedirect, false
			loss.Message = fmt.Sprintf("it is one of %d requests that were redirected to %s",
				countByTarget[loss.RedirectTarget], loss.RedirectTarget)
		}
		if loss.Cause != "" {
			lost = append(lost, loss)
		}
	}
	slices.SortFunc(lost, func(a, b Loss) int { return cmp.Compare(a.Request.URL, b.Request.URL) })
	return lost, nil
}

func summarizePage(name string, lost []*Loss, selectedCount int64) stats.PageLosses {
	countByCause := stats.Counts{}
	for _, loss := range lost {
		countByCause[loss.Cause]++
	}
	example := slices.MaxFunc(lost, func(a, b *Loss) int {
		return cmp.Compare(countByCause[a.Cause], countByCause[b.Cause])
	})
	url, _ := weburl.Parse(example.Request.URL) // it was validated before it was stored
	return stats.PageLosses{
		Page: name, Lost: int64(len(lost)), Selected: max(selectedCount, int64(len(lost))),
		Cause: example.Cause, ExampleURL: url.WithoutCredentials().String(), RedirectTarget: example.RedirectTarget,
	}
}

// giveUp adds to r.change the requests of lost that are not yet among the failed requests.
func (r *Report) giveUp(lost []*Loss) {
	for _, loss := range lost {
		if loss.IsGivenUp {
			continue
		}
		loss.IsGivenUp, loss.Request.FailureKind = true, loss.Cause
		loss.Request.ResetAttempts()
		change := &r.change
		change.Failures = append(change.Failures, frontier.FailedRequest{Request: loss.Request, Reason: loss.Message})
		change.Records = append(change.Records, loss.EncodeRecord())
		change.Counters[loss.Counter]--
		change.Counters[stats.FailedPrefix+loss.Cause]++
	}
}
