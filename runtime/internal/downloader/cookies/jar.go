// Package cookies is an RFC 6265 cookie jar that preserves cookies byte for byte and can be serialized.
//
// net/http's jar can be neither listed nor serialized, and its parser drops or rewrites cookies that real sites
// set, such as p={"a":"b"} and cart[id]=9.
package cookies

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/spidergen/spidergen/runtime/weburl"
)

// maxCookiesPerSite is the limit for one registrable domain. The oldest cookie is evicted first.
const maxCookiesPerSite = 180

// Cookie is a stored cookie.
type Cookie struct {
	Name, Value  string
	Domain, Path string
	HostOnly     bool // not for subdomains
	Secure       bool
	HTTPOnly     bool
	Expires      time.Time // zero for a session cookie
}

// HasSameKey reports whether the cookies have the same name, domain and path, so that one replaces the other.
func (c Cookie) HasSameKey(other Cookie) bool {
	return c.Name == other.Name && c.Domain == other.Domain && c.Path == other.Path
}

func (c Cookie) isExpired(now time.Time) bool { return !c.Expires.IsZero() && !c.Expires.After(now) }

// Jar holds cookies. It is safe for concurrent use, and a nil Jar stores nothing.
type Jar struct {
	mu       sync.RWMutex
	sites    map[string][]Cookie // by registrable domain, oldest first
	revision uint64
}

// New returns an empty jar.
func New() *Jar { return new(Jar) }

// SetFromHeader stores a Set-Cookie value from a response of u. It returns an error if a browser would reject
// it.
func (j *Jar) SetFromHeader(u weburl.URL, setCookie string) error {
	c, err := parseSetCookie(setCookie, time.Now())
	if err != nil {
		return err
	}
	host := u.Hostname()
	_, addressErr := netip.ParseAddr(host)
	suffix, _ := publicsuffix.PublicSuffix(c.Domain)
	allowsSubdomains := addressErr != nil && suffix != c.Domain
	switch {
	case c.Domain == "", c.Domain == host && !allowsSubdomains:
		c.Domain, c.HostOnly = host, true
	case !allowsSubdomains || !weburl.IsInDomain(host, c.Domain) ||
		weburl.RegistrableDomain(host) != weburl.RegistrableDomain(c.Domain):
		return fmt.Errorf("%s cannot set a cookie for %s", host, c.Domain)
	}
	if c.Secure && !isSecure(u) {
		return fmt.Errorf("cookie %q is Secure, but the URL is not https", c.Name)
	}
	if !strings.HasPrefix(c.Path, "/") {
		path := u.Path()
		c.Path = path[:max(strings.LastIndexByte(path, '/'), 1)]
	}
	j.Put(c)
	return nil
}

// Put stores c, replacing any cookie with the same key. An expired c only deletes that cookie.
func (j *Jar) Put(c Cookie) {
	if j == nil {
		return
	}
	site, now := weburl.RegistrableDomain(c.Domain), time.Now()
	j.mu.Lock()
	defer j.mu.Unlock()
	siteCookies := j.sites[site]
	i := slices.IndexFunc(siteCookies, c.HasSameKey)
	switch {
	case i < 0:
		siteCookies = append(siteCookies, c)
	case siteCookies[i] == c:
		return
	default:
		siteCookies[i] = c
	}
	siteCookies = slices.DeleteFunc(siteCookies, func(c Cookie) bool { return c.isExpired(now) })
	if j.sites == nil {
		j.sites = map[string][]Cookie{}
	}
	j.sites[site] = siteCookies[max(len(siteCookies)-maxCookiesPerSite, 0):]
	j.revision++
}

