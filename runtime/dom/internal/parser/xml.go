package parser

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// cdata is the Namespace of a text node that was written as CDATA.
const cdata = "cdata"

// ParseXML parses UTF-8 text as leniently as a feed reader. An element's Data and an attribute's Key are the qualified
// names, and their Namespace is the URI. CDATA becomes text.
func ParseXML(source []byte) (*html.Node, error) {
	p := newXMLParser(xmlScanner{unread: source})
	return p.root, p.parseDocument()
}

// StreamXML parses a document of any size, and isRecord tests an element by its start tag. For each outermost record it
// yields a tree of only that record and its ancestors, which it does not modify afterwards. An error ends the sequence.
// Unless readScopes is empty, a record may have only the elements with those local names, their content and
// their ancestors, and nested records.
func StreamXML(
	r io.Reader, isRecord func(root, element *html.Node) bool, readScopes []string,
) iter.Seq2[*html.Node, error] {
	return func(yield func(*html.Node, error) bool) {
		p := newXMLParser(xmlScanner{reader: r})
		p.isRecord, p.yield, p.readScopes = isRecord, yield, readScopes
		if err := p.parseDocument(); err != nil {
			yield(nil, err)
		}
	}
}

type xmlParser struct {
	xmlScanner
	entityExpander
	root, current    *html.Node
	depth            int
	closedRoot       string // the name of the last closed top-level element
	closedRootOffset int64
	pendingText      []byte // not yet added to the tree
	hasCDATA         bool   // part of pendingText came from a CDATA section
	names            nameCache
	allocator        treeAllocator
	bindings         map[string][]string
	hasXMLBase       bool

	isRecord func(root, element *html.Node) bool
	yield    func(*html.Node, error) bool // nil unless the document is streamed
	record   *html.Node
	stopped  bool

	readScopes []string
	openScope  *html.Node // the outermost open element of the record that is in readScopes
}

func newXMLParser(s xmlScanner) *xmlParser {
	root := &html.Node{Type: html.DocumentNode}
	return &xmlParser{xmlScanner: s, root: root, current: root,
		bindings: map[string][]string{"xml": {"http://www.w3.org/XML/1998/namespace"}}}
}

