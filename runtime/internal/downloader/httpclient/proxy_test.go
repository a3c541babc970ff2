package httpclient

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// splice connects conn to a test server, regardless of the requested host.
func splice(conn net.Conn, server string) {
	upstream := panicOnError(net.Dial("tcp", server[strings.LastIndex(server, "/")+1:]))
	go func() {
		_, _ = io.Copy(upstream, conn)
		_ = upstream.Close()
	}()
	_, _ = io.Copy(conn, upstream)
}

// startNamedProxy responds to every plain HTTP request with name.
func startNamedProxy(t *testing.T, name string) string {
	return startServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, name) })
}

func startFailingProxy(t *testing.T) string { return listenTCP(t, func(net.Conn) {}) }

// fakeDNSOptions prevents real DNS lookups by the private address check.
func fakeDNSOptions() Options { return Options{Resolve: new(fakeNetwork).options().Resolve} }

func TestProxyKinds(t *testing.T) {
	site := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "site"+r.Header.Get("Proxy-Authorization")+".")
	})
	handleProxyRequest := func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != formatBasicAuth("me", "p@ss"):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			_, _ = io.WriteString(w, "forwarded "+r.RequestURI)
		case r.Host == "down.test:443":
			w.WriteHeader(http.StatusBadGateway)
		case r.Host == "blocked.test:443":
			w.WriteHeader(http.StatusForbidden)
		default:
			conn, _, _ := w.(http.Hijacker).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			splice(conn, site)
			_ = conn.Close()
		}
	}
	httpProxy := startServer(t, handleProxyRequest)[len("http://"):]
	httpsProxy := serveTLS(t, handleProxyRequest)[len("https://"):]
	socks := listenTCP(t, func(conn net.Conn) {
		readAndReply := func(reply string) string {
			message := make([]byte, 512)
			n, _ := conn.Read(message)
			_, _ = io.WriteString(conn, reply)
			return string(message[:n])
		}
		readAndReply("\x05\x02")
		credentials := readAndReply("\x01\x00")
		target := readAndReply("\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
		if credentials == "\x01\x02me\x04p@ss" && strings.Contains(target, "shop.test") {
			splice(conn, site)
		}
	})
	client := newClient(t, fakeDNSOptions(), "download_verify_certificates=false")
	for _, test := range [][3]string{
		{"http://me:p%40ss@" + httpProxy, "http://shop.test/a", "forwarded http://shop.test/a"},
		{httpProxy + ":me:p@ss", "https://shop.test/", "site."},
		{"socks5://me:p%40ss@" + socks, "https://shop.test/", "site."},
		{httpProxy + ":me:p@ss", "https://down.test/", "error: the proxy could not reach the site (502"},
		{httpProxy + ":me:p@ss", "https://blocked.test/", "error: the proxy could not reach the site (403"},
		{"https://me:p%40ss@" + httpsProxy, "http://shop.test//a", "forwarded http://shop.test//a"},
		{"https://me:p%40ss@" + httpsProxy, "https://shop.test/", "site."},
		{"http://me:wrong@" + httpProxy, "http://shop.test/",
			"error: proxy http://" + httpProxy + ": proxy authentication failed"},
		{"http://me:wrong@" + httpProxy, "https://shop.test/", "(HTTP 407)"},
		{"gopher://me:wrong@" + httpProxy, "http://shop.test/", "a proxy must be"},
	} {
		req := newRequest(test[1])
		req.Proxy = test[0]
		actual := fetchText(t, client, req)
		assertContains(t, actual, test[2])
		assertNotContains(t, actual, "wrong")
	}
}

func TestProxyFromEnvironment(t *testing.T) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	fake := &fakeNetwork{server: startServer(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "GET "+r.RequestURI)
	})}
	t.Setenv("NO_PROXY", "near.test")
	for _, name := range []string{"http_proxy", "ALL_PROXY"} {
		t.Setenv(name, "proxy.test:3128")
		on, off := newClient(t, fake.options(), "httpproxy_enabled=true"), newClient(t, fake.options())
		assertContains(t, fetchText(t, on, newRequest("http://far.test/")), "GET http://far.test/")
		assertContains(t, fetchText(t, on, newRequest("http://near.test/")), "GET /")
		assertContains(t, fetchText(t, off, newRequest("http://far.test/")), "GET /")
		t.Setenv(name, "")
	}
}

func TestPoolRotatesAndSkipsFailingProxy(t *testing.T) {
	var attempts atomic.Int32
	failing := listenTCP(t, func(net.Conn) { attempts.Add(1) })
	file := filepath.Join(t.TempDir(), "proxies.txt")
	panicOnError(0, os.WriteFile(file, []byte(startNamedProxy(t, "b")+"\r\n"), 0o666))
	assignments := []string{"proxy_pool=" + startNamedProxy(t, "a") + "," + failing, "proxy_pool_file=" + file,
		"proxy_pool_url=" + startNamedProxy(t, startNamedProxy(t, "c"))}
	for cooldownSetting, expected := range map[string]int32{"proxy_bench_time=60": 1, "proxy_bench_time=0": 2} {
		attempts.Store(0)
		client := newClient(t, fakeDNSOptions(), append(assignments, cooldownSetting)...)
		actual := ""
		for range 6 {
			actual += fetchText(t, client, newRequest("http://shop.test/"))
		}
		if actual != "abcabc" || attempts.Load() != expected {
			t.Errorf("%s: got %q, and %d connections to the failing proxy", cooldownSetting, actual, attempts.Load())
		}
	}
}

func TestPoolIsReloadedWhenAllProxiesFail(t *testing.T) {
	lists := make(chan string, 2)
	lists <- startFailingProxy(t)
	lists <- startNamedProxy(t, "fresh")
	listURL := startServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, <-lists) })
	client := newClient(t, fakeDNSOptions(), "proxy_pool_url="+listURL)
	if _, err := client.Do(t.Context(), newRequest("http://shop.test/")); !IsRetryable(err) {
		t.Errorf("with no healthy proxy: got %v, expected a retryable error", err)
	}
	assertContains(t, fetchText(t, client, newRequest("http://shop.test/")), "fresh")
}

func TestInvalidPoolSettings(t *testing.T) {
	for setting, expected := range map[string]string{
		"proxy_pool=ftp://a":                               "proxy_pool: line 1",
		"proxy_pool_file=" + t.TempDir() + "/none":         "proxy_pool_file: open",
		"proxy_pool_url=" + startServer(t, http.NotFound):  "proxy_pool_url: status 404",
		"proxy_pool_url=" + startNamedProxy(t, "# nobody"): "is empty",
	} {
		_, err := New(t.Context(), Options{Settings: parseSettings(t, setting)})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}
