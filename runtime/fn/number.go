package fn

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/internal/parse/convert"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// divisionPlaces is the number of additional decimal places to which a quotient is rounded.
const divisionPlaces = 16

const maxPowerDigits = 10_000

var (
	errDivisionByZero = errors.New("division by zero")
	errNotFinite      = errors.New("the result is too large for a float, or is not a number")
	errDecimalRange   = fmt.Errorf("the power is past the limit: an exponent of %d, and %d digits",
		convert.MaxDigits, maxPowerDigits)
)

func (e *Env) checkOverflow(result int64, ok bool, a int64, operator string, b int64) *int64 {
	if !ok {
		e.Fail(fmt.Errorf("%d %s %d is too large for an int: use decimal()", a, operator, b))
		return nil
	}
	return &result
}

// Add is a + b. Overflow is an error.
func (e *Env) Add(a, b int64) *int64 { return e.checkOverflow(a+b, (a+b > a) == (b > 0), a, "+", b) }

// Sub is a - b. Overflow is an error.
func (e *Env) Sub(a, b int64) *int64 { return e.checkOverflow(a-b, (a-b < a) == (b > 0), a, "-", b) }

// Mul is a * b. Overflow is an error.
func (e *Env) Mul(a, b int64) *int64 {
	return e.checkOverflow(a*b, a == 0 || a*b/a == b && (a != -1 || b != math.MinInt64), a, "*", b)
}

// Neg is -n. Overflow is an error.
func (e *Env) Neg(n int64) *int64 { return e.Sub(0, n) }

// Abs is the absolute value of n. Overflow is an error.
func (e *Env) Abs(n int64) *int64 {
	if n < 0 {
		return e.Neg(n)
	}
	return &n
}

func (e *Env) checkDivisor(isZero bool) bool {
	if isZero {
		e.Fail(errDivisionByZero)
	}
	return !isZero
}

func (e *Env) checkFinite(f float64) *float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		e.Fail(errNotFinite)
		return nil
	}
	return &f
}

// Div is a / b, for floats and for ints, whose quotient is a float.
func (e *Env) Div(a, b float64) *float64 {
	if !e.checkDivisor(b == 0) {
		return nil
	}
	return e.checkFinite(a / b)
}

// DivDecimal is a / b, rounded to divisionPlaces more decimal places than a has.
func (e *Env) DivDecimal(a, b decimal.Decimal) *decimal.Decimal {
	if !e.checkDivisor(b.IsZero()) {
		return nil
	}
	return new(a.DivRound(b, divisionPlaces+max(0, -a.Exponent())))
}

// Mod is a % b, with the sign of a.
func (e *Env) Mod(a, b int64) *int64 {
	if !e.checkDivisor(b == 0) {
		return nil
	}
	return new(a % b)
}

// ModFloat is Mod for floats.
func (e *Env) ModFloat(a, b float64) *float64 {
	if !e.checkDivisor(b == 0) {
		return nil
	}
	return e.checkFinite(math.Mod(a, b))
}

// ModDecimal is Mod for decimals.
func (e *Env) ModDecimal(a, b decimal.Decimal) *decimal.Decimal {
	if !e.checkDivisor(b.IsZero()) {
		return nil
	}
	return new(a.Mod(b))
}

// Pow is a ** b, for floats and for ints.
func (e *Env) Pow(a, b float64) *float64 { return e.checkFinite(math.Pow(a, b)) }

// PowDecimal is a ** b, where b must be an integer.
func (e *Env) PowDecimal(a, b decimal.Decimal) *decimal.Decimal {
	n := e.DecimalToInt(b)
	if n == nil {
		return nil
	}
	exponent, digits := max(*n, -*n), max(int64(a.NumDigits()), int64(a.Exponent()), -int64(a.Exponent()))
	if exponent < 0 || exponent > convert.MaxDigits || exponent*digits > maxPowerDigits {
		e.Fail(errDecimalRange)
		return nil
	}
	coefficient := new(big.Int).Exp(a.Coefficient(), big.NewInt(exponent), nil)
	power := decimal.NewFromBigInt(coefficient, a.Exponent()*int32(exponent))
	if *n < 0 {
		return e.DivDecimal(decimal.NewFromInt(1), power)
	}
	return &power
}

// AddJSON is a + b for JSON values: it concatenates two strings, and adds other values as numbers.
func (e *Env) AddJSON(a, b jsonv.Value) jsonv.Value {
	if a.Kind() == jsonv.StringKind && b.Kind() == jsonv.StringKind {
		return jsonv.String(a.String() + b.String())
	}
	if a.IsNull() || b.IsNull() {
		return jsonv.Value{}
	}
	x, y := e.DecimalOf(a), e.DecimalOf(b)
	if x == nil || y == nil {
		return jsonv.Value{}
	}
	return jsonv.Decimal(x.Add(*y))
}

// Min returns the first minimal element, or nil for an empty list.
func Min[T any](list []T, compare func(a, b T) int) *T {
	if len(list) == 0 {
		return nil
	}
	return new(slices.MinFunc(list, compare))
}

// Max returns the first maximal element, or nil for an empty list.
func Max[T any](list []T, compare func(a, b T) int) *T {
	if len(list) == 0 {
		return nil
	}
	return new(slices.MaxFunc(list, compare))
}

// Sum adds ints. Overflow is an error.
func (e *Env) Sum(list []int64) *int64 {
	total := new(int64)
	for i := 0; i < len(list) && total != nil; i++ {
		total = e.Add(*total, list[i])
	}
	return total
}

// SumFloats adds floats.
func SumFloats(list []float64) (total float64) {
	for _, f := range list {
		total += f
	}
	return total
}

// SumDecimals adds decimals.
func SumDecimals(list []decimal.Decimal) decimal.Decimal { return decimal.Sum(decimal.Zero, list...) }

// Round rounds the shortest decimal form of f, with halves away from zero: 2.675 to two places is 2.68.
func Round(f float64, places ...int64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return f
	}
	return RoundDecimal(decimal.NewFromFloat(f), places...).InexactFloat64()
}

// RoundDecimal is Round for decimals. Negative places round to tens, hundreds and so on.
func RoundDecimal(d decimal.Decimal, places ...int64) decimal.Decimal {
	n := firstOrDefault(places, 0)
	if n >= -int64(d.Exponent()) {
		return d
	}
	return d.Round(int32(max(n, -2*convert.MaxDigits)))
}

// Ceil rounds up to an int.
func (e *Env) Ceil(f float64) *int64 { return e.FloatToInt(math.Ceil(f)) }

// Floor rounds down to an int.
func (e *Env) Floor(f float64) *int64 { return e.FloatToInt(math.Floor(f)) }

// Truncate is int(f): it rounds toward zero.
func (e *Env) Truncate(f float64) *int64 { return e.FloatToInt(math.Trunc(f)) }

// CeilDecimal rounds up to an int.
func (e *Env) CeilDecimal(d decimal.Decimal) *int64 { return e.DecimalToInt(d.Ceil()) }

// FloorDecimal rounds down to an int.
func (e *Env) FloorDecimal(d decimal.Decimal) *int64 { return e.DecimalToInt(d.Floor()) }

// TruncateDecimal is int(d): it rounds toward zero.
func (e *Env) TruncateDecimal(d decimal.Decimal) *int64 { return e.DecimalToInt(d.Truncate(0)) }
