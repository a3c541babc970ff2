package spider

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/regex"
)

// These methods shadow those of fn.Env. An expression under each may search the whole body for every row, so they
// search it once for each pattern.

type bodySearch struct {
	pattern *regex.Regex
	method  string
}

// searchOnce returns search(text, pattern), which it caches if text is the body and there is no error.
func (p *Page) searchOnce[T any](method, text string, pattern *regex.Regex, search func(string) (T, error)) T {
	d, id := p.doc, bodySearch{pattern, method}
	isBody := d.text != nil && text == *d.text // equal pointers make this comparison immediate
	if isBody {
		if cached, ok := d.searchResults[id].(T); ok {
			return cached
		}
	}
	result, err := search(text)
	p.Fail(err)
	if isBody && err == nil && len(d.searchResults) < maxCachedSearches {
		if d.searchResults == nil {
			d.searchResults = map[bodySearch]any{}
		}
		d.searchResults[id] = result
	}
	return result
}

// maxCachedSearches bounds the cache, since a pattern that is built at run time is a new one for every row.
const maxCachedSearches = 100

// Re returns the first group of the first match, or the whole match.
func (p *Page) Re(text string, pattern *regex.Regex) *string {
	found := p.searchOnce("Re", text, pattern, pattern.Find)
	if found == nil || p.doc.searchResults == nil {
		return found
	}
	return new(*found) // a hook may write through the pointer of one item
}

// ReAll is Re for every match.
func (p *Page) ReAll(text string, pattern *regex.Regex) []string {
	found := p.searchOnce("ReAll", text, pattern, pattern.FindAll)
	if p.doc.searchResults == nil {
		return found
	}
	return slices.Clone(found)
}

// Matches reports whether the pattern is found anywhere in text.
func (p *Page) Matches(text string, pattern *regex.Regex) bool {
	return p.searchOnce("Matches", text, pattern, pattern.Match)
}
