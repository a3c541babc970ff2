package spider

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/parse/links"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/value"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// A page sends its requests to the engine early once it has maxBufferedRequests, or maxBufferedSize bytes of them.
const (
	maxBufferedRequests = 10_000
	maxBufferedSize     = 4 << 20
)

// Pair is a query parameter, header, cookie or form field. One with no values is omitted.
type Pair = weburl.Param

// Render is the options of a headless browser.
type Render = request.Render

// Request is every part of a request except its URL. Package crawl repeats this list for hook authors.
type Request struct {
	At     string
	Page   string // empty for the current page, or for the first page in start, login and rules
	Method string // empty for GET, or for POST if there is a Body

	Query, Headers, Cookies []Pair
	Body                    Body
	With                    []byte // from [Carry]

	Session    string // empty for the page's session; "new" for a private cookie jar
	DontFilter bool
	request.Options
}

// Visit requests url, which is resolved against the page. A nil or blank url is only counted.
func (p *Page) Visit(url *string, r Request) {
	r.At = cmp.Or(r.At, p.at)
	if url == nil || strings.TrimSpace(*url) == "" {
		if p.section != sectionPaginate {
			p.countEvent(EventMissingURL, r.At)
			p.runner.log.Debug("not sent: the URL is missing", "at", r.At, "url", p.publicURL)
		}
		return
	}
	ref := *url
	if rest, ok := strings.CutPrefix(ref, p.publicURL); ok && p.runner.Secrets.HasPlaceholder(p.publicURL) {
		ref = p.url.String() + rest // a URL built from the page's own URL keeps its secrets
	}
	u, err := p.resolveURL(ref)
	switch {
	case p.isHostSecret(ref, u):
		p.reportInvalidRequest(r.At, errors.New("a secret cannot be the host of a request, or its whole URL"))
		return
	case err == nil && !u.IsHTTP() && p.mode != modeSeed:
		p.countEvent(EventNonHTTPLink, r.At)
		return
	case err != nil || !u.IsHTTP():
		p.reportInvalidRequest(r.At, newNonHTTPURLError(ref))
		return
	}
	if !p.buildDraft(&r, request.KindExplicit) {
		return
	}
	p.addRequestToDigest(u, &r)
	if p.mode != modeSeed && len(r.Query) == 0 && r.Body.kind == bodyNone {
		// Prevent later entries from following the same link.
		owners := p.getLinkOwners()
		link := links.Link{Target: links.NewTarget(u), Fragment: "#" + u.Fragment()}
		owners.claimLink(p.keepRoute(link, &r).ID, owners.newOwner(&r), false)
	}
	p.emitDraft(u, &r)
}

func newNonHTTPURLError(ref string) error {
	return fmt.Errorf("%s is not an http or https URL", value.Quote(ref))
}

func (p *Page) isHostSecret(ref string, u weburl.URL) bool {
	secrets := p.runner.Secrets
	return secrets.HasToken(u.Host()) || !u.IsHTTP() && secrets.HasToken(ref)
}

// reportInvalidRequest reports a field error, or aborts a queued seed or a login.
func (p *Page) reportInvalidRequest(at string, err error) {
	if p.in.Seed != nil || p.request.IsLogin {
		p.at = at
		p.abort(err)
	}
	p.reportFieldError(at, "the request is not sent", err)
}

// emitDraft emits p.draft for the URL u. It allocates a request only if the engine admits it.
func (p *Page) emitDraft(u weburl.URL, r *Request) {
	if len(r.Query) > 0 {
		u = u.MergeQuery(r.Query...)
	}
	req := &p.draft
	if req.Render == nil {
		u = u.WithoutFragment()
	} else {
		req.Render = p.resolveRender(r.Render, u)
	}
	req.URL = p.sealURL(p.runner.Secrets.TokenizeURL(u.String()))
	req.FilterURL = ""
	if shortened := p.runner.RemoveIgnoredParams(req.URL); len(shortened) < len(req.URL) {
		req.FilterURL = shortened
	}
	req.Origin = p.selectTrustedOrigin(u)
	if r.Session == "new" && !req.IsLogin {
		req.Session, req.JarName = "", "" // both are part of the fingerprint that names the jar
		req.JarName = p.newPrivateJarName(req)
	}
	if p.section == sectionPaginate && !p.pagination.rule.HasTotal {
		p.pagination.deferred = append(p.pagination.deferred, deferredRequest{new(*req), p.pagination.rule, r.DontFilter})
	} else if p.in.Callbacks.AdmitRequest(req) {
		p.appendRequest(new(*req))
	}
}

func (p *Page) appendRequest(req *request.Request) {
	p.result.Requests = append(p.result.Requests, req)
	p.result.requestSize += req.EstimateSize()
	isFull := p.result.requestSize >= maxBufferedSize
	switch count := len(p.result.Requests); {
	case p.mode == modeSeed && p.in.Seed == nil && p.in.Task == "" && (count >= batchSize || isFull):
		p.flushResult()
	case p.mode != modeSeed && (count >= maxBufferedRequests || isFull):
		// If the page fails and runs again, the duplicate filter drops the repeated requests.
		p.sendPartialResult(&Result{Requests: p.result.Requests})
		p.result.Requests, p.result.requestSize = nil, 0
	}
}

// selectTrustedOrigin returns the origin that may receive the credentials of a request for u: that of
// u if the spec names it, and otherwise the trusted origin of the page's request.
func (p *Page) selectTrustedOrigin(u weburl.URL) string {
	origin, parent := u.Origin(), p.request
	switch {
	case origin == parent.Origin || p.mode == modeSeed || p.runner.trustedOrigins[origin]:
		return origin
	case parent.Depth == 0 && origin == p.url.Origin() && parent.Origin == parseOrigin(parent.URL):
		// A start URL was redirected. Trust a redirect within the site, such as to https or www.
		start := p.parseRequestURL()
		isSameSite := weburl.RegistrableDomain(u.Hostname()) == weburl.RegistrableDomain(start.Hostname())
		if isSameSite && (u.Scheme() == "https" || start.Scheme() == "http") {
			return origin
		}
	}
	return parent.Origin
}

// newPrivateJarName names the cookie jar of a `session: new` request. The name is part of the
// fingerprint, so it is the same for a link that is found twice, and different for each seed.
func (p *Page) newPrivateJarName(req *request.Request) string {
	if req.DontFilter {
		return rand.Text()
	}
	identity := fmt.Appendf(nil, "%x %s %s", req.Fingerprint(), req.With, req.Task)
	if p.mode == modeSeed {
		p.privateJarCount++
		identity = fmt.Appendf(identity, " %s %d", req.At, p.privateJarCount)
	}
	return fmt.Sprintf("%x", request.Hash(identity))
}
