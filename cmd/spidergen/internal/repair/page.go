package repair

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// page is a recorded or a live response, with the indexes that describe its elements.
type page struct {
	*synthesis.Document
	// metadata holds the values of the page's JSON-LD, microdata and meta tags.
	metadata map[string][]string
	contexts map[*html.Node]textContext
	// nameWords holds the words of each element's names, and typeIndexes its position among siblings with its tag.
	nameWords      map[*html.Node][]string
	typeIndexes    map[*html.Node]int
	isInNavigation map[*html.Node]bool
	// wordCounts holds the number of elements that have each word in their names, such as their classes.
	wordCounts map[string]int
	labels     map[string]bool
	// elementsBySignature groups the elements that come from the same line of the site's template.
	elementsBySignature map[string][]*html.Node
	headline            *html.Node
	// body holds the paragraphs of the page's longest text.
	body []*html.Node
	// visibleText is the text of the whole page.
	visibleText string

	features map[synthesis.Location]*features
}

// textContext describes the text before an element.
type textContext struct {
	// label is the adjacent short text, or a table cell's column header, and heading the nearest heading. Both are
	// normalized.
	label, heading string
	// offset is the length of all the text before the element.
	offset int
}

const maxLabelLength = 40

// parsePage returns nil if the response is not a document that selectors apply to.
func parsePage(response *replay.Response) *page {
	if response == nil {
		return nil
	}
	header := http.Header{}
	for name, text := range response.Headers {
		header.Set(name, text)
	}
	document, err := synthesis.ParseDocument(
		&fetchpage.Page{URL: response.URL, Status: response.Status, Header: header, Body: response.Body})
	if err != nil {
		return nil
	}
	p := &page{Document: document, features: map[synthesis.Location]*features{}}
	if p.Tree != nil {
		p.visibleText = p.Tree.Root.Text()
		p.metadata = readMetadata(p.Tree)
		p.indexTextContexts()
		p.indexNames()
		p.findHeadline()
		p.indexNavigation()
		p.findBody()
	}
	return p
}

func isHeadingTag(tag string) bool {
	return len(tag) == 2 && tag[0] == 'h' && tag[1] >= '1' && tag[1] <= '6'
}

func (p *page) getText(e *html.Node) string { return p.Tree.Nodes[e].Text() }

// getRowText returns the text of a row, which for a term includes its definition.
func (p *page) getRowText(row *html.Node) string {
	if next := synthesis.FindNextElement(row); row.Data == "dt" && next != nil {
		return p.getText(row) + " " + p.getText(next)
	}
	return p.getText(row)
}

func (p *page) indexTextContexts() {
	p.contexts, p.labels = map[*html.Node]textContext{}, map[string]bool{}
	var current textContext
	var visit func(n *html.Node)
	visit = func(n *html.Node) {
		p.contexts[n] = current
		if text := strings.TrimSpace(n.Data); n.Type == html.TextNode && text != "" {
			current.offset += len(text)
			if len(text) > maxLabelLength {
				current.label = ""
			} else if label := synthesis.NormalizeName(text); label != "" {
				current.label, p.labels[label] = label, true
			}
		}
		if synthesis.IsElement(n) && p.Tree.TextLengths[n] == 0 {
			for e := range n.Descendants() {
				p.contexts[e] = current
			}
			return
		}
		for child := range n.ChildNodes() {
			visit(child)
		}
		if synthesis.IsElement(n) && isHeadingTag(n.Data) {
			current.heading = synthesis.NormalizeName(p.getText(n))
		}
	}
	visit(synthesis.ToHTMLNode(p.Tree.Root))
}

// findLabel returns the normalized text that names the value in n, or "".
func (p *page) findLabel(n *html.Node) string {
	for cell, depth := n, 0; cell.Parent != nil && depth < 3; cell, depth = cell.Parent, depth+1 {
		if cell.Data != "td" || !synthesis.IsElement(cell) || cell.Parent.Parent == nil {
			continue
		}
		for header := range cmp.Or(cell.Parent.Parent.Parent, cell.Parent).Descendants() {
			if header.Data != "tr" || !synthesis.IsElement(header) {
				continue
			}
			columns, index := synthesis.ListChildren(header), slices.Index(synthesis.ListChildren(cell.Parent), cell)
			if index < len(columns) && synthesis.IsHeader(header, cell.Parent) {
				return synthesis.NormalizeName(p.getText(columns[index]))
			}
			break
		}
	}
	return p.contexts[n].label
}

// namingAttrs are the attributes whose values describe an element's role.
var namingAttrs = []string{"class", "id", "itemprop", "property", "name", "rel", "data-testid", "data-test"}

