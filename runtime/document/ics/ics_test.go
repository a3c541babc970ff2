package ics

import (
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/document"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

const outlookZone = `BEGIN:VTIMEZONE|TZID:W. Europe Standard Time|` +
	`BEGIN:STANDARD|DTSTART:16010101T030000|TZOFFSETFROM:+0200|TZOFFSETTO:+0100|` +
	`RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10|END:STANDARD|` +
	`BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETFROM:+0100|TZOFFSETTO:+0200|` +
	`RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3|END:DAYLIGHT|END:VTIMEZONE|`

const nextEvent = "|END:VEVENT|BEGIN:VEVENT|UID:1|"

// buildCalendar returns a file for the properties of an event, in which | is a line break.
func buildCalendar(properties string) string {
	text := "BEGIN:VCALENDAR|" + outlookZone + "BEGIN:VEVENT|UID:1|" + properties + "|END:VEVENT|END:VCALENDAR|"
	return strings.ReplaceAll(text, "|", "\r\n")
}

// formatEvents returns one member of each event, followed by the errors.
func formatEvents(t *testing.T, file, member string) string {
	source := document.Source{Data: []byte(file), FetchTime: time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)}
	content, err := Parse(t.Context(), source)
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, value := range jsonv.MustPath("$.events[*]." + member).All(content.JSON) {
		texts = append(texts, value.String())
	}
	for _, err := range content.Errors {
		texts = append(texts, err.Error())
	}
	return strings.Join(texts, " ")
}

func TestEvents(t *testing.T) {
	const weekly = "DTSTART:20240304T100000Z|RRULE:FREQ=WEEKLY;COUNT=3"
	for _, test := range []struct{ properties, member, expected string }{
		{"DTSTART:20240304|summary;X=\"a:b\":M\xc3| \xbcll\\, \\nglass", "summary", "Müll, \nglass"},
		{"DTSTART:20240304|BEGIN:VALARM|DESCRIPTION:alarm|END:VALARM|DESCRIPTION:event", "description", "event"},
		{"DTSTART;VALUE=DATE:20240304", "end", "2024-03-05"},
		{"DTSTART:20240304T100000|DURATION:P1DT30M", "end", "2024-03-05T10:30:00"},
		{"DTSTART:20240304|RRULE:FREQ=DAILY;UNTIL=20240306;|EXDATE:20240305", "start", "2024-03-04 2024-03-06"},
		{"DTSTART:20240304|RDATE:20240309,20240304", "start", "2024-03-04 2024-03-09"},
		{"DTSTART:20220704|RRULE:FREQ=YEARLY", "start", "2022-07-04 2023-07-04 2024-07-04"},
		{"DTSTART:20300101|RRULE:FREQ=MONTHLY;INTERVAL=6;UNTIL=99991231", "start", "2030-01-01 2030-07-01"},
		{
			"DTSTART;TZID=Europe/Berlin:20240330T023000|RRULE:FREQ=DAILY;UNTIL=20240401T003000Z", "start",
			"2024-03-30T02:30:00+01:00 2024-03-31T03:30:00+02:00 2024-04-01T02:30:00+02:00",
		},
		{
			`DTSTART;TZID="W. Europe Standard Time":20241026T100000|DTEND:20241026T090000Z|RRULE:FREQ=DAILY;COUNT=2`,
			"end", "2024-10-26T09:00:00Z 2024-10-27T11:00:00+01:00",
		},
		{
			weekly + nextEvent + "RECURRENCE-ID;TZID=Europe/Berlin:20240311T110000|DTSTART:20240312T100000Z" +
				nextEvent + "RECURRENCE-ID:20240318T100000Z|DTSTART:20240318T100000Z|STATUS:CANCELLED",
			"start", "2024-03-04T10:00:00Z 2024-03-12T10:00:00Z",
		},
	} {
		if got := formatEvents(t, buildCalendar(test.properties), test.member); got != test.expected {
			t.Errorf("%q: got %q, expected %q", test.properties, got, test.expected)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, test := range []struct{ file, expected string }{
		{buildCalendar("DTSTART:20240304" + nextEvent + "DTSTART:20240231"), `2024-03-04 event "" (UID "1"): DTSTART`},
		{buildCalendar("DTSTART;TZID=Mars:20240304T100000"), `TZID "Mars"`},
		{buildCalendar("DTSTART:20240304T100000|RRULE:FREQ=HOURLY;INTERVAL=2;BYHOUR=1"), "not supported"},
		{buildCalendar("DTSTART:19900304T100000|RRULE:FREQ=HOURLY"), "exceeds the limit"},
		{strings.TrimSuffix(buildCalendar("DTSTART:20240304"), "END:VCALENDAR\r\n"), "is truncated"},
		{"<html><p>Log in", "found an HTML page"},
	} {
		if got := formatEvents(t, test.file, "start"); !strings.Contains(got, test.expected) {
			t.Errorf("got %.200q, expected %q", got, test.expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(buildCalendar("DTSTART;TZID=W. Europe Standard Time:20240304T100000|DURATION:PT1H|" +
		"RRULE:FREQ=MONTHLY;BYDAY=2MO;COUNT=3|EXDATE:20240311T100000"))
	f.Fuzz(func(t *testing.T, file string) {
		content, err := Parse(t.Context(), document.Source{Data: []byte(file)})
		if err == nil && content.JSON.Get("events").IsNull() {
			t.Error("got neither an error nor events")
		}
	})
}
