// Package article finds the main content of an HTML page. It measures the prose of each element in one pass, selects
// the element where prose is concentrated, and copies that without its boilerplate.
package article

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom"
)

// Extract returns a copy of the main content of page, or no node if page has no text.
func Extract(page dom.Node) []dom.Node {
	root := measureTree(page.HTMLTree())
	if root.textLength == 0 {
		return nil
	}
	content := selectContent(root)
	pruneContent(content)
	article := &html.Node{Type: html.ElementNode, DataAtom: atom.Article, Data: "article"}
	copyChildren(article, content)
	document := &html.Node{Type: html.DocumentNode}
	document.AppendChild(article)
	return []dom.Node{dom.NewDocument(document).Root()}
}

// copyChildren appends copies of the children of source that are not pruned to target.
func copyChildren(target *html.Node, source *element) {
	next := source.firstChild
	for child := range source.node.ChildNodes() {
		if child.Type == html.TextNode {
			target.AppendChild(&html.Node{Type: html.TextNode, Data: child.Data})
		}
		if next == nil || next.node != child {
			continue
		}
		if !next.isPruned {
			copied := &html.Node{
				Type: child.Type, DataAtom: child.DataAtom, Data: child.Data, Namespace: child.Namespace,
				Attr: child.Attr,
			}
			copyChildren(copied, next)
			target.AppendChild(copied)
		} else if next.isBlock { // Keep the adjacent words separate.
			target.AppendChild(&html.Node{Type: html.TextNode, Data: "\n"})
		}
		next = next.nextSibling
	}
}
