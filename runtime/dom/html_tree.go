package dom

import (
	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
)

// This file serves the packages that read or build trees of x/net/html.

// NewDocument returns a document for an HTML tree, which the caller must not modify afterwards.
func NewDocument(root *html.Node) *Document {
	return &Document{tree: query.Tree{Root: root}, charset: charset.UTF8}
}

// HTMLTree returns the node of n.AsHTML(), with all its descendants. The caller must not modify it.
func (n Node) HTMLTree() *html.Node { return n.AsHTML().toFullTree().ref.Node }

// IsUnrendered reports whether a browser never displays the content of the HTML element n.
func IsUnrendered(n *html.Node) bool { return isUnrendered(n) }

// IsCollapsed reports whether the attributes of the HTML element n hide it until a script displays it.
func IsCollapsed(n *html.Node) bool { return isCollapsed(n) }

// IsBlock reports whether the HTML element n separates its text from the adjacent text.
func IsBlock(n *html.Node) bool { return getSeparator(n.DataAtom) != noSeparator }
