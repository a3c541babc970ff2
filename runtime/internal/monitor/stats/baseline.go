package stats

import (
	"fmt"
	"math"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

// Baseline is the medians of the latest successful runs.
type Baseline struct {
	RunCount   int                `json:"runs"`
	ItemCounts map[string]float64 `json:"items"`      // by item type
	FillRates  map[string]float64 `json:"fill_rates"` // from 0 to 1, by Item.field
}

// NewBaseline returns the medians of the item types of runs, or nil if there is no run.
func NewBaseline(runs [][]ItemTypeStats) *Baseline {
	if len(runs) == 0 {
		return nil
	}
	itemCounts, fillRates := map[string][]float64{}, map[string][]float64{}
	for _, t := range slices.Concat(runs...) {
		itemCounts[t.Name] = append(itemCounts[t.Name], float64(t.Items))
		for _, f := range t.Fields {
			if name := t.Name + "." + f.Name; t.Items > 0 {
				fillRates[name] = append(fillRates[name], float64(f.Filled)/float64(t.Items))
			}
		}
	}
	return &Baseline{len(runs), computeMedians(itemCounts), computeMedians(fillRates)}
}

func computeMedians(samples map[string][]float64) map[string]float64 {
	medians := map[string]float64{}
	for name, values := range samples {
		slices.Sort(values)
		medians[name] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return medians
}

// Comparison is an item count or a fill rate, in this run and in the baseline.
type Comparison struct {
	Name             string // such as "Book count" or "Book.price filled"
	IsCount          bool
	Current, Earlier float64
}

// FormatValue formats Current or Earlier.
func (c Comparison) FormatValue(value float64) string {
	if c.IsCount {
		return humanize.FormatNumber(int64(math.Round(value)))
	}
	const precision = 1e6
	return FormatPercent(int64(math.Round(value*precision)), precision)
}

// ListComparisons compares the items that expect is evaluated on with s.Baseline.
func (s *Summary) ListComparisons() (comparisons []Comparison) {
	if s.Baseline == nil {
		return nil
	}
	for _, t := range s.ListCheckedTypes() {
		if earlier, exists := s.Baseline.ItemCounts[t.Name]; exists {
			comparisons = append(comparisons, Comparison{t.Name + " count", true, float64(t.Items), earlier})
		}
		for _, f := range t.Fields {
			name := t.Name + "." + f.Name
			if earlier, exists := s.Baseline.FillRates[name]; exists && t.Items > 0 {
				comparisons = append(comparisons,
					Comparison{name + " filled", false, float64(f.Filled) / float64(t.Items), earlier})
			}
		}
	}
	return comparisons
}

// Describe returns "the median of the last 5 successful runs".
func (b *Baseline) Describe() string {
	if b.RunCount == 1 {
		return "the last successful run"
	}
	return fmt.Sprintf("the median of the last %d successful runs", b.RunCount)
}

// CheckDrop fails the run for each value that is at least expect.MaxDrop below the baseline.
func (s *Summary) CheckDrop(expect spider.Expect) {
	if expect.MaxDrop == 0 || s.StoppedBy != "" {
		return
	}
	for _, c := range s.ListComparisons() {
		isChecked := c.Earlier > 0 && (!c.IsCount || !expect.HasVaryingItemCount)
		if isChecked && 1-c.Current/c.Earlier+floatTolerance >= expect.MaxDrop {
			s.addProblem("%s: %s is %s, and was %s in %s: the drop reaches expect.max_drop of %.4g%%; "+
				"if it is real, run once with --accept-drop", expect.At, c.Name, c.FormatValue(c.Current),
				c.FormatValue(c.Earlier), s.Baseline.Describe(), expect.MaxDrop*100)
		}
	}
}
