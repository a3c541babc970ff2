package httpclient

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
)

func echoProtocolAndBody(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, r.Proto+" "+string(panicOnError(io.ReadAll(r.Body))))
}

func TestHTTP2CanBeDisabled(t *testing.T) {
	site := serveTLS(t, echoProtocolAndBody)
	for assignment, expected := range map[string]string{"": "HTTP/2.0", "http2_enabled=false": "HTTP/1.1"} {
		client := newClient(t, Options{}, "download_verify_certificates=false", assignment)
		assertContains(t, fetchText(t, client, newRequest(site)), expected)
	}
}

func TestFallbackToHTTP1(t *testing.T) {
	for name, reject := range map[string]func(*http2.Framer, uint32) error{
		"RST_STREAM": func(f *http2.Framer, stream uint32) error {
			return f.WriteRSTStream(stream, http2.ErrCodeHTTP11Required)
		},
		"GOAWAY": func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeHTTP11Required, nil) },
	} {
		var rejectionCount atomic.Int32
		serveHTTP2 := func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
			_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
			framer := http2.NewFramer(conn, conn)
			for err := framer.WriteSettings(); err == nil; {
				var frame http2.Frame
				frame, err = framer.ReadFrame()
				if headers, ok := frame.(*http2.HeadersFrame); ok {
					rejectionCount.Add(1)
					err = reject(framer, headers.StreamID)
				}
			}
		}
		server := httptest.NewUnstartedServer(http.HandlerFunc(echoProtocolAndBody))
		server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": serveHTTP2}
		server.StartTLS()
		t.Cleanup(server.Close)

		client := newClient(t, Options{}, "download_verify_certificates=false")
		req := newRequest(server.URL)
		req.Method, req.Body = http.MethodPost, []byte("form")
		for range 2 {
			assertContains(t, fetchText(t, client, req), "HTTP/1.1 form")
		}
		if rejectionCount.Load() != 1 {
			t.Errorf("%s: %d requests with HTTP/2, expected 1", name, rejectionCount.Load())
		}
	}
}
