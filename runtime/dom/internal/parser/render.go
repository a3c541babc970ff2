package parser

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Render returns the outer markup of n, as a browser serializes it. html.Render would also escape quotes in text and
// write <br/>, which breaks patterns written against a page's source.
func Render(n *html.Node, xml bool) string {
	r := renderer{xml: xml}
	r.writeNode(n)
	return r.String()
}

type renderer struct {
	strings.Builder
	xml bool
}

func (r *renderer) write(parts ...string) {
	for _, part := range parts {
		r.WriteString(part)
	}
}

var (
	textEscaper  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	valueEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
)

func (r *renderer) writeNode(n *html.Node) {
	switch n.Type {
	case html.TextNode:
		r.writeText(n)
	case html.RawNode:
		r.write(n.Data)
	case html.CommentNode:
		r.write("<!--", n.Data, "-->")
	case html.DoctypeNode:
		r.write("<!DOCTYPE ", n.Data, ">")
	case html.ElementNode:
		r.writeElement(n)
	default:
		r.writeChildren(n)
	}
}

func (r *renderer) writeChildren(n *html.Node) {
	for child := range n.ChildNodes() {
		r.writeNode(child)
	}
}

func (r *renderer) writeText(n *html.Node) {
	switch {
	case n.Namespace == cdata && !strings.Contains(n.Data, "]]>"):
		r.write("<![CDATA[", n.Data, "]]>")
	case n.Parent != nil && n.Parent.Namespace == "" && isRawText(n.Parent.DataAtom):
		r.write(n.Data)
	default:
		r.write(textEscaper.Replace(n.Data))
	}
}

func isRawText(a atom.Atom) bool {
	switch a {
	case atom.Script, atom.Style, atom.Iframe, atom.Noembed, atom.Noframes, atom.Xmp, atom.Plaintext:
		return true
	}
	return false
}

func (r *renderer) writeElement(n *html.Node) {
	r.write("<", n.Data)
	for _, attr := range n.Attr {
		r.write(" ")
		if attr.Namespace != "" && !r.xml {
			r.write(attr.Namespace, ":")
		}
		r.write(attr.Key, `="`, valueEscaper.Replace(attr.Val), `"`)
	}
	switch {
	case r.xml && n.FirstChild == nil:
		r.write("/>")
	case n.Namespace == "" && IsVoid(n.DataAtom):
		r.write(">")
	default:
		r.write(">")
		r.writeChildren(n)
		r.write("</", n.Data, ">")
	}
}