// listNameWords returns the distinct words of e's naming attributes and, for a custom element, of its tag.
func listNameWords(e *html.Node) []string {
	var names []string
	if strings.Contains(e.Data, "-") {
		names = append(names, e.Data)
	}
	for _, a := range e.Attr {
		if slices.Contains(namingAttrs, a.Key) {
			names = append(names, a.Val)
		}
	}
	words := slices.DeleteFunc(synthesis.SplitWords(strings.Join(names, " ")), func(word string) bool {
		return len(word) < 3
	})
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, "s")
	}
	return toWordSet(words)
}

// formatSignature returns the tags and classes of e and its ancestors, to the given depth.
func formatSignature(e *html.Node, depth int) string {
	var signature strings.Builder
	for ; synthesis.IsElement(e) && depth > 0; e, depth = e.Parent, depth-1 {
		signature.WriteString(e.Data + "." + synthesis.GetAttr(e, "class") + "<")
	}
	return signature.String()
}

func (p *page) indexNames() {
	p.wordCounts, p.elementsBySignature = map[string]int{}, map[string][]*html.Node{}
	p.nameWords, p.typeIndexes = map[*html.Node][]string{}, map[*html.Node]int{}
	type siblingKey struct {
		parent *html.Node
		tag    string
	}
	siblingCounts := map[siblingKey]int{}
	for _, e := range p.Tree.Elements {
		siblingCounts[siblingKey{e.Parent, e.Data}]++
		p.typeIndexes[e] = siblingCounts[siblingKey{e.Parent, e.Data}]
		p.nameWords[e] = listNameWords(e)
		for _, word := range p.nameWords[e] {
			p.wordCounts[word]++
		}
		signature := formatSignature(e, 2)
		p.elementsBySignature[signature] = append(p.elementsBySignature[signature], e)
	}
}

// getWordWeight returns a weight from 0 to 1 that is lower for a word that many elements have in their names.
func (p *page) getWordWeight(word string) float64 {
	return 1 / (1 + math.Log(float64(max(p.wordCounts[word], 1)))/2)
}

// findHeadline selects the first h1 that is the page's title, or else the first h1.
func (p *page) findHeadline() {
	for _, e := range p.Tree.Elements {
		if e.Data == "h1" && p.Tree.TextLengths[e] > 0 &&
			(p.headline == nil || !p.isTitle(p.headline) && p.isTitle(e)) {
			p.headline = e
		}
	}
}

// indexNavigation marks the regions that link to other pages. One that contains the headline only has such a name, as
// the main column of a layout with a sidebar may.
func (p *page) indexNavigation() {
	p.isInNavigation = map[*html.Node]bool{}
	for _, e := range p.Tree.Elements {
		p.isInNavigation[e] = p.isInNavigation[e.Parent] || !p.Tree.IsXML && e.Data != "html" && e.Data != "body" &&
			synthesis.IsNavigation(e) && !synthesis.IsWithin(p.headline, e)
	}
}

const minParagraphLength = 60

func (p *page) findBody() {
	paragraphs, lengths, longest := map[string][]*html.Node{}, map[string]int{}, ""
	for _, e := range p.Tree.Elements {
		if !p.isParagraph(e) || p.contexts[e].offset < p.contexts[p.headline].offset || p.isInNavigation[e] {
			continue
		}
		signature := formatSignature(e, 3)
		paragraphs[signature] = append(paragraphs[signature], e)
		lengths[signature] += p.Tree.TextLengths[e]
		if lengths[signature] > lengths[longest] {
			longest = signature
		}
	}
	p.body = paragraphs[longest]
}

// isTitle reports whether the page's metadata contains the text of e.
func (p *page) isTitle(e *html.Node) bool {
	text := synthesis.NormalizeName(p.getText(e))
	return slices.ContainsFunc(slices.Concat(p.metadata["title"], p.metadata["og:title"]), func(title string) bool {
		title = synthesis.NormalizeName(title)
		return 3*len(text) > len(title) && strings.Contains(title, text)
	})
}

// isParagraph reports whether e is a p element with a sentence, or holds one directly.
func (p *page) isParagraph(e *html.Node) bool {
	ownLength := p.Tree.TextLengths[e]
	if e.Data != "p" {
		for child := range e.ChildNodes() {
			ownLength -= p.Tree.TextLengths[child]
		}
	}
	return ownLength >= minParagraphLength
}

// isBodySelector reports whether selector has many matches, which hold most paragraphs of the page's body.
func (p *page) isBodySelector(selector *dom.Selector) bool {
	isMatched := map[*html.Node]bool{}
	for _, node := range selector.All(p.Tree.Root) {
		isMatched[synthesis.ToHTMLNode(node)] = true
	}
	return len(isMatched) > 2 && 2*countMatching(p.body, func(e *html.Node) bool {
		return isMatched[e] || isMatched[e.Parent]
	}) > len(p.body)
}
