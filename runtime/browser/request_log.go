package browser

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/parse/links"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/regex"
)

const (
	maxListedRequests = 100
	// maxRepeatedFailures is how often one request may fail before a repeated step gives up.
	maxRepeatedFailures = 3
	// maxActionDelay is how long after an action a request is taken for its result.
	maxActionDelay = 2 * time.Second
)

// requestKey is equal for requests that repeat each other.
type requestKey struct{ method, url, body string }

// requestEntry is one request of a page.
type requestEntry struct {
	key         requestKey
	id          cdpfetch.RequestID
	contentType string
	captures    []request.Capture // that it matches

	isOwn      bool // it goes to the page's own site, or is captured
	isData     bool // a script made it
	isScript   bool
	obeysDelay bool

	// These are guarded by the mutex of the requestLog.
	step          stepInfo // the latest action before it
	followsAction bool     // it began within maxActionDelay of that
	isDone        bool
	failure       error
	isSuccess     bool
	response      *httpclient.Response // if it is captured
}

// stepInfo is what a request's failure means for the step that caused it.
type stepInfo struct {
	number     int // zero before the first action
	at         string
	isRepeated bool
	startTime  time.Time
}

// isEssential reports whether the page may be incomplete without the response.
func (e *requestEntry) isEssential() bool {
	return e.isOwn && (e.isData || e.isScript) || e.captures != nil
}

func (e *requestEntry) isOwnData() bool { return e.isOwn && e.isData }

func (e *requestEntry) getPath() string {
	path, _, _ := strings.Cut(e.key.url, "?")
	return path
}

func (e *requestEntry) formatFailure() string { return fmt.Sprintf("%s: %v", e.key.url, e.failure) }

// forbiddenError is the error of a request that robots.txt does not allow.
type forbiddenError struct{ error }

func (e forbiddenError) Unwrap() error { return e.error }

// describeFailure returns nil for a success, and for 401 and 404, with which pages probe for a login or a file.
func describeFailure(resp *httpclient.Response, err error) error {
	if err != nil || resp.Status < http.StatusBadRequest ||
		resp.Status == http.StatusUnauthorized || resp.Status == http.StatusNotFound {
		return err
	}
	return fmt.Errorf("HTTP %d", resp.Status)
}

// capturePattern is a compiled [request.Capture].
type capturePattern struct {
	request.Capture
	allow, deny []*regex.Regex
}

// requestLog records the outcomes of a page's requests, and keeps the captured responses.
// It is safe for concurrent use.
type requestLog struct {
	patterns        []capturePattern
	maxCapturedSize int64 // zero for no limit

	mu                  sync.Mutex
	entries             []*requestEntry // the essential ones, in the order in which they began
	listed              []httpclient.DataRequest
	capturedSize        int64
	step                stepInfo
	confirmedStepNumber int // of the latest action after which a wait matched
	isClosed            bool
}

func newRequestLog(captures []request.Capture, maxCapturedSize int64) (*requestLog, error) {
	l := &requestLog{maxCapturedSize: maxCapturedSize}
	for _, capture := range captures {
		allow, allowErr := compilePatterns(capture.Allow)
		deny, denyErr := compilePatterns(capture.Deny)
		if err := cmp.Or(allowErr, denyErr); err != nil {
			return nil, fmt.Errorf("%w: capture: %w", httpclient.ErrInvalidRequest, err)
		}
		l.patterns = append(l.patterns, capturePattern{capture, allow, deny})
	}
	return l, nil
}

func compilePatterns(patterns []string) (compiled []*regex.Regex, err error) {
	for _, pattern := range patterns {
		re, err := regex.Compile(pattern)
		if err != nil {
			return nil, err
		}
		compiled = append(compiled, re)
	}
	return compiled, nil
}

// matchCaptures counts a pattern that exceeds its time limit as not matching.
func (l *requestLog) matchCaptures(url string) (captures []request.Capture) {
	for _, pattern := range l.patterns {
		isAllowed, _ := links.MatchAny(pattern.allow, url)
		isDenied, _ := links.MatchAny(pattern.deny, url)
		if isAllowed && !isDenied {
			captures = append(captures, pattern.Capture)
		}
	}
	return captures
}

