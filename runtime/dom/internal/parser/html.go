// Package parser parses HTML and XML, including malformed documents, into x/net/html trees.
package parser

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/internal/asciifold"
)

// maxDepth is the maximum nesting depth of elements.
const maxDepth = 512

// ParseHTML parses the UTF-8 output of Repair, as a browser with scripting disabled does. A page that exceeds the
// parser's depth limit is flattened first.
func ParseHTML(source []byte) (*html.Node, error) {
	root, err := ParseUnflattened(source)
	for _, flatten := range []func([]byte, []tagPair) []byte{closeRepeatedTags, removeMiddleLevels} {
		if err == nil {
			break
		}
		source = flatten(source, pairTags(source))
		root, err = ParseUnflattened(source)
	}
	if err != nil {
		return nil, fmt.Errorf("the page nests elements more than %d deep: %w", maxDepth, err)
	}
	return root, nil
}

// ParseUnflattened is like ParseHTML, but fails on a page that exceeds the depth limit.
func ParseUnflattened(source []byte) (*html.Node, error) {
	root, err := html.ParseWithOptions(bytes.NewReader(source), html.ParseOptionEnableScripting(false))
	if err == nil {
		serializeTemplates(root)
	}
	return root, err
}

// IsVoid reports whether an element has neither content nor an end tag.
func IsVoid(a atom.Atom) bool {
	switch a {
	case atom.Area, atom.Base, atom.Basefont, atom.Bgsound, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr,
		atom.Image, atom.Img, atom.Input, atom.Keygen, atom.Link, atom.Meta, atom.Param, atom.Source,
		atom.Track, atom.Wbr:
		return true
	}
	return false
}

// rawTextTags are the elements whose content is text up to the end tag, even if it looks like markup.
var rawTextTags = [...]string{"script", "style", "title", "textarea", "iframe", "noembed", "noframes", "xmp"}

// Repair rewrites markup that a browser would discard but that users expect to select: the rest of the page after a
// <script/>, and rows outside a table. It returns source itself if nothing changes. In a page served as XHTML, every
// self-closing tag is closed.
func Repair(source []byte, servedAsXHTML bool) []byte {
	if servedAsXHTML || hasSelfClosingRawTextTag(source) {
		source = expandSelfClosingTags(source, servedAsXHTML)
	}
	if mayHaveOrphanRows(source) {
		source = wrapOrphanRows(source)
	}
	return source
}

// startsWithTag reports whether text starts with opening, such as "<tr", and the tag name ends there.
func startsWithTag(text []byte, opening string) bool {
	return asciifold.HasPrefix(text, opening) && len(text) > len(opening) &&
		strings.IndexByte(" \t\r\n\f/>", text[len(opening)]) >= 0
}

func getRawTextTag(text []byte) string {
	for _, name := range rawTextTags {
		if len(text) > 1 && text[1]|0x20 == name[0] && startsWithTag(text[1:], name) {
			return name
		}
	}
	return ""
}

func hasSelfClosingRawTextTag(source []byte) bool {
	for {
		end := bytes.Index(source, []byte("/>"))
		if end < 0 {
			return false
		}
		if start := bytes.LastIndexByte(source[:end], '<'); start >= 0 && getRawTextTag(source[start:]) != "" {
			return true
		}
		source = source[end+2:]
	}
}

// token is a start or end tag with its offsets in the source.
type token struct {
	*html.Tokenizer
	kind       html.TokenType
	start, end int
}

// scanTags yields the tags of a page.
func scanTags(source []byte) iter.Seq[token] {
	return func(yield func(token) bool) {
		t := token{Tokenizer: html.NewTokenizer(bytes.NewReader(source))}
		for t.Err() != io.EOF {
			t.kind = t.Next()
			t.start, t.end = t.end, t.end+len(t.Raw())
			if t.kind == html.StartTagToken && startsWithTag(t.Raw(), "<noscript") {
				t.NextIsNotRawText()
			}
			isTag := t.kind == html.StartTagToken || t.kind == html.EndTagToken || t.kind == html.SelfClosingTagToken
			if isTag && !yield(t) {
				return
			}
		}
	}
}

