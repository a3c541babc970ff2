package specdiff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// compareNodes lists the values that differ, at the deepest path that both trees have.
func (r *Report) compareNodes(path string, before, after *source.Node) {
	switch {
	case before == nil:
		r.Add(Spec, "%s is added: %s", path, yamlwriter.FormatInline(after))
	case after == nil:
		r.Add(Spec, "%s is removed: it was %s", path, yamlwriter.FormatInline(before))
	case before.Is(source.Mapping) && after.Is(source.Mapping):
		r.compareMappings(path, before, after)
	case before.Is(source.List) && after.Is(source.List) && len(before.Items) == len(after.Items):
		for i := range before.Items {
			r.compareNodes(path+"["+strconv.Itoa(i)+"]", before.Items[i], after.Items[i])
		}
	case !isSameScalar(before, after):
		r.Add(Spec, "%s: was %s, now %s", path, yamlwriter.FormatInline(before), yamlwriter.FormatInline(after))
	}
}

// isSameScalar ignores quotes, unless they can change the value's type.
func isSameScalar(a, b *source.Node) bool {
	return a.Kind == b.Kind && a.Kind != source.List && a.Text == b.Text &&
		(a.Plain == b.Plain || !json.Valid([]byte(a.Text)))
}

func (r *Report) compareMappings(path string, before, after *source.Node) {
	beforeKeys, afterKeys := listKeys(before), listKeys(after)
	keys := slices.Concat(beforeKeys, subtract(afterKeys, beforeKeys))
	for _, key := range keys {
		beforeEntry, _ := before.Entry(key)
		afterEntry, _ := after.Entry(key)
		r.compareNodes(strings.TrimPrefix(path+"."+key, "."), beforeEntry.Value, afterEntry.Value)
	}
	// The first page is the default, and the order of an item's fields is that of its columns.
	isOrdered := path == "pages" || strings.HasPrefix(path, "items.") && strings.Count(path, ".") == 1
	if isOrdered && len(keys) == len(beforeKeys) && len(keys) == len(afterKeys) && !slices.Equal(keys, afterKeys) {
		r.Add(Spec, "%s is reordered: %s", path, strings.Join(afterKeys, ", "))
	}
}

func listKeys(mapping *source.Node) (keys []string) {
	for _, entry := range mapping.Entries {
		keys = append(keys, entry.Name())
	}
	return keys
}

// subtract returns the elements of list that other does not contain.
func subtract[T comparable](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(element T) bool { return slices.Contains(other, element) })
}

// scalar is a scalar with the keys that lead to it, and the mappings that have those keys.
type scalar struct {
	text     string
	keys     []string
	mappings []*source.Node
}

func listScalars(n *source.Node, parent scalar) (scalars []scalar) {
	if n == nil {
		return nil
	}
	if n.Kind == source.Scalar {
		return []scalar{{n.Text, parent.keys, parent.mappings}}
	}
	for _, item := range n.Items {
		scalars = append(scalars, listScalars(item, parent)...)
	}
	for _, entry := range n.Entries {
		child := scalar{
			keys:     append(slices.Clip(parent.keys), entry.Name()),
			mappings: append(slices.Clip(parent.mappings), n),
		}
		scalars = append(scalars, listScalars(entry.Value, child)...)
	}
	return scalars
}

// getDefault returns the default of a param, or nil.
func (v revision) getDefault(name string) *source.Node {
	declaration := v.root.Get("params").Get(name)
	if declaration.Is(source.Mapping) {
		return declaration.Get("default")
	}
	return declaration
}

// expandDefaults replaces each param by its default, and each let by its template. Other expressions remain.
func (v revision) expandDefaults(template string) string {
	return v.expandTemplate(template, v.getDefault)
}

func (v revision) expandTemplate(template string, getDefault func(name string) *source.Node) string {
	return expr.ReplaceExpressions(template, func(expression string) string {
		name := strings.TrimSpace(expression)
		if value := getDefault(name); value.Is(source.Scalar) {
			return v.expandDefaults(value.Text)
		}
		let := v.root.Get("let").Get(name)
		if value := cmp.Or(let.Get("const"), let); value.Is(source.Scalar) {
			return v.expandTemplate(value.Text, getDefault)
		}
		return "${" + name + "}"
	})
}
