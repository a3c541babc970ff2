package markdown

import (
	"regexp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom"
)

// languageClassPattern matches the classes with which highlighters name a language: those of HTML's convention, Sphinx,
// GitHub, Pandoc and SyntaxHighlighter.
var languageClassPattern = regexp.MustCompile(
	`(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|sourceCode |brush: ?)([\w+#.-]+)`)

var (
	languageNamePattern = regexp.MustCompile(`^[\w+#.-]+$`)
	nonLanguages        = []string{"default", "none", "plain", "plaintext", "text", "wrapper", "container", "rouge"}
)

// prepareTree rewrites the markup that the converter would misread, and returns root.
func prepareTree(root *html.Node) *html.Node {
	for _, n := range slices.Collect(root.Descendants()) {
		switch n.DataAtom {
		case atom.Pre:
			if language := findLanguage(n); language != "" {
				n.Attr = []html.Attribute{{Key: "class", Val: "language-" + language}}
			}
		case atom.Noscript:
			replaceLazyImage(n)
		case atom.Img:
			loadLazyImage(n)
		}
	}
	return root
}

// findLanguage looks at a code block's code element, at the block, and at the two wrappers around it.
func findLanguage(pre *html.Node) string {
	candidates := []*html.Node{findDescendant(pre, atom.Code), pre, pre.Parent, pre.Parent.Parent}
	for _, n := range candidates {
		if n == nil {
			continue
		}
		for _, attr := range n.Attr {
			var name string
			switch attr.Key {
			case "data-lang", "data-language":
				name = attr.Val
			case "class":
				if match := languageClassPattern.FindStringSubmatch(attr.Val); match != nil {
					name = match[1]
				}
			}
			if languageNamePattern.MatchString(name) && !slices.Contains(nonLanguages, name) {
				return name
			}
		}
	}
	return ""
}

// replaceLazyImage puts the image of a noscript element in place of the adjacent one that a script would load. Any
// other noscript image is usually a tracking pixel, which the converter omits.
func replaceLazyImage(noscript *html.Node) {
	image := findDescendant(noscript, atom.Img)
	if image == nil {
		return
	}
	previous, next := noscript.PrevSibling, noscript.NextSibling
	for previous != nil && previous.Type != html.ElementNode {
		previous = previous.PrevSibling
	}
	for next != nil && next.Type != html.ElementNode {
		next = next.NextSibling
	}
	for _, lazy := range []*html.Node{previous, next} {
		if lazy != nil && lazy.DataAtom == atom.Img && !hasRealSource(lazy) && hasRealSource(image) {
			lazy.Attr = image.Attr
			return
		}
	}
}

// loadLazyImage gives an image without a real src the source in its lazy-loading attributes.
func loadLazyImage(image *html.Node) {
	if hasRealSource(image) {
		return
	}
	if source := findSource(image.Attr); source != nil {
		image.Attr = slices.DeleteFunc(image.Attr, isSourceAttribute)
		image.Attr = append(image.Attr, html.Attribute{Key: "src", Val: *source})
	}
}

func hasRealSource(image *html.Node) bool {
	index := slices.IndexFunc(image.Attr, isSourceAttribute)
	return index >= 0 && findSource(image.Attr[index:index+1]) != nil
}

func isSourceAttribute(attr html.Attribute) bool { return attr.Key == "src" }

// findSource returns the URL that `type: image` finds in an image with these attributes.
func findSource(attributes []html.Attribute) *string {
	tag := html.Token{Type: html.StartTagToken, Data: "img", Attr: attributes}
	return dom.Fragment(tag.String()).ImageSource()
}

func findDescendant(root *html.Node, tag atom.Atom) *html.Node {
	for n := range root.Descendants() {
		if n.DataAtom == tag {
			return n
		}
	}
	return nil
}
