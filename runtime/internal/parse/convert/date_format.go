package convert

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/value"
)

// This file implements strptime. The parser of timefmt-go turns 31 February into March, treats an unknown zone
// as UTC, and supports only English.

const directives = "aAbBcdDefFGhHIjklmMnpPrRsStTuVwxXyYzZ%"

// expandShorthand returns what a directive such as %T stands for.
func expandShorthand(directive byte) string {
	switch directive {
	case 'F':
		return "%Y-%m-%d"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'T', 'X':
		return "%H:%M:%S"
	case 'R':
		return "%H:%M"
	case 'r':
		return "%I:%M:%S %p"
	case 'c':
		return "%a %b %d %H:%M:%S %Y"
	case 'n', 't':
		return " "
	}
	return ""
}

// cutDirective parses the text after a %, skipping flags. The directive is 0 if the format ends there.
func cutDirective(format string) (directive byte, rest string) {
	format = strings.TrimLeft(format, "-_0^#:")
	if format == "" {
		return 0, ""
	}
	return format[0], format[1:]
}

func isTimestamp(format string) bool { return format == "unix" || format == "unix_ms" }

// CheckFormat validates a format for parsing dates. If infersYear is set, a month and a day need no year.
func CheckFormat(format string, infersYear bool) error {
	if isTimestamp(format) {
		return nil
	}
	used, err := listDirectives(format, directives)
	switch {
	case err != nil:
		return err
	case !strings.ContainsAny(used, "YyGFDxcs") && (!infersYear || !strings.ContainsAny(used, "mbBh")):
		return fmt.Errorf("the format %q has no year (%%Y or %%y), and none is guessed: "+
			"for a day and a month, set `year: past` or `year: future`", format)
	case strings.ContainsAny(used, "Il") && !strings.ContainsAny(used, "pP"):
		return fmt.Errorf("the format %q has a 12-hour clock but no %%p: write %%H", format)
	case strings.Contains(used, "M") && !strings.ContainsAny(used, "HIkl"):
		return fmt.Errorf("the format %q has minutes (%%M) but no hour: the month is %%m", format)
	case strings.Contains(used, "G") != strings.Contains(used, "V"):
		return fmt.Errorf("the format %q needs both %%G and %%V for a week date", format)
	}
	return nil
}

// CheckStrftime validates a format for formatting dates.
func CheckStrftime(format string) error {
	if isTimestamp(format) {
		return nil
	}
	_, err := listDirectives(format, directives+"CgUWv+")
	return err
}

func listDirectives(format, allowed string) (used string, err error) {
	_, rest, found := strings.Cut(format, "%")
	if !found {
		return "", fmt.Errorf("the format %q has no %% directive: "+
			"write it as for strftime, such as %%Y-%%m-%%d %%H:%%M", format)
	}
	for ; found; _, rest, found = strings.Cut(rest, "%") {
		var directive byte
		directive, rest = cutDirective(rest)
		if strings.IndexByte(allowed, directive) < 0 {
			return "", fmt.Errorf("the format %q has a %% that starts no known directive: "+
				"write %%%% for a percent sign", format)
		}
		used += string(rune(directive))
	}
	return used, nil
}

