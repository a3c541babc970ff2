// Package humanize formats numbers, sizes and durations for summaries and messages.
package humanize

import (
	"fmt"
	"strconv"
)

// FormatNumber formats n with thousands separators, as in 1,234,567.
func FormatNumber(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// FormatCount formats n with the singular or plural of noun, as in "1 page" and "2 pages".
func FormatCount[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// FormatRate rounds rate to an integer, or to two significant digits if it is less than 10.
func FormatRate(rate float64) string {
	if rate >= 10 {
		return FormatNumber(int64(rate + 0.5))
	}
	return strconv.FormatFloat(rate, 'g', 2, 64)
}

// FormatSize formats byteCount in decimal units, as in 1.2 MB.
func FormatSize(byteCount int64) string {
	size, units := float64(byteCount), []string{"B", "kB", "MB", "GB", "TB"}
	for size >= 999.5 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return FormatRate(size) + " " + units[0]
}

// FormatDuration formats seconds as in 40 ms, 3.2 s, 5 min 7 s or 2 h 10 min.
func FormatDuration(seconds float64) string {
	switch rounded := int64(seconds + 0.5); {
	case rounded >= 3600:
		return fmt.Sprintf("%d h %d min", rounded/3600, rounded/60%60)
	case rounded >= 60:
		return fmt.Sprintf("%d min %d s", rounded/60, rounded%60)
	case seconds < 0.1:
		return FormatRate(seconds*1000) + " ms"
	}
	return fmt.Sprintf("%.1f s", seconds)
}
