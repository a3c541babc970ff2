package fetchpage

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// contentSecurityPolicy blocks scripts and local files, regardless of how a browser parses the markup.
const contentSecurityPolicy = "default-src http: https: data: 'unsafe-inline'; " +
	"script-src 'none'; object-src 'none'; frame-src 'none'"

// SanitizeHTML returns the page as HTML that is safe to open from a local file: it runs no script,
// and its links resolve against the site. A document that is not HTML is shown as text.
func (p *Page) SanitizeHTML() ([]byte, error) {
	if p.Kind() == dom.Other {
		return nil, fmt.Errorf("%s is not a document; save it with fetch", p.URL)
	}
	body, contentType := p.Body, p.ContentType()
	if !p.IsHTML() {
		body = []byte(`<!doctype html><pre style="white-space: pre-wrap">` + html.EscapeString(string(p.DecodeBody())))
		contentType = "text/html; charset=utf-8"
	}
	doc, err := dom.ParseHTML(body, contentType, nil)
	if err != nil {
		return nil, err
	}
	base := p.BaseURL(doc).String()
	page := doc.Root().Selection()
	page.Find("script, base, meta[http-equiv], meta[charset]").Remove()
	// The crawler reads the content of noscript, which a browser would hide.
	page.Find("noscript").Each(func(_ int, s *goquery.Selection) { s.ReplaceWithSelection(s.Contents()) })

	// The byte order mark sets the charset. The policy precedes all of the page's markup; a browser
	// merges the later html and head tags into the implied ones.
	out := bytes.NewBufferString("\uFEFF")
	root := page.Nodes[0]
	if first := root.FirstChild; first != nil && first.Type == html.DoctypeNode &&
		strings.EqualFold(first.Data, "html") {
		out.WriteString("<!doctype html>")
	}
	fmt.Fprintf(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n", contentSecurityPolicy)
	fmt.Fprintf(out, "<base href=\"%s\">\n", html.EscapeString(base))
	err = html.Render(out, root)
	return out.Bytes(), err
}

// BaseURL returns the URL that the links in doc are resolved against. doc may be nil.
func (p *Page) BaseURL(doc *dom.Document) weburl.URL {
	location, _ := weburl.Parse(p.URL) // Fetch formatted it from a valid URL
	if doc != nil && doc.Base() != "" {
		if base, err := location.ResolveWithCharset(doc.Base(), doc.Charset()); err == nil && base.IsHTTP() {
			return base
		}
	}
	return location
}
