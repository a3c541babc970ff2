package dom

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/internal/parse/convert"
)

// This file keeps the numbers apart that only markup separates, as in <s>129</s>119, and joins raised cents.

// NumberText is Text for parsing a number. It has a | between numbers that markup separates, because a space could
// group the digits of one number, and it has no digits for an exponent or an index such as that of CO<sub>2</sub>.
func (n Node) NumberText() string { return n.extractText(textWriter{forNumber: true}) }

// NumberText returns the NumberText of the first match for n, or nil.
func (s *Selector) NumberText(n Node) *string {
	if match := s.First(n); match != nil {
		return new(match.NumberText())
	}
	return nil
}

// getNumberSeparator returns the text that is written between two numbers.
func (w *textWriter) getNumberSeparator() string {
	if w.forNumber {
		return " | "
	}
	return " "
}

// separatesNumbers reports whether word starts a number that must not continue the text so far.
func (w *textWriter) separatesNumbers(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	if !unicode.IsDigit(first) {
		return false
	}
	if w.afterRevision { // In <s>18€</s> 15, the 15 is not cents.
		return strings.ContainsFunc(w.String()[max(0, w.Len()-16):], unicode.IsDigit)
	}
	return w.endsInDigit()
}

func (w *textWriter) endsInDigit() bool {
	last, _ := utf8.DecodeLastRuneInString(w.String())
	return unicode.IsDigit(last)
}

// isRevision reports whether n marks its text as deleted or inserted, as an old or a new price is.
func isRevision(n *html.Node) bool {
	switch n.DataAtom {
	case atom.S, atom.Strike, atom.Del, atom.Ins:
		return true
	}
	return strings.Contains(getAttr(n, "style"), "line-through")
}

// writeRaised writes a sup or sub element.
func (w *textWriter) writeRaised(n *html.Node, isSuperscript bool) {
	text := strings.TrimSpace(getOnlyText(n))
	digitCount := len(text) - len(strings.TrimLeft(text, asciiDigits))
	last, _ := utf8.DecodeLastRuneInString(w.String())
	isIndex := unicode.IsLetter(last) && w.pendingBreaks == 0 && len(strings.TrimLeft(text, "-−")) == 1 &&
		unicode.IsDigit(rune(text[len(text)-1]))
	switch {
	case w.forNumber && isIndex:
		w.writeWord("²")
		return
	case isSuperscript && digitCount == 2 && unicode.IsDigit(last) && w.pendingBreaks == 0:
		w.centsOffsets = append(w.centsOffsets, w.Len())
		w.WriteString(w.getNumberSeparator())
		w.pendingSpace = false
	}
	w.atBoundary = true
	w.writeChildren(n)
	w.atBoundary = true
}

// getOnlyText returns the text of n if it is one visible text node, at any depth, and otherwise "".
func getOnlyText(n *html.Node) string {
	for n.FirstChild != nil && n.FirstChild == n.LastChild && !isUnrendered(n) && !isCollapsed(n) {
		n = n.FirstChild
	}
	if n.Type != html.TextNode {
		return ""
	}
	return n.Data
}

// joinCents returns text with a decimal mark before each pair of raised digits that is beside a currency.
func (w *textWriter) joinCents(text string) string {
	if w.centsOffsets == nil {
		return text
	}
	var joined strings.Builder
	copied := 0
	for _, offset := range w.centsOffsets {
		cents := offset + len(w.getNumberSeparator())
		if cents+2 > len(text) {
			break
		}
		if mark := convert.FindCentsMark(text[:offset], text[cents+2:]); mark != "" {
			joined.WriteString(text[copied:offset] + mark)
			copied = cents
		}
	}
	return joined.String() + text[copied:]
}
