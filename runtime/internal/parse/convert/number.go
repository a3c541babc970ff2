package convert

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
)

// MaxDigits bounds both the digits and the exponent of a number.
const MaxDigits = 1000

// Each message completes a sentence whose subject is the input text; see newParseError.
var (
	errNoNumber        = errors.New("has no number in it: pick the number with `re`, so that text without one is missing")
	errMultipleNumbers = errors.New("has more than one number in it: pick one with `re`")
	errScale           = errors.New("has a scale, such as k or million: pick the digits with `re` and multiply in `expr`")
	errGrouping        = errors.New("is not one number, since its digits are not grouped in threes: pick one with `re`")
	errSuperscript     = errors.New("has raised digits or a fraction sign in its number: rewrite them in `expr`")
	errDivisor         = errors.New("has a number only after a slash, which is a divisor: pick the number with `re`")
	errTrailingDash    = errors.New("ends in a dash, which may be a minus or an open range: pick the number with `re`")
	errBrackets        = errors.New("is an amount in brackets, which may mean a negative one: pick the number with `re`, " +
		"and set its sign in `expr`")
	errPoints     = errors.New("has two points before its number, which may be a fraction: pick it with `re`")
	errMonth      = errors.New("is a month and a year: use `type: date` with a `format`, or `type: int`")
	errFraction   = errors.New("is not a whole number: use `type: decimal`, or round() it")
	errIntRange   = errors.New("is too large for an int: use `type: decimal` or `type: string`")
	errFloatRange = errors.New("is too large for a float: use `type: decimal`")
	errTooLong    = fmt.Errorf("has more than %d digits, which is the limit", MaxDigits)
)

// Literal is a number in JSON's syntax, except that it may have leading zeros. No locale applies to it.
type Literal string

// Decimal returns the exact value.
func (l Literal) Decimal() (decimal.Decimal, error) {
	if len(l) <= MaxDigits {
		d, err := decimal.NewFromString(string(l))
		if err == nil && max(d.Exponent(), -1-d.Exponent()) <= MaxDigits {
			return d, nil
		}
	}
	return decimal.Decimal{}, newParseError(string(l), errTooLong)
}

// Float returns the nearest float.
func (l Literal) Float() (float64, error) {
	f, err := strconv.ParseFloat(string(l), 64)
	if err != nil {
		return 0, newParseError(string(l), errFloatRange)
	}
	return f, nil
}

// Int rejects a fraction, but accepts 12.00 and 1e3.
func (l Literal) Int() (int64, error) {
	if n, err := strconv.ParseInt(string(l), 10, 64); err == nil {
		return n, nil
	}
	d, err := l.Decimal()
	switch {
	case err != nil:
		return 0, err
	case !d.IsInteger():
		return 0, newParseError(string(l), errFraction)
	case !d.BigInt().IsInt64():
		return 0, newParseError(string(l), errIntRange)
	}
	return d.IntPart(), nil
}

// ParseInt parses the only number in text, which must be an integer.
func (p *Parser) ParseInt(text string) (int64, error) { return parseNumber(p, text, Literal.Int) }

// ParseFloat parses the only number in text.
func (p *Parser) ParseFloat(text string) (float64, error) { return parseNumber(p, text, Literal.Float) }

// ParseDecimal parses the only number in text, exactly.
func (p *Parser) ParseDecimal(text string) (decimal.Decimal, error) {
	return parseNumber(p, text, Literal.Decimal)
}

func parseNumber[T any](p *Parser, text string, convert func(Literal) (T, error)) (result T, err error) {
	n, err := p.findNumber(normalizeText(text))
	_, isInt := any(result).(int64)
	switch {
	case err != nil:
	case p.hasSeparateNumbers(text):
		err = errMultipleNumbers
	case n.hasScaleWord():
		err = errScale
	case n.isBracketedAmount():
		err = errBrackets
	case !isInt && p.isMonthAndYear(n):
		err = errMonth
	}
	if err != nil {
		return result, newParseError(text, err)
	}
	if result, err = convert(n.literal); err != nil {
		return result, newParseError(text, errors.Unwrap(err))
	}
	return result, nil
}

// hasSeparateNumbers reports whether text is from the page, where markup splits what reads as one number.
func (p *Parser) hasSeparateNumbers(text string) bool {
	page, ok := p.Page.(interface{ HasSeparateNumbers(text string) bool })
	return ok && page.HasSeparateNumbers(text)
}

// numberMatch is a literal with its surrounding text.
type numberMatch struct {
	before  string
	literal Literal
	after   string
}