func (l *requestLog) begin(
	event *cdpfetch.EventRequestPaused, req *httpclient.Request, isOwnSite, isMainDocument bool,
) *requestEntry {
	isPreflight := req.Method == http.MethodOptions
	entry := &requestEntry{
		key: requestKey{req.Method, event.Request.URL, string(req.Body)}, id: event.RequestID,
		contentType: req.Header.Get("Content-Type"),
		isScript:    event.ResourceType == network.ResourceTypeScript,
		isData: !isPreflight &&
			(event.ResourceType == network.ResourceTypeXHR || event.ResourceType == network.ResourceTypeFetch),
	}
	if !isPreflight && !isMainDocument {
		entry.captures = l.matchCaptures(event.Request.URL)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry.captures == nil && event.RedirectedRequestID != "" {
		isRedirected := func(e *requestEntry) bool { return e.id == event.RedirectedRequestID }
		if i := slices.IndexFunc(l.entries, isRedirected); i >= 0 {
			entry.captures = l.entries[i].captures
		}
	}
	entry.isOwn = isOwnSite || entry.captures != nil
	entry.isData = entry.isData || entry.captures != nil
	entry.obeysDelay = entry.isData || isMainDocument
	entry.step, entry.followsAction = l.step, time.Since(l.step.startTime) < maxActionDelay
	if entry.isEssential() {
		l.entries = append(l.entries, entry)
	}
	return entry
}

// end records the outcome of a request. It returns an error if the captured responses exceed their limit.
func (l *requestLog) end(entry *requestEntry, resp *httpclient.Response, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isClosed {
		return nil
	}
	entry.isDone, entry.failure = true, describeFailure(resp, err)
	entry.isSuccess = err == nil && resp.Status/100 == 2
	if !entry.isSuccess {
		return nil
	}
	if entry.isData && len(l.listed) < maxListedRequests && isJSON(resp) {
		l.listed = append(l.listed, entry.toDataRequest(resp))
	}
	isRepeat := func(e *requestEntry) bool {
		return e.response != nil && e.key == entry.key && bytes.Equal(e.response.Body, resp.Body)
	}
	if entry.captures == nil || len(resp.Body) == 0 || slices.ContainsFunc(l.entries, isRepeat) {
		return nil
	}
	l.capturedSize += resp.Size
	if l.maxCapturedSize > 0 && l.capturedSize > l.maxCapturedSize {
		return fmt.Errorf("%w: the captured responses have over %d bytes (see download_maxsize)",
			httpclient.ErrTooLarge, l.maxCapturedSize)
	}
	entry.response = new(cloneWithoutBody(resp))
	entry.response.Body, entry.response.Size = bytes.Clone(resp.Body), resp.Size
	return nil
}

func isJSON(resp *httpclient.Response) bool {
	return strings.Contains(resp.Header.Get("Content-Type"), "json") ||
		bytes.IndexAny(resp.Body, "{[") == 0 && json.Valid(resp.Body)
}

func (e *requestEntry) toDataRequest(resp *httpclient.Response) httpclient.DataRequest {
	return httpclient.DataRequest{
		Method: e.key.method, URL: e.key.url, Body: e.key.body, ContentType: e.contentType,
		Status: resp.Status, Size: resp.Size,
	}
}

// beginAction attributes the following requests to a step.
func (l *requestLog) beginAction(at string, isRepeated bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.step = stepInfo{l.step.number + 1, at, isRepeated, time.Now()}
}

// confirmActions records that a wait has matched, so the actions so far had their effect.
func (l *requestLog) confirmActions() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.confirmedStepNumber = l.step.number
}

// count calls matches with l.mu held.
func (l *requestLog) count(matches func(*requestEntry) bool) (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range l.entries {
		if matches(entry) {
			count++
		}
	}
	return count
}

// isCaptureMissing reports whether a capture has had no response.
func (l *requestLog) isCaptureMissing() bool {
	return slices.ContainsFunc(l.patterns, func(pattern capturePattern) bool {
		return l.count(func(e *requestEntry) bool { return e.isDone && e.isCapturedBy(pattern.Capture) }) == 0
	})
}

func (e *requestEntry) isCapturedBy(capture request.Capture) bool {
	return slices.ContainsFunc(e.captures, func(c request.Capture) bool {
		return c.At == capture.At && c.Page == capture.Page
	})
}

// hasCapturedSinceAction reports whether each capture has had a response, and one came after the latest action.
func (l *requestLog) hasCapturedSinceAction() bool {
	isRecent := func(e *requestEntry) bool { return e.captures != nil && e.isSuccess && e.step.number == l.step.number }
	return !l.isCaptureMissing() && l.count(isRecent) > 0
}

// isAwaitingData reports whether a request is in flight without which the page is likely to be incomplete: a captured
// one or, unless a wait has matched, one that an action caused, or any while no data request has succeeded.
func (l *requestLog) isAwaitingData(hasWaitMatched bool) bool {
	isFirstNeeded := !hasWaitMatched && l.count(func(e *requestEntry) bool { return e.isOwnData() && e.isSuccess }) == 0
	return l.count(func(e *requestEntry) bool {
		isActionResult := e.followsAction && e.step.number > l.confirmedStepNumber
		return !e.isDone && (e.captures != nil || isFirstNeeded && e.isEssential() || isActionResult && e.isOwnData())
	}) > 0
}

// close makes the log ignore the outcomes of the requests that the end of the page cancels.
func (l *requestLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isClosed = true
}

// closeInto closes the log, and adds the captured responses and the failures to rendering.
func (l *requestLog) closeInto(rendering *httpclient.Rendering) {
	l.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	rendering.DataRequests = l.listed
	for _, pattern := range l.patterns {
		rendering.MatchesByPosition[pattern.At] = false
	}
	for _, entry := range l.entries {
		for _, capture := range entry.captures {
			if entry.response != nil {
				rendering.MatchesByPosition[capture.At] = true
				rendering.Captured = append(rendering.Captured, httpclient.CapturedResponse{
					Capture: capture, Request: entry.toDataRequest(entry.response), Response: entry.response,
				})
			}
		}
	}
	l.reportFailures(rendering)
}
