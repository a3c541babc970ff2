package output

import (
	"fmt"

	"github.com/shopspring/decimal"
)

// The precision and scale of a decimal column, in the formats that require fixed ones.
const (
	DecimalPrecision = 38
	DecimalScale     = 18
)

// CheckDecimal returns an error if a column of DecimalPrecision and DecimalScale would round or overflow d.
func CheckDecimal(d decimal.Decimal) error {
	isRounded := d.Exponent() < -DecimalScale && !d.Equal(d.Truncate(DecimalScale))
	if isRounded || !d.IsZero() && d.NumDigits()+int(d.Exponent()) > DecimalPrecision-DecimalScale {
		return fmt.Errorf("decimal %.80s exceeds the limit of %d digits before the point and %d after it",
			d, DecimalPrecision-DecimalScale, DecimalScale)
	}
	return nil
}
