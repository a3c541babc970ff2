package schedule

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// wildcardBit is how the cron library marks a field that was written as *.
const wildcardBit = 1 << 63

// FormatCron returns s as a POSIX cron expression, and its time zone if it has one. An interval must divide an hour
// or a day, or be a week; otherwise ok is false.
func (s Schedule) FormatCron() (expression, zone string, ok bool) {
	const day = 24 * time.Hour
	switch interval := s.Interval; {
	case s.cron != nil:
	case interval == 7*day:
		return "0 0 * * 1", "", true
	case interval == day:
		return "0 0 * * *", "", true
	case interval%time.Hour == 0 && day%interval == 0:
		return fmt.Sprintf("0 */%d * * *", interval/time.Hour), "", true
	case interval%time.Minute == 0 && time.Hour%interval == 0:
		return fmt.Sprintf("*/%d * * * *", interval/time.Minute), "", true
	default:
		return "", "", false
	}
	if s.cron.Location != time.Local {
		zone = s.cron.Location.String()
	}
	var fields []string
	for _, field := range []uint64{s.cron.Minute, s.cron.Hour, s.cron.Dom, s.cron.Month, s.cron.Dow} {
		fields = append(fields, formatField(field))
	}
	return strings.Join(fields, " "), zone, true
}

// formatField formats a set of values, in which bit n is the value n, as a list of ranges.
func formatField(values uint64) string {
	if values&wildcardBit != 0 {
		return "*"
	}
	var ranges []string
	for values != 0 {
		first := bits.TrailingZeros64(values)
		last := first + bits.TrailingZeros64(^(values >> first)) - 1
		text := strconv.Itoa(first)
		if last > first {
			text += "-" + strconv.Itoa(last)
		}
		ranges = append(ranges, text)
		values &^= 1<<(last+1) - 1
	}
	return strings.Join(ranges, ",")
}
