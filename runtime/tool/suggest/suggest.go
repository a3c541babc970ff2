// Package suggest finds the closest valid name for a misspelled one.
package suggest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice with the smallest edit distance to word, if that distance suggests a typo.
func Closest(word string, choices []string) (string, bool) {
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	best, bestDistance := "", max(2, length/3)+1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		// In a short word, two edits make another word, unless they only swap letters.
		isPlausible := distance < length && (length > 4 || distance < 2 || sortLetters(word) == sortLetters(choice))
		if distance < bestDistance && isPlausible {
			best, bestDistance = choice, distance
		}
	}
	return best, best != ""
}

func sortLetters(word string) string {
	return string(slices.Sorted(slices.Values([]rune(strings.ToLower(word)))))
}

// FormatHint returns "; did you mean CHOICE?" for the choice closest to word, or "" if none is close.
func FormatHint(word string, choices []string) string {
	if closest, ok := Closest(word, choices); ok {
		return FormatQuestion(closest)
	}
	return ""
}

// FormatQuestion returns "; did you mean REPLACEMENT?", for the end of an error message.
func FormatQuestion(replacement string) string { return "; did you mean " + replacement + "?" }
