package request

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/spidergen/spidergen/runtime/internal/wire"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Fingerprint is a 128-bit identity. Frontiers store it, so its algorithm is part of their formats.
type Fingerprint [16]byte

// Hash returns the fingerprint of any data, such as an item's key.
func Hash(data []byte) Fingerprint { return xxh3.Hash128(data).Bytes() }

// Fingerprint is equal for duplicate requests: those with the same page, session, cookie jar, method,
// canonical URL, explicit headers and cookies, body and task. Each task must get its own items.
func (r *Request) Fingerprint() Fingerprint { return r.FingerprintAt(cmp.Or(r.FilterURL, r.URL)) }

// FingerprintAt returns the fingerprint that r would have with another URL, such as the final
// URL of a redirect.
func (r *Request) FingerprintAt(url string) Fingerprint {
	b := make([]byte, 0, 512)
	for _, part := range [...]string{r.Page, r.Session, r.JarName, cmp.Or(r.Method, "GET"), weburl.Canonicalize(url)} {
		b = wire.AppendString(b, part)
	}
	if r.Task != "" {
		b = wire.AppendString(append(b, 0xff, 0xff), r.Task)
	}
	if r.Render != nil {
		b = r.Render.appendIdentity(b, url)
	}
	b = appendPairs(b, sortPairs(r.Headers, strings.ToLower))
	b = appendPairs(b, sortPairs(r.Cookies, func(name string) string { return name }))
	return Hash(append(b, r.Body...))
}

// sortPairs returns a copy of pairs, sorted by normalized name. The values of one name keep their
// order, which may be significant to a server.
func sortPairs(pairs []Pair, normalizeName func(string) string) []Pair {
	if len(pairs) == 0 {
		return nil
	}
	sorted := make([]Pair, len(pairs))
	for i, p := range pairs {
		sorted[i] = Pair{normalizeName(p.Name), p.Value}
	}
	slices.SortStableFunc(sorted, func(a, b Pair) int { return strings.Compare(a.Name, b.Name) })
	return sorted
}
