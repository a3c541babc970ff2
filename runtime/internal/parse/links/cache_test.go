package links

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/weburl"
)

// The cached result must equal the uncached one, regardless of which base URL filled the cache.
func FuzzCacheMatchesUncachedResolve(f *testing.F) {
	for _, href := range []string{"", "a", "../a", "/a", "//h/a", "?q=é", "#f", " ?q", "\t", "a #f", "a ", "http:?q",
		"http:a", "https://h/é?é", "http://", `\a`, "mailto:x", "http://[", "."} {
		f.Add(href)
	}
	cache := NewCache()
	f.Fuzz(func(t *testing.T, href string) {
		for _, page := range []string{"http://a.test/d/1?x", "http://a.test/d/2", "http://a.test/e/1",
			"https://a.test/d/1", "http://u:p@a.test/d/1"} {
			for _, charset := range []string{"utf-8", "windows-1252"} {
				u := weburl.MustParse(page)
				expected, _ := u.ResolveWithCharset(href, charset)
				got := cache.Resolve(new(NewBase(u, charset)), href).URL
				if got.IsHTTP() != expected.IsHTTP() || expected.IsHTTP() && got != expected.WithoutFragment() {
					t.Errorf("%q on %s in %s: got %s, expected %s", href, page, charset, got, expected)
				}
			}
		}
	})
}
