package fn

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"

	"github.com/spidergen/spidergen/runtime/value"
)

const (
	maxPadWidth           = 10_000
	maxReplaceGrowthBytes = 64 << 20
)

// firstOrDefault returns the optional argument in args, or fallback if there is none.
func firstOrDefault[T any](args []T, fallback T) T {
	if len(args) > 0 {
		return args[0]
	}
	return fallback
}

// Trim removes white space, or any of the given characters, from both ends.
func Trim(text string, characters ...string) string {
	if len(characters) == 0 {
		return strings.TrimSpace(text)
	}
	return strings.Trim(text, characters[0])
}

// TrimPrefix removes prefix once, if text has it.
func TrimPrefix(text, prefix string) string { return strings.TrimPrefix(text, prefix) }

// TrimSuffix removes suffix once, if text has it.
func TrimSuffix(text, suffix string) string { return strings.TrimSuffix(text, suffix) }

// Upper converts text to upper case.
func Upper(text string) string { return strings.ToUpper(text) }

// Lower converts text to lower case.
func Lower(text string) string { return strings.ToLower(text) }

// Title converts the first letter of each word to title case, and the others to lower case. A word in mixed case, such
// as iPhone or McDonald, is unchanged.
func Title(text string) string {
	isInWord := func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	var out strings.Builder
	for text != "" {
		first, size := utf8.DecodeRuneInString(text)
		rest := text[size:]
		if isInWord(first) {
			rest = strings.TrimLeftFunc(rest, func(r rune) bool { return isInWord(r) || r == '\'' || r == '’' })
		}
		word := text[:len(text)-len(rest)]
		if strings.ContainsFunc(word[size:], unicode.IsUpper) && strings.ContainsFunc(word, isCaseChoice) {
			out.WriteString(word)
		} else {
			out.WriteRune(unicode.ToTitle(first))
			out.WriteString(strings.ToLower(word[size:]))
		}
		text = rest
	}
	return out.String()
}

// isCaseChoice reports whether r is a lower-case letter that has a capital. ß has none in common use, as in STRAßE.
func isCaseChoice(r rune) bool { return unicode.ToUpper(r) != r }

// Split splits text at each separator, into at most limit parts if one is given.
func Split(text, separator string, limit ...int64) []string {
	if n := firstOrDefault(limit, -1); n != 0 {
		return strings.SplitN(text, separator, int(n))
	}
	return []string{}
}

// Join concatenates texts, with an optional separator.
func Join(texts []string, separator ...string) string {
	return strings.Join(texts, firstOrDefault(separator, ""))
}

// Replace replaces every occurrence of old, or the first limit occurrences.
func (e *Env) Replace(text, old, replacement string, limit ...int64) *string {
	count := int64(strings.Count(text, old))
	if n := firstOrDefault(limit, -1); n >= 0 {
		count = min(count, n)
	}
	if count*int64(len(replacement)-len(old)) > maxReplaceGrowthBytes {
		e.Fail(errors.New("replace() would add more than 64 MiB, which is the limit"))
		return nil
	}
	return new(strings.Replace(text, old, replacement, int(count)))
}

// IndexOf returns the index in code points of the first substring in text, or -1.
func IndexOf(text, substring string) int64 {
	before, _, found := strings.Cut(text, substring)
	if !found {
		return -1
	}
	return Length(before)
}

// Length returns the number of code points.
func Length(text string) int64 { return int64(utf8.RuneCountInString(text)) }

// IndexText is Index for code points.
func IndexText(text string, i int64) *string {
	if r := Index([]rune(text), i); r != nil {
		return new(string(*r))
	}
	return nil
}

// SliceText is Slice for code points.
func SliceText(text string, from, to int64) string { return string(Slice([]rune(text), from, to)) }

// ReverseText reverses the code points.
func ReverseText(text string) string { return string(Reverse([]rune(text))) }

// Unescape decodes HTML's character references.
func Unescape(text string) string { return html.UnescapeString(text) }

// Unaccent removes accents, and transliterates letters such as ø and ß to ASCII. It keeps the
// combining marks that a script needs, as in Hindi or Japanese.
func Unaccent(text string) string {
	const special, replacements = "ßẞæÆœŒøØđĐðÐłŁħĦıþÞ", "ss SS ae AE oe OE o O d D d D l L h H i th Th"
	var out strings.Builder
	var base rune
	for _, r := range norm.NFD.String(text) {
		if 0x300 <= r && r <= 0x36F {
			if !unicode.Is(unicode.Cyrillic, base) || r == 0x301 { // й is a distinct letter
				continue
			}
		} else {
			base = r
		}
		if i := strings.IndexRune(special, r); r >= utf8.RuneSelf && i >= 0 {
			out.WriteString(strings.Fields(replacements)[Length(special[:i])])
		} else {
			out.WriteRune(r)
		}
	}
	return norm.NFC.String(out.String())
}

// Pad pads text to width characters: on the left, or on the right if width is negative. The
// default fill is 0, which is inserted after a minus sign.
func (e *Env) Pad(text string, width int64, fill ...string) *string {
	filler := firstOrDefault(fill, "0")
	if Length(filler) != 1 {
		e.Fail(fmt.Errorf("pad() fills with one character, not with %s", value.Quote(filler)))
		return nil
	}
	if width > maxPadWidth || width < -maxPadWidth {
		e.Fail(fmt.Errorf("pad() was asked for %d characters, and the limit is %d", width, maxPadWidth))
		return nil
	}
	padding := strings.Repeat(filler, int(max(0, max(width, -width)-Length(text))))
	switch {
	case width < 0:
		return new(text + padding)
	case filler == "0" && strings.HasPrefix(text, "-"):
		return new("-" + padding + text[1:])
	}
	return new(padding + text)
}

// ToBase64 uses the standard alphabet, with padding.
func ToBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// FromBase64 accepts the standard and the URL alphabet, with or without padding. The result must be UTF-8 text.
func (e *Env) FromBase64(text string) *string {
	standard := strings.NewReplacer("-", "+", "_", "/", " ", "").Replace(strings.TrimSpace(text))
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(standard, "="))
	if err != nil || !utf8.Valid(decoded) {
		err = fmt.Errorf("%s is not UTF-8 text in Base64", value.Quote(text))
	}
	return valueOrFail(e, string(decoded), err)
}
