package article

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/dom"
)

const sentence = "The council met on Monday and agreed to repair the harbour wall before the winter storms arrive."

// extractText abbreviates sentence as @, in both page and the result.
func extractText(page string) string {
	texts := dom.Texts(Extract(dom.Fragment(strings.ReplaceAll(page, "@", sentence))))
	return strings.ReplaceAll(strings.Join(texts, ""), sentence, "@")
}

func TestExtract(t *testing.T) {
	const menu = `<div><a href=/a>Home</a> <a href=/b>News</a></div>`
	for name, test := range map[string]struct{ page, expected string }{
		"boilerplate": {
			menu + `<div><h1>Title</h1><p class=byline>By A</p><p>1 @<div class=shareBar>Share</div><h2>More</h2>` +
				`<p>2 @<ul><li><a href=/c>Another story</a></ul></div><footer><p>3 @</footer>`,
			"1 @ More 2 @",
		},
		"longer comments": {`<div><p>1 @<p>2 @</div><div id=comments><p>@ @ @<p>@ @ @ @</div>`, "1 @ 2 @"},
		"layout class":    {menu + `<div class="page sidebar-left"><div><p>1 @<p>2 @</div></div>`, "1 @ 2 @"},
		"line breaks":     {`<table><tr><td>` + menu + `<td>1 @<br><br>2 @<br><br>3 @</table>`, "1 @ 2 @ 3 @"},
		"divided body": {
			menu + `<div><div class=part><p>1 @<p>@<p>@<p>@</div><div class=ad>Buy</div>` +
				`<div class=part><p>2 @</div></div>`,
			"1 @ @ @ @ 2 @",
		},
		"documentation": {
			menu + `<main><section><p>Intro<section id=login><h2>Login</h2><p>@<p>@` +
				`<pre><span class=comment>// note</span></pre>` +
				`<table><tr><td><a href=/x>x</a></table></section></section></main>`,
			"Intro Login @ @ // note x",
		},
		"short page": {menu + `<main><h1>Title</h1><p>Closed today.</main>`, "Closed today."},
		"no text":    {`<script>start()</script>`, ""},
	} {
		if got := extractText(test.page); got != test.expected {
			t.Errorf("%s: got %q, expected %q", name, got, test.expected)
		}
	}
}

func FuzzExtractLeavesThePageUnchanged(f *testing.F) {
	f.Add(`<div class="a-Share hasAds"><h1>T</h1><p>` + sentence + `<a href=#>x</a><figure><img><figcaption>c`)
	f.Fuzz(func(t *testing.T, markup string) {
		page := dom.Fragment(markup)
		before := page.HTML()
		if nodes := Extract(page); len(nodes) > 1 || page.HTML() != before {
			t.Errorf("got %d nodes, and the page %q, expected at most 1 and %q", len(nodes), page.HTML(), before)
		}
	})
}
