package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func newClient(t *testing.T, s *settings.Settings) (*httpclient.Client, *renderer) {
	t.Helper()
	if s.BrowserPath == "" {
		s.BrowserPath = servers.FindProgram(t, "chromium")
	}
	s.HTTPProxyEnabled = false
	var r *renderer
	captureRenderer := func(c *httpclient.Client, o httpclient.Options) httpclient.Renderer {
		r = Backend(c, o).(*renderer)
		return r
	}
	client, err := httpclient.New(t.Context(), httpclient.Options{Settings: s, Browser: captureRenderer})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client, r
}

func startServer(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// buildPage returns HTML whose script can call show(text) and load(url).
func buildPage(script string) string {
	return `<!DOCTYPE html><body><noscript>no scripts</noscript><script>
	const show = text => document.body.appendChild(Object.assign(document.createElement('p'), {textContent: text}));
	const load = (url, init) => fetch(url, init).then(r => r.text()).then(show, () => show('blocked'));
	` + script + `</script>`
}

func newRenderRequest(url string, render httpclient.Render) *httpclient.Request {
	return &httpclient.Request{URL: weburl.MustParse(url), AllowPrivate: true, Render: &render}
}

func TestRender(t *testing.T) {
	client, _ := newClient(t, settings.Default())
	var unexpectedRequests atomic.Int32
	other := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if r.URL.Path != "/api" {
			unexpectedRequests.Add(1)
		}
		_, _ = fmt.Fprintf(w, "token=%s.", r.Header.Get("X-Token"))
	})
	const infiniteScroll = `let n = 0; const more = () => { show('row ' + ++n).style.height = '3000px' }; more();
		onscroll = () => { if (n < 3 && scrollY + innerHeight > document.body.scrollHeight - 50) more() }`
	tests := []struct {
		name, script     string
		render           httpclient.Render
		expected, absent string
		status           int
	}{
		{name: "script", script: `alert('hi'); show('caf\u00e9')`, expected: "<p>café</p>", absent: "no scripts"},
		{name: "same-origin requests get explicit headers", script: `load('/echo', {method: 'POST', body: 'q=1'})`,
			expected: "<p>POST q=1 t spidergen</p>"},
		{name: "cross-origin requests do not", script: `load('` + other + `/api')`, expected: "<p>token=.</p>"},
		{name: "a request is retried", script: `load('/flaky')`, expected: "<p>second try</p>"},
		{name: "wait", script: `setTimeout(() => show('late').id = 'late', 1500)`,
			render: httpclient.Render{Wait: "#late"}, expected: `<p id="late">`},
		{name: "pause", script: `setTimeout(() => show('late'), 1000)`,
			render: httpclient.Render{Wait: "2s"}, expected: `<p>late</p>`},
		{name: "click", script: `show('more').onclick = () => load('/echo')`,
			render: httpclient.Render{Click: []string{"p"}}, expected: "<p>GET  t spidergen</p>"},
		{name: "scroll to the end", script: infiniteScroll, render: httpclient.Render{Scroll: 50}, expected: ">row 3<"},
		{name: "scroll once", script: infiniteScroll,
			render: httpclient.Render{Scroll: 1}, expected: ">row 2<", absent: ">row 3<"},
		{name: "the status is the last page's", script: `location = '/gone'`, expected: "gone", status: 404},
		{name: "cross-origin navigation is a redirect", script: `location = '` + other + `/away'`, status: 303},
		{name: "an image's error handler does not run",
			script:   `document.write('<img src="/photo.png" onerror="this.src = \'none.png\'">')`,
			expected: `<img src="/photo.png"`},
		{name: "a worker's requests are intercepted",
			script: `new Worker(URL.createObjectURL(new Blob(
				["fetch('" + origin + "/echo').then(r => r.text()).then(postMessage)"],
			))).onmessage = e => show(e.data).id = 'w'`,
			render: httpclient.Render{Wait: "#w"}, expected: ">GET  t spidergen<"},
		{name: "a popup is blocked",
			script: `show('open').onclick = () => { open('` + other + `/popup'); show('opened') }`,
			render: httpclient.Render{Click: []string{"p"}}, expected: ">opened<"},
		{name: "WebSockets are blocked",
			script: `new WebSocket('ws` + other[4:] + `/ws').onerror = () => show('closed').id = 'ws'`,
			render: httpclient.Render{Wait: "#ws"}, expected: ">closed<"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var hasFailed atomic.Bool
			req := newRenderRequest(startServer(t, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				switch {
				case r.URL.Path == "/":
					_, _ = io.WriteString(w, buildPage(test.script))
				case r.URL.Path == "/echo":
					_, _ = fmt.Fprint(w, r.Method, " ", string(body), " ", r.Header.Get("X-Token"), " ", r.UserAgent())
				case r.URL.Path != "/flaky":
					http.Error(w, "gone", http.StatusNotFound)
				case hasFailed.Swap(true):
					_, _ = io.WriteString(w, "second try")
				default:
					w.WriteHeader(http.StatusServiceUnavailable)
				}
			}), test.render)
			req.Header = http.Header{"X-Token": {"t"}}
			resp, err := client.Do(t.Context(), req)
			if err != nil {
				t.Fatal(err)
			}
			html := string(resp.Body)
			if resp.Status != max(test.status, 200) || !strings.Contains(html, test.expected) ||
				test.absent != "" && strings.Contains(html, test.absent) {
				t.Errorf("status %d: %s", resp.Status, html)
			}
			if unexpectedRequests.Load() > 0 {
				t.Error("the other origin was reached")
			}
		})
	}
}

