package browser

import "time"

// missingCaptureIdleTime replaces networkIdleTime while a capture has had no response.
const missingCaptureIdleTime = 2 * time.Second

// pageState is the result of getState in page.js.
type pageState struct {
	IsLoaded             bool
	HasTimers            bool // that are due within networkIdleTime
	HasActionTimers      bool // that the load or the latest action started
	HasShortActionTimers bool // of those, with a delay up to networkIdleTime
	HasMutated           bool // since the latest action
	ElementCount         int
}

// waitUntilIdle waits until the page has loaded and has made no request for networkIdleTime.
func (v *visit) waitUntilIdle() error {
	return v.waitForPage(func(pageState) bool { return false }, networkIdleTime)
}

// waitUntilQuiet waits only for the work that the page is known to have under way. It is for a page that is known to
// have reached the expected state.
func (v *visit) waitUntilQuiet() error {
	return v.waitForPage(func(pageState) bool { return true }, networkIdleTime)
}

// waitUntilComplete waits until the page is idle, or only until it is quiet if a wait or the captured responses show
// that it is ready.
func (v *visit) waitUntilComplete() error {
	idleTime := networkIdleTime
	if v.requests.isCaptureMissing() && !v.isConfirmed {
		idleTime = missingCaptureIdleTime
	}
	return v.waitForPage(func(pageState) bool {
		return v.isConfirmed && !v.requests.isCaptureMissing() || v.requests.hasCapturedSinceAction()
	}, idleTime)
}

// waitForPage waits until the page has been idle for idleTime, or until isReady holds and the page has no request in
// flight and no timer about to fire. It returns an error only if the visit is canceled.
func (v *visit) waitForPage(isReady func(pageState) bool, idleTime time.Duration) error {
	maxWait := maxIdleWait
	if v.timeout.duration > 0 {
		maxWait = min(maxWait, v.timeout.duration/3)
	}
	start, maxElementCount := time.Now(), 0
	for {
		before := v.activity.getState()
		// The call also blocks while a script is running. It fails during a navigation.
		page, _ := callPage[pageState](v.ctx, "getState")
		if !page.IsLoaded || maxElementCount > 0 && page.ElementCount > maxElementCount {
			v.activity.recordChange(!page.IsLoaded)
		}
		maxElementCount = max(maxElementCount, page.ElementCount)

		after, ready := v.activity.getState(), page.IsLoaded && isReady(page)
		// The long timers of the load are mostly trackers', so they count only if nothing else shows readiness.
		awaitsTimers := page.HasShortActionTimers || page.HasActionTimers && (v.hasSentInput() || !ready)
		// A condition must hold on both sides of the call, so that the page's state is not stale.
		isQuiet := before.isDrained && before.revision == after.revision && !page.HasTimers ||
			min(before.novelIdleTime, after.novelIdleTime) >= networkIdleTime && !after.isInterceptionPending
		isIdle := min(before.idleTime, after.idleTime) >= idleTime && !after.isInterceptionPending
		if !awaitsTimers && (ready && isQuiet || isIdle) {
			return nil
		}
		if v.timeout.measureSince(start) > maxWait && !v.requests.isAwaitingData(v.hasWaitMatched) {
			v.activity.abandonRequests()
			v.warnStillLoading(ready, maxWait)
			return nil
		}
		if err := v.activity.waitForChange(v.ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (v *visit) warnStillLoading(isReady bool, duration time.Duration) {
	if !isReady && !v.hasWarned && v.req.Render.Wait == "" {
		v.hasWarned = true
		v.log.Warn("the page is still loading; give `render` a `wait`",
			"url", v.req.URL.WithoutCredentials(), "after", duration)
	}
}

func (v *visit) hasSentInput() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.hasActed
}
