package dom

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/internal/parse/imagesource"
)

// The attributes that hold an image's sources. Those of lazy-loading scripts come first, because they replace the rest.
var (
	srcsetAttrs = []string{"data-srcset", "data-lazy-srcset", "data-original-set", "data-bgset", "srcset"}
	lazyAttrs   = []string{
		"data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-lazy-load", "data-echo",
		"data-original-src", "data-actualsrc", "data-delayed-url", "data-cfsrc", "data-ezsrc", "nitro-lazy-src",
		"data-lazy-img", "data-flickity-lazyload", "data-splide-lazy", "data-bg", "data-background",
		"data-background-image",
	}
)

// ImageSource returns the unresolved URL of the largest source of an image that is not a placeholder, or nil. An
// element that is not an image stands for the first image in it, and the text of any other node is a URL or a srcset.
func (n Node) ImageSource() *string {
	var source string
	if n.IsElement() && !n.doc.tree.XML {
		source = findImageSource(n.withFullSubtree().ref.Node)
	} else {
		// An element of a feed has the URL in an attribute or as its text.
		source = imagesource.Parse(*cmp.Or(n.Attr("url"), n.Attr("href"), n.Attr("src"), new(n.Text())))
	}
	if source == "" {
		return nil
	}
	return &source
}

func findImageSource(top *html.Node) string {
	switch top.DataAtom {
	case atom.Img:
		return cmp.Or(findLargestSource(top), findNoscriptSource(top))
	case atom.Meta:
		return imagesource.Parse(getAttr(top, "content"))
	case atom.Link:
		return imagesource.Parse(cmp.Or(getAttr(top, "imagesrcset"), getAttr(top, "href")))
	case atom.Video:
		return imagesource.Parse(cmp.Or(getAttr(top, "data-poster"), getAttr(top, "poster")))
	}
	if source := findLargestSource(top); source != "" {
		return source
	}
	for n := range top.Descendants() {
		// A picture's sources are read once, through its first image.
		isImage := n.DataAtom == atom.Img || n.Data == "amp-img"
		if isImage && (n.Parent.DataAtom != atom.Picture || findPreviousImage(n) == nil) {
			if source := findLargestSource(n); source != "" {
				return source
			}
		}
	}
	return ""
}

func findPreviousImage(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.DataAtom != atom.Img; {
		n = n.PrevSibling
	}
	return n
}

// findLargestSource compares the sources of the element n and, in a picture, of the source elements beside it.
func findLargestSource(n *html.Node) string {
	choice := imagesource.Choice{DisplayWidth: parseSpan(n, "width")}
	addSources := func(n *html.Node) {
		for _, name := range lazyAttrs {
			choice.AddLazyURL(getAttr(n, name), getAttr(n, "data-widths"))
		}
		for _, name := range srcsetAttrs {
			choice.AddSrcset(getAttr(n, name))
		}
	}
	addSources(n)
	picture := n
	if n.DataAtom == atom.Img && n.Parent != nil {
		picture = n.Parent
	}
	for child := picture.FirstChild; picture.DataAtom == atom.Picture && child != nil; child = child.NextSibling {
		if child.DataAtom == atom.Source {
			addSources(child)
		}
	}
	if isPixel := getAttr(n, "width") == "1" && getAttr(n, "height") == "1"; !isPixel {
		choice.AddURL(getAttr(n, "src"))
	}
	if _, rest, found := strings.Cut(getAttr(n, "style"), "url("); found && n.DataAtom != atom.Img {
		terminator := ")"
		if rest = strings.TrimSpace(rest); strings.IndexAny(rest, `"'`) == 0 { // Only a quoted URL has parentheses.
			terminator, rest = rest[:1], rest[1:]
		}
		background, _, _ := strings.Cut(rest, terminator)
		choice.AddURL(background)
	}
	return choice.URL
}

// findNoscriptSource returns the source of the copy that follows a lazy image, or its picture, in a noscript.
func findNoscriptSource(n *html.Node) string {
	if n.Parent != nil && n.Parent.DataAtom == atom.Picture {
		n = n.Parent
	}
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
		n = n.NextSibling
	}
	if n == nil || n.DataAtom != atom.Noscript {
		return ""
	}
	return findImageSource(n)
}
