package dom

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const asciiSpace = " \t\r\n\f"

// Text returns the visible text of n, on one line. A script or style returns its raw content, and an attribute or XPath
// string its trimmed value.
func (n Node) Text() string { return n.extractText(textWriter{}) }

// Lines is Text with a line break at each <br>, between blocks, and wherever <pre> or XML has one. It keeps collapsed
// content, which is often the rest of a description.
func (n Node) Lines() string { return n.extractText(textWriter{lines: true, keepsCollapsed: true}) }

// extractText returns the text of n by the options in w.
func (n Node) extractText(w textWriter) string {
	if n.doc == nil || n.ref.Attribute() != nil {
		return strings.TrimSpace(n.rawText())
	}
	node := n.withFullSubtree().ref.Node
	if isScriptOrStyle(node) || node.Type == html.TextNode && isScriptOrStyle(node.Parent) {
		return n.rawText()
	}
	if n.doc.tree.XML && isEscapedHTML(node) {
		return n.AsHTML().extractText(w)
	}
	only := node.FirstChild
	if only != nil && only == node.LastChild && only.Type == html.TextNode && isNormalized(only.Data) {
		return only.Data
	}
	if only != nil && only.Type == html.RawNode { // the content of a template
		return Fragment(only.Data).extractText(w)
	}
	w.xml = n.doc.tree.XML
	w.preformatted = w.lines &&
		(node.DataAtom == atom.Pre || node.DataAtom == atom.Textarea || findAncestor(node, atom.Pre) != nil)
	if n.IsElement() {
		w.writeChildren(node)
	} else {
		w.writeText(node.Data)
	}
	n.doc.recordSeparateNumbers(w.String(), w.numberOffsets)
	return w.joinCents(strings.TrimRightFunc(w.String(), unicode.IsSpace))
}

func isScriptOrStyle(n *html.Node) bool {
	return n != nil && (n.DataAtom == atom.Script || n.DataAtom == atom.Style)
}

// isNormalized reports whether text is ASCII whose white space needs no change.
func isNormalized(text string) bool {
	last := byte(' ')
	for i := range len(text) {
		if c := text[i]; c < ' ' || c >= utf8.RuneSelf || c == ' ' && last == ' ' {
			return false
		}
		last = text[i]
	}
	return last != ' '
}

type separator uint8

const (
	noSeparator separator = iota
	spaceSeparator
	lineSeparator
)

func getSeparator(a atom.Atom) separator {
	switch a {
	case atom.Td, atom.Th:
		return spaceSeparator
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Dialog, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption,
		atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header,
		atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Listing, atom.Main, atom.Menu, atom.Nav, atom.Ol,
		atom.Optgroup, atom.Option, atom.P, atom.Pre, atom.Search, atom.Section, atom.Summary, atom.Table, atom.Title,
		atom.Tr, atom.Ul, atom.Xmp:
		return lineSeparator
	}
	return noSeparator
}

// textWriter collapses white space, and writes it only when a word follows.
type textWriter struct {
	strings.Builder
	lines, xml    bool
	preformatted  bool
	pendingSpace  bool
	pendingBreaks int

	keepsCollapsed bool
	keepsLabels    bool // the title of an SVG icon, which is often all the text of a link
	forNumber      bool
	atBoundary     bool  // markup separates the next word from the last one
	afterRevision  bool  // that markup is the tag of an s, del or ins element
	centsOffsets   []int // of the separators before two raised digits
	numberOffsets  []int // of the numbers that markup separates from the previous one
	afterCell      bool  // a table cell starts or ends before the next word
}

func (w *textWriter) writeChildren(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			w.writeText(n.Data)
		case n.Type != html.ElementNode:
		case w.xml, w.keepsLabels && n.DataAtom == atom.Title:
			w.writeElement(n)
		case isUnrendered(n), !w.keepsCollapsed && isCollapsed(n):
		case n.DataAtom == atom.Br:
			w.pendingBreaks++
			w.atBoundary = true
		case n.DataAtom == atom.Sup, n.DataAtom == atom.Sub:
			w.writeRaised(n, n.DataAtom == atom.Sup)
		case isRevision(n):
			w.atBoundary, w.afterRevision = true, true
			w.writeElement(n)
			w.atBoundary, w.afterRevision = true, true
		default:
			w.writeElement(n)
		}
	}
}

func (w *textWriter) writeElement(n *html.Node) {
	around := getSeparator(n.DataAtom)
	if w.xml {
		// XML has no block elements. Use HTML's names, and separate adjacent elements.
		around = getSeparator(atom.Lookup([]byte(n.Data)))
		if n.PrevSibling != nil && n.PrevSibling.Type == html.ElementNode {
			w.addSeparator(lineSeparator)
		}
	}
	w.addSeparator(around)
	wasPreformatted := w.preformatted
	w.preformatted = wasPreformatted || w.lines && n.DataAtom == atom.Pre
	w.writeChildren(n)
	w.preformatted = wasPreformatted
	w.addSeparator(around)
}

func (w *textWriter) addSeparator(kind separator) {
	if kind == lineSeparator && !strings.HasSuffix(w.String(), "\n") {
		w.pendingBreaks = max(w.pendingBreaks, 1)
	}
	w.pendingSpace = w.pendingSpace || kind == spaceSeparator
	w.afterCell = w.afterCell || kind == spaceSeparator
	w.atBoundary = w.atBoundary || kind != noSeparator
}

func (w *textWriter) writeText(text string) {
	if w.preformatted {
		if w.Len() == 0 {
			text = strings.TrimLeft(text, "\n")
		}
		w.writeWord(text)
		return
	}
	start := 0
	for i, r := range text {
		if r > ' ' && r < 0x85 || !unicode.IsSpace(r) {
			continue
		}
		w.writeWord(text[start:i])
		start = i + utf8.RuneLen(r)
		w.pendingSpace = true
		if r == '\n' && w.xml {
			w.pendingBreaks++
		}
	}
	w.writeWord(text[start:])
}

func (w *textWriter) writeWord(word string) {
	if word == "" {
		return
	}
	isNextNumber := w.atBoundary && w.separatesNumbers(word)
	switch {
	case w.Len() == 0:
	case isNextNumber && (w.forNumber || !w.pendingSpace && w.pendingBreaks == 0 && w.endsInDigit()):
		w.WriteString(w.getNumberSeparator())
	case w.lines && w.pendingBreaks > 0:
		w.WriteString("\n\n"[:min(w.pendingBreaks, 2)])
	case w.pendingSpace || w.pendingBreaks > 0:
		w.WriteByte(' ')
	}
	// The cells of a row would often repeat, by chance, the digits of one number in another row.
	if isNextNumber && !w.forNumber && !w.afterCell {
		w.numberOffsets = append(w.numberOffsets, w.Len())
	}
	w.pendingSpace, w.pendingBreaks, w.atBoundary, w.afterRevision, w.afterCell = false, 0, false, false, false
	w.WriteString(word)
}

// isEscapedHTML reports whether n is a one-line Atom element whose text is HTML source (RFC 4287, section 3.1.1.2).
// The text of content and summary stays HTML source, as that of an RSS description does, so that selectors can read it.
func isEscapedHTML(n *html.Node) bool {
	if n.Namespace != "http://www.w3.org/2005/Atom" || getAttr(n, "type") != "html" {
		return false
	}
	name, text := n.Data[strings.IndexByte(n.Data, ':')+1:], n.FirstChild
	return name != "content" && name != "summary" && text != nil && text == n.LastChild && text.Type == html.TextNode
}
