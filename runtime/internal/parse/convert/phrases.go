package convert

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:generate sh -c "node phrases.js > phrases.txt"
//go:embed phrases.txt
var phraseTable string

// phrases has the relative times and the parts of the day of a language, by their folded text. In that text, # stands
// for a number.
type phrases struct {
	offsets  map[string]timeOffset
	dayParts map[string]dayPart
	units    map[string]byte // the words of offsets; 0 for a word that several units share
}

var phrasesByLanguage = sync.OnceValue(func() map[string]func() *phrases {
	all := map[string]func() *phrases{}
	for line := range strings.Lines(phraseTable) {
		if language, entries, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			all[language] = sync.OnceValue(func() *phrases { return parsePhrases(entries) })
		}
	}
	return all
})

// parsePhrases parses a line of phrases.txt. If a phrase has two meanings, the first one is used.
func parsePhrases(entries string) *phrases {
	table := &phrases{map[string]timeOffset{}, map[string]dayPart{}, map[string]byte{}}
	for entry := range strings.SplitSeq(entries, "\t") {
		code, texts, _ := strings.Cut(entry, "=")
		for text := range strings.SplitSeq(texts, ",") {
			tokens := splitTokens(text)
			key := joinTokens(tokens)
			if hours, isDayPart := strings.CutPrefix(code, "@"); isDayPart {
				if _, exists := table.dayParts[key]; !exists {
					table.dayParts[key] = parseDayPartCode(hours)
				}
			} else if _, exists := table.offsets[key]; !exists {
				table.addOffset(key, tokens, code)
			}
		}
	}
	return table
}

func (t *phrases) addOffset(key string, tokens []token, code string) {
	amount, isPast := strings.CutPrefix(code[:len(code)-1], "-")
	offset := timeOffset{count: 1, unit: code[len(code)-1]}
	if amount != "#" {
		offset.count = atoi(amount)
	}
	if isPast {
		offset.count = -offset.count
	}
	t.offsets[key] = offset
	if amount != "#" {
		return
	}
	for _, word := range tokens {
		if unit, exists := t.units[word.key]; exists && unit != offset.unit {
			t.units[word.key] = 0
		} else {
			t.units[word.key] = offset.unit
		}
	}
}

// listPhrases returns the phrases of the Parser's language, and then those of the given languages.
func (p *Parser) listPhrases(languages ...string) []*phrases {
	tables := make([]*phrases, 0, 1+len(languages))
	if locale := p.language(); locale != nil {
		tables = append(tables, phrasesByLanguage()[locale.getLanguage()]())
	}
	for _, language := range languages {
		tables = append(tables, phrasesByLanguage()[language]())
	}
	return tables
}

// token is a number, a word, or one letter of a script that has no spaces.
type token struct {
	key        string // the folded text, or numberKey
	start, end int
}

const numberKey = "#"

// maxPhraseTokens exceeds the length of every phrase, also in Thai and Khmer.
const maxPhraseTokens = 32

func isUnspacedLetter(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai,
		unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// splitTokens omits white space and punctuation, except for the + of "30+ days".
func splitTokens(text string) (tokens []token) {
	for start := 0; start < len(text); {
		r, size := utf8.DecodeRuneInString(text[start:])
		key := ""
		switch {
		case isDigit(text[start]):
			size, key = countLeadingDigits(text[start:]), numberKey
		case r == '#', r == '+':
			key = string(r)
		case isUnspacedLetter(r):
			key = foldName(string(r))
		case isLetter(r):
			size = strings.IndexFunc(text[start:], func(r rune) bool { return !isLetter(r) || isUnspacedLetter(r) })
			if size < 0 {
				size = len(text) - start
			}
			key = foldName(text[start : start+size])
		}
		if key != "" {
			tokens = append(tokens, token{key, start, start + size})
		}
		start += size
	}
	return tokens
}

func joinTokens(tokens []token) string {
	var key strings.Builder
	for _, t := range tokens {
		key.WriteString(t.key)
	}
	return key.String()
}

// matchPhrase returns the longest entry of table that tokens start with, and its length in tokens, or 0.
func matchPhrase[T any](table map[string]T, tokens []token) (entry T, length int) {
	key := make([]byte, 0, 64)
	for i, t := range tokens[:min(len(tokens), maxPhraseTokens)] {
		key = append(key, t.key...)
		if found, ok := table[string(key)]; ok {
			entry, length = found, i+1
		}
	}
	return entry, length
}
