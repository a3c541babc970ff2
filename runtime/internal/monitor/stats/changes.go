package stats

import (
	"fmt"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// ReasonLostWorker is the key in [Summary.GivenUp] of the requests on which workers repeatedly crashed.
const ReasonLostWorker = "lost_worker"

// CountChanges sets s.Changes, for a crawl that tracks its items.
func (s *Summary) CountChanges() {
	s.Changes = Counts{spider.KindNew: 0, spider.KindChanged: 0, spider.KindRemoved: 0}
	s.Changes.Add(s.Counts.groupBySuffix(spider.ChangeEventPrefix))
}

// FormatChanges returns "2 new, 1 changed, 0 removed", or "" for nil.
func FormatChanges(changes Counts) string {
	if changes == nil {
		return ""
	}
	return fmt.Sprintf("%d new, %d changed, %d removed",
		changes[spider.KindNew], changes[spider.KindChanged], changes[spider.KindRemoved])
}

// WasLimited reports whether a limit, or the max_pages of a pagination, cut the crawl short.
func (s *Summary) WasLimited() bool {
	return s.StoppedBy != "" || s.Counts.countEvents(spider.EventMaxPagesReached) > 0
}

// MayLackItems reports whether the crawl stopped early, lost pages or next pages, or had rows that an output rejected.
func (s *Summary) MayLackItems() bool {
	for event := range paginationGapMessages {
		if s.Counts.countEvents(event) > 0 {
			return true
		}
	}
	return s.WasLimited() || s.Failed > 0 || s.Counts[FormatCounterName(spider.EventItemRejected, "output")] > 0
}

// AddProblem fails the run.
func (s *Summary) AddProblem(format string, args ...any) { s.addProblem(format, args...) }

// AddWarning adds to s.Warnings.
func (s *Summary) AddWarning(format string, args ...any) { s.addWarning(format, args...) }

// ListCheckedTypes returns the statistics of the items that expect is evaluated on. It omits a field that a step sets
// after `only`, whose fill rate depends on what has changed.
func (s *Summary) ListCheckedTypes() (types []ItemTypeStats) {
	for _, t := range s.Types {
		checked := ItemTypeStats{Name: t.Name, Items: s.CountEvaluated(t.Name)}
		for _, f := range t.Fields {
			if !s.isSetAfterOnly(t.Name, f.Name) {
				filledCount, _ := s.GetFillCounts(t.Name, f.Name)
				checked.Fields = append(checked.Fields, FieldStats{Name: f.Name, Filled: filledCount})
			}
		}
		types = append(types, checked)
	}
	return types
}

// isSetAfterOnly reports whether a step may give a field its value after `only`.
func (s *Summary) isSetAfterOnly(itemType, field string) bool {
	return s.isSetByPipeline[itemType+"."+field] && s.Counts[FormatCounterName(spider.EventItemEvaluated, itemType)] > 0
}
