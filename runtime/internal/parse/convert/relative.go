package convert

import (
	"cmp"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/value"
)

// This file resolves the dates that depend on the time at which a page was served.

// The values of Parser.Year.
const (
	PastYear   = "past"
	FutureYear = "future"
)

var (
	errNoYear        = errors.New("has no year: set `year: past` or `year: future`")
	errRelativeExtra = errors.New("has words or numbers that may change its relative time: pick the date with `re`")
)

// timeOffset is a signed count of a unit, which is one of yMwdhms or namedDay.
type timeOffset struct {
	count int
	unit  byte
}

// namedDay is the unit of a word such as yesterday, which means a whole day.
const namedDay = 'D'

var clockUnits = map[byte]time.Duration{'h': time.Hour, 'm': time.Minute, 's': time.Second}

func (o timeOffset) addTo(t time.Time) time.Time {
	date := value.DateOf(t)
	switch o.unit {
	case 'y':
		date = AddMonths(date, 12*o.count)
	case 'M':
		date = AddMonths(date, o.count)
	case 'w':
		date.Day += 7 * o.count
	case 'd', namedDay:
		date.Day += o.count
	default:
		return t.Add(time.Duration(o.count) * clockUnits[o.unit])
	}
	return ReplaceDate(t, date)
}

// AddMonths adds months to d, and clamps the day to the length of the resulting month.
func AddMonths(d value.Date, months int) value.Date {
	last := value.DateOf(time.Date(d.Year, d.Month+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC))
	last.Day = min(last.Day, d.Day)
	return last
}

// relativeMatch is a phrase such as "3 days ago", at tokens[from:to].
type relativeMatch struct {
	table    *phrases
	text     string
	tokens   []token
	from, to int
	offsets  []timeOffset
}

// findRelativeTime returns the longest relative time in text, or nil.
func (p *Parser) findRelativeTime(text string) (best *relativeMatch) {
	tokens := splitTokens(text)
	for _, table := range p.listPhrases("en") {
		for i := range tokens {
			offset, length := matchPhrase(table.offsets, tokens[i:])
			// "now" is also an ordinary word, as in "Book now".
			isWordNow := offset == timeOffset{0, 's'} && length == 1 && len(tokens) > 1
			if length > 0 && !isWordNow && (best == nil || length > best.to-best.from) {
				best = &relativeMatch{table, text, tokens, i, i + length, []timeOffset{offset}}
			}
		}
	}
	return best
}

// parseCount returns the number of the token at index i. It fails for any other token, and for a count that could
// overflow a Duration.
func (m *relativeMatch) parseCount(i int) (int, bool) {
	const maxDigits = 6
	if i < 0 || i >= len(m.tokens) {
		return 0, false
	}
	digits := m.text[m.tokens[i].start:m.tokens[i].end]
	return atoi(digits), isDigit(digits[0]) && len(digits) <= maxDigits
}

// parseCounts reads the number of the phrase, and extends it by adjacent amounts, as in "2 years, 3 months ago".
func (m *relativeMatch) parseCounts() bool {
	i := slices.IndexFunc(m.tokens[m.from:m.to], func(t token) bool { return t.key == numberKey })
	if i < 0 {
		return true
	}
	sign := m.offsets[0].count
	count, ok := m.parseCount(m.from + i)
	m.offsets[0].count = sign * count
	addAmount := func(i int) bool {
		count, ok := m.parseCount(i)
		if !ok || i+1 == len(m.tokens) {
			return false
		}
		unit := m.table.units[m.tokens[i+1].key]
		if unit == 0 || slices.ContainsFunc(m.offsets, func(o timeOffset) bool { return o.unit == unit }) {
			return false
		}
		m.offsets = append(m.offsets, timeOffset{sign * count, unit})
		return true
	}
	// If the phrase ends in its direction, what follows is not part of it: "2 days ago, 5 min read".
	for i == 0 && addAmount(m.from-2) {
		m.from -= 2
	}
	for i > 0 && m.table.units[m.tokens[m.to-1].key] != 0 && m.isAdjacent(m.to) && addAmount(m.to) {
		m.to += 2
	}
	return ok
}

// isAdjacent reports whether only a space precedes the token at index i.
func (m *relativeMatch) isAdjacent(i int) bool {
	return i < len(m.tokens) && m.text[m.tokens[i-1].end:m.tokens[i].start] == " "
}

// hasModifier reports whether a word outside the phrase changes it, as in "half an hour ago" or "a week from today".
func (m *relativeMatch) hasModifier() bool {
	const modifiers = " half halb demi demie media medio meia meio mezza mezzo quarter before after antes avant " +
		"twenty thirty forty fifty sixty seventy eighty ninety hundred "
	return slices.ContainsFunc(slices.Concat(m.tokens[:m.from], m.tokens[m.to:]), func(t token) bool {
		_, isOffset := m.table.offsets[t.key]
		isUnit := m.table.units[t.key] != 0 && t.key != numberKey
		return isWordIn(t.key, modifiers) || (isOffset || isUnit) && utf8.RuneCountInString(t.key) > 2
	})
}

// resolveRelativeTime applies m to the reference time. The rest of the text may have a time of day, or a full date.
func (p *Parser) resolveRelativeTime(m *relativeMatch, goal dateGoal) (time.Time, error) {
	if !m.parseCounts() {
		return time.Time{}, errRelativeExtra
	}
	rest := m.text[:m.tokens[m.from].start] + " " + m.text[m.tokens[m.to-1].end:]
	if fields, err := p.scanDate(rest); err == nil {
		return p.resolveTime(fields, goal)
	}
	s := dateScanner{Parser: p, text: rest, rest: rest, hasRelativeDate: true}
	if err := s.scanParts(); err != nil {
		return time.Time{}, err
	}
	unit := m.offsets[0].unit
	if len(s.numbers) > 0 || m.hasModifier() ||
		s.hasTime && clockUnits[unit] != 0 || s.hasWeekday && unit != namedDay {
		return time.Time{}, errRelativeExtra
	}
	t := p.getReferenceTime()
	for _, offset := range m.offsets {
		t = offset.addTo(t)
	}
	if !s.hasTime && s.vagueTime == "" && unit != namedDay {
		return t, nil
	}
	s.date = value.DateOf(t)
	return p.resolveTime(s.dateTimeFields, goal)
}

func (p *Parser) getReferenceTime() time.Time {
	return p.Clock.ReferenceTime().Truncate(time.Second).In(cmp.Or(p.Zone, time.UTC))
}

// inferYear sets the year of a date that has none: the nearest one that puts it in the past or the future, as p.Year
// says. Today is both.
func (p *Parser) inferYear(date value.Date) (value.Date, error) {
	if p.Year == "" || p.Clock == nil {
		return date, errNoYear
	}
	step, reference := 1, p.getReferenceTime()
	if p.Year == PastYear {
		step = -1
	}
	if p.Zone == nil {
		// The site's today may be another day than that of UTC, which would make the result wrong by a year.
		const zoneTolerance = 11 * time.Hour
		reference = reference.Add(time.Duration(-step) * zoneTolerance)
	}
	today := value.DateOf(reference)
	const maxLeapInterval = 8
	for i := range maxLeapInterval + 1 {
		if date.Year = today.Year + i*step; date.Valid() && date.Compare(today) != -step {
			return date, nil
		}
	}
	return date, errInvalidDate
}
