package dom

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

func selectFirst(t *testing.T, source, css string) Node {
	t.Helper()
	return *MustCSS(css).First(parsePage(t, source))
}

func TestHiddenText(t *testing.T) {
	for _, test := range []struct{ source, text, lines string }{
		{`a<span hidden>b</span><i style="color: red; DISPLAY : none !important">c</i>`, "a", "abc"},
		{`a<i style="display:none;display:inline">b</i><i hidden style="display:inline">c</i>`, "abc", "abc"},
		{`<svg><title>icon</title><desc>d</desc><text>a</text></svg>`, "a", "a"},
		{`a<video>b</video><noscript>c</noscript><object data=x>d</object><object>e</object>`, "ae", "ae"},
		{`<dialog>a</dialog><dialog open>b</dialog>`, "b", "b"},
		{`<template>a</template><template shadowrootmode=open>b</template>`, "b", "b"},
	} {
		n := selectFirst(t, "<div hidden>"+test.source+"</div>", "div")
		assertEqual(t, test.source, []string{n.Text(), n.Lines()}, []string{test.text, test.lines})
	}
	assertEqual(t, "matched", selectFirst(t, "<dialog>a</dialog>", "dialog").Text(), "a")
	assertEqual(t, "template", selectFirst(t, "<template><b>a</b>&amp;</template>", "template").Text(), "a&")
	for link := range Fragment("<a href=/2><svg><title>Next</title></svg></a>").LinksWithText(nil, nil) {
		assertEqual(t, "link", link.Text, "Next")
	}
	feed, _ := ParseXML([]byte(`<a><b hidden="">x</b><dialog>y</dialog></a>`), "")
	assertEqual(t, "XML", feed.Root().Text(), "x y")
}

func TestNumbersInMarkup(t *testing.T) {
	for _, test := range []struct{ source, text, numberText string }{
		{"$24<sup>95</sup>", "$24.95", "$24.95"},
		{"<sup>$</sup>1,024 <sup><b>95</b></sup>", "$1,024.95", "$1,024.95"},
		{"1.299<sup>90</sup> €", "1.299,90 €", "1.299,90 €"},
		{"24<sup>95€</sup>", "24.95€", "24.95€"},
		{"$8<sup>.50</sup>", "$8.50", "$8.50"},
		{"$8.50<sup>12</sup>", "$8.50 12", "$8.50 | 12"},
		{"10<sup>12</sup>", "10 12", "10 | 12"},
		{"412<sup>1</sup>", "412 1", "412 | 1"},
		{`<b style="text-decoration: line-through">129</b> 119`, "129 119", "129 | 119"},
		{"<s>129</s> 119 kr", "129 119 kr", "129 | 119 kr"},
		{"<del>18€</del> 15", "18€ 15", "18€ | 15"},
		{"<del>129</del><ins>119</ins>", "129 119", "129 | 119"},
		{"129<br>119", "129 119", "129 | 119"},
		{"1 <b>290</b>", "1 290", "1 290"},
		{"9.8 m/s<sup>2</sup>", "9.8 m/s2", "9.8 m/s²"},
		{"CO<sub>2</sub> 120", "CO2 120", "CO² 120"},
	} {
		n := selectFirst(t, "<p>"+test.source, "p")
		assertEqual(t, test.source, []string{n.Text(), n.NumberText()}, []string{test.text, test.numberText})
	}
}

func formatRecords(records []value.Map[string]) (text string) {
	for _, record := range records {
		encoded, _ := record.MarshalJSON()
		text += string(encoded)
	}
	return text
}

