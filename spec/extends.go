package spec

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/source"
)

// parseWithExtends parses a spec and merges it into the specs that it extends. chain lists the files that extend it.
func parseWithExtends(path string, data []byte, chain []string, errs *source.Errors) *source.Node {
	root := source.Parse(path, data, errs)
	if root == nil || root.Kind == source.Invalid {
		return nil
	}
	if root.Kind != source.Mapping {
		errs.Add(root.Pos, "a spec must be a mapping, with keys such as start and pages")
		return nil
	}
	extends := root.Get("extends")
	if extends == nil {
		return root
	}
	if extends.Kind != source.Scalar {
		errs.Add(extends.Pos, "extends takes the path of one spec")
		return nil
	}
	parentPath := resolveSpecPath(extends)
	chain = append(chain, filepath.Clean(path))
	if slices.Contains(chain, parentPath) {
		errs.Add(extends.Pos, "%s extends itself, directly or through other specs", parentPath)
		return nil
	}
	data, err := os.ReadFile(parentPath)
	if err != nil {
		errs.Add(extends.Pos, "%v", err)
		return nil
	}
	parent := parseWithExtends(parentPath, data, chain, errs)
	if parent == nil {
		return nil
	}
	return omitKeys(mergeEntries(omitKeys(parent, "name"), root, mergeSection), "extends")
}

// resolveSpecPath resolves a path against the directory of the file that contains it.
func resolveSpecPath(path *source.Node) string {
	if filepath.IsAbs(path.Text) {
		return filepath.Clean(path.Text)
	}
	return filepath.Join(filepath.Dir(path.Pos.File.Path), filepath.FromSlash(path.Text))
}

// mergeFunc merges the values that a parent and a child spec both define for key.
type mergeFunc func(key string, parent, child *source.Node) *source.Node

func mergeSection(section string, parent, child *source.Node) *source.Node {
	switch section {
	case "pipelines":
		return &source.Node{
			Kind: source.List, Pos: child.Pos, Items: slices.Concat(parent.Elements(), child.Elements()),
		}
	case "params":
		return mergeEntries(parent, child, mergeParam)
	case "settings":
		return mergeEntries(lowercaseKeys(parent), lowercaseKeys(child), mergeAny)
	case "items":
		return mergeEntries(parent, child, mergeValues)
	}
	return mergeAny(section, parent, child)
}

func mergeAny(key string, parent, child *source.Node) *source.Node {
	switch key {
	case "let", "keep", "fields":
		return mergeValues(key, parent, child)
	}
	return mergeEntries(parent, child, mergeAny)
}

func mergeValues(_ string, parent, child *source.Node) *source.Node {
	return mergeEntries(parent, child, mergeValue)
}

// mergeEntries merges two mappings. If either is not a mapping, child replaces parent.
func mergeEntries(parent, child *source.Node, merge mergeFunc) *source.Node {
	if parent.Kind != source.Mapping || child.Kind != source.Mapping {
		return child
	}
	merged := &source.Node{Kind: source.Mapping, Pos: child.Pos}
	for _, inherited := range parent.Entries {
		switch override, overridden := child.Entry(inherited.Name()); {
		case !overridden:
			merged.Entries = append(merged.Entries, inherited)
		case override.Value.Kind != source.Null:
			merged.Entries = append(merged.Entries,
				source.Entry{Key: override.Key, Value: merge(override.Name(), inherited.Value, override.Value)})
		}
	}
	for _, override := range child.Entries {
		if _, inherited := parent.Entry(override.Name()); !inherited {
			merged.Entries = append(merged.Entries, override)
		}
	}
	return merged
}

// lowercaseKeys lowercases the keys, so that a child can override a setting regardless of letter case.
func lowercaseKeys(n *source.Node) *source.Node {
	n = omitKeys(n)
	for i, entry := range n.Entries {
		key := *entry.Key
		key.Text = strings.ToLower(key.Text)
		n.Entries[i].Key = &key
	}
	return n
}

