package stats

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

// The exit statuses of a crawler.
const (
	ExitComplete    = 0
	ExitFailed      = 1
	ExitUsage       = 2
	ExitGaps        = 3 // the crawl finished, but some requests, items or fields failed
	ExitInterrupted = 130
)

// StoppedByLimitFlag is the value of [Summary.StoppedBy] for a crawl that reached the item count of
// --limit. Such a crawl is exempt from expect.min_items.
const StoppedByLimitFlag = "--limit"

// floatTolerance absorbs rounding errors: 0.29 × 100 must not compare as less than 29.
const floatTolerance = 1e-9

// SeedSource is the origin of a crawl's start requests. Only SeedsFromSpec must produce at least one.
type SeedSource int

// The seed sources.
const (
	SeedsFromSpec SeedSource = iota
	SeedsFromQueue
	SeedsFromTasks
)

// MergeExitStatus returns the more severe of two exit statuses.
func MergeExitStatus(a, b int) int {
	bySeverity := []int{ExitComplete, ExitGaps, ExitInterrupted, ExitFailed, ExitUsage}
	return bySeverity[max(slices.Index(bySeverity, a), slices.Index(bySeverity, b))]
}

// RecordFailure adds message to s.Problems, and raises s.Exit to at least exit.
func (s *Summary) RecordFailure(exit int, message string) {
	s.Exit = MergeExitStatus(s.Exit, exit)
	s.Problems = append(s.Problems, message)
}

func (s *Summary) addProblem(format string, args ...any) {
	s.RecordFailure(ExitFailed, fmt.Sprintf(format, args...))
}

func (s *Summary) addGap(format string, args ...any) {
	s.Exit = MergeExitStatus(s.Exit, ExitGaps)
	s.Gaps = append(s.Gaps, fmt.Sprintf(format, args...))
}

