package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// requestContext describes where a request entry appears in the spec.
type requestContext struct {
	// section is start, login, follow, rules or paginate.
	section string
	// page is the page that contains the entry, or nil.
	page *pageDecl
	// comparesPages is true if the page compares its matches with those of the previous page.
	comparesPages bool
}

func (r requestContext) hasResponse() bool { return r.section != "start" && r.section != "login" }

// expandRequest converts the string shorthand of a request to a mapping.
func expandRequest(n *source.Node, context requestContext) *source.Node {
	if context.hasResponse() {
		return wrapInMapping(n, "links")
	}
	return wrapInMapping(n, "url")
}

func (c *checker) checkRequest(scope expr.Scope, n *source.Node, context requestContext) *Request {
	r := &Request{At: c.formatEntryPos(n.Pos)}
	n = expandRequest(n, context)
	c.checkKeys(n, requestSchema)
	c.rejectKeys(n, "is allowed only in paginate", listKeyNames(pagingKeys)...)
	scope = c.checkLoop(scope, n, &r.Loop, context.comparesPages)
	c.checkRequestKeys(scope, n, context, r)
	return r
}

// formatEntryPos returns the position that identifies an entry at run time. The second entry on a line also gets its
// column.
func (c *checker) formatEntryPos(pos source.Pos) string {
	at := pos.String()
	if first, taken := c.firstEntryByLine[at]; taken && first != pos {
		return fmt.Sprintf("%s:%d", at, pos.Col)
	}
	c.firstEntryByLine[at] = pos
	return at
}

// checkRequestKeys checks the keys of the entry n other than each, for and let, and stores the results in r.
func (c *checker) checkRequestKeys(scope expr.Scope, n *source.Node, context requestContext, r *Request) {
	if context.section != "start" {
		c.rejectKeys(n, "is allowed only in start", listKeyNames(seedKeys)...)
	}
	target := c.chooseExclusiveKey(n, "url", "links", "sitemap", "submit")
	if target != "sitemap" {
		r.When = c.checkCondition(scope, n.Get("when"), "when")
	}
	if target != "submit" {
		c.rejectKeys(n, "needs submit", "click")
	}
	page := c.checkRoute(scope, n, context, r)
	c.checkRequestData(scope, n, r)
	r.Options = c.checkOptions(scope, n)
	if session := n.Get("session"); session != nil {
		r.Session = session.Text
	}
	r.Render = c.checkRender(scope, n.Get("render"), r)
	if r.Render != nil {
		c.spider.Backends = append(c.spider.Backends, "browser")
		c.rejectKeys(n, "cannot be combined with render: a browser always sends GET", "body")
	}
	switch target {
	case "sitemap":
		r.Target = ToURL
		r.To = c.checkURL(scope, n.Get("sitemap"), context)
		r.Page = c.addSitemapPage(n, page)
	case "url":
		r.Target = ToURL
		r.To = c.checkURLKey(scope, n.Get("url"), context, r)
		if n.Has(listKeyNames(linkKeys)...) {
			c.rejectKeys(n, "applies to links in the page, and cannot be combined with url", "tags", "attrs",
				"restrict_text")
			r.Target = ToURLs
			r.To = expr.ConcatTexts(r.To)
			r.Links = c.checkLinkFilter(scope, n)
		}
	case "submit":
		c.rejectKeys(n, "cannot be combined with submit", listKeyNames(linkKeys)...)
		r.Target = ToForm
		// If a button is sent too, ASP.NET handles the button and ignores __EVENTTARGET.
		postsBack := n.Get("body").Get("form").Has("__EVENTTARGET")
		r.To, r.Click = scope.CheckForm(n.Get("submit"), n.Get("click"), postsBack)
		if r.Body != nil && r.Body.Value != nil {
			c.errs.Add(n.Get("body").Pos, "with submit, body takes form or multipart: the fields to override")
		}
	case "links":
		r.Target = ToURLs
		r.Links = c.checkLinkFilter(scope, n)
		r.To = scope.CheckLinks(n.Get("links"))
		if r.To.Type.Contains(expr.Node) {
			r.Target = ToLinksIn
		} else {
			c.rejectKeys(n, "applies only to links in HTML or XML", "tags", "attrs", "restrict_text")
		}
	default:
		c.setImplicitTarget(scope, n, context, r)
	}
	if r.To != nil {
		r.To = expr.WrapFieldError(r.To, r.At, target)
	}
}