func TestCookiesProxyAndPrivateAddressCheck(t *testing.T) {
	s := settings.Default()
	s.BrowserPath = servers.FindProgram(t, "chromium")
	var reached atomic.Bool
	proxy := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Host != "shop.test":
			reached.Store(true)
		case r.URL.Path == "/":
			w.Header().Add("Set-Cookie", "page=2")
			_, _ = io.WriteString(w, buildPage(`show(document.cookie); document.cookie = 'js=3';
				document.cookie = 'old=; max-age=0'; load('/api'); load('http://intranet.test/')`))
		default:
			w.Header().Add("Set-Cookie", "api=4")
			_, _ = io.WriteString(w, "sent "+r.Header.Get("Cookie"))
		}
	})
	client, err := httpclient.New(t.Context(), httpclient.Options{
		Settings: s, Browser: Backend,
		Resolve: resolveTestHost,
		Dial: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", strings.TrimPrefix(proxy, "http://"))
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	req := newRenderRequest("http://shop.test/", httpclient.Render{})
	req.Proxy, req.Jar = "proxy.test:3128", cookies.New()
	err = errors.Join(req.Jar.SetFromHeader(req.URL, "sid=1; HttpOnly"), req.Jar.SetFromHeader(req.URL, "old=0"))
	if err != nil {
		t.Fatal(err)
	}
	resp, err := client.Do(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{"<p>old=0; page=2</p>", "<p>sent sid=1; page=2; js=3</p>", "<p>blocked</p>"} {
		if !strings.Contains(string(resp.Body), expected) {
			t.Errorf("expected %s in %s", expected, resp.Body)
		}
	}
	actual := req.Jar.Header(req.URL)
	if actual != "sid=1; page=2; js=3; api=4" && actual != "sid=1; page=2; api=4; js=3" {
		t.Errorf("unexpected cookies in the jar: %s", actual)
	}
	if reached.Load() {
		t.Error("a public page reached a private address")
	}
}

func TestTabsTimeoutCrashAndClose(t *testing.T) {
	s := settings.Default()
	s.BrowserTabs = 1
	client, r := newClient(t, s)
	// The first page holds the only tab until the second has been downloaded and is waiting for it.
	var pageCount, openCount, overlapCount atomic.Int32
	secondDownloaded := make(chan struct{})
	site := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, buildPage(`load('/open').then(() => load('/close'))`))
			if pageCount.Add(1) == 2 {
				close(secondDownloaded)
			}
		case "/open":
			overlapCount.Add(openCount.Add(1) - 1)
			<-secondDownloaded
		default:
			openCount.Add(-1)
			_, _ = io.WriteString(w, "done")
		}
	})
	render := func() {
		resp, err := client.Do(t.Context(), newRenderRequest(site, httpclient.Render{}))
		if err != nil || !strings.Contains(string(resp.Body), "<p>done") {
			t.Errorf("got %v, %v", resp, err)
		}
	}
	var renders sync.WaitGroup
	renders.Go(render)
	renders.Go(render)
	renders.Wait()
	if overlapCount.Load() > 0 || len(r.idleTabs) != 1 || r.idleTabs[0].visitCount != 2 {
		t.Errorf("%d overlaps and %d tabs, expected one tab for both", overlapCount.Load(), len(r.idleTabs))
	}

	unsatisfiable := newRenderRequest(site, httpclient.Render{Wait: "#never"})
	unsatisfiable.Timeout = 2 * time.Second
	_, err := client.Do(t.Context(), unsatisfiable)
	if !errors.Is(err, httpclient.ErrTimeout) || !httpclient.IsRetryable(err) {
		t.Errorf("waiting for a missing element: got %v, expected ErrTimeout", err)
	}

	if err := chromedp.FromContext(r.process.ctx).Browser.Process().Kill(); err != nil {
		t.Fatal(err)
	}
	<-r.process.ctx.Done()
	render()

	process := chromedp.FromContext(r.process.ctx).Browser.Process()
	client.Close()
	if err := process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("the browser outlived its client: %v", err)
	}
}

