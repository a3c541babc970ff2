package convert

import (
	"errors"
	"strings"
)

var errNotBool = errors.New("is not true or false: test it with an expression, such as `it contains \"In stock\"`")

// ParseBool parses the words and symbols that pages and forms use for true and false.
func (p *Parser) ParseBool(text string) (bool, error) {
	const (
		yes = " true t yes y on 1 ✓ ✔ ✅ ☑ ja oui si sí sì sim tak ano da да так evet igen kyllä ναι 是 はい 예 "
		no  = " false f no n off 0 ✗ ✘ ✕ ❌ ☐ nein non não nao nee nej nei nie ne nu нет ні hayır nem ei όχι 否 いいえ 아니요 "
	)
	word := strings.TrimRight(strings.ToLower(normalizeText(text)), ".!\uFE0F")
	if _, term, ok := strings.Cut(word, "://schema.org/"); ok {
		word = term
	}
	if !strings.Contains(word, " ") && (isWordIn(word, yes) || isWordIn(word, no)) {
		return isWordIn(word, yes), nil
	}
	return false, newParseError(text, errNotBool)
}
