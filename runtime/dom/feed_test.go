package dom

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode/utf32"
)

func selectFeedTexts(t *testing.T, source, selector string) (texts []string) {
	t.Helper()
	document, err := ParseXML([]byte(source), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, node := range MustCSS(selector).All(document.Root()) {
		texts = append(texts, node.Text())
	}
	return texts
}

func TestXMLBase(t *testing.T) {
	for _, test := range []struct{ outer, inner, reference, expected string }{
		{"/notes/", "2024/05/", "frost", "/notes/2024/05/frost"},
		{"", "notes/index.xml", "../frost", "notes/../frost"},
		{"https://a.test", "", "frost", "https://a.test/frost"},
		{"https://a.test/x/y?q", "", "?p=1", "https://a.test/x/y?p=1"},
		{"https://a.test/x/", "y/", "/frost", "https://a.test/frost"},
		{"https://a.test/x/", "//b.test/y/", "frost", "https://b.test/y/frost"},
		{"https://a.test/x/", "", "http://c.test/", "http://c.test/"},
	} {
		source := `<feed xml:base="` + test.outer + `"><entry xml:base="` + test.inner + `">` +
			`<link href="` + test.reference + `"/><icon> ` + test.reference + `</icon></entry></feed>`
		actual := selectFeedTexts(t, source, "link::attr(href), icon")
		if !slices.Equal(actual, []string{test.expected, test.expected}) {
			t.Errorf("%+v: got %q", test, actual)
		}
	}
}

func TestAtomHTMLIsText(t *testing.T) {
	actual := selectFeedTexts(t, `<feed xmlns="http://www.w3.org/2005/Atom">`+
		`<title type="html">&lt;b>Salt&lt;/b> &amp;amp; sugar</title><title>&lt;b> &amp;amp;</title></feed>`, "title")
	if expected := []string{"Salt & sugar", "<b> &amp;"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestFeedInUTF32OrCutInItsLastTag(t *testing.T) {
	const feed = `<?xml version="1.0" encoding="UTF-32"?><rss><title>Café</title></rss>`
	sources := []string{strings.TrimSuffix(feed, "s>"), strings.TrimSuffix(feed, ">")}
	for _, order := range []utf32.Endianness{utf32.BigEndian, utf32.LittleEndian} {
		for _, policy := range []utf32.BOMPolicy{utf32.UseBOM, utf32.IgnoreBOM} {
			encoded, err := utf32.UTF32(order, policy).NewEncoder().String(feed)
			if err != nil || DetectKind("", []byte(encoded)) != XML {
				t.Errorf("%q: %v, expected XML", encoded[:8], err)
			}
			sources = append(sources, encoded)
		}
	}
	for _, source := range sources {
		if actual := selectFeedTexts(t, source, "title"); !slices.Equal(actual, []string{"Café"}) {
			t.Errorf("%q: got %q", source, actual)
		}
	}
}
