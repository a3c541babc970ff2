package stats

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// SelectedPrefix, followed by the name of a page, counts the selected requests for that page which have ended.
const SelectedPrefix = "selected/"

// A page affects the exit status if it lost at least minLostCount requests, and more than one of these percentages.
const (
	minLostCount       = 5
	gapLostPercent     = 10
	failureLostPercent = 50
)

// PageLosses describes the selected requests for one page of the spec that gave no data.
type PageLosses struct {
	Page     string `json:"page"`
	Lost     int64  `json:"lost"`
	Selected int64  `json:"selected"`
	// Cause is the most common one, and ExampleURL is a request that has it.
	Cause      string `json:"cause"`
	ExampleURL string `json:"example_url"`
	// RedirectTarget is where a temporary redirect of ExampleURL led, if it had one.
	RedirectTarget string `json:"redirect_target,omitempty"`
}

// ComputeExitStatus returns the status that the share of lost requests calls for.
func (p PageLosses) ComputeExitStatus() int {
	switch {
	case p.Lost < minLostCount || p.Lost*100 <= p.Selected*gapLostPercent:
		return ExitComplete
	case p.Lost*100 <= p.Selected*failureLostPercent:
		return ExitGaps
	}
	return ExitFailed
}

// String returns "book: 3 of 40 requests, mostly http_404, such as URL".
func (p PageLosses) String() string {
	text := fmt.Sprintf("%s: %d of %d requests, mostly %s, such as %s",
		p.Page, p.Lost, p.Selected, p.Cause, p.ExampleURL)
	if p.RedirectTarget != "" {
		text += " (redirected to " + p.RedirectTarget + ")"
	}
	return text
}

// checkLostPages fails a crawl in which a page lost most of its requests, unless expect.max_failed decides. A smaller
// share needs no message here, because those requests count as given up.
func (s *Summary) checkLostPages(expect spider.Expect) {
	for _, page := range s.Lost {
		if expect.MaxFailed == nil && page.ComputeExitStatus() == ExitFailed {
			s.addProblem("the page %s lost %s of its requests (%d of %d), and expect.max_failed does not allow that",
				page.Page, FormatPercent(page.Lost, page.Selected), page.Lost, page.Selected)
		}
	}
}

var paginationGapMessages = map[spider.Event]string{
	spider.EventNextPageNotSent: "the site announced a next page that could not be sent",
	spider.EventNextPageMissing: "`while` is true, but the response has no cursor or link for the next page",
	spider.EventCursorRepeated:  "`while` is true, but the cursor repeats; if the site expects that, set dont_filter",
	spider.EventTooManyEmptyPages: fmt.Sprintf("`while` is still true after %d empty or repeated pages in a row",
		spider.MaxEmptyPages),
}

// checkPaginations reports each pagination that ended although the site had announced more pages.
func (s *Summary) checkPaginations() {
	for _, event := range slices.Sorted(maps.Keys(paginationGapMessages)) {
		for _, position := range slices.Sorted(maps.Keys(s.Counts.groupByPosition(event))) {
			s.addGap("%s: pagination ended early: %s", position, paginationGapMessages[event])
		}
	}
}
