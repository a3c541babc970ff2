package ics

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

const day = 24 * time.Hour

// expandEvent returns the JSON of each occurrence of event.
func (c *calendar) expandEvent(event *component) ([]jsonv.Value, error) {
	start, err := c.parseMoment(event.get("DTSTART"))
	if err != nil {
		return nil, fmt.Errorf("DTSTART: %w", err)
	}
	computeEnd, err := c.parseEnd(event, start)
	if err != nil {
		return nil, err
	}
	starts := []moment{start}
	if id := event.get("RECURRENCE-ID"); id.hasRange {
		return nil, errors.New("RECURRENCE-ID with RANGE is not supported")
	} else if id.value == "" {
		if starts, err = c.listStarts(event, start); err != nil {
			return nil, err
		}
	}
	members := []jsonv.Member{{Name: "start"}, {Name: "end"}, {Name: "all_day", Value: jsonv.Bool(start.isDate)}}
	for _, name := range []string{"uid", "summary", "location", "description", "status", "url", "categories"} {
		member := jsonv.Member{Name: name}
		if text := event.get(strings.ToUpper(name)).getText(); text != "" {
			member.Value = jsonv.String(text)
		}
		members = append(members, member)
	}
	occurrences := make([]jsonv.Value, len(starts))
	for i, start := range starts {
		members[0].Value, members[1].Value = jsonv.String(start.String()), jsonv.String(computeEnd(start).String())
		occurrences[i] = jsonv.Object(members...)
	}
	return occurrences, nil
}

var durationPattern = regexp.MustCompile(
	`^\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,8})M)?(?:(\d{1,9})S)?)?$`)

// parseEnd returns the function that gives the end of an occurrence. A day of a DURATION follows the wall clock, and
// any other length is exact.
func (c *calendar) parseEnd(event *component, start moment) (func(moment) moment, error) {
	days, length := 0, time.Duration(0)
	if p := event.get("DTEND"); p.value != "" {
		end, err := c.parseMoment(p)
		if err != nil {
			return nil, fmt.Errorf("DTEND: %w", err)
		}
		length = end.toInstant(start.zone).Sub(start.toInstant(end.zone))
		return func(m moment) moment {
			if m.wall.Equal(start.wall) {
				return end
			}
			return m.add(length)
		}, nil
	} else if text := event.get("DURATION").getText(); text != "" {
		match := durationPattern.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("DURATION is %q, expected a value such as PT1H30M", text)
		}
		var n [6]int
		for i, digits := range match {
			n[i], _ = strconv.Atoi(digits)
		}
		days = 7*n[1] + n[2]
		length = time.Duration(n[3])*time.Hour + time.Duration(n[4])*time.Minute + time.Duration(n[5])*time.Second
	} else if start.isDate {
		days = 1
	}
	return func(m moment) moment {
		m.wall = m.wall.AddDate(0, 0, days)
		return m.add(length)
	}, nil
}

// listStarts returns the start of each occurrence, in order, without those that are excluded or overridden.
func (c *calendar) listStarts(event *component, start moment) ([]moment, error) {
	starts := []moment{start}
	var excluded []moment
	for _, p := range slices.Concat(event.properties, c.overrides[event.get("UID").value]) {
		var moments []moment
		var err error
		switch p.name {
		case "RRULE":
			moments, err = c.expandRule(p.value, start, c.computeHorizon(start))
			starts = append(starts, moments...)
		case "RDATE":
			moments, err = c.parseMoments(p)
			starts = append(starts, moments...)
		case "EXDATE", "RECURRENCE-ID":
			moments, err = c.parseMoments(p)
			excluded = append(excluded, moments...)
		case "EXRULE":
			err = errors.New("it is deprecated and not supported")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		if len(starts) > maxEvents {
			return nil, errTooManyEvents
		}
	}
	isOmitted, isExcludedDay := map[int64]bool{}, map[int64]bool{}
	for _, m := range excluded {
		if m.isDate || start.isDate {
			isExcludedDay[m.wall.Truncate(day).Unix()] = true
		} else {
			isOmitted[m.toInstant(start.zone).Unix()] = true
		}
	}
	starts = slices.DeleteFunc(starts, func(m moment) bool {
		instant := m.toInstant(start.zone).Unix()
		omit := isOmitted[instant] || isExcludedDay[m.wall.Truncate(day).Unix()]
		isOmitted[instant] = true
		return omit
	})
	slices.SortStableFunc(starts, func(a, b moment) int { return a.wall.Compare(b.wall) })
	return starts, nil
}

// computeHorizon returns the time before which an endless rule is expanded.
func (c *calendar) computeHorizon(start moment) time.Time {
	if c.fetchTime.After(start.wall) {
		return c.fetchTime.AddDate(1, 0, 0)
	}
	return start.wall.AddDate(1, 0, 0)
}
