package source

import (
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// builder converts the YAML library's tree to nodes, and rejects input that YAML would silently reinterpret.
type builder struct {
	file      *File
	errs      *Errors
	anchors   map[string]anchor
	nodeCount int
	overLimit bool
}

type anchor struct {
	node *Node
	size int
}

func (b *builder) buildNode(n ast.Node, depth int) *Node {
	node := &Node{Pos: b.findPos(n.GetToken())}
	b.nodeCount++
	if depth > maxDepth {
		b.reportLimit(node, tooDeepMessage)
		return node
	}
	switch n := n.(type) {
	case *ast.MappingNode:
		b.buildMapping(node, n.Values, depth)
		node.Plain = n.IsFlowStyle
		if !node.Plain && len(node.Entries) > 0 {
			node.Pos = node.Entries[0].Key.Pos
		}
	case *ast.MappingValueNode:
		b.buildMapping(node, []*ast.MappingValueNode{n}, depth)
	case *ast.SequenceNode:
		node.Kind = List
		node.Plain = n.IsFlowStyle
		for _, item := range n.Values {
			element := b.buildValue(item, node, depth)
			if n.IsFlowStyle {
				element = rejoinSplitScalar(element)
			}
			node.Items = append(node.Items, element)
		}
	case *ast.AnchorNode:
		before := b.nodeCount
		node = b.buildValue(n.Value, node, depth)
		b.anchors[n.Name.GetToken().Value] = anchor{node, b.nodeCount - before}
	case *ast.AliasNode:
		return b.resolveAlias(node, n.Value.GetToken().Value)
	case *ast.LiteralNode:
		if header, _, _ := strings.Cut(node.restOfLine(), " #"); strings.Trim(header, "|>+-0123456789 \t") != "" {
			b.errs.addQuotingError(node, "YAML reads this as the start of a block of text; quote the value")
		} else {
			node.Kind = Scalar
			node.Text = n.Value.Value
			node.Block = true
		}
	case *ast.NullNode:
		node.Kind = Null
		node.Text = n.Token.Value
		node.Plain = true
	case ast.ScalarNode:
		b.buildScalar(node, n.GetToken())
	default:
		b.errs.addQuotingError(node, "YAML reads this as a complex key; quote the value")
	}
	return node
}

// rejoinSplitScalar works around a library bug: inside braces, it parses [td:last-child] as a list of one mapping.
func rejoinSplitScalar(element *Node) *Node {
	if element.Kind != Mapping || len(element.Entries) != 1 || !element.Entries[0].Key.Plain {
		return element
	}
	key := element.Entries[0].Key
	rest := key.restOfLine()
	written := rest[:findFlowValueEnd(rest)]
	if strings.HasPrefix(element.restOfLine(), "{") || strings.Contains(written, ": ") ||
		!strings.HasPrefix(written, key.Text+":") {
		return element
	}
	return &Node{Kind: Scalar, Pos: key.Pos, Text: written, Plain: true}
}

func (b *builder) reportLimit(at *Node, message string) {
	if !b.overLimit {
		b.errs.Add(at.Pos, "%s", message)
	}
	b.overLimit = true
}

func (b *builder) resolveAlias(at *Node, name string) *Node {
	target, ok := b.anchors[name]
	if !ok {
		b.errs.addQuotingError(at, "YAML reads the * as an alias, and no anchor has that name; quote the value")
		return at
	}
	b.nodeCount += target.size
	if b.nodeCount > maxNodes {
		b.reportLimit(at, "aliases expand this spec to more than 200,000 values")
		return at
	}
	return target.node
}

func (b *builder) buildScalar(node *Node, t *token.Token) {
	node.Kind = Scalar
	node.Text = t.Value
	node.Plain = t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	// The library drops the tabs inside a plain scalar.
	if written := strings.TrimSpace(t.Origin); node.Plain && strings.ReplaceAll(written, "\t", "") == t.Value {
		node.Text = written
	}
}

// buildValue builds the value after a key or a dash. An absent value is an error.
func (b *builder) buildValue(n ast.Node, after *Node, depth int) *Node {
	if !isAbsent(n) {
		return b.buildNode(n, depth+1)
	}
	broken := &Node{Pos: after.Pos}
	rest := after.restOfLine()
	colon, comment := strings.Index(rest, ":"), strings.Index(rest, " #")
	switch {
	case comment > colon && len(rest) > comment+2 && rest[comment+2] != ' ':
		broken.Pos.Col += utf8.RuneCountInString(rest[:comment+1])
		b.errs.addQuotingError(broken,
			"the value is empty, because YAML reads the # as the start of a comment; quote it")
	default:
		b.errs.Add(after.Pos, "the value is empty; add one, or write {} or null if that is meant")
	}
	return broken
}

func isAbsent(n ast.Node) bool {
	null, ok := n.(*ast.NullNode)
	return n == nil || ok && null.Token.Type == token.ImplicitNullType
}

func hasColon(key *Node) bool {
	return strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(key.restOfLine(), `"'`), key.Text),
		` "'`), ":")
}

