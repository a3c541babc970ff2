package scraper

import (
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/scope"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// maxLoggedURLLength shortens a URL that is too long to send.
const maxLoggedURLLength = 100

// AdmitRequest implements [spider.Callbacks]. It filters a request that the page makes, and counts the result.
func (w *requestWorker) AdmitRequest(req *request.Request) bool {
	rejection := w.filter.Check(req)
	w.links.countRequest(req, rejection)
	switch rejection {
	case RejectedOutOfScope:
		w.links.increment(stats.DroppedHostPrefix + w.scraper.offsiteHosts.intern(scope.StripPort(req.Host())))
	case RejectedURLLength:
		url := req.URL[:min(len(req.URL), maxLoggedURLLength)] + "…"
		w.scraper.options.Log.Warn("a URL is longer than urllength_limit", "url", url, "at", req.At)
	}
	if rejection == NotRejected || rejection == RejectedDuplicate {
		w.links.hasRequest = true
	} else if req.Kind == request.KindAnnounced {
		w.links.increment(stats.FormatCounterName(spider.EventNextPageNotSent, req.At))
	}
	return rejection == NotRejected
}

// linkCounter counts what happens to one page's requests. The usual link, a duplicate from the same
// spec entry as the previous one, costs no map lookup.
type linkCounter struct {
	lastInScopeAt  string // the spec entry of the last request that was in scope
	hasRequest     bool   // the page made a request, whether or not that is a duplicate
	duplicateCount int64
	counts         stats.Counts
}

func (c *linkCounter) countRequest(req *request.Request, rejection Rejection) {
	// These two counters reveal a spec entry all of whose links are out of scope.
	if req.Kind != request.KindLink || req.FromSelector {
		if rejection == RejectedOutOfScope {
			c.increment(stats.FormatCounterName(stats.LinkOutOfScope, req.At))
		} else if req.At != c.lastInScopeAt {
			c.lastInScopeAt = req.At
			c.increment(stats.FormatCounterName(stats.LinkInScope, req.At))
		}
	}
	switch rejection {
	case NotRejected:
	case RejectedDuplicate:
		c.duplicateCount++
	default:
		c.increment(stats.NotSentPrefix + string(rejection))
	}
}

func (c *linkCounter) increment(name string) {
	if c.counts == nil {
		c.counts = stats.Counts{}
	}
	c.counts[name]++
}

// flushTo adds the counts to total, and resets them.
func (c *linkCounter) flushTo(total stats.Counts) {
	total.Add(c.counts)
	if c.duplicateCount > 0 {
		total[frontier.CounterDuplicates] += c.duplicateCount
	}
	c.counts, c.duplicateCount = nil, 0
}

// maxBoundedNames bounds the number of counters that a site can create by linking to ever more hosts.
const maxBoundedNames = 1000

// boundedNames is a set of at most maxBoundedNames names. It is safe for concurrent use.
type boundedNames struct {
	mu    sync.Mutex
	names map[string]bool
}

// intern returns name if the set has it or has room for it, and otherwise "(others)".
func (b *boundedNames) intern(name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.names[name] && len(b.names) >= maxBoundedNames {
		return "(others)"
	}
	if b.names == nil {
		b.names = map[string]bool{}
	}
	b.names[name] = true
	return name
}