// mergeParam lets a bare value override a param's default and keep its type.
func mergeParam(_ string, parent, child *source.Node) *source.Node {
	parent, child = expandParam(parent), expandParam(child)
	if _, overridden := child.Entry("default"); overridden {
		parent = omitKeys(parent, "default")
	}
	return mergeEntries(parent, child, mergeAny)
}

var itPattern = regexp.MustCompile(`\bit\b`)

// readsIt reports whether the expr step computed, which may be nil, uses the result of the earlier steps.
func readsIt(computed *source.Node) bool {
	return computed != nil && itPattern.MatchString(computed.Text)
}

// mergeValue replaces the source of a value if child defines one, and keeps the parent's other keys.
func mergeValue(key string, parent, child *source.Node) *source.Node {
	parent, child = expandValue(parent), expandValue(child)
	_, isFixed := child.Entry("const")
	hasSource := isFixed && !parent.Has("const") || child.Has("css", "xpath", "re", "json", "const", "each", bareKey) ||
		child.Has("expr") && (parent.Has("each") || !readsIt(child.Get("expr")))
	if hasSource {
		// The fields of a list or a map belong to its each, and a constant has none.
		if (parent.Has("each") && !child.Has("each") || isFixed) && !child.Has("fields") {
			parent = omitKeys(parent, "fields", "pairs")
		}
		parent = omitKeys(parent, "css", "xpath", "remove", "re", "json", "expr", "const", "each", "split_at", bareKey)
	}
	switch {
	case child.Has("fields"):
		parent = omitKeys(parent, "pairs")
	case child.Has("pairs"):
		parent = omitKeys(parent, "fields")
	}
	return mergeAny(key, parent, child)
}

// citeMergedLines adds the line of the other spec to the errors, from index start, about a value whose keys come from
// several specs.
func (c *checker) citeMergedLines(value *source.Node, start int) {
	const prefix = "; this value also has "
	for i := start; i < len(*c.errs); i++ {
		err := &(*c.errs)[i]
		isOnLine := func(pos source.Pos) bool { return pos.File == err.Pos.File && pos.Line == err.Pos.Line }
		isAboutValue := isOnLine(value.Pos) ||
			slices.ContainsFunc(value.Entries, func(e source.Entry) bool { return isOnLine(e.Key.Pos) })
		other := slices.IndexFunc(value.Entries, func(e source.Entry) bool { return e.Key.Pos.File != err.Pos.File })
		if isAboutValue && other >= 0 && !strings.Contains(err.Message, prefix) {
			key := value.Entries[other].Key
			err.Message += prefix + strings.Replace(key.Text, bareKey, "its source", 1) + " from " + key.Pos.String()
		}
	}
}

// expandParam converts `name: x` to `name: {default: x}`.
func expandParam(n *source.Node) *source.Node {
	return wrapInMapping(n, "default")
}

// bareKey is the key of a bare selector or template in a value's mapping. It cannot occur in a spec.
const bareKey = "\x00"

// expandValue converts a bare selector or template to a mapping.
func expandValue(n *source.Node) *source.Node {
	return wrapInMapping(n, bareKey)
}

// wrapInMapping returns n if it is a mapping, and otherwise the mapping {key: n}.
func wrapInMapping(n *source.Node, key string) *source.Node {
	if n.Kind == source.Mapping {
		return n
	}
	name := &source.Node{Kind: source.Scalar, Pos: n.Pos, Text: key}
	return &source.Node{Kind: source.Mapping, Pos: n.Pos, Entries: []source.Entry{{Key: name, Value: n}}}
}

func omitKeys(mapping *source.Node, keys ...string) *source.Node {
	rest := *mapping
	rest.Entries = slices.DeleteFunc(slices.Clone(mapping.Entries), func(e source.Entry) bool {
		return slices.Contains(keys, e.Name())
	})
	return &rest
}
