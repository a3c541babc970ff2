package httpclient

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
)

func TestCache(t *testing.T) {
	const revalidate = "httpcache_policy=revalidate"
	for _, test := range []struct {
		name, settings string
		status         int
		header         [2]string
		changeRequest  func(*Request)
		expected       string // the second response's body, and the number of requests that the site received
	}{
		{name: "replay", header: [2]string{"Cache-Control", "no-store"}, expected: "1 1"},
		{name: "off", settings: "httpcache_enabled=false", expected: "2 2"},
		{name: "expired", settings: "httpcache_expiration_secs=1ns", expected: "2 2"},
		{name: "a 404", status: 404, expected: "1 1"},
		{name: "an ignored status", settings: "httpcache_ignore_http_codes=404", status: 404, expected: "2 2"},
		{name: "a status to retry", status: 503, expected: "2 2"},
		{name: "another body", changeRequest: func(r *Request) { r.Body = []byte("b") }, expected: "2 2"},
		{name: "another header", changeRequest: func(r *Request) { r.Header = http.Header{"X": {"1"}} }, expected: "2 2"},
		{name: "another session", changeRequest: func(r *Request) { r.Session = "member" }, expected: "2 2"},
		{name: "refreshed", changeRequest: func(r *Request) { r.Cache = RefreshCache }, expected: "2 2"},
		{name: "skipped", changeRequest: func(r *Request) { r.Cache = SkipCache }, expected: "2 2"},
		{name: "a redirect that set a cookie", status: 302, header: [2]string{"Set-Cookie", "a=1"}, expected: "2 2"},
		{name: "fresh", settings: revalidate, header: [2]string{"Cache-Control", "max-age=600"}, expected: "1 1"},
		{name: "same ETag", settings: revalidate, header: [2]string{"ETag", `"v"`}, expected: "1 2"},
		{name: "not modified", settings: revalidate, header: [2]string{"Last-Modified", "Mon, 01 Jan 2001 00:00:00 GMT"},
			expected: "1 2"},
		{name: "no validator", settings: revalidate, expected: "2 2"},
	} {
		var hits atomic.Int32
		req := newRequest(startServer(t, func(w http.ResponseWriter, r *http.Request) {
			hit := strconv.Itoa(int(hits.Add(1)))
			condition := r.Header.Get("If-None-Match") + r.Header.Get("If-Modified-Since")
			if condition != "" && condition == test.header[1] {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			w.Header().Set(test.header[0], test.header[1])
			w.Header().Set("Content-Encoding", "gzip")
			w.WriteHeader(max(test.status, 200))
			_, _ = io.WriteString(w, compressText("gzip", hit))
		}))
		req.Jar = cookies.New()
		assignments := []string{"httpcache_enabled=true", "httpcache_dir=" + t.TempDir(), test.settings}
		fetchText(t, newClient(t, Options{}, assignments...), req)
		if test.changeRequest != nil {
			test.changeRequest(req)
		}
		client := newClient(t, Options{}, assignments...)
		actual := fetchText(t, client, req) + " " + fmt.Sprint(hits.Load())
		if actual != test.expected {
			t.Errorf("%s: got %q, expected %q", test.name, actual, test.expected)
		}
	}
}

func TestCacheKeepsCookiesButNoSecret(t *testing.T) {
	site := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "id=cookie-of"+r.URL.Path)
		if r.URL.Path == "/echo" {
			_, _ = io.WriteString(w, strings.Repeat(" ", 64<<10-3)+r.URL.RawQuery)
		}
	})
	dir := t.TempDir()
	options := Options{Spider: "s", Secrets: []string{"plum tree"}}
	client := newClient(t, options, "httpcache_enabled=true", "httpcache_dir="+dir)
	for path, session := range map[string]string{"/open": "", "/member": "member", "/echo": ""} {
		req := newRequest(site + path + "?key=plum+tree")
		req.Session, req.Header = session, http.Header{"Authorization": {"plum tree"}}
		fetchText(t, client, req)
		req.Jar = cookies.New()
		resp := panicOnError(client.Do(t.Context(), req))
		_, restored := req.Jar.Get(req.URL, "id")
		if resp.Cached != (path != "/echo") || restored != (session == "") {
			t.Errorf("%s: cached %v, cookie %v", path, resp.Cached, restored)
		}
	}
	for _, path := range panicOnError(filepath.Glob(dir + "/s/*/*")) {
		assertNotContains(t, string(panicOnError(os.ReadFile(path))), "plum", "cookie-of/member")
	}
}

func TestCacheObeysVary(t *testing.T) {
	for _, test := range []struct{ policy, vary, userAgent, cookie, expected string }{
		{"revalidate", "Accept-Encoding, user-agent", "Mobile", "", "Mobile"},
		{"revalidate", "User-Agent", "Desktop", "a=1", "Desktop"},
		{"revalidate", "Accept-Encoding", "Mobile", "", "Desktop"},
		{"revalidate", "Cookie", "Desktop", "a=1", "Desktopa=1"},
		{"replay", "User-Agent", "Mobile", "", "Mobile"},
		{"replay", "Cookie", "Desktop", "a=1", "Desktop"},
	} {
		req := newRequest(startServer(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Vary", test.vary)
			w.Header().Set("Cache-Control", "max-age=600")
			_, _ = io.WriteString(w, r.UserAgent()+r.Header.Get("Cookie"))
		}))
		req.Jar = cookies.New()
		assignments := []string{"httpcache_enabled=true", "httpcache_dir=" + t.TempDir(), "httpcache_policy=" + test.policy}
		fetchText(t, newClient(t, Options{}, append(assignments, "user_agent=Desktop")...), req)
		if test.cookie != "" {
			if err := req.Jar.SetFromHeader(req.URL, test.cookie); err != nil {
				t.Fatal(err)
			}
		}
		client := newClient(t, Options{}, append(assignments, "user_agent="+test.userAgent)...)
		if actual := fetchText(t, client, req); actual != test.expected {
			t.Errorf("%+v: got %q", test, actual)
		}
	}
}
