package stats

import (
	"maps"
	"slices"

	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

// Prefixes of the counters of values that are not written as the site sent them. Item.field follows each.
const (
	InvalidEncodingPrefix = "altered/encoding/"
	InvalidInXMLPrefix    = "altered/xml/"
	EscapedFormulaPrefix  = "altered/formula/"
)

func (s *Summary) addAlterationWarnings() {
	for _, alteration := range []struct{ prefix, description string }{
		{InvalidEncodingPrefix, "U+FFFD, which replaces bytes that are invalid in the response's encoding"},
		{InvalidInXMLPrefix, "a control character, which XML and xlsx cannot store and replace by U+FFFD"},
		{EscapedFormulaPrefix, "an added ' in CSV, so that no spreadsheet runs a formula; " +
			"-s csv_escape_formulas=false writes the text unchanged"},
	} {
		counts := s.Counts.groupBySuffix(alteration.prefix)
		for _, field := range slices.Sorted(maps.Keys(counts)) {
			s.addWarning("%s of %s with %s",
				humanize.FormatCount(counts[field], "value"), field, alteration.description)
		}
	}
}
