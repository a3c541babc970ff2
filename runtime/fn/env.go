// Package fn holds the functions and operators of the spec language, for generated code to call.
//
// Arguments are never missing, because generated code checks them first. A function that can fail, or
// that depends on the page, the locale or the clock, is a method of [Env]: it records its error in the
// Env and returns nil. No function modifies a list argument or returns a nil list.
//
// Recordings store the error messages, so rewording one makes `spidergen test` report a difference.
package fn

import (
	"cmp"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/parse/convert"
)

// ParseOptions configures how a spider, or one field, parses numbers and dates.
type ParseOptions struct {
	Locale, Timezone string
	Formats          []string
	Year             string // "past" or "future", for dates without a year
}

// Document is the part of a page that functions depend on. Its methods are called lazily.
type Document interface {
	// Lang returns the language that the page declares, or "".
	Lang() string
	// Resolve returns the absolute URL for ref.
	Resolve(ref string) (string, error)
}

// DatedDocument is a Document from a response.
type DatedDocument interface {
	// ServedAt returns the time in the Date header, if there is a valid one.
	ServedAt() (time.Time, bool)
}

// Env is the state of evaluating one page's expressions. It is not safe for concurrent use.
type Env struct {
	parser   convert.Parser
	document Document
	now      func() time.Time
	err      error
	parent   *Env // set by WithOptions; errors are recorded in the parent
}

// NewEnv returns an Env with no document. It is cheap enough to call for each page. If now is nil,
// the clock is time.Now.
func NewEnv(options ParseOptions, now func() time.Time) *Env {
	e := &Env{now: now}
	e.parser.Clock = e
	e.applyOptions(options)
	return e
}

// applyOptions applies the non-empty options. An unknown locale or zone is recorded as an error.
func (e *Env) applyOptions(options ParseOptions) {
	var err error
	if options.Locale != "" {
		e.parser.Locale, err = convert.LookupLocale(options.Locale)
		e.parser.LocaleTag = options.Locale
		e.Fail(err)
	}
	if options.Timezone != "" {
		e.parser.Zone, err = convert.LookupZone(options.Timezone)
		e.Fail(err)
	}
	e.parser.Formats, e.parser.Year = options.Formats, options.Year
}

// SetDocument sets the page that is being handled.
func (e *Env) SetDocument(document Document) { e.document, e.parser.Page = document, document }

// SetCSVSeparator tells the number parser which separator the current CSV file has, or "" for none.
func (e *Env) SetCSVSeparator(separator string) { e.parser.IsSemicolonCSV = separator == ";" }

// WithOptions returns an Env that parses with options, and records its errors in e.
func (e *Env) WithOptions(options ParseOptions) *Env {
	child := *e
	child.parent = cmp.Or(e.parent, e)
	child.applyOptions(options)
	return &child
}

// Fail records err, unless an earlier error is pending. A nil err has no effect.
func (e *Env) Fail(err error) {
	root := cmp.Or(e.parent, e)
	if root.err == nil {
		root.err = err
	}
}

// TakeError returns and clears the pending error.
func (e *Env) TakeError() error {
	root := cmp.Or(e.parent, e)
	err := root.err
	root.err = nil
	return err
}

// valueOrFail returns a pointer to result. If err is not nil, it records err and returns nil.
func valueOrFail[T any](e *Env, result T, err error) *T {
	if err != nil {
		e.Fail(err)
		return nil
	}
	return &result
}

// CheckLocale returns an error if tag is not a supported locale.
func CheckLocale(tag string) error {
	_, err := convert.LookupLocale(tag)
	return err
}

// CheckTimezone returns an error if name is not a known time zone.
func CheckTimezone(name string) error {
	_, err := convert.LookupZone(name)
	return err
}

// CheckFormat returns an error if format is invalid for parsing dates.
func CheckFormat(format string) error { return convert.CheckFormat(format, false) }

// CheckYearlessFormat is CheckFormat for a field that sets ParseOptions.Year.
func CheckYearlessFormat(format string) error { return convert.CheckFormat(format, true) }

// CheckStrftime returns an error if format is invalid for [Env.Strftime].
func CheckStrftime(format string) error { return convert.CheckStrftime(format) }
