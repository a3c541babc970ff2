package dom

import (
	"slices"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// SplitAt divides nodes into groups, and starts a new one at each node that start selects. It returns a node for each
// group, whose children are copies of the members.
func SplitAt(nodes []Node, start *Selector) []Node {
	groups := []Node{}
	starts := startFinder{start, map[query.Node]bool{}, map[*html.Node]bool{}}
	var root, previous *html.Node
	for _, n := range nodes {
		n = n.toFullTree()
		if root == nil || starts.isSelected(n) {
			root = &html.Node{Type: html.DocumentNode}
			document := &Document{tree: query.Tree{Root: root, XML: n.doc != nil && n.doc.tree.XML}}
			document.origin = n.doc.getOrigin()
			groups = append(groups, document.Root())
		} else if n.ref.PrevSibling != previous { // Keep the adjacent words separate.
			root.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
		member := &html.Node{Type: html.TextNode}
		if n.ref.Attribute() == nil {
			member = cloneNode(n.ref.Node, nil)
		} else {
			member.Data = n.rawText()
		}
		root.AppendChild(member)
		previous = n.ref.Node
	}
	return groups
}

// startFinder tests nodes against a selector, which may be relative to the node, its parent or the document.
type startFinder struct {
	selector *Selector
	selected map[query.Node]bool
	searched map[*html.Node]bool
}

func (f startFinder) isSelected(n Node) bool {
	if n.doc == nil {
		return false
	}
	for _, context := range []*html.Node{n.doc.tree.Root, n.ref.Parent} {
		if context != nil && !f.searched[context] {
			f.searched[context] = true
			for _, match := range f.selector.All(n.doc.newNode(query.Node{Node: context})) {
				f.selected[match.ref] = true
			}
		}
	}
	isSelf := func(match Node) bool { return match.ref == n.ref }
	return f.selected[n.ref] || f.selector.IsLocal() && slices.ContainsFunc(f.selector.All(n), isSelf)
}
