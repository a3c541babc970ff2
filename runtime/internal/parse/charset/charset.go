// Package charset decodes response bodies to UTF-8 as a browser does. The order of precedence is the byte order mark,
// the Content-Type header, and the document's own declaration. Unknown labels are ignored. Undeclared text is UTF-8 if
// it is mostly valid UTF-8, and windows-1252 otherwise.
package charset

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"
)

// UTF8 is the name of UTF-8. Apart from UTF-32, the names are those of the WHATWG Encoding Standard.
const UTF8 = "utf-8"

const (
	windows1252 = "windows-1252"

	// Browsers have no UTF-32, but XML parsers do.
	utf32LE = "utf-32le"
	utf32BE = "utf-32be"
)

// DecodeHTML returns a page as UTF-8, and the name of its original charset. Like DecodeXML and DecodeText, it returns a
// subslice of body if that is already valid UTF-8.
func DecodeHTML(body []byte, contentType string) (text []byte, name string) {
	return decodeBody(body, contentType, findInHTML)
}

// DecodeXML returns an XML document as UTF-8, and the name of its original charset.
func DecodeXML(body []byte, contentType string) (text []byte, name string) {
	return decodeBody(body, contentType, findInXML)
}

// DecodeText returns plain text, JSON or CSV as UTF-8, and the name of its original charset.
func DecodeText(body []byte, contentType string) (text []byte, name string) {
	return decodeBody(body, dropWrongJSONCharset(contentType, body), nil)
}

// Encode returns text in the named charset, as in a form submission: an unsupported character becomes &#n;.
func Encode(name, text string) string {
	name = GetOutputEncoding(name)
	if name == UTF8 || name == "" {
		return text
	}
	encoder := encoding.HTMLEscapeUnsupported(getEncoding(name).NewEncoder())
	encoded, _ := encoder.String(text) // It escapes unsupported characters instead of failing.
	return encoded
}

// GetOutputEncoding returns the name of the charset in which a form with that label is submitted, or "" for an unknown
// label.
func GetOutputEncoding(label string) string {
	name := resolveLabel(label)
	if strings.HasPrefix(name, "utf-16") {
		return UTF8
	}
	return name
}

// declarationFinder returns the name of the charset that a document declares in its body, or "".
type declarationFinder func(body []byte) string

func decodeBody(body []byte, contentType string, findInBody declarationFinder) ([]byte, string) {
	name, bomLength := findDeclaredCharset(body, contentType, findInBody)
	body = body[bomLength:]
	if (name == UTF8 || name == "") && utf8.Valid(body) {
		return body, UTF8
	}
	if name == "" {
		name = guessCharset(body)
	}
	text, _ := getEncoding(name).NewDecoder().Bytes(body) // Decoders replace invalid bytes instead of failing.
	return text, name
}

// guessCharset returns the charset of undeclared text that is not valid UTF-8. Other charsets rarely form valid
// multibyte sequences, so a few invalid bytes among many valid sequences indicate truncated UTF-8 characters.
func guessCharset(body []byte) string {
	validCount, invalidCount := 0, 0
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		body = body[size:]
		if size > 1 {
			validCount++
		} else if r == utf8.RuneError {
			invalidCount++
		}
	}
	if validCount >= 4*invalidCount {
		return UTF8
	}
	return windows1252
}

// findDeclaredCharset returns the charset that a response declares, or "", and the length of its byte order mark.
func findDeclaredCharset(body []byte, contentType string, findInBody declarationFinder) (name string, bomLength int) {
	switch {
	case bytes.HasPrefix(body, []byte("\xef\xbb\xbf")):
		return UTF8, 3
	case bytes.HasPrefix(body, []byte("\xff\xfe\x00\x00")):
		return utf32LE, 4
	case bytes.HasPrefix(body, []byte("\x00\x00\xfe\xff")):
		return utf32BE, 4
	case bytes.HasPrefix(body, []byte("<\x00\x00\x00")):
		return utf32LE, 0
	case bytes.HasPrefix(body, []byte("\x00\x00\x00<")):
		return utf32BE, 0
	case bytes.HasPrefix(body, []byte("\xff\xfe")):
		return "utf-16le", 2
	case bytes.HasPrefix(body, []byte("\xfe\xff")):
		return "utf-16be", 2
	}
	name = parseCharsetParam(contentType)
	if name == "" && findInBody != nil {
		name = findInBody(body)
	}
	return name, 0
}

// dropWrongJSONCharset returns "" for JSON that is valid UTF-8 but declares a legacy charset, and otherwise
// contentType. Browsers decode JSON as UTF-8 regardless of the header, so servers often send a wrong default.
func dropWrongJSONCharset(contentType string, body []byte) string {
	if name := parseCharsetParam(contentType); name != "" && name != UTF8 && !strings.HasPrefix(name, "utf-16") &&
		strings.Contains(contentType, "json") && utf8.Valid(body) {
		return ""
	}
	return contentType
}

// aliases are non-standard labels from Windows, Java and databases. Browsers detect these charsets heuristically.
var aliases = map[string]string{
	"cp932": "shift_jis", "eucjp": "euc-jp", "euc_jp": "euc-jp",
	"cp936": "gbk", "ms936": "gbk", "cp950": "big5", "ms950": "big5",
	"cp949": "euc-kr", "ms949": "euc-kr", "euckr": "euc-kr", "euc_kr": "euc-kr",
	"cp874": "windows-874", "tis620": "windows-874", "win-1250": "windows-1250",
	"win-1251": "windows-1251", "win1251": "windows-1251", "cp-1251": "windows-1251", "koi8r": "koi8-r",
}

// resolveLabel returns the standard name for label, or "" if it names no usable charset.
func resolveLabel(label string) string {
	if strings.EqualFold(label, UTF8) {
		return UTF8
	}
	enc, err := htmlindex.Get(cmp.Or(aliases[strings.ToLower(label)], label))
	if err != nil || enc == encoding.Replacement {
		return ""
	}
	name, _ := htmlindex.Name(enc)
	return name
}

func getEncoding(name string) encoding.Encoding {
	switch name {
	case utf32LE:
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case utf32BE:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	}
	enc, _ := htmlindex.Get(name) // name is a result of resolveLabel.
	return enc
}
