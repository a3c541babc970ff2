package robots

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

const wildcardGroup = "User-agent: *\n"

var cases = []struct{ name, file, allowed, forbidden string }{
	{"empty", "", "/ /a", ""},
	{"everything", wildcardGroup + "Disallow: /", "/robots.txt", "/ /a"},
	{"empty rule", wildcardGroup + "Disallow:", "/", ""},
	{"BOM and CRLF", "\uFEFFUSER-AGENT : *\r\n\r\ndisallow:/a # why\rDisallow: /b", "/A", "/a /b"},
	{"misspelled keys", "User agent: *\nDisallow /a\nDissallow: /b\nDisallow all of /c", "/c", "/a /b"},
	{"anchor", wildcardGroup + "Disallow: /a$\nDisallow: /*.pdf$", "/x/a /ab /a.pdf?x", "/a /a.pdf.pdf"},
	{"longest wins", wildcardGroup + "Allow: /*.js\nDisallow: /shop/\nAllow: /shop/*/p=*/$",
		"/a.js /shop/t/p=2/", "/shop/a.js /shop/t/"},
	{"a tie allows", wildcardGroup + "Disallow: /a\nAllow: /a", "/a", ""},
	{"query", wildcardGroup + "Disallow: /*sort=\nDisallow: /s?", "/s", "/l?sort=up /s?q"},
	{"escapes", wildcardGroup + "Disallow: /é\nDisallow: /%7Ea\nDisallow: /b%2fc\nDisallow: /d%2A",
		"/b/c /dx", "/%c3%a9 /~a /b%2Fc /d*"},
	{"literal dollar sign", wildcardGroup + "Disallow: /a$b", "/a", "/a$b"},
	{"prefix of the product token", "User-agent: spider\nDisallow: /", "/", ""},
	{"empty matching group", wildcardGroup + "Disallow: /\nUser-agent: SpiderGen/2", "/", ""},
	{"groups merge", "User-agent: a\nUser-agent: spidergen\nDisallow: /a\n" +
		wildcardGroup + "Disallow: /b\nUser-agent: spidergen\nDisallow: /c", "/b", "/a /c"},
	{"a sitemap ends no group", "User-agent: spidergen\nSitemap: /s\nUser-agent: b\nDisallow: /a", "", "/a"},
	{"a Crawl-delay ends no group", "User-agent: spidergen\nCrawl-delay: 1\nUser-agent: b\nDisallow: /a", "", "/a"},
	{"rules before any group", "Disallow: /\n" + wildcardGroup, "/", ""},
	{"many wildcards", wildcardGroup + "Disallow: /" + strings.Repeat("*a", 500) + "b",
		"/" + strings.Repeat("a", 2000), ""},
	{"truncated at MaxSize", wildcardGroup + "#" + strings.Repeat("x", MaxSize-len(wildcardGroup)-13) +
		"\nDisallow: /private", "/", ""},
}

func TestAllows(t *testing.T) {
	for _, c := range cases {
		rules := Parse([]byte(c.file), "Mozilla/5.0 (compatible; spidergen/1.0)")
		for expected, targets := range map[bool]string{true: c.allowed, false: c.forbidden} {
			for target := range strings.FieldsSeq(targets) {
				if rules.Allows(target) != expected {
					t.Errorf("%s: Allows(%q): expected %v", c.name, target, expected)
				}
			}
		}
	}
}

func TestCrawlDelay(t *testing.T) {
	for text, expected := range map[string]time.Duration{
		"0.5": time.Second / 2, "10s": 10 * time.Second, "1,5": 1500 * time.Millisecond,
		"soon": 0, "-1": 0, "NaN": 0, "1e99": maxDelay,
	} {
		const otherGroup = "\nUser-agent: b\nCrawl-delay: 99\n"
		actual := Parse([]byte(otherGroup+wildcardGroup+"Crawl-delay: "+text+otherGroup), "a").CrawlDelay
		if actual != expected {
			t.Errorf("%s: got %v, expected %v", text, actual, expected)
		}
	}
}

func TestIsAbsentStatus(t *testing.T) {
	for status, expected := range map[int]bool{301: true, 403: true, 404: true, 429: false, 503: false, 0: false} {
		if IsAbsentStatus(status) != expected {
			t.Errorf("IsAbsentStatus(%d): expected %v", status, expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases[:len(cases)-2] {
		f.Add(c.file, "/a")
	}
	forbids := regexp.MustCompile("diss?all?ow")
	f.Fuzz(func(t *testing.T, file, target string) {
		rules := Parse([]byte(file), "spidergen")
		if !rules.Allows(target) && !forbids.MatchString(strings.ToLower(file)) || rules.CrawlDelay < 0 {
			t.Errorf("%q gives %+v", file, rules)
		}
	})
}
