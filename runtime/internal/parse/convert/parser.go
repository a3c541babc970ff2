// Package convert parses numbers, sizes, booleans and dates as web pages write them. It never guesses: ambiguous
// text is an error that names the option that resolves it.
package convert

import (
	"fmt"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/value"
)

// Parser converts text to typed values. The zero Parser has no locale, zone or page.
type Parser struct {
	Locale  *Locale
	Zone    *time.Location // nil: a time without a zone is in UTC, and any other keeps its zone
	Formats []string       // for dates, tried in order
	Year    string         // for a date without a year: PastYear, FutureYear, or "" for an error

	// LocaleTag is the tag that Locale was looked up by. Its region selects a currency.
	LocaleTag string

	// Clock provides the time that relative dates count from. If it is nil, they are errors.
	Clock interface{ ReferenceTime() time.Time }

	// Page provides the document's language. Lang is called only if the result depends on it.
	Page interface{ Lang() string }

	// IsSemicolonCSV is set for a file that was probably saved where the comma is the decimal mark.
	IsSemicolonCSV bool

	lang       string // the last result of Page.Lang
	langLocale *Locale
}

// pageLocale returns nil if the page declares no known language.
func (p *Parser) pageLocale() *Locale {
	if p.Page == nil {
		return nil
	}
	if lang := p.Page.Lang(); lang != p.lang {
		first, _, _ := strings.Cut(lang, ",")
		p.lang = lang
		p.langLocale, _ = LookupLocale(first)
	}
	return p.langLocale
}

// newParseError prefixes problem, which is a predicate, with the quoted text.
func newParseError(text string, problem error) error {
	return fmt.Errorf("%s %w", value.Quote(strings.TrimSpace(text)), problem)
}
