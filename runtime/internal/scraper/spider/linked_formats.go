package spider

import (
	"bytes"
	"path"
	"strings"

	linked "github.com/spidergen/spidergen/runtime/document"
	"github.com/spidergen/spidergen/runtime/dom"
)

// This file runs the parsers that a crawler links only if its spec uses them.

var linkedExtensions = map[Format]string{PDF: ".pdf", XLSX: ".xlsx", ICS: ".ics"}

func (d *document) hasLinkedFormat() bool { return d.format >= PDF }

// loadContent runs the page's Parser once, and sets d.tree and d.json.
func (d *document) loadContent() {
	if d.json != nil {
		return
	}
	p := d.page
	fetchTime, hasDate := documentContext{p}.ServedAt()
	if !hasDate {
		fetchTime = p.Now()
	}
	source := linked.Source{Data: d.loadBytes(), ContentType: d.contentType, FetchTime: fetchTime}
	content, err := p.handler.Parser(p.ctx, source)
	p.abortIfCanceled()
	d.tree, d.json = content.Tree, &content.JSON
	if first := content.JSON.Index(0); err == nil && !first.IsNull() {
		err = checkColumns(first, p.handler.Columns)
	}
	if err != nil {
		d.reportReadError(err)
		return
	}
	d.reportInvalidRecords(content.Errors)
}

// isWorkbook distinguishes an xlsx file, which is a ZIP archive, from an archive of such files.
func (d *document) isWorkbook() bool {
	return d.format == XLSX && d.body.IsZIP() && !bytes.Contains(bytes.ToLower(d.body.Head()), []byte(".xlsx"))
}

// isOtherFormat reports whether a ZIP member has a different format than the one that the page's Parser reads.
func (p *Page) isOtherFormat(name string) bool {
	return p.handler.Parser != nil && !strings.EqualFold(path.Ext(name), linkedExtensions[p.handler.Parse])
}

// ResolveLinks returns a copy of node in which the URLs of links and images are absolute.
func (p *Page) ResolveLinks(node dom.Node) dom.Node {
	return node.MapURLs(func(ref string) string {
		if u, err := p.resolveURL(ref); err != nil || !u.IsHTTP() {
			return ref
		}
		resolved, _ := documentContext{p}.Resolve(ref)
		return resolved
	})
}
