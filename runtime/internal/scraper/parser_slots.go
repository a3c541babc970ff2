package scraper

import (
	"context"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

// The tree of an HTML page can take over 30 times the page's size. So the pages above minLargePageSize that are parsed
// at one time may have maxLargePageBytes together, and a larger one is parsed alone.
const (
	minLargePageSize  = 1 << 20
	maxLargePageBytes = 32 << 20
)

// parserSlots limits the pages that use the CPU at one time.
type parserSlots struct {
	slots          chan struct{}
	largePageBytes *semaphore.Weighted
}

func newParserSlots(count int) parserSlots {
	return parserSlots{make(chan struct{}, count), semaphore.NewWeighted(maxLargePageBytes)}
}

// weighResponse returns the share of maxLargePageBytes that response, which may be nil, takes.
func weighResponse(response *httpclient.Response) int64 {
	if response == nil || response.Size <= minLargePageSize ||
		!strings.Contains(strings.ToLower(response.Header.Get("Content-Type")), "html") {
		return 0
	}
	return min(response.Size, maxLargePageBytes)
}

func (p parserSlots) acquire(response *httpclient.Response) {
	if weight := weighResponse(response); weight > 0 {
		_ = p.largePageBytes.Acquire(context.Background(), weight) // it fails only with its context
	}
	p.slots <- struct{}{}
}

func (p parserSlots) release(response *httpclient.Response) {
	<-p.slots
	if weight := weighResponse(response); weight > 0 {
		p.largePageBytes.Release(weight)
	}
}
