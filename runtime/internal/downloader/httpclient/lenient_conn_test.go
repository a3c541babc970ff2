package httpclient

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
)

const chunkedHello = "5\r\nhello\r\n0\r\n\r\n"

var lenientResponses = []struct{ name, response, expected string }{
	{"no colon", "Content-Disposition = inline\r\n folded: 1\r\nContent-Length: 5\r\n\r\nhello", "hello"},
	{"invalid names", "X(1): a\r\nPrüfung: b\r\n: c\r\nContent-Length: 5\r\n\r\nhello", "hello"},
	{"control characters", "X: a\x01\x00b\rc\r\nContent-Length: 5\r\n\r\nhello", "hello"},
	{"leading space", " X: 1\r\nContent-Length : 5\r\n\r\nhello", "hello"},
	{"bare line feeds", "broken\nContent-Length: 5\n\nhello", "hello"},
	{"two codings", "Transfer-Encoding: chunked\r\ntransfer-encoding: Chunked\r\n\r\n" + chunkedHello, "hello"},
	{"a list of codings", "Transfer-Encoding: chunked, chunked\r\n\r\n" + chunkedHello, "hello"},
	{"identity", "Transfer-Encoding: identity\r\nContent-Length: 5\r\n\r\nhello", "hello"},
	{"equal lengths", "Content-Length: 5, 5\r\nContent-Length: 5\r\n\r\nhello", "hello"},
	{"conflicting lengths", "Content-Length: 5\r\nContent-Length: 4\r\n\r\nhello", "error: "},
	{"a list of conflicting lengths", "Content-Length: 5, 4\r\n\r\nhello", "error: "},
	{"an unknown coding", "Transfer-Encoding: gzip, chunked\r\n\r\n" + chunkedHello, "error: "},
}

func TestMalformedHeadIsRepairedOnReusedConnection(t *testing.T) {
	for _, startServer := range []func(*httptest.Server){(*httptest.Server).Start, (*httptest.Server).StartTLS} {
		for _, test := range lenientResponses {
			var connectionCount atomic.Int32
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				connectionCount.Add(1)
				conn, buffer, err := http.NewResponseController(w).Hijack()
				for err == nil {
					_, _ = io.WriteString(conn, "HTTP/1.1 103 Early Hints\r\nbroken\r\n\r\nHTTP/1.1 200 OK\r\n"+test.response)
					_, err = http.ReadRequest(buffer.Reader)
				}
				_ = conn.Close()
			}))
			startServer(server)
			client := newClient(t, Options{}, "download_verify_certificates=false")
			for range 2 {
				if actual := fetchText(t, client, newRequest(server.URL)); !strings.HasPrefix(actual, test.expected) {
					t.Errorf("%s: got %q, expected %q", test.name, actual, test.expected)
				}
			}
			if test.expected == "hello" && connectionCount.Load() != 1 {
				t.Errorf("%s: %d connections, expected 1", test.name, connectionCount.Load())
			}
			server.Close()
		}
	}
}

type readerConn struct {
	net.Conn
	reader io.Reader
}

func (c readerConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (readerConn) Close() error                 { return nil }

// parseResponse returns the status, headers and body, as net/http reads them.
func parseResponse(source io.Reader) (string, error) {
	resp, err := http.ReadResponse(bufio.NewReader(source), nil)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close() //nolint:errcheck // it reads from memory
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %q", resp.StatusCode, body), err
}

func newLenientReader(source io.Reader) io.Reader {
	conn := &lenientConn{Conn: readerConn{reader: source}}
	conn.awaitsHead.Store(true)
	return conn
}

// FuzzLenientConn checks that the result does not depend on how the response is split into reads.
func FuzzLenientConn(f *testing.F) {
	for _, test := range lenientResponses {
		f.Add(test.response)
	}
	f.Add("Content-Length: 5\r\n\r\nhello")
	f.Add("Content-Length: 5\r\nX: cut")
	f.Fuzz(func(t *testing.T, rest string) {
		response := "HTTP/1.1 200 OK\r\n" + rest
		whole, wholeErr := parseResponse(newLenientReader(strings.NewReader(response)))
		split, splitErr := parseResponse(newLenientReader(iotest.OneByteReader(strings.NewReader(response))))
		if (wholeErr == nil) != (splitErr == nil) || wholeErr == nil && whole != split {
			t.Errorf("in one read: %s, %v; byte by byte: %s, %v", whole, wholeErr, split, splitErr)
		}
	})
}

func TestCutHeadIsAnError(t *testing.T) {
	site := serveRaw(t, func(string) string { return "HTTP/1.1 200 OK\r\nbroken\r\nX: 1\r\n" })
	assertContains(t, fetchText(t, newClient(t, Options{}), newRequest(site)), "error: ", "EOF")
}

func TestOversizedHeadIsAnError(t *testing.T) {
	padding := strings.Repeat("X: "+strings.Repeat("x", 1000)+"\r\n", 1500)
	site := serveRaw(t, func(string) string { return "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n" + padding + "\r\nhello" })
	assertContains(t, fetchText(t, newClient(t, Options{}), newRequest(site)), "error: ", "longer than 1 MiB")
}

func TestPathWithTwoSlashesIsSentInOriginForm(t *testing.T) {
	site := serveRaw(t, echoRequestHead)
	for _, target := range []string{"//files/10%-off?back=" + site, "//files/a"} {
		assertContains(t, fetchText(t, newClient(t, Options{}), newRequest(site+target)), "GET "+target+" HTTP/1.1")
	}
}
