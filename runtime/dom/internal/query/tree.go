package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
)

// Node is a node of a tree, or one of its attributes.
type Node struct {
	*html.Node
	attr int // the attribute's index plus 1, or 0 for the node itself
}

// NewAttributeNode returns the attribute of n at index i.
func NewAttributeNode(n *html.Node, i int) Node { return Node{n, i + 1} }

// Attribute returns the attribute that n represents, or nil.
func (n Node) Attribute() *html.Attribute {
	if n.attr == 0 {
		return nil
	}
	return &n.Attr[n.attr-1]
}

// Value returns XPath's string-value of n.
func (n Node) Value() string {
	switch first := n.FirstChild; {
	case n.attr != 0:
		return n.Attribute().Val
	case n.Type == html.TextNode || n.Type == html.CommentNode:
		return n.Data
	case first != nil && first == n.LastChild && first.Type == html.TextNode:
		return first.Data
	}
	return htmlquery.InnerText(n.Node)
}

// Tree is a document with the indexes and caches of its queries. It is not safe for concurrent use.
type Tree struct {
	Root *html.Node
	XML  bool

	searchCount    int                         // searches of the whole tree so far
	elements       []*html.Node                // in document order
	elementsByAttr map[string][]attrIndexEntry // by attribute name
	positions      map[*html.Node]int          // 1-based sibling positions, for long sibling lists only
	nearestMatches map[stepKey]*html.Node      // the result of a long scan from a node
	matchCounts    map[stepKey]int             // the number of matches from a match to the end of its axis
	lastResults    map[*step]cachedResult      // the last result of each path that goes up and then down
	scratch        *html.Node                  // passes values to cascadia and antchfx/xpath as its attributes
}

type attrIndexEntry struct {
	node  *html.Node
	value string
}

type stepKey struct {
	step *step
	node *html.Node
}

type cachedResult struct {
	from  Node
	limit int
	nodes []Node
}

