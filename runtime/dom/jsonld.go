package dom

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/schemaorg"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// LinkedData selects what JSONLD reads, for use in a Plan.
var LinkedData = MustCSS(`script[type*="ld+json" i], [itemscope]`)

// linkedData is the JSON-LD and microdata under a node.
type linkedData struct {
	objects        []jsonv.Value // at the top level or in a @graph
	invalidScripts []invalidScript
}

type invalidScript struct {
	text string
	err  error
}

// JSONLD is FindLinkedData without the error.
func JSONLD(n Node, typ string) []jsonv.Value {
	objects, _ := FindLinkedData(n, typ)
	return objects
}

// FindLinkedData returns the objects of the schema.org type typ or a subtype, in the JSON-LD and microdata of n.
// Objects at the top level or in a @graph come before nested ones. If typ is "", it returns only those, of any type.
// [jsonv.Link] describes how the values behave. The error is that of a script of the type that cannot be parsed.
func FindLinkedData(n Node, typ string) (found []jsonv.Value, err error) {
	data := n.loadLinkedData()
	for _, script := range data.invalidScripts {
		if typ == "" || schemaorg.MayDeclareType(script.text, typ) {
			err = fmt.Errorf("a JSON-LD script that may have the requested type cannot be read: %w", script.err)
		}
	}
	found = []jsonv.Value{}
	if typ == "" {
		return append(found, data.objects...), err
	}
	isRequestedType := func(t jsonv.Value) bool { return schemaorg.IsSubtype(t.String(), typ) }
	for level := data.objects; len(level) > 0; {
		var next []jsonv.Value
		for _, object := range level {
			for name, member := range object.All() {
				if name == "@type" && slices.ContainsFunc(member.Elements(), isRequestedType) {
					found = append(found, object)
				}
				next = appendObjects(next, member)
			}
		}
		level = next
	}
	return found, err
}

// loadLinkedData parses the linked data under n once, because each field of an item may ask for it.
func (n Node) loadLinkedData() *linkedData {
	data := &linkedData{}
	if n.doc == nil {
		return data
	}
	if cached := n.doc.linkedData[n.ref.Node]; cached != nil {
		return cached
	}
	var scripts, items []jsonv.Value
	var microdata microdataParser
	for _, source := range linkedDataSources.All(n) {
		if source.ref.DataAtom == atom.Script {
			text := source.Text()
			v, err := schemaorg.ParseScript(text)
			if err != nil && strings.Contains(text, "@type") {
				data.invalidScripts = append(data.invalidScripts, invalidScript{text, err})
			}
			scripts = append(scripts, v)
		} else if !microdata.visited[source.ref.Node] {
			items = append(items, microdata.parseItem(source))
		}
	}
	data.objects = appendObjects(nil, jsonv.Link(jsonv.Array(append(scripts, items...)...), cleanString))
	if n.doc.linkedData == nil {
		n.doc.linkedData = map[*html.Node]*linkedData{}
	}
	n.doc.linkedData[n.ref.Node] = data
	return data
}

// appendObjects appends the object v or, if v is an array or a graph, the objects in it. It follows no reference.
func appendObjects(objects []jsonv.Value, v jsonv.Value) []jsonv.Value {
	switch {
	case v.Kind() == jsonv.ArrayKind:
		for _, element := range v.Elements() {
			objects = appendObjects(objects, element)
		}
	case v.Kind() != jsonv.ObjectKind, v.IsReference():
	case v.Get("@type").IsNull() && v.Members().Has("@graph"):
		return appendObjects(objects, *v.Members().Get("@graph"))
	default:
		objects = append(objects, v)
	}
	return objects
}
