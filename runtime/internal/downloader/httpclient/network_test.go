package httpclient

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spidergen/spidergen/runtime/weburl"
)

func TestPrivateAddressesAreBlocked(t *testing.T) {
	fake := &fakeNetwork{server: startServer(t, writeHello), names: map[string]string{
		"inner.test": "10.0.0.5", "mapped.test": "::ffff:192.168.0.1",
		"mixed.test": "10.0.0.5 192.0.2.99 192.0.2.7", "unknown.test": "",
	}}
	client := newClient(t, fake.options())
	newGuardedRequest := func(url string) *Request { return &Request{URL: weburl.MustParse(url)} }

	for host := range strings.FieldsSeq("inner.test mapped.test 0x7f.1 0.0.0.0 169.254.7.7 100.64.0.1 172.16.0.1 " +
		"[::1] [fe80::1] [fd00::1] [64:ff9b::a00:1] [2002:a00:1::]") {
		for _, proxy := range []string{"", "proxy.test:3128"} {
			req := newGuardedRequest("http://" + host)
			req.Proxy = proxy
			_, err := client.Do(t.Context(), req)
			if !errors.Is(err, ErrPrivateAddress) || IsRetryable(err) || len(fake.dialed) > 0 {
				t.Fatalf("%s by %q: got %v, dialed %v", host, proxy, err, fake.dialed)
			}
		}
	}
	resp := panicOnError(client.Do(t.Context(), newGuardedRequest("http://mixed.test")))
	if resp.Private || fmt.Sprint(fake.dialed) != "[192.0.2.99:80 192.0.2.7:80]" {
		t.Errorf("dialed %v", fake.dialed)
	}
	resp = panicOnError(client.Do(t.Context(), newRequest("http://inner.test")))
	if !resp.Private || resp.Conn.Address.String() != "10.0.0.5:80" {
		t.Errorf("with AllowPrivate: got %+v, expected a private response from 10.0.0.5", resp)
	}
	// The idle connection to inner.test must not be reused.
	assertContains(t, fetchText(t, client, newGuardedRequest("http://inner.test")), "allow_private_addresses")
	assertContains(t, fetchText(t, client, newGuardedRequest("file:///a")), ErrUnsupportedScheme.Error())
	unrestricted := newClient(t, fake.options(), "allow_private_addresses=true")
	assertContains(t, fetchText(t, unrestricted, newGuardedRequest("http://inner.test")), "hello")

	req := newGuardedRequest("http://unknown.test")
	if _, err := client.Do(t.Context(), req); err == nil || IsRetryable(err) {
		t.Errorf("unknown host: got %v, expected a permanent error", err)
	}
	req.Proxy = "inner.test:3128"
	resp = panicOnError(client.Do(t.Context(), req))
	if resp.Private {
		t.Error("a response is marked private because its proxy is")
	}
}

func TestTLS(t *testing.T) {
	site := serveTLS(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	req := newRequest(site + "//a|b?c")
	if _, err := newClient(t, Options{}).Do(t.Context(), req); !isCertificateError(err) || IsRetryable(err) {
		t.Errorf("unknown authority: got %v, expected a permanent certificate error", err)
	}
	resp := panicOnError(newClient(t, Options{}, "download_verify_certificates=false").Do(t.Context(), req))
	if string(resp.Body) != "//a|b?c" || resp.Conn.Protocol != "HTTP/2.0" ||
		len(resp.Conn.TLS.PeerCertificates) == 0 || !resp.Conn.Address.Addr().IsLoopback() {
		t.Errorf("got %q over %+v", resp.Body, resp.Conn)
	}
}

func TestRSAKeyExchangeIsSupported(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(writeHello))
	server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}
	server.StartTLS()
	t.Cleanup(server.Close)
	client := newClient(t, Options{}, "download_verify_certificates=false")
	assertContains(t, fetchText(t, client, newRequest(server.URL)), "hello")
}

func TestConnectionsAreReused(t *testing.T) {
	fake := &fakeNetwork{server: startServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.URL.RawQuery)
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, compressText(r.URL.RawQuery, "hello"))
	})}
	client := newClient(t, fake.options())
	var workers sync.WaitGroup
	for coding := range compressors {
		workers.Go(func() {
			for range 20 {
				assertContains(t, fetchText(t, client, newRequest("http://a.test/?"+coding)), "hello")
			}
		})
	}
	workers.Wait()
	if len(fake.dialed) > 3*len(compressors) {
		t.Errorf("got %d dials, expected at most %d", len(fake.dialed), 3*len(compressors))
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	for scheme, server := range map[string]string{"http": startServer(t, writeHello), "https": serveTLS(t, writeHello)} {
		client := newClient(t, (&fakeNetwork{server: server}).options(), "download_verify_certificates=false")
		// Idle connections are closed at concurrent_requests + 256. The other workers may be dialing just then.
		const workerCount = 8
		limit := int64(client.settings.ConcurrentRequests + 256 + workerCount - 1)
		var next atomic.Int64
		var workers sync.WaitGroup
		for range workerCount {
			workers.Go(func() {
				for n := next.Add(1); n < 2*extraConnections; n = next.Add(1) {
					assertContains(t, fetchText(t, client, newRequest(fmt.Sprintf("%s://h%d.test/", scheme, n))), "hello")
					if open := client.connections.openConnections.Load(); open > limit {
						t.Errorf("%s: %d connections are open, expected at most %d", scheme, open, limit)
						return
					}
				}
			})
		}
		workers.Wait()
	}
}
