package regex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxGrowthBytes is the number of bytes that Replace may add to a text.
const maxGrowthBytes = 64 << 20

// replacementPart is literal text of a replacement, and the number of the group that follows it, or -1.
type replacementPart struct {
	text  string
	group int
}

// CheckReplacement returns the error that Replace would return for an invalid replacement.
func (re *Regex) CheckReplacement(replacement string) error {
	_, err := re.parseReplacement(replacement)
	return err
}

// Replace replaces every match. In replacement, \1, \g<1> and \g<name> refer to groups.
func (re *Regex) Replace(text, replacement string) (string, error) {
	parts, err := re.parseReplacement(replacement)
	if err != nil {
		return "", err
	}
	matches, err := re.findAllMatches(text)
	if err != nil || len(matches) == 0 {
		return text, err
	}
	var out strings.Builder
	end := 0
	for _, match := range matches {
		out.WriteString(text[end:match[0]])
		end = match[1]
		for _, part := range parts {
			out.WriteString(part.text)
			if part.group >= 0 {
				captured, _ := getGroup(text, match, part.group)
				out.WriteString(captured)
			}
			if out.Len() > len(text)+maxGrowthBytes {
				return "", errors.New("the replacement would add more than 64 MiB, which is the limit")
			}
		}
	}
	out.WriteString(text[end:])
	return out.String(), nil
}

func (re *Regex) parseReplacement(replacement string) ([]replacementPart, error) {
	var parts []replacementPart
	for s := (scanner{rest: replacement}); ; {
		text, rest, escaped := strings.Cut(s.rest, `\`)
		s.rest = rest
		if !escaped {
			return append(parts, replacementPart{text, -1}), nil
		}
		literal, reference, err := s.parseReplacementEscape()
		if err != nil {
			return nil, err
		}
		text += literal
		group := -1
		if reference != "" {
			var ok bool
			group, ok = re.resolveGroup(reference)
			if !ok || group > re.groupCount {
				return nil, fmt.Errorf("the replacement uses group %s, which the regex `%s` does not have",
					reference, re.source)
			}
		}
		parts = append(parts, replacementPart{text, group})
	}
}

// parseReplacementEscape parses the text after a backslash: either literal text or a group's name or number.
func (s *scanner) parseReplacementEscape() (text, reference string, err error) {
	if r, ok := s.parseOctal(); ok {
		return string(r), "", nil
	}
	if s.consume("g<") {
		var closed bool
		reference, s.rest, closed = strings.Cut(s.rest, ">")
		if !closed || reference == "" {
			return "", "", errors.New(`in the replacement, write a group as \g<1> or \g<name>`)
		}
		return "", reference, nil
	}
	if number := s.consumeAnyOf(digits, 2); number != "" {
		return "", number, nil
	}
	r := s.readRune()
	switch i := strings.IndexRune(`abfnrtv\`, r); {
	case i >= 0:
		return string("\a\b\f\n\r\t\v\\"[i]), "", nil
	case r == endOfInput:
		return "", "", errors.New(`the replacement ends in a lone \: write \\ for a backslash`)
	case isLetter(r):
		return "", "", fmt.Errorf(`the replacement has the unknown escape \%c: write \\ for a backslash`, r)
	}
	return `\` + string(r), "", nil
}

// resolveGroup returns the number of the group with the name or number reference.
func (t *translation) resolveGroup(reference string) (int, bool) {
	if n, err := strconv.ParseUint(reference, 10, 16); err == nil {
		return int(n), true
	}
	n, ok := t.groupNames[reference]
	return n, ok
}
