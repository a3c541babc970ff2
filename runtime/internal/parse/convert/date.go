package convert

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/value"
)

// maxDateLength is the length in bytes of the longest text that is searched for a date.
const maxDateLength = 1000

// Each message completes a sentence whose subject is the input text; see newParseError.
var (
	errNotDate = errors.New("is not one date with a day, month and year: " +
		"set its `format` or `locale`, or pick the date with `re`")
	errInvalidDate = errors.New("is not a valid calendar date")
)

// dateTimeFields is a date and time as written, before validation.
type dateTimeFields struct {
	date                             value.Date
	hour, minute, second, nanosecond int
	dayPeriod                        int // 1 for am, 2 for pm
	hasTime                          bool
	hasYear                          bool   // set only by a format
	vagueTime                        string // a word such as "evening" in place of a time

	zone         *time.Location
	zoneName     string // an abbreviation, whose meaning may depend on the date and the Parser's zone
	hasMonthName bool   // the month is named, as in RFC 5322
}

// dateGoal is the type that a date is parsed for.
type dateGoal uint8

const (
	dateOnly dateGoal = iota
	dateAndTime
)

// ParseDate parses a date. If text has a time and a zone, and the Parser has a zone, the result is the date in
// the Parser's zone.
func (p *Parser) ParseDate(text string) (value.Date, error) {
	t, err := p.parseInZone(text, dateOnly)
	return value.DateOf(t), err
}

// ParseDatetime parses an instant. A date without a time is the start of its day.
func (p *Parser) ParseDatetime(text string) (time.Time, error) {
	return p.parseInZone(text, dateAndTime)
}

func (p *Parser) parseInZone(text string, goal dateGoal) (time.Time, error) {
	t, err := p.parseTime(text, goal)
	if err == nil && p.Zone != nil {
		t = t.In(p.Zone)
	}
	if err == nil && (t.Year() < 1 || t.Year() > 9999) {
		err = errors.New("is outside the years 1 to 9999")
	}
	if err != nil {
		return time.Time{}, newParseError(text, err)
	}
	return t, nil
}

func (p *Parser) parseTime(text string, goal dateGoal) (time.Time, error) {
	if len(text) > maxDateLength {
		return time.Time{}, fmt.Errorf("is longer than %d bytes: pick the date with `re`", maxDateLength)
	}
	if len(p.Formats) > 0 {
		return p.parseByFormats(normalizeText(text), goal)
	}
	if len(text) > 10 && text[10] == 'T' {
		if t, err := time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil {
			return t, nil
		}
	}
	text = normalizeText(text)
	m, err := p.scanDate(text)
	if err == nil {
		return p.resolveTime(m, goal)
	}
	if relative := p.findRelativeTime(text); relative != nil && p.Clock != nil {
		return p.resolveRelativeTime(relative, goal)
	}
	return time.Time{}, err
}

// resolveTime validates m and resolves its zone. A zone abbreviation that cannot change the result is ignored.
func (p *Parser) resolveTime(m dateTimeFields, goal dateGoal) (time.Time, error) {
	if !m.date.Valid() {
		return time.Time{}, errInvalidDate
	}
	if m.vagueTime != "" && goal == dateAndTime {
		return time.Time{}, fmt.Errorf("has %q and no time of day: use `type: date`", m.vagueTime)
	}
	if m.dayPeriod != 0 && m.hour <= 12 {
		m.hour = m.hour%12 + 12*(m.dayPeriod-1)
	}
	endOfDay := m.hour == 24 && m.minute == 0 && m.second == 0
	if m.hour > 23 && !endOfDay || m.dayPeriod == 1 && m.hour > 12 || m.minute > 59 || m.second > 60 {
		return time.Time{}, fmt.Errorf("has an invalid time of day (hour %d, minute %d, second %d)",
			m.hour, m.minute, m.second)
	}
	zone := cmp.Or(m.zone, p.Zone, time.UTC)
	if m.zoneName != "" && m.zone == nil && (goal == dateAndTime || p.Zone != nil) {
		var err error
		if zone, err = p.resolveZoneName(m); err != nil {
			return time.Time{}, err
		}
	}
	if !m.hasTime {
		return m.date.In(cmp.Or(p.Zone, zone)), nil
	}
	return m.toTime(zone), nil
}

