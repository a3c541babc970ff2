package dom

import (
	"cmp"
	"strings"
)

// The text of <s>129</s> 119 is "129 119", which is also how one number groups its digits. Text is a plain string,
// so the document records such spans for the conversions that read them later.

const (
	asciiDigits = "0123456789"
	// maxSpanContext is the number of bytes on either side of a boundary in which its span lies.
	maxSpanContext = 40
)

// getOrigin returns the parsed document that d is a copy or a part of.
func (d *Document) getOrigin() *Document {
	if d == nil {
		return nil
	}
	return cmp.Or(d.origin, d)
}

// recordSeparateNumbers records the span of digits around each offset in text, at which a second number starts.
func (d *Document) recordSeparateNumbers(text string, offsets []int) {
	const numberCharacters = asciiDigits + " .,'"
	for _, offset := range offsets {
		start, end := max(0, offset-maxSpanContext), min(len(text), offset+maxSpanContext)
		firstEnd := start + strings.LastIndexAny(text[start:offset], asciiDigits) + 1
		start += len(strings.TrimRight(text[start:firstEnd], numberCharacters))
		end -= len(strings.TrimLeft(text[offset:end], numberCharacters))
		origin := d.getOrigin()
		if origin.separateNumbers == nil {
			origin.separateNumbers = map[string]bool{}
		}
		origin.separateNumbers[trimToDigits(text[start:end])] = true
	}
}

// HasSeparateNumbers reports whether the digits of text were extracted from d, where markup separates them into
// several numbers.
func (d *Document) HasSeparateNumbers(text string) bool {
	return len(d.separateNumbers) > 0 && strings.Contains(text, " ") && d.separateNumbers[trimToDigits(text)]
}

func trimToDigits(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
