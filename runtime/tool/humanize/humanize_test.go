package humanize

import "testing"

func TestFormatters(t *testing.T) {
	for _, test := range []struct{ actual, expected string }{
		{FormatNumber(999), "999"},
		{FormatNumber(1234567), "1,234,567"},
		{FormatNumber(-123456), "-123,456"},
		{FormatCount(0, "page"), "0 pages"},
		{FormatCount(1, "page"), "1 page"},
		{FormatRate(0.126), "0.13"},
		{FormatRate(1234.5), "1,235"},
		{FormatSize(999), "999 B"},
		{FormatSize(999_600), "1 MB"},
		{FormatSize(1_234_567), "1.2 MB"},
		{FormatDuration(0.04), "40 ms"},
		{FormatDuration(3.21), "3.2 s"},
		{FormatDuration(59.6), "1 min 0 s"},
		{FormatDuration(7800), "2 h 10 min"},
	} {
		if test.actual != test.expected {
			t.Errorf("got %q, expected %q", test.actual, test.expected)
		}
	}
}
