package dom

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ source, text, lines string }{
		{"<p>One<br>two</p><p>three&nbsp; <i>f</i>our</p><script>x</script>", "One two three four",
			"One\ntwo\nthree four"},
		{" a\n b<br><br><br>c<style>p{}</style><template>t</template> ", "a b c", "a b\n\nc"},
		{"<table><tr><td>a<td>b<tr><td>c</table>", "a b c", "a b\nc"},
		{"x<pre>\nif a:\n  <b>b</b>\n</pre>y", "x if a: b y", "x\nif a:\n  b\ny"},
		{"é\u3000ü<!-- no -->!", "é ü!", "é ü!"},
	} {
		div := MustCSS("div").First(parsePage(t, "<div>"+c.source+"</div>"))
		assertEqual(t, c.source, []string{div.Text(), div.Lines()}, []string{c.text, c.lines})
	}
	assertMatches(t, parsePage(t, "<script> a  <b </script><p title=' a  b '>"),
		map[string]string{"script": " a  <b ", "p::attr(title)": "a  b"})
}

func TestHTMLAndWithout(t *testing.T) {
	source := `<div id=d>"a" &amp; <b class=x>b</b><br><p class=ad>ad</p>c<script>1<2</script></div>`
	root := parsePage(t, source)
	div := *MustCSS("#d").First(root)
	outerHTML := `<div id="d">"a" &amp; <b class="x">b</b><br><p class="ad">ad</p>c<script>1<2</script></div>`
	assertEqual(t, "without", div.Without(compileSelectors(".ad, script, br", "b::attr(class)", "div")...).HTML(),
		`<div id="d">"a" &amp; <b>b</b>  c</div>`)
	assertEqual(t, "markup", div.HTML(), outerHTML)
	assertEqual(t, "source", []string{root.Source(), div.Source()}, []string{source, outerHTML})
	assertEqual(t, "fragment", Fragment("<li>a</li>b").HTML(), "<li>a</li>b")
}

func TestMalformedHTMLRepairs(t *testing.T) {
	const xhtml = `<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">`
	for _, c := range []struct{ source, selector, expected string }{
		{"<tr><td>a<td>b</tr><tr><td>c", "tr > td", "a|b|c"},
		{"<input><td>a</td><p>b", "td, p", "a|b"},
		{"<!doctype html><td>a", "td", ""},
		{"<script src='a'/><h1>a</h1>", "h1", "a"},
		{"<SCRIPT src=a /><h1>a</h1><script>b</script>", "h1, script", "|a|b"},
		{"<script/><h1>a</h1></script>", "h1", ""},
		{xhtml + "<script/><h1>a</h1></script>", "h1", "a"},
		{"<title/><iframe src='x'/><textarea/><h1>a</h1>", "h1", "a"},
		{"<script>'<script/>'</script>", "script", "'<script/>'"},
		{"<body><noscript><a>a</a></noscript>", "noscript a", "a"},
		{"\ufeff<title>a</title>", "head title", "a"},
	} {
		assertMatches(t, parsePage(t, c.source), map[string]string{c.selector: c.expected})
	}
	d, _ := ParseHTML([]byte("<div/><br/><p>a"), "application/xhtml+xml", nil)
	assertEqual(t, "served as XHTML", MustCSS("body").First(d.Root()).HTML(), "<body><div></div><br><p>a</p></body>")
}

func TestDeepPages(t *testing.T) {
	const rows = 3000
	for _, row := range []string{
		"<div class=row><b>%d</b>", "<div class=row><div class=cell><b>%d</b>",
		"<font size=2><p class=row><b>%d</b></p>",
		"<li class=row><font color=c%[1]d><b>%[1]d</b>", "<span class=s%[1]d><i class=row><b>%[1]d</b></i>",
		"<table><tr><td class=row><b>%d</b>",
		"<div><div class=row><b>%d</b></div>", "<ul><li class=row><b>%d</b>",
	} {
		var source strings.Builder
		for i := range rows {
			fmt.Fprintf(&source, row, i)
		}
		found := MustCSS("#list .row").All(parsePage(t, "<section id=list>"+source.String()+"</section>"))
		assertEqual(t, row, len(found), rows)
		for i, n := range found {
			if got := *MustCSS("b").Text(n); got != fmt.Sprint(i) {
				t.Fatalf("%s: row %d has the text %q, expected its index", row, i, got)
			}
		}
	}
	closed := "<main>" + strings.Repeat("<div>", 5000) + "<h1>a</h1>" + strings.Repeat("</div>", 5000) + "</main><p>b"
	assertMatches(t, parsePage(t, closed), map[string]string{"main div > h1, body > p": "a|b"})
}

