package parser

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// The attributes and elements of feeds whose values are URLs.
var (
	urlAttributes = []string{"href", "src", "url"}
	urlElements   = []string{"link", "icon", "logo", "uri", "url", "comments"}
)

// applyXMLBase joins the URLs of the complete element n to the xml:base of n and of its ancestors. A URL that is
// still relative is then relative to the document.
func applyXMLBase(n *html.Node) {
	for i, attr := range n.Attr {
		if slices.Contains(urlAttributes, attr.Key) {
			n.Attr[i].Val = joinToBases(n, attr.Val)
		}
	}
	if text := n.FirstChild; text != nil && text == n.LastChild && slices.Contains(urlElements, n.Data) {
		if reference := strings.TrimSpace(text.Data); reference != "" && text.Type == html.TextNode {
			text.Data = joinToBases(n, reference)
		}
	}
}

func joinToBases(n *html.Node, reference string) string {
	for ; n != nil; n = n.Parent {
		for _, attr := range n.Attr {
			if attr.Key == "xml:base" {
				reference = joinReferences(strings.TrimSpace(attr.Val), strings.TrimSpace(reference))
			}
		}
	}
	return reference
}

// joinReferences returns a reference that resolves as reference does against base (RFC 3986, section 5.2). URL
// parsers cannot do that, because base may be relative. Dot segments are left to the final resolution.
func joinReferences(base, reference string) string {
	cutAtAny := func(text, delimiters string) string {
		return text[:strings.IndexAny(text+delimiters, delimiters)]
	}
	getScheme := func(text string) string {
		return text[:strings.IndexByte(cutAtAny(text, "/?#"), ':')+1]
	}
	origin := getScheme(base)
	if authority, ok := strings.CutPrefix(base[len(origin):], "//"); ok {
		origin += "//" + cutAtAny(authority, "/?#")
	}
	path := cutAtAny(base[len(origin):], "?#")
	switch {
	case getScheme(reference) != "":
		return reference
	case strings.HasPrefix(reference, "//"):
		return getScheme(base) + reference
	case strings.HasPrefix(reference, "/"):
		return origin + reference
	case strings.HasPrefix(reference, "?"):
		return origin + path + reference
	case reference == "" || reference[0] == '#':
		return cutAtAny(base, "#") + reference
	case origin != "" && path == "":
		return origin + "/" + reference
	}
	return origin + path[:strings.LastIndexByte(path, '/')+1] + reference
}
