package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/value"
)

// This file assigns the numbers and names that a dateScanner collected to the day, the month and the year.

func (s *dateScanner) resolveDate() error {
	// In Spanish, Italian and French "mar" is a Tuesday too.
	if len(s.months) > 0 && s.months[0].isWeekday && s.months[0].position == 0 && len(s.numbers)+len(s.months) > 3 {
		s.months = s.months[1:]
	}
	if (len(s.numbers) == 2 || len(s.numbers) == 1 && s.Year != "") && len(s.months) == 0 {
		for _, name := range s.words {
			name.month = s.matchMonthPrefix(name.word)
			if name.month > 0 {
				s.months = append(s.months, name)
			}
		}
	}
	var err error
	switch {
	case len(s.numbers) == 1 && len(s.months) == 1 && len(s.numbers[0].digits) <= 2:
		s.hasMonthName = true
		s.date, err = s.inferYear(value.Date{Month: time.Month(s.months[0].month), Day: atoi(s.numbers[0].digits)})
	case len(s.numbers) == 2 && len(s.months) == 0:
		err = s.resolveWithoutYear()
	case len(s.numbers) == 2 && len(s.months) == 1:
		err = s.resolveWithMonthName(s.months[0])
	case len(s.numbers) == 3 && !slices.ContainsFunc(s.months, func(m monthName) bool { return m.position < 3 }):
		err = s.resolveNumericDate()
	default:
		return errNotDate
	}
	if err == nil && (s.date.Year < 1700 || s.date.Year > 2400) && s.isLanguageIn(" fa ar ps ") {
		return errors.New("seems to be in a Hijri calendar, which needs a hook")
	}
	return err
}

func (s *dateScanner) separatorAfter(i int) string {
	return s.text[s.numbers[i].end:s.numbers[i+1].start]
}

func (s *dateScanner) resolveWithMonthName(name monthName) error {
	day, year := s.numbers[0].digits, s.numbers[1].digits
	if len(day) == 4 {
		day, year = year, day
	}
	s.hasMonthName = true
	s.date = value.Date{Year: s.parseYear(year, name.word), Month: time.Month(name.month), Day: atoi(day)}
	switch {
	case len(day) > 2:
		return errNotDate
	case len(year) == 4:
		return nil
	case len(year) == 2 && (name.position == 1 || name.position == 0 && strings.ContainsAny(s.separatorAfter(0), ",'")):
		// The punctuation check excludes a range such as "March 9-10".
		return nil
	}
	return errNotDate
}

func (s *dateScanner) resolveNumericDate() error {
	first, second := strings.TrimSpace(s.separatorAfter(0)), strings.TrimSpace(s.separatorAfter(1))
	hasUnitLabels := isWordIn(first, " 年 년 ") && isWordIn(second, " 月 월 ")
	vietnamese := isWordIn(first, " tháng thg ")
	if !hasUnitLabels && !vietnamese && (first != second || len(first) > 1 || !strings.Contains("-/._", first)) {
		return errNotDate
	}
	switch {
	case len(s.numbers[0].digits) == 4:
		return s.assignFields("ymd")
	case hasUnitLabels: // a short year is relative to an era
		return errNotDate
	case vietnamese:
		return s.assignFields("dmy")
	case s.Locale != nil && (s.Locale.dateOrder[0] != 'y' || len(s.numbers[2].digits) != 4):
		if err := s.assignFields(s.Locale.dateOrder); err != nil || s.date.Valid() {
			return err
		}
		return fmt.Errorf("%w, read in the order of `locale: %s`", errInvalidDate, s.Locale.tag)
	case len(s.numbers[2].digits) == 4:
		switch a, b := atoi(s.numbers[0].digits), atoi(s.numbers[1].digits); {
		case a > 12 || a == b:
			return s.assignFields("dmy")
		case b > 12:
			return s.assignFields("mdy")
		}
	}
	if order := s.findPageOrder(first); order != "" && (order[0] != 'y' || len(s.numbers[2].digits) != 4) {
		return s.assignFields(order)
	}
	return errAmbiguousOrder
}

var errAmbiguousOrder = errors.New("could have the day or the month first: " +
	"set a `locale` such as en-GB or en-US, or a `format` such as %d/%m/%Y")

// findPageOrder returns the date order of the page's language for a date with points, or "". A page that declares
// English is often in another language, and a date with slashes is often from an American template.
func (s *dateScanner) findPageOrder(separator string) string {
	if s.Locale != nil || separator != "." || s.pageLocale() == nil || s.isLanguageIn(" en ") {
		return ""
	}
	return s.pageLocale().dateOrder
}

// resolveWithoutYear resolves a numeric day and month, such as 24.12. or 12月24日.
func (s *dateScanner) resolveWithoutYear() (err error) {
	separator := strings.TrimSpace(s.separatorAfter(0))
	hasUnitLabel := isWordIn(separator, " 月 월 ")
	if len(s.numbers[0].digits) > 2 || len(s.numbers[1].digits) > 2 ||
		!hasUnitLabel && !isWordIn(separator, " . / - ") {
		return errNotDate
	}
	month, day := atoi(s.numbers[0].digits), atoi(s.numbers[1].digits)
	order := s.findPageOrder(separator)
	switch {
	case s.Year == "":
		return errNoYear
	case hasUnitLabel:
		order = "md"
	case s.Locale != nil:
		order = s.Locale.dateOrder
	case month > 12:
		order = "dm"
	case day > 12 || day == month:
		order = "md"
	case order == "":
		return errAmbiguousOrder
	}
	if strings.Index(order, "d") < strings.Index(order, "m") {
		month, day = day, month
	}
	s.date, err = s.inferYear(value.Date{Month: time.Month(month), Day: day})
	return err
}

func (s *dateScanner) assignFields(order string) error {
	part := func(letter byte) string { return s.numbers[strings.IndexByte(order, letter)].digits }
	year, month, day := part('y'), part('m'), part('d')
	if len(year)%2 != 0 || len(month) > 2 || len(day) > 2 {
		return errNotDate
	}
	s.date = value.Date{Year: s.parseYear(year, ""), Month: time.Month(atoi(month)), Day: atoi(day)}
	return nil
}
