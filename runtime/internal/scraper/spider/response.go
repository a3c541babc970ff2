package spider

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// computeURL returns the page's URL, with a token for each secret that it contains.
func (p *Page) computeURL() weburl.URL {
	secrets, response := p.runner.Secrets, p.in.Response
	if response != nil && secrets.IsEmpty() {
		return p.trimFragment(response.URL)
	}
	if p.request.URL == "" {
		return weburl.URL{}
	}
	requested := p.parseRequestURL()
	sent, _ := weburl.Parse(secrets.Fill(p.request.URL))
	if response == nil ||
		response.URL.Origin() == sent.Origin() && response.URL.RequestTarget() == sent.RequestTarget() {
		return requested
	}
	root := response.URL.Origin()
	if root == sent.Origin() {
		root = strings.TrimSuffix(requested.String(), requested.RequestTarget()) // keeps the credentials
	}
	redirected, _ := weburl.Parse(secrets.TokenizeURL(root + response.URL.RequestTarget()))
	return redirected
}

// parseRequestURL returns the page's URL before any redirect.
func (p *Page) parseRequestURL() weburl.URL {
	u, _ := weburl.Parse(p.runner.Secrets.Unseal(p.request.URL)) // it was validated before it was stored
	return p.trimFragment(u)
}

// formatPublicURL returns u without credentials, and with placeholders for its secrets.
func (p *Page) formatPublicURL(u weburl.URL) string {
	return p.sealURL(u.WithoutCredentials().String())
}

// URL returns the page's URL, after any redirect.
func (p *Page) URL() string { return p.publicURL }

// Response returns the HTTP response, or nil if there is none.
func (p *Page) Response() *Response { return p.in.Response }

// Status returns the HTTP status, or 0 if there is no response.
func (p *Page) Status() int64 {
	if p.in.Response == nil {
		return 0
	}
	return int64(p.in.Response.Status)
}

func (p *Page) getHeaderValues(name string) []string {
	if p.in.Response == nil {
		return nil
	}
	return p.in.Response.Header.Values(name)
}

// Header returns a response header, or nil. Several values are joined by commas.
func (p *Page) Header(name string) *string {
	values := p.getHeaderValues(name)
	if len(values) == 0 {
		return nil
	}
	return new(strings.Join(values, ", "))
}

// Cookies yields the name and value of each cookie that the jar has for the page's URL.
func (p *Page) Cookies() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if p.in.Jar == nil || !p.url.IsHTTP() {
			return
		}
		for _, cookie := range p.in.Jar.Match(p.url) {
			if !yield(cookie.Name, cookie.Value) {
				return
			}
		}
	}
}

// Cookie returns a cookie that the jar has for the page's URL, or else one that the response sets.
func (p *Page) Cookie(name string) *string {
	for cookieName, value := range p.Cookies() {
		if cookieName == name {
			return &value
		}
	}
	for _, line := range slices.Backward(p.getHeaderValues("Set-Cookie")) {
		pair, _, _ := strings.Cut(line, ";")
		cookieName, value, _ := strings.Cut(pair, "=")
		if strings.TrimSpace(cookieName) == name {
			return new(strings.TrimSpace(value))
		}
	}
	return nil
}

var (
	linkHeaderPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^,"])*)`)
	})
	linkParamPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))`)
	})
	relLinkSelector = sync.OnceValue(func() *dom.Selector { return dom.MustCSS("link[rel][href], a[rel][href]") })
)

// Link returns the URL with the relation rel, from the Link header or else from a link or a element.
func (p *Page) Link(rel string) *string {
	containsRel := func(rels string) bool {
		return slices.Contains(strings.Fields(strings.ToLower(rels)), strings.ToLower(rel))
	}
	for _, link := range linkHeaderPattern().FindAllStringSubmatch(strings.Join(p.getHeaderValues("Link"), ","), -1) {
		for _, param := range linkParamPattern().FindAllStringSubmatch(link[2], -1) {
			if !strings.EqualFold(param[1], "rel") || !containsRel(param[2]+param[3]) {
				continue
			}
			if u, err := p.url.Resolve(link[1]); err == nil {
				return new(p.formatPublicURL(u))
			}
		}
	}
	if !p.doc.isMarkup() {
		return nil
	}
	for _, element := range relLinkSelector().All(p.Root()) {
		if containsRel(*element.Attr("rel")) {
			return p.AbsURL(*element.Attr("href"))
		}
	}
	return nil
}

func (p *Page) getRawBody() decompress.Body {
	switch response := p.in.Response; {
	case response == nil:
		return decompress.Body{}
	case response.SpoolFile != nil:
		return decompress.NewFileBody(response.SpoolFile, response.Size)
	default:
		return decompress.NewMemoryBody(response.Body)
	}
}

// documentContext implements [fn.Document] for a page.
type documentContext struct{ page *Page }

func (c documentContext) Lang() string {
	if d := c.page.doc; d.isMarkup() && !d.isStreamed() && d.loadTree() != nil {
		return d.tree.Lang()
	}
	return ""
}

func (c documentContext) HasSeparateNumbers(text string) bool {
	d := c.page.doc
	return d != nil && d.tree != nil && d.tree.HasSeparateNumbers(text)
}

func (c documentContext) Resolve(ref string) (string, error) {
	u, err := c.page.resolveURL(ref)
	if _, _, hasCredentials := c.page.url.Credentials(); hasCredentials {
		u = u.WithoutCredentials()
	}
	return c.page.sealURL(u.String()), err
}

// resolveURL resolves ref as a browser would on this page. It parses the document only if ref is
// relative or not ASCII.
func (p *Page) resolveURL(ref string) (weburl.URL, error) {
	isAbsolute := strings.HasPrefix(ref, "https://") || strings.HasPrefix(ref, "http://")
	if isAbsolute && !strings.ContainsFunc(ref, func(r rune) bool { return r > unicode.MaxASCII }) {
		return weburl.Parse(ref)
	}
	base, queryCharset := p.doc.loadBaseURL()
	return base.ResolveWithCharset(ref, queryCharset)
}
