// Package goname converts the names in a spec, which may be any text, to Go identifiers.
package goname

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var initialisms = []string{
	"API", "CSS", "CSV", "EAN", "HTML", "HTTP", "ID", "IP", "ISBN", "JSON", "SKU", "UPC", "URL", "XML",
}

// SplitWords splits name at each character that is not a letter or a digit.
func SplitWords(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func joinCapitalized(words []string) string {
	var name strings.Builder
	for _, word := range words {
		if upper := strings.ToUpper(word); slices.Contains(initialisms, upper) {
			name.WriteString(upper)
			continue
		}
		first, size := utf8.DecodeRuneInString(word)
		name.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return name.String()
}

// Exported converts in_stock to InStock. If the result would not be exported, it gets the prefix X.
func Exported(name string) string {
	if id := joinCapitalized(SplitWords(name)); token.IsExported(id) {
		return id
	}
	return "X" + joinCapitalized(SplitWords(name))
}

// Unexported converts in_stock to inStock.
func Unexported(name string) string {
	words := SplitWords(name)
	if len(words) == 0 {
		return "x"
	}
	first, size := utf8.DecodeRuneInString(words[0])
	head := string(unicode.ToLower(first)) + words[0][size:]
	if words[0] == strings.ToUpper(words[0]) {
		head = strings.ToLower(words[0])
	}
	if unicode.IsDigit(first) || token.IsExported(head) || !token.IsIdentifier(head+"x") {
		return "x" + joinCapitalized(words)
	}
	return head + joinCapitalized(words[1:])
}

// Set holds the identifiers that are in use in one scope.
type Set map[string]bool

// NewSet returns a set that holds names.
func NewSet(names ...string) Set {
	set := Set{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Reserve adds id to the set and returns it. It appends a number if id is in use, a keyword or predeclared.
func (s Set) Reserve(id string) string {
	free := id
	for n := 2; s[free] || token.IsKeyword(free) || types.Universe.Lookup(free) != nil; n++ {
		free = id + strconv.Itoa(n)
	}
	s[free] = true
	return free
}
