package stats

import (
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

// checkRenderedPages reports the rendered pages that are known to lack content, and their failed requests.
func (s *Summary) checkRenderedPages() {
	gaps := s.Counts.groupByPosition(spider.EventRenderGap)
	for _, position := range slices.Sorted(maps.Keys(gaps)) {
		s.addGap("%s: a rendered page was incomplete %s; the log gives the reasons",
			position, humanize.FormatCount(gaps[position], "time"))
	}
	if failures := s.Counts.groupByPosition(spider.EventRenderRequestFailed); len(failures) > 0 {
		s.addWarning("%s of rendered pages for their own data or scripts failed%s",
			humanize.FormatCount(failures.Total(), "request"), formatBreakdown(failures))
	}
}
