package spider

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
	"github.com/spidergen/spidergen/runtime/internal/request"
)

// readDocuments yields the documents that the page handles: the decompressed body, or each member of
// a ZIP archive.
func (p *Page) readDocuments() iter.Seq[*document] {
	return func(yield func(*document) bool) {
		doc := p.newRawDocument()
		if p.mode == modeUnexpectedResponse {
			yield(doc)
			return
		}
		if p.in.cachedTreeResponse == p.in.Response {
			doc.tree = p.in.cachedTree
		}
		// A discovered link may lead to any kind of file.
		skipBinary := p.request.Kind == request.KindLink && !p.handler.AcceptsAnyContent
		switch {
		case doc.format == Bytes, doc.isWorkbook():
			yield(doc)
		case !doc.body.IsZIP():
			p.yieldDecompressed(doc, skipBinary, yield)
		case skipBinary:
			p.skipDocument()
		default:
			p.yieldZIPMembers(doc.body, yield)
		}
	}
}

func (p *Page) yieldZIPMembers(archive decompress.Body, yield func(*document) bool) {
	format := p.handler.Parse
	skipReadme := format != Auto && format != HTML && format != Text
	skipBinary := !p.handler.AcceptsAnyContent || format != Auto && p.handler.Parser == nil
	for member, err := range decompress.ReadZIPEntries(archive, p.getSpoolLimit()) {
		if err != nil {
			p.abort(err)
		}
		p.abortIfCanceled()
		if skipReadme && isReadme(member.Name) || p.isOtherFormat(member.Name) {
			p.skipDocument()
			continue
		}
		if !p.yieldDecompressed(p.newDocument(member, guessContentType(member.Name)), skipBinary, yield) {
			return
		}
	}
}

// yieldDecompressed gunzips doc if necessary and yields it. It returns false if yield does.
func (p *Page) yieldDecompressed(doc *document, skipBinary bool, yield func(*document) bool) bool {
	if doc.body.IsGzip() {
		if skipBinary && dom.DetectKind("", doc.body.GunzippedHead()) == dom.Other {
			p.skipDocument()
			return true
		}
		body := p.gunzipBody(doc.body)
		defer body.Close()
		if strings.Contains(doc.contentType, "zip") || strings.Contains(doc.contentType, "octet-stream") {
			doc.contentType = ""
		}
		doc = p.newDocument(body, doc.contentType)
	}
	// Servers send JSON with arbitrary content types, so only the content decides.
	if doc.isBinary && doc.format == JSON {
		doc.isBinary = dom.DetectKind("", doc.body.Head()) == dom.Other
	}
	if doc.isBinary && skipBinary {
		p.skipDocument()
		return true
	}
	if doc.isBinary && !p.handler.AcceptsAnyContent && doc.body.Size() > 0 {
		p.abort(fmt.Errorf("%w (Content-Type %q); to read or keep it, set parse or save on the page",
			ErrNotDocument, doc.contentType))
	}
	return yield(doc)
}

// ErrNotDocument is wrapped by the error of a page that got a binary file from a URL of the spec.
var ErrNotDocument = errors.New("the response is a binary file")

func (p *Page) gunzipBody(compressed decompress.Body) decompress.Body {
	body, err := decompress.Gunzip(compressed, p.getSpoolLimit())
	if err != nil {
		panic(abortError{err: err, retry: !errors.Is(err, decompress.ErrTooLarge)})
	}
	return body
}

// guessContentType returns a type for a ZIP member only where content sniffing is not sufficient.
func guessContentType(name string) string {
	if strings.EqualFold(path.Ext(name), ".xml") {
		return "application/xml"
	}
	return ""
}

// isReadme detects the README of a data archive, which would parse as meaningless CSV rows.
func isReadme(name string) bool {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return strings.EqualFold(stem, "readme")
}

func (p *Page) skipDocument() {
	p.countEvent(EventNotDocument, p.request.At)
	p.runner.log.Debug("skipped: not a document", "url", p.publicURL)
}

func (p *Page) getMemoryLimit() decompress.Limit {
	return decompress.Limit{Bytes: p.runner.settings.DownloadMaxsize, Setting: "download_maxsize"}
}

func (p *Page) getSpoolLimit() decompress.Limit {
	return decompress.Limit{Bytes: p.runner.settings.SpoolMaxsize, Setting: "spool_maxsize"}
}
