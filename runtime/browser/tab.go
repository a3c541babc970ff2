package browser

import (
	"context"
	_ "embed"
	"errors"
	"sync/atomic"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	cdpdom "github.com/chromedp/cdproto/dom"
	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
)

//go:embed page.js
var pageScript string

var errCrashed = errors.New("the page crashed its tab")

// tab is a browser context with one page. Between visits it shows a blank page, and holds nothing but cookies.
type tab struct {
	ctx         context.Context // canceled when the tab crashes or closes
	close       func()
	mainFrameID cdp.FrameID
	jar         *cookies.Jar // identifies the session

	cookies    []cookies.Cookie // as last read from the browser
	blankURL   string           // of the blank page that it shows, or empty
	visitCount int

	visit     atomic.Pointer[visit] // nil unless a page is running
	hasWorker atomic.Bool
	hasPopup  atomic.Bool // only closing the browser context closes a popup
}

// openTab creates a tab and intercepts all of its requests. ctx limits only the call.
func openTab(ctx context.Context, p *process, jar *cookies.Jar) (*tab, error) {
	t := &tab{jar: jar}
	tabCtx, closeTab := chromedp.NewContext(p.ctx, chromedp.WithNewBrowserContext(),
		chromedp.WithRuntimeDisabled(), chromedp.WithChildTargets(t.interceptChild))
	tabCtx, cancel := context.WithCancelCause(tabCtx)
	t.ctx, t.close = tabCtx, closeTab
	defer context.AfterFunc(ctx, closeTab)()
	if err := t.configure(cancel); err != nil {
		closeTab()
		return nil, err
	}
	return t, nil
}

func (t *tab) configure(cancel context.CancelCauseFunc) error {
	ctx := t.ctx
	if err := chromedp.Do(ctx); err != nil {
		return err
	}
	page := chromedp.FromContext(ctx).Target
	t.mainFrameID = cdp.FrameID(page.TargetID)
	listenErr := chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *cdpfetch.EventRequestPaused:
			t.dispatchRequest(ctx, page, event)
		case *cdppage.EventJavascriptDialogOpening:
			accept := cdppage.HandleJavaScriptDialogParams{Accept: true}
			go call(ctx, cdppage.HandleJavaScriptDialog, accept) //nolint:errcheck // it fails only if the tab is closed
		case *cdppage.EventWindowOpen:
			t.hasPopup.Store(true)
		case *inspector.EventTargetCrashed:
			cancel(errCrashed)
		default:
			if v := t.visit.Load(); v != nil {
				v.activity.observeEvent(event, t.mainFrameID)
			}
		}
	})
	_, downloadErr := chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior:         cdpbrowser.SetDownloadBehaviorBehaviorDeny,
		BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
	})
	hideToolbar(ctx, page.TargetID)
	return errors.Join(listenErr, downloadErr,
		// chromedp enables these for its own queries, and they slow each page down.
		call(ctx, css.Disable, cdp.Empty{}),
		call(ctx, cdpdom.Disable, cdp.Empty{}),
		call(ctx, cdppage.SetLifecycleEventsEnabled, cdppage.SetLifecycleEventsEnabledParams{}),
		call(ctx, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{}),
		// The events are needed, and not the bodies.
		call(ctx, network.Enable, network.EnableParams{
			MaxTotalBufferSize: new(int64(1)), MaxResourceBufferSize: new(int64(1)),
		}),
		call(ctx, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		call(ctx, cdpfetch.Enable, cdpfetch.EnableParams{}),
		call(ctx, cdppage.AddScriptToEvaluateOnNewDocument,
			cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: pageScript}),
	)
}

// hideToolbar halves the cost of a navigation, since a headless Chromium still draws its toolbar and its tab strip.
// It ignores errors, because rendering works without it.
func hideToolbar(ctx context.Context, id target.ID) {
	window, _ := chromedp.CallBrowser(ctx, cdpbrowser.GetWindowForTarget,
		cdpbrowser.GetWindowForTargetParams{TargetID: id})
	_, _ = chromedp.CallBrowser(ctx, cdpbrowser.SetWindowBounds, cdpbrowser.SetWindowBoundsParams{
		WindowID: window.WindowID, Bounds: &cdpbrowser.Bounds{WindowState: cdpbrowser.WindowStateFullscreen},
	})
}

// interceptChild intercepts the requests of a cross-site frame, which has its own process.
func (t *tab) interceptChild(ctx context.Context, child *chromedp.Target, info *target.Info) error {
	if info.Type != "iframe" { // a dedicated worker's requests are its frame's
		t.hasWorker.Store(true)
		return nil
	}
	events := cdp.Events(ctx, child, cdpfetch.RequestPaused)
	go func() {
		for event, err := range events {
			if err == nil {
				t.dispatchRequest(ctx, child, &event)
			}
		}
	}()
	_, err := cdp.Call(ctx, child, cdpfetch.Enable, cdpfetch.EnableParams{})
	return err
}

// dispatchRequest answers an intercepted request of frame, without blocking.
func (t *tab) dispatchRequest(ctx context.Context, frame *chromedp.Target, event *cdpfetch.EventRequestPaused) {
	paused := pausedRequest{event, frame}
	isMainDocument := event.ResourceType == network.ResourceTypeDocument && event.FrameID == t.mainFrameID
	switch v := t.visit.Load(); {
	case isMainDocument && isBlankURL(event.Request.URL):
		go paused.respond(ctx, blankPage) //nolint:errcheck // the navigation reports a failure
	case v == nil:
		go paused.abort(ctx)
	default:
		v.startRequest(ctx, paused, isMainDocument)
	}
}

// call sends a command whose result is not needed.
func call[P, R any](ctx context.Context, command cdp.Command[P, R], params P) error {
	_, err := chromedp.Call(ctx, command, params)
	return err
}
