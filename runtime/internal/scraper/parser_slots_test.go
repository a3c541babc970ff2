package scraper

import (
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestLargeHTMLPagesAreParsedInSequence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := newParserSlots(4)
		large := &httpclient.Response{Size: 20 << 20, Header: http.Header{"Content-Type": {"text/html"}}}
		var runningCount atomic.Int64
		for _, response := range []*httpclient.Response{large, large, {Size: 20 << 20}, nil} {
			go func() {
				slots.acquire(response)
				runningCount.Add(1)
			}()
		}
		synctest.Wait()
		assert.Equal(t, runningCount.Load(), 3, "pages that got a slot")
		slots.release(large)
		synctest.Wait()
		assert.Equal(t, runningCount.Load(), 4, "pages that got a slot after a release")
	})
}
