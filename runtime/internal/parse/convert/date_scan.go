package convert

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// dateScanner collects the parts of a date that has no configured format.
type dateScanner struct {
	*Parser
	dateTimeFields
	text, rest      string
	timeIsLast      bool // no number has followed the time
	timePosition    int  // the count of numbers before the time
	hasWeekday      bool
	hasRelativeDate bool // text is what remains without a phrase such as "yesterday"

	numbers  []dateNumber
	months   []monthName
	words    []monthName // unrecognized words, which may be abbreviated months
	dayParts []dayPartMatch
}

type dateNumber struct {
	digits     string
	start, end int
}

type monthName struct {
	month     int
	word      string
	position  int // the count of numbers before it
	isWeekday bool
}

// scanDate parses one date with an optional time. Other words, such as "Posted on" and "de", are skipped; other
// numbers are an error.
func (p *Parser) scanDate(text string) (dateTimeFields, error) {
	if m, ok := p.scanCompact(text); ok {
		return m, nil
	}
	s := dateScanner{Parser: p, text: text, rest: text, numbers: make([]dateNumber, 0, 3)}
	err := s.scanParts()
	if err == nil {
		err = s.resolveDate()
	}
	return s.dateTimeFields, err
}

func (s *dateScanner) scanParts() error {
	for s.rest != "" {
		var err error
		if digits := countLeadingDigits(s.rest); digits > 0 {
			err = s.scanNumber(digits)
		} else if word := leadingWord(s.rest); word != "" {
			err = s.scanWord(word)
		} else {
			_, size := utf8.DecodeRuneInString(s.rest)
			s.rest = s.rest[size:]
		}
		if err != nil {
			return err
		}
	}
	return s.applyDayParts()
}

// hasWholeDate reports whether the parts so far are enough for a date.
func (s *dateScanner) hasWholeDate() bool {
	count := len(s.numbers) + len(s.months)
	return s.hasRelativeDate || count >= 3 || count == 2 && len(s.months) == 1 && s.Year != ""
}

// scanCompact parses the basic, week and ordinal date formats of ISO 8601.
func (p *Parser) scanCompact(text string) (dateTimeFields, bool) {
	digits := countLeadingDigits(text)
	var dates []string
	switch {
	case digits == 8 || digits == 14:
		dates = []string{"%Y%m%d"}
	case digits == 4 && strings.Contains(text, "W"):
		dates = []string{"%G-W%V-%u", "%GW%V%u"}
	case digits == 4 && len(text) > 7 && countLeadingDigits(text[5:]) == 3:
		dates = []string{"%Y-%j"}
	}
	for _, date := range dates {
		for _, clock := range []string{"", "T%H%M", "T%H%M%S", "T%H%M%S.%f", "T%T", " %T", "%H%M%S"} {
			for _, zone := range []string{"", "%z"} {
				if m, ok := p.matchFormat(text, date+clock+zone); ok && m.date.Year >= 1700 && m.date.Year < 2400 {
					return m, true
				}
			}
		}
	}
	return dateTimeFields{}, false
}

func (s *dateScanner) offset() int { return len(s.text) - len(s.rest) }

func (s *dateScanner) scanNumber(digits int) error {
	if digits > 4 {
		if digits >= 9 && len(s.numbers) == 0 {
			return errors.New("is not a date: if it is a timestamp, set `format: unix` or `format: unix_ms`")
		}
		return errNotDate
	}
	s.timeIsLast = digits <= 2 && !s.hasTime && s.scanTime(digits)
	if s.timeIsLast {
		s.timePosition = len(s.numbers)
		return nil
	}
	start := s.offset()
	s.numbers = append(s.numbers, dateNumber{s.rest[:digits], start, start + digits})
	s.rest = s.rest[digits:]
	// XML Schema writes 2024-03-09+01:00.
	if strings.HasSuffix(s.text[:start], "-") && len(s.numbers) == 3 && !s.hasTime {
		if zone, rest := parseOffset(s.rest); zone != nil && rest == "" && s.rest[0] == '+' {
			s.zone, s.rest = zone, ""
		}
	}
	return nil
}

// hourSeparators can separate an hour from its minutes. The last one also separates the numbers of a date.
var hourSeparators = []string{":", "h", " h ", "H", " H ", "時", " 時 ", "时", " 时 ", "点", "點", "시 ", "시", "."}

