package cookies

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"github.com/spidergen/spidergen/runtime/weburl"
)

const pageURL = "https://www.shop.co.uk/a/b"

var cases = []struct{ name, from, set, to, expected string }{
	{"byte for byte", pageURL, "p={\"a\":\"b\"}\ncart[id]=9\nn=Zo\xeb\na=b c\nq=\"x\"\nbare\ne=",
		pageURL, "p={\"a\":\"b\"}; cart[id]=9; n=Zo\xeb; a=b c; q=\"x\"; bare; e="},
	{"replaced in place", pageURL, "a=1\nb=2\na=3", pageURL, "a=3; b=2"},
	{"longest path first", pageURL, "a=1; Path=/\nb=2\nc=3; Path=/a/bc", pageURL, "b=2; a=1"},
	{"default path", pageURL, "a=1", "https://www.shop.co.uk/ab", ""},
	{"domain", pageURL, "a=1\nb=2; Domain=.Shop.co.uk", "https://x.www.shop.co.uk/a", "b=2"},
	{"public suffix", pageURL, "a=1; Domain=co.uk\nb=2; Domain=uk\nc=3; Domain=other.co.uk", pageURL, ""},
	{"unlisted suffix", "http://a.test/", "a=1; Domain=test", "http://b.test/", ""},
	{"address", "http://127.0.0.1/", "a=1; Domain=127.0.0.1\nb=2; Domain=0.0.1\nc=3; Secure",
		"http://127.0.0.1:81/", "a=1; c=3"},
	{"secure", pageURL, "a=1; secure\nb=2", "http://www.shop.co.uk/a", "b=2"},
	{"removed", pageURL, "a=1\nb=2\nc=3\na=; Max-Age=0\nb=; expires=Thu, 01-Jan-70 00:00:00 GMT\n" +
		"c=; Expires=Sun Nov  6 8:49:37 1994",
		pageURL, ""},
	{"not expired", pageURL, "a=1; Max-Age=99999999999999; Expires=Thu, 01 Jan 1970 00:00:00 GMT\n" +
		"b=2; Expires=never\nc=3; Expires=Fri, 31 Dec 9999 23:59:59 GMT", pageURL, "a=1; b=2; c=3"},
	{"control character", pageURL, "a=\x01", pageURL, ""},
}

func TestJar(t *testing.T) {
	for _, c := range cases {
		jar, restored := New(), New()
		for line := range strings.SplitSeq(c.set, "\n") {
			_ = jar.SetFromHeader(weburl.MustParse(c.from), line)
		}
		saved, err := jar.MarshalBinary()
		if err == nil {
			err = restored.UnmarshalBinary(saved)
		}
		to := weburl.MustParse(c.to)
		if err != nil || jar.Header(to) != c.expected || restored.Header(to) != c.expected {
			t.Errorf("%s: got %q, restored %q, %v; expected %q",
				c.name, jar.Header(to), restored.Header(to), err, c.expected)
		}
	}
}

func TestOldestCookieIsEvicted(t *testing.T) {
	jar, u := New(), weburl.MustParse(pageURL)
	for i := range maxCookiesPerSite + 1 {
		_ = jar.SetFromHeader(u, fmt.Sprintf("c%d=1", i))
	}
	if _, kept := jar.Get(u, "c0"); kept || len(jar.All()) != maxCookiesPerSite {
		t.Errorf("got %d cookies, expected %d without c0", len(jar.All()), maxCookiesPerSite)
	}
}

func TestUnmarshalRejectsInvalidData(t *testing.T) {
	for _, data := range []string{"", "\x02", "\x01junk"} {
		if New().UnmarshalBinary([]byte(data)) == nil {
			t.Errorf("%q: expected an error", data)
		}
	}
}

func TestMerge(t *testing.T) {
	if actual := MergeHeaders("a=1; b=2", "b=3; c=4"); actual != "a=1; b=2; c=4" {
		t.Errorf("got %q", actual)
	}
}

func FuzzSetFromHeader(f *testing.F) {
	for _, c := range cases {
		for line := range strings.SplitSeq(c.set, "\n") {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		jar, u := New(), weburl.MustParse(pageURL)
		_ = jar.SetFromHeader(u, line)
		if !httpguts.ValidHeaderFieldValue(jar.Header(u)) ||
			jar.Header(weburl.MustParse("https://other.co.uk/a")) != "" {
			t.Errorf("%q gives %+v", line, jar.All())
		}
	})
}
