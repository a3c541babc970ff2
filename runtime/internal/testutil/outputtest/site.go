package outputtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

// StartSite serves a binary tree of the pages 1 to pageCount, and returns a spider that emits the number of each as
// a [spidertest.Title]. It calls onRequest before it serves a page.
func StartSite(t *testing.T, pageCount int, onRequest func(page int)) *spider.Definition {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			http.NotFound(w, r)
			return
		}
		onRequest(page)
		_, _ = fmt.Fprintf(w, "<h1>%d</h1><a href=/%d>a</a><a href=/%d>b</a>",
			page, min(2*page, pageCount), min(2*page+1, pageCount))
	}))
	t.Cleanup(site.Close)
	return spidertest.NewDefinition(site.URL + "/1")
}
