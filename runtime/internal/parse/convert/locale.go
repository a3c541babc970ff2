package convert

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

//go:generate sh -c "node locales.js > locales.txt"
//go:embed locales.txt
var localeTable string

// Locale is how a language, in a region, writes numbers and dates.
type Locale struct {
	tag         string
	decimalMark byte
	dateOrder   string // of an all-number date: "dmy", "mdy", "ymd"
	names       func() *dateNames
}

func (l *Locale) getLanguage() string {
	language, _, _ := strings.Cut(l.tag, "-")
	return language
}

// dateNames maps the folded names of a language to numbers, starting at 1.
type dateNames struct{ months, weekdays, dayPeriods map[string]int }

var locales = sync.OnceValue(func() map[string]*Locale {
	all := map[string]*Locale{}
	var names func() *dateNames // a region's line follows its language's, and shares the names
	for line := range strings.Lines(localeTable) {
		if line[0] == '#' {
			continue
		}
		columns := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if len(columns) > 3 {
			names = sync.OnceValue(func() *dateNames {
				return &dateNames{parseNameTable(columns[3]), parseNameTable(columns[4]), parseNameTable(columns[5])}
			})
		}
		all[columns[0]] = &Locale{columns[0], columns[1][0], columns[2], names}
	}
	return all
})

// parseNameTable parses "a,b;c,d" into a=1, b=1, c=2, d=2. A name in two entries is ambiguous, and maps to 0.
func parseNameTable(entries string) map[string]int {
	numbers := map[string]int{}
	for i, entry := range strings.Split(entries, ";") {
		for name := range strings.SplitSeq(entry, ",") {
			key := foldName(name)
			if earlier, ok := numbers[key]; ok && earlier != i+1 {
				numbers[key] = 0
			} else {
				numbers[key] = i + 1
			}
		}
	}
	return numbers
}

// foldName returns the letters of name without case or accents, so that "Févr." equals "FEVR".
func foldName(name string) string { return string(appendFolded(nil, name)) }

func appendFolded(folded []byte, name string) []byte {
	if !isASCII(name) {
		name = norm.NFD.String(name)
	}
	for _, r := range name {
		switch {
		case !isLetter(r) || r == 'ʼ' || 0x300 <= r && r <= 0x36F:
		case r == 'ı':
			folded = append(folded, 'i')
		default:
			folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return folded
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || r >= 0x300 && unicode.IsMark(r) }

// LookupLocale finds a tag such as de, en-GB or pt_BR.UTF-8.
func LookupLocale(tag string) (*Locale, error) {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(tag)), ".")
	subtags := strings.Split(strings.ReplaceAll(name, "_", "-"), "-")
	if name == "en-uk" || name == "en_uk" { // a common mistake for en-GB; falling back to en would swap day and month
		subtags[1] = "gb"
	}
	for i := len(subtags) - 1; i > 0; i-- {
		if locale := locales()[subtags[0]+"-"+subtags[i]]; locale != nil {
			return locale, nil
		}
	}
	if locale := locales()[subtags[0]]; locale != nil {
		return locale, nil
	}
	return nil, fmt.Errorf("unknown locale %q: write a language code, with a region if it matters, "+
		"such as de, en-GB or pt-BR", tag)
}