func (p *Parser) findNumber(text string) (n numberMatch, err error) {
	start := indexDigitOutsideUnit(text)
	if start < 0 {
		return n, errNoNumber
	}
	// A decimal mark starts the number in "$.99", but not in "Rs.5" or "more...5".
	if start > 0 && isDecimalMark(text[start-1]) && trailingWord(text[:start-1]) == "" &&
		(start == 1 || !isDecimalMark(text[start-2])) {
		start--
	}
	if symbol, ok := strings.CutSuffix(text[:start], ".."); ok && symbol != "" && trimCurrency(symbol) == "" &&
		!strings.HasSuffix(symbol, ".") {
		return n, errPoints
	}
	end := start + measureMantissa(text[start:])
	exponent := text[end : end+measureExponent(text[end:])]
	n.before, n.after = text[:start], text[end+len(exponent):]
	switch {
	case end-start > MaxDigits:
		return n, errTooLong
	case indexDigitOutsideUnit(n.after) >= 0:
		if single, ok := joinAmount(n.before, text[start:end], text[end:]); ok {
			return p.findNumber(single)
		}
		return n, errMultipleNumbers
	case strings.HasSuffix(n.before, "/") && trailingWord(strings.TrimSuffix(n.before, "/")) != "S":
		// S/ is the symbol of the Peruvian sol.
		return n, errDivisor
	case startsWith(strings.TrimLeft(n.after, " .,"), unicode.No) || strings.ContainsAny(n.before, "¼½¾"):
		return n, errSuperscript
	}
	mantissa := text[start:end]
	if len(n.after) > 1 && isDecimalMark(n.after[0]) && n.after[1] == '-' && strings.IndexByte(mantissa, n.after[0]) < 0 {
		mantissa += n.after[:1] // "1.299,-" shows its decimal mark
	}
	digits, err := p.removeGrouping(mantissa, n)
	if err != nil {
		return n, err
	}
	negative := hasMinus(n.before)
	if rest, ok := strings.CutPrefix(strings.Replace(n.after, "−", "-", 1), "-"); ok && trimCurrency(rest) == "" {
		if negative || !strings.Contains(digits, ".") {
			return n, errTrailingDash
		}
		negative = true // accounting style: 14.00-
	}
	if negative {
		digits = "-" + digits
	}
	n.literal = Literal(digits + exponent)
	return n, nil
}

func isDecimalMark(c byte) bool { return c == '.' || c == ',' }

func startsWith(text string, class *unicode.RangeTable) bool {
	for _, first := range text {
		return unicode.Is(class, first)
	}
	return false
}

// indexDigitOutsideUnit returns the index of the first digit that is not a unit's exponent (m2), or -1.
func indexDigitOutsideUnit(text string) int {
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		isPower := (text[i] == '2' || text[i] == '3') && measureMantissa(text[i:]) == 1
		if !isPower || !isWordIn(trailingWord(text[:i]), " m cm mm dm km ft in yd mi м см км ") {
			return i
		}
	}
	return -1
}

const arabicDecimalMark = "٫"

// measureMantissa returns the length of the leading digits and the separators between them. A space is a
// separator only before exactly three digits.
func measureMantissa(text string) int {
	end := countLeadingDigits(text)
	for end < len(text) {
		width := 1
		if strings.HasPrefix(text[end:], arabicDecimalMark) {
			width = len(arabicDecimalMark)
		}
		digits := countLeadingDigits(text[end+width:])
		c := text[end]
		joins := isDecimalMark(c) || c == '\'' || width > 1 || c == ' ' && digits == 3
		if digits == 0 || !joins {
			break
		}
		end += width + digits
	}
	return end
}

func measureExponent(text string) int {
	if text == "" || text[0] != 'e' && text[0] != 'E' {
		return 0
	}
	end := 1
	if len(text) > 1 && (text[1] == '+' || text[1] == '-') {
		end++
	}
	digits := countLeadingDigits(text[end:])
	if digits == 0 || leadingWord(text[end+digits:]) != "" {
		return 0
	}
	return end + digits
}

// removeGrouping rewrites a mantissa with a decimal point and without group separators. n has the text around it.
func (p *Parser) removeGrouping(mantissa string, n numberMatch) (string, error) {
	first := countLeadingDigits(mantissa)
	if first == len(mantissa) {
		return mantissa, nil
	}
	integerPart, fraction, hasArabicMark := strings.Cut(mantissa, arabicDecimalMark)
	last := strings.LastIndexAny(mantissa, ".,' ")
	if !hasArabicMark && isDecimalMark(mantissa[last]) && strings.IndexByte(mantissa, mantissa[last]) == last {
		isDecimal := true
		if first == last && 1 <= first && first <= 3 && mantissa[0] != '0' && len(mantissa)-last == 4 {
			mark, err := p.resolveDecimalMark(n)
			if err != nil {
				return "", err
			}
			isDecimal = mantissa[last] == mark
		}
		if isDecimal {
			integerPart, fraction = mantissa[:last], mantissa[last+1:]
		}
	}
	if first < len(integerPart) {
		groups := strings.Split(integerPart, integerPart[first:first+1])
		if !isValidGrouping(groups) {
			return "", errGrouping
		}
		integerPart = strings.Join(groups, "")
	}
	switch {
	case countLeadingDigits(integerPart) < len(integerPart) || countLeadingDigits(fraction) < len(fraction):
		return "", errGrouping
	case fraction == "":
		return integerPart, nil
	case integerPart == "":
		integerPart = "0"
	}
	return integerPart + "." + fraction, nil
}

