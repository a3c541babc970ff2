package links

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/regex"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func TestFilterMatch(t *testing.T) {
	base := NewBase(weburl.MustParse("http://shop.test/"), "")
	patterns := []*regex.Regex{regex.Must(`/p/\d|#top`)}
	cache := NewCache() // shared, so that a result must not leak from one filter or fragment to another
	for _, test := range []struct {
		filter   Filter
		href     string
		expected MatchResult
	}{
		{Filter{}, "/a.PDF", Allowed},
		{Filter{DenyMedia: true}, "/a.PDF", Media},
		{Filter{DenyExtensions: []string{".pdf"}}, "/a.PDF", Denied},
		{Filter{}, "mailto:a@shop.test", NotHTTP},
		{Filter{}, "http://[", Invalid},
		{Filter{Allow: patterns}, "/p/1", Allowed},
		{Filter{Deny: patterns}, "/p/1", Denied},
		{Filter{Allow: patterns}, "/a", Denied},
		{Filter{Allow: patterns}, "/a#top", Allowed},
		{Filter{AllowDomains: []string{"*.Bücher.test"}}, "//www.bücher.test", Allowed},
		{Filter{AllowDomains: []string{"shop.test"}}, "//workshop.test", Denied},
		{Filter{DenyDomains: []string{"shop.test:81"}}, "//shop.test:81", Denied},
	} {
		for range 2 { // a cache miss, then a hit
			got, err := cache.Match(&test.filter, test.filter.ID(), cache.Resolve(&base, test.href))
			if err != nil || got != test.expected {
				t.Errorf("%s with %+v: got %d, %v; expected %d", test.href, test.filter, got, err, test.expected)
			}
		}
	}
}
