package parser

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/net/html"
)

func TestParseXML(t *testing.T) {
	for _, test := range []struct{ name, source, expected string }{
		{"prolog", `<?xml version="1.0"?><!DOCTYPE a><a><!--c--></a>`, "<a><!--c--></a>"},
		{"attributes", `<a B='x>y' c=1 d/>`, `<a B="x&gt;y" c="1" d=""/>`},
		{"references", "<a>&#233;&eacute;&unknown; & </a>", "<a>éé&amp;unknown; &amp; </a>"},
		{"declared entity", `<!DOCTYPE a [<!ENTITY e "1&amp;2">]><a>&e;</a>`, "<a>1&amp;2</a>"},
		{"external entity", `<!DOCTYPE a [<!ENTITY e SYSTEM "e.txt">]><a>&e;</a>`, "<a>&amp;e;</a>"},
		{"CDATA", "<a>x<![CDATA[<b>]]>y</a>", "<a><![CDATA[x<b>y]]></a>"},
		{"control characters", "<a>1\r\n2\r3\x01</a>", "<a>1\n2\n3</a>"},
		{"unescaped bracket", "<a>1 < 2</a>", "<a>1 &lt; 2</a>"},
		{"unmatched tags", "<a><b><br></B></c></a>", "<a><b><br/></b></a>"},
		{"unclosed root", "<a><b/>", "<a><b/></a>"},
	} {
		root, err := ParseXML([]byte(test.source))
		if got := Render(root, true); err != nil || got != test.expected {
			t.Errorf("%s: got %q, %v; expected %q", test.name, got, err, test.expected)
		}
	}
}

func TestParseXMLNamespaceScopes(t *testing.T) {
	root, err := ParseXML([]byte(`<a xmlns="urn:a" xmlns:p="urn:1"><p:b xmlns:p="urn:2"/><p:c/><q:d/></a>`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for n := range root.Descendants() {
		got = append(got, n.Namespace)
	}
	if expected := []string{"urn:a", "urn:2", "urn:1", ""}; !slices.Equal(got, expected) {
		t.Errorf("got namespaces %q, expected %q", got, expected)
	}
}

func TestParseXMLErrors(t *testing.T) {
	for source, expected := range map[string]string{
		"<a><b>text":                             "inside <b>",
		strings.Repeat("<a>", maxDepth+1):        "nested more than 512",
		`<!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;`: "expands past the limit",
	} {
		if _, err := ParseXML([]byte(source)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40s: got error %v, expected one that contains %q", source, err, expected)
		}
	}
}

func TestStreamXMLKeepsOnlyTheRecordAndItsAncestors(t *testing.T) {
	const source = `<a k="v">text<x/><r>1<r/></r><b><r>2</r></b><r>3</r></a>`
	var roots []*html.Node
	isRecord := func(_, element *html.Node) bool { return element.Data == "r" }
	for root, err := range StreamXML(iotest.OneByteReader(strings.NewReader(source)), isRecord, nil) {
		if err != nil {
			t.Fatal(err)
		}
		if roots = append(roots, root); len(roots) == 2 {
			break
		}
	}
	got := []string{Render(roots[0], true), Render(roots[1], true)}
	expected := []string{`<a k="v"><r>1<r/></r></a>`, `<a k="v"><b><r>2</r></b></a>`}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}
