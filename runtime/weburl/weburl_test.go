package weburl

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

func TestWebPlatformTests(t *testing.T) {
	directory := os.Getenv("SPIDERGEN_TEST_DATA")
	if directory == "" {
		t.Skip("SPIDERGEN_TEST_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(directory, "urltestdata.json"))
	if err != nil {
		t.Fatal(err)
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(data, &entries); err != nil {
		t.Fatal(err)
	}
	var passed, total int
	for _, entry := range entries {
		var c struct {
			Input, Base, Href, Protocol, Origin, Host, Pathname, Search string
			Failure                                                     bool
		}
		if json.Unmarshal(entry, &c) != nil {
			continue // a comment
		}
		scheme, _ := cutScheme(stripWhitespace(c.Input))
		if scheme == "" {
			scheme, _ = cutScheme(c.Base)
		}
		if scheme != "http" && scheme != "https" {
			continue
		}
		total++
		base, _ := Parse(c.Base)
		u, err := base.Resolve(c.Input)
		got := [...]string{u.String(), u.Origin(), u.Host(), u.Path(), u.Query()}
		if c.Origin == "" {
			c.Origin = u.Origin()
		}
		if (err != nil) == c.Failure && got == [...]string{c.Href, c.Origin, c.Host, c.Pathname,
			strings.TrimPrefix(c.Search, "?")} {
			passed++
		} else {
			t.Errorf("%q on %q: got %q, %v; expected %q", c.Input, c.Base, got, err, c.Href)
		}
	}
	t.Logf("%d of %d http(s) cases", passed, total)
}

var resolveCases = []struct{ ref, charset, expected string }{
	{"lamp", "", "http://shop.test/a/lamp"},
	{"", "", "http://shop.test/a/b?q"},
	{"#top", "", "http://shop.test/a/b?q#top"},
	{"?", "", "http://shop.test/a/b?"},
	{" /tw\no ", "", "http://shop.test/two"},
	{`..\..\x/%2e/y/..`, "", "http://shop.test/x/"},
	{"/50%-off?q=oak desk&all", "", "http://shop.test/50%-off?q=oak%20desk&all"},
	{"/band/A%252FB", "", "http://shop.test/band/A%252FB"},
	{"//Other.TEST:80", "", "http://other.test/"},
	{"http:c", "", "http://shop.test/a/c"},
	{"HTTPS:bücher.test:0443", "", "https://xn--bcher-kva.test/"},
	{"http://u:p@0x7f.1/", "", "http://u:p@127.0.0.1/"},
	{"/café?q=thé#é", "windows-1252", "http://shop.test/caf%C3%A9?q=th%E9#%C3%A9"},
	{"?q=茶&r", "latin1", "http://shop.test/a/b?q=%26%2333590%3B&r"},
	{"?q=茶", "shift_jis", "http://shop.test/a/b?q=%92%83"},
	{"?q=é", "utf-16le", "http://shop.test/a/b?q=%C3%A9"},
	{"/caf\xe9", "", "http://shop.test/caf%E9"},
	{"MailTo:a@b.test", "", "mailto:a@b.test"},
	{"../../../x", "", "http://shop.test/x"},
	{"/a//b/./c/%2E%2e/d", "", "http://shop.test/a//b/d"},
	{"/a/...", "", "http://shop.test/a/..."},
	{"///other.test//x", "", "http://other.test//x"},
	{"/<\"{^}>?<'\"{}>#<`\">", "", "http://shop.test/%3C%22%7B%5E%7D%3E?%3C%27%22{}%3E#%3C%60%22%3E"},
	{"/a?b?c#d#e", "", "http://shop.test/a?b?c#d#e"},
	{"https://a.test:80", "", "https://a.test:80/"},
	{"http://a.test:/x", "", "http://a.test/x"},
	{"http://a.test./", "", "http://a.test./"},
	{"http://%41.test/", "", "http://a.test/"},
	{"http://2130706433/", "", "http://127.0.0.1/"},
	{"http://[0:0:0:0:0:0:0:1]:81", "", "http://[::1]:81/"},
	{"http://u@v:p@a.test/", "", "http://u%40v:p@a.test/"},
	{"http://a.1/", "", ""},
	{"http://a b.test/", "", ""},
	{"https://", "", ""},
	{"http://[bad", "", ""},
	{"http://a.test:99999/", "", ""},
}

func TestResolve(t *testing.T) {
	for _, link := range resolveCases {
		got, err := MustParse("http://shop.test/a/b?q#f").ResolveWithCharset(link.ref, link.charset)
		if got.String() != link.expected || (err != nil) != (link.expected == "") {
			t.Errorf("%q: got %q, %v; expected %q", link.ref, got, err, link.expected)
		}
	}
}

// FuzzResolve compares the resolution of paths and queries with whatwg-url's.
func FuzzResolve(f *testing.F) {
	for _, link := range resolveCases {
		f.Add(link.ref)
	}
	const base = "http://shop.test/a/b?q#f"
	f.Fuzz(func(t *testing.T, ref string) {
		got, err := MustParse(base).Resolve(ref)
		if again, _ := Parse(got.String()); got.IsHTTP() && again != got {
			t.Fatalf("%q gives %q, which gives %q", ref, got, again)
		}
		// The library follows an older standard on "^" and "xn--", and replaces bytes that are not UTF-8.
		if strings.Contains(ref, "^") || strings.Contains(strings.ToLower(stripWhitespace(ref)), "xn--") ||
			strings.ToValidUTF8(ref, "") != ref {
			return
		}
		expected, expectedErr := whatwg.ParseRef(base, ref)
		if (err != nil) != (expectedErr != nil) || err == nil && got.String() != expected.Href(false) {
			t.Fatalf("%q: got %q, %v; expected %v, %v", ref, got, err, expected, expectedErr)
		}
	})
}

func TestParseRejectsRelativeURL(t *testing.T) {
	if u, err := Parse("/a"); err == nil {
		t.Errorf("got %q, expected an error", u)
	}
}

func TestToNetURLPreservesRequestTarget(t *testing.T) {
	for _, target := range []string{"/", "/50%-off?all&a=%", "/a%2Fb|c?", "//a%2Fb"} {
		u := MustParse("http://u:p@h.test" + target + "#f")
		if got := u.ToNetURL(false).RequestURI(); got != target {
			t.Errorf("got %q, expected %q", got, target)
		}
		if got, expected := u.ToNetURL(true).RequestURI(), "http://h.test"+target; got != expected {
			t.Errorf("absolute form: got %q, expected %q", got, expected)
		}
	}
}

func TestComponents(t *testing.T) {
	u := MustParse("https://a%40b:p@[::1]:8443//x|y?a=1&b+c=%C3%A9+%&a=2#f")
	user, password, _ := u.Credentials()
	value, _ := u.Param("b c")
	merged := MustParse("http://h.test/?/t/7/&p=1&all&p=2#f").MergeQuery(Param{"p", []string{"3"}},
		Param{"q", []string{"a&b c", "%20"}}, Param{"all", nil})
	for _, test := range [][2]string{
		{u.Origin(), "https://[::1]:8443"},
		{u.Hostname(), "::1"},
		{user + ":" + password, "a@b:p"},
		{value, "é %"},
		{u.WithoutCredentials().WithoutFragment().WithQuery("").String(), "https://[::1]:8443//x|y"},
		{merged.String(), "http://h.test/?/t/7/&p=3&all&q=a%26b+c&q=%2520#f"},
		{EncodeForm([]Param{{"é", []string{"é ~*"}}}, "windows-1252"), "%E9=%E9+%7E*"},
		{RegistrableDomain("a.shop.example.co.uk"), "example.co.uk"},
		{RegistrableDomain("a.b.github.io"), "b.github.io"},
		{RegistrableDomain("127.0.0.1"), "127.0.0.1"},
		{Canonicalize("http://h.test/%7e%2f?b=x+y&&a=2&a=1#f"), "http://h.test/~%2F?a=2&a=1&b=x%20y"},
		{Canonicalize("http://h.test/?"), "http://h.test/"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, expected %q", test[0], test[1])
		}
	}
	if IsInDomain("badshop.test", "shop.test") || !IsInDomain("a.shop.test", "shop.test") {
		t.Error("IsInDomain does not compare whole labels")
	}
}

func TestJoin(t *testing.T) {
	for _, test := range []struct {
		before   string
		part     Part
		expected string
	}{
		{"http://h.test/p/", Value("a b/c%20d%?#"), "a%20b/c%20d%25%3F%23"},
		{"http://h.test/p/", Value(`../%2e%2E/..\x`), "%252E%252E/%252E%252E/..%5Cx"},
		{"http://h.test/p/", Segment("a/b%20"), "a%2Fb%2520"},
		{"http://h.test/?q=", Value("a&b=c+d #"), "a%26b%3Dc%2Bd%20%23"},
		{"http://h.test/#", Value("a b"), "a%20b"},
		{"http://", Value("h.test:81"), "h.test:81"},
		{"http://", Value("x.test/@"), "x.test%2F%40"},
		{"http://h.test:", Value("81"), "81"},
		{"http://shop", Value(".test"), ".test"},
		{"http://", Value("[::1]:81"), "[::1]:81"},
		{"http://img", Value("2"), "2"},
		{"http://h.test", Value("/a/b"), "/a/b"},
		{"http://h.test", Value(".x.test"), "/.x.test"},
		{"http://h.test", Value("@x.test"), "/@x.test"},
		{"/", Value("/x.test"), "x.test"},
	} {
		if got := Join(Raw(test.before), test.part); got != test.before+test.expected {
			t.Errorf("got %q, expected %q", got, test.before+test.expected)
		}
	}
}
