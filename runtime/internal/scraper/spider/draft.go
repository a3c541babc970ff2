package spider

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/value"
)

// buildDraft sets every field of p.draft that does not depend on the URL. If r is invalid, it reports
// the error and returns false.
func (p *Page) buildDraft(r *Request, kind request.Kind) bool {
	p.beginDraft(r, kind)
	return p.completeDraft(r)
}

// beginDraft resets p.draft to a child of the page's request. The caller may change its depth or call
// inheritIntoDraft, and must then call completeDraft.
func (p *Page) beginDraft(r *Request, kind request.Kind) {
	parent := p.request
	p.draft = request.Request{
		At: r.At, Page: r.Page, Kind: kind, With: r.With, Options: r.Options, DontFilter: r.DontFilter,
		Depth: parent.Depth + 1, Referer: p.publicURL, AllowPrivate: p.allowsPrivateAddresses(),
		Session: parent.Session, SessionMember: parent.SessionMember, JarName: parent.JarName, IsLogin: parent.IsLogin,
		Task: parent.Task, TaskRow: parent.TaskRow,
	}
	req := &p.draft
	req.Proxy = p.runner.Secrets.SealSetting(r.Proxy)
	switch {
	case p.section == sectionPaginate:
		p.inheritIntoDraft()
		req.PageNumber = p.pagination.nextPageNumber
		req.Kind = request.KindAnnounced
		if p.pagination.rule.isGuessed() {
			req.Kind = request.KindComputed
		}
	case p.mode == modeSeed:
		req.Depth = 0
		if !req.IsLogin {
			req.Kind = request.KindStart
		}
	}
}

// inheritIntoDraft gives p.draft the depth, carried values, headers, cookies and options of the page's
// request. The next page of a pagination and the entries of a sitemap inherit these.
func (p *Page) inheritIntoDraft() {
	req, parent := &p.draft, p.request
	req.Depth, req.Headers, req.Cookies = parent.Depth, parent.Headers, parent.Cookies
	if req.With == nil {
		req.With = parent.With
	}
	options := parent.Options
	options.Priority += p.computeDepthPenalty(parent) // completeDraft subtracts the draft's own penalty
	req.InheritFrom(options)
}

// completeDraft applies depth_priority and the rest of r to p.draft. If r is invalid, it reports the
// error and returns false.
func (p *Page) completeDraft(r *Request) bool {
	req := &p.draft
	req.Priority -= p.computeDepthPenalty(req)
	if req.Page == "" && p.section != sectionRules {
		req.Page = p.handler.Name
	}
	if r.Session != "" && r.Session != req.Session && !req.IsLogin {
		req.Session, req.SessionMember, req.JarName = r.Session, 0, ""
	}
	if err := p.applyValidatedFields(req, r); err != nil {
		p.reportInvalidRequest(r.At, err)
		return false
	}
	return true
}

// computeDepthPenalty returns the amount that depth_priority subtracts from the priority of req.
func (p *Page) computeDepthPenalty(req *request.Request) int64 {
	return req.Depth * int64(p.runner.settings.DepthPriority)
}

// allowsPrivateAddresses reports whether the page's requests may reach a loopback or private address.
func (p *Page) allowsPrivateAddresses() bool {
	if p.in.Response != nil {
		return p.in.Response.Private
	}
	return p.mode == modeSeed || p.request.AllowPrivate
}

// applyValidatedFields validates and sets the page, headers, cookies, body and method of req.
func (p *Page) applyValidatedFields(req *request.Request, r *Request) (err error) {
	handler := p.runner.FindHandler(req.Page)
	if handler == nil {
		return newUnknownPageError(req.Page)
	}
	req.Page = handler.Name
	req.Headers, err = p.mergeHeaders(req.Headers, r.Headers)
	if err != nil {
		return err
	}
	req.Cookies, err = p.mergeCookies(req.Cookies, r.Cookies)
	if err != nil {
		return err
	}
	if r.Body.kind != bodyNone {
		req.Method = "POST"
		req.Body, req.ContentType = r.Body.encode(p.runner.Secrets)
	}
	if r.Method != "" {
		req.Method = strings.ToUpper(r.Method)
		if !httpguts.ValidHeaderFieldName(req.Method) { // both are RFC 9110 tokens
			return fmt.Errorf("%s is not a valid HTTP method", value.Quote(r.Method))
		}
	}
	return nil
}

func (p *Page) mergeHeaders(sealed []request.Pair, overrides []Pair) ([]request.Pair, error) {
	isValid := func(name, text string) bool {
		return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(text)
	}
	return p.mergePairs("header", sealed, overrides, strings.EqualFold, isValid)
}

func (p *Page) mergeCookies(sealed []request.Pair, overrides []Pair) ([]request.Pair, error) {
	isValid := func(name, text string) bool {
		return httpguts.ValidHeaderFieldValue(name+text) && !strings.ContainsAny(name, "=;") &&
			!strings.Contains(text, ";")
	}
	return p.mergePairs("cookie", sealed, overrides, func(a, b string) bool { return a == b }, isValid)
}

// mergePairs returns sealed with each override in place of the pairs of the same name. It does not
// modify sealed, which other requests may share.
func (p *Page) mergePairs(
	label string, sealed []request.Pair, overrides []Pair, isSameName, isValid func(a, b string) bool,
) ([]request.Pair, error) {
	for _, pair := range overrides {
		if len(pair.Values) > 0 {
			isOverridden := func(old request.Pair) bool { return isSameName(old.Name, pair.Name) }
			sealed = slices.DeleteFunc(slices.Clone(sealed), isOverridden)
		}
		for _, text := range pair.Values {
			text = strings.TrimSpace(text)
			if !isValid(pair.Name, text) {
				return nil, fmt.Errorf("invalid %s %s with the value %s", label, value.Quote(pair.Name),
					value.Quote(text))
			}
			sealed = append(sealed, request.Pair{Name: pair.Name, Value: p.runner.Secrets.Seal(text, secret.Raw)})
		}
	}
	return sealed, nil
}