func (p *Parser) parseByFormats(text string, goal dateGoal) (time.Time, error) {
	var firstErr error
	for _, format := range p.Formats {
		if err := CheckFormat(format, p.Year != ""); err != nil {
			return time.Time{}, fmt.Errorf("cannot be read: %w", err)
		}
		t, matched, err := p.parseByFormat(text, format, goal)
		if matched && err == nil {
			return t, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	if firstErr != nil {
		return time.Time{}, firstErr
	}
	return time.Time{}, fmt.Errorf("does not match the format `%s`: add a format, or pick the date with `re`",
		strings.Join(p.Formats, "` or `"))
}

func (p *Parser) parseByFormat(text, format string, goal dateGoal) (t time.Time, matched bool, err error) {
	switch format {
	case "unix":
		return parseTimestamp(text, 0)
	case "unix_ms":
		return parseTimestamp(text, -3)
	}
	m, matched := p.matchFormat(text, normalizeText(format))
	if matched && !m.hasYear {
		m.date, err = p.inferYear(m.date)
	}
	if matched && err == nil {
		t, err = p.resolveTime(m, goal)
	}
	return t, matched, err
}

// parseTimestamp parses a count of 10^shift seconds.
func parseTimestamp(text string, shift int32) (t time.Time, matched bool, err error) {
	count, err := Literal(text).Decimal()
	if err != nil {
		return t, false, nil
	}
	seconds := count.Shift(shift)
	const year10000 = 253402300800
	if seconds.Abs().InexactFloat64() >= year10000 {
		return t, true, errors.New("is past the year 9999: for milliseconds set `format: unix_ms`")
	}
	fraction := seconds.Sub(seconds.Truncate(0)).Shift(9)
	return time.Unix(seconds.IntPart(), fraction.IntPart()).UTC(), true, nil
}

// formatMatcher is strptime. As in Python, case is ignored and a space matches any white space.
type formatMatcher struct {
	*Parser
	dateTimeFields
	rest, monthName           string
	yearDay, week, isoWeekday int
}

func (p *Parser) matchFormat(text, format string) (dateTimeFields, bool) {
	f := formatMatcher{Parser: p, rest: text, yearDay: -1, week: -1, isoWeekday: 1,
		date: value.Date{Month: 1, Day: 1}}
	if !f.matchAll(format) || f.rest != "" {
		return dateTimeFields{}, false
	}
	year := f.date.Year
	switch {
	case f.week >= 0:
		fourth := time.Date(year, 1, 4, 0, 0, 0, 0, time.UTC) // always in week 1
		t := fourth.AddDate(0, 0, (f.week-1)*7+f.isoWeekday-1-(int(fourth.Weekday())+6)%7)
		f.date = value.DateOf(t)
		if _, week := t.ISOWeek(); week != f.week {
			f.date = value.Date{}
		}
	case f.yearDay >= 0:
		f.date = value.DateOf(time.Date(year, 1, f.yearDay, 0, 0, 0, 0, time.UTC))
		if f.date.Year != year {
			f.date = value.Date{}
		}
	}
	return f.dateTimeFields, true
}

func (f *formatMatcher) matchAll(format string) bool {
	for format != "" {
		expected, size := utf8.DecodeRuneInString(format)
		format = format[size:]
		switch {
		case expected == '%':
			var directive byte
			directive, format = cutDirective(format)
			if !f.matchDirective(directive, format) {
				return false
			}
		case unicode.IsSpace(expected):
			f.rest = strings.TrimLeftFunc(f.rest, unicode.IsSpace)
		case !f.matchRune(expected):
			return false
		}
	}
	return true
}

func (f *formatMatcher) matchRune(expected rune) bool {
	actual, size := utf8.DecodeRuneInString(f.rest)
	f.rest = f.rest[size:]
	return size > 0 && unicode.ToLower(actual) == unicode.ToLower(expected)
}

func (f *formatMatcher) matchDigits(minDigits, maxDigits int) (string, bool) {
	f.rest = strings.TrimLeft(f.rest, " ")
	digits := f.rest[:min(countLeadingDigits(f.rest), maxDigits)]
	f.rest = f.rest[len(digits):]
	return digits, len(digits) >= minDigits
}

func (f *formatMatcher) matchNumber(to *int, minDigits, maxDigits int) bool {
	digits, ok := f.matchDigits(minDigits, maxDigits)
	*to = atoi(digits)
	return ok
}

func (f *formatMatcher) matchYear(digitCount int) bool {
	digits, ok := f.matchDigits(digitCount, digitCount)
	f.date.Year, f.hasYear = f.parseYear(digits, f.monthName), true
	return ok
}

// matchName consumes a name, and the period of an abbreviation unless the format continues with one.
func (f *formatMatcher) matchName(parse func(string) (int, string), following string) (n int) {
	n, f.rest = parse(f.rest)
	if n > 0 && !strings.HasPrefix(following, ".") {
		f.rest = strings.TrimPrefix(f.rest, ".")
	}
	return n
}

func (f *formatMatcher) matchDirective(directive byte, following string) (ok bool) {
	if expansion := expandShorthand(directive); expansion != "" {
		return f.matchAll(expansion)
	}
	var n int
	switch directive {
	case 'Y', 'G':
		return f.matchYear(4)
	case 'y':
		return f.matchYear(2)
	case 'm':
		ok = f.matchNumber(&n, 1, 2)
		f.date.Month = time.Month(n)
	case 'b', 'B', 'h':
		f.monthName = leadingWord(f.rest)
		n = f.matchName(f.parseMonthOrPrefix, following)
		f.date.Month, f.hasMonthName, ok = time.Month(n), true, n > 0
	case 'd', 'e':
		ok = f.matchNumber(&f.date.Day, 1, 2)
		if suffix := leadingWord(f.rest); isWordIn(suffix, " st nd rd th er ") && leadingWord(following) == "" {
			f.rest = f.rest[len(suffix):]
		}
	case 'j':
		return f.matchNumber(&f.yearDay, 1, 3)
	case 'V':
		return f.matchNumber(&f.week, 1, 2)
	case 'u', 'w':
		ok = f.matchNumber(&n, 1, 1) && n <= 7
		f.isoWeekday = cmp.Or(n, 7)
	case 'a', 'A':
		n = f.matchName(f.parseWeekday, following)
		f.isoWeekday, ok = cmp.Or(n-1, 7), n > 0
	case 'H', 'k', 'I', 'l':
		f.hasTime = true
		return f.matchNumber(&f.hour, 1, 2)
	case 'M':
		return f.matchNumber(&f.minute, 1, 2)
	case 'S':
		return f.matchNumber(&f.second, 1, 2)
	case 'f':
		var fraction string
		fraction, ok = f.matchDigits(1, 9)
		f.nanosecond = parseNanoseconds(fraction)
	case 'p', 'P':
		f.dayPeriod = f.matchName(f.parseDayPeriod, following)
		return f.dayPeriod > 0
	case 'z', 'Z':
		previousZone := f.zone // an offset takes precedence over a zone name after it
		f.rest, ok = f.parseZone(f.rest)
		f.zone = cmp.Or(previousZone, f.zone)
	case 's':
		ok = f.matchNumber(&n, 1, 11)
		t := time.Unix(int64(n), 0).UTC()
		f.date, f.hasYear, f.hasTime, f.zone = value.DateOf(t), true, true, time.UTC
		f.hour, f.minute, f.second = t.Clock()
	case '%':
		return f.matchRune('%')
	}
	return ok
}

func (f *formatMatcher) parseMonthOrPrefix(text string) (int, string) {
	if month, rest := f.parseMonth(text); month > 0 {
		return month, rest
	}
	word := leadingWord(text)
	return f.matchMonthPrefix(word), text[len(word):]
}
