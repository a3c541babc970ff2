// Package stats defines the counters of a crawl, and computes its summary and exit status from them.
//
// The frontier commits counters together with the pages that they describe, so they cover the whole
// crawl: every resumed run and every worker.
package stats

import (
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// Counts maps counter names to values. The names are stored in job directories and in Redis, so they
// must not change.
type Counts map[string]int64

// Counter names.
const (
	PagesProcessed       = "pages"
	RequestsSent         = "requests/sent"
	RequestsRetried      = "requests/retried"
	RequestsRedirected   = "requests/redirected"
	RequestsCached       = "requests/cached"
	BytesReceived        = "bytes"
	Logins               = "logins"
	StartRequests        = "start/requests"
	StartRequestsHandled = "start/handled"
	TasksStarted         = "tasks/begun"
	TasksInvalid         = "tasks/unusable" // tasks whose row produces no request
)

// Prefixes of counter names.
const (
	ResponsesPrefix   = "responses/"     // + HTTP status
	WrittenPrefix     = "written/"       // + item type
	FilledPrefix      = "filled/"        // + Item.field
	FailedPrefix      = "given_up/"      // + reason
	NotSentPrefix     = "not_sent/"      // + reason
	SkippedPrefix     = "skipped/"       // + reason
	DroppedHostPrefix = "dropped_hosts/" // + host

	unwrittenItemsPrefix = "items/" // + reason
	filesPrefix          = "files/" // + result
)

// The results of the scope check for the links of one spec entry.
const (
	LinkInScope    spider.Event = "links/in_scope"
	LinkOutOfScope spider.Event = "links/out_of_scope"
)

// FormatCounterName returns the name of the counter for event at a spec position such as "shop.yaml:9".
func FormatCounterName(event spider.Event, position string) string {
	return string(event) + "@" + position
}

func formatFilledCounterName(itemType, field string) string {
	return FilledPrefix + itemType + "." + field
}

// Add adds each counter of other to c.
func (c Counts) Add(other Counts) {
	for name, count := range other {
		c[name] += count
	}
}

// Errors returns the number of failed requests, rejected items and field errors.
func (c Counts) Errors() int64 { return c.Failures() + c.sumPositive(string(spider.EventFieldError)) }

// Failures returns the number of failed requests and rejected items, which closespider_errorcount limits.
func (c Counts) Failures() int64 {
	return c.sumPositive(FailedPrefix) + c.sumPositive(string(spider.EventItemRejected))
}

// sumPositive ignores the negative counts with which a retry cancels an earlier failure.
func (c Counts) sumPositive(prefix string) (sum int64) {
	for name, count := range c {
		if strings.HasPrefix(name, prefix) {
			sum += max(0, count)
		}
	}
	return sum
}

// Total returns the sum of all counters.
func (c Counts) Total() (total int64) {
	for _, count := range c {
		total += count
	}
	return total
}

// groupBySuffix returns the nonzero counters that start with prefix, by the rest of their names,
// summed over all spec positions.
func (c Counts) groupBySuffix(prefix string) Counts {
	group := Counts{}
	for name, count := range c {
		if suffix, ok := strings.CutPrefix(name, prefix); ok && count != 0 {
			suffix, _, _ = strings.Cut(suffix, "@")
			group[suffix] += count
		}
	}
	return group
}

// groupByPosition returns the nonzero counters of event, by spec position.
func (c Counts) groupByPosition(event spider.Event) Counts {
	group := Counts{}
	for name, count := range c {
		if position, ok := strings.CutPrefix(name, FormatCounterName(event, "")); ok && count != 0 {
			group[position] = count
		}
	}
	return group
}

// countEvents returns the number of occurrences of event, at all spec positions.
func (c Counts) countEvents(event spider.Event) int64 { return c.groupByPosition(event).Total() }
