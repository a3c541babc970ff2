package fn

import (
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/regex"
)

// Regex compiles a pattern that is known only at run time. For an invalid pattern, it records the
// error and returns one that matches nothing.
func (e *Env) Regex(pattern string) *regex.Regex {
	re, err := regex.Compile(pattern)
	if err != nil {
		e.Fail(err)
		return regex.Must(NoMatch)
	}
	return re
}

// NoMatch is a pattern that matches no text.
const NoMatch = `[^\s\S]`

// Re returns the first group of the first match, or the whole match.
func (e *Env) Re(text string, re *regex.Regex) *string {
	found, err := re.Find(text)
	e.Fail(err)
	return found
}

// ReAll is Re for every match.
func (e *Env) ReAll(text string, re *regex.Regex) []string {
	found, err := re.FindAll(text)
	e.Fail(err)
	return found
}

// ReFirst is Re on the first of the texts that matches.
func (e *Env) ReFirst(texts []string, re *regex.Regex) *string {
	for _, text := range texts {
		if found, err := re.Find(text); found != nil || err != nil {
			e.Fail(err)
			return found
		}
	}
	return nil
}

// ReEach lists every match in every text.
func (e *Env) ReEach(texts []string, re *regex.Regex) []string {
	results := []string{}
	for _, text := range texts {
		found, err := re.FindAll(text)
		if err != nil {
			e.Fail(err)
			break
		}
		results = append(results, found...)
	}
	return results
}

// Matches reports whether the pattern is found anywhere in text.
func (e *Env) Matches(text string, re *regex.Regex) bool {
	ok, err := re.Match(text)
	e.Fail(err)
	return ok
}

// ReReplace replaces every match. In replacement, \1 and \g<name> refer to groups.
func (e *Env) ReReplace(text string, re *regex.Regex, replacement string) *string {
	replaced, err := re.Replace(text, replacement)
	return valueOrFail(e, replaced, err)
}

// ReSplit splits text at every match.
func (e *Env) ReSplit(text string, re *regex.Regex) []string {
	parts, err := re.Split(text)
	e.Fail(err)
	return parts
}

// QuoteRegex returns a pattern that matches only text, also inside a class and in verbose mode.
func QuoteRegex(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if strings.ContainsRune(`\.+*?()|[]{}^$-# `, r) {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(r)
	}
	return quoted.String()
}

// CheckRegex returns pattern, and records an error if it is invalid.
func (e *Env) CheckRegex(pattern string) string {
	e.Regex(pattern)
	return pattern
}

var cachedRegexes sync.Map // pattern to *regex.Regex

// CachedRegex compiles a pattern once. The pattern must have passed CheckRegex, and depend only on params.
func CachedRegex(pattern string) *regex.Regex {
	re, found := cachedRegexes.Load(pattern)
	if !found {
		re, _ = cachedRegexes.LoadOrStore(pattern, regex.Must(pattern))
	}
	return re.(*regex.Regex)
}
