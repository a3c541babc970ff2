package dom

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// Link is an unresolved link of a page.
type Link struct {
	Value string // the attribute's value
	Text  string // the element's text; set only by LinksWithText
}

var defaultTags, defaultAttrs = []string{"a", "area"}, []string{"href"}

// Links yields the attributes attrs (default: href) of the elements tags (default: a and area) in the subtree of n. A
// node that is not an element yields its own text.
func (n Node) Links(tags, attrs []string) iter.Seq[Link] {
	return func(yield func(Link) bool) {
		if !n.isRoot() || n.doc.partial == nil || n.doc.partial.links == nil || len(tags) > 0 || len(attrs) > 0 {
			n.withFullSubtree().forEachLink(tags, attrs, false, yield)
			return
		}
		for href := range n.doc.partial.links.All() {
			if !yield(Link{Value: href}) {
				return
			}
		}
	}
}

// LinksWithText is Links with the text of each link's element.
func (n Node) LinksWithText(tags, attrs []string) iter.Seq[Link] {
	return func(yield func(Link) bool) { n.withFullSubtree().forEachLink(tags, attrs, true, yield) }
}

func (n Node) forEachLink(tags, attrs []string, withText bool, yield func(Link) bool) {
	if !n.IsElement() {
		if n.ref.Node != nil {
			yield(Link{Value: strings.TrimSpace(n.rawText()), Text: n.getLinkText(withText)})
		}
		return
	}
	tags, attrs = n.normalizeNames(tags, defaultTags), n.normalizeNames(attrs, defaultAttrs)
	for e := n.ref.Node; e != nil; e = query.NextNode(e, n.ref.Node) {
		if len(e.Attr) == 0 || e.Type != html.ElementNode || !slices.Contains(tags, e.Data) {
			continue
		}
		for _, name := range attrs {
			value, found := lookupAttr(e, name)
			if found && !yield(Link{value, n.doc.newNode(query.Node{Node: e}).getLinkText(withText)}) {
				return
			}
		}
	}
}

// getLinkText returns the text of n or, for an attribute, of its element. It returns "" unless withText is set.
func (n Node) getLinkText(withText bool) string {
	if !withText {
		return ""
	}
	if n.ref.Attribute() != nil {
		n = n.toFullTree()
		n.ref = query.Node{Node: n.ref.Node}
	}
	return n.extractText(textWriter{keepsCollapsed: true, keepsLabels: true})
}

// normalizeNames returns names in the letter case of the tree of n, or defaults if names is empty.
func (n Node) normalizeNames(names, defaults []string) []string {
	if len(names) == 0 {
		return defaults
	}
	if n.doc.tree.XML {
		return names
	}
	lower := make([]string, len(names))
	for i, name := range names {
		lower[i] = strings.ToLower(name)
	}
	return lower
}
