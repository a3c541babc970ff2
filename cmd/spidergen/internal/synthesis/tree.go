// Package synthesis generates selectors for the elements of a page. Each selector has a cost that estimates its chance
// of failing on another page of the same site. The commands new and repair share it.
package synthesis

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom"
)

// Tree is an HTML or XML document.
type Tree struct {
	Root     dom.Node
	IsXML    bool
	url      string
	urlSlug  string // the last segment of its URL, normalized
	Elements []*html.Node
	Nodes    map[*html.Node]dom.Node
	// TextLengths holds the visible text length under each node, so that long texts are never concatenated.
	TextLengths map[*html.Node]int
}

// NewTree indexes the document root, which was fetched from url.
func NewTree(root dom.Node, xml bool, url string) *Tree {
	t := &Tree{
		Root: root, IsXML: xml, url: url,
		urlSlug: NormalizeName(url[strings.LastIndexByte(strings.TrimSuffix(url, "/"), '/')+1:]),
		Nodes:   map[*html.Node]dom.Node{}, TextLengths: map[*html.Node]int{},
	}
	for _, node := range dom.MustCSS("*").All(root) {
		e := ToHTMLNode(node)
		t.Elements = append(t.Elements, e)
		t.Nodes[e] = node
	}
	for _, e := range slices.Backward(t.Elements) {
		for child := range e.ChildNodes() {
			if child.Type == html.TextNode && !t.isCode(e) {
				t.TextLengths[e] += len(strings.TrimFunc(child.Data, unicode.IsSpace))
			}
			t.TextLengths[e] += t.TextLengths[child]
		}
	}
	return t
}

// ToHTMLNode returns the element or text node of node. An attribute is represented by its element.
func ToHTMLNode(node dom.Node) *html.Node { return node.Selection().Nodes[0] }

func (t *Tree) isCode(e *html.Node) bool {
	return !t.IsXML && (e.Data == "script" || e.Data == "style")
}

// Location locates a text: an element's content, one of its attributes, or one of its text nodes.
type Location struct {
	Element  *html.Node
	Attr     string
	TextNode *html.Node
}

// formatPseudoElement returns the suffix that selects s from its element in CSS.
func (s Location) formatPseudoElement() string {
	switch {
	case s.Attr != "":
		return "::attr(" + s.Attr + ")"
	case s.TextNode != nil:
		return "::text"
	}
	return ""
}

// IterateTexts yields the page's texts. It skips an element whose visible text is longer than maxLength.
func (t *Tree) IterateTexts(maxLength int) iter.Seq2[Location, string] {
	return func(yield func(Location, string) bool) {
		for _, e := range t.Elements {
			if size := t.TextLengths[e]; size > 0 && size <= maxLength &&
				!yield(Location{Element: e}, t.Nodes[e].Text()) {
				return
			}
			for child := range e.ChildNodes() {
				mixed := child.Type == html.TextNode && !t.isCode(e) &&
					(child.PrevSibling != nil || child.NextSibling != nil)
				if mixed && strings.TrimSpace(child.Data) != "" &&
					!yield(Location{Element: e, TextNode: child}, CollapseSpace(child.Data)) {
					return
				}
			}
			for _, a := range e.Attr {
				if a.Key != "style" && !yield(Location{Element: e, Attr: a.Key}, strings.TrimSpace(a.Val)) {
					return
				}
			}
		}
	}
}

// navigationNames name the page regions that link to other pages, such as navigation.
var navigationNames = []string{
	"nav", "navbar", "navigation", "footer", "aside", "sidebar", "menu", "breadcrumb", "breadcrumbs", "related", "toc",
}

// IsInNavigation reports whether e is in a region that links to other pages.
func IsInNavigation(e *html.Node) bool {
	for ; IsElement(e) && e.Data != "body"; e = e.Parent {
		if IsNavigation(e) {
			return true
		}
	}
	return false
}

// IsNavigation reports whether the tag or a name of e marks it as a region that links to other pages.
func IsNavigation(e *html.Node) bool {
	names := append(SplitWords(GetAttr(e, "class")+" "+GetAttr(e, "id")+" "+GetAttr(e, "role")), e.Data)
	return len(names) < 6 && slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(navigationNames, name)
	})
}

// IsElement reports whether n is a non-nil element.
func IsElement(n *html.Node) bool { return n != nil && n.Type == html.ElementNode }

// IsWithin reports whether e is outer or one of its descendants.
func IsWithin(e, outer *html.Node) bool {
	for e != nil && e != outer {
		e = e.Parent
	}
	return e != nil
}

// GetAttr returns the value of an attribute, or "".
func GetAttr(e *html.Node, name string) string {
	for _, a := range e.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// ListChildren returns the child elements of e.
func ListChildren(e *html.Node) []*html.Node {
	return slices.DeleteFunc(slices.Collect(e.ChildNodes()), func(n *html.Node) bool { return !IsElement(n) })
}

// FindPreviousElement returns the nearest element before n among its siblings, or nil.
func FindPreviousElement(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && !IsElement(n); {
		n = n.PrevSibling
	}
	return n
}

// FindNextElement returns the nearest element after n among its siblings, or nil.
func FindNextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && !IsElement(n); {
		n = n.NextSibling
	}
	return n
}

// CollapseSpace trims text, and replaces each run of white space by one space.
func CollapseSpace(text string) string { return strings.Join(strings.Fields(text), " ") }
