package spider

import (
	"cmp"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/parse/links"
	"github.com/spidergen/spidergen/runtime/internal/parse/sitemap"
	"github.com/spidergen/spidergen/runtime/internal/request"
)

// FollowSitemap parses the response as a sitemap, a sitemap index or a robots.txt. Nested sitemaps
// are sent to the current page. The URLs that l and when accept are sent to the page called target.
// Both inherit from the current request.
func (p *Page) FollowSitemap(target string, l Links, when func(url string, lastmod *time.Time) bool) {
	body := p.gunzipBody(p.getRawBody())
	defer body.Close()

	at, base, pageFilter := p.request.At, links.NewBase(p.url, ""), l.newFilter()
	target = cmp.Or(target, p.runner.FindHandler("").Name)
	isRobotsTxt := strings.HasSuffix(p.parseRequestURL().Path(), "/robots.txt")
	hasEntries := false
	for entry := range p.Iterate(p.doc.stopAtError(sitemap.ReadEntries(body.Open(), p.doc.contentType, isRobotsTxt))) {
		hasEntries = true
		r, filter := Request{At: at, Page: target}, &pageFilter
		if entry.IsSitemap {
			r.Page, filter = p.handler.Name, &links.Filter{}
		}
		link := base.Resolve(entry.Location)
		result, err := filter.Match(link)
		if err != nil {
			p.reportFieldError(at, "link filter", err)
		}
		if result != links.Allowed {
			p.countSkippedLink(result, entry.Location, at)
			continue
		}
		if !entry.IsSitemap && when != nil && !p.Check(at, "when", when(link.URL.String(), entry.LastModified())) {
			continue
		}
		p.beginDraft(&r, request.KindLink)
		p.inheritIntoDraft()
		p.draft.IsSelectedLink = true
		if !entry.IsSitemap {
			p.draft.Depth++
		} else if !isRobotsTxt { // the sitemaps of an index must exist, whereas robots.txt often names outdated ones
			p.draft.Kind = request.KindExplicit
		}
		if p.completeDraft(&r) {
			p.emitDraft(p.keepRoute(link, &Request{Render: p.draft.Render}).URL, &r)
		}
	}
	p.countSelector(at, hasEntries)
}