// Match returns the cookies to send to u, longest path first.
func (j *Jar) Match(u weburl.URL) []Cookie {
	if j == nil {
		return nil
	}
	j.mu.RLock()
	defer j.mu.RUnlock()
	if len(j.sites) == 0 {
		return nil
	}
	host, now := u.Hostname(), time.Now()
	var matches []Cookie
	for _, c := range j.sites[weburl.RegistrableDomain(host)] {
		matchesHost := c.Domain == host || !c.HostOnly && weburl.IsInDomain(host, c.Domain)
		if matchesHost && matchesPath(u.Path(), c.Path) && !c.isExpired(now) && (!c.Secure || isSecure(u)) {
			matches = append(matches, c)
		}
	}
	slices.SortStableFunc(matches, func(a, b Cookie) int { return len(b.Path) - len(a.Path) })
	return matches
}

// Header returns the Cookie header for a request to u, or "".
func (j *Jar) Header(u weburl.URL) string {
	var header strings.Builder
	for i, c := range j.Match(u) {
		if i > 0 {
			header.WriteString("; ")
		}
		if c.Name != "" {
			header.WriteString(c.Name)
			header.WriteByte('=')
		}
		header.WriteString(c.Value)
	}
	return header.String()
}

// Get returns the value of the named cookie to send to u.
func (j *Jar) Get(u weburl.URL, name string) (string, bool) {
	for _, c := range j.Match(u) {
		if c.Name == name {
			return c.Value, true
		}
	}
	return "", false
}

// All returns every cookie that has not expired, by site and then by age.
func (j *Jar) All() []Cookie {
	if j == nil {
		return nil
	}
	j.mu.RLock()
	defer j.mu.RUnlock()
	var all []Cookie
	for _, site := range slices.Sorted(maps.Keys(j.sites)) {
		all = append(all, j.sites[site]...)
	}
	now := time.Now()
	return slices.DeleteFunc(all, func(c Cookie) bool { return c.isExpired(now) })
}

// Revision increases whenever the jar changes, so that a caller can detect unsaved changes.
func (j *Jar) Revision() uint64 {
	if j == nil {
		return 0
	}
	j.mu.RLock()
	defer j.mu.RUnlock()
	return j.revision
}

const formatVersion = 1

// encodedCookie is the stored form of Cookie. It uses bytes because JSON strings cannot hold invalid UTF-8.
type encodedCookie struct {
	Cookie
	Name, Value, Path, Expires []byte
}

// MarshalBinary serializes the jar, session cookies included: a version byte, then the cookies in JSON.
func (j *Jar) MarshalBinary() ([]byte, error) {
	var all []encodedCookie
	for _, c := range j.All() {
		expires, err := c.Expires.MarshalBinary() // JSON's dates end with the year 9999
		if err != nil {
			return nil, err
		}
		all = append(all, encodedCookie{c, []byte(c.Name), []byte(c.Value), []byte(c.Path), expires})
	}
	data, err := json.Marshal(all)
	return append([]byte{formatVersion}, data...), err
}

// UnmarshalBinary replaces the jar's cookies with the output of MarshalBinary.
func (j *Jar) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != formatVersion {
		return fmt.Errorf("the stored cookies are not in format version %d", formatVersion)
	}
	var all []encodedCookie
	if err := json.Unmarshal(data[1:], &all); err != nil {
		return fmt.Errorf("the stored cookies are corrupt: %w", err)
	}
	var saved Jar
	for _, s := range all {
		c := s.Cookie
		c.Name, c.Value, c.Path = string(s.Name), string(s.Value), string(s.Path)
		if err := c.Expires.UnmarshalBinary(s.Expires); err != nil {
			return fmt.Errorf("the stored cookies are corrupt: %w", err)
		}
		saved.Put(c)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sites = saved.sites
	j.revision++
	return nil
}

func matchesPath(path, prefix string) bool {
	rest, ok := strings.CutPrefix(path, prefix)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(prefix, "/"))
}

// isSecure is true for https and, as in browsers, for localhost.
func isSecure(u weburl.URL) bool {
	if u.Scheme() == "https" || weburl.IsInDomain(u.Hostname(), "localhost") {
		return true
	}
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback()
}