// reportStrayKey reports text inside braces that has no colon. It is usually the end of the previous value.
func (b *builder) reportStrayKey(mapping, key *Node) {
	last := len(mapping.Entries) - 1
	switch {
	case last >= 0 && mapping.Entries[last].Value.Kind == Invalid:
	case last >= 0 && mapping.Entries[last].Value.Is(Scalar) && mapping.Entries[last].Value.Plain &&
		mapping.Entries[last].Value.Pos.isBefore(key.Pos):
		entry := &mapping.Entries[last]
		b.errs.addCommaError(entry.Value, key)
		entry.Value = &Node{Pos: entry.Value.Pos}
	default:
		b.errs.Add(key.Pos, "YAML reads %q as a key with no value; write a colon and a space after a key", key.Text)
	}
}

func (b *builder) buildMapping(node *Node, pairs []*ast.MappingValueNode, depth int) {
	node.Kind = Mapping
	var merged []*Node
	for _, pair := range pairs {
		key := b.buildNode(pair.Key, depth+1)
		if key.Kind == Null {
			key.Kind = Scalar
		}
		if key.Kind == Scalar && isAbsent(pair.Value) && !hasColon(key) {
			b.reportStrayKey(node, key)
			continue
		}
		value := b.buildValue(pair.Value, key, depth)
		switch {
		case pair.Key.IsMergeKey():
			merged = append(merged, value.Elements()...)
		case key.Kind != Scalar && key.Kind != Invalid:
			b.errs.Add(key.Pos, "a key must be text")
		case key.Kind == Scalar:
			node.Entries = append(node.Entries, Entry{key, value})
		}
	}
	for _, base := range merged {
		if base.Kind != Mapping && base.Kind != Invalid {
			b.errs.Add(base.Pos, "<< merges mappings only")
		}
		for _, entry := range base.Entries {
			if _, overridden := node.Entry(entry.Name()); !overridden {
				node.Entries = append(node.Entries, entry)
			}
		}
	}
}

// findPos returns the position of t. The library's column is wrong if spaces follow the token, so the nearest
// occurrence of the token's text is used.
func (b *builder) findPos(t *token.Token) Pos {
	at := Pos{File: b.file, Line: max(t.Position.Line, 1), Col: max(t.Position.Column, 1)}
	written, _, _ := strings.Cut(strings.TrimSpace(t.Origin), "\n")
	line := at.LineText()
	if len(line) > maxCorrectedLineLength {
		return at
	}
	runes := []rune(line)
	for shift := range len(runes) {
		for _, col := range []int{at.Col - shift, at.Col + shift} {
			if col >= 1 && col <= len(runes) && strings.HasPrefix(string(runes[col-1:]), written) {
				at.Col = col
				return at
			}
		}
	}
	return at
}

// maxCorrectedLineLength is the line length above which the library's column is not corrected, to keep the time linear.
const maxCorrectedLineLength = 1000