func TestDocumentMetadata(t *testing.T) {
	d, _ := ParseHTML([]byte("<html lang=' de '><!-- <base href=no> --><base target=x><base href=/a/>"+
		"<base href=/b/><p>\xe9"), "", nil)
	assertEqual(t, "facts", []string{d.Lang(), d.Base(), d.Charset(), d.Root().Text()},
		[]string{"de", "/a/", "windows-1252", "é"})
}

func TestLinks(t *testing.T) {
	root := parsePage(t, `<a href=" /1 ">one</a><a name=x></a><div><area href=/2><img src=/3 data-src=/4></div><p> /5 `)
	links := func(from string, tags, attrs []string) []Link {
		return slices.Collect(compileCSSOrXPath(from).First(root).LinksWithText(tags, attrs))
	}
	assertEqual(t, "default", links(".", nil, nil), []Link{{" /1 ", "one"}, {"/2", ""}})
	assertEqual(t, "at", links("a", nil, nil), []Link{{" /1 ", "one"}})
	assertEqual(t, "others", links("div", []string{"IMG"}, []string{"src", "data-src"}), []Link{{"/3", ""}, {"/4", ""}})
	assertEqual(t, "attribute", links("a::attr(href)", nil, nil), []Link{{"/1", "one"}})
	assertEqual(t, "text", links("p::text", nil, nil), []Link{{"/5", "/5"}})
}

func TestMetaRefresh(t *testing.T) {
	for source, expected := range map[string]Refresh{
		`<base href=/n/><meta content="0; url=page" http-equiv="refresh">`: {URL: "page", Base: "/n/"},
		`<META HTTP-EQUIV = Refresh CONTENT="5.5,URL = 'a b'c">`:           {URL: "a b", Delay: 5 * time.Second},
		`<meta http-equiv=refresh content="1 /a?b&amp;c">`:                 {URL: "/a?b&c", Delay: time.Second},
		` {"page": "<meta http-equiv=refresh content='0;url=a'>"}`:         {},
		`<rss><![CDATA[<p><meta http-equiv=refresh content="0;url=a">]]>`:  {},
		`<meta http-equiv=refresh content=30>`:                             {},
		`<meta http-equiv=refresh content="soon;url=a">`:                   {},
		`<noscript><link><meta http-equiv=refresh content="0;url=a">`:      {},
		`<!-- <meta http-equiv=refresh content="0;url=a"> -->`:             {},
	} {
		got, ok := FindMetaRefresh([]byte(source), "text/html")
		got.Charset = ""
		assertEqual(t, source, []any{got, ok}, []any{expected, expected.URL != ""})
	}
}

