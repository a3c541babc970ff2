package httpclient

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func TestTargetsAreSentAsWritten(t *testing.T) {
	site, client := serveRaw(t, echoRequestHead), newClient(t, Options{})
	for _, target := range []string{"/50%-off", "/b.php?/t/7/&z=1&all", "/A%252FB%2f[1]|", "//twice", "/?"} {
		assertContains(t, fetchText(t, client, newRequest(site+target+"#f")), "GET "+target+" HTTP/1.1")
	}
	proxied := newRequest("http://127.0.0.1:1/50%-off?a")
	proxied.Proxy = site
	assertContains(t, fetchText(t, client, proxied), "GET http://127.0.0.1:1/50%-off?a HTTP/1.1")
}

func TestSpaceBeforeHeaderColonIsAccepted(t *testing.T) {
	site := serveRaw(t, func(string) string {
		return "HTTP/1.1 200 OK\r\ncontent-type : text/html; charset=koi8-r\r\n\r\n"
	})
	resp := panicOnError(newClient(t, Options{}).Do(t.Context(), newRequest(site)))
	defer resp.Release()
	assertContains(t, resp.Header.Get("Content-Type"), "koi8-r")
}

func TestHeaders(t *testing.T) {
	site, other := serveRaw(t, echoRequestHead), serveRaw(t, echoRequestHead)
	const basicAuth = "Authorization: Basic dTpw"
	const userAndPassword = "http_user=u http_pass=p"
	for _, test := range []struct {
		settings, url    string
		header           http.Header
		expected, absent []string
	}{
		{url: site, expected: []string{
			"User-Agent: spidergen\n", "Accept-Encoding: gzip, deflate, br, zstd",
			"Referer: " + site + "/from?q\n", "Cookie: a=1; b=2\n",
		}},
		{url: other, expected: []string{"Referer: " + site + "/\n"}},
		{url: site, header: http.Header{"user-agent": {"x"}, "Cookie": {"b=3"}, "Host": {"v.test"}},
			expected: []string{"User-Agent: x\n", "Cookie: b=3; a=1\n", "Host: v.test"}},
		{url: site, header: http.Header{"X": {"a\r\nY: b"}},
			expected: []string{`error: the request cannot be sent: the header "X"`}},
		{settings: "cookies_enabled=false", url: site, absent: []string{"Cookie"}},
		{settings: "referer_enabled=false", url: site, absent: []string{"Referer"}},
		{settings: "compression_enabled=false", url: site, absent: []string{"Accept-Encoding"}},
		{settings: `default_request_headers={"dnt":1,"Accept":""}`, url: site,
			expected: []string{"Dnt: 1", "Accept-Language: en"}, absent: []string{"Accept:"}},
		{settings: `default_request_headers={"Authorization":"t"}`, url: other, absent: []string{"Authorization"}},
		{settings: userAndPassword, url: site, expected: []string{basicAuth}},
		{settings: userAndPassword, url: other, absent: []string{"Authorization"}},
		{settings: userAndPassword + " http_auth_domain=127.0.0.1", url: other, expected: []string{basicAuth}},
		{settings: userAndPassword + " http_auth_domain=" + other, url: site, absent: []string{"Authorization"}},
		{url: "http://u:p@" + other[len("http://"):], expected: []string{basicAuth}},
	} {
		req := newRequest(test.url)
		req.Header, req.Referrer, req.Jar = test.header, weburl.MustParse(site+"/from?q#f"), cookies.New()
		if err := errors.Join(req.Jar.SetFromHeader(req.URL, "a=1"), req.Jar.SetFromHeader(req.URL, "b=2")); err != nil {
			t.Fatal(err)
		}
		client := newClient(t, Options{StartURL: weburl.MustParse(site)}, strings.Fields(test.settings)...)
		sent := fetchText(t, client, req)
		assertContains(t, sent, test.expected...)
		assertNotContains(t, sent, test.absent...)
	}
}

func TestUserAgentsRotate(t *testing.T) {
	req := newRequest(startServer(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.UserAgent())
	}))
	client := newClient(t, Options{}, `user_agent=["a","b"]`)
	fetchThreeTimes := func() string {
		return fetchText(t, client, req) + fetchText(t, client, req) + fetchText(t, client, req)
	}
	assertContains(t, fetchThreeTimes(), "aba")
	req.Session = "member"
	assertNotContains(t, fetchThreeTimes(), "ab", "ba")
}

func TestCookiesAreSentBackUnchanged(t *testing.T) {
	var log strings.Builder
	req := newRequest(serveRaw(t, func(head string) string {
		return "HTTP/1.1 200 OK\r\nSet-Cookie: p={\"a\":\"Zoë\"}\r\nSet-Cookie: x=1; Domain=other.test\r\n\r\n" + head
	}))
	req.Jar = cookies.New()
	client := newClient(t, newLoggingOptions(&log), "cookies_debug=true")
	fetchText(t, client, req)
	assertContains(t, fetchText(t, client, req), "Cookie: p={\"a\":\"Zoë\"}\n")
	assertContains(t, log.String(), "received a cookie", "rejected a cookie", "sending cookies")
}

func TestMalformedResponsesAreReported(t *testing.T) {
	for _, response := range []string{
		"", "hello", "HTTP/1.1 OK\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 1, 2\r\n\r\n12",
	} {
		_, err := newClient(t, Options{}).Do(t.Context(), newRequest(serveRaw(t, func(string) string { return response })))
		if !IsRetryable(err) {
			t.Errorf("%q: got %v, expected a retryable error", response, err)
		}
	}
}

func TestRenderWithoutBrowserSaysHowToLinkIt(t *testing.T) {
	req := newRequest("http://shop.test/")
	req.Render = &Render{}
	assertContains(t, fetchText(t, newClient(t, Options{}), req), "--with browser", "Options.Browser to browser.Backend")
}

func TestParseRetryAfter(t *testing.T) {
	for value, expected := range map[string]string{
		"2": "2s true", "1.5": "1.5s true", "-1": "0s false", "soon": "0s false", "1e99": "8760h0m0s true",
		"Mon, 01 Jan 2001 00:01:00 GMT": "1m0s true", "Mon, 1 Jan 2001 01:01:00 +0100": "1m0s true",
	} {
		header := http.Header{"Retry-After": {value}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}
		assertContains(t, fmt.Sprint(ParseRetryAfter(header, time.Now())), expected)
	}
}
