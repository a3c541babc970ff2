package browser

import (
	"context"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
)

const (
	networkIdleTime = 500 * time.Millisecond // a page is idle after this long without a request
	maxIdleWait     = 15 * time.Second       // some pages never become idle
	pollInterval    = 50 * time.Millisecond

	// navigationID stands for a navigation that the page has asked for, among the IDs of requests.
	navigationID network.RequestID = "navigation"
)

// requestGauge measures how long a set of requests has been empty.
type requestGauge struct {
	inFlightCount int
	lastChange    time.Time
}

func (g *requestGauge) add(count int) {
	g.inFlightCount += count
	g.lastChange = time.Now()
}

func (g *requestGauge) measureIdleTime() time.Duration {
	if g.inFlightCount > 0 {
		return 0
	}
	return time.Since(g.lastChange)
}

// activity tracks the requests of a page. It is safe for concurrent use.
type activity struct {
	drained chan struct{} // signals that the page may have finished its requests

	mu  sync.Mutex
	all requestGauge
	// novel leaves out the requests that repeat one since the latest action, as a page that polls makes them.
	novel    requestGauge
	seenKeys map[requestKey]bool
	// unfinished holds the requests that the page's own process has announced and not yet completed. Unlike
	// intercepted requests, these events are in order with the results of scripts.
	unfinished       map[network.RequestID]bool
	lastAnnouncement time.Time
	generation       int // the number of calls of abandonRequests
	revision         int
}

// activityState is a reading of an activity.
type activityState struct {
	idleTime, novelIdleTime time.Duration
	isDrained               bool // no request is in flight
	// isInterceptionPending is true if the page has just announced a request, which may be about to be intercepted.
	isInterceptionPending bool
	revision              int // changes with each request's start and end
}

func newActivity() *activity {
	a := &activity{drained: make(chan struct{}, 1), unfinished: map[network.RequestID]bool{}}
	a.reset()
	return a
}

// reset restarts the idle times, for a new action.
func (a *activity) reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.all.add(0)
	a.novel.add(0)
	a.seenKeys = map[requestKey]bool{}
}

// recordChange restarts the idle time, for a page that is changing with no request.
func (a *activity) recordChange(isNovel bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.addRequests(0, isNovel)
}

// beginRequest records an intercepted request, until end is called.
func (a *activity) beginRequest(key requestKey) (isNovel bool, end func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	isNovel, generation := !a.seenKeys[key], a.generation
	a.seenKeys[key] = true
	a.addRequests(+1, isNovel)
	return isNovel, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if generation == a.generation {
			a.addRequests(-1, isNovel)
			a.signalIfDrained()
		}
	}
}

// abandonRequests stops counting the requests in flight, so that a long poll delays a page only once.
func (a *activity) abandonRequests() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.generation++
	a.all.inFlightCount, a.novel.inFlightCount = 0, 0
	clear(a.unfinished)
}

// addRequests requires a.mu.
func (a *activity) addRequests(count int, isNovel bool) {
	a.revision++
	a.all.add(count)
	if isNovel {
		a.novel.add(count)
	}
}

func (a *activity) observeEvent(event any, mainFrameID cdp.FrameID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		a.unfinished[event.RequestID], a.lastAnnouncement = true, time.Now()
	case *network.EventLoadingFinished:
		delete(a.unfinished, event.RequestID)
	case *network.EventLoadingFailed:
		delete(a.unfinished, event.RequestID)
	case *cdppage.EventFrameRequestedNavigation:
		if event.FrameID == mainFrameID && event.Disposition == cdppage.ClientNavigationDispositionCurrentTab {
			a.unfinished[navigationID], a.lastAnnouncement = true, time.Now()
		}
	case *cdppage.EventNavigatedWithinDocument, *cdppage.EventFrameStoppedLoading:
		delete(a.unfinished, navigationID)
	case *cdppage.EventFrameNavigated:
		if event.Frame.ID == mainFrameID { // the requests of the previous document never complete
			clear(a.unfinished)
		}
	default:
		return
	}
	a.revision++
	a.signalIfDrained()
}

// signalIfDrained requires a.mu.
func (a *activity) signalIfDrained() {
	if a.isDrained() {
		select {
		case a.drained <- struct{}{}:
		default:
		}
	}
}

// isDrained requires a.mu.
func (a *activity) isDrained() bool { return a.all.inFlightCount+len(a.unfinished) == 0 }

func (a *activity) getState() activityState {
	a.mu.Lock()
	defer a.mu.Unlock()
	return activityState{
		idleTime: a.all.measureIdleTime(), novelIdleTime: a.novel.measureIdleTime(),
		isDrained: a.isDrained(), revision: a.revision,
		isInterceptionPending: len(a.unfinished) > 0 && a.lastAnnouncement.After(a.all.lastChange) &&
			time.Since(a.lastAnnouncement) < networkIdleTime,
	}
}

// waitForChange returns when the page's requests have ended, or after timeout.
func (a *activity) waitForChange(ctx context.Context, timeout time.Duration) error {
	select {
	case <-ctx.Done():
	case <-a.drained:
	case <-time.After(timeout):
	}
	return context.Cause(ctx)
}