func TestTableHeaders(t *testing.T) {
	for _, test := range []struct{ source, expected string }{
		{"<tr><td>Weight<td>2 kg", `{"1":"Weight","2":"2 kg"}`},
		{"<tr><td>Rye<td>$6<td>-<tr><td>Oats<td>$5<td>3", `{"1":"Rye","2":"$6","3":"-"}{"1":"Oats","2":"$5","3":"3"}`},
		{"<tr><td>Grain<td>Q1<tr><td>Oats<td>5", `{"Grain":"Oats","Q1":"5"}`},
		{"<tr><td>2023<td>Change<tr><td>7<td>5", `{"2023":"7","Change":"5"}`},
		{"<thead><tr><td>2023</thead><tr><td>7", `{"2023":"7"}`},
		{"<tr><th>P<th>P<tr><th>net<th>gross<tr><td>1<td>2", `{"P net":"1","P gross":"2"}`},
		{"<tr><th>A<th>B<tr><th colspan=2>Group<tr><td>1<td>2", `{"A":"Group","B":"Group"}{"A":"1","B":"2"}`},
		{"<tr><th hidden>ID<th>A<tr style=display:none><td>0<td>0<tr><td hidden>7<td><i hidden>00</i>1", `{"A":"1"}`},
	} {
		table := selectFirst(t, "<table hidden>"+test.source+"</table>", "table")
		assertEqual(t, test.source, formatRecords(Table([]Node{table})), test.expected)
	}
	tables := []Node{parsePage(t, "<table><tr><td>1<td>a<tr><td>2<td>b</table>")}
	assertEqual(t, "header", formatRecords(TableWithHeader(tables, true)), `{"1":"2","a":"b"}`)
	tables = []Node{parsePage(t, "<table><tr><th>a<td>b</table>")}
	assertEqual(t, "no header", formatRecords(TableWithHeader(tables, false)), `{"1":"a","2":"b"}`)
}

func TestImageSource(t *testing.T) {
	for source, expected := range map[string]string{
		`<img id=x src="data:image/gif;base64,R0" data-src=/a.jpg>`:                              "/a.jpg",
		`<img id=x src=/blur.jpg data-src=/a.jpg srcset="/tiny.jpg 20w">`:                        "/a.jpg",
		`<img id=x src=/s.jpg srcset="/s.jpg 320w,/b,l.jpg 1280w, /m.jpg 640w">`:                 "/b,l.jpg",
		`<img id=x src=/s.jpg srcset="/s.jpg, /l.jpg 2x, /bad.jpg 9q">`:                          "/l.jpg",
		`<img id=x data-src="/a_{width}x.jpg" data-widths="[180, 720, 360]">`:                    "/a_720x.jpg",
		`<picture><source srcset="/l.webp 900w"><img id=x src=/s.jpg></picture>`:                 "/l.webp",
		`<picture id=x><source srcset=/l.webp><img src=/s.jpg></picture>`:                        "/l.webp",
		`<p><img id=x src=/img/lazy-load.gif?v=1><noscript><img src=/a.jpg></noscript>`:          "/a.jpg",
		`<a id=x href=/p><img src=/t.gif width=1 height=1><img src=/pixel-8.jpg></a>`:            "/pixel-8.jpg",
		`<div id=x style="background-image: url('/blank-notebook.jpg')"></div>`:                  "/blank-notebook.jpg",
		`<div id=x style="background: url( '/photo (1).jpg' )"></div>`:                           "/photo (1).jpg",
		`<meta id=x content="/a b.jpg">`:                                                         "/a b.jpg",
		`<img id=x src=/static/product-placeholder.png srcset="data:image/svg+xml,%3Csvg 900w">`: "",
	} {
		got := selectFirst(t, source, "#x").ImageSource()
		if got == nil {
			got = new("")
		}
		assertEqual(t, source, *got, expected)
	}
}

func TestSplitAt(t *testing.T) {
	root := parsePage(t, "<main><i>0</i><h2>A</h2><b>1</b> <b>2</b><div><h2>inner</h2></div><h2>B</h2></main>")
	for _, start := range []*Selector{MustCSS("h2"), MustCSS("body main > h2"), MustXPath("./self::h2")} {
		groups := SplitAt(MustCSS("main > *").All(root), start)
		assertEqual(t, start.String(), Texts(groups), []string{"0", "A 1 2 inner", "B"})
	}
	groups := SplitAt(MustCSS("main > *").All(root), MustCSS("h2"))
	assertEqual(t, "children", MustCSS("> b").Texts(groups[1]), []string{"1", "2"})
}

func parseScript(t *testing.T, script string) Node {
	return parsePage(t, "<script type=application/ld+json>"+script+"</script>")
}

