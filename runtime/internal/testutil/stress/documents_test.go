//go:build linux

package stress

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// feedFormat is the syntax of a feed. row takes an ID and a text.
type feedFormat struct{ prefix, row, separator, suffix string }

var feedFormats = map[string]feedFormat{
	"xml":   {`<?xml version="1.0"?><rows>`, "<row><id>%d</id><text>%s</text></row>", "\n", "</rows>"},
	"csv":   {"id,text\r\n", `%d,"%s"`, "\r\n", ""},
	"jsonl": {"", `{"id":%d,"text":"%s"}`, "\n", "\n"},
	"json":  {"[", `{"id":%d,"text":"%s"}`, ",", "]"},
}

// newFeedHandler serves rowCount rows of slightly more than 1,000 bytes each.
func newFeedHandler(format feedFormat, rowCount int) pageHandler {
	text := strings.Repeat("a word, é ", 91)
	return func(out *bufio.Writer, _ http.ResponseWriter, _ *http.Request, _ int) {
		separator := format.prefix
		for id := 1; id <= rowCount; id++ {
			if !writeText(out, "%s"+format.row, separator, id, text) {
				return
			}
			separator = format.separator
		}
		writeText(out, "%s", format.suffix)
	}
}

func TestLargeFeeds(t *testing.T) {
	rowCount := selectSize(10_000, 1_000_000)
	for name, format := range feedFormats {
		t.Run(name, func(t *testing.T) {
			url := startServer(t, newFeedHandler(format, rowCount))
			runCrawler(t, crawlOptions{url: url, page: name}).requireResult(t, expectation{itemCount: rowCount})
		})
	}
}

func TestLimitStopsInMiddleOfFeed(t *testing.T) {
	url := startServer(t, newFeedHandler(feedFormats["csv"], 30_000))
	runCrawler(t, crawlOptions{url: url, page: "csv", args: "--limit 5"}).requireResult(t, expectation{itemCount: 5})
}

func compressGzip(data string) string {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = io.WriteString(w, data)
	_ = w.Close()
	return compressed.String()
}

// createZIP returns an archive of memberCount files that each contain data.
func createZIP(memberCount int, data string) string {
	method := zip.Deflate
	if data == "" {
		method = zip.Store // much faster for many members
	}
	var compressed bytes.Buffer
	archive := zip.NewWriter(&compressed)
	for i := range memberCount {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i, ".xml"), Method: method})
		_, _ = io.WriteString(w, data)
	}
	_ = archive.Close()
	return compressed.String()
}

func TestBombs(t *testing.T) {
	depth := selectSize(10_000, 1_000_000)
	oneMebibyte := strings.Repeat(" ", 1<<20)
	gzipBomb := strings.Repeat(compressGzip(oneMebibyte), 10_000)
	nestedEntities := `<!DOCTYPE rows [<!ENTITY e0 "ha">`
	for i := range 12 {
		nestedEntities += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	nestedEntities += "]><rows><row><id>&e12;</id></row></rows>"
	repeatedEntity := `<!DOCTYPE r [<!ENTITY e "` + oneMebibyte + `">]><r>` + strings.Repeat("<row>&e;</row>", depth)
	regexInput := "<h1>" + strings.Repeat("a", 100) + "!</h1>"
	expectFailure := func(log string) expectation { return expectation{exit: 1, log: log} }
	sizeLimits := fmt.Sprintf("-s download_maxsize=%dMiB -s spool_maxsize=%dMiB", selectSize(16, 64), selectSize(16, 256))
	for _, tt := range []struct {
		name, page, contentEncoding, body string
		expected                          expectation
	}{
		{"gzip encoding", "links", "gzip", gzipBomb, expectFailure("download_maxsize")},
		{"stacked encodings", "links", "gzip, gzip", compressGzip(gzipBomb), expectFailure("download_maxsize")},
		{"gzip file", "xml", "", gzipBomb, expectFailure("spool_maxsize")},
		{"nested gzip", "xml", "", compressGzip(compressGzip(compressGzip(compressGzip("<rows/>")))), expectFailure("gzip")},
		{"large ZIP", "xml", "", createZIP(selectSize(20, 300), oneMebibyte), expectFailure("spool_maxsize")},
		{"ZIP of many members", "xml", "", createZIP(100_001, ""), expectFailure("100000")},
		{"nested entities", "xml", "", nestedEntities, expectFailure("entit")},
		{"repeated entity", "xml", "", repeatedEntity, expectFailure("entit")},
		{"XML nesting", "xml", "", strings.Repeat("<a>", depth), expectFailure("512")},
		{"JSON nesting", "json", "", strings.Repeat("[", 20_000), expectFailure("1000")},
		{"streamed JSON nesting", "json", "", strings.Repeat("[", 2<<20), expectFailure("1000")},
		{"HTML nesting", "links", "", strings.Repeat("<div>", depth/5) + "<h1>1</h1>", expectation{itemCount: 1}},
		{
			"HTML formatting", "links", "", strings.Repeat("<b><i><font size=1>", depth/20) + "<h1>1</h1>",
			expectation{itemCount: 1},
		},
		{"regex", "regex", "", regexInput, expectation{exit: 3, log: "field error"}},
		{"regex in XPath", "xpath_regex", "", regexInput, expectFailure("re:test")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			url := startServer(t, func(out *bufio.Writer, w http.ResponseWriter, _ *http.Request, _ int) {
				w.Header().Set("Content-Encoding", tt.contentEncoding)
				_, _ = out.WriteString(tt.body)
			})
			result := runCrawler(t, crawlOptions{url: url, page: tt.page, args: sizeLimits, maxMegabytes: 300})
			if tt.page == "regex" { // the item is written, with a null ID
				delete(result.countsByID, 0)
			}
			result.requireResult(t, tt.expected)
		})
	}
}