func TestDetectKind(t *testing.T) {
	longComment := "<!--" + strings.Repeat("x", 2000) + "-->"
	for _, c := range []struct {
		contentType, head string
		expected          Kind
	}{
		{"text/html", "<p>", HTML}, {"", "hello", HTML}, {"application/json", "{}", HTML}, {"text/html", "", HTML},
		{"text/html", "BMW cars", HTML},
		{"application/octet-stream", "<h1>", HTML}, {"application/xhtml+xml", `<?xml version="1.0"?><html>`, HTML},
		{"text/xml", "<!DOCTYPE html>", HTML},
		{"text/html", `<?xml version="1.0"?><div>`, HTML},
		{"text/html", "\n<?xml version='1.0'?><!-- <html> --><rss>", XML}, {"text/html", "<urlset>", XML},
		{"text/plain", "<?xml version='1.0'?><shop>", XML}, {"Application/Atom+XML; charset=utf-8", "<a>", XML},
		{"", "\xff\xfe<\x00r\x00s\x00s\x00>\x00", XML},
		{"text/html", "Notice: x\n<?xml version='1.0'?><rss>", XML},
		{"text/html", "<br /><b>Warning</b><?xml version='1.0'?><feed>", XML},
		{"text/html", `{"a": "<?xml version='1.0'?><rss>"}`, HTML},
		{"text/html", "<pre><?xml version='1.0'?><rss>", HTML},
		{"text/html", longComment + "<rss>", XML}, {"text/html", "<?xml version='1.0'?>" + longComment + "<html>", HTML},
		{"text/html", "<?xml version='1.0'?><head>", HTML}, {"text/html", `<?xml encoding="UTF-8"><meta>`, HTML},
		{"text/html", "<?xml version='1.0'?><data>", XML},
		{"text/html", "%PDF-1.7", Other}, {"", "\x89PNG\r\n\x1a\n\x00", Other}, {"image/svg+xml", "<svg>", Other},
		{"application/zip", "PK\x03\x04", Other},
	} {
		assertEqual(t, c.contentType+" "+c.head, DetectKind(c.contentType, []byte(c.head)), c.expected)
	}
}

func TestTable(t *testing.T) {
	for _, test := range []struct{ source, expected string }{
		{"<tr><th>A<th>B<tr><td>1<td><table><tr><td>2</table><tr><th>A<th>B<tr><th>3", `{"A":"1","B":"2"}{"A":"3"}`},
		{"<tr><td>A<td><td>A<tr><td>1<td>2<td>3<td>4", `{"A":"1","2":"2","A_2":"3","4":"4"}`},
		{
			"<tr><th>A<th>B<th>C<tr><td colspan=2>1<td rowspan=3>2<tr><td>3<td>4<tr><td>5",
			`{"A":"1","B":"1","C":"2"}{"A":"3","B":"4","C":"2"}{"A":"5","B":"","C":"2"}`,
		},
		{
			"<tr><th colspan=3>Title<tr><th rowspan=2>N<th colspan=2>P<tr><th>lo<th>hi<tr><td>1<td>2<td>3",
			`{"N":"1","P lo":"2","P hi":"3"}`,
		},
		{
			"<tr><th>A<th>B<tr><td rowspan='2;'>1<td>2<tr><td>3<tr><td colspan=2px>4",
			`{"A":"1","B":"2"}{"A":"1","B":"3"}{"A":"4","B":"4"}`,
		},
		{"<tr><th colspan=2>Facts<tr><th>A<td>1<tr><th>B<td>2", `{"A":"1","B":"2"}`},
		{"<tr><th>A<td>1<td>3<tr><th>B<td>2", `{"A":"1","B":"2"}{"A":"3","B":""}`},
		{"<tr><td><th>A<tr><th>x<td>1", `{"1":"x","A":"1"}`},
		{"<tfoot><tr><td>sum</tfoot><tr><th>A<tr><td>1", `{"A":"1"}{"A":"sum"}`},
		{"<tr><td width=9><td><tr><th>A<th>B<tr><td>1<td>2", `{"A":"1","B":"2"}`},
		{"<tr><th>A<th>B<tr><td colspan=100>all", `{"A":"all","B":"all"}`},
		{
			"<caption>c</caption><thead><tr><td>A</thead><tbody><tr></tr><tr><td>1</tbody><tfoot><tr><td>sum</tfoot>",
			`{"A":"1"}{"A":"sum"}`,
		},
	} {
		got := ""
		for _, record := range Table([]Node{parsePage(t, "<table>"+test.source+"</table>")}) {
			text, _ := record.MarshalJSON()
			got += string(text)
		}
		assertEqual(t, test.source, got, test.expected)
	}
}

