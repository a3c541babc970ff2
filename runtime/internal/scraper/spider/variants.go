package spider

import (
	"encoding/binary"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/state"
)

// Several pages may list one key with different values. The first is written, and the others are variants, which must
// not count as changes when a later crawl reads their pages first. So the index has an entry with the digest of each
// page's variant, and one whose digest is a flag for all variants of the key.
//
// A variant that is skipped clears the flag with OpRefresh, and any other value sets it again with OpPut, which
// overrides that in any order. If only variants are left, the next crawl therefore reports one as a change.

const variantsValid = 1

// newVariantKey returns the key of a page's variant of an item or, if source is zero, that of the flag.
func newVariantKey(itemKey state.Key, source uint32) state.Key {
	var buffer [len(itemKey) + 4]byte
	binary.LittleEndian.PutUint32(buffer[copy(buffer[:], itemKey[:]):], source)
	return state.NewItemKey(request.Hash(buffer[:]))
}

func (p *Page) hasValidVariants(itemKey state.Key) bool {
	flag, _ := p.runner.Items.Index.Lookup(newVariantKey(itemKey, 0))
	return flag.Digest == variantsValid
}

// isKnownVariant reports whether this page gave the values of entry while another gave the stored ones.
func (p *Page) isKnownVariant(entry state.Entry) bool {
	variant, isSeen := p.runner.Items.Index.Lookup(newVariantKey(entry.Key, state.IdentifySource(p.request)))
	return isSeen != nil && variant.Digest == entry.Digest
}

func (p *Page) storeVariant(entry state.Entry) {
	key := newVariantKey(entry.Key, state.IdentifySource(p.request))
	p.appendRecord(state.Record{Operation: state.OpPut, Key: key, Digest: entry.Digest})
	p.validateVariants(entry.Key)
}

// forgetVariant clears this page's variant, unless storeVariant replaces it.
func (p *Page) forgetVariant(itemKey state.Key) {
	key := newVariantKey(itemKey, state.IdentifySource(p.request))
	p.appendRecord(state.Record{Operation: state.OpRefresh, Key: key})
}

func (p *Page) validateVariants(itemKey state.Key) {
	p.appendRecord(state.Record{Operation: state.OpPut, Key: newVariantKey(itemKey, 0), Digest: variantsValid})
}

func (p *Page) invalidateVariants(itemKey state.Key) {
	p.appendRecord(state.Record{Operation: state.OpRefresh, Key: newVariantKey(itemKey, 0)})
}

// skipVariant updates the flag of a stored item, and reports whether entry is a variant instead of a change.
func (p *Page) skipVariant(entry state.Entry, equalsStored bool) bool {
	switch {
	case !p.hasValidVariants(entry.Key):
		return false
	case equalsStored:
		p.validateVariants(entry.Key)
		return false
	}
	if !p.isKnownVariant(entry) { // the crawl has a value for the key, so a variant that it skips hides nothing
		p.validateVariants(entry.Key)
		p.forgetVariant(entry.Key)
		return false
	}
	p.invalidateVariants(entry.Key)
	return true
}
