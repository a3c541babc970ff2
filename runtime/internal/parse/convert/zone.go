package convert

import (
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files
)

var loadedZones sync.Map // name to *time.Location

// LookupZone finds an IANA name such as Europe/Berlin, or an offset such as +05:30.
func LookupZone(name string) (*time.Location, error) {
	if zone, ok := loadedZones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	if zone, rest := parseOffset(name); zone != nil && rest == "" {
		return zone, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("unknown timezone %q: write a name such as Europe/Berlin or America/New_York, "+
			"UTC, or an offset such as +05:30", name)
	}
	loadedZones.Store(strings.Clone(name), zone)
	return zone, nil
}

// parseOffset parses Z, +02:00, -0500, UTC or GMT+2 at the start of text. zone is nil if there is none.
func parseOffset(text string) (zone *time.Location, rest string) {
	rest = text
	if word := leadingWord(text); isWordIn(strings.ToUpper(word), " Z ZZ UT UTC GMT ") {
		zone, rest = time.UTC, text[len(word):]
	}
	signed := strings.Replace(strings.TrimLeft(rest, " "), "−", "-", 1)
	if signed == "" || signed[0] != '+' && signed[0] != '-' {
		return zone, rest
	}
	digits := countLeadingDigits(signed[1:])
	if digits == 0 || digits > 4 || digits%2 != 0 && zone == nil && !startsWithTime(signed[1:]) {
		return zone, rest
	}
	hours, minutes, after := atoi(signed[1:1+digits]), 0, signed[1+digits:]
	if digits > 2 {
		hours, minutes = hours/100, hours%100
	} else {
		minutes, after, _ = parseTimeField(after, ":")
	}
	if hours > 14 || minutes > 59 {
		return zone, rest
	}
	seconds := (hours*60 + minutes) * 60
	if signed[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone("", seconds), after
}

// parseZone parses an offset, an IANA name or an abbreviation at the start of text.
func (m *dateTimeFields) parseZone(text string) (rest string, ok bool) {
	m.zone, rest = parseOffset(text)
	if m.zone != nil {
		return rest, true
	}
	word := leadingWord(text)
	if strings.HasPrefix(text[len(word):], "/") {
		name := text[:strings.IndexAny(text+" ", " ]),")]
		m.zone, _ = LookupZone(name)
		if m.zone != nil {
			return text[len(name):], true
		}
	}
	_, known := lookupZoneOffset(strings.ToUpper(word))
	capitals := strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && 2 <= len(word) && len(word) <= 5
	if capitals || known && isWordIn(strings.ToLower(word), " est edt pst pdt cet cest мск ") {
		m.zoneName = strings.ToUpper(word)
		return text[len(word):], true
	}
	return text, false
}

// resolveZoneName resolves m.zoneName. The Parser's zone takes precedence if it uses that abbreviation.
func (p *Parser) resolveZoneName(m dateTimeFields) (*time.Location, error) {
	if p.Zone != nil {
		// The repeated hour at the end of DST has two abbreviations.
		for _, shift := range []time.Duration{0, -2 * time.Hour, 2 * time.Hour} {
			if name, offset := m.toTime(p.Zone).Add(shift).Zone(); name == m.zoneName {
				return time.FixedZone(name, offset), nil
			}
		}
	}
	cities := map[string]string{"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
	if city, ok := cities[m.zoneName]; ok {
		return LookupZone("America/" + city)
	}
	// RFC 5322 says that CST is Chicago's. Elsewhere it is as likely to be China's.
	if minutes, ok := lookupZoneOffset(m.zoneName); ok && (m.zoneName != "CST" || m.hasMonthName) {
		return time.FixedZone(m.zoneName, minutes*60), nil
	}
	return nil, fmt.Errorf("has the zone %s, which is unknown or ambiguous: set the `timezone` that uses it",
		m.zoneName)
}

// lookupZoneOffset returns the offset in minutes for the abbreviations of RFC 5322, and for those that are
// unambiguous in the IANA database.
func lookupZoneOffset(name string) (int, bool) {
	for _, zone := range [...]struct {
		minutes int
		names   string
	}{
		{-600, " HST "}, {-540, " AKST "}, {-480, " PST AKDT "}, {-420, " MST PDT "}, {-360, " CST MDT "},
		{-300, " EST CDT "}, {-240, " EDT "}, {-210, " NST "}, {-180, " ADT BRT "}, {-150, " NDT "},
		{0, " WET "}, {60, " CET MEZ WEST BST WAT "}, {120, " CEST MESZ EET SAST CAT "},
		{180, " EEST MSK МСК EAT IDT "},
		{300, " PKT "}, {420, " WIB "}, {480, " HKT SGT AWST WITA "}, {540, " JST KST WIT "}, {570, " ACST "},
		{600, " AEST "}, {630, " ACDT "}, {660, " AEDT "}, {720, " NZST "}, {780, " NZDT "},
	} {
		if isWordIn(name, zone.names) {
			return zone.minutes, true
		}
	}
	return 0, false
}
