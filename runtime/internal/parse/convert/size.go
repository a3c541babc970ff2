package convert

import (
	"errors"
	"strings"

	"github.com/shopspring/decimal"
)

var errNotSize = errors.New("is not a size in bytes, such as 512 kB or 1.4 GiB: pick one with `re`")

// ParseSize parses a data size into bytes. A kB is 1,000 and a KiB 1,024.
func (p *Parser) ParseSize(text string) (int64, error) {
	n, err := p.findNumber(normalizeText(text))
	if err != nil {
		return 0, newParseError(text, err)
	}
	amount, err := n.literal.Decimal()
	if err != nil {
		return 0, newParseError(text, errTooLong)
	}
	unit, ok := lookupSizeUnit(strings.ToLower(leadingWord(strings.TrimLeft(n.after, " -"))))
	if !ok || amount.IsNegative() {
		return 0, newParseError(text, errNotSize)
	}
	amount = amount.Mul(decimal.NewFromInt(unit))
	if unit > 1 {
		amount = amount.Round(0)
	}
	bytes, err := Literal(amount.String()).Int()
	if err != nil {
		return 0, newParseError(text, errors.Unwrap(err))
	}
	return bytes, nil
}

func lookupSizeUnit(unit string) (int64, bool) {
	isByte := func(word string) bool {
		return word == "" || isWordIn(word, " b byte bytes o octet octets б байт байта байтов ")
	}
	metric, binary := int64(1), int64(1)
	for _, prefixes := range [...]struct{ metric, binary string }{
		{"k kilo к", "ki kibi ки"}, {"m mega м", "mi mebi ми"}, {"g giga г", "gi gibi ги"},
		{"t tera т", "ti tebi ти"}, {"p peta", "pi pebi"}, {"e exa", "ei exbi"},
	} {
		metric, binary = metric*1000, binary*1024
		for factor, spellings := range map[int64]string{metric: prefixes.metric, binary: prefixes.binary} {
			for prefix := range strings.SplitSeq(spellings, " ") {
				if rest, ok := strings.CutPrefix(unit, prefix); ok && isByte(rest) {
					return factor, true
				}
			}
		}
	}
	return 1, isByte(unit)
}