// setImplicitTarget sets the target of an entry that has no url, links, sitemap or submit key.
func (c *checker) setImplicitTarget(scope expr.Scope, n *source.Node, context requestContext, r *Request) {
	switch {
	case n.Has("queue") && context.section == "start":
		c.rejectKeys(n, "cannot be combined with queue", listKeyNames(linkKeys)...)
		r.Target = ToSeed
	case !context.hasResponse():
		c.reportMissingKey(n, "a request in %s needs a url or a sitemap", context.section)
	case context.section == "paginate" && !n.Has(listKeyNames(linkKeys)...):
		r.Target = ToSamePage
		if !n.Has("query", "headers", "cookies", "body") {
			c.reportMissingKey(n,
				"paginate needs a key that changes the next request: links, url, submit, query, headers or body")
		}
	default:
		r.Target = ToAnyLink
		r.To = scope.ReadMarkup(n.Pos)
		r.Links = c.checkLinkFilter(scope, n)
		if n.Has("tags", "attrs", "restrict_text") {
			scope.Doc.RecordFullRead()
		}
	}
}

// checkRoute checks the keys page, on_error and with, and returns the destination page.
func (c *checker) checkRoute(scope expr.Scope, n *source.Node, context requestContext, r *Request) *pageDecl {
	page := context.page
	if page == nil {
		page = c.defaultPage()
	}
	if n.Has("page") {
		page = c.resolvePage(n.Get("page"))
	}
	// A missing carried value does not stop pagination.
	scope.RequireValue = nil
	values := c.checkWith(scope, n.Get("with"))
	if context.section == "paginate" {
		values = append(values, c.forwardCarriedValues(n, context.page, values)...)
	}
	if page == nil {
		return nil
	}
	r.Page = page.Page
	r.Carried = page.Carried.Type.Struct
	r.With = c.recordRoute(n.Pos, page, values)
	if name := n.Get("on_error"); name != nil {
		if fallback := c.resolvePage(name); fallback != nil {
			r.OnError = fallback.Page
			c.recordErrorRoute(name.Pos, fallback, r.With)
		}
	}
	if context.section == "paginate" && page == context.page && !n.Has("with") {
		r.With = nil
	}
	return page
}

func (c *checker) resolvePage(n *source.Node) *pageDecl {
	page := c.findPage(c.parseText(n))
	c.routeMayBeHidden = c.routeMayBeHidden || page == nil
	if page == nil && n.Is(source.Scalar) && len(c.pages) > 0 {
		c.errs.AddUnknown(n.Pos, "page", n.Text, listEntryNames(c.root.Get("pages").Entries))
	}
	return page
}

var schemePattern = regexp.MustCompile(`^(?i)[a-z][a-z0-9+.-]*:`)

// checkURLKey checks the url key. In start, a list value yields one request for each element.
func (c *checker) checkURLKey(scope expr.Scope, n *source.Node, context requestContext, r *Request) *expr.Term {
	if context.section != "start" || !n.Is(source.Scalar) || scope.WithSecrets().PeekType(n).Kind != expr.List {
		return c.checkURL(scope, n, context)
	}
	over, element := scope.CheckSequence(n, "url")
	r.For = append(r.For, Range{Var: element, Over: over})
	return expr.ToOptional(scope.ExpectType(expr.RefVar(element), expr.Of(expr.String), n.Pos))
}

