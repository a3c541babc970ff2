package engine_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

// formatResponse returns the bytes of an HTTP response. It adds Content-Length unless headers has one.
func formatResponse(status int, headers, body string) string {
	if !strings.Contains(headers, "Content-Length") {
		headers += fmt.Sprint("\nContent-Length: ", len(body))
	}
	head := fmt.Sprintf("HTTP/1.1 %d X\nConnection: close\n%s\n\n", status, strings.TrimSpace(headers))
	return strings.ReplaceAll(head, "\n", "\r\n") + body
}

func formatOKResponse(contentType, body string) string {
	return formatResponse(200, "Content-Type: "+contentType, body)
}

func encodeUTF16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func compressGzip(text string) string {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return compressed.String()
}

// The routes map a raw request target to its responses. "/" is always a page "Home" that links to "/a".
func TestRawResponses(t *testing.T) {
	const html = "text/html"
	filler := strings.Repeat("x", 5000)
	type rawRoutes = map[string][]string // the last response repeats
	for _, test := range []struct {
		name     string
		settings settingValues
		site     rawRoutes
		expected expected // besides the title Home
	}{
		{
			name:     "base",
			site:     rawRoutes{"/a": {`<!-- <base href="/old/"> --><a href="b">x</a><base href="shop/"><base href="/no/">`}, "/shop/b": {formatPage("B")}},
			expected: expected{titles: []string{"B"}},
		},
		{
			name: "links as written",
			site: rawRoutes{
				"/a":   {formatPage("", " /t\nwo ", "/50%-off?q=a b", `\x\y`, "/page?/7/&z=1&all", "/A%252FB")},
				"/two": {formatPage("B")}, "/50%-off?q=a%20b": {formatPage("C")}, "/x/y": {formatPage("D")}, "/page?/7/&z=1&all": {formatPage("E")}, "/A%252FB": {formatPage("F")}},
			expected: expected{titles: []string{"B", "C", "D", "E", "F"}},
		},
		{
			name:     "a query in the page's charset",
			site:     rawRoutes{"/a": {formatOKResponse(html+"; charset=latin1", formatPage("", "/\xe9?\xe9"))}, "/%C3%A9?%E9": {formatPage("B")}},
			expected: expected{titles: []string{"B"}},
		},
		{
			name:     "one page in two spellings",
			site:     rawRoutes{"/a": {formatPage("", "/g?a=1&b=2#x", "/g?b=2&a=1")}, "/g?a=1&b=2": {formatPage("G")}, "/g?b=2&a=1": {formatPage("G")}},
			expected: expected{titles: []string{"G"}},
		},
		{
			name: "links that are not pages",
			site: rawRoutes{
				"/a": {formatPage("A", "mailto:a@b.test", "javascript:void(0)", "file:///x", "http://[bad", "/film.mp4")}, "/film.mp4": {formatPage("Film")}},
			expected: expected{titles: []string{"A"}, log: "not_http: 3"},
		},
		{
			name: "noscript",
			site: rawRoutes{
				"/a": {`<noscript><meta http-equiv=refresh content="0;url=/js"><a href=/b>x</a></noscript><h1>A</h1>`}, "/b": {formatPage("B")}, "/js": {formatPage("JS")}},
			expected: expected{titles: []string{"A", "B"}},
		},

		{
			name:     "a late charset",
			site:     rawRoutes{"/a": {"<!--" + filler + "--><meta charset=koi8-r>" + formatPage("\xde\xc1\xca")}},
			expected: expected{titles: []string{"чай"}},
		},
		{
			name:     "a BOM overrides the header",
			site:     rawRoutes{"/a": {formatOKResponse(html+"; charset=latin1", "\ufeff"+formatPage("é"))}},
			expected: expected{titles: []string{"é"}},
		},
		{
			name:     "the header overrides the meta tag",
			site:     rawRoutes{"/a": {formatOKResponse(html+"; charset=latin1", "<meta charset=utf-8>"+formatPage("\xe9"))}},
			expected: expected{titles: []string{"é"}},
		},
		{
			name:     "a code page's own name",
			site:     rawRoutes{"/a": {formatOKResponse(html+"; charset=CP932", formatPage("\x87\x40"))}},
			expected: expected{titles: []string{"①"}},
		},
		{
			name:     "two content types",
			site:     rawRoutes{"/a": {formatOKResponse(html+"\nContent-Type: text/html; charset=koi8-r", formatPage("\xde\xc1\xca"))}},
			expected: expected{titles: []string{"чай"}},
		},
		{
			name:     "undeclared UTF-8 with a truncated character",
			site:     rawRoutes{"/a": {"<p>ча\xd0...</p>" + formatPage("чайник")}},
			expected: expected{titles: []string{"чайник"}},
		},
		{
			name:     "undeclared windows-1252",
			site:     rawRoutes{"/a": {formatPage("\xc3\xa9\xe9\xe9")}},
			expected: expected{titles: []string{"Ã©éé"}},
		},

		{
			name:     "a truncated body",
			site:     rawRoutes{"/a": {formatResponse(200, "Content-Length: 99", formatPage("Cut")), formatPage("A")}},
			expected: expected{titles: []string{"A"}},
		},
		{
			name:     "an unrequested partial response",
			site:     rawRoutes{"/a": {formatResponse(206, "Content-Range: bytes 0-11/99", formatPage("Cut")), formatPage("A")}},
			expected: expected{titles: []string{"A"}},
		},
		{
			name:     "a partial response with the whole body",
			site:     rawRoutes{"/a": {formatResponse(206, "Content-Range: bytes 0-9/10", formatPage("A"))}},
			expected: expected{titles: []string{"A"}},
		},
		{
			name:     "too large after decompression",
			settings: settingValues{"download_maxsize": "1000"},
			site:     rawRoutes{"/a": {formatResponse(200, "Content-Encoding: gzip", compressGzip(formatPage("A")+filler))}},
			expected: expected{exit: 3, log: "download_maxsize"},
		},
		{
			name:     "a large archive is no gap",
			settings: settingValues{"download_maxsize": "1000"},
			site:     rawRoutes{"/a": {formatOKResponse("application/octet-stream", "PK"+filler)}},
			expected: expected{log: "not_a_document: 1"},
		},
		{
			name:     "a 404 with a broken body",
			site:     rawRoutes{"/a": {formatResponse(404, "Content-Encoding: gzip", "gone")}},
			expected: expected{log: "http_404: 1"},
		},
		{
			name:     "a broken body with an allowed status",
			settings: settingValues{"httperror_allowed_codes": "404"},
			site:     rawRoutes{"/a": {formatResponse(404, "Content-Length: 99", formatPage("Cut"))}},
			expected: expected{exit: 3, log: "cut short"},
		},
		{
			name:     "a 429 with a truncated body",
			site:     rawRoutes{"/a": {formatResponse(429, "Content-Length: 99", "slow"), formatPage("A")}},
			expected: expected{titles: []string{"A"}, log: "pausing a host"},
		},

		{
			name:     "a Refresh header",
			site:     rawRoutes{"/a": {formatResponse(200, "Refresh: 0; url=/b", formatPage("A"))}, "/b": {formatPage("B")}},
			expected: expected{titles: []string{"B"}},
		},
		{
			name:     "a Refresh header that reloads",
			site:     rawRoutes{"/a": {formatResponse(200, "Refresh: 5", formatPage("A"))}},
			expected: expected{titles: []string{"A"}},
		},
		{
			name:     "a refresh in UTF-16",
			site:     rawRoutes{"/a": {encodeUTF16(`<meta http-equiv=refresh content="0;url=/b">`)}, "/b": {formatPage("B")}},
			expected: expected{titles: []string{"B"}},
		},
		{
			name:     "an unescaped Location",
			site:     rawRoutes{"/a": {formatResponse(302, "Location: é 50%", "")}, "/%C3%A9%2050%": {formatPage("B")}},
			expected: expected{titles: []string{"B"}},
		},

		{
			name:     "robots.txt in UTF-16",
			site:     rawRoutes{"/robots.txt": {encodeUTF16("User-agent: *\r\nDisallow: /a")}, "/a": {formatPage("A")}},
			expected: expected{log: "robots_txt: 1"},
		},
		{
			name:     "a gzipped robots.txt",
			site:     rawRoutes{"/robots.txt": {formatOKResponse("text/plain", compressGzip("User-agent: *\nDisallow: /a"))}, "/a": {formatPage("A")}},
			expected: expected{log: "robots_txt: 1"},
		},
		{
			name:     "a missing robots.txt with a truncated body",
			site:     rawRoutes{"/robots.txt": {formatResponse(404, "Content-Length: 99", "no")}, "/a": {formatPage("A")}},
			expected: expected{titles: []string{"A"}},
		},
		{
			name:     "autothrottle_debug",
			settings: settingValues{"autothrottle_enabled": "true", "autothrottle_start_delay": "0", "autothrottle_debug": "true"},
			expected: expected{log: "autothrottle"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			// net/http's server would refuse some of these targets.
			url := startRawServer(t, func(target string, earlierCount int) string {
				responses := test.site[target]
				switch {
				case target == "/":
					return formatOKResponse(html, formatPage("Home", "/a"))
				case responses == nil:
					return formatResponse(404, "", "")
				}
				response := responses[min(earlierCount, len(responses)-1)]
				if !strings.HasPrefix(response, "HTTP/") {
					response = formatOKResponse(html, strings.Replace(response, "<h1></h1>", "", 1))
				}
				return response
			})
			definition := spidertest.NewDefinition(url, withHandler(func(page *spider.Page) {
				if text := spidertest.HeadingSelector.Text(page.Root()); text != nil && *text != "" {
					page.Emit(&spidertest.Title{Text: text})
				}
				page.FollowAll(page.Root(), spider.Links{}, spider.Request{})
			}))
			test.expected.titles = append(test.expected.titles, "Home")
			runCrawl(t, definition, newOptions(test.settings)).assert(t, test.expected)
		})
	}
}

// startRawServer serves one request on each connection. respond gets its target, and the number of
// earlier requests for that.
func startRawServer(t *testing.T, respond func(target string, earlierCount int) string) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var mu sync.Mutex
	requestCounts := map[string]int{}
	serveConn := func(conn net.Conn) {
		defer conn.Close() //nolint:errcheck // a lost response fails the crawl
		lines := textproto.NewReader(bufio.NewReader(conn))
		line, _ := lines.ReadLine()
		if _, err := lines.ReadMIMEHeader(); err == nil {
			target := strings.Fields(line)[1]
			mu.Lock()
			earlierCount := requestCounts[target]
			requestCounts[target]++
			mu.Unlock()
			_, _ = io.WriteString(conn, respond(target, earlierCount))
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveConn(conn)
		}
	}()
	return "http://" + listener.Addr().String()
}
