package engine_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/engine"
)

// reply is one response of a testSite.
type reply struct {
	status int
	header http.Header
	body   string
}

// replies are the responses to successive requests for one path. The last one repeats.
type replies []reply

// routes maps paths to their replies. Any other path gives 404.
type routes map[string]replies

// otherOrigin in a body or a Location stands for the site under the host name localhost.
const otherOrigin = "http://other.invalid"

func replyBody(body string) replies { return replies{{status: http.StatusOK, body: body}} }

func replyPage(title string, links ...string) replies { return replyBody(formatPage(title, links...)) }

// replyStatus has a body with the title "E" and the status, such as E404.
func replyStatus(status int) replies { return replyHeader(status, nil) }

func replyRedirect(status int, location string) replies {
	return replyHeader(status, http.Header{"Location": {location}})
}

func replyRetryAfter(status int, seconds string) replies {
	return replyHeader(status, http.Header{"Retry-After": {seconds}})
}

func replyHeader(status int, header http.Header) replies {
	return replies{{status, header, formatPage(fmt.Sprint("E", status))}}
}

func inSequence(sequence ...replies) replies { return slices.Concat(sequence...) }

func formatPage(title string, links ...string) string {
	var html strings.Builder
	html.WriteString("<h1>" + title + "</h1>")
	for _, link := range links {
		html.WriteString(`<a href="` + link + `">x</a>`)
	}
	return html.String()
}

// newFanOutRoutes returns a page "Home" that links to /0, /1 and so on, with the titles P0, P1 and so on.
func newFanOutRoutes(linkCount int) routes {
	all, paths := routes{}, make([]string, linkCount)
	for index := range paths {
		paths[index] = fmt.Sprint("/", index)
		all[paths[index]] = replyPage(fmt.Sprint("P", index))
	}
	all["/"] = replyPage("Home", paths...)
	return all
}

// testSite is a server on loopback that records its requests.
type testSite struct {
	*httptest.Server
	mu              sync.Mutex
	routes          routes
	requests        map[string][]*http.Request // by path
	lastRequestTime time.Time
	interceptor     func(http.ResponseWriter, *http.Request) (isHandled bool)
}

func startSite(t *testing.T, siteRoutes routes) *testSite {
	site := &testSite{routes: siteRoutes, requests: map[string][]*http.Request{}}
	site.Server = httptest.NewServer(site)
	t.Cleanup(site.Close)
	return site
}

func (s *testSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	earlierCount, sequence, interceptor := len(s.requests[r.URL.Path]), s.routes[r.URL.Path], s.interceptor
	s.requests[r.URL.Path], s.lastRequestTime = append(s.requests[r.URL.Path], r), time.Now()
	s.mu.Unlock()
	if interceptor != nil && interceptor(w, r) {
		return
	}
	if sequence == nil {
		sequence = replyStatus(http.StatusNotFound)
	}
	current := sequence[min(earlierCount, len(sequence)-1)]
	replacer := strings.NewReplacer(otherOrigin, strings.Replace(s.URL, "127.0.0.1", "localhost", 1))
	w.Header().Set("Content-Type", "text/html")
	for name := range current.header {
		w.Header().Set(name, replacer.Replace(current.header.Get(name)))
	}
	w.WriteHeader(current.status)
	_, _ = io.WriteString(w, replacer.Replace(current.body))
}

// intercept sets a handler that sees each request before the routes do.
func (s *testSite) intercept(interceptor func(http.ResponseWriter, *http.Request) (isHandled bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptor = interceptor
}

func (s *testSite) setRoute(path string, sequence replies) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[path] = sequence
}

func (s *testSite) getRequests(path string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests[path])
}

func (s *testSite) assertRequestCount(t *testing.T, path string, expected int) {
	t.Helper()
	if actual := len(s.getRequests(path)); actual != expected {
		t.Errorf("%s was requested %d times, expected %d", path, actual, expected)
	}
}

// fakeNetwork resolves host names to addresses that are never dialled: every connection goes to site.
// A name that starts with "private." has a private address.
type fakeNetwork struct {
	site      *testSite
	openCount atomic.Int64
}

func (n *fakeNetwork) newOptions(values settingValues) engine.Options {
	options := newOptions(values)
	options.Resolve = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if strings.HasPrefix(host, "private.") {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
	}
	options.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, n.site.Listener.Addr().String())
		if err != nil {
			return nil, err
		}
		n.openCount.Add(1)
		return observedConn{conn, sync.OnceFunc(func() { n.openCount.Add(-1) })}, nil
	}
	return options
}

type observedConn struct {
	net.Conn
	onClose func()
}

func (c observedConn) Close() error {
	c.onClose()
	return c.Conn.Close()
}
