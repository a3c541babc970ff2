// Package ics reads the events of an iCalendar file (RFC 5545), and expands their recurrence rules.
package ics

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spidergen/spidergen/runtime/document"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

const maxEvents = 200_000

var errTooManyEvents = fmt.Errorf("the calendar exceeds the limit of %d events, including recurrences", maxEvents)

// Parse implements [document.Parser]. The JSON is an object whose member events has one element for each occurrence.
func Parse(ctx context.Context, source document.Source) (content document.Content, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, document.Timeout, document.ErrTimeout)
	defer cancel()
	text, _ := charset.DecodeText([]byte(unfoldLines(string(decodeUTF16(source.Data)))), source.ContentType)
	components, err := parseCalendars(string(text))
	if err != nil {
		return content, err
	}
	if len(components) == 0 {
		return content, source.NewFormatError("an iCalendar file")
	}
	var events []jsonv.Value
	for _, c := range components {
		cal := newCalendar(ctx, c, source.FetchTime)
		for _, event := range cal.events {
			occurrences, err := cal.expandEvent(event)
			events = append(events, occurrences...)
			switch {
			case ctx.Err() != nil:
				return content, context.Cause(ctx)
			case len(events) > maxEvents, errors.Is(err, errTooManyEvents):
				return content, errTooManyEvents
			case err != nil:
				content.Errors = append(content.Errors, fmt.Errorf("event %q (UID %q): %w",
					event.get("SUMMARY").getText(), event.get("UID").value, err))
			}
		}
	}
	if len(events) == 0 && len(content.Errors) > 0 {
		return content, content.Errors[0]
	}
	content.JSON = jsonv.Object(jsonv.Member{Name: "events", Value: jsonv.Array(events...)})
	return content, nil
}

// decodeUTF16 converts data that has the byte order mark of UTF-16 to UTF-8, with that encoding's mark.
func decodeUTF16(data []byte) []byte {
	if mark := string(data[:min(len(data), 2)]); mark != "\xff\xfe" && mark != "\xfe\xff" {
		return data
	}
	text, _ := charset.DecodeText(data, "")
	return append([]byte("\uFEFF"), text...)
}

// calendar is a VCALENDAR.
type calendar struct {
	ctx       context.Context
	fetchTime time.Time
	events    []*component
	overrides map[string][]property // the RECURRENCE-ID properties of each UID
	timezones map[string]*component // by TZID
	zones     map[string]zone       // those that are loaded
}

func newCalendar(ctx context.Context, c *component, fetchTime time.Time) *calendar {
	cal := &calendar{
		ctx: ctx, fetchTime: fetchTime,
		overrides: map[string][]property{}, timezones: map[string]*component{}, zones: map[string]zone{},
	}
	for _, child := range c.children {
		switch child.name {
		case "VTIMEZONE":
			cal.timezones[child.get("TZID").getText()] = child
		case "VEVENT":
			id, uid := child.get("RECURRENCE-ID"), child.get("UID").value
			if id.value != "" {
				cal.overrides[uid] = append(cal.overrides[uid], id)
			}
			if id.value == "" || child.get("STATUS").getText() != "CANCELLED" {
				cal.events = append(cal.events, child)
			}
		}
	}
	return cal
}
