package downloader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
)

const (
	// localStorageName is the name under which a session keeps its localStorage, by origin and key.
	localStorageName = "localStorage"
	// maxKeptFailures limits the screenshots of failed pages that one run writes.
	maxKeptFailures = 100
)

// renderState is what the render stage shares among downloads.
type renderState struct {
	localStorageMu   sync.Mutex // held to update a session's localStorage
	keptFailureCount atomic.Int64
}

// renderPage is the stage that runs a page in the browser, if its request asks for that.
func (d *Downloader) renderPage(
	ctx context.Context, download *Download, req *httpclient.Request, next handler,
) (*httpclient.Response, error) {
	if req.Render == nil {
		return next(ctx, download, req)
	}
	policy := &renderPolicy{downloader: d, download: download, request: *download.Request}
	defer policy.close()
	options := httpclient.RenderOptions{
		Policy:           policy,
		KeepsDiagnostics: d.settings.BrowserFailureDir != "" && d.render.keptFailureCount.Load() < maxKeptFailures,
	}
	if !download.Request.IsLogin { // a login may pass through an identity provider
		options.SecretOrigin = download.Request.Origin
	}
	// Without a session, each page starts empty, so that its result does not depend on the order of the crawl.
	keepsStorage := download.Session != nil && download.Session.ID != ""
	if keepsStorage {
		options.LocalStorage = readLocalStorage(download.Session)
	}

	filled := *req
	filled.Render = d.fillStepSecrets(req.Render)
	response, err := d.client.Render(ctx, &filled, options, bindDownload(next, download))
	if renderErr, ok := errors.AsType[*httpclient.RenderError](err); ok {
		return nil, d.saveDiagnostics(download, renderErr)
	}
	if errors.Is(err, httpclient.ErrNoBrowser) {
		d.lifecycle.Abort(err)
	}
	if err == nil && response.Rendering != nil && keepsStorage {
		d.updateLocalStorage(download.Session, options.LocalStorage, response.Rendering.LocalStorage)
	}
	return response, err
}

func (d *Downloader) fillStepSecrets(render *request.Render) *request.Render {
	filled := new(*render)
	filled.Steps = slices.Clone(render.Steps)
	for i, step := range render.Steps {
		filled.Steps[i].Value = d.secrets.Fill(step.Value)
		filled.Steps[i].HasSecret = d.secrets.HasPlaceholder(step.Value)
	}
	return filled
}

// saveDiagnostics writes the screenshot and the console errors of a failed page, and returns its error with their
// path. Each attempt replaces the files of the one before.
func (d *Downloader) saveDiagnostics(download *Download, renderErr *httpclient.RenderError) error {
	directory, fingerprint := d.settings.BrowserFailureDir, download.Request.Fingerprint()
	basePath := filepath.Join(directory, fmt.Sprintf("%x", fingerprint[:8]))
	lines := slices.Concat([]string{FormatLogURL(download.Request), renderErr.Error(), ""}, renderErr.ConsoleErrors)
	text := d.secrets.Redact(strings.Join(lines, "\n") + "\n")
	paths := basePath + ".txt"
	err := filestore.Save(directory, basePath+".txt", strings.NewReader(text))
	if err == nil && renderErr.PNG != nil {
		paths = basePath + ".png and .txt"
		err = filestore.Save(directory, basePath+".png", bytes.NewReader(renderErr.PNG))
	}
	if err != nil {
		d.log.Warn("cannot write to browser_failure_dir", "error", err)
		return renderErr.Err
	}
	if download.Request.Attempts == 0 {
		d.render.keptFailureCount.Add(1)
	}
	if len(renderErr.ConsoleErrors) > 0 {
		firstLine, _, _ := strings.Cut(renderErr.ConsoleErrors[0], "\n")
		return fmt.Errorf("%w; see %s; first console error: %s", renderErr.Err, paths, firstLine)
	}
	return fmt.Errorf("%w; see %s", renderErr.Err, paths)
}

func readLocalStorage(state *session.State) httpclient.LocalStorage {
	storage := httpclient.LocalStorage{}
	for origin, entries := range state.Kept().Get(localStorageName).All() {
		storage[origin] = map[string]string{}
		for key, value := range entries.All() {
			if text := value.Text(); text != nil {
				storage[origin][key] = *text
			}
		}
	}
	return storage
}

// updateLocalStorage applies only the changes from initial to final, because concurrent pages may have made others.
func (d *Downloader) updateLocalStorage(state *session.State, initial, final httpclient.LocalStorage) {
	d.render.localStorageMu.Lock()
	defer d.render.localStorageMu.Unlock()
	storage, isChanged := readLocalStorage(state), false
	for origin, entries := range final {
		if maps.Equal(entries, initial[origin]) {
			continue
		}
		isChanged = true
		merged := map[string]string{}
		for key, value := range storage[origin] {
			_, wasPresent := initial[origin][key]
			if _, isPresent := entries[key]; isPresent || !wasPresent {
				merged[key] = value
			}
		}
		for key, value := range entries {
			if old, wasPresent := initial[origin][key]; !wasPresent || old != value {
				merged[key] = value
			}
		}
		storage[origin] = merged
	}
	if isChanged {
		value := toSortedObject(storage, func(entries map[string]string) jsonv.Value {
			return toSortedObject(entries, jsonv.String)
		})
		state.Keep([]jsonv.Member{{Name: localStorageName, Value: value}})
	}
}

func toSortedObject[V any](values map[string]V, convert func(V) jsonv.Value) jsonv.Value {
	var members []jsonv.Member
	for _, name := range slices.Sorted(maps.Keys(values)) {
		members = append(members, jsonv.Member{Name: name, Value: convert(values[name])})
	}
	return jsonv.Object(members...)
}

// renderPolicy implements [httpclient.RenderPolicy] for one rendered page. A call may outlast the page.
type renderPolicy struct {
	downloader *Downloader
	request    request.Request // a copy of the page's

	mu       sync.Mutex
	download *Download // nil once the page has ended
}

func (p *renderPolicy) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.download = nil
}

// CheckRobots loads a missing robots.txt with no host slot, and under a lock of its own: the page holds a slot, for
// which an ordinary download of that file may be waiting.
func (p *renderPolicy) CheckRobots(ctx context.Context, req *httpclient.Request) error {
	d, origin := p.downloader, req.URL.Origin()
	if !d.settings.RobotstxtObey {
		return nil
	}
	file, isFresh := d.robots.get(origin)
	if !isFresh {
		lockName := "render " + origin
		if err := d.robots.loadLocks.Lock(ctx, lockName); err != nil {
			return err
		}
		defer d.robots.loadLocks.Unlock(lockName)
		if file, isFresh = d.robots.get(origin); !isFresh {
			parent := &Download{Request: &p.request, Counts: stats.Counts{}, WaitContext: ctx}
			parent.Policy.takesNoHostSlot = true
			file = d.loadRobotsFile(parent, req)
			d.robots.set(origin, file)
		}
	}
	return file.checkRequest(req)
}

func (p *renderPolicy) CheckNavigation(url weburl.URL) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.download == nil {
		return context.Canceled
	}
	return p.download.Requester.CheckRedirectHost(p.download, url.Hostname())
}

func (p *renderPolicy) WaitForDelay(ctx context.Context, host string, onWait func(time.Duration)) error {
	return p.downloader.limiter.WaitForDelay(ctx, host, onWait)
}

func (p *renderPolicy) ObserveResponse(response *httpclient.Response) {
	p.downloader.pauseHostIfAsked(&Download{Request: &p.request}, response.URL.Host(), response)
}
