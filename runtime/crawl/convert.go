package crawl

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// Int converts text as a field of type int does, in the spec's locale. Like the other conversions,
// it returns nil for blank text, and returns nil and records a field error for invalid text.
func (p *Page) Int(text string) *int64 { return p.unwrap().Int(text) }

// Float converts text as a field of type float does.
func (p *Page) Float(text string) *float64 { return p.unwrap().Float(text) }

// Decimal converts text as a field of type decimal does.
func (p *Page) Decimal(text string) *decimal.Decimal { return p.unwrap().Decimal(text) }

// Bool converts text as a field of type bool does.
func (p *Page) Bool(text string) *bool { return p.unwrap().Bool(text) }

// Date converts text as a field of type date does.
func (p *Page) Date(text string) *value.Date { return p.unwrap().Date(text) }

// Datetime converts text as a field of type datetime does.
func (p *Page) Datetime(text string) *time.Time { return p.unwrap().Datetime(text) }

// Duration converts text such as "1h 30m" to a duration.
func (p *Page) Duration(text string) *time.Duration { return p.unwrap().Duration(text) }

// Size converts text such as "1.5 MB" to a number of bytes.
func (p *Page) Size(text string) *int64 { return p.unwrap().Size(text) }

// AbsURL resolves ref against the page's base URL.
func (p *Page) AbsURL(ref string) *string { return p.unwrap().AbsURL(ref) }

// FromJSON parses text as JSON. It returns null and records a field error for invalid text.
func (p *Page) FromJSON(text string) jsonv.Value { return p.unwrap().FromJSON(text) }

// JSONOf converts a Go value to JSON.
func (p *Page) JSONOf(x any) jsonv.Value { return p.unwrap().JSONOf(x) }

// IntOf is [Page.Int] for a JSON value.
func (p *Page) IntOf(v jsonv.Value) *int64 { return p.unwrap().IntOf(v) }

// FloatOf is [Page.Float] for a JSON value.
func (p *Page) FloatOf(v jsonv.Value) *float64 { return p.unwrap().FloatOf(v) }

// DecimalOf is [Page.Decimal] for a JSON value.
func (p *Page) DecimalOf(v jsonv.Value) *decimal.Decimal { return p.unwrap().DecimalOf(v) }

// BoolOf is [Page.Bool] for a JSON value.
func (p *Page) BoolOf(v jsonv.Value) *bool { return p.unwrap().BoolOf(v) }

// DateOf is [Page.Date] for a JSON value.
func (p *Page) DateOf(v jsonv.Value) *value.Date { return p.unwrap().DateOf(v) }

// DatetimeOf is [Page.Datetime] for a JSON value.
func (p *Page) DatetimeOf(v jsonv.Value) *time.Time { return p.unwrap().DatetimeOf(v) }

// SizeOf is [Page.Size] for a JSON value.
func (p *Page) SizeOf(v jsonv.Value) *int64 { return p.unwrap().SizeOf(v) }
