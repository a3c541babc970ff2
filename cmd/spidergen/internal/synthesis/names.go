package synthesis

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Hint describes the value that a selector is for. The zero Hint describes none.
type Hint struct {
	// Name is the field's name. A class or a label that shares a word with it is preferred.
	Name string
	// Value is the value on this page. A class or a label that is derived from it is avoided.
	Value string
}

var wordRegexp = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\pL+`)

// SplitWords splits a name such as in_stock or salePrice.
func SplitWords(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(wordRegexp.FindAllString(name, -1), " ")))
}

// MatchesName reports whether name, from the page, shares a word with the field's name.
func (hint Hint) MatchesName(name string) bool {
	otherNames := SplitWords(name)
	return slices.ContainsFunc(SplitWords(hint.Name), func(ownWord string) bool {
		return len(ownWord) > 1 && slices.ContainsFunc(otherNames, func(word string) bool {
			return strings.TrimSuffix(word, "s") == strings.TrimSuffix(ownWord, "s")
		})
	})
}

// valueOccursIn reports whether a name in the page was made from the hint's value.
func (hint Hint) valueOccursIn(name string) bool {
	value := NormalizeName(hint.Value)
	return len(value) > 2 && strings.Contains(NormalizeName(name), value)
}

// NormalizeName returns the letters and digits of text, in lower case.
func NormalizeName(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// IsGeneratedName reports whether name looks like a hash or contains a serial number.
func IsGeneratedName(name string) bool { return generatedNameRegexp.MatchString(name) }

func hasAnyWord(name string, words []string) bool {
	return slices.ContainsFunc(SplitWords(name), func(word string) bool { return slices.Contains(words, word) })
}
