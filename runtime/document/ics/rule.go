package ics

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

// maxRuleYears is how far after the horizon an UNTIL may be. A later one, such as the year 9999, means no end.
const maxRuleYears = 50

// expandRule returns the occurrences of a recurrence rule, or those before horizon if it is endless. It runs the rule
// on wall clock times, so that they do not move at a clock change.
func (c *calendar) expandRule(text string, start moment, horizon time.Time) (moments []moment, err error) {
	options, until, err := c.parseRule(text)
	if err != nil || options == nil {
		return nil, err
	}
	options.Dtstart, options.Until = start.wall, horizon.AddDate(200, 0, 0)
	rule, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, err
	}
	hasUntil := !until.wall.IsZero() && until.wall.Before(horizon.AddDate(maxRuleYears, 0, 0))
	last := until.toInstant(start.zone)
	defer func() {
		if recover() != nil { // rrule-go indexes out of range for a weekday such as the 53rd Monday of a month.
			moments, err = nil, fmt.Errorf("the rule %q is invalid", text)
		}
	}()
	for next := rule.Iterator(); c.ctx.Err() == nil; {
		m, ok := start, false
		m.wall, ok = next()
		switch {
		case !ok, hasUntil && m.toInstant(nil).After(last), !hasUntil && options.Count == 0 && !m.wall.Before(horizon):
			return moments, nil
		case len(moments) == maxEvents:
			return nil, errTooManyEvents
		}
		moments = append(moments, m)
	}
	return nil, context.Cause(c.ctx)
}

// parseRule returns nil options for an empty rule. It parses UNTIL itself, which may be a date or an instant.
func (c *calendar) parseRule(text string) (options *rrule.ROption, until moment, err error) {
	var parts []string
	for part := range strings.SplitSeq(strings.ToUpper(strings.ReplaceAll(text, " ", "")), ";") {
		switch key, value, _ := strings.Cut(part, "="); {
		case value == "", strings.HasPrefix(key, "X-"):
		case key == "UNTIL":
			if until, err = c.parseMoment(property{value: value}); err != nil {
				return nil, until, fmt.Errorf("UNTIL: %w", err)
			}
			if until.isDate {
				until.wall = until.wall.Add(day - time.Second)
			}
		default:
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil, until, nil
	}
	if options, err = rrule.StrToROption(strings.Join(parts, ";")); err != nil {
		return nil, until, fmt.Errorf("the rule %q is invalid: %w", text, err)
	}
	// rrule-go cannot be interrupted, and with these options it may search without end for the next occurrence.
	isHourly, hasTimeFilter := options.Freq == rrule.HOURLY, len(options.Byhour)+len(options.Bysetpos) > 0
	switch {
	case options.Freq > rrule.HOURLY, isHourly && hasTimeFilter:
		err = errors.New("FREQ=MINUTELY, FREQ=SECONDLY, and FREQ=HOURLY with BYHOUR or BYSETPOS are not supported")
	case options.Interval > 10_000, options.Count < 0, len(text) > 1000, len(options.Bysetpos) > 12,
		max(len(options.Byhour), 1)*max(len(options.Byminute), 1)*max(len(options.Bysecond), 1) > 1440:
		err = fmt.Errorf("the rule %.100q has too many values, or one that is out of range", text)
	}
	return options, until, err
}
