package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
)

// isUnrendered reports whether a browser never displays the content of the HTML element n.
func isUnrendered(n *html.Node) bool {
	if n.Namespace != "" {
		switch n.Data {
		case "title", "desc", "metadata", "annotation", "annotation-xml":
			return true
		}
		return isScriptOrStyle(n)
	}
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Iframe, atom.Noscript, atom.Noembed, atom.Noframes, atom.Video, atom.Audio,
		atom.Canvas, atom.Progress, atom.Meter, atom.Datalist, atom.Rp:
		return true
	case atom.Template:
		return !parser.IsShadowRoot(n)
	case atom.Object: // Without a resource, it displays its fallback content.
		return hasAttr(n, "data")
	case atom.Dialog:
		return !hasAttr(n, "open")
	}
	return false
}

// isCollapsed reports whether the attributes of the HTML element n hide it until a script displays it.
func isCollapsed(n *html.Node) bool {
	isHidden := false
	for i := range n.Attr {
		switch attr := &n.Attr[i]; attr.Key {
		case "hidden":
			isHidden = true
		case "style":
			if display := getStyle(attr.Val, "display"); display != "" { // It overrides the attribute hidden.
				return strings.EqualFold(display, "none")
			}
		}
	}
	return isHidden
}

// getStyle returns the value of a property in an inline style, or "".
func getStyle(style, property string) (value string) {
	for declaration := range strings.SplitSeq(style, ";") {
		name, text, _ := strings.Cut(declaration, ":")
		if !strings.EqualFold(strings.TrimSpace(name), property) {
			continue
		}
		text, _, isImportant := strings.Cut(text, "!")
		if value = strings.TrimSpace(text); isImportant {
			break
		}
	}
	return value
}

// isDisplayedIn reports whether a browser displays n whenever it displays top, which is n or one of its ancestors.
func (d *Document) isDisplayedIn(n, top *html.Node) bool {
	for ; !d.tree.XML && n != top && n != nil; n = n.Parent {
		if isUnrendered(n) || isCollapsed(n) {
			return false
		}
	}
	return true
}