// isValidGrouping accepts 1,234,567 and the Indian 12,34,567.
func isValidGrouping(groups []string) bool {
	first, middle, last := groups[0], groups[1:len(groups)-1], groups[len(groups)-1]
	width := 3
	if len(middle) > 0 && len(middle[0]) == 2 {
		width = 2
	}
	for _, group := range middle {
		if len(group) != width {
			return false
		}
	}
	return first != "" && first[0] != '0' && len(first) <= width && len(last) == 3
}

// resolveDecimalMark returns the decimal mark for ambiguous numbers such as 1.299 and 1,299, or 0 if they have none.
func (p *Parser) resolveDecimalMark(n numberMatch) (byte, error) {
	if p.Locale != nil {
		return p.Locale.decimalMark, nil
	}
	if n.hasCurrencyWithoutCents() {
		return 0, nil
	}
	if p.IsSemicolonCSV {
		return 0, errors.New("could be thousands or a fraction in a file with semicolons: " +
			"set `locale`, such as `locale: de` or `locale: en`")
	}
	if page := p.pageLocale(); page != nil && page.decimalMark == ',' {
		return 0, fmt.Errorf("could be thousands or a fraction on a page whose language writes a decimal comma: "+
			"set `locale: %s` (or `locale: en`)", page.tag)
	}
	return '.', nil
}

// hasMinus reports whether the text before a number ends in a minus sign, on either side of a currency. The
// hyphens in "COVID-19" and "In stock - 5 left" are not signs.
func hasMinus(before string) bool {
	i := strings.LastIndexAny(before, "-−")
	if i < 0 {
		return false
	}
	prefix := before[:i]
	between, isHyphen := strings.CutPrefix(before[i:], "-")
	if trimCurrency(strings.TrimPrefix(between, "−")) != "" {
		return false
	}
	if !isHyphen {
		return true
	}
	if strings.HasPrefix(between, " ") {
		prefix = strings.TrimSpace(prefix)
		return trimCurrency(prefix) == "" || strings.ContainsAny(prefix[len(prefix)-1:], ":(=")
	}
	word := trailingWord(prefix)
	// These currency codes are more often ordinary words, as in "TOP-10".
	if isWordIn(word, " ALL AMD BOB CUP GEL MAD MOP PEN R SOS TOP TRY ") {
		return false
	}
	return !strings.HasSuffix(prefix, "-") && !strings.HasSuffix(prefix, "+/") && (word == "" || isCurrencyWord(word))
}

// isMonthAndYear reports whether the text is only a month's name and a year, as in "July 2004".
func (p *Parser) isMonthAndYear(n numberMatch) bool {
	if len(n.literal) != 4 || n.after != "" || strings.Contains(string(n.literal), ".") || len(n.before) < len("June ") {
		return false
	}
	month, rest := p.parseMonth(n.before)
	return month > 0 && strings.Trim(rest, " ,") == ""
}

// hasScaleWord reports whether the word after the number is a multiplier, such as k or million.
func (n numberMatch) hasScaleWord() bool {
	const scales = " k bn mn mln mld mio mrd mia mil mill tn tsd tys tis tkr mkr mdkr " +
		"teur keur meur kusd musd msek cr lac lacs " +
		"lakh lakhs crore crores hundred hundreds thousand thousands tausend tusen duizend mille mila milj " +
		"bin rb ribu jt juta " +
		"dozen nghìn triệu tỷ к тыс тис млн млрд ألف مليون مليار लाख करोड़ हज़ार "
	word := leadingWord(strings.TrimLeft(n.after, " +"))
	if word == "" {
		return false
	}
	lower := strings.ToLower(word)
	for _, stem := range []string{
		"million", "millón", "millon", "milion", "milhão", "milhõ", "miljo", "milyo",
		"milliard", "miliard", "miljard", "milyar", "billion", "bilh", "trillion",
		"тысяч", "миллион", "миллиард", "万", "萬", "億", "亿", "兆", "百", "만", "천", "억",
	} {
		if strings.HasPrefix(lower, stem) {
			return true
		}
	}
	if rest, ok := strings.CutPrefix(word, "千"); ok {
		return strings.IndexAny(rest, "克米瓦卡焦帕赫") != 0 // kilo-, in units
	}
	if isWordIn(lower, " m mm b t ") { // metres and tonnes, unless they are capitals or follow money
		followsCurrency := strings.ContainsFunc(n.before, func(r rune) bool { return unicode.Is(unicode.Sc, r) }) ||
			isCurrencyWord(trailingWord(strings.TrimSpace(n.before)))
		_, rest, _ := strings.Cut(n.after, word)
		if _, isSymbol := currencySymbols()[word+rest]; isSymbol { // B/. or T$
			return false
		}
		rest = strings.TrimSpace(rest)
		precedesCountNoun := isWordIn(strings.ToLower(leadingWord(rest)),
			" views followers likes downloads users subscribers people ")
		return !startsWith(rest, unicode.No) && countLeadingDigits(rest) == 0 && !strings.HasPrefix(rest, "-") &&
			(followsCurrency || precedesCountNoun || trimCurrency(rest) != rest || word == "M" || word == "B")
	}
	return isWordIn(lower, scales)
}
