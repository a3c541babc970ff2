package spider

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
	"github.com/spidergen/spidergen/runtime/internal/parse/links"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// document is a body, with its lazily computed representations.
type document struct {
	page        *Page
	body        decompress.Body
	contentType string
	format      Format // Auto only if there is no response
	isBinary    bool   // a PDF, an image or another file that is not text

	data          []byte
	text          *string
	tree          *dom.Document
	json          *jsonv.Value
	baseURL       weburl.URL
	linkBase      *links.Base
	searchResults map[bodySearch]any // each has the result type of its method
	traps         *linkTraps
}

func (p *Page) newDocument(body decompress.Body, contentType string) *document {
	kind := dom.DetectKind(contentType, body.Head())
	d := &document{page: p, body: body, contentType: contentType, format: p.handler.Parse, isBinary: kind == dom.Other}
	if d.format == Auto {
		d.format = HTML
		if kind == dom.XML {
			d.format = XML
		}
	}
	return d
}

// newRawDocument returns the response's body, before any gzip or ZIP file is decompressed.
func (p *Page) newRawDocument() *document {
	if p.in.Response == nil {
		return &document{page: p}
	}
	return p.newDocument(p.getRawBody(), p.in.Response.Header.Get("Content-Type"))
}

func (d *document) isHTML() bool   { return d.format == HTML && !d.isBinary }
func (d *document) isMarkup() bool { return (d.format == HTML || d.format == XML) && !d.isBinary }

// reportReadError aborts the page, or the current ZIP member, because the document cannot be read.
func (d *document) reportReadError(err error) {
	if d.page.mode == modeUnexpectedResponse {
		return
	}
	if d.body.Name != "" {
		panic(zipMemberError{fmt.Errorf("%s: %w", d.body.Name, err)})
	}
	d.page.abort(err)
}

func (d *document) loadBytes() []byte {
	if d.data == nil {
		err := d.page.getMemoryLimit().Check(d.body.Size())
		if err == nil {
			d.data, err = d.body.Bytes()
		}
		if err != nil {
			d.reportReadError(err)
		}
	}
	return d.data
}

func (d *document) loadTree() *dom.Document {
	if d.hasLinkedFormat() {
		d.loadContent()
	} else if d.tree == nil && d.format != Auto {
		var err error
		if d.format == XML {
			d.tree, err = dom.ParseXML(d.loadBytes(), d.contentType)
		} else {
			d.tree, err = dom.ParseHTML(d.loadBytes(), d.contentType, d.page.handler.Plan)
		}
		if err != nil {
			d.reportReadError(err)
		}
	}
	return d.tree
}

// loadBaseURL returns the URL that links are resolved against, and the charset of their queries.
func (d *document) loadBaseURL() (base weburl.URL, queryCharset string) {
	if !d.isHTML() || d.loadTree() == nil {
		return d.page.url, ""
	}
	if d.baseURL.IsZero() {
		d.baseURL = d.page.url
		if href := d.tree.Base(); href != "" {
			if u, err := d.baseURL.ResolveWithCharset(href, d.tree.Charset()); err == nil && u.IsHTTP() {
				d.baseURL = u
			}
		}
	}
	return d.baseURL, d.tree.Charset()
}

func (d *document) loadLinkBase() *links.Base {
	if d.linkBase == nil {
		d.linkBase = new(links.NewBase(d.loadBaseURL()))
	}
	return d.linkBase
}

// Bytes returns a copy of the decompressed body.
func (p *Page) Bytes() []byte { return bytes.Clone(p.doc.loadBytes()) }

// Member returns the name of the current member of a ZIP archive, or "".
func (p *Page) Member() string { return p.doc.body.Name }

// Body returns the body, decoded to UTF-8.
func (p *Page) Body() string {
	d := p.doc
	if d.text == nil && d.format == PDF {
		d.text = new(p.Root().Lines())
	} else if d.text == nil {
		decode := charset.DecodeText
		switch d.format {
		case HTML:
			decode = charset.DecodeHTML
		case XML:
			decode = charset.DecodeXML
		}
		text, _ := decode(d.loadBytes(), d.contentType)
		d.text = new(string(text))
	}
	return *d.text
}

// Root returns the root of the HTML or XML document.
func (p *Page) Root() dom.Node {
	if tree := p.doc.loadTree(); tree != nil {
		return tree.Root()
	}
	return dom.Node{}
}

// JSON returns the document as JSON, or the array of its records for CSV and JSON Lines. An empty
// body is null. It may lack the members that the page's [Handler.Projection] omits.
func (p *Page) JSON() jsonv.Value {
	d := p.doc
	if d.hasLinkedFormat() {
		d.loadContent()
	}
	if d.json != nil {
		return *d.json
	}
	var parsed jsonv.Value
	if d.hasRecords() {
		if err := p.getMemoryLimit().Check(d.body.Size()); err != nil {
			d.reportReadError(err)
		}
		parsed = jsonv.Array(slices.Collect(d.stopAtError(d.readRecords()))...)
	} else if projected, ok := d.parseProjectedJSON(); ok {
		parsed = projected
	} else if text := p.Body(); strings.TrimSpace(text) != "" {
		var err error
		parsed, err = jsonv.ParseLoose(text)
		if err != nil {
			d.reportReadError(fmt.Errorf("the body is not JSON: %w", err))
			return parsed
		}
	}
	d.json = &parsed
	return parsed
}

// parseProjectedJSON returns false if the whole document must be parsed. A session's expired condition and headers
// read members that the page's projection does not list.
func (d *document) parseProjectedJSON() (v jsonv.Value, ok bool) {
	projection := d.page.handler.Projection
	if projection == nil || d.page.mode != modeResponse || d.format != JSON {
		return v, false
	}
	text, _ := charset.DecodeText(d.loadBytes(), d.contentType)
	return projection.Parse(text)
}
