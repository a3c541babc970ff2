package browser

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

// This file decides what the failed requests of a requestLog mean for their page.

// isFailingRepeatedly reports whether the latest data requests are failures of the same request.
func (l *requestLog) isFailingRepeatedly() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	failureCounts := map[requestKey]int{}
	for _, entry := range slices.Backward(l.entries) {
		if entry.isSuccess || !entry.step.isRepeated {
			break
		}
		if entry.mayHaveLostContent() {
			if failureCounts[entry.key]++; failureCounts[entry.key] == maxRepeatedFailures {
				return true
			}
		}
	}
	return false
}

// mayHaveLostContent leaves out a forbidden POST, which is nearly always a tracker's.
func (e *requestEntry) mayHaveLostContent() bool {
	_, isForbidden := errors.AsType[forbiddenError](e.failure)
	return e.isData && e.failure != nil && (e.captures != nil || !isForbidden || e.key.method == http.MethodGet)
}

// checkDataRequests returns an error if the page's data requests to its own site all failed.
func (l *requestLog) checkDataRequests() error {
	return l.checkAnySucceeded("data requests", (*requestEntry).isOwnData)
}

// checkScripts returns an error if the page's scripts all failed to load, so that nothing was rendered.
func (l *requestLog) checkScripts(hasInlineScript bool) error {
	if hasInlineScript || l.count(func(e *requestEntry) bool { return e.isSuccess }) > 0 {
		return nil
	}
	return l.checkAnySucceeded("scripts", func(e *requestEntry) bool { return e.isScript })
}

func (l *requestLog) checkAnySucceeded(label string, isIncluded func(*requestEntry) bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var firstFailed *requestEntry
	for _, entry := range l.entries {
		if isIncluded(entry) && entry.isSuccess {
			return nil
		}
		if isIncluded(entry) && entry.failure != nil {
			firstFailed = cmp.Or(firstFailed, entry)
		}
	}
	if firstFailed == nil {
		return nil
	}
	// The cause is not wrapped, because it is not the outcome of the page's own request.
	return fmt.Errorf("%w: its %s all failed or were forbidden (%s); if it does not need them, give `render` a `wait`",
		httpclient.ErrIncompletePage, label, firstFailed.formatFailure())
}

// reportFailures counts the requests that never succeeded, and adds a gap for each that lost content. It requires l.mu.
func (l *requestLog) reportFailures(rendering *httpclient.Rendering) {
	succeededKeys, succeededPaths, lastSuccessIndex := map[requestKey]bool{}, map[string]bool{}, -1
	for i, entry := range l.entries {
		if entry.isSuccess && entry.isData {
			succeededKeys[entry.key], succeededPaths[entry.getPath()], lastSuccessIndex = true, true, i
		}
	}
	reportedKeys := map[requestKey]bool{}
	for i, entry := range l.entries {
		isResolved := succeededKeys[entry.key] && entry.key.method == http.MethodGet
		if entry.failure == nil || isResolved || reportedKeys[entry.key] {
			continue
		}
		reportedKeys[entry.key] = true
		rendering.FailedRequestCount++
		// A step's failed request lost content if nothing arrived after it, or if it is like those that did arrive.
		isUnconfirmed := entry.step.isRepeated || entry.step.number > l.confirmedStepNumber
		isLost := entry.mayHaveLostContent() && (i > lastSuccessIndex || succeededPaths[entry.getPath()])
		if entry.captures != nil {
			rendering.Gaps = append(rendering.Gaps, httpclient.RenderGap{
				At: entry.captures[0].At, Reason: "a request to capture failed: " + entry.formatFailure(),
			})
		} else if isUnconfirmed && isLost {
			rendering.Gaps = append(rendering.Gaps, httpclient.RenderGap{
				At: entry.step.at, Reason: "a data request of the step failed: " + entry.formatFailure(),
			})
		}
	}
}
