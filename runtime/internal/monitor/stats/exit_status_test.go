package stats

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
)

var (
	bookType   = &item.Type{Name: "Book", Fields: []item.Field{{Name: "price", At: "s.yaml:4"}}}
	definition = &spider.Definition{Name: "s", Items: []*item.Type{bookType, {Name: "Shop"}}}
)

func TestComputeExitStatus(t *testing.T) {
	expectPrices := func(itemType string, share float64) spider.Expect {
		return spider.Expect{FillRates: []spider.FillRate{{At: "s.yaml:9", Item: itemType, Field: "price", Fraction: share}}}
	}
	formatName := func(event spider.Event) string { return FormatCounterName(event, "s.yaml:4") }
	fieldErrors, rejected := formatName(spider.EventFieldError), formatName(spider.EventItemRejected)
	maxFifthRejected := spider.Expect{MaxRejected: &spider.Limit{Fraction: 0.2}}
	for name, tt := range map[string]struct {
		addedCounts  Counts // added to 100 books, of which 29 have a price
		stoppedBy    string
		expect       spider.Expect
		expectedExit int
		expectedText string
	}{
		"no expectations":    {expectedText: "100 items: price 29%"},
		"fill rate is exact": {expect: expectPrices("Book", 0.29)},
		"fill rate is too low": {
			expect: expectPrices("Book", 0.3), expectedExit: ExitFailed,
			expectedText: "Book.price (s.yaml:4) is filled in 29% of items",
		},
		"a failed expectation points to repair": {
			expect: expectPrices("Book", 0.3), expectedExit: ExitFailed, expectedText: "`spidergen repair s`",
		},
		"fill rate of an unwritten type": {
			expect: expectPrices("Shop", 0.3), expectedExit: ExitFailed, expectedText: "no Shop was written",
		},
		"field never matches": {
			addedCounts: Counts{FilledPrefix + "Book.price": -29}, expectedText: "s.yaml:4: Book.price never matched",
		},
		"selector never matches": {
			addedCounts:  Counts{formatName(spider.EventSelectorEvaluated): 3},
			expectedText: "s.yaml:4: the selector never matched",
		},
		"field errors without a limit": {
			addedCounts: Counts{fieldErrors: 2}, expectedExit: ExitGaps, expectedText: "2 field errors (s.yaml:4: 2)",
		},
		"field errors at the limit": {
			addedCounts: Counts{fieldErrors: 2}, expect: spider.Expect{MaxFieldErrors: &spider.Limit{Count: 2}},
		},
		"field errors above the limit": {
			addedCounts: Counts{fieldErrors: 2}, expect: spider.Expect{MaxFieldErrors: &spider.Limit{}},
			expectedExit: ExitFailed, expectedText: "max_field_errors",
		},
		"rejected item without a limit": {
			addedCounts: Counts{rejected: 1}, expectedExit: ExitGaps, expectedText: "1 item rejected",
		},
		"rejected share at the limit": {addedCounts: Counts{rejected: 25}, expect: maxFifthRejected},
		"rejected share above the limit": {
			addedCounts: Counts{rejected: 26}, expect: maxFifthRejected, expectedExit: ExitFailed,
		},
		"no items": {
			addedCounts:  Counts{WrittenPrefix + "Book": -100},
			expectedExit: ExitFailed, expectedText: "no item was written",
		},
		"unchanged items count toward min_items": {
			addedCounts: Counts{WrittenPrefix + "Book": -100, formatName(spider.EventItemUnchanged): 5},
			expect:      spider.Expect{MinItems: new(int64(5))}, expectedText: "known: 5",
		},
		"--limit is exempt from min_items": {
			stoppedBy: StoppedByLimitFlag, expect: spider.Expect{MinItems: new(int64(101))}, expectedText: "s: stopped",
		},
		"other limits are not exempt from min_items": {
			stoppedBy: "closespider_timeout", expect: spider.Expect{MinItems: new(int64(101))},
			expectedExit: ExitFailed, expectedText: "expect.min_items is 101, but the crawl wrote 100 items",
		},
		"no start requests": {
			addedCounts: Counts{StartRequests: -1}, expectedExit: ExitFailed, expectedText: "produced no request",
		},
		"some links are in scope": {addedCounts: Counts{formatName(LinkOutOfScope): 1, formatName(LinkInScope): 1}},
		"no link is in scope": {
			addedCounts: Counts{formatName(LinkOutOfScope): 1}, expectedExit: ExitGaps, expectedText: "allowed_domains",
		},
	} {
		t.Run(name, func(t *testing.T) {
			counts := Counts{
				StartRequests: 1, StartRequestsHandled: 1, WrittenPrefix + "Book": 100, FilledPrefix + "Book.price": 29,
			}
			counts.Add(tt.addedCounts)
			s := NewSummary(definition, frontier.Status{Counters: counts}, 0)
			s.StoppedBy = tt.stoppedBy
			s.ComputeExitStatus(tt.expect, SeedsFromSpec)
			if s.Exit != tt.expectedExit || !strings.Contains(s.String(), tt.expectedText) {
				t.Errorf("expected exit %d and %q, got\n%s", tt.expectedExit, tt.expectedText, s)
			}
		})
	}
}
