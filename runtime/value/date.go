// Package value provides the two types of the spec language that Go lacks: a date without a time, and a map that
// preserves insertion order.
package value

import (
	"cmp"
	"fmt"
	"time"
)

// Date is a calendar date without a time zone. Dates can be compared with ==.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the day that t falls on in its own zone.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// In returns the first instant of the day in a zone.
func (d Date) In(zone *time.Location) time.Time {
	t := time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, zone)
	if t.Hour() == 23 { // a DST transition skipped midnight, and time.Date chose the previous day
		_, t = t.ZoneBounds()
	}
	return t
}

// Valid reports whether the date exists and is in the years 1 to 9999.
func (d Date) Valid() bool {
	return 1 <= d.Year && d.Year <= 9999 && DateOf(d.In(time.UTC)) == d
}

// Compare returns -1, 0 or +1 as d is before, on or after other.
func (d Date) Compare(other Date) int {
	return cmp.Or(cmp.Compare(d.Year, other.Year), cmp.Compare(d.Month, other.Month), cmp.Compare(d.Day, other.Day))
}

// String formats the date as 2024-03-09.
func (d Date) String() string {
	return d.In(time.UTC).Format(time.DateOnly)
}

// MarshalText formats the date as String does.
func (d Date) MarshalText() ([]byte, error) {
	return []byte(d.String()), nil
}

// UnmarshalText parses a date such as 2024-03-09.
func (d *Date) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil {
		return fmt.Errorf("%q is not a date: expected YYYY-MM-DD", text)
	}
	*d = DateOf(t)
	return nil
}
