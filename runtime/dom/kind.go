package dom

import (
	"bytes"
	"net/http"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/internal/asciifold"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
)

// Kind is the format in which to parse a response.
type Kind uint8

// Plain text and JSON have the kind HTML, whose parser accepts any input.
const (
	HTML Kind = iota
	XML
	Other // not markup: an image, a PDF, an archive
)

// sniffLength is the number of leading bytes that are searched for anything but the first tag.
const sniffLength = 1024

// DetectKind classifies a response by its Content-Type and the start of its body. If they conflict, the body has
// priority.
func DetectKind(contentType string, head []byte) Kind {
	if hasWideCharacters(head) {
		head, _ = charset.DecodeText(head, "")
	}
	media := parseMediaType(contentType)
	start := bytes.TrimLeft(head, "\ufeff \t\r\n")
	startsWithTag := bytes.HasPrefix(start, []byte("<"))
	root := ""
	if startsWithTag {
		root = findFirstTag(start)
	}
	switch {
	case root == "html":
		return HTML
	case isFeedRoot(root), (!startsWithTag || root == "br" || root == "b") && isFeedAfterWarning(start):
		return XML
	case !startsWithTag:
		return detectNonMarkupKind(media, head[:min(len(head), sniffLength)])
	case isMedia(media):
		return Other
	case isXML(media), hasXMLDeclaration(start) && !isXHTML(media) && !isHTMLFragment(root, media):
		return XML
	}
	return HTML
}

// hasXMLDeclaration reports whether start begins with an XML declaration that no html tag follows.
func hasXMLDeclaration(start []byte) bool {
	start = start[:min(len(start), sniffLength)]
	return asciifold.HasPrefix(start, "<?xml") && asciifold.Index(start, "<html") < 0
}

func isFeedRoot(name string) bool {
	return name == "rss" || name == "feed" || name == "rdf:rdf" || name == "urlset" || name == "sitemapindex"
}

// isFeedAfterWarning detects a feed whose XML declaration follows a server's warning, in plain text or from PHP. JSON
// and archives that contain a feed do not count.
func isFeedAfterWarning(start []byte) bool {
	offset := bytes.Index(start[:min(len(start), sniffLength)], []byte("<?xml"))
	return offset > 0 && start[0] != '{' && start[0] != '[' && bytes.IndexByte(start[:offset], 0) < 0 &&
		isFeedRoot(findFirstTag(start[offset:]))
}

func hasWideCharacters(body []byte) bool {
	return bytes.HasPrefix(body, []byte("\xff\xfe")) || bytes.HasPrefix(body, []byte("\xfe\xff")) ||
		bytes.HasPrefix(body, []byte("\x00\x00\xfe\xff")) || bytes.HasPrefix(body, []byte("<\x00\x00\x00?")) ||
		bytes.HasPrefix(body, []byte("\x00\x00\x00<\x00\x00\x00?"))
}

// isHTMLFragment detects an HTML fragment despite the XML declaration that some servers put before it.
func isHTMLFragment(root, media string) bool {
	switch a := atom.Lookup([]byte(root)); a {
	case atom.Head, atom.Meta, atom.Link, atom.Script, atom.Style, atom.A, atom.Span, atom.Img:
		return media == "text/html"
	default:
		return media == "text/html" && getSeparator(a) != noSeparator
	}
}

func detectNonMarkupKind(media string, head []byte) Kind {
	detected := http.DetectContentType(head)
	binary := !strings.HasPrefix(detected, "text/")
	switch {
	case isMedia(media), detected == "application/pdf":
		return Other
	case binary && !strings.HasPrefix(media, "text/") && !isXML(media) && !isXHTML(media):
		return Other
	case binary && detected != "application/octet-stream" && bytes.IndexByte(head, 0) >= 0:
		// A NUL is required, because text may start with a file signature such as "BM".
		return Other
	case isXML(media):
		return XML
	}
	return HTML
}

func parseMediaType(contentType string) string {
	media, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

func isXHTML(contentType string) bool { return parseMediaType(contentType) == "application/xhtml+xml" }

func isXML(media string) bool {
	return (strings.HasSuffix(media, "/xml") || strings.HasSuffix(media, "+xml")) && !isXHTML(media)
}

func isMedia(media string) bool {
	family, _, _ := strings.Cut(media, "/")
	return family == "image" || family == "audio" || family == "video" || family == "font" || media == "application/pdf"
}