func TestMissingBrowser(t *testing.T) {
	s := settings.Default()
	s.BrowserPath = t.TempDir() + "/chromium"
	client, _ := newClient(t, s)
	site := startServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, buildPage("")) })
	_, err := client.Do(t.Context(), newRenderRequest(site, httpclient.Render{}))
	if !errors.Is(err, httpclient.ErrNoBrowser) || httpclient.IsRetryable(err) ||
		!strings.Contains(err.Error(), "set browser_path") {
		t.Errorf("got %v", err)
	}
}

func TestFirstBrowserThatStartsIsUsed(t *testing.T) {
	servers.FindProgram(t, "chromium")
	directory := t.TempDir()
	script := "#!/bin/sh\necho 'No usable sandbox!' >&2\nexit 1\n"
	if err := os.WriteFile(filepath.Join(directory, executableNames[0]), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", directory+string(os.PathListSeparator)+os.Getenv("PATH"))
	p, err := startBrowser("", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	p.stop()
}

func TestInvalidResponseHeaderIsLeftOut(t *testing.T) {
	client, _ := newClient(t, settings.Default())
	site := startServer(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		const head = "HTTP/1.0 200 OK\r\nX Shop: a\r\nContent-Type: text/html\r\n\r\n"
		_, _ = io.WriteString(conn, head+buildPage("show('ran')"))
		_ = conn.Close()
	})
	resp, err := client.Do(t.Context(), newRenderRequest(site, httpclient.Render{Wait: "p"}))
	if err != nil || !strings.Contains(string(resp.Body), "<p>ran</p>") {
		t.Errorf("got %v, %v", resp, err)
	}
}

func TestFramesWorkersAndEvalPassTheAddressGuard(t *testing.T) {
	s := settings.Default()
	s.BrowserPath, s.HTTPProxyEnabled = servers.FindProgram(t, "chromium"), false
	const tryHosts = `Promise.all(['intranet', 'cdn'].map(host =>
		fetch('http://' + host + '.test/data').then(() => 'reached', () => 'blocked'))).then(results => results.join())`
	site := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		switch r.Host + r.URL.Path {
		case "shop.test/":
			_, _ = io.WriteString(w, buildPage(`onmessage = e => show('frame ' + e.data).id = 'frame';
				new Worker('/worker.js').onmessage = e => show('worker ' + e.data).id = 'worker';
				document.write('<iframe src="http://widget.test/"></iframe>')`))
		case "widget.test/":
			_, _ = io.WriteString(w, buildPage(tryHosts+`.then(result => parent.postMessage(result, '*'))`))
		case "shop.test/worker.js":
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = io.WriteString(w, tryHosts+`.then(postMessage)`)
		}
	})
	client, err := httpclient.New(t.Context(), httpclient.Options{
		Settings: s, Browser: Backend, Resolve: resolveTestHost,
		Dial: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", strings.TrimPrefix(site, "http://"))
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	resp, err := client.Do(t.Context(), newRenderRequest("http://shop.test/", httpclient.Render{Steps: steps{
		{Action: "eval", Target: "show('eval ' + await " + tryHosts + ")"},
		{Action: "wait", Target: "#frame"}, {Action: "wait", Target: "#worker"},
	}}))
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{"frame", "worker", "eval"} {
		if expected := ">" + source + " blocked,reached<"; !strings.Contains(string(resp.Body), expected) {
			t.Errorf("expected %s in %s", expected, resp.Body)
		}
	}
}

// resolveTestHost gives intranet.test a private address, and any other host a public one.
func resolveTestHost(_ context.Context, _, host string) ([]netip.Addr, error) {
	if host == "intranet.test" {
		return []netip.Addr{netip.MustParseAddr("10.0.0.5")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
}

func TestSecretIsNotTypedIntoAnotherOrigin(t *testing.T) {
	client, r := newClient(t, settings.Default())
	provider := startPageServer(t, `<input oninput="document.title = 'typed ' + this.value">`)
	req := newRenderRequest(startPageServer(t, `<a href="`+provider+`">Log in</a>`), httpclient.Render{Steps: steps{
		{Action: "click", Target: "a"}, {Action: "fill", Target: "input", Value: "pin", HasSecret: true},
	}})
	page, err := client.Send(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	resp, err := r.Render(t.Context(), req, page, httpclient.RenderOptions{})
	if err != nil || resp.URL.Origin() != provider || !strings.Contains(string(resp.Body), "<title>typed pin") {
		t.Errorf("with no restriction: got %v, %v", resp, err)
	}
	_, err = r.Render(t.Context(), req, page, httpclient.RenderOptions{SecretOrigin: req.URL.Origin()})
	if !errors.Is(err, httpclient.ErrInvalidRequest) {
		t.Errorf("with SecretOrigin: got %v, expected ErrInvalidRequest", err)
	}
}

func TestPreviousPageOfATabHasNoEffect(t *testing.T) {
	s := settings.Default()
	s.BrowserTabs = 1
	client, _ := newClient(t, s)
	site := startPageServer(t, listPage+`<script>
		add([window.leftover, localStorage.length, name].join('/'));
		if (location.hash == '#/first') {
			window.leftover = name = 'first';
			onpagehide = () => localStorage.late = 1;
			(function poll() { fetch('/echo').catch(() => {}).then(() => setTimeout(poll, 20)) })();
		}</script>`)
	render := httpclient.Render{Wait: "li"}
	if _, err := client.Do(t.Context(), newRenderRequest(site+"/#/first", render)); err != nil {
		t.Fatal(err)
	}
	render.Captures = []request.Capture{{Allow: []string{"/echo"}, Page: "rows"}}
	resp, err := client.Do(t.Context(), newRenderRequest(site+"/#/second", render))
	if err != nil || !strings.Contains(string(resp.Body), "<li>/0/</li>") || len(resp.Rendering.Captured) > 0 {
		t.Errorf("got %v, %v", resp, err)
	}
}
