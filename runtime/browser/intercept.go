package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"golang.org/x/net/http/httpguts"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/wait"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// maxRequestsInFlight is the limit for the requests of one page, as in a browser.
const maxRequestsInFlight = 6

// blockedResourceTypes do not affect a page's DOM.
var blockedResourceTypes = []network.ResourceType{
	network.ResourceTypeMedia, network.ResourceTypePing, network.ResourceTypeEventSource,
	network.ResourceTypeManifest, network.ResourceTypePrefetch, network.ResourceTypeCSPViolationReport,
}

// placeholderImage stands in for an image. If it were blocked, the page's error handler could replace its URL.
var placeholderImage = &httpclient.Response{
	Status: http.StatusOK,
	Header: http.Header{"Content-Type": {"image/svg+xml"}, "Access-Control-Allow-Origin": {"*"}},
	Body:   []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16"/>`),
}

// pausedRequest is an intercepted request of a frame.
type pausedRequest struct {
	*cdpfetch.EventRequestPaused
	frame *chromedp.Target
}

// abort fails the request, and shows no error page. The call fails only if the browser has canceled the request.
func (p pausedRequest) abort(ctx context.Context) {
	_, _ = cdp.Call(ctx, p.frame, cdpfetch.FailRequest, cdpfetch.FailRequestParams{
		RequestID: p.RequestID, ErrorReason: network.ErrorReasonAborted,
	})
}

func (p pausedRequest) respond(ctx context.Context, resp *httpclient.Response) error {
	reply := cdpfetch.FulfillRequestParams{
		RequestID: p.RequestID, ResponseCode: int64(resp.Status), ResponsePhrase: "-", Body: resp.Body,
	}
	for name, values := range resp.Header {
		// The body is already decompressed. Chromium ignores an invalid header from a server, but refuses one here.
		if name == "Content-Encoding" || name == "Content-Length" || !httpguts.ValidHeaderFieldName(name) {
			continue
		}
		for _, value := range values {
			if httpguts.ValidHeaderFieldValue(value) {
				reply.ResponseHeaders = append(reply.ResponseHeaders, &cdpfetch.HeaderEntry{Name: name, Value: value})
			}
		}
	}
	_, err := cdp.Call(ctx, p.frame, cdpfetch.FulfillRequest, reply)
	if err != nil {
		p.abort(ctx)
	}
	return err
}

// startRequest answers an intercepted request in a new goroutine. ctx is that of the request's frame.
func (v *visit) startRequest(ctx context.Context, paused pausedRequest, isMainDocument bool) {
	u, err := weburl.Parse(paused.Request.URL)
	isIcon := paused.ResourceType == network.ResourceTypeOther && u.Path() == "/favicon.ico"
	isImage, isFont := paused.ResourceType == network.ResourceTypeImage, paused.ResourceType == network.ResourceTypeFont
	switch {
	case err != nil, isIcon, slices.Contains(blockedResourceTypes, paused.ResourceType),
		isFont && !v.takesScreenshots():
		go paused.abort(ctx)
		return
	case isImage && !v.takesScreenshots():
		go paused.respond(ctx, placeholderImage) //nolint:errcheck // the page does not need it
		return
	}
	req := v.newRequest(paused, u)
	entry := v.requests.begin(paused.EventRequestPaused, req, v.isOwnSite(u), isMainDocument)
	isNovel, endRequest := v.activity.beginRequest(entry.key)
	go func() {
		defer endRequest()
		var resp *httpclient.Response
		if isMainDocument {
			resp = v.fetchMainDocument(paused, req, entry)
		} else {
			resp = v.fetchResource(paused, req, entry, isNovel)
		}
		if resp == nil {
			paused.abort(ctx)
			return
		}
		defer resp.Release()
		// The error also occurs if the page has canceled the request.
		if err := paused.respond(ctx, resp); err != nil && v.ctx.Err() == nil {
			v.log.Debug("the browser did not accept a response", "request", u.WithoutCredentials(), "error", err)
		}
	}()
}

func (v *visit) takesScreenshots() bool {
	return slices.ContainsFunc(v.req.Render.Steps, func(step request.RenderStep) bool {
		return step.Action == request.ActionScreenshot
	})
}

// isOwnSite reports whether u has the page's origin, or is on another host of its site, as an API often is.
func (v *visit) isOwnSite(u weburl.URL) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	page := v.document.URL
	return u.Origin() == page.Origin() || u.Hostname() != page.Hostname() &&
		weburl.RegistrableDomain(u.Hostname()) == weburl.RegistrableDomain(page.Hostname())
}

// fetchMainDocument returns the response to a navigation, or nil to abort it.
func (v *visit) fetchMainDocument(
	paused pausedRequest, req *httpclient.Request, entry *requestEntry,
) *httpclient.Response {
	v.mu.Lock()
	initial, isCrossOrigin := v.initialResponse, req.URL.Origin() != v.document.URL.Origin()
	v.initialResponse = nil
	// Once a step has run, a redirect would run the steps again on the wrong page.
	isRedirect := initial == nil && isCrossOrigin && !v.hasActed && req.Method == http.MethodGet
	if isRedirect {
		v.redirectURL = paused.Request.URL + paused.Request.URLFragment
		v.cancel(errCrossOriginNavigation)
	}
	v.mu.Unlock()
	if initial != nil || isRedirect {
		return initial
	}

	var resp *httpclient.Response
	var err error
	if isCrossOrigin && v.options.Policy != nil {
		err = v.options.Policy.CheckNavigation(req.URL)
	}
	if err == nil {
		resp, err = v.fetchWithRetry(req, entry, true)
	}
	if err != nil {
		v.cancel(fmt.Errorf("navigating to %s: %w", req.URL.WithoutCredentials(), err))
		return nil
	}
	v.finishRequest(entry, resp, nil)
	isDownload := strings.HasPrefix(resp.Header.Get("Content-Disposition"), "attachment")
	if resp.Status != http.StatusNoContent && !isDownload { // these leave the page in place
		v.addOrigin(req.URL.Origin())
		v.mu.Lock()
		defer v.mu.Unlock()
		v.document = cloneWithoutBody(resp)
	}
	return resp
}

