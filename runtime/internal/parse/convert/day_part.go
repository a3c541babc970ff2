package convert

import (
	"fmt"
	"slices"
	"strings"
)

// dayPart is a part of the day, such as the evening, by its first and last hour. It may include midnight.
type dayPart struct{ first, last int }

// parseDayPartCode parses "18-23" or "12".
func parseDayPartCode(code string) dayPart {
	first, last, isRange := strings.Cut(code, "-")
	if !isRange {
		last = first
	}
	return dayPart{atoi(first), atoi(last)}
}

// measureDistance returns the number of hours between hour and d.
func (d dayPart) measureDistance(hour int) int {
	if (hour-d.first+24)%24 <= (d.last-d.first+24)%24 {
		return 0
	}
	return min((d.first-hour+24)%24, (hour-d.last+24)%24)
}

// resolveHour converts an hour of the 12-hour clock to the 24-hour clock. Around noon and midnight it selects the
// hour that is nearer to d, and fails if neither is near.
func (d dayPart) resolveHour(hour int) (int, bool) {
	const maxDistance = 4
	if hour == 0 || hour > 12 {
		return hour, true
	}
	hour %= 12
	switch {
	case d.first <= d.last && d.last >= 7 && d.last < 12: // the morning
		return hour, true
	case d.first <= d.last && d.first >= 12 && d.first < 18 && d.last > 13: // the afternoon
		return hour + 12, true
	case d.measureDistance(hour+12) < d.measureDistance(hour):
		hour += 12
	}
	return hour, d.measureDistance(hour) <= maxDistance
}

// dayPartMatch is a word for a part of the day in a date.
type dayPartMatch struct {
	dayPart
	word     string
	position int // the count of date numbers before it
}

// parseDayPart parses the longest word for a part of the day that text starts with; length is 0 if there is none. The
// words of the major languages need no locale, because a skipped word would give a time that is wrong by 12 hours.
func (p *Parser) parseDayPart(text string) (part dayPart, length int) {
	if end := strings.IndexAny(text, "0123456789,"); end >= 0 {
		text = text[:end]
	}
	if leadingWord(text) == "" {
		return part, 0
	}
	tokens := splitTokens(text[:min(len(text), 4*maxPhraseTokens)])
	for _, table := range p.listPhrases("en", "zh", "ja", "ko", "de", "fr", "es", "it", "pt", "nl", "ru") {
		if found, count := matchPhrase(table.dayParts, tokens); count > 0 && tokens[count-1].end > length {
			part, length = found, tokens[count-1].end
		}
	}
	return part, length
}

// scanDayPart scans a word for a part of the day, if one starts here or, in text without spaces, later in word.
func (s *dateScanner) scanDayPart(word string) bool {
	for i, r := range word {
		if i > 0 && !isUnspacedLetter(r) {
			continue
		}
		if part, length := s.parseDayPart(s.rest[i:]); length > 0 {
			s.dayParts = append(s.dayParts, dayPartMatch{part, s.rest[i : i+length], len(s.numbers)})
			s.rest = s.rest[i+length:]
			if zoneText := strings.TrimLeft(s.rest, " ,(["); s.zone == nil && s.zoneName == "" &&
				(s.timeIsLast || part.first == part.last) && !s.isDateWord(zoneText) {
				s.rest, _ = s.parseZone(zoneText)
			}
			return true
		}
	}
	return false
}

// applyDayParts sets the hour by the words for a part of the day. Noon and midnight are times by themselves.
func (s *dateScanner) applyDayParts() error {
	if i := slices.IndexFunc(s.dayParts, func(m dayPartMatch) bool { return m.first == m.last }); i >= 0 && !s.hasTime {
		s.hasTime, s.hour = true, s.dayParts[i].first
		return nil
	}
	for _, match := range s.dayParts {
		if !s.hasTime {
			s.vagueTime = match.word
			return nil
		}
		hour, ok := match.resolveHour(s.hour)
		if s.dayPeriod != 0 || ok && hour == s.hour {
			continue
		}
		// A word that the date separates from the time may be part of a name, as in "Evening Post".
		if !ok || match.position != s.timePosition {
			return fmt.Errorf("has %q, which may change the meaning of its time: "+
				"set the `format`, or pick the date with `re`", match.word)
		}
		s.hour = hour
	}
	return nil
}
