package fn

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/internal/parse/convert"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/opt"
	"github.com/spidergen/spidergen/runtime/value"
)

func isBlank(text string) bool { return strings.Trim(strings.TrimSpace(text), "\u200b\ufeff") == "" }

// parseText applies parse to text. Blank text is a missing value, not an error.
func parseText[T any](e *Env, text string, parse func(*convert.Parser, string) (T, error)) *T {
	if isBlank(text) {
		return nil
	}
	result, err := parse(&e.parser, text)
	return valueOrFail(e, result, err)
}

// Int parses the only number in text, which must be an integer.
func (e *Env) Int(text string) *int64 { return parseText(e, text, (*convert.Parser).ParseInt) }

// Float parses the only number in text.
func (e *Env) Float(text string) *float64 { return parseText(e, text, (*convert.Parser).ParseFloat) }

// Decimal parses the only number in text without rounding.
func (e *Env) Decimal(text string) *decimal.Decimal {
	return parseText(e, text, (*convert.Parser).ParseDecimal)
}

// Size parses a size such as 1.4 GB, and returns it in bytes.
func (e *Env) Size(text string) *int64 { return parseText(e, text, (*convert.Parser).ParseSize) }

// Currency returns the ISO 4217 code of the currency in text, or nil if there is none.
func (e *Env) Currency(text string) *string {
	return opt.NonBlank(parseText(e, text, (*convert.Parser).ParseCurrency))
}

// Bool parses a word such as true, yes or off.
func (e *Env) Bool(text string) *bool { return parseText(e, text, (*convert.Parser).ParseBool) }

// Date parses a calendar date.
func (e *Env) Date(text string) *value.Date { return parseText(e, text, (*convert.Parser).ParseDate) }

// Datetime parses a timestamp.
func (e *Env) Datetime(text string) *time.Time {
	return parseText(e, text, (*convert.Parser).ParseDatetime)
}

// parseJSONScalar applies parse to the text of a JSON string, number or boolean. expected names
// the target type in the error for an array or an object.
func parseJSONScalar[T any](e *Env, v jsonv.Value, expected string, parse func(*Env, string) *T) *T {
	switch v = v.Single(); v.Kind() {
	case jsonv.NullKind:
		e.Fail(v.CheckLiteral())
	case jsonv.ArrayKind, jsonv.ObjectKind:
		e.Fail(fmt.Errorf("%s is a JSON %s and not %s: select one value inside it",
			value.Quote(v.String()), v.Kind(), expected))
	default:
		return parse(e, v.String())
	}
	return nil
}

// parseJSONNumber is parseJSONScalar, but no locale applies to a JSON number, or to a number in JSON-LD.
func parseJSONNumber[T any](
	e *Env, v jsonv.Value, parseLiteral func(convert.Literal) (T, error), parse func(*Env, string) *T,
) *T {
	if v = v.Single(); v.Kind() != jsonv.NumberKind && !v.IsLinkedLiteral() {
		return parseJSONScalar(e, v, "a number", parse)
	}
	result, err := parseLiteral(convert.Literal(v.String()))
	return valueOrFail(e, result, err)
}

// IntOf is Int for JSON.
func (e *Env) IntOf(v jsonv.Value) *int64 {
	return parseJSONNumber(e, v, convert.Literal.Int, (*Env).Int)
}

// TruncateOf is int(v). It truncates a JSON number, but a JSON string must contain an integer.
func (e *Env) TruncateOf(v jsonv.Value) *int64 {
	if v = v.Single(); v.Kind() != jsonv.NumberKind || !strings.Contains(v.String(), ".") {
		return e.IntOf(v)
	}
	return opt.FlatMap(e.DecimalOf(v), e.TruncateDecimal)
}

// FloatOf is Float for JSON.
func (e *Env) FloatOf(v jsonv.Value) *float64 {
	return parseJSONNumber(e, v, convert.Literal.Float, (*Env).Float)
}

// DecimalOf is Decimal for JSON.
func (e *Env) DecimalOf(v jsonv.Value) *decimal.Decimal {
	return parseJSONNumber(e, v, convert.Literal.Decimal, (*Env).Decimal)
}

