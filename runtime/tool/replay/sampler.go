package replay

import (
	"cmp"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/item"
)

const (
	// maxDiscardedResponses limits the responses that are fetched but not recorded: those that fail, and
	// those that are searched for a page or an item type that has no sample yet.
	maxDiscardedResponses = 40
	// maxQueuedPerEntry limits the queued requests of each entry of the spec.
	maxQueuedPerEntry = 100
)

// sampler is the queue of a crawl that records a few responses of each page. It sends one request at
// a time, so an unchanged site gives the same samples again.
type sampler struct {
	samplesPerPage int
	queue          []*request.Request
	fingerprints   map[request.Fingerprint]bool
	enqueuedCounts map[string]int // by spec position
	sentCounts     map[string]int // by spec position
	sampleCounts   map[string]int // by page
	coverage       map[coverageKey]bool
}

// coverageKey is an item type that some page emitted, or a page that some request was sent to.
type coverageKey struct{ itemType, page string }

func newSampler(samplesPerPage int) *sampler {
	return &sampler{
		samplesPerPage: samplesPerPage, fingerprints: map[request.Fingerprint]bool{}, coverage: map[coverageKey]bool{},
		enqueuedCounts: map[string]int{}, sentCounts: map[string]int{}, sampleCounts: map[string]int{},
	}
}

func (s *sampler) enqueueRequests(requests ...*request.Request) {
	for _, req := range requests {
		fingerprint := req.Fingerprint()
		if !s.fingerprints[fingerprint] && s.enqueuedCounts[req.At]-s.sentCounts[req.At] < maxQueuedPerEntry {
			s.fingerprints[fingerprint] = true
			s.enqueuedCounts[req.At]++
			s.queue = append(s.queue, req)
		}
	}
}

func (s *sampler) dequeueRequest(index int) *request.Request {
	req := s.queue[index]
	s.queue = slices.Delete(s.queue, index, index+1)
	s.sentCounts[req.At]++
	return req
}

func (s *sampler) needsSamples(page string) bool { return s.sampleCounts[page] < s.samplesPerPage }

// selectNextIndex prefers a page that needs samples, and then the entry with the fewest requests sent.
func (s *sampler) selectNextIndex() int {
	rank := func(req *request.Request) int {
		if s.needsSamples(req.Page) {
			return 0
		}
		return 1
	}
	return slices.Index(s.queue, slices.MinFunc(s.queue, func(a, b *request.Request) int {
		return cmp.Or(rank(a)-rank(b), s.sentCounts[a.At]-s.sentCounts[b.At])
	}))
}

// addCoverage records the item types and target pages of run, and reports whether any is new.
func (s *sampler) addCoverage(run *pageRun) bool {
	previousSize := len(s.coverage)
	for _, it := range run.items {
		s.coverage[coverageKey{itemType: *it.Get("_type").Text()}] = true
	}
	for _, req := range run.requests {
		s.coverage[coverageKey{page: req.Page}] = true
	}
	return len(s.coverage) > previousSize
}

// isComplete reports whether every item type was emitted, and every page has a sample.
func (s *sampler) isComplete(itemTypes []*item.Type, pages []string) bool {
	for _, itemType := range itemTypes {
		if !s.coverage[coverageKey{itemType: itemType.Name}] {
			return false
		}
	}
	return !slices.ContainsFunc(pages, func(page string) bool { return s.sampleCounts[page] == 0 })
}