func (m dateTimeFields) toTime(zone *time.Location) time.Time {
	wall := time.Date(m.date.Year, m.date.Month, m.date.Day, m.hour, m.minute, m.second, m.nanosecond, time.UTC)
	if zone == time.UTC {
		return wall
	}
	// As in RFC 5545, a time that a clock change skips or repeats has the offset from before the change.
	applyOffsetAt := func(t time.Time) (result time.Time, isConsistent bool) {
		_, assumed := t.In(zone).Zone()
		result = wall.Add(-time.Duration(assumed) * time.Second).In(zone)
		_, actual := result.Zone()
		return result, actual == assumed
	}
	before, isConsistent := applyOffsetAt(wall.AddDate(0, 0, -1))
	if after, isAfterChange := applyOffsetAt(before); !isConsistent && isAfterChange {
		return after
	}
	return before
}

// ReplaceDate returns the time of day of t on another date.
func ReplaceDate(t time.Time, date value.Date) time.Time {
	if date == value.DateOf(t) {
		return t
	}
	m := dateTimeFields{date: date, nanosecond: t.Nanosecond()}
	m.hour, m.minute, m.second = t.Clock()
	return m.toTime(t.Location())
}

// language returns the locale whose names are recognized in addition to English, or nil.
func (p *Parser) language() *Locale {
	if p.Locale != nil {
		return p.Locale
	}
	return p.pageLocale()
}

var englishNames = sync.OnceValue(func() []*dateNames { return []*dateNames{locales()["en"].names()} })

func (p *Parser) listDateNames() []*dateNames {
	if language := p.language(); language != nil {
		return []*dateNames{language.names(), englishNames()[0]}
	}
	return englishNames()
}

// parseName parses the longest name in table that text starts with; number is 0 if there is none. A name may
// have several words, such as "p. m.".
func (p *Parser) parseName(text string, table func(*dateNames) map[string]int) (number int, rest string) {
	const maxWords = 6
	rest = text
	if leadingWord(text) == "" {
		return 0, rest
	}
	key, languages := make([]byte, 0, 64), p.listDateNames()
	for range maxWords {
		word := leadingWord(text)
		if word == "" {
			break
		}
		key = appendFolded(key, word)
		text = text[len(word):]
		for _, v := range languages {
			if n := table(v)[string(key)]; n > 0 {
				number, rest = n, text
				break
			}
		}
		text = strings.TrimLeft(text, " .-'་")
	}
	return number, rest
}

func (p *Parser) parseMonth(text string) (int, string) {
	return p.parseName(text, func(v *dateNames) map[string]int { return v.months })
}

func (p *Parser) parseWeekday(text string) (int, string) {
	return p.parseName(text, func(v *dateNames) map[string]int { return v.weekdays })
}

// parseDayPeriod parses am or pm. The East Asian words need no locale, and no space after them.
func (p *Parser) parseDayPeriod(text string) (int, string) {
	if !isASCII(text) {
		for i, word := range [...]string{"上午", "下午", "午前", "午後", "오전", "오후", "早上", "晚上", "凌晨", "中午"} {
			if rest, ok := strings.CutPrefix(text, word); ok {
				return i%2 + 1, rest
			}
		}
	}
	return p.parseName(text, func(v *dateNames) map[string]int { return v.dayPeriods })
}

// matchMonthPrefix resolves an abbreviation that CLDR does not list, if exactly one month starts with it.
func (p *Parser) matchMonthPrefix(word string) (month int) {
	key := foldName(word)
	if key == "mrz" { // common in German, and not a prefix
		return 3
	}
	for _, v := range p.listDateNames() {
		for name, n := range v.months {
			if len([]rune(key)) >= 3 && strings.HasPrefix(name, key) {
				if month != 0 && month != n {
					return 0
				}
				month = n
			}
		}
	}
	return month
}

// parseYear converts two or four digits to a Gregorian year. As in POSIX, 69 to 99 are in the 1900s. In Thai, a year
// is Buddhist if it is over 2400, or if it has two digits and monthName is not English.
func (p *Parser) parseYear(digits, monthName string) int {
	const buddhistOffset = 543
	year, isShort := atoi(digits), len(digits) == 2
	switch {
	case year > 2400 && p.isLanguageIn(" th "):
		return year - buddhistOffset
	case !isShort:
		return year
	case (monthName == "" || !isASCII(monthName)) && p.isLanguageIn(" th "):
		return 2500 + year - buddhistOffset
	case year >= 69:
		return 1900 + year
	}
	return 2000 + year
}

func (p *Parser) isLanguageIn(languages string) bool {
	locale := p.language()
	return locale != nil && isWordIn(locale.getLanguage(), languages)
}

// atoi converts a short string of ASCII digits.
func atoi(digits string) (n int) {
	for _, digit := range digits {
		n = n*10 + int(digit-'0')
	}
	return n
}

func parseNanoseconds(fraction string) int { return atoi((fraction + "000000000")[:9]) }
