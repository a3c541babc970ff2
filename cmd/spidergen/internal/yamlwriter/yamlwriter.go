// Package yamlwriter builds a spec's syntax tree, and formats it as YAML that parses to the same tree.
package yamlwriter

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/spec/source"
)

// plainStringPrefix matches the start of text that YAML cannot parse as a number or a date.
var plainStringPrefix = regexp.MustCompile(`^(?:[\pL_$/(]|\.[\pL/]|\.$)`)

var reservedWord = regexp.MustCompile(`(?i)^(?:true|false|null|yes|no|on|off|\.inf|\.nan)$`)

// NewString returns a scalar that is quoted if YAML would parse text as another type.
func NewString(text string) *source.Node {
	isPlain := plainStringPrefix.MatchString(text) && !reservedWord.MatchString(text)
	return &source.Node{Kind: source.Scalar, Text: text, Plain: isPlain}
}

// EscapeTemplate escapes text for use as a value that may contain ${...} expressions.
func EscapeTemplate(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// NewBlockMapping returns a mapping that is formatted with one line per entry.
func NewBlockMapping() *source.Node { return &source.Node{Kind: source.Mapping} }

// NewFlowMapping returns a single-line mapping from alternating keys and values. It omits empty values.
func NewFlowMapping(pairs ...string) *source.Node {
	mapping := &source.Node{Kind: source.Mapping, Plain: true}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			AddEntry(mapping, pairs[i], NewString(pairs[i+1]))
		}
	}
	return mapping
}

// AddEntry appends an entry to a mapping, unless value is nil, and returns the mapping.
func AddEntry(mapping *source.Node, key string, value *source.Node) *source.Node {
	if value != nil {
		mapping.Entries = append(mapping.Entries, source.Entry{Key: NewString(key), Value: value})
	}
	return mapping
}

// Format returns root as YAML, with blank lines around multiline sections.
func Format(root *source.Node) string {
	var out strings.Builder
	previousIsMultiline := false
	for i, entry := range root.Entries {
		section := formatBlock(&source.Node{Kind: source.Mapping, Entries: []source.Entry{entry}}, "")
		sectionIsMultiline := strings.Count(section, "\n") > 1
		if i > 0 && (sectionIsMultiline || previousIsMultiline) {
			out.WriteByte('\n')
		}
		out.WriteString(section)
		previousIsMultiline = sectionIsMultiline
	}
	return out.String()
}

func isMultiline(n *source.Node) bool { return !n.Plain && len(n.Entries)+len(n.Items) > 0 }

func formatBlock(n *source.Node, indent string) string {
	var out strings.Builder
	for _, entry := range n.Entries {
		out.WriteString(indent + formatKey(entry) + ":")
		if isMultiline(entry.Value) {
			out.WriteString("\n" + formatBlock(entry.Value, indent+"  "))
		} else {
			out.WriteString(" " + formatInline(entry.Value, false) + "\n")
		}
	}
	for _, item := range n.Items {
		if isMultiline(item) {
			out.WriteString(indent + "- " + formatBlock(item, indent+"  ")[len(indent)+2:])
		} else {
			out.WriteString(indent + "- " + formatInline(item, false) + "\n")
		}
	}
	return out.String()
}

// FormatInline returns n as a single-line YAML value.
func FormatInline(n *source.Node) string { return formatInline(n, false) }

func formatInline(n *source.Node, inFlow bool) string {
	var parts []string
	switch n.Kind {
	case source.Mapping:
		for _, entry := range n.Entries {
			parts = append(parts, formatKey(entry)+": "+formatInline(entry.Value, true))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case source.List:
		for _, item := range n.Items {
			parts = append(parts, formatInline(item, true))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case source.Scalar:
		return formatScalar(n, inFlow)
	}
	return "null"
}

// formatKey quotes any key that contains a colon, because the YAML library splits a flow mapping's key there.
func formatKey(entry source.Entry) string {
	name := entry.Name()
	isPlain := (entry.Key.Plain || NewString(name).Plain) && !strings.Contains(name, ":")
	return formatScalar(&source.Node{Text: name, Plain: isPlain}, true)
}

// requiresQuotes matches text that YAML would misinterpret if it were unquoted.
var requiresQuotes = regexp.MustCompile("^$|^[][{},#&*!|>'\"%@`?:<~ ]|^-($|[ -])|^\\.\\.\\.|: | #|[ :]$|<<$|^(?i:null)$")

func formatScalar(n *source.Node, inFlow bool) string {
	text := n.Text
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(text) // Go's escape sequences are valid in YAML
	case n.Plain && !requiresQuotes.MatchString(text) && (!inFlow || !strings.ContainsAny(text, "[]{},")):
		return text
	case strings.Contains(text, "'") && !strings.ContainsAny(text, `"\`):
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
