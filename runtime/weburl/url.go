// Package weburl parses, resolves and builds URLs as a browser does (the WHATWG URL Standard).
//
// Unlike net/url, it never rewrites what a browser sends unchanged: a percent sign that starts no escape, a query
// without "=", or the order of query parameters.
package weburl

import (
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// URL is an absolute URL in serialized form. It is immutable and comparable; the zero value means no URL. For schemes
// other than http and https, only String, Scheme and Resolve are meaningful.
type URL struct {
	href string
	// Offsets into href. An absent query or fragment starts where the next part does.
	host, path, query, fragment int
}

// String returns the whole URL, with its credentials and fragment.
func (u URL) String() string { return u.href }

// IsZero reports whether u is the zero value.
func (u URL) IsZero() bool { return u.href == "" }

// IsHTTP reports whether the scheme is http or https.
func (u URL) IsHTTP() bool { return u.host > 0 }

// Scheme returns the scheme, in lower case and without its colon.
func (u URL) Scheme() string {
	scheme, _, _ := strings.Cut(u.href, ":")
	return scheme
}

// Host returns the host with its port, if that is not the scheme's default.
func (u URL) Host() string { return u.href[u.host:u.path] }

// Hostname returns the host without port or IPv6 brackets.
func (u URL) Hostname() string {
	host := u.Host()
	if address, ok := strings.CutPrefix(host, "["); ok {
		host, _, _ = strings.Cut(address, "]")
		return host
	}
	host, _, _ = strings.Cut(host, ":")
	return host
}

// Origin returns "scheme://host[:port]".
func (u URL) Origin() string {
	if u.userinfo() == "" {
		return u.href[:u.path]
	}
	return u.Scheme() + "://" + u.Host()
}

// Path returns the path as it is sent, with its escapes.
func (u URL) Path() string { return u.href[u.path:u.query] }

// Query returns the query as it is sent, without its "?".
func (u URL) Query() string { return strings.TrimPrefix(u.href[u.query:u.fragment], "?") }

// RequestTarget returns the path and query, as in an HTTP request line.
func (u URL) RequestTarget() string { return u.href[u.path:u.fragment] }

// Fragment returns the fragment without its "#".
func (u URL) Fragment() string { return strings.TrimPrefix(u.href[u.fragment:], "#") }

// WithoutFragment returns u without its fragment.
func (u URL) WithoutFragment() URL {
	u.href = u.href[:u.fragment]
	return u
}

// Credentials returns the unescaped user name and password of u.
func (u URL) Credentials() (user, password string, ok bool) {
	userinfo := u.userinfo()
	user, password, _ = strings.Cut(strings.TrimSuffix(userinfo, "@"), ":")
	return Unescape(user), Unescape(password), userinfo != ""
}

// WithoutCredentials returns u without its user name and password.
func (u URL) WithoutCredentials() URL {
	if u.userinfo() == "" {
		return u
	}
	return newHTTPURL(u.Origin() + u.href[u.path:])
}

// WithCredentialsOf returns u with the user name and password of other, unless it has its own.
func (u URL) WithCredentialsOf(other URL) URL {
	if other.userinfo() == "" || u.userinfo() != "" {
		return u
	}
	return newHTTPURL(u.href[:u.host] + other.userinfo() + u.href[u.host:])
}

func (u URL) userinfo() string {
	if !u.IsHTTP() {
		return ""
	}
	return u.href[len(u.Scheme())+len("://") : u.host]
}

// ToNetURL returns u for net/http, without credentials and fragment, such that RequestTarget is sent unchanged. If
// absolute is set, the request target includes the origin, as an HTTP proxy requires.
func (u URL) ToNetURL(absolute bool) *url.URL {
	netURL := &url.URL{Scheme: u.Scheme(), Host: u.Host(), RawQuery: u.Query(), ForceQuery: u.fragment > u.query}
	// Opaque is the only field that net/url never escapes again.
	path := u.Path()
	switch {
	case absolute:
	case !strings.HasPrefix(path, "//"):
		netURL.Opaque = path
		return netURL
	default: // In Opaque, this path would be parsed as a host.
		netURL.Path, netURL.RawPath = Unescape(path), path
		if netURL.EscapedPath() == path {
			return netURL
		}
	}
	netURL.Opaque = "//" + netURL.Host + path
	return netURL
}

// RegistrableDomain returns the public suffix of hostname plus one label: "example.co.uk" for "shop.example.co.uk". An
// IP address or a public suffix is returned unchanged.
func RegistrableDomain(hostname string) string {
	if _, err := netip.ParseAddr(hostname); err == nil {
		return hostname
	}
	domain, err := publicsuffix.EffectiveTLDPlusOne(strings.TrimSuffix(hostname, "."))
	if err != nil {
		return hostname
	}
	return domain
}

// IsInDomain reports whether hostname is domain or one of its subdomains.
func IsInDomain(hostname, domain string) bool {
	sub, ok := strings.CutSuffix(hostname, domain)
	return ok && (sub == "" || sub[len(sub)-1] == '.')
}

// newHTTPURL computes the component offsets of a serialized http(s) URL.
func newHTTPURL(href string) URL {
	u := URL{href: href, host: strings.IndexByte(href, ':') + len("://")}
	u.path = u.host + strings.IndexByte(href[u.host:], '/')
	u.host += strings.IndexByte(href[u.host:u.path], '@') + 1
	u.fragment = indexOrEnd(href, '#')
	u.query = indexOrEnd(href[:u.fragment], '?')
	return u
}

func indexOrEnd(s string, c byte) int {
	if i := strings.IndexByte(s, c); i >= 0 {
		return i
	}
	return len(s)
}
