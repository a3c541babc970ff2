package ics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/parse/convert"
)

// A zone returns an instant with the UTC offset that applies to it.
type zone func(time.Time) time.Time

// resolveWallClock returns the instant of a wall clock time. One that a clock change skips or repeats has the offset
// from before the change.
func (z zone) resolveWallClock(wall time.Time) time.Time {
	getOffset := func(instant time.Time) time.Duration {
		_, seconds := z(instant).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := getOffset(wall.Add(-day)), getOffset(wall.Add(day))
	if getOffset(wall.Add(-before)) != before && getOffset(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}

// loadZone returns the IANA zone that id names, or else the calendar's own definition, as Outlook writes it.
func (c *calendar) loadZone(id string) (z zone, err error) {
	if z := c.zones[id]; z != nil {
		return z, nil
	}
	if location, lookupErr := convert.LookupZone(strings.TrimPrefix(id, "/")); lookupErr == nil && id != "Local" {
		z = func(instant time.Time) time.Time { return instant.In(location) }
	} else if definition := c.timezones[id]; definition == nil {
		return nil, fmt.Errorf("TZID %q is not an IANA name, and the calendar has no VTIMEZONE for it", id)
	} else if z, err = c.parseTimezone(definition); err != nil {
		return nil, fmt.Errorf("VTIMEZONE %q: %w", id, err)
	}
	c.zones[id] = z
	return z, nil
}

// A transition is a change of the UTC offset.
type transition struct {
	instant  time.Time
	from, to *time.Location
}

func (c *calendar) parseTimezone(definition *component) (zone, error) {
	var transitions []transition
	for _, observance := range definition.children {
		more, err := c.listTransitions(observance)
		if err != nil {
			return nil, err
		}
		if transitions = append(transitions, more...); len(transitions) > maxEvents {
			return nil, errTooManyEvents
		}
	}
	if len(transitions) == 0 {
		return nil, errors.New("it has no STANDARD or DAYLIGHT component")
	}
	slices.SortFunc(transitions, func(a, b transition) int { return a.instant.Compare(b.instant) })
	return func(instant time.Time) time.Time {
		index, _ := slices.BinarySearchFunc(transitions, instant.Add(1), func(t transition, target time.Time) int {
			return t.instant.Compare(target)
		})
		if index == 0 {
			return instant.In(transitions[0].from)
		}
		return instant.In(transitions[index-1].to)
	}, nil
}

func (c *calendar) listTransitions(observance *component) (transitions []transition, err error) {
	from, fromErr := parseOffset(observance.get("TZOFFSETFROM"))
	to, toErr := parseOffset(observance.get("TZOFFSETTO"))
	start, startErr := c.parseMoment(property{value: observance.get("DTSTART").value})
	if err := errors.Join(fromErr, toErr, startErr); err != nil {
		return nil, err
	}
	start.zone = func(instant time.Time) time.Time { return instant.In(from) }
	horizon := c.computeHorizon(start).AddDate(maxRuleYears, 0, 0)
	onsets, err := c.expandRule(observance.get("RRULE").value, start, horizon)
	if err != nil {
		return nil, err
	}
	for _, p := range observance.properties {
		if p.name == "RDATE" {
			dates, err := c.parseMoments(property{value: p.value})
			if err != nil {
				return nil, err
			}
			onsets = append(onsets, dates...)
		}
	}
	for _, onset := range append(onsets, start) {
		transitions = append(transitions, transition{onset.toInstant(start.zone), from, to})
	}
	return transitions, nil
}

// parseOffset parses a value such as +0100, without its optional seconds.
func parseOffset(p property) (*time.Location, error) {
	text := p.getText()
	parsed, err := time.Parse("-0700", text[:min(len(text), 5)])
	if err != nil {
		return nil, fmt.Errorf("a UTC offset is %q, expected a value such as +0100", text)
	}
	_, seconds := parsed.Zone()
	return time.FixedZone("", seconds), nil
}
