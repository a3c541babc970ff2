//go:build linux

package stress

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"testing"
)

// pageHandler writes the body of a page to out. pageID is the number at the end of the path, or 0.
type pageHandler func(out *bufio.Writer, w http.ResponseWriter, r *http.Request, pageID int)

func (h pageHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/robots.txt" {
		pageID, _ := strconv.Atoi(path.Base(r.URL.Path))
		out := bufio.NewWriter(w)
		h(out, w, r, pageID)
		_ = out.Flush() // the crawler may have closed the connection
	}
}

// startServer returns the URL of the server's root, with its trailing slash.
func startServer(t *testing.T, h pageHandler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL + "/"
}

// writeText is fmt.Fprintf. It returns false once the crawler has closed the connection.
func writeText(w io.Writer, format string, args ...any) bool {
	_, err := fmt.Fprintf(w, format, args...)
	return err == nil
}

// serveInfiniteChain links each page to the next.
func serveInfiniteChain(out *bufio.Writer, _ http.ResponseWriter, _ *http.Request, pageID int) {
	writeText(out, `<h1>%d</h1><a href="/%d">next</a>`, pageID, pageID+1)
}

// newIndexHandler returns a site whose root page has an entry for each of pageCount other pages.
func newIndexHandler(
	pageCount int, prefix, suffix string, formatEntry func(r *http.Request, pageID int) string,
) pageHandler {
	return func(out *bufio.Writer, _ http.ResponseWriter, r *http.Request, pageID int) {
		if pageID > 0 {
			writeText(out, "<h1>%d</h1>", pageID)
			return
		}
		writeText(out, "%s", prefix)
		for i := range pageCount {
			writeText(out, "%s", formatEntry(r, i+1))
		}
		writeText(out, "%s", suffix)
	}
}

// newLinkIndexHandler returns a site whose root page links to pageCount other pages.
func newLinkIndexHandler(pageCount int) pageHandler {
	return newIndexHandler(pageCount, "<html>", "", func(_ *http.Request, pageID int) string {
		return fmt.Sprintf(`<li><a href="/%d">page</a>`, pageID)
	})
}