func (s *Summary) addWarning(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// ComputeExitStatus sets Exit, Problems, Gaps and Warnings for a crawl that finished or reached a limit.
func (s *Summary) ComputeExitStatus(expect spider.Expect, source SeedSource) {
	defer s.suggestRepair(len(s.Problems))
	startCount := s.Counts[StartRequests]
	// A limit can stop the crawl in the middle of a start page that has already produced results.
	stoppedWithResults := s.StoppedBy != "" && s.Items+s.Pages > 0
	switch {
	case startCount == 0 && source == SeedsFromTasks && s.Counts[TasksStarted] == 0:
		s.addWarning("no task was waiting")
	case startCount == 0 && source == SeedsFromSpec:
		s.addProblem("`start` produced no request")
	case startCount > 0 && s.Counts[StartRequestsHandled] == 0 && !stoppedWithResults:
		s.addProblem("no start request succeeded%s", formatBreakdown(s.GivenUp))
	default:
		s.checkItemCount(expect)
		s.checkFillRates(expect.FillRates)
	}
	s.checkErrorLimits(expect)
	s.checkLostPages(expect)
	s.checkPaginations()
	s.checkRenderedPages()
	for _, position := range s.Counts.findPositionsWithout(LinkOutOfScope, LinkInScope) {
		s.addGap("%s: every link led out of allowed_domains", position)
	}
	if taskCount := s.Counts[TasksInvalid]; taskCount > 0 {
		s.addGap("%s failed to give a request", humanize.FormatCount(taskCount, "task"))
	}
	s.addMatchWarnings()
	s.addAlterationWarnings()
	if seedCount := s.Counts[frontier.CounterMalformedSeeds]; seedCount > 0 {
		s.addWarning("%s skipped", humanize.FormatCount(seedCount, "malformed seed"))
	}
}

// suggestRepair points to the repair command if the crawl received pages, and has more than earlierCount problems.
func (s *Summary) suggestRepair(earlierCount int) {
	if len(s.Problems) > earlierCount && s.Pages+s.Items > 0 {
		hint := "; if the site has changed, `spidergen repair " + s.Spider + "` proposes new selectors"
		s.Problems[len(s.Problems)-1] += hint
	}
}

// hasKnownItems reports whether items were dropped because they were already written. A low item count
// then does not indicate that the site has changed.
func (s *Summary) hasKnownItems() bool {
	return s.Counts.countEvents(spider.EventItemUnchanged) > 0 ||
		s.Items == 0 && s.Counts.countEvents(spider.EventItemDuplicate) > 0
}

func (s *Summary) checkItemCount(expect spider.Expect) {
	if expect.MinItems == nil {
		if s.Items == 0 && len(s.Types) > 0 && !s.hasKnownItems() {
			s.addProblem("no item was written (`expect: {min_items: 0}` allows that)")
		}
		return
	}
	itemCount := max(
		s.Items+s.Counts.countEvents(spider.EventItemUnchanged), s.Counts.countEvents(spider.EventItemEvaluated),
	)
	if itemCount < *expect.MinItems && s.StoppedBy != StoppedByLimitFlag {
		s.addProblem("%s: expect.min_items is %d, but the crawl wrote %s",
			expect.At, *expect.MinItems, humanize.FormatCount(itemCount, "item"))
	}
}

func (s *Summary) checkFillRates(minRates []spider.FillRate) {
	hasOtherItems := s.Counts.countEvents(spider.EventItemEvaluated) > 0 || s.Items > 0 && !s.hasKnownItems()
	for _, rate := range minRates {
		filledCount, itemCount := s.GetFillCounts(rate.Item, rate.Field)
		switch {
		case s.CountEvaluated(rate.Item) == 0 && hasOtherItems && rate.Fraction > 0 && s.StoppedBy == "":
			s.addProblem("%s: expect.filled names %s.%s, but no %[2]s was written", rate.At, rate.Item, rate.Field)
		case float64(filledCount)+floatTolerance < rate.Fraction*float64(itemCount):
			s.addProblem("%s: %s is filled in %s of items (%d of %d), and %.4g%% is expected",
				rate.At, s.formatFieldName(rate.Item, rate.Field),
				FormatPercent(filledCount, itemCount), filledCount, itemCount, rate.Fraction*100)
		}
	}
}

// formatFieldName returns "Book.price (shop.yaml:9)". A hidden field has no position.
func (s *Summary) formatFieldName(itemType, field string) string {
	name := itemType + "." + field
	for _, t := range s.Types {
		for _, f := range t.Fields {
			if t.Name == itemType && f.Name == field {
				return name + " (" + f.At + ")"
			}
		}
	}
	return name
}

// checkErrorLimits reports each kind of error as a gap. If expect has a limit for that kind, it reports
// a warning up to the limit, and a problem above it.
func (s *Summary) checkErrorLimits(expect spider.Expect) {
	checkLimit := func(key string, limit *spider.Limit, errorCount, totalCount int64, message string) {
		switch {
		case errorCount == 0:
		case limit == nil:
			s.addGap("%s", message)
		case errorCount > limit.Count && float64(errorCount) > limit.Fraction*float64(totalCount)+floatTolerance:
			s.addProblem("%s: %s, more than expect.%s allows", expect.At, message, key)
		default:
			s.addWarning("%s, which expect.%s allows", message, key)
		}
	}
	requestCount := s.Failed + s.Pages + s.Skipped.Total()
	emittedCount := s.Items + s.Counts.groupBySuffix(unwrittenItemsPrefix).Total()
	rejections := s.Counts.groupByPosition(spider.EventItemRejected)
	fieldErrors := s.Counts.groupByPosition(spider.EventFieldError)
	checkLimit("max_failed", expect.MaxFailed, s.Failed, requestCount,
		humanize.FormatCount(s.Failed, "request")+" given up"+formatBreakdown(s.GivenUp))
	checkLimit("max_rejected", expect.MaxRejected, s.Rejected, emittedCount,
		humanize.FormatCount(s.Rejected, "item")+" rejected"+formatBreakdown(rejections))
	checkLimit("max_field_errors", expect.MaxFieldErrors, s.FieldErrors, emittedCount,
		humanize.FormatCount(s.FieldErrors, "field error")+formatBreakdown(fieldErrors))
}

// addMatchWarnings reports the fields and selectors that never matched.
func (s *Summary) addMatchWarnings() {
	for _, t := range s.Types {
		for _, f := range t.Fields {
			hasErrors := s.Counts[FormatCounterName(spider.EventFieldError, f.At)] > 0 // so it matched
			filledCount, _ := s.GetFillCounts(t.Name, f.Name)
			if t.Items > 0 && f.Filled+filledCount == 0 && !hasErrors && !s.isSetAfterOnly(t.Name, f.Name) {
				s.addWarning("%s: %s.%s never matched: it is empty in every item", f.At, t.Name, f.Name)
			}
		}
	}
	for _, position := range s.Counts.findPositionsWithout(spider.EventSelectorEvaluated, spider.EventSelectorMatched) {
		s.addWarning("%s: the selector never matched", position)
	}
}

// findPositionsWithout returns the sorted spec positions that have the event present, but not absent.
func (c Counts) findPositionsWithout(present, absent spider.Event) []string {
	positions := slices.Sorted(maps.Keys(c.groupByPosition(present)))
	return slices.DeleteFunc(positions, func(position string) bool { return c[FormatCounterName(absent, position)] > 0 })
}

// formatBreakdown returns " (a: 2, b: 1)", or "" if c is empty.
func formatBreakdown(c Counts) string {
	if len(c) == 0 {
		return ""
	}
	return " (" + c.String() + ")"
}
