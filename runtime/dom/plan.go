package dom

import (
	"errors"
	"slices"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
	"github.com/spidergen/spidergen/runtime/dom/internal/prefilter"
	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

// Read is a selector that a page function evaluates on the document, and the selectors that it evaluates on the
// matches.
type Read struct {
	Selector *Selector
	Within   []*Selector
	First    bool // only the first match is used
}

// Plan tells ParseHTML what a page function reads, so that it can omit the rest from the tree. The page's links, base,
// language and source are always available. A plan never changes a result: an unplanned read parses the whole page.
type Plan struct {
	limits map[*Selector]int // the number of matches of each selector that the partial tree guarantees
	filter *prefilter.Filter
}

// linkedDataSources is the copy of LinkedData that JSONLD evaluates. A partial tree has only linkedDataParts of its
// matches, because a microdata item is often the whole body.
var (
	linkedDataSources = MustCSS(LinkedData.source)
	linkedDataParts   = MustCSS(`script[type*="ld+json" i], script[itemscope], [itemscope]::attr(itemscope),
		[itemscope] [itemprop]::attr(itemprop), [itemscope] [itemprop]:not([itemscope], [content])`)
)

// NewPlan returns nil if the reads need the whole tree.
func NewPlan(reads ...Read) *Plan {
	plan := &Plan{limits: map[*Selector]int{}}
	var anchors []query.Anchor
	for _, read := range reads {
		if slices.ContainsFunc(read.Within, func(s *Selector) bool { return !s.IsLocal() }) {
			return nil
		}
		limit := query.NoLimit
		if read.First {
			limit = 1
		}
		evaluated, kept := read.Selector, read.Selector
		if read.Selector == LinkedData {
			evaluated, kept, limit = linkedDataSources, linkedDataParts, query.NoLimit
		}
		plan.limits[evaluated] = max(plan.limits[evaluated], limit)
		readAnchors, ok := kept.query.Anchors()
		if !ok {
			return nil
		}
		for _, anchor := range readAnchors {
			anchor.IsExact = anchor.IsExact && limit == 1
			anchors = append(anchors, anchor)
		}
	}
	plan.filter = prefilter.New(anchors)
	return plan
}

// partialTree is the additional state of a document whose tree contains only what a plan reads.
type partialTree struct {
	plan      *Plan
	links     *prefilter.Links          // nil if they must be read from the full tree
	full      *Document                 // parsed on first use
	fullNodes map[*html.Node]*html.Node // maps nodes of the partial tree to nodes of the full tree
}

// buildPartialTree sets the tree of d to a partial tree, and reports whether that was possible.
func (p *Plan) buildPartialTree(d *Document) bool {
	// The search for markup to repair would add a third to the cost, and the prefilter can tell that there is none.
	result, err := prefilter.Result{}, prefilter.ErrNeedsRepair
	if !d.isXHTML {
		result, err = p.filter.Parse(d.source, false)
	}
	if errors.Is(err, prefilter.ErrNeedsRepair) {
		result, err = p.filter.Parse(d.loadMarkup(), true)
	}
	if err != nil {
		return false
	}
	d.tree.Root = result.Root
	d.partial = &partialTree{plan: p, links: result.Links}
	return true
}

// toFullTree returns the node that corresponds to n in the tree of the whole page.
func (n Node) toFullTree() Node {
	if n.doc == nil || n.doc.partial == nil {
		return n
	}
	partial := n.doc.partial
	if partial.full == nil {
		root, err := parser.ParseHTML(n.doc.loadMarkup())
		if err != nil {
			panic(err) // Unreachable: the prefilter's depth limit is far below the parser's.
		}
		partial.full = &Document{
			tree:    query.Tree{Root: root},
			source:  n.doc.source,
			markup:  n.doc.markup,
			charset: n.doc.charset,
			origin:  n.doc,
		}
	}
	if n.isRoot() {
		return partial.full.Root()
	}
	if partial.fullNodes == nil {
		partial.mapNodes(n.doc)
	}
	n.doc, n.ref.Node = partial.full, partial.fullNodes[n.ref.Node]
	return n
}

// mapNodes fills fullNodes. Each selector of the plan has the same matches, with the same content, in both trees.
func (p *partialTree) mapNodes(partial *Document) {
	p.fullNodes = map[*html.Node]*html.Node{}
	for s, limit := range p.plan.limits {
		if s.IsScalar() {
			continue
		}
		fullMatches := s.appendMatches(nil, p.full.Root(), limit)
		for i, match := range s.appendMatches(nil, partial.Root(), limit) {
			p.fullNodes[match.ref.Node] = fullMatches[i].ref.Node
			if match.IsElement() && s != linkedDataSources {
				p.mapDescendants(match.ref.Node, fullMatches[i].ref.Node)
			}
		}
	}
}

func (p *partialTree) mapDescendants(n, full *html.Node) {
	for n, full := n.FirstChild, full.FirstChild; n != nil; n, full = n.NextSibling, full.NextSibling {
		p.fullNodes[n] = full
		p.mapDescendants(n, full)
	}
}
