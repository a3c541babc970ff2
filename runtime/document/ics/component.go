package ics

import (
	"errors"
	"fmt"
	"strings"
)

// A component is the content between BEGIN and END, such as a VEVENT.
type component struct {
	name       string
	properties []property
	children   []*component
}

type property struct {
	name, value string
	timezoneID  string
	hasRange    bool
}

// get returns the first property with the given name, or the zero property.
func (c *component) get(name string) property {
	for _, p := range c.properties {
		if p.name == name {
			return p
		}
	}
	return property{}
}

var (
	newlineReplacer = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	foldReplacer    = strings.NewReplacer("\n ", "", "\n\t", "")
	escapeReplacer  = strings.NewReplacer(`\n`, "\n", `\N`, "\n", `\,`, ",", `\;`, ";", `\\`, `\`)
)

// unfoldLines joins continuation lines. It precedes decoding, because a fold may be inside a UTF-8 sequence.
func unfoldLines(text string) string { return foldReplacer.Replace(newlineReplacer.Replace(text)) }

// parseCalendars returns the VCALENDAR components of unfolded text. It ignores the text outside them.
func parseCalendars(text string) ([]*component, error) {
	root := &component{}
	open := []*component{root}
	for line := range strings.Lines(text) {
		current := open[len(open)-1]
		p, isProperty := parseProperty(strings.TrimSuffix(line, "\n"))
		name := ""
		if p.name == "BEGIN" || p.name == "END" {
			name = strings.ToUpper(strings.TrimSpace(p.value))
		}
		switch {
		case !isProperty || current == root && (p.name != "BEGIN" || name != "VCALENDAR"):
		case p.name == "BEGIN":
			child := &component{name: name}
			current.children, open = append(current.children, child), append(open, child)
			if name == "VEVENT" && current.name != "VCALENDAR" {
				return nil, fmt.Errorf("the calendar is damaged: BEGIN:VEVENT precedes END:%s", current.name)
			}
		case p.name == "END" && name != current.name:
			return nil, fmt.Errorf("the calendar is damaged: END:%s precedes END:%s", name, current.name)
		case p.name == "END":
			open = open[:len(open)-1]
		default:
			current.properties = append(current.properties, p)
		}
	}
	if len(open) > 1 {
		return nil, errors.New("the calendar is truncated: it has no END:VCALENDAR")
	}
	return root.children, nil
}

// parseProperty parses a line of the form NAME;PARAMETER=VALUE:VALUE.
func parseProperty(line string) (p property, ok bool) {
	start, isQuoted := 0, false
	for i := range len(line) {
		if line[i] == '"' {
			isQuoted = !isQuoted
		}
		if isQuoted || line[i] != ';' && line[i] != ':' {
			continue
		}
		switch key, value, _ := strings.Cut(line[start:i], "="); {
		case start == 0:
			p.name = strings.ToUpper(strings.TrimSpace(line[:i]))
		case strings.EqualFold(key, "TZID"):
			p.timezoneID = strings.Trim(value, `"`)
		case strings.EqualFold(key, "RANGE"):
			p.hasRange = true
		}
		start = i + 1
		if line[i] == ':' {
			p.value = line[start:]
			return p, true
		}
	}
	return p, false
}

func (p property) getText() string { return strings.TrimSpace(escapeReplacer.Replace(p.value)) }