// fetchResource returns the response to any other request, or nil to abort it.
func (v *visit) fetchResource(
	paused pausedRequest, req *httpclient.Request, entry *requestEntry, isNovel bool,
) *httpclient.Response {
	resp, err := v.fetchWithRetry(req, entry, isNovel)
	if v.ctx.Err() != nil {
		resp.Release()
		return nil
	}
	v.finishRequest(entry, resp, err)
	if err == nil && paused.ResourceType == network.ResourceTypeDocument {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.privateFrames[paused.FrameID] = resp.Private
		v.hasPublicFrame = v.hasPublicFrame || !resp.Private
	}
	return resp
}

func (v *visit) finishRequest(entry *requestEntry, resp *httpclient.Response, err error) {
	if limitErr := v.requests.end(entry, resp, err); limitErr != nil {
		v.cancel(limitErr)
	}
	if failure := describeFailure(resp, err); failure != nil {
		log := v.log.Debug
		if entry.isEssential() || errors.Is(err, httpclient.ErrPrivateAddress) {
			log = v.log.Warn
		}
		log("a request of a rendered page failed",
			"url", v.req.URL.WithoutCredentials(), "request", entry.key.url, "error", failure)
	}
}

// allowsPrivateAddresses reports whether the frame's requests may reach a private address.
func (v *visit) allowsPrivateAddresses(frameID cdp.FrameID) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if isPrivate, isKnown := v.privateFrames[frameID]; isKnown {
		return isPrivate && v.document.Private
	}
	// A new frame may be the child of a public one.
	return v.document.Private && (frameID == v.tab.mainFrameID || !v.hasPublicFrame)
}

// newRequest converts an intercepted request. It has no jar, because the browser manages the cookies.
func (v *visit) newRequest(paused pausedRequest, u weburl.URL) *httpclient.Request {
	req := &httpclient.Request{
		Method: paused.Request.Method, URL: u, Header: http.Header{},
		Session: v.req.Session, Proxy: v.req.Proxy, Timeout: v.req.Timeout, Cache: v.req.Cache,
		AllowPrivate: v.allowsPrivateAddresses(paused.FrameID),
	}
	for _, entry := range paused.Request.PostDataEntries {
		req.Body = append(req.Body, entry.Bytes...)
	}
	for name, value := range paused.Request.Headers {
		name = http.CanonicalHeaderKey(name)
		isSetByClient := name == "User-Agent" || name == "Accept-Language" || name == "Accept-Encoding" ||
			strings.HasPrefix(name, "Sec-Ch-Ua")
		if !isSetByClient && (name != "Referer" || v.settings.RefererEnabled) {
			req.Header.Set(name, fmt.Sprint(value))
		}
	}
	if u.Origin() != v.req.URL.Origin() {
		return req
	}
	// The page request's credentials and headers, such as a session token, apply to its whole origin.
	req.URL = u.WithCredentialsOf(v.req.URL)
	for name, values := range v.req.Header {
		if name == "Cookie" {
			req.Header.Set(name, cookies.MergeHeaders(req.Header.Get(name), strings.Join(values, "; ")))
		} else if req.Header[name] == nil && !strings.HasPrefix(name, "Content-") {
			req.Header[name] = values
		}
	}
	return req
}

// fetchWithRetry retries the GET requests without which the page may be incomplete.
func (v *visit) fetchWithRetry(
	req *httpclient.Request, entry *requestEntry, isNovel bool,
) (*httpclient.Response, error) {
	policy, s := v.options.Policy, v.settings
	if policy != nil {
		if err := policy.CheckRobots(v.ctx, req); err != nil {
			return nil, forbiddenError{err}
		}
	}
	for retryCount := 0; ; retryCount++ {
		resp, err := v.fetchOnce(req, entry, isNovel)
		isRetryable := httpclient.IsRetryable(err) || err == nil && slices.Contains(s.RetryHTTPCodes, resp.Status)
		canRetry := entry.isOwn && req.Method == http.MethodGet && s.RetryEnabled && retryCount < s.RetryTimes
		if !isRetryable || !canRetry || v.ctx.Err() != nil {
			return resp, err
		}
		resp.Release()
		if err := wait.Sleep(v.ctx, min(s.RetryBackoff<<min(retryCount, 16), s.RetryBackoffMax)); err != nil {
			return nil, err
		}
	}
}

func (v *visit) fetchOnce(req *httpclient.Request, entry *requestEntry, isNovel bool) (*httpclient.Response, error) {
	v.requestSlots <- struct{}{}
	defer func() { <-v.requestSlots }()
	policy := v.options.Policy
	if policy == nil || !entry.obeysDelay {
		return v.client.Do(v.ctx, req)
	}
	if !v.client.IsCached(req) {
		err := policy.WaitForDelay(v.ctx, req.URL.Host(), func(delay time.Duration) {
			if isNovel && entry.isOwn {
				v.timeout.extend(delay)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	resp, err := v.client.Do(v.ctx, req)
	if err == nil {
		policy.ObserveResponse(resp)
	}
	return resp, err
}
