package repair

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// wordSet holds the distinct words and numbers of a text, in lower case and sorted.
type wordSet []string

func newWordSet(text string) wordSet {
	return toWordSet(strings.FieldsFunc(removeDigitSeparators(strings.ToLower(text)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r)
	}))
}

// toWordSet modifies words.
func toWordSet(words []string) wordSet {
	slices.Sort(words)
	return slices.Compact(words)
}

var digitSeparatorRegexp = regexp.MustCompile(`(\d)[.,](\d)`)

// removeDigitSeparators makes a number one word, however it is formatted.
func removeDigitSeparators(text string) string {
	return digitSeparatorRegexp.ReplaceAllString(text, "$1$2")
}

func (s wordSet) contains(word string) bool {
	_, found := slices.BinarySearch(s, word)
	return found
}

// computeRecall returns the share of the words of s that other has.
func (s wordSet) computeRecall(other wordSet) float64 {
	return divide(countMatching(s, other.contains), len(s))
}

// computeSimilarity returns the Dice coefficient, from 0 to 1.
func (s wordSet) computeSimilarity(other wordSet) float64 {
	return divide(2*countMatching(s, other.contains), len(s)+len(other))
}

func countMatching[T any](elements []T, matches func(T) bool) (count int) {
	for _, element := range elements {
		if matches(element) {
			count++
		}
	}
	return count
}

// divide returns 0 if total is 0.
func divide(count, total int) float64 { return float64(count) / float64(max(total, 1)) }
