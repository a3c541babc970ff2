package prefilter

import (
	"iter"
	"slices"
)

// Links are the href attributes of a page's a and area elements, in document order. They reference the page.
type Links struct {
	source []byte
	hrefs  []span
}

// All yields the decoded value of each attribute.
func (l *Links) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, href := range l.hrefs {
			if !yield(decodeAttrValue(string(l.source[href.start:href.end]))) {
				return
			}
		}
	}
}

func (p *pass) copyLinks() *Links {
	if p.linksUnknown {
		return nil
	}
	return &Links{p.source, slices.Clone(p.links)}
}

// addLink records the href of the current start tag, whose element is the innermost open one.
func (p *pass) addLink() {
	// The parser moves a link out of a table's structure, and reads xlink:href as href in a foreign element.
	if top := p.top(); top.path&tableStructure != 0 || top.category&foreign != 0 && p.hasAttr("xlink:href") {
		p.linksUnknown = true
	}
	if href, found := p.findAttr("href"); found {
		p.links = append(p.links, href)
	}
}

// addClonedLink repeats the link of a formatting element that the parser clones. Only the position of a clone of the
// latest link is certain.
func (p *pass) addClonedLink(e *element) {
	if e.tag.category&link == 0 || p.top().path&inert != 0 {
		return
	}
	last := len(p.links) - 1
	isLatest := last >= 0 && e.start <= p.links[last].start && p.links[last].start < e.tagEnd
	if isLatest && p.top().path&tableStructure == 0 {
		p.links = append(p.links, p.links[last])
	} else {
		p.linksUnknown = true
	}
}
