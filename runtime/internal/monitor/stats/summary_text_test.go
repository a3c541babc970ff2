package stats

import "testing"

func TestFormatPercentNeverRoundsToZeroOrHundred(t *testing.T) {
	for part, expected := range map[int64]string{0: "0%", 1: "<0.1%", 99_999: "99.9%", 100_000: "100%"} {
		if actual := FormatPercent(part, 100_000); actual != expected {
			t.Errorf("FormatPercent(%d, 100000) = %s, expected %s", part, actual, expected)
		}
	}
}
