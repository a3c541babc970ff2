package convert

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

type fakePage string

func (l fakePage) Lang() string { return string(l) }

type fakeClock time.Time

func (c fakeClock) ReferenceTime() time.Time { return time.Time(c) }

// newParser returns a Parser for options such as "locale=de lang=fr zone=UTC".
func newParser(t testing.TB, options string, formats ...string) *Parser {
	p := &Parser{Formats: formats}
	for option := range strings.FieldsSeq(options) {
		var err error
		switch name, setting, _ := strings.Cut(option, "="); name {
		case "locale":
			p.Locale, err = LookupLocale(setting)
			p.LocaleTag = setting
		case "year":
			p.Year = setting
		case "now":
			var now time.Time
			now, err = time.Parse(time.RFC3339, setting)
			p.Clock = fakeClock(now)
		case "zone":
			p.Zone, err = LookupZone(setting)
		case "lang":
			p.Page = fakePage(setting)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// assertTable checks lines of the form "[options | ]input => result". A result "error: TEXT" expects an error
// that contains TEXT.
func assertTable[T any](t *testing.T, parse func(*Parser, string) (T, error), table string, formats ...string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		text, expected, _ := strings.Cut(strings.TrimSpace(line), " => ")
		options := ""
		if before, after, ok := strings.Cut(text, " | "); ok {
			options, text = before, after
		}
		actual, err := parse(newParser(t, options, formats...), text)
		part, expectsError := strings.CutPrefix(expected, "error: ")
		isMatch := err == nil && fmt.Sprint(actual) == expected
		if expectsError {
			isMatch = err != nil && strings.Contains(err.Error(), part)
		}
		if !isMatch {
			t.Errorf("%s %q: got %v, %v; expected %s", options, text, actual, err, expected)
		}
	}
}
