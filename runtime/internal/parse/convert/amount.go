package convert

import (
	"strings"
	"unicode"
)

// This file has the rules for a number that is an amount of money.

// joinAmount rewrites the text before+mantissa+after, which has two numbers, if they are one amount: units and cents
// as in "18€ 50" and "$8. 94", or an amount and its copy for screen readers.
func joinAmount(before, mantissa, after string) (text string, ok bool) {
	start := indexDigitOutsideUnit(after)
	if start < 0 {
		return "", false
	}
	end := start + measureMantissa(after[start:])
	between, second, rest := after[:start], after[start:end], after[end:]
	hasPrefix, hasSuffix := findCurrencyBefore(before) != "", findCurrencyAfter(rest) != ""
	symbol := strings.Trim(between, " |")
	hasInfix := symbol != "" && findCurrencyAfter(symbol) == symbol
	if indexDigitOutsideUnit(rest) >= 0 {
		return "", false
	}
	mark, isWhole := chooseDecimalMark(mantissa)
	if !isWhole {
		isCopy := strings.ReplaceAll(mantissa, ",", ".") == strings.ReplaceAll(second, ",", ".")
		return before + mantissa + rest, isCopy && hasInfix
	}
	if len(second) != 2 || !canFollowCents(rest) || strings.Contains(between, "|") {
		return "", false
	}
	if between == ". " || between == ", " {
		return before + mantissa + between[:1] + second + rest, hasPrefix || hasSuffix
	}
	// In "18 €50" the sign may belong to the second number.
	belongsToFirst := between[0] != ' ' || strings.HasSuffix(between, " ")
	return before + mantissa + mark + second + symbol + rest, hasInfix && belongsToFirst && !hasPrefix && !hasSuffix
}

// canFollowCents reports whether two digits before rest can be cents. In "5€ 10 pieces" and "20€ 15%" they are not.
func canFollowCents(rest string) bool {
	rest = strings.TrimSpace(rest)
	word := strings.ToLower(leadingWord(rest))
	return !strings.HasPrefix(rest, "%") &&
		(word == "" || findCurrencyAfter(rest) != "" || isWordIn(word, " ttc ht each ea per inc incl inkl excl "))
}

// chooseDecimalMark returns the mark with which cents can be appended to mantissa. It fails if there is a fraction.
func chooseDecimalMark(mantissa string) (mark string, isWhole bool) {
	last := strings.LastIndexAny(mantissa, ".,")
	if last >= 0 && mantissa[last] == '.' {
		return ",", len(mantissa)-last == 4
	}
	return ".", last < 0 || len(mantissa)-last == 4
}

// FindCentsMark returns the decimal mark that makes two raised digits the cents of the number that before ends in.
// after is the text that follows the digits. It returns "" unless that number is whole and beside a currency.
func FindCentsMark(before, after string) string {
	const maxContext = 40
	before = normalizeText(before[max(0, len(before)-maxContext):])
	after = normalizeText(after[:min(len(after), maxContext)])
	prefix := strings.TrimRight(before, "0123456789.,' ")
	mark, isWhole := chooseDecimalMark(strings.TrimLeft(before[len(prefix):], "., "))
	if !isWhole || findCurrencyBefore(prefix) == "" && findCurrencyAfter(after) == "" {
		return ""
	}
	return mark
}

// hasCurrencyWithoutCents reports whether the number is beside a currency whose prices have no fraction.
func (n numberMatch) hasCurrencyWithoutCents() bool {
	const codes = " CLP COP HUF IDR IRR ISK JPY KHR KRW LAK MMK MNT PYG UZS VND XAF XOF "
	for _, symbol := range []string{findCurrencyBefore(n.before), findCurrencyAfter(n.after)} {
		if isWordIn(symbol, codes) || isWordIn(currencySymbols()[symbol], codes) {
			return true
		}
	}
	return false
}

// isBracketedAmount reports whether the text is only an amount of money whose digits are in brackets, as in ($12) and
// (12) €.
func (n numberMatch) isBracketedAmount() bool {
	if !strings.Contains(n.before, "(") || !strings.Contains(n.after, ")") {
		return false
	}
	symbol := strings.Map(func(r rune) rune {
		if r == '(' || r == ')' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, n.before+n.after)
	return symbol != "" && (trimCurrency(symbol) == "" || findCurrencyAfter(symbol) == strings.TrimSuffix(symbol, "."))
}

// StartsWithNumber reports whether only a currency and punctuation precede the first digit of text.
func StartsWithNumber(text string) bool {
	text = normalizeText(text)
	start := strings.IndexAny(text, "0123456789")
	return start >= 0 && !strings.ContainsFunc(trimCurrency(text[:start]), unicode.IsLetter)
}