// SizeOf is Size for JSON.
func (e *Env) SizeOf(v jsonv.Value) *int64 {
	return parseJSONNumber(e, v, convert.Literal.Int, (*Env).Size)
}

// CurrencyOf is Currency for JSON.
func (e *Env) CurrencyOf(v jsonv.Value) *string {
	return parseJSONScalar(e, v, "a currency", (*Env).Currency)
}

// BoolOf is Bool for JSON.
func (e *Env) BoolOf(v jsonv.Value) *bool { return parseJSONScalar(e, v, "true or false", (*Env).Bool) }

// DateOf is Date for JSON.
func (e *Env) DateOf(v jsonv.Value) *value.Date { return parseJSONScalar(e, v, "a date", (*Env).Date) }

// DatetimeOf is Datetime for JSON.
func (e *Env) DatetimeOf(v jsonv.Value) *time.Time {
	return parseJSONScalar(e, v, "a time", (*Env).Datetime)
}

// FromJSON parses JSON, JSONP or a JavaScript literal. Blank text is missing.
func (e *Env) FromJSON(text string) jsonv.Value {
	if isBlank(text) {
		return jsonv.Value{}
	}
	v, err := jsonv.ParseLoose(text)
	e.Fail(err)
	return v
}

// FromJSONFor is FromJSON for text in which path will select. It fails if that selects JavaScript code.
func (e *Env) FromJSONFor(text string, path *jsonv.Path) jsonv.Value {
	v := e.FromJSON(text)
	e.Fail(path.CheckLiteral(v))
	return v
}

// JSONOf converts a hook's return value to JSON.
func (e *Env) JSONOf(x any) jsonv.Value {
	v, err := jsonv.FromAny(x)
	e.Fail(err)
	return v
}

// ToGoMap converts a JSON object as encoding/json would. It returns nil for any other value.
func ToGoMap(v jsonv.Value) map[string]any {
	object, _ := v.Interface().(map[string]any)
	return object
}

// ToJSON returns compact JSON.
func ToJSON(v jsonv.Value) string { return string(v.AppendJSON(nil)) }

// DecimalToFloat returns the nearest float.
func DecimalToFloat(d decimal.Decimal) float64 { return d.InexactFloat64() }

// FloatToDecimal returns the shortest decimal that parses back to f.
func (e *Env) FloatToDecimal(f float64) *decimal.Decimal {
	if e.checkFinite(f) == nil {
		return nil
	}
	return new(decimal.NewFromFloat(f))
}

// FloatToInt records an error if f is not an integer in the range of int64.
func (e *Env) FloatToInt(f float64) *int64 {
	if e.checkFinite(f) == nil {
		return nil
	}
	n, err := convert.Literal(FormatFloat(f)).Int()
	return valueOrFail(e, n, err)
}

// DecimalToInt records an error if d is not an integer in the range of int64.
func (e *Env) DecimalToInt(d decimal.Decimal) *int64 {
	n, err := convert.Literal(d.String()).Int()
	return valueOrFail(e, n, err)
}

// DateToTime returns the start of the day in the configured time zone.
func (e *Env) DateToTime(d value.Date) time.Time { return d.In(e.timeZone()) }

// TimeToDate returns the date of t in the configured time zone or, if there is none, in that of t.
func (e *Env) TimeToDate(t time.Time) value.Date {
	if e.parser.Zone != nil {
		t = t.In(e.parser.Zone)
	}
	return value.DateOf(t)
}

// FormatInt formats n in base 10.
func FormatInt(n int64) string { return strconv.FormatInt(n, 10) }

// FormatFloat returns the fewest digits that parse back to f, with no exponent: 2.0 is "2".
func FormatFloat(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// FormatDecimal formats d with no exponent and no trailing zeros.
func FormatDecimal(d decimal.Decimal) string { return d.String() }

// FormatBool returns "true" or "false".
func FormatBool(b bool) string { return strconv.FormatBool(b) }

// FormatDate formats d like 2024-03-09.
func FormatDate(d value.Date) string { return d.String() }

// FormatTime formats t as RFC 3339.
func FormatTime(t time.Time) string { return t.Format(time.RFC3339Nano) }

// FormatDuration formats d like 1h30m0s.
func FormatDuration(d time.Duration) string { return d.String() }
