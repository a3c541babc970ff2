// Package logs provides the slog handlers of a crawler: text, JSON, and one that passes parsed entries
// to a callback.
package logs

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Entry is a log record whose well-known attributes are in fields.
type Entry struct {
	Time     time.Time
	Level    slog.Level
	Message  string
	Spider   string
	Position string // in the spec, such as "shop.yaml:9"
	Cause    string
	URL      string
	Stack    string
	Attrs    []string // all other attributes, as key=value
}

// CauseWithoutPosition returns Cause without a prefix that repeats Position.
func (e *Entry) CauseWithoutPosition() string { return strings.TrimPrefix(e.Cause, e.Position+": ") }

func (e *Entry) addAttr(group string, attr slog.Attr) {
	key := joinKey(group, attr.Key)
	value := attr.Value.Resolve()
	if value.Kind() == slog.KindGroup {
		for _, member := range value.Group() {
			e.addAttr(key, member)
		}
		return
	}
	text := value.String()
	if value.Kind() == slog.KindTime {
		text = value.Time().Format(time.RFC3339)
	}
	field := e.findField(key)
	switch {
	case key == "":
	case field != nil && *field == "":
		*field = text
	case text == "" || strings.ContainsAny(text, ` "`):
		e.Attrs = append(e.Attrs, key+"="+strconv.Quote(text))
	default:
		e.Attrs = append(e.Attrs, key+"="+text)
	}
}

// findField returns the field for the attribute key, or nil if there is none.
func (e *Entry) findField(key string) *string {
	switch key {
	case "spider":
		return &e.Spider
	case "at":
		return &e.Position
	case "error", "reason", "cause":
		return &e.Cause
	case "url":
		return &e.URL
	case "stack":
		return &e.Stack
	}
	return nil
}

func joinKey(group, key string) string { return strings.Trim(group+"."+key, ".") }

// NewEntryHandler returns a handler that calls handleEntry for each record at minLevel or above.
func NewEntryHandler(minLevel slog.Level, handleEntry func(Entry) error) slog.Handler {
	return entryHandler{minLevel: minLevel, handleEntry: handleEntry}
}

type entryHandler struct {
	minLevel    slog.Level
	handleEntry func(Entry) error
	base        Entry // the attributes of WithAttrs
	group       string
}

func (h entryHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.minLevel }

func (h entryHandler) Handle(_ context.Context, r slog.Record) error {
	e := h.base
	e.Time, e.Level, e.Message = r.Time, r.Level, r.Message
	for attr := range r.Attrs {
		e.addAttr(h.group, attr)
	}
	return h.handleEntry(e)
}

func (h entryHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.base.addAttr(h.group, attr)
	}
	h.base.Attrs = slices.Clip(h.base.Attrs) // entries must not append to a shared array
	return h
}

func (h entryHandler) WithGroup(name string) slog.Handler {
	h.group = joinKey(h.group, name)
	return h
}
