package demosite

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// The examples in specs/ crawl the site end to end. This test adds the error responses.
func TestResponses(t *testing.T) {
	for _, test := range []struct {
		method, target, form string
		expectedStatus       int
		expectedBody         string
	}{
		{"GET", "/", "", 200, `href="/catalogue/"`},
		{"GET", "/books/salt-and-smoke", "", 200, "£51.70"},
		{"GET", "/books/nothing", "", 404, ""},
		{"GET", "/catalogue/?page=6", "", 200, "Page 6 of 6"},
		{"GET", "/catalogue/?page=7", "", 404, ""},
		{"GET", "/catalogue/?page=x", "", 404, ""},
		{"GET", "/catalogue/?tag=poetry", "", 200, "?page=2&amp;tag=poetry"},
		{"GET", "/covers/1.png", "", 404, ""},
		{"GET", "/api/books?after=x", "", 400, "cursor"},
		{"POST", "/search", "q=salt", 400, "hidden field"},
		{"GET", "/trade", "", 302, "/login"},
		{"POST", "/login", "account=trade", 200, "No such account"},
		{"POST", "/login/confirm", "password=practice&code=1", 200, "Wrong password"},
	} {
		request := httptest.NewRequest(test.method, test.target, strings.NewReader(test.form))
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
		response := httptest.NewRecorder()
		New().ServeHTTP(response, request)
		body, _ := io.ReadAll(response.Body)
		if response.Code != test.expectedStatus || !strings.Contains(string(body), test.expectedBody) {
			t.Errorf("%s %s: %d %s\nexpected %d with %q",
				test.method, test.target, response.Code, body, test.expectedStatus, test.expectedBody)
		}
	}
}
