// Package browser renders pages in headless Chromium. Only crawlers that use `render` link it.
//
// Chromium has no network access. Every request of a page is intercepted and sent by the crawler's own client,
// so the proxy, the private address check, the size limits and the cache all apply.
//
// A renderer owns the process and its tabs. A tab serves one session, and a visit is one page in a tab.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/settings"
)

// maxVisitsPerTab bounds the memory that a tab's process accumulates.
const maxVisitsPerTab = 100

// Backend links the browser into a crawler.
var Backend httpclient.Browser = func(client *httpclient.Client, options httpclient.Options) httpclient.Renderer {
	return &renderer{
		client:   client,
		settings: options.Settings,
		log:      cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		tabSlots: make(chan struct{}, options.Settings.BrowserTabs),
	}
}

type renderer struct {
	client   *httpclient.Client
	settings *settings.Settings
	log      *slog.Logger
	tabSlots chan struct{} // a semaphore of browser_tabs

	mu       sync.Mutex
	process  *process // nil until the first render
	idleTabs []*tab   // the least recently used is first
}

// Render runs the page in a tab that no other session has used.
func (r *renderer) Render(
	ctx context.Context, req *httpclient.Request, page *httpclient.Response, options httpclient.RenderOptions,
) (*httpclient.Response, error) {
	select {
	case r.tabSlots <- struct{}{}:
		defer func() { <-r.tabSlots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p, err := r.ensureStarted()
	if err != nil {
		return nil, err
	}
	rendered, err := r.renderInTab(ctx, p, req, page, options)
	switch {
	case err == nil:
		return rendered, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case p.ctx.Err() != nil:
		return nil, errors.New("the browser exited while rendering the page")
	}
	return nil, err
}

func (r *renderer) renderInTab(
	ctx context.Context, p *process, req *httpclient.Request, page *httpclient.Response,
	options httpclient.RenderOptions,
) (*httpclient.Response, error) {
	t, err := r.acquireTab(ctx, p, req.Jar)
	if err != nil {
		return nil, fmt.Errorf("opening a tab: %w", err)
	}
	rendered, err := renderPage(ctx, r, t, req, page, options)
	t.visitCount++
	if err != nil || t.visitCount == maxVisitsPerTab || t.hasPopup.Load() {
		t.close()
		return rendered, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idleTabs = append(r.idleTabs, t)
	return rendered, nil
}

// acquireTab returns an idle tab of the session that owns jar, or else opens one.
func (r *renderer) acquireTab(ctx context.Context, p *process, jar *cookies.Jar) (*tab, error) {
	t := r.takeIdleTab(jar)
	if t != nil && t.jar == jar && t.ctx.Err() == nil {
		return t, nil
	}
	if t != nil {
		t.close()
	}
	return openTab(ctx, p, jar)
}

// takeIdleTab returns a tab of jar or, if there is none and all browser_tabs are open, the tab to close.
func (r *renderer) takeIdleTab(jar *cookies.Jar) *tab {
	r.mu.Lock()
	defer r.mu.Unlock()
	index := slices.IndexFunc(r.idleTabs, func(t *tab) bool { return t.jar == jar })
	if index < 0 && len(r.idleTabs)+len(r.tabSlots) <= cap(r.tabSlots) || len(r.idleTabs) == 0 {
		return nil
	}
	index = max(index, 0)
	t := r.idleTabs[index]
	r.idleTabs = slices.Delete(r.idleTabs, index, index+1)
	return t
}

// ensureStarted starts Chromium on the first call and after a crash.
func (r *renderer) ensureStarted() (*process, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil && r.process.ctx.Err() != nil {
		r.log.Warn("the browser exited; restarting it")
		r.stopProcess()
	}
	var err error
	if r.process == nil {
		r.process, err = startBrowser(r.settings.BrowserPath, r.log)
	}
	return r.process, err
}

// Close stops Chromium and deletes its profile.
func (r *renderer) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.process != nil {
		r.stopProcess()
	}
}

// stopProcess requires r.mu.
func (r *renderer) stopProcess() {
	r.process.stop()
	r.process, r.idleTabs = nil, nil
}