// editor copies source with replacements, which must be made in order of offset.
type editor struct {
	source, out []byte
	copiedUpTo  int
}

func (e *editor) replace(start, end int, text string) {
	e.out = append(append(e.out, e.source[e.copiedUpTo:start]...), text...)
	e.copiedUpTo = end
}

func (e *editor) getResult() []byte {
	if e.out == nil && e.copiedUpTo == 0 {
		return e.source
	}
	return append(e.out, e.source[e.copiedUpTo:]...)
}

func expandSelfClosingTags(source []byte, servedAsXHTML bool) []byte {
	head := source[:min(len(source), 1024)]
	xhtml := servedAsXHTML || asciifold.Index(head, "<?xml") >= 0 ||
		asciifold.Index(head, "dtd xhtml") >= 0 || asciifold.Index(head, "1999/xhtml") >= 0
	edit := editor{source: source}
	for t := range scanTags(source) {
		if t.kind != html.SelfClosingTagToken {
			continue
		}
		name, _ := t.TagName()
		raw := getRawTextTag(source[t.start:])
		if raw != "" && (xhtml || !hasEndTag(raw, source[t.end:])) || servedAsXHTML && !IsVoid(atom.Lookup(name)) {
			t.NextIsNotRawText()
			edit.replace(t.end-2, t.end, " ></"+string(name)+">")
		}
	}
	return edit.getResult()
}

// hasEndTag reports whether rest has an end tag for name before the next start tag of that name.
func hasEndTag(name string, rest []byte) bool {
	if next := asciifold.Index(rest, "<"+name); next >= 0 {
		rest = rest[:next]
	}
	return asciifold.Index(rest, "</"+name) >= 0
}

func isRowPart(tag []byte) bool {
	return startsWithTag(tag, "tr") || startsWithTag(tag, "td") || startsWithTag(tag, "th") ||
		startsWithTag(tag, "tbody") || startsWithTag(tag, "thead") || startsWithTag(tag, "tfoot")
}

func mayHaveOrphanRows(source []byte) bool {
	for {
		next := bytes.IndexByte(source, '<')
		if next < 0 {
			return false
		}
		source = source[next+1:]
		if isRowPart(source) {
			return true
		}
		if asciifold.HasPrefix(source, "!doctype") || startsWithTag(source, "html") || startsWithTag(source, "table") {
			return false
		}
	}
}

func wrapOrphanRows(source []byte) []byte {
	first, last := -1, len(source)
	for t := range scanTags(source) {
		switch name := bytes.TrimLeft(t.Raw(), "</"); {
		case first < 0 && startsWithTag(name, "table"):
			return source
		case !isRowPart(name):
		case t.kind == html.EndTagToken:
			last = t.end
		case first < 0:
			first = t.start
			fallthrough
		default:
			last = len(source)
		}
	}
	edit := editor{source: source}
	if first >= 0 {
		edit.replace(first, first, "<table>")
		edit.replace(last, last, "</table>")
	}
	return edit.getResult()
}

// OwnerAttr is the attribute in which MarkFormControls records a control's form.
const OwnerAttr = "spidergen-form"

// MarkFormControls gives each form, and each control between its tags, the same value of OwnerAttr. The tree does not
// show that association: the parser leaves a form empty if it starts inside a table.
func MarkFormControls(source []byte) []byte {
	edit := editor{source: source}
	mark := ""
	for t := range scanTags(source) {
		name, _ := t.TagName()
		switch a := atom.Lookup(name); {
		case t.kind == html.EndTagToken:
			if a == atom.Form {
				mark = ""
			}
		case a == atom.Form && mark == "":
			mark = fmt.Sprintf(` %s="%d" `, OwnerAttr, t.start)
			fallthrough
		case a == atom.Input || a == atom.Select || a == atom.Textarea || a == atom.Button:
			edit.replace(t.start+1+len(name), t.start+1+len(name), mark)
		}
	}
	return edit.getResult()
}
