// Package links resolves and filters the links of pages. Most links of a site are repeats, so both results are cached
// in fixed-size tables, and a cache hit does not allocate.
package links

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/spidergen/spidergen/runtime/weburl"
)

const (
	targetSlots = 1 << 17
	resultSlots = 1 << 19
	// maxCachedURLLength limits the memory that one slot retains.
	maxCachedURLLength = 256
)

var seed = maphash.MakeSeed()

// Cache is a direct-mapped cache of recent links: a new entry evicts the one in its slot. It is safe for concurrent
// use.
type Cache struct {
	targets []atomic.Pointer[Target]
	results []atomic.Uint64
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{make([]atomic.Pointer[Target], targetSlots), make([]atomic.Uint64, resultSlots)}
}

// Target is the destination of a link.
type Target struct {
	URL weburl.URL // without fragment; zero if the link is invalid
	ID  uint64     // equal for equal URLs, within this process

	key uint64
}

// NewTarget returns the target for u, without its fragment.
func NewTarget(u weburl.URL) *Target { return NewRouteTarget(u.WithoutFragment()) }

// NewRouteTarget returns the target for u with its fragment, for a rendered request.
func NewRouteTarget(u weburl.URL) *Target {
	return &Target{URL: u, ID: maphash.String(seed, u.String())}
}

// Link is a resolved link.
type Link struct {
	*Target
	Fragment string // as in the source, with its "#"
}

// String returns the link's URL and fragment.
func (l Link) String() string { return l.URL.String() + l.Fragment }

// Base is the base URL and charset against which a page's links are resolved.
type Base struct {
	url     weburl.URL
	charset string
	// Hashes of the charset and of the URL prefix on which each kind of reference depends.
	charsetHash, rootHash, directoryHash, urlHash uint64
}

// NewBase returns the base of a page in the given charset.
func NewBase(u weburl.URL, charset string) Base {
	href := u.WithoutFragment().String()
	root, directory := href, href
	if u.IsHTTP() {
		root = strings.TrimSuffix(href, u.RequestTarget())
		directory = href[:len(root)+strings.LastIndexByte(u.Path(), '/')+1]
	}
	hash := maphash.String(seed, charset)
	return Base{u, charset, hash, combineHash(hash, root), combineHash(hash, directory), combineHash(hash, href)}
}

// combineHash returns the hash of hash and text.
func combineHash(hash uint64, text string) uint64 {
	return maphash.Comparable(seed, [2]uint64{hash, maphash.String(seed, text)})
}

// getHashFor returns the hash of the part of b that affects the resolution of ref.
func (b *Base) getHashFor(ref string) uint64 {
	switch {
	case strings.HasPrefix(ref, "https://") || strings.HasPrefix(ref, "http://"):
		return b.charsetHash
	case ref == "" || ref[0] == '?' || ref[0] <= ' ' || strings.IndexByte(ref, ':') >= 0: // "http:?q" is relative
		return b.urlHash
	case ref[0] == '/':
		return b.rootHash
	}
	return b.directoryHash
}

// Resolve resolves href without a cache.
func (b *Base) Resolve(href string) Link {
	ref, fragment := cutFragment(href)
	return Link{b.resolveTarget(ref), fragment}
}

// resolveTarget appends an empty fragment if needed, so that trailing white space of ref stays in the URL.
func (b *Base) resolveTarget(ref string) *Target {
	if ref != "" && ref[len(ref)-1] <= ' ' {
		ref += "#"
	}
	u, err := b.url.ResolveWithCharset(ref, b.charset)
	if err != nil {
		return &Target{}
	}
	return NewTarget(u)
}

func cutFragment(href string) (ref, fragment string) {
	for href != "" && href[len(href)-1] <= ' ' {
		href = href[:len(href)-1]
	}
	if i := strings.IndexByte(href, '#'); i >= 0 {
		return href[:i], href[i:]
	}
	return href, ""
}

// Resolve resolves href against base.
func (c *Cache) Resolve(base *Base, href string) Link {
	ref, fragment := cutFragment(href)
	key := combineHash(base.getHashFor(ref), ref)
	slot := &c.targets[key%targetSlots]
	target := slot.Load()
	if target == nil || target.key != key {
		target = base.resolveTarget(ref)
		target.key = key
		if len(target.URL.String()) <= maxCachedURLLength {
			slot.Store(target)
		}
	}
	return Link{target, fragment}
}

// Match is [Filter.Match] with a cache. id must be the result of [Filter.ID].
func (c *Cache) Match(f *Filter, id uint64, link Link) (MatchResult, error) {
	const resultMask = 0b111 // A slot stores the result in the low bits of the key.
	key := combineHash(id^link.ID, link.Fragment)
	slot := &c.results[key>>3%resultSlots]
	if cached := slot.Load(); cached&^resultMask == key&^resultMask {
		return MatchResult(cached & resultMask), nil
	}
	result, err := f.Match(link)
	if err == nil {
		slot.Store(key&^resultMask | uint64(result))
	}
	return result, err
}
