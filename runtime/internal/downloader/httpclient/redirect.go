package httpclient

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// isRedirect reports whether the response has a redirect status and a Location.
func (r *Response) isRedirect() bool {
	switch r.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return r.Header.Get("Location") != ""
	}
	return false
}

// NewRedirectRequest returns the request that follows resp according to the Fetch standard, or nil if resp is
// not a redirect.
func NewRedirectRequest(req *Request, resp *Response) (*Request, error) {
	if !resp.isRedirect() {
		return nil, nil
	}
	location := resp.Header.Get("Location")
	if fragment := req.URL.Fragment(); fragment != "" && !strings.Contains(location, "#") {
		location += "#" + fragment
	}
	target, err := req.URL.Resolve(location)
	if err != nil {
		return nil, fmt.Errorf("%w: a redirect to %q: %w", ErrInvalidRequest, location, err)
	}
	if !target.IsHTTP() {
		return nil, fmt.Errorf("a redirect to a %s: URL: %w", target.Scheme(), ErrUnsupportedScheme)
	}
	next := newFollowUpRequest(req, resp, target)
	if resp.Status == http.StatusSeeOther && req.Method != http.MethodHead ||
		resp.Status < http.StatusSeeOther && req.Method == http.MethodPost {
		next.convertToGet()
	}
	return next, nil
}

// NewRefreshRequest returns the request that follows a meta refresh of resp to target.
func NewRefreshRequest(req *Request, resp *Response, target weburl.URL) *Request {
	next := newFollowUpRequest(req, resp, target)
	next.convertToGet()
	next.Referrer = req.URL
	return next
}

func newFollowUpRequest(req *Request, resp *Response, target weburl.URL) *Request {
	next := *req
	next.URL, next.Header, next.AllowPrivate = target, req.Header.Clone(), resp.Private
	if req.URL.Origin() != target.Origin() {
		for _, name := range append([]string{"Authorization", "Cookie", "Host"}, req.SameOriginHeaders...) {
			next.Header.Del(name)
		}
		next.Referrer, _ = weburl.Parse(ComputeReferer(req.Referrer, target)) // later redirects must not restore the path
		return &next
	}
	next.URL = target.WithCredentialsOf(req.URL)
	// A cookie that this response sets replaces the request's explicit cookie of that name.
	for _, line := range resp.Header["Set-Cookie"] {
		if explicit := next.Header.Get("Cookie"); explicit != "" && req.Jar != nil {
			pair, _, _ := strings.Cut(line, ";")
			next.Header.Set("Cookie", cookies.SubtractHeader(explicit, pair))
		}
	}
	return &next
}

func (r *Request) convertToGet() {
	r.Method, r.Body = http.MethodGet, nil
	for _, name := range []string{
		"Content-Type", "Content-Length", "Content-Encoding", "Content-Language", "Content-Location",
	} {
		r.Header.Del(name)
	}
}

// ComputeReferer returns the header for a request from one URL to another by the policy
// strict-origin-when-cross-origin, or "" for none.
func ComputeReferer(from, to weburl.URL) string {
	const maxLength = 4096
	switch {
	case !from.IsHTTP(), from.Scheme() == "https" && to.Scheme() != "https":
		return ""
	case from.Origin() != to.Origin(), len(from.String()) > maxLength:
		return from.Origin() + "/"
	}
	return from.WithoutCredentials().WithoutFragment().String()
}
