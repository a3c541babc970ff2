// Package scope decides to which hosts a crawl may follow links and redirects.
package scope

import (
	"iter"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/idna"

	"github.com/spidergen/spidergen/runtime/weburl"
)

// missLifetime is how long a negative result of IsStored is cached.
const missLifetime = 2 * time.Second

// Scope is a set of domains, each with its subdomains. It is safe for concurrent use.
// Its methods take host names as a parsed URL has them: lower case, ASCII, no port.
type Scope struct {
	// IsStored, if set, reports whether an earlier run or another worker added the domain.
	IsStored func(domain string) bool

	isExplicit bool // allowed_domains is set, so the scope never grows

	mu          sync.RWMutex
	domains     map[string]bool // false for a domain of AddPendingHost
	misses      map[string]bool // the hosts for which IsStored was false since missesSince
	missesSince time.Time
}

// New returns the scope of allowedDomains. If that is nil, the scope starts empty and grows by AddHost.
func New(allowedDomains []string) *Scope {
	s := &Scope{isExplicit: allowedDomains != nil, domains: map[string]bool{}}
	for _, domain := range allowedDomains {
		s.domains[normalizeDomain(domain)] = true
	}
	return s
}

// Allows reports whether host is in the scope.
func (s *Scope) Allows(host string) bool {
	host = trimHost(host)
	isAllowed, isCachedMiss := s.lookUp(host)
	if isAllowed || isCachedMiss || s.isExplicit || s.IsStored == nil {
		return isAllowed
	}
	for domain := range parentDomains(host) {
		if s.IsStored(domain) {
			s.addStoredDomain(domain)
			return true
		}
	}
	s.cacheMiss(host)
	return false
}

// AddHost adds host, without "www.", unless the scope is explicit. It returns the domain, and
// whether that is new.
func (s *Scope) AddHost(host string) (domain string, isNew bool) {
	domain = s.deriveDomain(host)
	if domain == "" {
		return "", false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for parent := range parentDomains(domain) {
		if s.domains[parent] {
			return domain, false
		}
	}
	s.domains[domain] = true
	return domain, true
}

// AddPendingHost allows a host that AddHost will get later, and will then still report as new.
func (s *Scope) AddPendingHost(host string) {
	domain := s.deriveDomain(host)
	if domain == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.domains[domain] {
		s.domains[domain] = false
	}
}

func (s *Scope) lookUp(host string) (isAllowed, isCachedMiss bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for domain := range parentDomains(host) {
		if _, found := s.domains[domain]; found {
			return true, false
		}
	}
	return s.domains["*"], s.misses[host] && time.Since(s.missesSince) <= missLifetime
}

func (s *Scope) addStoredDomain(domain string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.domains[domain] = true
}

func (s *Scope) cacheMiss(host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.missesSince) > missLifetime {
		s.misses, s.missesSince = map[string]bool{}, time.Now()
	}
	s.misses[host] = true
}

// deriveDomain returns the domain that a start request for host adds to the scope, or "".
func (s *Scope) deriveDomain(host string) string {
	domain := trimHost(host)
	if s.isExplicit || domain == "*" {
		return ""
	}
	// www.co.uk must not add all of co.uk.
	if parent, ok := strings.CutPrefix(domain, "www."); ok && weburl.RegistrableDomain(domain) != domain {
		return parent
	}
	return domain
}

// normalizeDomain accepts an entry of allowed_domains with a scheme, port, path, capitals or leading "*.".
func normalizeDomain(entry string) string {
	domain := strings.ToLower(strings.TrimSpace(entry))
	if _, rest, ok := strings.Cut(domain, "://"); ok {
		domain = rest
	}
	domain, _, _ = strings.Cut(domain, "/")
	if _, err := netip.ParseAddr(domain); err != nil {
		domain = StripPort(domain)
	}
	domain = trimHost(strings.TrimLeft(strings.TrimPrefix(domain, "*."), "."))
	if ascii, err := idna.Lookup.ToASCII(domain); err == nil {
		return ascii
	}
	return domain
}

// StripPort returns host without its port, and without the brackets of an IPv6 address.
func StripPort(host string) string {
	if index := strings.LastIndexByte(host, ':'); index > strings.LastIndexByte(host, ']') {
		host = host[:index]
	}
	return strings.Trim(host, "[]")
}

func trimHost(host string) string { return strings.Trim(host, "[].") }

// parentDomains yields host and each domain that contains it.
func parentDomains(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name, hasParent := host, true; hasParent && yield(name); {
			_, name, hasParent = strings.Cut(name, ".")
		}
	}
}
