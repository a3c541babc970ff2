// Package regex matches regular expressions in Python's dialect.
//
// A pattern is translated for two engines. The standard library's runs in linear time, and is used wherever it gives
// the same result as Python. A backtracking engine with a timeout handles the rest. That engine is optional: a program
// links it by importing package backtrack.
package regex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/regex/internal/engine"
)

var errBacktrackerNotLinked = errors.New("the pattern needs the backtracking engine, which is not linked: " +
	`add import _ "github.com/spidergen/spidergen/runtime/regex/backtrack" to the package that compiles it`)

// Regex is a compiled pattern. It is safe for concurrent use.
type Regex struct {
	source string
	translation
	linear      *regexp.Regexp     // nil if every search needs backtracking
	backtracker engine.Backtracker // nil unless NeedsBacktracking
}

// Compile parses a pattern as Python's re module does. It fails if the pattern [Regex.NeedsBacktracking] and package
// backtrack is not linked.
func Compile(source string) (*Regex, error) {
	t, err := translate(source)
	if err != nil {
		return nil, err
	}
	re := &Regex{source: source, translation: t}
	if !t.alwaysBacktracks {
		// The only possible error is a size limit, such as {2000}, which the backtracking engine accepts.
		re.linear, _ = regexp.Compile(t.linearSource)
	}
	if !re.NeedsBacktracking() {
		return re, nil
	}
	if engine.NewBacktracker == nil {
		return nil, errBacktrackerNotLinked
	}
	re.backtracker = engine.NewBacktracker(t.backtrackingSource, t.groupCount)
	if re.linear == nil {
		if err := re.backtracker.Compile(); err != nil {
			return nil, err
		}
	}
	return re, nil
}

// Must is like Compile, but panics on an error.
func Must(source string) *Regex {
	re, err := Compile(source)
	if err != nil {
		panic(fmt.Sprintf("regex %q: %v", source, err))
	}
	return re
}

// String returns the source text of the pattern.
func (re *Regex) String() string { return re.source }

// NeedsBacktracking reports whether any search with re can use the backtracking engine. That is so for lookaround,
// backreferences, atomic groups, possessive quantifiers, conditionals and repeat counts over 1,000. It is also so for
// $, \b, \B and patterns that can match the empty string, where the standard engine differs from Python on some texts.
func (re *Regex) NeedsBacktracking() bool {
	return re.linear == nil || re.hasDollar || re.hasBoundary || re.matchesEmpty
}

// canUseLinear reports whether the standard engine finds the same first match in text as Python.
func (re *Regex) canUseLinear(text string) bool {
	return re.linear != nil &&
		(!re.hasDollar || !strings.HasSuffix(text, "\n")) &&
		(!re.hasBoundary || isASCII(text))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Match reports whether text contains a match.
func (re *Regex) Match(text string) (bool, error) {
	if re.canUseLinear(text) {
		return re.linear.MatchString(text), nil
	}
	match, err := re.findFirstMatch(text)
	return match != nil, err
}

// Find returns the first group of the first match, or the whole match if the pattern has no group.
// It returns nil if there is no match, or if the group did not participate in it.
func (re *Regex) Find(text string) (*string, error) {
	match, err := re.findFirstMatch(text)
	if match == nil {
		return nil, err
	}
	if found, ok := getGroup(text, match, min(1, re.groupCount)); ok {
		return &found, nil
	}
	return nil, nil
}

// FindAll is Find for every match. The slice is never nil.
func (re *Regex) FindAll(text string) ([]string, error) {
	matches, err := re.findAllMatches(text)
	results := make([]string, 0, len(matches))
	for _, match := range matches {
		if found, ok := getGroup(text, match, min(1, re.groupCount)); ok {
			results = append(results, found)
		}
	}
	return results, err
}

// Split splits text at every match. As in Python, the result includes the captured groups.
func (re *Regex) Split(text string) ([]string, error) {
	matches, err := re.findAllMatches(text)
	if err != nil {
		return []string{}, err
	}
	parts := make([]string, 0, len(matches)+1)
	end := 0
	for _, match := range matches {
		parts = append(parts, text[end:match[0]])
		end = match[1]
		for number := 1; number <= re.groupCount; number++ {
			if found, ok := getGroup(text, match, number); ok {
				parts = append(parts, found)
			}
		}
	}
	return append(parts, text[end:]), nil
}

// getGroup returns the text that a group captured, or false if the group did not participate in match.
func getGroup(text string, match engine.Match, number int) (string, bool) {
	if match[2*number] < 0 {
		return "", false
	}
	return text[match[2*number]:match[2*number+1]], true
}

func (re *Regex) findFirstMatch(text string) (engine.Match, error) {
	if re.canUseLinear(text) {
		return re.linear.FindStringSubmatchIndex(text), nil
	}
	match, err := re.backtracker.FindFirst(text)
	return match, re.explainLimitError(err, text)
}

func (re *Regex) findAllMatches(text string) ([]engine.Match, error) {
	// After an empty match, the standard engine resumes at a different position than Python.
	if re.matchesEmpty || !re.canUseLinear(text) {
		matches, err := re.backtracker.FindAll(text)
		return matches, re.explainLimitError(err, text)
	}
	found := re.linear.FindAllStringSubmatchIndex(text, -1)
	matches := make([]engine.Match, len(found))
	for i, match := range found {
		matches[i] = match
	}
	return matches, nil
}

// explainLimitError replaces engine.ErrLimitExceeded by a message for the user, and returns any other err unchanged.
func (re *Regex) explainLimitError(err error, text string) error {
	if !errors.Is(err, engine.ErrLimitExceeded) {
		return err
	}
	return fmt.Errorf("the regex `%s` was stopped at its limit (%v, %d MiB) on %d bytes of text: "+
		"avoid nested repeats such as (a+)+, or select less text first",
		re.source, engine.Timeout, engine.MaxMemoryBytes>>20, len(text))
}
