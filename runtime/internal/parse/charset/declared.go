package charset

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/internal/asciifold"
)

const (
	whitespace = " \t\r\n\f"
	// prescanLength is the number of bytes in which a browser finds a meta tag even inside a script.
	prescanLength = 1024
)

// parseCharsetParam returns the charset of a Content-Type, even if the rest of it is malformed.
func parseCharsetParam(contentType string) string {
	return findLabel("charset", strings.ToLower(contentType))
}

// findLabel finds key=label in text, quoted or not, and returns the standard name for label.
func findLabel(key, text string) string {
	for {
		_, rest, found := strings.Cut(text, key)
		if !found {
			return ""
		}
		text, found = strings.CutPrefix(strings.TrimLeft(rest, whitespace), "=")
		if found {
			break
		}
	}
	text = strings.TrimLeft(text, whitespace)
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		label, _, closed := strings.Cut(text[1:], text[:1])
		if !closed {
			return ""
		}
		return resolveLabel(label)
	}
	if end := strings.IndexAny(text, whitespace+";,"); end >= 0 {
		text = text[:end]
	}
	return resolveLabel(text)
}

func findInXML(body []byte) string {
	switch {
	case bytes.HasPrefix(body, []byte("<\x00?\x00")):
		return "utf-16le"
	case bytes.HasPrefix(body, []byte("\x00<\x00?")):
		return "utf-16be"
	}
	body = bytes.TrimLeft(body, whitespace)
	if !asciifold.HasPrefix(body, "<?xml") {
		return ""
	}
	declaration, _, _ := bytes.Cut(body[:min(len(body), prescanLength)], []byte(">"))
	return correctDeclaredCharset(findLabel("encoding", string(declaration)))
}

func findInHTML(body []byte) string {
	if asciifold.Index(body, "charset") >= 0 {
		if name := findInMetaTags(body); name != "" {
			return correctDeclaredCharset(name)
		}
	}
	return findInXML(body)
}

// correctDeclaredCharset applies the HTML Standard's overrides: a declaration that is readable as ASCII cannot be in
// UTF-16.
func correctDeclaredCharset(name string) string {
	switch name {
	case "utf-16le", "utf-16be":
		return UTF8
	case "x-user-defined":
		return windows1252
	}
	return name
}

func findInMetaTags(body []byte) string {
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for offset := 0; ; {
		kind := tokens.Next()
		offset += len(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			return ""
		case html.StartTagToken, html.SelfClosingTagToken:
			if offset < prescanLength || kind == html.SelfClosingTagToken ||
				asciifold.HasPrefix(tokens.Raw(), "<noscript") {
				tokens.NextIsNotRawText()
			}
			if !asciifold.HasPrefix(tokens.Raw(), "<meta") {
				continue
			}
			if name := parseMetaCharset(tokens.Token()); name != "" {
				return name
			}
		}
	}
}

func parseMetaCharset(tag html.Token) string {
	if tag.Data != "meta" {
		return ""
	}
	content, isContentType := "", false
	for _, attr := range tag.Attr {
		switch attr.Key {
		case "charset":
			return resolveLabel(attr.Val)
		case "content":
			content = attr.Val
		case "http-equiv":
			isContentType = strings.EqualFold(attr.Val, "content-type")
		}
	}
	if !isContentType {
		return ""
	}
	return parseCharsetParam(content)
}
