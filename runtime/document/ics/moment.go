package ics

import (
	"fmt"
	"strings"
	"time"
)

// A moment is a date, or a wall clock time with an optional zone.
type moment struct {
	wall   time.Time // in UTC, whatever the zone
	zone   zone      // nil for a date or a floating time
	isDate bool
	// elapsed is an exact duration after wall, which stays unambiguous in the repeated hour of a clock change.
	elapsed time.Duration
}

// separatorRemover converts the extended form of ISO 8601, which some generators write, to the basic form.
var separatorRemover = strings.NewReplacer("-", "", ":", "")

func (c *calendar) parseMoment(p property) (m moment, err error) {
	text, isUTC := strings.CutSuffix(separatorRemover.Replace(strings.TrimSpace(p.value)), "Z")
	const layout = "20060102T150405"
	m.isDate = len(text) == len("20060102")
	if m.wall, err = time.Parse(layout[:min(len(text), len(layout))], text); err != nil || len(text) < 8 {
		return m, fmt.Errorf("the value is %q, expected a date such as 20240304 or 20240304T103000", p.value)
	}
	switch {
	case m.isDate:
	case isUTC:
		m.zone = time.Time.UTC
	case p.timezoneID != "":
		m.zone, err = c.loadZone(p.timezoneID)
	}
	return m, err
}

// parseMoments parses a list. Of a period, it takes the start.
func (c *calendar) parseMoments(p property) (moments []moment, err error) {
	for text := range strings.FieldsFuncSeq(p.value, func(r rune) bool { return r == ',' || r == ' ' }) {
		p.value, _, _ = strings.Cut(text, "/")
		m, err := c.parseMoment(p)
		if err != nil {
			return nil, err
		}
		moments = append(moments, m)
	}
	return moments, nil
}

func (m moment) add(length time.Duration) moment {
	m.elapsed += length
	return m
}

// toInstant returns m in its own zone, or else in fallback, or else in UTC.
func (m moment) toInstant(fallback zone) time.Time {
	z := m.zone
	if z == nil {
		z = fallback
	}
	if z == nil {
		return m.wall.Add(m.elapsed)
	}
	return z(z.resolveWallClock(m.wall).Add(m.elapsed))
}

func (m moment) String() string {
	switch instant := m.toInstant(nil); {
	case m.isDate:
		return instant.Format(time.DateOnly)
	case m.zone == nil:
		return instant.Format("2006-01-02T15:04:05")
	default:
		return instant.Format(time.RFC3339)
	}
}