func TestJSONLD(t *testing.T) {
	root := parsePage(t, `<script type=application/ld+json>{"@type":"List","of":[{"@type":"Product","n":3}]}</script>
<script type=application/ld+json>{broken</script>
<script type="Application/LD+JSON; x">//<![CDATA[
{"@graph":[{"@type":["Thing","https://schema.org/Product"],"n":"a
b",}]};
//]]></script>
<div itemscope itemtype=http://schema.org/Product itemref=far><h1 itemprop=name>Mug</h1><img itemprop=image src=1><link itemprop=image href=2>
<p itemprop=offers itemscope itemtype=http://schema.org/Offer id=o itemref=o><b itemprop=price content=9.90>9,90</b></div><i id=far itemprop=sku>7</i>`)
	offer := `{"@type":"Offer","price":"9.90"}`
	assertEqual(t, "Offer", fmt.Sprint(JSONLD(root, "Offer")), "["+offer+"]")
	products := JSONLD(root, "Product")
	if len(products) != 3 {
		t.Fatalf("got %v, expected three products", products)
	}
	assertEqual(t, "loose", strings.Fields(*products[0].Get("n").Text()), []string{"a", "b"})
	assertEqual(t, "Product", fmt.Sprint(products[1:]),
		`[{"@type":"Product","name":"Mug","image":["1","2"],"offers":`+offer+`,"sku":"7"} {"@type":"Product","n":3}]`)
}

func TestForm(t *testing.T) {
	const urlencoded = " application/x-www-form-urlencoded utf-8"
	for _, c := range []struct{ source, click, expected string }{
		{`<table><form method=post action=/in><tr><td><input type=hidden name=t value=k><select name=c multiple><option selected> a  b<option selected value=v><option>z</select>
			<input type=checkbox name=n checked><input type=checkbox name=off><input name=d disabled><input type=submit name=go value=F></td></tr></form><tr><td><input name=out></table>`,
			"", "POST /in" + urlencoded + " t=k c=a b c=v n=on go=F"},
		{`<input form=f name=a><form id=f><input form=g name=b><fieldset disabled><legend><input name=c></legend>` +
			`<input name=d></fieldset></form><button form=f name=e>`,
			"", "GET " + urlencoded + " a= c= e="},
		{`<form><input type=radio name=r value=1 checked><input type=radio name=r value=2 checked><select name=s>` +
			`<option disabled>a<option>b</select>` +
			"<textarea name=t>\nx\ny</textarea><input type=reset name=z><input type=hidden name=_charset_>" +
			"<input type=image name=i>",
			"", "GET " + urlencoded + " r=2 s=b t=x\r\ny _charset_=UTF-8 i.x=0 i.y=0"},
		{`<form action=a accept-charset="bogus, latin1"><button name=b value=1></button><input type=file name=f>` +
			`<button name=b value=2 formaction=z formmethod=POST formenctype=multipart/form-data><i>`,
			"button i", "POST z multipart/form-data windows-1252 f= b=2"},
		{`<div><form></div><input name=a></form><form><input name=b>`, "", "GET " + urlencoded + " a="},
		{`<form><button type=button>`, "button", `click: "button" matches no enabled submit button of the form`},
		{`<p>`, "", "there is no form at, in or around this <body>"},
	} {
		var click *Selector
		if c.click != "" {
			click = MustCSS(c.click)
		}
		form, err := MustCSS("body").First(parsePage(t, c.source)).Form(click)
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.Join([]string{form.Method, form.Action, form.Enctype, form.Charset}, " ")
			for _, field := range form.Fields {
				got += " " + field.Name + "=" + field.Value
			}
		}
		assertEqual(t, c.source, got, c.expected)
	}
}

func FuzzHTML(f *testing.F) {
	f.Add(`<tr><td rowspan=2 itemscope itemref=a id=a><script/><form><select name=a><option><table><form>` +
		`<meta http-equiv=refresh content="1;url='">`)
	f.Fuzz(func(t *testing.T, source string) {
		root := Fragment(source)
		if text := root.Text(); text != strings.TrimSpace(text) {
			t.Errorf("%q is not trimmed", text)
		}
		for _, form := range allForms.All(root) {
			if _, err := form.Form(nil); err != nil {
				t.Error(err)
			}
		}
		_, _, _, _ = Table([]Node{root}), JSONLD(root, "a"), root.Lines(), DetectKind("", []byte(source))
		FindMetaRefresh([]byte(source), "")
	})
}
