package parser

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// IsShadowRoot reports whether the template n is a declarative shadow root, whose content a browser displays.
func IsShadowRoot(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(attr html.Attribute) bool {
		return attr.Key == "shadowrootmode" || attr.Key == "shadowroot"
	})
}

// IsInertTemplate reports whether n is a template whose content is not part of the page. Its only child is a
// RawNode with its markup, which selectors do not search.
func IsInertTemplate(n *html.Node) bool {
	return n.DataAtom == atom.Template && n.Namespace == "" && !IsShadowRoot(n)
}

// serializeTemplates replaces the content of each inert template under parent by its markup.
func serializeTemplates(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if !IsInertTemplate(n) {
			serializeTemplates(n)
		} else if n.FirstChild != nil {
			var r renderer
			r.writeChildren(n)
			n.FirstChild, n.LastChild = nil, nil
			n.AppendChild(&html.Node{Type: html.RawNode, Data: r.String()})
		}
	}
}
