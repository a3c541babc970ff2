package markdown_test

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/dom/markdown"
)

func TestConvert(t *testing.T) {
	page := dom.Fragment(`<h2>T</h2><ul><li><a href=/x title="<i>t</i>">l</a> <b>b</b></ul><script>s</script>`)
	pageHTML := page.HTML()
	feed, err := dom.ParseXML([]byte(`<item><text>&lt;b>a&lt;/b></text><body><p><del>b</del></p></body></item>`), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name     string
		node     dom.Node
		expected string
	}{
		{"document", page, "## T\n\n- [l](/x \"<i>t</i>\") **b**"},
		{"element", *dom.MustCSS("b").First(page), "**b**"},
		{"attribute", *dom.MustCSS("a::attr(title)").First(page), "*t*"},
		{"table", dom.Fragment("<table><tr><td>A<tr><td>1</table>"), "| A |\n|---|\n| 1 |"},
		{"XML element with escaped HTML", *dom.MustCSS("text").First(feed.Root()), "**a**"},
		{"XML element with child elements", *dom.MustCSS("body").First(feed.Root()), "~~b~~"},
		{"lazy images", dom.Fragment(`<p><img src="data:image/gif;base64,R0lG"> <noscript><img src=/a.jpg alt=A></noscript>` +
			`<p><img data-src=/b.jpg alt=B><p>c<noscript><img src=/counter></noscript>`), "![A](/a.jpg)\n\n![B](/b.jpg)\n\nc"},
		{"languages", dom.Fragment(`<div class="highlight-python notranslate"><div class=highlight><pre>a</pre></div></div>` +
			`<pre><code data-lang=go>b</code></pre><div class=highlight-default><pre>c</pre></div>`),
			"```python\na\n```\n\n```go\nb\n```\n\n```\nc\n```"},
		{"anchor without href", dom.Fragment("<h2><a name=a></a>Title</h2>"), "## Title"},
		{"zero node", dom.Node{}, ""},
	} {
		if got := markdown.Convert(test.node); got != test.expected {
			t.Errorf("%s: got %q, expected %q", test.name, got, test.expected)
		}
	}
	if got := page.HTML(); got != pageHTML {
		t.Errorf("Convert modified the document: got %q, expected %q", got, pageHTML)
	}
}
