package httpclient

import (
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// headerBuilder combines the settings with a request's own headers.
type headerBuilder struct {
	settings     *settings.Settings
	defaults     http.Header
	userAgents   []string
	requestCount atomic.Uint32
	// credentials has basic authentication and any default Authorization or Cookie header. They are sent only to
	// URLs for which isTrusted returns true.
	credentials http.Header
	// secretNames lists the other default headers that hold a secret, and have the same restriction.
	secretNames []string
	isTrusted   func(weburl.URL) bool
}

func newHeaderBuilder(s *settings.Settings, start weburl.URL, secrets []string) (*headerBuilder, error) {
	h := &headerBuilder{settings: s, userAgents: s.UserAgent, credentials: http.Header{}, defaults: http.Header{
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Language": {"en"},
	}}
	if s.CompressionEnabled {
		h.defaults.Set("Accept-Encoding", "gzip, deflate, br, zstd")
	}
	for name, value := range s.DefaultRequestHeaders {
		name = http.CanonicalHeaderKey(name)
		if slices.ContainsFunc(secrets, func(text string) bool { return text != "" && strings.Contains(value, text) }) {
			h.secretNames = append(h.secretNames, name)
		}
		switch {
		case name == "User-Agent":
			h.userAgents = []string{value}
		case value == "":
			h.defaults.Del(name)
		case name == "Authorization", name == "Cookie":
			h.credentials.Set(name, value)
		default:
			h.defaults.Set(name, value)
		}
	}
	if s.HTTPUser != "" || s.HTTPPass != "" {
		h.credentials.Set("Authorization", formatBasicAuth(s.HTTPUser, s.HTTPPass))
	}

	scope := s.HTTPAuthDomain
	if scope == "" {
		h.isTrusted = func(u weburl.URL) bool { return u.Origin() == start.Origin() }
		return h, nil
	}
	isOrigin := strings.Contains(scope, "://")
	if !isOrigin {
		scope = "http://" + strings.TrimPrefix(scope, ".")
	}
	trusted, err := weburl.Parse(scope)
	if err != nil {
		return nil, fmt.Errorf("invalid http_auth_domain %q: expected a domain or an origin", s.HTTPAuthDomain)
	}
	h.isTrusted = func(u weburl.URL) bool {
		if isOrigin {
			return u.Origin() == trusted.Origin()
		}
		return u.Host() == trusted.Host() || weburl.IsInDomain(u.Hostname(), trusted.Host())
	}
	return h, nil
}

// buildHeader returns the headers to send. Its slices are shared and must not be modified.
func (h *headerBuilder) buildHeader(req *Request) (http.Header, error) {
	if req.Method != "" && !httpguts.ValidHeaderFieldName(req.Method) {
		return nil, fmt.Errorf("%w: invalid method %q", ErrInvalidRequest, req.Method)
	}
	header := maps.Clone(h.defaults)
	header["User-Agent"] = h.selectUserAgent(req.Session)
	if len(h.credentials) > 0 && h.isTrusted(req.URL) {
		maps.Copy(header, h.credentials)
	}
	if len(h.secretNames) > 0 && !h.isTrusted(req.URL) {
		for _, name := range h.secretNames {
			delete(header, name)
		}
		if header["User-Agent"] == nil {
			header["User-Agent"] = settings.Default().UserAgent
		}
	}
	if user, password, ok := req.URL.Credentials(); ok {
		header.Set("Authorization", formatBasicAuth(user, password))
	}
	if referer := ComputeReferer(req.Referrer, req.URL); referer != "" && h.settings.RefererEnabled {
		header["Referer"] = []string{referer}
	}
	for name, values := range req.Header {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("%w: the header %q contains an invalid character", ErrInvalidRequest, name)
			}
		}
		header[http.CanonicalHeaderKey(name)] = values
	}
	cookie := strings.Join(header["Cookie"], "; ")
	if h.settings.CookiesEnabled {
		cookie = cookies.MergeHeaders(cookie, req.Jar.Header(req.URL))
	}
	delete(header, "Cookie")
	if cookie != "" {
		header["Cookie"] = []string{cookie}
	}
	return header, nil
}

// selectUserAgent rotates through the user agents. A session always gets the same one, because a site may bind
// its cookies to it.
func (h *headerBuilder) selectUserAgent(session string) []string {
	index := h.requestCount.Add(1) - 1
	if session != "" {
		index = crc32.ChecksumIEEE([]byte(session))
	}
	i := index % uint32(len(h.userAgents))
	return h.userAgents[i : i+1 : i+1]
}

func formatBasicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}
