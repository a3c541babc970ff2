package dom

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const malformedFeed = "\ufeff\n" + `<?xml version="1.1"?><!DOCTYPE rss [<!-- it's --><!ENTITY co "A &amp; <B>"><!ENTITY out SYSTEM "external.txt">]>
<rss xmlns="urn:d" xmlns:m="urn:m" xml:lang="fr"><channel id=c>
<item><title>a&nbsp;b & c < d &co; &out; &copyright;` + "\x01" + `&#233;</title><link>/1?a&b=2</link><m:title m:Of='x>y'>M</m:title><pubDate isNew="1"/></item>
<item><title>x<![CDATA[<b>&amp;</b>]]>y</title><u:n>U</u:n><body>one<br>two</body></stray><z:title xmlns:z="urn:m">Z</z:title></item>
</channel></rss><br><b>Warning`

func TestXML(t *testing.T) {
	d, err := ParseXML([]byte(malformedFeed), "text/xml")
	if err != nil {
		t.Fatal(err)
	}
	assertMatches(t, d.Root(), map[string]string{
		"//item/title":                    "a b & c < d A & <B> &out; &copyright;é|x<b>&amp;</b>y",
		"//item[2]/title/text()":          "x<b>&amp;</b>y",
		"item > link":                     "/1?a&b=2",
		"//m:title":                       "M",
		"m:title":                         "M",
		"m|title::attr(m:Of)":             "x>y",
		`u\:n`:                            "U",
		"//m:*":                           "M",
		"item + item *|title":             "x<b>&amp;</b>y|Z",
		"pubDate[isNew='1']::attr(isNew)": "1",
		"pubdate":                         "",
		"//@isnew":                        "",
		"/rss/@*":                         "fr",
		"//*[@xml:lang]/channel/@id":      "c",
		"body":                            "one two",
		"namespace-uri(//item)":           "urn:d",
		"//*[local-name()='n']":           "U",
	})
	assertMatches(t, d.Root(), map[string]string{"//q:title": "M|Z", "//q:title/@q:Of": "x>y", "m|link": "/1?a&b=2"},
		Namespace{"q", "urn:m"}, Namespace{"m", "urn:d"})
	assertEqual(t, "markup", MustXPath("//item[2]/title").First(d.Root()).Source(),
		"<title><![CDATA[x<b>&amp;</b>y]]></title>")
	assertEqual(t, "lang", d.Lang(), "fr")
}

func TestXMLErrors(t *testing.T) {
	entityBomb := `<!DOCTYPE a [<!ENTITY e0 "ha">`
	for i := range 12 {
		entityBomb += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	for source, expected := range map[string]string{
		entityBomb + "]><a>&e12;</a>":                 "expands past the limit",
		`<!DOCTYPE a [<!ENTITY e "&e;">]><a b="&e;">`: "expands past the limit",
		strings.Repeat("<a>", 100_000):                "nested more than 512",
		"<r><b>whole</b></r><r><b>cut":                "cut off inside <b>",
		"<br/><a><b>cut":                              "cut off inside <b>",
		"<a><b>cut":                                   "cut off inside <b>",
		"<a><b/><b c='":                               "cut off inside <a>",
	} {
		if _, err := ParseXML([]byte(source), ""); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40s: got error %v, expected one that contains %q", source, err, expected)
		}
	}
}

func collectStream(r io.Reader, s *Selector) (found []string, err error) {
	for n, err := range StreamXML(r, "text/xml; charset=utf-8", s) {
		if err != nil {
			return found, err
		}
		found = append(found, n.HTML())
	}
	return found, nil
}

var streamableSelectors = compileSelectors("item", "//channel[@id='c']/*[link]", "/rss/item", "title, m|title",
	"//title/text()", "channel ::attr(isNew)", "//item | //link", "a a")

func compareStreamWithTree(t *testing.T, source string) {
	d, err := ParseXML([]byte(source), "text/xml; charset=utf-8")
	if err != nil {
		return
	}
	for _, s := range streamableSelectors {
		var expected []string
		for _, n := range s.All(d.Root()) {
			expected = append(expected, n.HTML())
		}
		if got, err := collectStream(iotest.HalfReader(strings.NewReader(source)), s); err != nil ||
			!slices.Equal(got, expected) {
			t.Errorf("%s: got %.300q (%v), expected %.300q", s, got, err, expected)
		}
	}
}

func FuzzXML(f *testing.F) {
	f.Add(malformedFeed)
	f.Add("<a><a>1<a>2</a></a></a>")
	f.Fuzz(compareStreamWithTree)
}

func TestStreamXML(t *testing.T) {
	// The repetition makes tokens of every kind cross a buffer boundary.
	start, end := strings.Index(malformedFeed, "<item>"), strings.Index(malformedFeed, "</channel>")
	compareStreamWithTree(t, malformedFeed[:start]+strings.Repeat(malformedFeed[start:end],
		3000)+"<title>"+strings.Repeat("long ", 100_000)+"</title>"+malformedFeed[end:])

	readErr := errors.New("broken")
	if _, err := collectStream(io.MultiReader(strings.NewReader("<a><item/>"), iotest.ErrReader(readErr)),
		streamableSelectors[0]); !errors.Is(err, readErr) {
		t.Errorf("got error %v, expected the reader's", err)
	}
	if _, err := collectStream(strings.NewReader(malformedFeed), MustXPath("//item[2]")); err == nil {
		t.Error("a selector with a position was streamed")
	}
}

func TestStreamXMLUsesConstantMemory(t *testing.T) {
	const blocks, perBlock = 200, 1000
	block := strings.Repeat("<other>skipped</other>\n<item><title>some text</title></item>", perBlock)
	parts := []io.Reader{strings.NewReader("<rss>")}
	for range blocks {
		parts = append(parts, strings.NewReader(block))
	}
	var heap []uint64
	count := 0
	for _, err := range StreamXML(io.MultiReader(parts...), "", streamableSelectors[0]) {
		count++
		if err != nil {
			t.Fatal(err)
		}
		if count == perBlock || count == blocks*perBlock {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, stats.HeapAlloc)
		}
	}
	if len(heap) != 2 || heap[1] > heap[0]+1<<20 {
		t.Errorf("%d records; the heap at the start and the end was %v", count, heap)
	}
}
