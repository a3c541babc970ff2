package httpclient

import (
	"cmp"
	"fmt"
	"net/http"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func TestRedirect(t *testing.T) {
	for _, test := range []struct {
		status                     int
		method, location, expected string
	}{
		{200, "", "/b", "<nil>"},
		{302, "", "", "<nil>"},
		{302, "POST", "/50%-off é",
			"GET https://a.test/50%-off%20%C3%A9#f  map[Authorization:[x] Cookie:[kept=1] X-Open:[x] X-Token:[x]]"},
		{301, "PUT", "?q#g",
			"PUT https://a.test/a?q#g body map[Authorization:[x] Content-Type:[x] Cookie:[kept=1] X-Open:[x] X-Token:[x]]"},
		{303, "PUT", "//b.test", "GET https://b.test/#f  map[X-Open:[x]]"},
		{307, "POST", "http://a.test/", "POST http://a.test/#f body map[Content-Type:[x] X-Open:[x]]"},
		{302, "", "file:///a", ErrUnsupportedScheme.Error()},
		{302, "", "http://[bad", "a redirect to"},
	} {
		req := newRequest("https://a.test/a#f")
		req.Method, req.Body = test.method, []byte("body")
		req.SameOriginHeaders = []string{"x-token"}
		req.Jar = cookies.New()
		req.Header = http.Header{
			"Authorization": {"x"}, "Content-Type": {"x"}, "Cookie": {"kept=1; reset=1"}, "X-Open": {"x"}, "X-Token": {"x"},
		}
		header := http.Header{"Location": {test.location}, "Set-Cookie": {"reset=2; Path=/"}}
		next, err := NewRedirectRequest(req, &Response{Status: test.status, Header: header})
		actual := fmt.Sprint(err)
		if next != nil {
			actual = fmt.Sprintf("%s %s %s %v", cmp.Or(next.Method, "GET"), next.URL, next.Body, next.Header)
		}
		assertContains(t, actual, test.expected)
		if len(req.Header) != 5 || IsRetryable(err) || next != nil && next.AllowPrivate {
			t.Errorf("%v: from %+v to %+v", test, req, next)
		}
	}
	if actual := ComputeReferer(weburl.MustParse("https://a.test/"), weburl.MustParse("http://a.test/")); actual != "" {
		t.Errorf("Referer from https to http: got %q, expected none", actual)
	}
}

func TestRedirectKeepsURLCredentialsWithinTheOrigin(t *testing.T) {
	for location, expected := range map[string]string{
		"https://a.test/b": "https://u:p@a.test/b", "https://v:q@a.test/b": "https://v:q@a.test/b",
		"http://a.test/b": "http://a.test/b", "//b.test/b": "https://b.test/b",
	} {
		resp := &Response{Status: 301, Header: http.Header{"Location": {location}}}
		next := panicOnError(NewRedirectRequest(newRequest("https://u:p@a.test/"), resp))
		if next.URL.String() != expected {
			t.Errorf("%s: got %s, expected %s", location, next.URL, expected)
		}
	}
}
