package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the YAML type of a node.
type Kind int

// The kinds of node.
const (
	// Invalid marks a node whose error has been reported.
	Invalid Kind = iota
	Null
	Scalar
	List
	Mapping
)

// Node is a YAML value. A scalar keeps its source text, and the caller decides its type.
type Node struct {
	Kind Kind
	Pos  Pos
	Text string
	// Plain is true for an unquoted scalar, and for a list or mapping in flow style.
	Plain bool
	// Block is true for a block scalar (| or >), which ends with a line break.
	Block   bool
	Items   []*Node
	Entries []Entry
}

// Entry is one key of a mapping with its value.
type Entry struct {
	Key, Value *Node
}

// Name returns the key's text.
func (e Entry) Name() string { return e.Key.Text }

// Is reports whether n is non-nil and of the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Entry returns a mapping's entry for a key.
func (n *Node) Entry(key string) (Entry, bool) {
	if n != nil {
		if i := slices.IndexFunc(n.Entries, func(e Entry) bool { return e.Name() == key }); i >= 0 {
			return n.Entries[i], true
		}
	}
	return Entry{}, false
}

// Get returns a mapping's value for key, or nil if it is absent or null.
func (n *Node) Get(key string) *Node {
	if entry, ok := n.Entry(key); ok && entry.Value.Kind != Null {
		return entry.Value
	}
	return nil
}

// Has reports whether a mapping has a non-null value for any of keys.
func (n *Node) Has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) != nil })
}

// Elements returns a list's items, nothing for nil or null, and otherwise n as a list of one.
func (n *Node) Elements() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// PosAt returns the position of the byte offset in a scalar's text. If folding or escapes prevent that, it returns the
// scalar's position.
func (n *Node) PosAt(offset int) Pos {
	offset = min(max(offset, 0), len(n.Text))
	at, quote := n.Pos, 0
	if !n.Plain {
		quote = 1
	}
	if n.Block {
		return n.findInBlock(offset)
	}
	if rest := n.restOfLine(); quote <= len(rest) && strings.HasPrefix(rest[quote:], n.Text[:offset]) {
		at.Col += quote + utf8.RuneCountInString(n.Text[:offset])
	}
	return at
}

// findInBlock returns the position of offset in a block scalar. It counts non-space characters, which folding
// preserves.
func (n *Node) findInBlock(offset int) Pos {
	before := utf8.RuneCountInString(strings.Join(strings.Fields(n.Text[:offset]), ""))
	for at := n.Pos; at.Line < len(at.File.Lines) && strings.TrimSpace(n.Text[offset:]) != ""; {
		at.Line++
		for i, r := range []rune(at.LineText()) {
			if unicode.IsSpace(r) {
				continue
			}
			before--
			if before < 0 {
				at.Col = i + 1
				return at
			}
		}
	}
	return n.Pos
}

// restOfLine returns the line from the node's first character on.
func (n *Node) restOfLine() string { return n.Pos.restOfLine() }

// Bool parses true or false, case-insensitively.
func (n *Node) Bool() (value, ok bool) {
	if !n.Is(Scalar) {
		return false, false
	}
	value = strings.EqualFold(n.Text, "true")
	return value, value || strings.EqualFold(n.Text, "false")
}

// CheckScalar reports whether n is a scalar, and records an error if it is not.
func (errs *Errors) CheckScalar(n *Node) bool {
	switch {
	case n.Kind == List && n.Plain:
		errs.addQuotingError(n, "expected a single value, but YAML reads this as a list")
	case n.Kind == List:
		errs.Add(n.Pos, "expected a single value, got a list")
	case n.Kind == Mapping:
		errs.Add(n.Pos,
			"expected a single value, got a mapping; quote text that contains a colon or starts with a brace")
	case n.Kind == Null:
		errs.Add(n.Pos, "expected a value, got null")
	}
	return n.Kind == Scalar
}
