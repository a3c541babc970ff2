package stats

import (
	"cmp"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// CountEvaluated returns the number of items of a type that `expect` is evaluated on: those that reached an `only`
// step, or without one those that were written.
func (s *Summary) CountEvaluated(itemType string) int64 {
	return cmp.Or(s.Counts[FormatCounterName(spider.EventItemEvaluated, itemType)], s.Counts[WrittenPrefix+itemType])
}

// GetFillCounts returns the number of evaluated items that have a value in field, and the number of all of them.
func (s *Summary) GetFillCounts(itemType, field string) (filledCount, itemCount int64) {
	filledCount, itemCount = s.Counts[formatFilledCounterName(itemType, field)], s.Counts[WrittenPrefix+itemType]
	evaluatedCount := s.Counts[FormatCounterName(spider.EventItemEvaluated, itemType)]
	evaluatedFilled := s.Counts[FormatCounterName(spider.EventFieldEvaluated, itemType+"."+field)]
	// A step after `only` gives its field a value in the written items alone.
	isWrittenRateHigher := float64(filledCount)*float64(evaluatedCount) > float64(evaluatedFilled)*float64(itemCount)
	isSetLater := s.isSetByPipeline[itemType+"."+field] && (evaluatedFilled == 0 || isWrittenRateHigher)
	if evaluatedCount == 0 || isSetLater {
		return filledCount, itemCount
	}
	return evaluatedFilled, evaluatedCount
}