func storeInCache[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// minSearchesForIndex is the number of whole-tree searches at which an index becomes faster than a traversal.
const minSearchesForIndex = 3

// countSearch counts a search of the whole tree, builds the index when it is due, and reports whether it exists.
func (t *Tree) countSearch() bool {
	t.searchCount++
	if t.searchCount == minSearchesForIndex {
		for n := t.Root; n != nil; n = NextNode(n, t.Root) {
			if n.Type == html.ElementNode {
				t.elements = append(t.elements, n)
			}
		}
	}
	return t.searchCount >= minSearchesForIndex
}

// findElementsWithAttr returns the elements that have attr. The index must exist.
func (t *Tree) findElementsWithAttr(attr *nameTest) []attrIndexEntry {
	found, known := t.elementsByAttr[attr.qualified]
	if !known {
		for _, n := range t.elements {
			if value, ok := attr.lookupAttr(t, n); ok {
				found = append(found, attrIndexEntry{n, value})
			}
		}
		storeInCache(&t.elementsByAttr, attr.qualified, found)
	}
	return found
}

// getScratchElement returns an element with attrs, which is valid until the next call.
func (t *Tree) getScratchElement(attrs ...html.Attribute) *html.Node {
	if t.scratch == nil {
		t.scratch = &html.Node{Type: html.ElementNode}
	}
	t.scratch.Attr = append(t.scratch.Attr[:0], attrs...)
	return t.scratch
}

// NextNode returns the node after n in document order, or nil at the end of the subtree of top.
func NextNode(n, top *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return skipSubtree(n, top)
}

// skipSubtree is like NextNode, but skips the descendants of n.
func skipSubtree(n, top *html.Node) *html.Node {
	for ; n != top && n != nil; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

func previousNode(n *html.Node) *html.Node {
	if n.PrevSibling == nil {
		return n.Parent
	}
	for n = n.PrevSibling; n.LastChild != nil; {
		n = n.LastChild
	}
	return n
}

// Contains reports whether n is top or one of its descendants.
func Contains(top, n *html.Node) bool {
	for n != nil && n != top && n != top.Parent {
		n = n.Parent
	}
	return n == top
}

func getDepth(n *html.Node) (levels int) {
	for ; n != nil; n = n.Parent {
		levels++
	}
	return levels
}

// compareNodes compares two nodes by document order.
func (t *Tree) compareNodes(x, y Node) int {
	a, b := x.Node, y.Node
	if a == b {
		return cmp.Compare(x.attr, y.attr)
	}
	if a.Parent != b.Parent {
		depthDifference := getDepth(a) - getDepth(b)
		for range depthDifference {
			a = a.Parent
		}
		for range -depthDifference {
			b = b.Parent
		}
		if a == b {
			return depthDifference
		}
		for a.Parent != b.Parent {
			a, b = a.Parent, b.Parent
		}
	}
	fromA, fromB := a, b
	for range shortScan {
		fromA, fromB = fromA.NextSibling, fromB.NextSibling
		if fromA == b || fromB == nil {
			return -1
		}
		if fromB == a || fromA == nil {
			return 1
		}
	}
	if t.positions[a] == 0 {
		for position, n := 1, a.Parent.FirstChild; n != nil; position, n = position+1, n.NextSibling {
			storeInCache(&t.positions, n, position)
		}
	}
	return cmp.Compare(t.positions[a], t.positions[b])
}

func (t *Tree) sortNodes(nodes []Node) []Node {
	slices.SortFunc(nodes, t.compareNodes)
	return slices.Compact(nodes)
}

// mergeNodes returns the union of two sorted node-sets.
func (t *Tree) mergeNodes(a, b []Node) []Node {
	if len(a) == 0 {
		return b
	}
	merged := make([]Node, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch order := t.compareNodes(a[0], b[0]); {
		case order < 0:
			merged, a = append(merged, a[0]), a[1:]
		case order > 0:
			merged, b = append(merged, b[0]), b[1:]
		default:
			b = b[1:]
		}
	}
	return append(append(merged, a...), b...)
}

// nameTest matches the name of an element or attribute. It is case-sensitive in XML only.
type nameTest struct {
	qualified string // prefix:local, in its original case
	lower     string
	prefix    string // "*" for any
	local     string // "*" for any
	uri       string // the namespace of prefix, if the selector declares it
}

func newNameTest(prefix, local string, namespaces map[string]string) *nameTest {
	qualified := local
	if prefix != "" {
		qualified = prefix + ":" + local
	}
	return &nameTest{qualified, strings.ToLower(qualified), prefix, local, namespaces[prefix]}
}

// isPlain reports whether n has neither a prefix nor a wildcard.
func (n *nameTest) isPlain() bool { return n.prefix == "" && n.local != "*" }

// matches takes the name and the Namespace field of a node or attribute. In XML that field is a URI. In HTML it marks
// SVG and MathML, the only names that the parser does not convert to lower case.
func (n *nameTest) matches(t *Tree, qualifiedName, namespace string) bool {
	switch {
	case n.prefix != "":
		return n.matchesPrefixed(t, qualifiedName, namespace)
	case n.local == "*":
		return true
	case t.XML:
		return qualifiedName == n.qualified
	}
	return qualifiedName == n.lower || namespace != "" && strings.EqualFold(qualifiedName, n.lower)
}

func (n *nameTest) matchesPrefixed(t *Tree, qualifiedName, namespace string) bool {
	prefix, local, found := strings.Cut(qualifiedName, ":")
	if !found {
		prefix, local = "", qualifiedName
	}
	if !t.XML {
		return (n.local == "*" || strings.EqualFold(local, n.local)) &&
			(n.prefix == "*" || strings.EqualFold(cmp.Or(prefix, namespace), n.prefix) || prefix == "" && n.uri != "")
	}
	if n.local != "*" && n.local != local {
		return false
	}
	if n.uri != "" {
		return namespace == n.uri
	}
	return n.prefix == "*" || prefix == n.prefix
}

func (n *nameTest) matchesAttr(t *Tree, owner *html.Node, attr *html.Attribute) bool {
	switch {
	case t.XML && n.local == "*" && (attr.Key == "xmlns" || strings.HasPrefix(attr.Key, "xmlns:")):
		return false
	case t.XML || n.prefix != "":
		return n.matches(t, attr.Key, attr.Namespace)
	}
	return n.matches(t, attr.Key, owner.Namespace)
}

// lookupAttr returns the value of the first attribute of node that matches n.
func (n *nameTest) lookupAttr(t *Tree, node *html.Node) (string, bool) {
	isLowerCase := !t.XML && node.Namespace == "" && n.isPlain() // the usual case, which needs no call
	for i := range node.Attr {
		if isLowerCase && node.Attr[i].Key == n.lower || !isLowerCase && n.matchesAttr(t, node, &node.Attr[i]) {
			return node.Attr[i].Val, true
		}
	}
	return "", false
}
