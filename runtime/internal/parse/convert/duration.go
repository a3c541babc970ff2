package convert

import (
	"errors"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

var errNotDuration = errors.New("is not a duration of under 292 years, such as 1h30m, 7d, PT1H30M or 1:30:00")

// ParseDuration parses numbers with units (1h30m, 2 days), ISO 8601 (PT1H30M) or a clock (1:30:00). A day
// is 24 hours. Months and years have no fixed length, and are errors.
func (p *Parser) ParseDuration(text string) (time.Duration, error) {
	rest, negative := strings.CutPrefix(strings.ToLower(normalizeText(text)), "-")
	if parts := strings.Split(rest, ":"); len(parts) == 3 {
		rest = parts[0] + "h" + parts[1] + "m" + parts[2] + "s"
	}
	rest, beforeT := strings.CutPrefix(strings.TrimPrefix(rest, "+"), "p")
	if rest == "0" {
		return 0, nil
	}
	total := decimal.Zero
	for first := true; first || rest != ""; first = false {
		if after, ok := strings.CutPrefix(rest, "t"); ok && beforeT {
			rest, beforeT = after, false
		}
		after := strings.TrimLeft(rest, "0123456789.")
		amount, err := Literal(rest[:len(rest)-len(after)]).Decimal()
		after = strings.TrimLeft(after, " ")
		name := leadingWord(after)
		if beforeT {
			name = strings.TrimSuffix(name, "t")
		}
		unit := lookupDurationUnit(name)
		if beforeT && (name == "y" || name == "m") { // P0Y0M3D is common
			unit = 0
			if amount.IsZero() {
				unit = 1
			}
		}
		if err != nil || unit == 0 {
			return 0, newParseError(text, errNotDuration)
		}
		total = total.Add(amount.Mul(decimal.NewFromInt(int64(unit))))
		rest = strings.TrimLeft(after[len(name):], " ,")
	}
	if negative {
		total = total.Neg()
	}
	if !total.BigInt().IsInt64() {
		return 0, newParseError(text, errNotDuration)
	}
	return time.Duration(total.IntPart()), nil
}

func lookupDurationUnit(name string) time.Duration {
	switch name {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}
