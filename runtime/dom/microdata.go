package dom

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
	"github.com/spidergen/spidergen/runtime/dom/internal/schemaorg"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// microdataParser converts microdata items to objects in the shape of JSON-LD. It visits each item once, which also
// breaks itemref cycles.
type microdataParser struct {
	visited map[*html.Node]bool
	ids     map[string]Node
}

func (m *microdataParser) parseItem(n Node) jsonv.Value {
	if m.visited == nil {
		m.visited = map[*html.Node]bool{}
	}
	m.visited[n.ref.Node] = true
	var properties value.Map[[]jsonv.Value]
	add := func(name string, v jsonv.Value) {
		properties.Set(name, append(*cmp.Or(properties.Get(name), new([]jsonv.Value)), v))
	}
	for typ := range strings.FieldsSeq(getAttr(n.ref.Node, "itemtype")) {
		add("@type", jsonv.String(schemaorg.TrimPrefix(typ)))
	}
	if id := n.Attr("itemid"); id != nil {
		add("@id", jsonv.String(*id))
	}
	for child := range n.ref.ChildNodes() {
		m.collectProperties(n.doc.newNode(query.Node{Node: child}), add)
	}
	for id := range strings.FieldsSeq(getAttr(n.ref.Node, "itemref")) {
		if referred, found := m.findByID(n, id); found {
			m.collectProperties(referred, add)
		}
	}
	return jsonv.ObjectOf(properties, func(values []jsonv.Value) jsonv.Value {
		if len(values) == 1 {
			return values[0]
		}
		return jsonv.Array(values...)
	})
}

func (m *microdataParser) collectProperties(n Node, add func(string, jsonv.Value)) {
	isItem := hasAttr(n.ref.Node, "itemscope")
	if names := strings.Fields(getAttr(n.ref.Node, "itemprop")); len(names) > 0 && !m.visited[n.ref.Node] {
		var v jsonv.Value
		if isItem {
			v = m.parseItem(n)
		} else {
			v = getPropertyValue(n)
		}
		for _, name := range names {
			add(name, v)
		}
	}
	for child := n.ref.FirstChild; child != nil && !isItem; child = child.NextSibling {
		m.collectProperties(n.doc.newNode(query.Node{Node: child}), add)
	}
}

func (m *microdataParser) findByID(from Node, id string) (Node, bool) {
	if m.ids == nil {
		m.ids = map[string]Node{}
		full := from.toFullTree().doc
		for n := range full.tree.Root.Descendants() {
			if id := getAttr(n, "id"); id != "" && m.ids[id].doc == nil {
				m.ids[id] = full.newNode(query.Node{Node: n})
			}
		}
	}
	n, found := m.ids[id]
	return n, found
}

func getPropertyValue(n Node) jsonv.Value {
	source := "content"
	switch n.ref.DataAtom {
	case atom.A, atom.Area, atom.Link:
		source = "href"
	case atom.Img, atom.Audio, atom.Video, atom.Source, atom.Track, atom.Embed, atom.Iframe:
		source = "src"
	case atom.Object:
		source = "data"
	case atom.Data, atom.Meter:
		source = "value"
	case atom.Time:
		source = "datetime"
	}
	if text := cmp.Or(n.Attr("content"), n.Attr(source)); text != nil {
		return jsonv.String(*text)
	}
	return jsonv.LocalizedString(n.Text())
}
