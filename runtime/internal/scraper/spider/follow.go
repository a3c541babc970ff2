package spider

import (
	"cmp"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/parse/links"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/runtime/value"
)

// Links filters links, like Scrapy's LinkExtractor.
type Links struct {
	Allow, Deny, RestrictText []*regex.Regex
	AllowDomains, DenyDomains []string
	DenyExtensions            []string // nil for the default
	Tags, Attrs               []string // nil for a and area, and for href
	// Process rewrites the raw attribute value. A nil result drops the link.
	Process func(string) *string
}

func (l *Links) newFilter() links.Filter {
	return links.Filter{
		Allow: l.Allow, Deny: l.Deny,
		AllowDomains: l.AllowDomains, DenyDomains: l.DenyDomains, DenyExtensions: l.DenyExtensions,
	}
}

// hasFilter reports whether the entry has a key that limits its links.
func (l *Links) hasFilter() bool {
	return len(l.Allow)+len(l.Deny)+len(l.RestrictText)+len(l.AllowDomains)+len(l.DenyDomains)+
		len(l.DenyExtensions)+len(l.Tags)+len(l.Attrs) > 0 || l.Process != nil
}

// FollowAll requests the links under root that l accepts. By default it skips media files.
func (p *Page) FollowAll(root dom.Node, l Links, r Request) {
	f := p.newLinkFollower(&l, &r, false)
	f.followNode(root)
	p.countSelector(r.At, f.matched)
}

// FollowIn requests the links in nodes that l accepts. A text or attribute node is itself a link.
func (p *Page) FollowIn(nodes []dom.Node, l Links, r Request) {
	f := p.newLinkFollower(&l, &r, true)
	for _, node := range nodes {
		f.followNode(node)
	}
	p.countSelector(r.At, f.matched)
}

// FollowURLs requests the urls that l accepts.
func (p *Page) FollowURLs(urls []string, l Links, r Request) {
	f := p.newLinkFollower(&l, &r, true)
	for _, url := range urls {
		f.followLink(url, true)
	}
	p.countSelector(r.At, f.matched)
}

// linkFollower is the state of one call of FollowAll, FollowIn or FollowURLs.
type linkFollower struct {
	page        *Page
	links       *Links
	request     *Request
	filter      links.Filter
	filterID    uint64
	owner       linkOwner
	hasSelector bool // false if every link of the page is a candidate

	draftBuilt, draftValid bool
	matched                bool
}

func (p *Page) newLinkFollower(l *Links, r *Request, hasSelector bool) linkFollower {
	r.At = cmp.Or(r.At, p.at)
	filter := l.newFilter()
	filter.DenyMedia = !hasSelector && l.Tags == nil && l.DenyExtensions == nil
	return linkFollower{
		page: p, links: l, request: r, filter: filter, filterID: filter.ID(),
		owner: p.getLinkOwners().newOwner(r), hasSelector: hasSelector,
	}
}

func (f *linkFollower) followNode(node dom.Node) {
	if len(f.links.RestrictText) == 0 {
		for link := range node.Links(f.links.Tags, f.links.Attrs) {
			f.followLink(link.Value, true)
		}
		return
	}
	for link := range node.LinksWithText(f.links.Tags, f.links.Attrs) {
		textMatches, err := links.MatchAny(f.links.RestrictText, link.Text)
		if err != nil {
			f.page.reportFieldError(f.request.At, "restrict_text", err)
		}
		f.followLink(link.Value, textMatches)
	}
}

func (f *linkFollower) followLink(href string, textMatches bool) {
	p, at, writtenHref := f.page, f.request.At, href
	if f.links.Process != nil {
		processed := p.Check(at, "process_value", f.links.Process(href))
		if processed == nil {
			return
		}
		href = *processed
	}
	// An API may give JSON false as the link to the page after the last.
	if strings.TrimSpace(href) == "" || href == "false" && p.section == sectionPaginate {
		return
	}
	link := p.runner.linkCache.Resolve(p.doc.loadLinkBase(), href)
	result := links.Denied
	if textMatches {
		var err error
		result, err = p.runner.linkCache.Match(&f.filter, f.filterID, link)
		if err != nil {
			p.reportFieldError(at, "link filter", err)
		}
	}
	link.Target = p.keepRoute(link, f.request)
	// Without a selector, only links that pass the filter count as matches, so that navigation links
	// do not keep a pagination going.
	if f.hasSelector || result == links.Allowed {
		f.matched = true
		p.addLinkToDigest(link.URL, result == links.Allowed)
	}
	if result != links.Allowed {
		p.countSkippedLink(result, href, at)
		return
	}
	if trap := p.findTrap(link.URL, writtenHref); trap != "" {
		p.countEvent(trap, at)
		return
	}
	if p.linkOwners.claimLink(link.ID, f.owner, p.section == sectionPaginate) && f.buildDraftOnce() {
		p.emitDraft(link.URL, f.request)
	}
}

// buildDraftOnce builds the draft that all links of this call share, and reports whether it is valid.
func (f *linkFollower) buildDraftOnce() bool {
	if !f.draftBuilt {
		f.draftBuilt = true
		f.draftValid = f.page.buildDraft(f.request, request.KindLink)
		f.page.draft.FromSelector = f.hasSelector
		f.page.draft.IsSelectedLink = f.hasSelector || f.links.hasFilter()
	}
	return f.draftValid
}

// countSkippedLink counts a link that is not followed, unless the entry's own filter denied it.
func (p *Page) countSkippedLink(result links.MatchResult, href, at string) {
	switch result {
	case links.Invalid:
		p.countEvent(EventInvalidLink, at)
		p.runner.log.Debug("not sent: not a valid URL", "at", at, "url", p.publicURL, "link", value.Quote(href))
	case links.NotHTTP:
		p.countEvent(EventNonHTTPLink, at)
	case links.Media:
		p.countEvent(EventMediaLink, at)
	}
}
