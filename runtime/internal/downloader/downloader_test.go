package downloader_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/hostlimit"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// pipeListener is an in-memory network, so that the tests run on synctest's clock.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func (l pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	l <- server
	return client, nil
}

// fixture is a Downloader whose every connection reaches handler. It is its own Requester, for which
// a 401 means an expired session and the host "other.test" is out of scope.
type fixture struct {
	*downloader.Downloader
	lifecycle  *lifecycle.Lifecycle
	sessions   *session.Pool
	loginCount int

	mu       sync.Mutex
	received []string // "PATH at SECONDS"
}

func newFixture(
	t *testing.T, values map[string]string, handler http.HandlerFunc, middleware ...downloader.Middleware,
) *fixture {
	defaults := map[string]string{
		"robotstxt_obey":           "false",
		"httpproxy_enabled":        "false",
		"randomize_download_delay": "false",
	}
	maps.Copy(defaults, values)
	config, log := spidertest.NewSettings(t, defaults), slog.New(slog.DiscardHandler)
	f, listener, start := &fixture{lifecycle: lifecycle.New(t.Context())}, make(pipeListener), time.Now()

	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.received = append(f.received, fmt.Sprintf("%s at %d", r.URL.Path, time.Since(start)/time.Second))
		f.mu.Unlock()
		handler(w, r)
	})}
	go server.Serve(listener) //nolint:errcheck // it returns ErrServerClosed
	client, err := httpclient.New(t.Context(), httpclient.Options{
		Settings: config, Spider: "s", Dial: listener.dial,
		Resolve: func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		client.Close()
		_ = server.Close()
	})
	f.sessions = session.NewPool(session.Options{
		Configs: []session.Config{{Name: "member", HasLogin: true}}, Frontier: memory.New(frontier.Options{}),
		LogIn: func(context.Context, *session.State, frontier.LeaseID) error {
			f.loginCount++
			return nil
		},
	})
	f.Downloader = downloader.New(downloader.Options{
		Settings:   config,
		Log:        log,
		Lifecycle:  f.lifecycle,
		Client:     client,
		Sessions:   f.sessions,
		Secrets:    secret.New(nil),
		Limiter:    hostlimit.New(hostlimit.Options{Settings: config, Log: log, OnCapacity: func() {}}),
		Middleware: middleware,
	})
	return f
}

func (f *fixture) BuildSessionHeaders(*downloader.Download) ([]request.Pair, error) {
	return []request.Pair{{Name: "X-Login", Value: fmt.Sprint(f.loginCount)}}, nil
}

func (*fixture) IsSessionExpired(download *downloader.Download) bool {
	return download.Response.Status == http.StatusUnauthorized
}

func (*fixture) CheckRedirectHost(_ *downloader.Download, hostName string) error {
	if hostName == "other.test" {
		return downloader.NewFailure(downloader.ReasonOutOfScope, "out of scope")
	}
	return nil
}

// fetch downloads a path of shop.test in the session "member".
func (f *fixture) fetch(t *testing.T, path string) (*downloader.Download, error) {
	return f.send(t, &request.Request{URL: "http://shop.test" + path, Session: "member"})
}

func (f *fixture) send(t *testing.T, req *request.Request) (*downloader.Download, error) {
	state, err := f.sessions.GetState(t.Context(), req, time.Now(), func() {})
	if err != nil {
		t.Error(err)
	}
	download := &downloader.Download{
		Request: req, Requester: f, Session: state, Counts: stats.Counts{}, WaitContext: f.lifecycle.DispatchContext(),
	}
	t.Cleanup(download.ReleaseResponse)
	return download, f.Fetch(download)
}

func (f *fixture) assertReceived(t *testing.T, expected ...string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.received, expected) {
		t.Errorf("the server received %q, expected %q", f.received, expected)
	}
}

func TestChain(t *testing.T) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/robots.txt":
			_, _ = fmt.Fprint(w, "User-agent: *\nDisallow: /private")
		case "/redirect":
			w.Header().Set("Location", r.FormValue("to"))
			w.WriteHeader(http.StatusFound)
		case "/unavailable":
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/second-login-only", "/never-authorized":
			if r.URL.Path == "/never-authorized" || r.Header.Get("X-Login") != "2" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}
	}
	for name, test := range map[string]struct {
		settings         map[string]string
		path             string
		expectedReason   string
		expectedReceived []string
	}{
		"a retry repeats only its hop, after Retry-After": {
			settings: map[string]string{"retry_times": "2"}, path: "/redirect?to=/unavailable", expectedReason: "http_503",
			expectedReceived: []string{"/redirect at 0", "/unavailable at 0", "/unavailable at 30", "/unavailable at 60"},
		},
		"each hop obeys robots.txt and the delay": {
			settings: map[string]string{"robotstxt_obey": "true", "download_delay": "5"},
			path:     "/redirect?to=/private", expectedReason: "robots_txt",
			expectedReceived: []string{"/robots.txt at 0", "/redirect at 5"},
		},
		"the requester checks a redirect to another host": {
			path: "/redirect?to=http://other.test/", expectedReason: "out_of_scope", expectedReceived: []string{"/redirect at 0"},
		},
		"a renewed session restarts from the first hop": {
			path:             "/redirect?to=/second-login-only",
			expectedReceived: []string{"/redirect at 0", "/second-login-only at 0", "/redirect at 0", "/second-login-only at 0"},
		},
		"a session is renewed once": {
			path: "/never-authorized", expectedReason: "session_expired",
			expectedReceived: []string{"/never-authorized at 0", "/never-authorized at 0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, test.settings, handler)
				download, err := f.fetch(t, test.path)
				reason := ""
				if err != nil {
					reason = downloader.ClassifyError(err).Reason
				}
				if sent := download.Counts[stats.RequestsSent]; reason != test.expectedReason ||
					sent != int64(len(test.expectedReceived)) {
					t.Errorf(
						"got error %v and %d sent, expected reason %q and %d", err, sent, test.expectedReason,
						len(test.expectedReceived),
					)
				}
				f.assertReceived(t, test.expectedReceived...)
			})
		})
	}
}

func TestOnlyCacheHitsSkipTheHostLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stamp := ""
		addStamp := func(ctx context.Context, req *httpclient.Request, next httpclient.Handler) (*httpclient.Response, error) {
			if stamp != "" {
				req.Header.Set("X-Stamp", stamp)
			}
			return next(ctx, req)
		}
		values := map[string]string{"httpcache_enabled": "true", "httpcache_dir": t.TempDir(), "download_delay": "10"}
		f := newFixture(t, values, func(http.ResponseWriter, *http.Request) {}, addStamp)
		// The second request is a hit. The others miss, because the middleware changes their cache key.
		for _, stamp = range []string{"", "", "a", "b"} {
			if _, err := f.fetch(t, "/"); err != nil {
				t.Fatal(err)
			}
		}
		f.assertReceived(t, "/ at 0", "/ at 10", "/ at 20")
	})
}

func TestMiddlewareRunsInsideTheSlotOfTheOriginalHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// It has a short timeout, sends every request to a gateway, and turns a block page into a 429.
		useGateway := func(ctx context.Context, req *httpclient.Request, next httpclient.Handler) (*httpclient.Response, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			req.URL = weburl.MustParse("http://gateway.test" + req.URL.Path())
			response, err := next(ctx, req)
			if err == nil && req.URL.Path() == "/blocked" {
				response.Status = http.StatusTooManyRequests
				response.Header.Set("Retry-After", "30")
			}
			return response, err
		}
		handler := func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "User-agent: *\nCrawl-delay: 5") }
		f := newFixture(t, map[string]string{"robotstxt_obey": "true", "retry_enabled": "false"}, handler, useGateway)
		for _, path := range []string{"/first", "/blocked", "/last"} {
			if _, err := f.fetch(t, path); (err != nil) != (path == "/blocked") {
				t.Errorf("%s: error %v", path, err)
			}
		}
		f.assertReceived(t, "/robots.txt at 0", "/first at 5", "/blocked at 10", "/last at 40")
	})
}

func TestDrainStopsAWaitingRequestThroughAnyMiddleware(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changesCacheKey := false
		replaceError := func(ctx context.Context, req *httpclient.Request, next httpclient.Handler) (*httpclient.Response, error) {
			if changesCacheKey {
				req.Header.Set("X-Stamp", "1")
			}
			response, err := next(ctx, req)
			if err != nil {
				return nil, errors.New("an error that wraps nothing")
			}
			return response, nil
		}
		values := map[string]string{
			"download_delay": "10", "retry_enabled": "false", "httpcache_enabled": "true", "httpcache_dir": t.TempDir(),
		}
		f := newFixture(t, values, func(http.ResponseWriter, *http.Request) {}, replaceError)
		time.AfterFunc(time.Second, func() { f.lifecycle.Drain(lifecycle.ErrInterrupted) })
		_, firstErr := f.fetch(t, "/")
		changesCacheKey = true
		_, secondErr := f.fetch(t, "/")
		if firstErr != nil || !errors.Is(secondErr, lifecycle.ErrStopped) || f.lifecycle.Context().Err() != nil {
			t.Errorf("got %v and %v, expected nil and ErrStopped, with no abort", firstErr, secondErr)
		}
		f.assertReceived(t, "/ at 0")
	})
}

func TestDrainDoesNotRequeueARedirectedForm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/form" {
				http.Redirect(w, r, "http://pay.test/receipt", http.StatusSeeOther)
			}
		}
		f := newFixture(t, map[string]string{"robotstxt_obey": "true", "download_delay": "10"}, handler)
		time.AfterFunc(15*time.Second, func() { f.lifecycle.Drain(lifecycle.ErrInterrupted) })
		if _, err := f.send(t, &request.Request{Method: http.MethodPost, URL: "http://shop.test/form"}); err != nil {
			t.Error(err)
		}
		f.assertReceived(t, "/robots.txt at 0", "/form at 10", "/robots.txt at 10", "/receipt at 20")
	})
}

func TestRobotsFileIsFetchedOnceForConcurrentRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(
			t, map[string]string{"robotstxt_obey": "true"},
			func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) },
		)
		var requests sync.WaitGroup
		for range 3 {
			requests.Go(func() {
				if _, err := f.fetch(t, "/"); err != nil {
					t.Error(err)
				}
			})
		}
		requests.Wait()
		f.assertReceived(t, "/robots.txt at 0", "/ at 1", "/ at 1", "/ at 1")
	})
}