// scanTime parses a time of day, with its am or pm and its zone, if one starts here.
func (s *dateScanner) scanTime(digits int) bool {
	before, rest := s.text[:s.offset()], s.rest[digits:]
	followsT := strings.HasSuffix(before, "T") && len(s.numbers) == 3
	allowsDot := followsT ||
		s.hasWholeDate() && strings.HasSuffix(before, " ") && !strings.ContainsAny(rest, "/")

	m := s.dateTimeFields
	m.hour = atoi(s.rest[:digits])
	separators := hourSeparators
	if !allowsDot {
		separators = separators[:len(separators)-1]
	}
	var hasMinute, hasSecond bool
	m.minute, rest, hasMinute = parseTimeField(rest, separators...)
	if hasMinute {
		m.second, rest, hasSecond = parseTimeField(rest, ":", ".", "分", "분 ", "분")
		if hasSecond && rest != "" && isDecimalMark(rest[0]) {
			if n := countLeadingDigits(rest[1:]); n > 0 {
				m.nanosecond, rest = parseNanoseconds(rest[1:1+n]), rest[1+n:]
			}
		}
	}
	hasUnit := false
	word := leadingWord(strings.TrimLeft(rest, " "))
	if isWordIn(strings.ToLower(word), " h hs hrs uhr uur horas heures hod ч น 時 时 点 點 시 分 분 秒 초 ") {
		hasUnit, rest = true, strings.TrimLeft(rest, " ")[len(word):]
	}
	next := strings.TrimLeft(rest, " ")
	dayPeriod, afterDayPeriod := s.parseDayPeriod(next)
	// In the German "15:30 am 9. März", "am" is a preposition.
	if dayPeriod > 0 && (!hasMinute && s.isDateWord(next) || strings.HasPrefix(next, "am ") && s.isLanguageIn(" de ")) {
		dayPeriod = 0
	}
	// In "2024-03-09 PM 7:30" the day period belongs to the next number.
	isDay := !hasMinute && !hasUnit && (startsWithTime(afterDayPeriod) || s.isAttachedToNumber())
	if dayPeriod > 0 && !isDay {
		m.dayPeriod, rest = dayPeriod, strings.TrimPrefix(afterDayPeriod, ".")
	}
	if !hasMinute && !hasUnit && !followsT && (isDay || dayPeriod == 0 && !s.isHourOfDayPart(next)) {
		return false
	}
	m.hasTime = true
	s.dateTimeFields, s.rest = m, rest

	// In "10:00-12:00" the second time is not an offset.
	zoneText := strings.TrimLeft(rest, " ,([")
	if hasSecond || followsT || !strings.HasPrefix(zoneText, "-") || countLeadingDigits(zoneText[1:]) == 4 {
		if len(s.numbers) >= 2 || !s.isDateWord(zoneText) {
			after, ok := s.parseZone(zoneText)
			if ok {
				s.rest = after
			}
		}
	}
	return true
}

// startsWithTime reports whether text starts with an hour and its minutes, after any spaces.
func startsWithTime(text string) bool {
	text = strings.TrimLeft(text, " .")
	digits := countLeadingDigits(text)
	_, _, hasMinute := parseTimeField(text[digits:], ":")
	return digits > 0 && hasMinute
}

// isAttachedToNumber reports whether the next number is the last one of a date such as 2024-03-09.
func (s *dateScanner) isAttachedToNumber() bool {
	return len(s.numbers) == 2 && len(s.months) == 0 && s.numbers[1].end+1 == s.offset() && s.text[s.offset()-1] != ' '
}

// isHourOfDayPart reports whether the number before next is an hour, as in "8 in the evening".
func (s *dateScanner) isHourOfDayPart(next string) bool {
	if !s.hasWholeDate() {
		return false
	}
	_, length := s.parseDayPart(next)
	return length > 0
}

func (s *dateScanner) isDateWord(text string) bool {
	month, _ := s.parseMonth(text)
	weekday, _ := s.parseWeekday(text)
	return month > 0 || weekday > 0
}

// parseTimeField parses minutes or seconds after one of the separators.
func parseTimeField(text string, separators ...string) (n int, rest string, ok bool) {
	for _, separator := range separators {
		after, found := strings.CutPrefix(text, separator)
		if digits := countLeadingDigits(after); found && (digits == 2 || digits == 1 && separator[0] >= utf8.RuneSelf) {
			return atoi(after[:digits]), after[digits:], true
		}
	}
	return 0, text, false
}

func (s *dateScanner) scanWord(word string) error {
	if word == "T" && len(s.numbers) == 3 {
		s.rest = s.rest[1:]
		return nil
	}
	weekday, afterWeekday := s.parseWeekday(s.rest)
	if month, rest := s.parseMonth(s.rest); month > 0 && len(rest) <= len(afterWeekday) {
		s.months = append(s.months, monthName{month, word, len(s.numbers), weekday > 0})
		s.rest = rest
		return nil
	}
	if weekday > 0 {
		s.rest, s.hasWeekday = afterWeekday, true
		return nil
	}
	if s.scanDayPart(word) || s.scanLeadingDayPeriod(word) {
		return nil
	}
	// After the date and time, a word may be a zone or an unknown part of the day, and cannot be skipped.
	if s.hasWholeDate() && s.hasTime && s.zone == nil && s.zoneName == "" && s.timeIsLast {
		return fmt.Errorf("has %q after the time, which may change its meaning: "+
			"set the `format`, or pick the date with `re`", word)
	}
	s.words = append(s.words, monthName{word: word, position: len(s.numbers)})
	s.rest = s.rest[len(word):]
	return nil
}

// scanLeadingDayPeriod scans an am or pm that precedes its time.
func (s *dateScanner) scanLeadingDayPeriod(word string) bool {
	for i, r := range word { // East Asian text runs "日下午" together
		if i > 0 && !isUnspacedLetter(r) {
			continue
		}
		dayPeriod, rest := s.parseDayPeriod(s.rest[i:])
		isPreposition := word == "am" && s.isLanguageIn(" de ")
		if dayPeriod > 0 && (r >= utf8.RuneSelf || startsWithTime(rest) && !isPreposition) {
			s.dayPeriod, s.rest = dayPeriod, rest
			return true
		}
	}
	return false
}