func TestLinkedValues(t *testing.T) {
	root := parseScript(t, `{"@graph": [
		{"@type": "BlogPosting", "@id": "#a", "headline": "Salt &amp;amp; <b>pepper</b>", "size": "<S> & <M>",
			"url": "/?a=1&copy=2", "author": [{"@id": "#p"}, "Bo"], "editor": "Cy",
			"recipeIngredient": "rum ((optional))", "text": "f((x))", "publisher": {"@id": "#none"},
			"image": {"@type": "ImageObject", "name": "Jar", "url": "/jar.jpg"}, "offers": [{"price": "1.799"}]},
		{"@type": "Person", "@id": "#p", "name": "Al", "url": "/al", "subjectOf": {"@type": "Article", "@id": "#a"}}]}`)
	articles := JSONLD(root, "Article")
	if len(articles) != 1 {
		t.Fatalf("got %v, expected one article", articles)
	}
	for path, expected := range map[string]string{
		"$.headline": "Salt & pepper", "$.size": "<S> & <M>", "$.url": "/?a=1&copy=2",
		"$.author": "Al|Bo", "$.author.name": "Al", "$.author[1].name": "Bo", "$.author.subjectOf.author.url": "/al",
		"$.editor.name": "Cy", "$.editor.url": "", "$.editor[0]": "Cy", "$.image": "/jar.jpg", "$.image[0].name": "Jar",
		"$.recipeIngredient": "rum (optional)", "$.text": "f((x))",
		"$.offers.price": "1.799", "$..price": "1.799", "$.publisher.name": "",
	} {
		var texts []string
		for _, match := range jsonv.MustPath(path).All(articles[0]) {
			texts = append(texts, *match.AsText())
		}
		assertEqual(t, path, strings.Join(texts, "|"), expected)
	}
	assertEqual(t, "URL", articles[0].Get("author").URL().String(), "/al")
	assertEqual(t, "stored", *articles[0].Get("offers").Text(), `[{"price":"1.799"}]`)
	assertEqual(t, "encoded", articles[0].Get("author").String(), `[{"@id":"#p"},"Bo"]`)
	assertEqual(t, "literal", articles[0].Get("offers").Get("price").IsLinkedLiteral(), true)
	item := JSONLD(parsePage(t, `<p itemscope itemtype=//schema.org/Offer><b itemprop=price>1.799</b>`), "Offer")[0]
	assertEqual(t, "element text", item.Get("price").IsLinkedLiteral(), false)
}

func TestDamagedJSONLD(t *testing.T) {
	for script, expected := range map[string]string{
		`{&quot;@type&quot;:&quot;Product&quot;,&quot;n&quot;:1}`: `[{"@type":"Product","n":1}]`,
		`{"@type":"WebSite"} {"@type":"Product"},{"@type":"Car"}`: `[{"@type":"Product"} {"@type":"Car"}]`,
		`{"@type":"Product","n":"}"}}`:                            `[{"@type":"Product","n":"}"}]`,
		`{"@type":"Product","a":{}},"n":1}`:                       `[{"@type":"Product","a":{},"n":1}]`,
		`{"@type":"Product","n":"C:\users\d \'x\u00e9"}`:          `[{"@type":"Product","n":"C:\\users\\d 'xé"}]`,
		"{'@type':'Product', // it's\n n: 1,}":                    `[{"@type":"Product","n":1}]`,
		`{"@type":"WebSite","name":"The "Product" shop"}`:         `[]`,
		`{"@type":"Product","name":"The "Moon" lamp"}`:            "error",
		`{"@type":["Thing","Car"],"offers":{"price":1}`:           "error",
	} {
		objects, err := FindLinkedData(parseScript(t, script), "Product")
		got := fmt.Sprint(objects)
		if err != nil {
			got = "error"
		}
		assertEqual(t, script, got, expected)
	}
}

func FuzzValues(f *testing.F) {
	f.Add(`{"@type":"Car","@id":"a","x":[{"@id":"a"},{"@value":[]}],"n":"&lt;b&gt;\d"}}{'a':1}`)
	f.Add(`<p>$1<sup>23</sup><s>4</s><img srcset="a 1w,b 2x,"><noscript><img src=c></noscript><table><tr><td>1</table>`)
	f.Fuzz(func(t *testing.T, text string) {
		root := Fragment(text)
		_, _, _ = root.NumberText(), root.ImageSource(), newScalar(text, 0).ImageSource()
		_ = Texts(SplitAt(MustXPath("//node() | //@*").All(root), MustCSS("p")))
		for _, object := range JSONLD(Fragment("<script type=ld+json>"+text), "Thing") {
			if _, err := jsonv.Parse(object.String()); err != nil {
				t.Errorf("%q gives invalid JSON: %v", text, err)
			}
			_, _ = object.Get("x").Get("x").AsText(), object.URL()
		}
	})
}
