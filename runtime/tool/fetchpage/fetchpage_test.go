package fetchpage

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestFetchAndSanitizeHTML(t *testing.T) {
	mux := http.NewServeMux()
	addRoute := func(path, contentType, body string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, body)
		})
	}
	addRoute("/latin", "text/html", "<meta charset=windows-1252><base href=sub/><p>M\xfcsli<noscript><a href=x>plain</a></noscript><svg><script>run()</script></svg>")
	addRoute("/refresh", "text/html", `<meta http-equiv=refresh content="0; url=/latin">`)
	addRoute("/svg", "application/xml", `<svg onload="run()"/>`)
	addRoute("/json", "text/html", `{"a": "<script>run()</script>"}`)
	mux.HandleFunc("/map.xml.gz", func(w http.ResponseWriter, _ *http.Request) {
		compressor := gzip.NewWriter(w)
		_, _ = io.WriteString(compressor, `<?xml version="1.0"?><urlset/>`)
		_ = compressor.Close()
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	for _, test := range []struct{ path, text, sanitized string }{
		{"/latin", "Müsli", `Müsli<a href="x">plain</a>`},
		{"/refresh", "Müsli", `<base href="` + server.URL + `/sub/">`},
		{"/svg", "<svg", "&lt;svg"},
		{"/json", `{"a"`, "&lt;script"},
		{"/map.xml.gz", "<urlset/>", "&lt;urlset"},
	} {
		page, err := Fetch(t.Context(), server.URL+test.path, nil)
		if err != nil {
			t.Fatalf("%s: %v", test.path, err)
		}
		if text := string(page.DecodeBody()); !strings.Contains(text, test.text) {
			t.Errorf("%s: the text is %q", test.path, text)
		}
		sanitized, err := page.SanitizeHTML()
		head, rest, _ := strings.Cut(string(sanitized), "<html")
		if err != nil || !strings.Contains(string(sanitized), test.sanitized) ||
			!strings.Contains(head, "script-src 'none'") ||
			strings.Contains(rest, "<script") || strings.Contains(rest, "<meta") {
			t.Errorf("%s: %v\n%s", test.path, err, sanitized)
		}
	}
}