func (p *xmlParser) parseDocument() error {
	for !p.stopped {
		kind, content, err := p.nextToken()
		if err != nil {
			return err
		}
		switch kind {
		case xmlEnd:
			return p.finishDocument()
		case xmlText:
			if p.keepsText() {
				p.pendingText, err = p.appendText(p.pendingText, content, p.offset)
			}
		case xmlCDATA:
			if p.keepsText() {
				p.pendingText = appendNormalized(p.pendingText, content)
				p.hasCDATA = true
			}
		case xmlComment:
			if p.keepsText() {
				p.appendNode(p.allocator.newNode(html.CommentNode, string(content)))
			}
		case xmlStartTag:
			err = p.openElement(content)
		case xmlEndTag:
			p.closeByName(bytes.TrimSpace(content))
		case xmlDeclaration:
			p.declareEntity(content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// finishDocument tolerates a missing or cut end tag of the root, and server output after the root that is shorter
// than the root and has another name. Any other unclosed element means that the document is truncated.
func (p *xmlParser) finishDocument() error {
	truncated := p.depth > 1 || p.depth == 1 && !strings.HasPrefix("</"+p.current.Data, string(bytes.TrimSpace(p.unread)))
	if truncated && (p.root.LastChild.Data == p.closedRoot || p.offset-p.closedRootOffset > p.closedRootOffset) {
		return fmt.Errorf("XML: the document is cut off inside <%s>", p.current.Data)
	}
	for p.depth > 0 && !p.stopped {
		p.closeElement()
	}
	return nil
}

func (p *xmlParser) keepsContent() bool { return p.depth > 0 && (p.yield == nil || p.record != nil) }

// keepsText is true for all of a record once an entity is declared, because its expansion may fail the document.
func (p *xmlParser) keepsText() bool {
	return p.keepsContent() && (len(p.readScopes) == 0 || p.openScope != nil || p.declared != nil)
}

// isReadScope ignores the prefix of name. A false positive only keeps more.
func (p *xmlParser) isReadScope(name string) bool {
	return slices.ContainsFunc(p.readScopes, func(localName string) bool { return strings.HasSuffix(name, localName) })
}

func (p *xmlParser) flushText() {
	if len(p.pendingText) > 0 {
		n := p.allocator.newNode(html.TextNode, p.allocator.newString(p.pendingText))
		if p.hasCDATA {
			n.Namespace = cdata
		}
		p.current.AppendChild(n)
	}
	p.pendingText, p.hasCDATA = p.pendingText[:0], false
}

func (p *xmlParser) appendNode(n *html.Node) {
	p.flushText()
	p.current.AppendChild(n)
}

// newElement allocates an element outside a record separately, because it may outlive many records.
func (p *xmlParser) newElement(name string) *html.Node {
	if !p.keepsContent() {
		return &html.Node{Type: html.ElementNode, Data: name}
	}
	return p.allocator.newNode(html.ElementNode, name)
}

func (p *xmlParser) openElement(tag []byte) error {
	p.depth++
	if p.depth > maxDepth {
		return fmt.Errorf("XML: elements are nested more than %d deep at byte %d", maxDepth, p.offset)
	}
	tag, empty := bytes.CutSuffix(tag, []byte("/"))
	name, rest := cutXMLName(tag)
	n := p.newElement(p.names.intern(name))
	p.appendNode(n)
	for rest = skipXMLSpace(rest); len(rest) > 0; rest = skipXMLSpace(rest) {
		name, rest = cutXMLName(rest)
		if len(name) == 0 {
			rest = rest[1:]
			continue
		}
		var value []byte
		if after, found := bytes.CutPrefix(skipXMLSpace(rest), []byte("=")); found {
			value, rest = cutXMLValue(after)
		}
		value, err := p.appendText(p.pendingText, value, p.offset)
		if err != nil {
			return err
		}
		attr := html.Attribute{Key: p.names.intern(name), Val: string(value)}
		if prefix, binds := parseNamespaceDeclaration(attr.Key); binds {
			p.bindings[prefix] = append(p.bindings[prefix], attr.Val)
		}
		p.hasXMLBase = p.hasXMLBase || attr.Key == "xml:base"
		n.Attr = append(n.Attr, attr)
		p.pendingText = value[:0] // Reuse the buffer.
	}
	n.Namespace = p.lookupNamespace(n.Data)
	for i, attr := range n.Attr {
		if strings.Contains(attr.Key, ":") {
			n.Attr[i].Namespace = p.lookupNamespace(attr.Key)
		}
	}
	p.current = n
	if p.yield != nil && p.record == nil && p.isRecord(p.root, n) {
		p.record = n
		p.allocator.startTree()
	}
	if p.record != nil && p.openScope == nil && p.isReadScope(n.Data) {
		p.openScope = n
	}
	if empty {
		p.closeElement()
	}
	return nil
}

func parseNamespaceDeclaration(attr string) (string, bool) {
	if attr == "xmlns" {
		return "", true
	}
	return strings.CutPrefix(attr, "xmlns:")
}

func (p *xmlParser) lookupNamespace(name string) string {
	if uris := p.bindings[name[:max(0, strings.IndexByte(name, ':'))]]; len(uris) > 0 {
		return uris[len(uris)-1]
	}
	return ""
}

// closeByName closes the innermost open element with that name, and its descendants. An unmatched end tag is ignored.
func (p *xmlParser) closeByName(name []byte) {
	n := p.current
	for n != nil && n.Data != string(name) && !strings.EqualFold(n.Data, string(name)) {
		n = n.Parent
	}
	if n == nil || n == p.root {
		return
	}
	for outer := n.Parent; p.current != outer && !p.stopped; {
		p.closeElement()
	}
}

func (p *xmlParser) closeElement() {
	p.flushText()
	n := p.current
	for _, attr := range n.Attr {
		if prefix, binds := parseNamespaceDeclaration(attr.Key); binds {
			if uris := p.bindings[prefix]; len(uris) > 1 {
				p.bindings[prefix] = slices.Delete(uris, len(uris)-1, len(uris))
			} else {
				delete(p.bindings, prefix)
			}
		}
	}
	if p.hasXMLBase && p.keepsContent() {
		applyXMLBase(n)
	}
	isUnread := p.record != nil && !p.keepsText() && n.FirstChild == nil
	if n == p.openScope {
		p.openScope = nil
	}
	p.current = n.Parent
	if p.depth == 1 {
		p.closedRoot, p.closedRootOffset = n.Data, p.offset
	}
	p.depth--
	switch {
	case n == p.record:
		p.record = nil
		p.stopped = !p.yield(p.detachRecord(n), nil)
	case p.yield != nil && p.record == nil:
		p.current.RemoveChild(n)
	case isUnread && !p.isRecord(p.root, n): // a record may contain others
		p.current.RemoveChild(n)
		p.allocator.freeNode(n)
	}
}

// detachRecord moves record under copies of its ancestors, and returns the root of those.
func (p *xmlParser) detachRecord(record *html.Node) *html.Node {
	parent := record.Parent
	parent.RemoveChild(record)
	top := record
	for ; parent != nil; parent = parent.Parent {
		copied := p.allocator.newNode(parent.Type, parent.Data)
		copied.Namespace, copied.Attr = parent.Namespace, parent.Attr
		copied.AppendChild(top)
		top = copied
	}
	return top
}
