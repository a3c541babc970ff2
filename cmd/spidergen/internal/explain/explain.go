// Package explain describes a checked spider: its item types, and its page graph.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// DescribeItems returns a row for each item type, followed by the name, type and attributes of each field.
func DescribeItems(spider *spec.Spider) (rows [][3]string) {
	var addFields func(structType *expr.StructType, indent string)
	addFields = func(structType *expr.StructType, indent string) {
		for _, field := range structType.Fields {
			var attributes []string
			for _, attribute := range []struct {
				name  string
				isSet bool
			}{
				{"key", field.Key}, {"required", field.Required},
				{"not written", field.IsHidden()}, {"from a pipeline", field.SetByPipeline},
			} {
				if attribute.isSet {
					attributes = append(attributes, attribute.name)
				}
			}
			rows = append(rows, [3]string{indent + field.Name, field.Type.String(), strings.Join(attributes, ", ")})
			if nested := field.Type.Innermost().Struct; nested != nil {
				addFields(nested, indent+"  ")
			}
		}
	}
	for _, itemType := range spider.Items {
		rows = append(rows, [3]string{itemType.Name})
		addFields(itemType, "  ")
	}
	return rows
}

// Node is a page, an item type, or a source of requests.
type Node struct {
	Name string
	kind nodeKind
}

type nodeKind int

const (
	pageNode nodeKind = iota
	itemNode
	sourceNode
)

// Edge connects two nodes. Key is the spec key that creates it, and At is that key's position.
type Edge struct {
	From, To Node
	Key, At  string
}

// BuildGraph returns the edges of the spider's page graph, in spec order.
func BuildGraph(spider *spec.Spider) (edges []Edge) {
	addRequest := func(from Node, key string, r *spec.Request) {
		to := from
		if r.Page != nil {
			to = Node{r.Page.Name, pageNode}
		}
		if r.Target == spec.ToForm {
			key += " (submit)"
		}
		edges = append(edges, Edge{from, to, key, r.At})
		if r.OnError != nil {
			edges = append(edges, Edge{from, Node{r.OnError.Name, pageNode}, "on_error", r.At})
		}
	}
	for _, start := range spider.Start {
		key := "url"
		switch {
		case start.Queue != nil:
			key = "queue"
		case start.Tasks != nil:
			key = "tasks"
		}
		addRequest(Node{"start", sourceNode}, key, start.Request)
	}
	for _, session := range spider.Sessions {
		for _, login := range session.Login {
			addRequest(Node{"session " + session.Name, sourceNode}, "login", login)
		}
	}
	for _, rule := range spider.Rules {
		addRequest(Node{"any HTML page", sourceNode}, "rule", rule)
	}
	for _, p := range spider.Pages {
		from := Node{p.Name, pageNode}
		if p.Sitemap != nil {
			edges = append(edges, Edge{from, Node{p.Sitemap.Target.Name, pageNode}, "sitemap", p.At})
		}
		for _, emit := range p.Emits {
			edges = append(edges, Edge{from, Node{emit.Record.Var.Type.Struct.Name, itemNode}, "emit", p.At})
		}
		for _, follow := range p.Follows {
			addRequest(from, "follow", follow)
		}
		for _, paging := range p.Paginate {
			addRequest(from, "paginate", paging.Request)
		}
		if p.Hook != nil {
			edges = append(edges, Edge{from, Node{"hook output", sourceNode}, "go", p.Hook.At})
		}
	}
	return edges
}

// FormatMermaid returns the graph as a Mermaid flowchart.
func FormatMermaid(edges []Edge) string {
	var (
		nodes                []Node
		nodeLines, edgeLines strings.Builder
	)
	getNodeID := func(n Node) int {
		if !slices.Contains(nodes, n) {
			shape := [...]string{pageNode: `["%s"]`, itemNode: `[("%s")]`, sourceNode: `(["%s"])`}[n.kind]
			fmt.Fprintf(&nodeLines, "  n%d"+shape+"\n", len(nodes), escapeLabel(n.Name))
			nodes = append(nodes, n)
		}
		return slices.Index(nodes, n)
	}
	for _, e := range edges {
		fmt.Fprintf(&edgeLines, "  n%d -->|\"%s\"| n%d\n", getNodeID(e.From), e.Key, getNodeID(e.To))
	}
	return "flowchart LR\n" + nodeLines.String() + edgeLines.String()
}

// escapeLabel replaces with entities the characters that would end a label or be parsed as markup.
func escapeLabel(label string) string {
	var out strings.Builder
	for _, r := range label {
		if r < ' ' || strings.ContainsRune("\"#&<>%`", r) {
			fmt.Fprintf(&out, "#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
