package spider

import (
	"slices"
	"sync"
)

const (
	// maxOwnedLinks limits the memory used for a streamed document with millions of links.
	maxOwnedLinks = 1 << 20
	// maxPooledLinks is the size above which clearing a linkOwners costs more than allocating one.
	maxPooledLinks = 4096
)

// linkOwners records which entry of follow or rules owns each link of a page: the first to claim it.
type linkOwners struct {
	byLinkID  map[uint64]linkOwner
	entries   []entryID
	callCount int32
}

// linkOwner is one call of an entry of follow or rules.
type linkOwner struct{ entryIndex, callNumber int32 }

type entryID struct{ at, page string }

var linkOwnersPool = sync.Pool{New: func() any { return &linkOwners{byLinkID: map[uint64]linkOwner{}} }}

func (p *Page) getLinkOwners() *linkOwners {
	if p.linkOwners == nil {
		p.linkOwners = linkOwnersPool.Get().(*linkOwners)
	}
	return p.linkOwners
}

func (p *Page) releaseLinkOwners() {
	if o := p.linkOwners; o != nil && len(o.byLinkID) <= maxPooledLinks {
		clear(o.byLinkID)
		*o = linkOwners{byLinkID: o.byLinkID, entries: o.entries[:0]}
		linkOwnersPool.Put(o)
	}
	p.linkOwners = nil
}

// newOwner returns the owner for a new call of the entry that r belongs to.
func (o *linkOwners) newOwner(r *Request) linkOwner {
	id := entryID{r.At, r.Page}
	index := slices.Index(o.entries, id)
	if index < 0 {
		index = len(o.entries)
		o.entries = append(o.entries, id)
	}
	o.callCount++
	return linkOwner{int32(index), o.callCount}
}

// claimLink reports whether owner may follow a link. An entry that is called several times, under
// each or for, may follow it once in each call. With force, it may follow another entry's link.
func (o *linkOwners) claimLink(linkID uint64, owner linkOwner, force bool) bool {
	previous, isOwned := o.byLinkID[linkID]
	if isOwned && (previous == owner || previous.entryIndex != owner.entryIndex && !force) {
		return false
	}
	if isOwned || len(o.byLinkID) < maxOwnedLinks {
		o.byLinkID[linkID] = owner
	}
	return true
}
