package dom

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// srcsetURLPattern matches a candidate of a srcset: its URL, which may contain commas, and then its descriptor.
var srcsetURLPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^\s,](?:\S*[^\s,])?(?:\s[^,]*)?`)
})

// MapURLs returns a copy of n.AsHTML() in which convert has replaced the URL of each link, image and embedded resource.
func (n Node) MapURLs(convert func(string) string) Node {
	root := cloneNode(n.AsHTML().withFullSubtree().ref.Node, nil)
	convertCandidate := func(candidate string) string {
		url := strings.Fields(candidate + " .")[0]
		return convert(url) + strings.TrimPrefix(candidate, url)
	}
	for element := root; element != nil; element = query.NextNode(element, nil) {
		for i := range element.Attr {
			switch attr := &element.Attr[i]; {
			case slices.Contains(srcsetAttrs, attr.Key):
				attr.Val = srcsetURLPattern().ReplaceAllStringFunc(attr.Val, convertCandidate)
			case isURLAttr(element, attr.Key) && strings.TrimSpace(attr.Val) != "":
				attr.Val = convert(attr.Val)
			}
		}
	}
	return NewDocument(root).Root()
}

func isURLAttr(element *html.Node, name string) bool {
	switch name {
	case "href", "src", "poster", "action", "cite":
		return element.Namespace == "" // An SVG refers to its own parts.
	}
	return element.Data == "img" && slices.Contains(lazyAttrs, name)
}
