package fn

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/spidergen/spidergen/runtime/internal/parse/convert"
	"github.com/spidergen/spidergen/runtime/value"
)

// Upper bounds on the distance between the years 1 and 9999. Offsets are clamped to them to avoid an overflow.
const (
	maxDays   = 10_000 * 366
	maxMonths = 10_000 * 12
)

var errYearRange = errors.New("the date is outside the years 1 to 9999")

func (e *Env) timeZone() *time.Location { return cmp.Or(e.parser.Zone, time.UTC) }

// Now returns the time in the configured time zone.
func (e *Env) Now() time.Time {
	if e.now == nil {
		return time.Now().In(e.timeZone())
	}
	return e.now().In(e.timeZone())
}

// ReferenceTime returns the time that relative dates count from: when the page was served, or else Now.
func (e *Env) ReferenceTime() time.Time {
	if dated, ok := e.document.(DatedDocument); ok {
		if served, ok := dated.ServedAt(); ok {
			return served
		}
	}
	return e.Now()
}

// Today returns the date in the configured time zone.
func (e *Env) Today() value.Date { return value.DateOf(e.Now()) }

// Duration parses a duration such as 1h30m, 7d, PT1H30M or 1:30:00.
func (e *Env) Duration(text string) *time.Duration {
	return parseText(e, text, (*convert.Parser).ParseDuration)
}

// AddDays adds days to d.
func (e *Env) AddDays(d value.Date, days int64) *value.Date {
	return e.checkYear(addDays(d, days))
}

// AddMonths adds months to d, and clamps the day to the length of the resulting month.
func (e *Env) AddMonths(d value.Date, months int64) *value.Date {
	return e.checkYear(addMonths(d, months))
}

func (e *Env) checkYear(d value.Date) *value.Date {
	if !d.Valid() {
		e.Fail(errYearRange)
		return nil
	}
	return &d
}

func addDays(d value.Date, days int64) value.Date {
	return value.DateOf(d.In(time.UTC).AddDate(0, 0, int(min(max(days, -maxDays), maxDays))))
}

func addMonths(d value.Date, months int64) value.Date {
	return convert.AddMonths(d, int(min(max(months, -maxMonths), maxMonths)))
}

// AddDaysToTime is AddDays, and keeps the time of day.
func (e *Env) AddDaysToTime(t time.Time, days int64) *time.Time {
	return replaceDate(t, e.AddDays(value.DateOf(t), days))
}

// AddMonthsToTime is AddMonths, and keeps the time of day.
func (e *Env) AddMonthsToTime(t time.Time, months int64) *time.Time {
	return replaceDate(t, e.AddMonths(value.DateOf(t), months))
}

func replaceDate(t time.Time, d *value.Date) *time.Time {
	if d == nil {
		return nil
	}
	return new(convert.ReplaceDate(t, *d))
}

// Strftime formats t, with English month and weekday names.
func (e *Env) Strftime(t time.Time, format string) *string {
	switch format {
	case "unix":
		return new(FormatInt(t.Unix()))
	case "unix_ms":
		return new(FormatInt(t.UnixMilli()))
	}
	if err := convert.CheckStrftime(format); err != nil {
		e.Fail(err)
		return nil
	}
	return new(timefmt.Format(t, format))
}

// Days lists the dates in the inclusive range from..to, step days apart. A negative step counts backward.
func (e *Env) Days(from, to value.Date, step ...int64) []value.Date {
	stepDays := firstOrDefault(step, 1)
	if stepDays == 0 {
		e.Fail(errors.New("days() cannot step by 0"))
		return []value.Date{}
	}
	days := []value.Date{}
	for d := from; d.Compare(to) != cmp.Compare(stepDays, 0); d = addDays(d, stepDays) {
		if len(days) == maxListLength {
			e.Fail(fmt.Errorf("days(%s, %s) is a list of more than %d days, which is the limit", from, to, maxListLength))
			return []value.Date{}
		}
		days = append(days, d)
	}
	return days
}

// Months lists the first day of every month in the inclusive range from..to.
func Months(from, to value.Date) []value.Date {
	months := []value.Date{}
	for from.Day = 1; from.Compare(to) <= 0; from = addMonths(from, 1) {
		months = append(months, from)
	}
	return months
}
