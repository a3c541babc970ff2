package expr

import (
	"slices"

	"github.com/spidergen/spidergen/spec/source"
)

// Document records how a page reads its response, which decides how the response is parsed.
type Document struct {
	// Format is the page's parse key.
	Format string
	// Markup and JSON record which kinds of selector run from the document root.
	Markup, JSON bool
	// ReadCount counts the uses of the document, and StreamedReadCount those that a stream of records can serve.
	ReadCount, StreamedReadCount int
	// Columns lists the members of the top-level records that are read without a fallback.
	Columns []string

	selectors Selectors
	// readsAll is true if the page may read parts of the document that selectors does not cover.
	readsAll bool
}

// Selectors holds the CSS and XPath selectors that run from a document, and those that run from their matches.
type Selectors struct {
	Root, Inner []*Term
	// ReadsJSONLD is true if jsonld() reads the document.
	ReadsJSONLD bool
}

// RecordFullRead records a use that may read any part of the document.
func (d *Document) RecordFullRead() {
	d.ReadCount++
	d.readsAll = true
}

// JoinSelectors merges the selectors of docs. It returns nil if there are none, or if they do not cover all the
// reads.
func JoinSelectors(docs ...*Document) *Selectors {
	if slices.ContainsFunc(docs, func(d *Document) bool { return d.readsAll }) ||
		!slices.ContainsFunc(docs, func(d *Document) bool { return d.Markup }) {
		return nil
	}
	all := &Selectors{}
	for _, d := range docs {
		all.Root = append(all.Root, d.selectors.Root...)
		all.Inner = append(all.Inner, d.selectors.Inner...)
		all.ReadsJSONLD = all.ReadsJSONLD || d.selectors.ReadsJSONLD
	}
	return all
}

// ReadBody returns the response's text.
func (s Scope) ReadBody() *Term {
	s.Doc.ReadCount++
	return CallPageMethod(stringType, "Body")
}

// requireDocument reports whether there is a response in one of formats. If not, it records an error that ends in
// reason.
func (s Scope) requireDocument(at source.Pos, reason string, formats ...string) bool {
	switch {
	case s.Doc == nil:
		s.Errors.Add(at, "there is no response here to select from")
	case s.Doc.Format != "" && formats != nil && !slices.Contains(formats, s.Doc.Format):
		s.Errors.Add(at, "this page has parse: %s, so %s", s.Doc.Format, reason)
	default:
		return true
	}
	return false
}

// readRoot returns the response as markup.
func (s Scope) readRoot(at source.Pos) *Term {
	if !s.requireDocument(at, "it has no elements to select and no links to find", "html", "xml", "pdf") {
		return NewInvalid()
	}
	s.Doc.Markup = true
	s.Doc.ReadCount++
	return CallPageMethod(Of(Node), "Root")
}

// readRootJSON returns the response as JSON.
func (s Scope) readRootJSON(at source.Pos) *Term {
	if !s.requireDocument(at, "JSONPath needs text to read first, such as {css: script, json: $.name}", "json",
		"jsonl", "csv", "text", "xlsx", "ics") {
		return NewInvalid()
	}
	s.Doc.JSON = true
	s.Doc.ReadCount++
	return CallPageMethod(jsonType, "JSON")
}

// ReadMarkup returns the current node as markup.
func (s Scope) ReadMarkup(at source.Pos) *Term {
	if s.Current == nil {
		return s.readRoot(at)
	}
	return OrZero(s.convertToNode(s.Current, at))
}

// convertToNode reads text or JSON as HTML.
func (s Scope) convertToNode(t *Term, at source.Pos) *Term {
	if t.Type.Kind == Node {
		return t
	}
	return lift1(s.ExpectType(t, stringType, at), func(text *Term) *Term {
		return CallFunc(Of(Node), DomPkg, "Fragment", text)
	})
}

// readSource returns the default input of a pattern: the current node's source, or the response body.
func (s Scope) readSource(at source.Pos) *Term {
	switch {
	case s.Current == nil && !s.requireDocument(at, ""):
		return NewInvalid()
	case s.Current == nil:
		return s.ReadBody()
	case s.Current.Type.Kind == Node:
		return CallMethod(stringType, s.Current, "Source")
	}
	return s.convertToText(s.Current, at)
}
