package spider

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// AddToPageDigest adds the text of a match to the digest that detects a repeat of an earlier page.
func (p *Page) AddToPageDigest(text string) {
	p.pagination.digestCoversItems = true
	p.addToDigest(text)
}

func (p *Page) addToDigest(text string) {
	switch p.section {
	case sectionBody:
		p.pagination.digest += xxh3.HashString(text)
	case sectionRules:
		p.pagination.rulesDigest += xxh3.HashString(text)
	}
}

func (p *Page) addLinkToDigest(u weburl.URL, isFollowed bool) {
	p.addToDigest(u.String())
	if isFollowed && p.section != sectionPaginate {
		p.pagination.hasLinks = true
	}
}

// addRequestToDigest adds an explicit URL only after a selector has matched. Before that, the URL is
// probably the same on every page.
func (p *Page) addRequestToDigest(u weburl.URL, r *Request) {
	if p.pagination.selectorMatched {
		p.addLinkToDigest(u.MergeQuery(r.Query...), true)
	}
}

// pageComparison relates a page to the earlier pages of its pagination.
type pageComparison struct {
	paginationID        uint64 // zero if the pagination does not compare its pages
	digest              uint64
	isEmpty, isRepeated bool
}

// comparePage returns the comparison, which it makes once. It must be called after the handler and the rules.
func (p *Page) comparePage() *pageComparison {
	state := &p.pagination
	if state.comparison != nil {
		return state.comparison
	}
	c := &pageComparison{paginationID: p.request.PaginationID, digest: cmp.Or(state.digest, state.rulesDigest)}
	state.comparison = c
	c.isEmpty = state.selectorEvaluated && !state.selectorMatched || p.getRawBody().Size() == 0
	comparesPages := func(d deferredRequest) bool { return d.rule.Computed || d.allowsRepeat }
	if c.paginationID == 0 && slices.ContainsFunc(state.deferred, comparesPages) {
		c.paginationID = rand.Uint64() | 1
	}
	if c.paginationID == 0 || c.isEmpty {
		return c
	}
	if c.digest == 0 {
		c.digest, state.digestCoversItems = p.computeBodyDigest(), true
	}
	c.isRepeated = c.digest == p.request.PreviousPageDigest || !p.claimKeys([]frontier.Key{c.newKey(c.digest)})[0]
	return c
}

// newKey returns the key under which the pagination remembers the digest of a page or the fingerprint of a request.
func (c *pageComparison) newKey[T uint64 | request.Fingerprint](value T) frontier.Key {
	hash := request.Hash(fmt.Appendf(nil, "\x00pagination %x %x", c.paginationID, value))
	return frontier.Key{Kind: frontier.DedupeKey, Hash: hash}
}

func (p *Page) computeBodyDigest() uint64 {
	hash := xxh3.New()
	_, _ = io.Copy(hash, p.getRawBody().Open()) // after a read error, the digest covers a prefix
	return hash.Sum64()
}

// dropRepeatedItems drops the pending items if an earlier page of the pagination had the same ones.
func (p *Page) dropRepeatedItems() {
	isNextPage := p.request.PaginationID != 0 || p.request.PreviousPageDigest != 0
	if !isNextPage || p.mode != modeResponse || p.Member() != "" {
		return
	}
	if rendering := p.in.Response.Rendering; rendering != nil && len(rendering.Captured) > 0 {
		return // the digest lacks the captured responses until they have run
	}
	if p.comparePage().isRepeated && p.pagination.digestCoversItems {
		for range p.pendingItems {
			p.countEvent(EventItemRepeated, p.handler.At)
		}
		p.pendingItems, p.hasItems, p.hasEmptyItems = nil, false, false
	}
}
