package metrics

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

func TestServe(t *testing.T) {
	books := stats.ItemTypeStats{Name: "Book", Fields: []stats.FieldStats{{Name: "price", Filled: 2}}}
	listener, err := Serve("0", func() Snapshot {
		return Snapshot{Summaries: []*stats.Summary{
			{Spider: "a", Pages: 3, GivenUp: stats.Counts{"x\"\n\\": 1}, Types: []stats.ItemTypeStats{books}},
			{Spider: "b", Pages: 4},
		}}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	address := listener.Addr().String()
	if !strings.HasPrefix(address, "127.0.0.1:") {
		t.Fatalf("listening on %s, expected 127.0.0.1 for a port without a host", address)
	}
	idleConn, err := net.Dial("tcp", address) // it must not block other clients
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = idleConn.Close() }()
	for _, tt := range []struct {
		method, path   string
		expectedStatus int
		expectedText   string
	}{
		{"GET", "/metrics", 200, "# TYPE spidergen_pages_total counter\n" +
			"spidergen_pages_total{spider=\"a\"} 3\nspidergen_pages_total{spider=\"b\"} 4\n"},
		{"GET", "/metrics?x", 200, `spidergen_given_up_total{spider="a",reason="x\"\n\\"} 1`},
		{"GET", "/metrics", 200, `spidergen_fields_filled_total{spider="a",item="Book",field="price"} 2`},
		{"GET", "/metrics", 200, "# TYPE spidergen_requests_waiting gauge"},
		{"HEAD", "/metrics", 200, ""},
		{"POST", "/metrics", 405, "GET /metrics"},
		{"GET", "/", 404, "GET /metrics"},
	} {
		req, _ := http.NewRequest(tt.method, "http://"+address+tt.path, nil)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if err != nil || resp.StatusCode != tt.expectedStatus || !strings.Contains(string(body), tt.expectedText) {
			t.Errorf("%s %s: %d, %v\n%s", tt.method, tt.path, resp.StatusCode, err, body)
		}
	}
	for _, invalid := range []string{address, "localhost", "127.0.0.1:", "99999", "http://127.0.0.1:0"} {
		if _, err := Serve(invalid, nil); err == nil {
			t.Errorf("Serve(%q) succeeded, expected an error", invalid)
		}
	}
}
