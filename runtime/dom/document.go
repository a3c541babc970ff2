// Package dom parses HTML and XML into one tree type, and queries it with CSS selectors and XPath.
//
// Selectors and plans are safe for concurrent use. A Document and its nodes are not, because a document caches the
// indexes that selectors build.
package dom

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
	"github.com/spidergen/spidergen/runtime/dom/internal/query"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/internal/parse/recordio"
)

// Document is a parsed page. It references the body that it was parsed from, and never modifies it.
type Document struct {
	tree    query.Tree
	source  []byte // decoded to UTF-8; nil for a part of a document
	markup  []byte // source after parser.Repair; nil until loadMarkup
	isXHTML bool
	charset string
	forms   *formIndex   // nil until a form is collected
	partial *partialTree // set if tree contains only what a plan reads

	linkedData map[*html.Node]*linkedData // by the node that it was read from

	origin          *Document       // the document whose nodes this one copies, or nil
	separateNumbers map[string]bool // see HasSeparateNumbers; only an origin has them
}

// ParseHTML decodes and parses a page. With a plan, it may build only the part of the tree that the plan reads.
func ParseHTML(body []byte, contentType string, plan *Plan) (*Document, error) {
	d := &Document{isXHTML: isXHTML(contentType)}
	d.source, d.charset = charset.DecodeHTML(body, contentType)
	if plan != nil && plan.buildPartialTree(d) {
		return d, nil
	}
	var err error
	if d.tree.Root, err = parser.ParseHTML(d.loadMarkup()); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Document) loadMarkup() []byte {
	if d.markup == nil {
		d.markup = parser.Repair(d.source, d.isXHTML)
	}
	return d.markup
}

// ParseXML decodes and parses an XML document. It fails only if the document is truncated or exceeds a limit.
func ParseXML(body []byte, contentType string) (*Document, error) {
	d := &Document{tree: query.Tree{XML: true}}
	d.source, d.charset = charset.DecodeXML(body, contentType)
	var err error
	if d.tree.Root, err = parser.ParseXML(d.source); err != nil {
		return nil, err
	}
	return d, nil
}

// StreamXML yields the matches of sel, with only a few records in memory at a time. It yields nothing after an error.
// sel must satisfy [Selector.IsStreamable]. If there are readScopes, a match may lack the content outside the elements
// with those local names.
func StreamXML(r io.Reader, contentType string, sel *Selector, readScopes ...string) iter.Seq2[Node, error] {
	if !sel.query.SelectsByStartTags() {
		readScopes = nil
	}
	return func(yield func(Node, error) bool) {
		records := sel.query.RecordPaths()
		if records == nil {
			yield(Node{}, newNotStreamableError(sel))
			return
		}
		openElements := &query.Tree{XML: true}
		isRecord := func(root, element *html.Node) bool {
			openElements.Root = root
			return records.IsRecord(openElements, element)
		}
		parse := func(r io.Reader) iter.Seq2[*html.Node, error] {
			return parser.StreamXML(charset.NewXMLReader(r, contentType), isRecord, readScopes)
		}
		for root, err := range recordio.Prefetch(r, parse) {
			if err != nil {
				yield(Node{}, err)
				return
			}
			d := &Document{tree: query.Tree{Root: root, XML: true}}
			for _, match := range sel.All(d.Root()) {
				if !yield(match, nil) {
					return
				}
			}
		}
	}
}

// Fragment parses HTML that is embedded in text, such as a JSON string. Unparsable HTML becomes one text node.
func Fragment(text string) Node {
	d := &Document{source: []byte(text), charset: charset.UTF8}
	root, err := parser.ParseHTML(d.loadMarkup())
	if err != nil {
		return newScalar(text, query.String)
	}
	d.tree.Root = root
	if name := findFirstTag(d.source); name != "html" && name != "head" && name != "body" {
		removeImpliedElements(root)
	}
	return d.Root()
}

// removeImpliedElements replaces the html, head and body elements that the parser added by their children.
func removeImpliedElements(root *html.Node) {
	for n := root.FirstChild; n != nil; {
		if n.DataAtom != atom.Html && n.DataAtom != atom.Head && n.DataAtom != atom.Body {
			n = n.NextSibling
			continue
		}
		next := cmp.Or(n.FirstChild, n.NextSibling)
		for child := n.FirstChild; child != nil; child = n.FirstChild {
			n.RemoveChild(child)
			root.InsertBefore(child, n)
		}
		root.RemoveChild(n)
		n = next
	}
}

// Root returns the document node.
func (d *Document) Root() Node { return d.newNode(query.Node{Node: d.tree.Root}) }

func (d *Document) newNode(ref query.Node) Node { return Node{doc: d, ref: ref} }

// Charset returns the name of the document's original charset.
func (d *Document) Charset() string { return d.charset }

// Lang returns the language that the root element declares, or "".
func (d *Document) Lang() string {
	for n := range d.tree.Root.ChildNodes() {
		if lang := cmp.Or(getAttr(n, "lang"), getAttr(n, "xml:lang")); n.Type == html.ElementNode {
			return strings.TrimSpace(lang)
		}
	}
	return ""
}

// Base returns the unresolved first <base href> of a page or the xml:base of an XML root, or "".
func (d *Document) Base() string {
	for n := d.tree.Root; n != nil; n = query.NextNode(n, nil) {
		if d.tree.XML && n.Type == html.ElementNode {
			return getAttr(n, "xml:base")
		}
		if n.DataAtom == atom.Base && n.Namespace == "" && hasAttr(n, "href") &&
			findAncestor(n, atom.Template) == nil {
			return getAttr(n, "href")
		}
	}
	return ""
}

func lookupAttr(n *html.Node, name string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

func getAttr(n *html.Node, name string) string {
	value, _ := lookupAttr(n, name)
	return value
}

func hasAttr(n *html.Node, name string) bool {
	_, found := lookupAttr(n, name)
	return found
}

// findAncestor returns the nearest ancestor of n with the given tag, or nil.
func findAncestor(n *html.Node, tag atom.Atom) *html.Node {
	for n = n.Parent; n != nil && n.DataAtom != tag; {
		n = n.Parent
	}
	return n
}

// findFirstTag returns the lower-case name of the first element, or of the doctype if that comes first.
func findFirstTag(text []byte) string {
	for {
		_, text, _ = bytes.Cut(text, []byte("<"))
		switch {
		case bytes.HasPrefix(text, []byte("!--")):
			_, text, _ = bytes.Cut(text, []byte("-->"))
		case !bytes.HasPrefix(text, []byte("?")):
			name, rest := cutTagWord(text[:min(len(text), 64)])
			if bytes.EqualFold(name, []byte("!doctype")) {
				name, _ = cutTagWord(rest)
			}
			return strings.ToLower(string(name))
		}
	}
}

func cutTagWord(text []byte) (word, rest []byte) {
	isDelimiter := func(c byte) bool { return c <= ' ' || c == '>' || c == '/' }
	for len(text) > 0 && isDelimiter(text[0]) {
		text = text[1:]
	}
	if end := slices.IndexFunc(text, isDelimiter); end >= 0 {
		return text[:end], text[end:]
	}
	return text, nil
}
