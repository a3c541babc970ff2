package httpclient

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func panicOnError[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// parseSettings applies name=value assignments to the defaults. The environment's proxies are disabled by
// default.
func parseSettings(t *testing.T, assignments ...string) *settings.Settings {
	t.Helper()
	s := settings.Default()
	s.HTTPProxyEnabled = false
	for _, pair := range assignments {
		if name, value, ok := strings.Cut(pair, "="); ok {
			if err := s.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}

func newClient(t *testing.T, options Options, assignments ...string) *Client {
	t.Helper()
	options.Settings = parseSettings(t, assignments...)
	client := panicOnError(New(t.Context(), options))
	t.Cleanup(client.Close)
	return client
}

func newLoggingOptions(text *strings.Builder) Options {
	return Options{Log: slog.New(slog.NewTextHandler(text, nil))}
}

func startServer(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// listenTCP calls handle for each connection, and returns the listener's host and port.
func listenTCP(t *testing.T, handle func(net.Conn)) string {
	listener := panicOnError(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				handle(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

// serveRaw responds with arbitrary bytes, which net/http's server cannot. head is the request line and headers.
func serveRaw(t *testing.T, respond func(head string) string) string {
	return "http://" + listenTCP(t, func(conn net.Conn) {
		var head string
		for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != ""; {
			head += lines.Text() + "\n"
		}
		_, _ = io.WriteString(conn, respond(head))
	})
}

func echoRequestHead(head string) string {
	return "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + head
}

func newRequest(url string) *Request { return &Request{URL: weburl.MustParse(url), AllowPrivate: true} }

// fetchText returns the body, or the error.
func fetchText(t *testing.T, client *Client, req *Request) string {
	resp, err := client.Do(t.Context(), req)
	if err != nil {
		return "error: " + err.Error()
	}
	defer resp.Release()
	return string(panicOnError(io.ReadAll(resp.Reader())))
}

func assertContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("expected %q in %q", substring, text)
		}
	}
}

func assertNotContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if strings.Contains(text, substring) {
			t.Errorf("unexpected %q in %q", substring, text)
		}
	}
}

// fakeNetwork resolves names to fake addresses and never connects to them: every dial reaches the test server.
type fakeNetwork struct {
	names  map[string]string // any other name is public
	server string
	mu     sync.Mutex
	dialed []string
}

func (f *fakeNetwork) options() Options {
	return Options{
		Resolve: func(_ context.Context, _, host string) (found []netip.Addr, _ error) {
			addresses, known := f.names[host]
			if !known {
				addresses = "192.0.2.1"
			} else if addresses == "" {
				return nil, &net.DNSError{Name: host, IsNotFound: true}
			}
			for address := range strings.FieldsSeq(addresses) {
				found = append(found, netip.MustParseAddr(address))
			}
			return found, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			f.mu.Lock()
			f.dialed = append(f.dialed, address)
			f.mu.Unlock()
			if strings.HasPrefix(address, "192.0.2.99:") {
				return nil, errors.New("unreachable")
			}
			return net.Dial("tcp", f.server[strings.LastIndex(f.server, "/")+1:])
		},
	}
}

func writeHello(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }

func serveTLS(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}
