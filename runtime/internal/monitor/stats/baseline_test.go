package stats

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

func TestCheckDropComparesWithTheMedian(t *testing.T) {
	newTypes := func(itemCount, filledCount int64) []ItemTypeStats {
		fields := []FieldStats{{Name: "price", Filled: filledCount}}
		return []ItemTypeStats{{Name: "Book", Items: itemCount, Fields: fields}}
	}
	baseline := NewBaseline([][]ItemTypeStats{newTypes(1000, 10), newTypes(100, 100), newTypes(90, 90)})
	for _, test := range []struct {
		itemCount, filledCount int64
		hasVaryingItemCount    bool
		stoppedBy, expected    string
	}{
		{itemCount: 71, filledCount: 71},
		{itemCount: 70, filledCount: 70, expected: "Book count is 70, and was 100 in the median of the last 3"},
		{itemCount: 100, filledCount: 50, expected: "Book.price filled is 50%, and was 100%"},
		{itemCount: 2, filledCount: 2, hasVaryingItemCount: true},
		{itemCount: 2, filledCount: 0, hasVaryingItemCount: true, expected: "Book.price filled is 0%"},
		{itemCount: 2, stoppedBy: StoppedByLimitFlag},
	} {
		s := &Summary{
			Types: newTypes(test.itemCount, test.filledCount), Baseline: baseline, StoppedBy: test.stoppedBy,
			Counts: Counts{WrittenPrefix + "Book": test.itemCount, FilledPrefix + "Book.price": test.filledCount},
		}
		s.CheckDrop(spider.Expect{MaxDrop: 0.3, HasVaryingItemCount: test.hasVaryingItemCount})
		problems := strings.Join(s.Problems, "\n")
		if (s.Exit == ExitFailed) != (test.expected != "") || !strings.Contains(problems, test.expected) {
			t.Errorf("%+v: exit status %d with the problems %q", test, s.Exit, problems)
		}
	}
}
