package dom

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

var (
	// A reference needs its semicolon, so that the query of a URL such as ?a=1&copy=2 is unchanged.
	characterReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&#?\w+;`) })
	tagPattern         = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?(\w+)(?:\s[^<>]*|/)?>`) })
	doubledParentheses = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\((\([^()]*\))\)`) })
)

// cleanString returns a string of JSON-LD as the page displays it.
func cleanString(property, text string) string {
	if property == "recipeIngredient" { // Generators put a note in parentheses even if it has its own.
		text = doubledParentheses().ReplaceAllString(text, "$1")
	}
	return removeMarkup(text)
}

// removeMarkup decodes the character references of a JSON-LD string, which may be escaped twice, and removes its tags.
func removeMarkup(text string) string {
	const maxEscapings = 3
	for range maxEscapings {
		if !strings.Contains(text, "<") && !strings.Contains(text, "&") { // ContainsAny is several times slower.
			break
		}
		if hasKnownTag(text) {
			text = Fragment(text).extractText(textWriter{keepsCollapsed: true})
			continue
		}
		text = characterReference().ReplaceAllStringFunc(text, func(reference string) string {
			return strings.ReplaceAll(html.UnescapeString(reference), "\u00a0", " ")
		})
	}
	return strings.TrimSpace(text)
}

// hasKnownTag tells markup from text such as "Size <M>" or "<S>".
func hasKnownTag(text string) bool {
	return slices.ContainsFunc(tagPattern().FindAllStringSubmatch(text, -1), func(match []string) bool {
		name := strings.ToLower(match[1])
		isLoneStartTag := match[0] == "<"+match[1]+">" && name != "br" && name != "p" && name != "li"
		return isKnownTag(name) && !isLoneStartTag
	})
}
