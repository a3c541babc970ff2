package article

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom"
)

// A role is what the tag and the attributes of an element say about its text. A greater role overrides a lesser one.
type role uint8

const (
	unknownRole     role = iota
	contentRole          // named as an article or its body
	boilerplateRole      // navigation, advertising, metadata and captions
	declaredRole         // the articleBody of schema.org
	commentsRole         // readers' comments, which are prose and often longer than the article
)

var roleWeights = [...]float64{
	unknownRole: 1, contentRole: 1.2, boilerplateRole: 0.2, declaredRole: 2, commentsRole: 0.03,
}

// getWeight returns the factor for the prose of an element.
func (r role) getWeight() float64 { return roleWeights[r] }

// wordRoles has the words that class names and IDs commonly consist of.
var wordRoles = indexWords(map[role]string{
	contentRole:  "article articlebody entry post story content body main markdown prose",
	commentsRole: "comment comments commentlist disqus replies respond",
	boilerplateRole: "ad ads adv advert advertisement advertising sponsor sponsored promo promotion outbrain taboola " +
		"nav navbar navigation menu breadcrumb breadcrumbs pagination pager toc toolbar sidebar aside rail footer " +
		"share sharing sharedaddy social follow newsletter subscribe subscription signup login cta " +
		"related relatedposts recommended recommendations popular trending teaser readmore " +
		"cookie cookies consent gdpr modal popup overlay " +
		"byline author bio meta date dateline timestamp tags categories copyright disclaimer " +
		"caption credit credits gallery slideshow carousel headerlink editsection print nocontent",
})

func indexWords(lists map[role]string) map[string]role {
	roles := map[string]role{}
	for r, words := range lists {
		for word := range strings.FieldsSeq(words) {
			roles[word] = r
		}
	}
	return roles
}

func classifyElement(n *html.Node) role {
	r := unknownRole
	switch n.DataAtom {
	case atom.Html, atom.Body:
		return unknownRole
	case atom.Article, atom.Main:
		r = contentRole
	case atom.Nav, atom.Aside, atom.Footer, atom.Header, atom.Figcaption, atom.Menu:
		r = boilerplateRole
	}
	for _, attr := range n.Attr {
		switch attr.Key {
		case "class":
			r = max(r, classifyNames(attr.Val))
		case "id":
			if n.DataAtom == atom.Div || n.DataAtom == atom.Ul || n.DataAtom == atom.Ol || attr.Val == "comments" {
				r = max(r, classifyNames(attr.Val)) // The ID of a section or a heading repeats its title.
			}
		case "itemprop", "role":
			r = max(r, classifyProperty(attr.Val))
		}
	}
	if dom.IsCollapsed(n) {
		r = max(r, boilerplateRole)
	}
	return r
}

func classifyProperty(value string) role {
	switch value {
	case "articleBody":
		return declaredRole
	case "main":
		return contentRole
	case "navigation", "complementary", "contentinfo", "banner", "dialog", "search", "author", "datePublished",
		"dateModified", "headline", "caption":
		return boilerplateRole
	case "comment":
		return commentsRole
	}
	return unknownRole
}

// classifyNames returns the greatest role of the words in a list of names such as "post-body shareBar".
func classifyNames(names string) (r role) {
	var buffer [24]byte
	for name := range strings.FieldsSeq(names) {
		word := buffer[:0]
		for i := 0; i <= len(name); i++ {
			isLower := i < len(name) && 'a' <= name[i] && name[i] <= 'z'
			isUpper := i < len(name) && 'A' <= name[i] && name[i] <= 'Z'
			if len(word) > 0 && !isLower && (!isUpper || name[i-1] >= 'a') {
				if isModifier(word) {
					break
				}
				r = max(r, wordRoles[string(word)])
				word = word[:0]
			}
			if isLower || isUpper {
				word = append(word, name[i]|0x20)
			}
		}
	}
	return r
}

// isModifier reports whether the words after word describe a state or a topic, as in "has-sidebar" and "tag-social".
func isModifier(word []byte) bool {
	switch string(word) {
	case "has", "with", "no", "is", "tag", "category", "format", "language":
		return true
	}
	return false
}
