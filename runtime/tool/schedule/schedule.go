// Package schedule parses the value of --every and of a spec's schedule, and computes when it is due.
package schedule

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is an interval or a cron expression.
type Schedule struct {
	// Interval is 0 for a cron expression.
	Interval time.Duration

	cron *cron.SpecSchedule
}

// Parse accepts a duration such as "90m", or a cron expression with an optional "TZ=ZONE " prefix.
func Parse(text string) (Schedule, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "@every ")
	if interval, err := time.ParseDuration(text); err == nil && interval > 0 {
		return Schedule{Interval: interval}, nil
	}
	if !strings.Contains(text, " ") && !strings.HasPrefix(text, "@") {
		return Schedule{}, fmt.Errorf(`invalid schedule %q: expected an interval such as 90m or 24h, `+
			`or a quoted cron expression such as "30 6 * * 1-5"`, text)
	}
	parsed, err := cron.ParseStandard(rewriteSunday(text))
	if err != nil {
		return Schedule{}, fmt.Errorf("invalid cron expression %q: %w", text, err)
	}
	spec, isCron := parsed.(*cron.SpecSchedule)
	if !isCron { // "TZ=UTC @every 1h"
		return Schedule{Interval: parsed.(cron.ConstantDelaySchedule).Delay}, nil
	}
	if spec.Next(time.Now()).IsZero() {
		return Schedule{}, fmt.Errorf("cron expression %q matches no future date", text)
	}
	return Schedule{cron: spec}, nil
}

// weekdayRangePattern matches an element of the weekday field that ends with 7: "7", "5-7" or "1-7/2".
var weekdayRangePattern = regexp.MustCompile(`^(?:(\w+)-)?7(?:/(\d+))?$`)

// rewriteSunday replaces the weekday 7, which cron(8) accepts and the library does not, by 0.
func rewriteSunday(expression string) string {
	start := strings.LastIndexAny(expression, " \t") + 1
	elements := strings.Split(expression[start:], ",")
	for i, element := range elements {
		match := weekdayRangePattern.FindStringSubmatch(element)
		if match == nil {
			continue
		}
		first, _ := strconv.Atoi(match[1]) // 0 for a name
		step, _ := strconv.Atoi(match[2])  // 0 if absent
		elements[i] = strings.Replace(element, "-7", "-6", 1)
		if match[1] == "" || first == 7 {
			elements[i] = "0"
		} else if (7-first)%max(step, 1) == 0 {
			elements[i] += ",0"
		}
	}
	return expression[:start] + strings.Join(elements, ",")
}

// Next returns the first due time after t. When the clocks change, it behaves as cron(8) does: a time that is
// skipped is due at the change, and one that is repeated is due once, unless the expression matches every hour.
func (s Schedule) Next(t time.Time) time.Time {
	if s.cron == nil {
		return t.Add(s.Interval)
	}
	const everyHour = 1<<24 - 1
	if s.cron.Hour&everyHour == everyHour {
		return s.cron.Next(t)
	}
	// The library matches wall clock readings, which are represented in UTC because it has no clock changes.
	wallSchedule := *s.cron
	wallSchedule.Location = time.UTC
	wall := readWallClock(t.In(s.cron.Location))
	for {
		wall = wallSchedule.Next(wall)
		if wall.IsZero() {
			return wall
		}
		if due := findFirstInstant(wall, s.cron.Location); due.After(t) {
			return due
		}
	}
}

func readWallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// findFirstInstant returns the first instant at which the clocks of location show wall or a later time.
func findFirstInstant(wall time.Time, location *time.Location) time.Time {
	instant := wall.Add(-24 * time.Hour).In(location) // earlier than wall at any UTC offset
	for {
		_, zoneEnd := instant.ZoneBounds()
		candidate := instant.Add(max(0, wall.Sub(readWallClock(instant))))
		if zoneEnd.IsZero() || candidate.Before(zoneEnd) {
			return candidate
		}
		instant = zoneEnd
	}
}
