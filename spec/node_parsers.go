package spec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/spec/source"
)

// The methods in this file parse a node as a given type. On a mismatch they report an error and return a zero
// value, so that checking continues.

// parseMapping returns a mapping's entries.
func (c *checker) parseMapping(n *source.Node, label string) []source.Entry {
	switch {
	case n.Is(source.Mapping):
		return n.Entries
	case n.Is(source.Scalar) || n.Is(source.List):
		c.errs.Add(n.Pos, "%s must be a mapping", label)
	}
	return nil
}

// parseNonNullEntries returns the entries of a mapping whose value is not null. A null removes an inherited entry.
func (c *checker) parseNonNullEntries(n *source.Node, label string) []source.Entry {
	return slices.DeleteFunc(slices.Clone(c.parseMapping(n, label)), func(e source.Entry) bool {
		return e.Value.Kind == source.Null
	})
}

// parseDeclarations returns the entries of a mapping of mappings, with each null value replaced by an empty mapping.
func (c *checker) parseDeclarations(n *source.Node, label string) []source.Entry {
	entries := slices.Clone(c.parseMapping(n, label))
	for i, entry := range entries {
		if entry.Value.Kind == source.Null {
			entries[i].Value = &source.Node{Kind: source.Mapping, Pos: entry.Value.Pos}
		}
	}
	return entries
}

// checkKeys records an error for each key of n that f does not define, and reports whether n is a mapping.
func (c *checker) checkKeys(n *source.Node, f mappingSchema) bool {
	for _, entry := range c.parseMapping(n, f.name) {
		if name := entry.Name(); name != bareKey && !slices.Contains(f.listKeyNames(), name) {
			if hint := foreignKeyHints[f.name][name]; hint != "" {
				c.errs.Add(entry.Key.Pos, "unknown key %q; %s", name, hint)
			} else {
				c.errs.AddUnknown(entry.Key.Pos, "key", name, f.listKeyNames())
			}
			c.hasUnknownKey[n] = true
		}
	}
	if (c.hasUnknownKey[n] || !n.Is(source.Mapping)) && slices.Contains(routingSchemaNames, f.name) {
		c.routeMayBeHidden = true
	}
	return n.Is(source.Mapping)
}

// foreignKeyHints maps a mapping's name and a key from another crawler framework to a hint about the equivalent here.
var foreignKeyHints = map[string]map[string]string{
	spiderSchema.name: {"start_urls": "write start", "custom_settings": "write settings"},
	valueSchema.name: {
		"selector": "write css, xpath or json", "regex": "write re",
		"attr": "write it in the selector, as in a::attr(href)",
	},
	pageSchema.name: {"each": "it goes inside emit or follow, as in emit: {item: Name, each: li}"},
	requestSchema.name: {
		"callback": "write page", "errback": "write on_error", "meta": "write with", "cb_kwargs": "write with",
		"params":   "write query",
		"formdata": "write body: {form: ...}", "json": "write body: {json: ...}", "restrict_css": "write links",
		"restrict_xpaths": "write links",
	},
}

var routingSchemaNames = []string{spiderSchema.name, pageSchema.name, requestSchema.name, sessionSchema.name}

// reportMissingKey records an error about a missing key, unless n has an unknown key that may be its misspelling.
func (c *checker) reportMissingKey(n *source.Node, format string, args ...any) {
	if !c.hasUnknownKey[n] {
		c.errs.Add(n.Pos, format, args...)
	}
}

// rejectKeys records an error, the key's name followed by reason, for each of keys that n has.
func (c *checker) rejectKeys(n *source.Node, reason string, keys ...string) {
	for _, key := range keys {
		if entry, _ := n.Entry(key); n.Has(key) {
			c.errs.Add(entry.Key.Pos, "%s %s", key, reason)
		}
	}
}

// chooseExclusiveKey returns the first of keys that n has, or "". It records an error for each further one.
func (c *checker) chooseExclusiveKey(n *source.Node, keys ...string) string {
	i := slices.IndexFunc(keys, func(key string) bool { return n.Has(key) })
	if i < 0 {
		return ""
	}
	c.rejectKeys(n, "cannot be combined with "+keys[i], keys[i+1:]...)
	return keys[i]
}

func (c *checker) parseText(n *source.Node) string {
	if n == nil || !c.errs.CheckScalar(n) {
		return ""
	}
	return n.Text
}

// parseConstant returns the text of a scalar that must not be a template.
func (c *checker) parseConstant(n *source.Node) string {
	text := c.parseText(n)
	if strings.Contains(text, "${") {
		c.errs.Add(n.Pos, "this value must be a compile-time constant, so it cannot contain ${...}")
		return ""
	}
	return text
}

func (c *checker) parseConstants(n *source.Node) []string {
	if n == nil {
		return nil
	}
	names := []string{}
	for _, element := range n.Elements() {
		names = append(names, c.parseConstant(element))
	}
	return names
}

func (c *checker) parseChoice(n *source.Node, label string, choices []string) string {
	text := c.parseText(n)
	if n.Is(source.Scalar) && !slices.Contains(choices, text) {
		c.errs.AddUnknown(n.Pos, label, text, choices)
		return ""
	}
	return text
}

func (c *checker) parseBool(n *source.Node) bool {
	on, ok := n.Bool()
	if n != nil && !ok && c.errs.CheckScalar(n) {
		c.errs.Add(n.Pos, "expected true or false, got %q", n.Text)
	}
	return on
}

// parseInt parses an integer in the range from minimum to maximum, inclusive.
func (c *checker) parseInt(n *source.Node, minimum, maximum int) int {
	number, err := strconv.Atoi(c.parseText(n))
	if n.Is(source.Scalar) && (err != nil || number < minimum || number > maximum) {
		c.errs.Add(n.Pos, "%q is not an integer from %d to %d", n.Text, minimum, maximum)
	}
	return number
}

func listKeyNames(keys []keySchema) []string { return mappingSchema{keys: keys}.listKeyNames() }

func listEntryNames(entries []source.Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}