func (c *checker) checkURL(scope expr.Scope, n *source.Node, context requestContext) *expr.Term {
	url := scope.WithSecrets().CheckURL(n)
	if !n.Is(source.Scalar) || context.hasResponse() && c.rejectBareSelector(n) {
		return expr.NewInvalid()
	}
	c.rejectPythonField(scope, n)
	scope.RejectSecretHost(n)
	prefix := expr.LeadingText(n.Text)
	if prefix != "" && (!context.hasResponse() || schemePattern.MatchString(prefix)) ||
		n.Text == "" && !context.hasResponse() {
		c.checkAbsoluteURL(n, prefix)
	}
	if urlPrefix := scope.ExtractURLPrefix(n); urlPrefix != nil && context.section != "start" {
		c.specURLs = append(c.specURLs, urlPrefix)
	}
	return expr.ToOptional(url)
}

func (c *checker) checkAbsoluteURL(n *source.Node, prefix string) {
	lower := strings.ToLower(strings.TrimSpace(prefix))
	if strings.HasPrefix(lower, "http://") || strings.HasPrefix(lower, "https://") ||
		prefix != n.Text && strings.HasPrefix("https:/", lower) {
		return
	}
	c.errs.Add(n.Pos, "this URL must start with http:// or https://")
}

// addSitemapPage adds a page that parses a sitemap and routes its URLs to target.
func (c *checker) addSitemapPage(n *source.Node, target *pageDecl) *Page {
	c.rejectKeys(n, "cannot be combined with sitemap", "tags", "attrs", "restrict_text", "method", "body")
	if target == nil {
		return nil
	}
	// A job directory stores the name, so the name must not depend on the line number.
	name := "sitemap of " + target.Page.Name
	for i := 2; slices.ContainsFunc(c.spider.Pages, func(p *Page) bool { return p.Name == name }); i++ {
		name = fmt.Sprintf("sitemap %d of %s", i, target.Page.Name)
	}
	scope := c.addCarriedVariables(c.newRequestScope(), target)
	page := &Page{
		At: n.Pos.String(), Name: name, Format: "bytes", AcceptsAnyContent: true, CanStream: true,
		Carried: target.Carried,
		Sitemap: &Sitemap{Target: target.Page, Links: c.checkLinkFilter(scope, n)},
	}
	if when := n.Get("when"); when != nil {
		url := &expr.Var{Name: "url", Type: expr.Of(expr.String)}
		lastmod := &expr.Var{Name: "lastmod", Type: expr.Of(expr.Time).AsOptional()}
		scope = scope.With("url", expr.RefVar(url)).With("lastmod", expr.RefVar(lastmod))
		page.Sitemap.When = expr.NewLambda(c.checkCondition(scope, when, "when"), url, lastmod)
	}
	c.spider.Pages = append(c.spider.Pages, page)
	return page
}

func (c *checker) checkLinkFilter(scope expr.Scope, n *source.Node) *Links {
	patterns := func(key string) (compiled []*expr.Term) {
		for _, pattern := range n.Get(key).Elements() {
			compiled = append(compiled, scope.CheckRegex(pattern))
		}
		return compiled
	}
	links := &Links{
		Allow: patterns("allow"), Deny: patterns("deny"), RestrictText: patterns("restrict_text"),
		AllowDomains: c.checkDomains(scope, n.Get("allow_domains"), "allow_domains"),
		DenyDomains:  c.checkDomains(scope, n.Get("deny_domains"), "deny_domains"),
		Tags:         c.parseConstants(n.Get("tags")), Attrs: c.parseConstants(n.Get("attrs")),
		DenyExtensions: c.parseConstants(n.Get("deny_extensions")),
	}
	if process := n.Get("process_value"); process != nil {
		it := &expr.Var{Name: "it", Type: expr.Of(expr.String)}
		scope = scope.With("it", expr.RefVar(it))
		value := expr.ToOptional(scope.ExpectType(scope.CheckExpression(process), it.Type, process.Pos))
		links.Process = expr.NewLambda(expr.WrapFieldError(value, process.Pos.String(), "process_value"), it)
	}
	return links
}

func (c *checker) checkRules() {
	scope := c.newResponseScope(&c.ruleReads)
	for _, n := range c.root.Get("rules").Elements() {
		c.spider.Rules = append(c.spider.Rules, c.checkRequest(scope, n, requestContext{section: "rules"}))
	}
}
