package dom

import (
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// Node is a document, element, text node or attribute, or the string, number or boolean result of an XPath. The zero
// Node is empty, and no selector matches in it.
type Node struct {
	doc *Document // nil for a scalar
	ref query.Node
}

// numberNamespace is the Namespace of the text node that holds an XPath number.
const numberNamespace = "number"

func newScalar(text string, kind query.Kind) Node {
	n := &html.Node{Type: html.TextNode, Data: text}
	if kind == query.Number {
		n.Namespace = numberNamespace
	}
	return Node{ref: query.Node{Node: n}}
}

// IsNumber reports whether n is the numeric result of an XPath, whose text does not depend on a locale.
func (n Node) IsNumber() bool {
	return n.doc == nil && n.ref.Node != nil && n.ref.Namespace == numberNamespace
}

// IsElement reports whether n is an element or a document.
func (n Node) IsElement() bool {
	return n.doc != nil && n.ref.Attribute() == nil &&
		(n.ref.Type == html.ElementNode || n.ref.Type == html.DocumentNode)
}

// Tag returns an element's name, or "".
func (n Node) Tag() string {
	if !n.IsElement() {
		return ""
	}
	return n.ref.Data
}

// Attr returns the trimmed value of an element's attribute, or nil if there is no such attribute.
func (n Node) Attr(name string) *string {
	if n.IsElement() {
		if value, found := lookupAttr(n.ref.Node, name); found {
			return new(strings.TrimSpace(value))
		}
	}
	return nil
}

// rawText returns the unmodified XPath string-value of n.
func (n Node) rawText() string {
	if n.ref.Node == nil {
		return ""
	}
	return n.ref.Value()
}

// HTML returns an element's outer markup, or the text of any other node.
func (n Node) HTML() string {
	switch {
	case n.IsElement():
		n = n.withFullSubtree()
		return parser.Render(n.ref.Node, n.doc.tree.XML)
	case n.doc != nil && n.ref.Type == html.CommentNode:
		return parser.Render(n.ref.Node, n.doc.tree.XML)
	}
	return strings.TrimSpace(n.rawText())
}

// Source returns a document as it was served, an element's outer markup, or the text of any other node.
func (n Node) Source() string {
	if n.doc != nil && n.doc.source != nil && n.ref.Node == n.doc.tree.Root {
		return string(n.doc.source)
	}
	return n.HTML()
}

// AsHTML returns n as an element of HTML. The text of an XML element without child elements, such as a feed's
// description, is parsed as HTML, and so is a node that is not an element or is a script.
func (n Node) AsHTML() Node {
	switch {
	case !n.IsElement(), isScriptOrStyle(n.ref.Node):
		return Fragment(n.rawText())
	case n.doc.tree.XML && childElements.Exists(n):
		return Fragment(n.HTML())
	case n.doc.tree.XML:
		return Fragment(n.rawText())
	case n.ref.FirstChild != nil && n.ref.FirstChild.Type == html.RawNode: // the content of a template
		return Fragment(n.ref.FirstChild.Data)
	}
	return n
}

// CloneAsHTML returns a new HTML document node that contains a deep copy of n.AsHTML().
// Descendants that a browser never displays are omitted, except for noscript.
func (n Node) CloneAsHTML() *html.Node {
	top := n.AsHTML().withFullSubtree().ref.Node
	omitted := map[query.Node]bool{}
	for descendant := range top.Descendants() {
		if descendant.DataAtom != atom.Noscript && descendant.Type == html.ElementNode && isUnrendered(descendant) {
			omitted[query.Node{Node: descendant}] = true
		}
	}
	root := cloneNode(top, omitted)
	if root.Type == html.DocumentNode {
		return root
	}
	document := &html.Node{Type: html.DocumentNode}
	document.AppendChild(root)
	return document
}

var childElements = MustCSS("> *")

// Without returns a copy of n without the matches of selectors.
func (n Node) Without(selectors ...*Selector) Node {
	if !n.IsElement() {
		return n
	}
	for _, sel := range selectors {
		if n.isRoot() || !sel.IsLocal() {
			n = n.toFullTree()
		}
	}
	removed := map[query.Node]bool{}
	for _, sel := range selectors {
		for _, match := range sel.All(n) {
			removed[match.ref] = true
		}
	}
	if len(removed) == 0 {
		return n
	}
	tree := query.Tree{Root: cloneNode(n.ref.Node, removed), XML: n.doc.tree.XML}
	return (&Document{tree: tree, origin: n.doc.getOrigin()}).Root()
}

func cloneNode(n *html.Node, excluded map[query.Node]bool) *html.Node {
	cloned := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace}
	for i, attr := range n.Attr {
		if !excluded[query.NewAttributeNode(n, i)] {
			cloned.Attr = append(cloned.Attr, attr)
		}
	}
	for child := range n.ChildNodes() {
		switch {
		case !excluded[query.Node{Node: child}]:
			cloned.AppendChild(cloneNode(child, excluded))
		case getSeparator(child.DataAtom) != noSeparator: // Keep the adjacent words separate.
			cloned.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
	}
	return cloned
}

// Selection returns n as a goquery selection. An attribute is represented by its element.
func (n Node) Selection() *goquery.Selection {
	if n.ref.Node == nil {
		return &goquery.Selection{}
	}
	return goquery.NewDocumentFromNode(n.toFullTree().ref.Node).Selection
}

func (n Node) isRoot() bool { return n.doc != nil && n.ref.Node == n.doc.tree.Root }

// withFullSubtree returns n with all its descendants. In a partial tree, only the root is incomplete.
func (n Node) withFullSubtree() Node {
	if n.isRoot() {
		return n.toFullTree()
	}
	return n
}

// Texts returns the Text of each node.
func Texts(nodes []Node) []string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = n.Text()
	}
	return texts
}
