package weburl

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// escapeSet marks the bytes that are percent-encoded.
type escapeSet [256]bool

// newEscapeSet returns the set of chars, space, control characters and all non-ASCII bytes.
func newEscapeSet(chars string) *escapeSet {
	var set escapeSet
	for c := range set {
		set[c] = c <= ' ' || c > '~' || strings.IndexByte(chars, byte(c)) >= 0
	}
	return &set
}

var (
	// The bytes that a browser escapes in each URL component.
	fragmentSet = newEscapeSet("\"<>`")
	querySet    = newEscapeSet(`"#<>'`)
	pathSet     = newEscapeSet("\"#<>?^`{}")
	// The bytes that a browser escapes in form values.
	formSet = newEscapeSet("!\"#$%&'()+,/:;<=>?@[\\]^`{|}~")
	// All but RFC 3986's unreserved characters.
	componentSet = newEscapeSet("!\"#$%&'()*+,/:;<=>?@[\\]^`{|}")
)

const upperHex = "0123456789ABCDEF"

func appendByte(out []byte, c byte, set *escapeSet) []byte {
	if set[c] {
		return append(out, '%', upperHex[c>>4], upperHex[c&15])
	}
	return append(out, c)
}

func appendEscaped(out []byte, s string, set *escapeSet) []byte {
	for i := range len(s) {
		out = appendByte(out, s[i], set)
	}
	return out
}

func escape(s string, set *escapeSet) string {
	return string(appendEscaped(make([]byte, 0, 64), s, set))
}

// appendEncoded encodes s in charset and escapes it. A character that charset lacks becomes an escaped "&#N;", as in a
// browser.
func appendEncoded(out []byte, s, charset string, set *escapeSet) []byte {
	for s != "" {
		start := strings.IndexFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
		if start < 0 {
			break
		}
		encoder := newLegacyEncoder(charset)
		if encoder == nil {
			break
		}
		out, s = appendEscaped(out, s[:start], set), s[start:]
		end := strings.IndexFunc(s, func(r rune) bool { return r < utf8.RuneSelf })
		if end < 0 {
			end = len(s)
		}
		encoded, _ := encoder.String(strings.ToValidUTF8(s[:end], "\uFFFD")) // cannot fail on valid UTF-8
		for _, c := range []byte(encoded) {
			if c == '&' || c == ';' {
				out = appendByte(out, c, formSet)
			} else {
				out = appendByte(out, c, set)
			}
		}
		s = s[end:]
	}
	return appendEscaped(out, s, set)
}

// newLegacyEncoder returns nil if URLs are sent in UTF-8 for charset, which includes UTF-16.
func newLegacyEncoder(charset string) *encoding.Encoder {
	enc, err := htmlindex.Get(charset)
	if err != nil {
		return nil
	}
	if name, _ := htmlindex.Name(enc); strings.HasPrefix(name, "utf-") || name == "replacement" {
		return nil
	}
	return encoding.HTMLEscapeUnsupported(enc.NewEncoder())
}

// decodeEscapeAt returns the byte that the percent escape at s[i] encodes.
func decodeEscapeAt(s string, i int) (byte, bool) {
	if s[i] != '%' || i+2 >= len(s) {
		return 0, false
	}
	high, low := parseHexDigit(s[i+1]), parseHexDigit(s[i+2])
	return byte(high<<4 | low), high >= 0 && low >= 0
}

func parseHexDigit(c byte) int {
	if isLetter(c) {
		c &^= 0x20
	}
	return strings.IndexByte(upperHex, c)
}

var emptySet escapeSet

// Unescape decodes the percent escapes of s, and keeps a percent sign that does not start one.
func Unescape(s string) string { return reescape(s, &emptySet) }

// NormalizeEscapes converts equivalent paths or queries to one form: escapes are in upper case, unreserved characters
// are decoded, and bytes outside printable ASCII are escaped.
func NormalizeEscapes(s string) string {
	for i := range len(s) {
		if unsafeSet[s[i]] {
			return reescape(escape(s, unsafeSet), componentSet)
		}
	}
	return reescape(s, componentSet)
}

// unsafeSet is the union of the sets of the URL components, without delimiters.
var unsafeSet = newEscapeSet("\"<>'^`{}")

// reescape decodes each percent escape of s, and escapes the byte again if it is in set.
func reescape(s string, set *escapeSet) string {
	if strings.IndexByte(s, '%') < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if c, ok := decodeEscapeAt(s, i); ok {
			out = appendByte(out, c, set)
			i += 2
		} else {
			out = append(out, s[i])
		}
	}
	return string(out)
}
