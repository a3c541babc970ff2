package prefilter

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
)

// maxAttrCount bounds the quadratic search for duplicate attributes.
const maxAttrCount = 256

// ErrUnexpectedTree indicates a fault in this package, from which a full parse recovers.
var ErrUnexpectedTree = errors.New("the parser's tree does not have the elements of the excerpt")

// parseExcerpt returns the tree of the kept elements.
func (p *pass) parseExcerpt() (*html.Node, error) {
	p.writeExcerpt()
	root, err := parser.ParseUnflattened(p.excerpt)
	if err != nil {
		return nil, err
	}
	if remaining := p.completeChildren(root, p.written); p.err == nil && len(remaining) > 0 {
		return nil, ErrUnexpectedTree
	}
	return root, p.err
}

// completeChildren adds what the excerpt lacks to the descendants of parent. They correspond to the first entries of
// written, and it returns the rest.
func (p *pass) completeChildren(parent *html.Node, written []writtenElement) []writtenElement {
	for n := parent.FirstChild; n != nil && p.err == nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		if len(written) == 0 || !strings.EqualFold(n.Data, p.elements[written[0].index].tag.name) {
			p.err = ErrUnexpectedTree
			break
		}
		current, e := written[0], &p.elements[written[0].index]
		written = written[1:]
		if current.lacksAttrs {
			p.readTag(e.start + len("<"))
			n.Attr = p.appendDecodedAttrs(make([]html.Attribute, 0, len(p.attrs)), e.tag)
		}
		if current.lacksText {
			n.AppendChild(&html.Node{Type: html.TextNode, Data: string(p.source[e.tagEnd:e.end])})
		}
		if !current.isOpaque {
			written = p.completeChildren(n, written)
		}
	}
	return written
}

// appendDecodedAttrs appends attrs to the empty slice decoded, as the parser would store them for the HTML element t.
func (p *pass) appendDecodedAttrs(decoded []html.Attribute, t *tag) []html.Attribute {
	if len(p.attrs) > maxAttrCount {
		p.reject("too many attributes")
	}
	if len(p.attrs) == 0 || p.err != nil {
		return decoded
	}
	// All names and values share one string.
	start, last := p.attrs[0].name.start, p.attrs[len(p.attrs)-1]
	text := string(p.source[start:max(last.name.end, last.value.end)])
	isLiteral := strings.IndexByte(text, '&') < 0 && isLiteralText(p.source[start:start+len(text)])
	for _, a := range p.attrs {
		attr := html.Attribute{
			Key: toASCIILower(text[a.name.start-start : a.name.end-start]),
			Val: text[a.value.start-start : a.value.end-start],
		}
		if !isLiteral {
			attr.Key, attr.Val = strings.ReplaceAll(attr.Key, "\x00", "\ufffd"), decodeAttrValue(attr.Val)
		}
		if !slices.ContainsFunc(decoded, func(earlier html.Attribute) bool { return earlier.Key == attr.Key }) {
			decoded = append(decoded, attr)
		}
	}
	if t.category&formatting != 0 {
		slices.SortFunc(decoded, func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
	}
	return decoded
}
