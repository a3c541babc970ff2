package repair

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// features describes a location in the terms by which it is compared with one in the other page.
type features struct {
	// tags holds the tags of the element and of the ancestors and descendants that have the same text, and ownWords
	// the words of their names. A redesign often adds or removes such wrappers.
	tags, ownWords []string
	// outerWords holds the words of the names of the nearest other ancestors.
	outerWords []string
	// outermost is the outermost of those wrappers.
	outermost      *html.Node
	label, heading string
	// path is the element's position among its siblings, with the tags of its nearest ancestors.
	path string
	// headlineDistance is the length of the text between the headline and the element; negative if it is before it.
	headlineDistance int

	isInNavigation, isSecondary, isStruckOut, followsPeer bool
	role                                                  textRole
}

// textRole is the part of an article that an element is.
type textRole int

const (
	noRole    textRole = iota
	lead               // a paragraph between the headline and the body
	bodyStart          // the first paragraph of the body
	bodyRest           // any later one
	wholeBody
)

// secondaryWords name content that accompanies a value, and is easily taken for it.
var secondaryWords = []string{
	"caption", "figcaption", "figure", "credit", "comment", "newsletter", "promo", "advert", "paywall",
	"modal", "dialog", "button", "recommended", "recommendation",
}

// struckOutRegexp matches the signature of a value that no longer applies, such as the price before a sale.
var struckOutRegexp = regexp.MustCompile(`^(s|del|strike)\.|(?i:line-through|strike|\b(was|old|previous)\b)`)

const maxOuterDepth = 4

func (p *page) getFeatures(at synthesis.Location) *features {
	if known := p.features[at]; known != nil {
		return known
	}
	e, lengths := at.Element, p.Tree.TextLengths
	f := &features{outermost: e, label: p.findLabel(cmp.Or(at.TextNode, e)), heading: p.contexts[e].heading}
	for at.TextNode == nil && at.Attr == "" && synthesis.IsElement(f.outermost.Parent) &&
		lengths[f.outermost.Parent] == lengths[e] {
		f.outermost = f.outermost.Parent
	}
	for wrapper := f.outermost; wrapper != nil; {
		f.tags, f.ownWords = append(f.tags, wrapper.Data), append(f.ownWords, p.nameWords[wrapper]...)
		f.isStruckOut = f.isStruckOut ||
			struckOutRegexp.MatchString(strings.ReplaceAll(formatSignature(wrapper, 1), "_", "-"))
		children := synthesis.ListChildren(wrapper)
		wrapper = nil
		if i := slices.IndexFunc(children, func(child *html.Node) bool {
			return lengths[child] == lengths[e]
		}); i >= 0 && at.Attr == "" {
			wrapper = children[i]
		}
	}
	f.isSecondary = containsAny(secondaryWords, f.tags) || containsAny(secondaryWords, f.ownWords)
	f.followsPeer = p.followsPeer(f.outermost)
	outer := f.outermost.Parent
	for depth := 0; depth < maxOuterDepth && synthesis.IsElement(outer) && outer.Data != "body"; depth++ {
		words := slices.Clip(p.nameWords[outer])
		f.outerWords = append(f.outerWords, words...)
		f.isSecondary = f.isSecondary || depth < 2 && containsAny(secondaryWords, append(words, outer.Data))
		outer = outer.Parent
	}
	f.ownWords, f.outerWords = toWordSet(f.ownWords), toWordSet(f.outerWords)
	f.path = fmt.Sprint(p.typeIndexes[e], formatSignature(e, 3))
	f.isInNavigation = p.isInNavigation[e]
	f.headlineDistance = p.contexts[e].offset - p.contexts[p.headline].offset
	if at.TextNode == nil && at.Attr == "" {
		f.role = p.findRole(f.outermost)
	}
	p.features[at] = f
	return f
}

// followsPeer reports whether an earlier sibling of e has the same tag and classes, and text.
func (p *page) followsPeer(e *html.Node) bool {
	signature := formatSignature(e, 1)
	sibling := synthesis.FindPreviousElement(e)
	for distance := 0; sibling != nil && distance < 4; distance++ {
		if p.Tree.TextLengths[sibling] > 0 && formatSignature(sibling, 1) == signature {
			return true
		}
		sibling = synthesis.FindPreviousElement(sibling)
	}
	return false
}

func (p *page) findRole(e *html.Node) textRole {
	if len(p.body) == 0 || e == p.headline {
		return noRole
	}
	offset, length := p.contexts[e].offset, p.Tree.TextLengths[e]
	first, last := p.body[0], p.body[len(p.body)-1]
	switch {
	case synthesis.IsWithin(first, e) && length == p.Tree.TextLengths[first]:
		return bodyStart
	case synthesis.IsWithin(first, e) && synthesis.IsWithin(last, e):
		return wholeBody
	case offset > p.contexts[first].offset && offset <= p.contexts[last].offset:
		return bodyRest
	case p.headline != nil && offset > p.contexts[p.headline].offset && offset+length <= p.contexts[first].offset &&
		length >= minParagraphLength:
		if p.isParagraph(e) || slices.ContainsFunc(slices.Collect(e.Descendants()), func(inner *html.Node) bool {
			return p.Tree.TextLengths[inner] == length && p.isParagraph(inner)
		}) {
			return lead
		}
	}
	return noRole
}

// computeDigitShare returns the share of digits among the letters and digits of text.
func computeDigitShare(text string) float64 {
	runes := []rune(text)
	digitCount := countMatching(runes, unicode.IsDigit)
	return divide(digitCount, digitCount+countMatching(runes, unicode.IsLetter))
}

// urlShape is what the URLs of one kind of page have in common.
type urlShape struct {
	host, firstDirectory string
	segmentCount         int
	hasQuery             bool
}

func parseURLShape(text string) urlShape {
	url, _ := weburl.Parse(text)
	segments := strings.Split(strings.Trim(url.Path(), "/"), "/")
	shape := urlShape{host: url.Host(), segmentCount: len(segments), hasQuery: url.Query() != ""}
	if len(segments) > 1 && !strings.ContainsFunc(segments[0], unicode.IsDigit) {
		shape.firstDirectory = segments[0]
	}
	return shape
}

// getWeight returns the evidence that two URLs with this shape give. Most links of a site may lack a directory.
func (s urlShape) getWeight() float64 {
	if s.firstDirectory != "" {
		return 3.5
	}
	return 2
}
