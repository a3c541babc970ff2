package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// variablePattern matches a name, and also a string or a member, which contains no variable.
var variablePattern = regexp.MustCompile(`"[^"]*"|'[^']*'|\.?\w+\(?`)

// checkFilesOutput checks an output with format: files. The references to fields stay in its path, for the sink.
func (c *checker) checkFilesOutput(n *source.Node) Output {
	c.rejectKeys(n, "does not apply to format: files", "fields", "table", "batch_items", "mode")
	out := Output{At: n.Pos.String(), Format: output.FormatFiles}
	out.Items, _ = c.checkOutputFilter(n)
	var fields []string
	for _, item := range c.items {
		for _, field := range item.Fields {
			if !field.IsHidden() && (out.Items == nil || slices.Contains(out.Items, item.Name)) {
				fields = append(fields, field.Name)
			}
		}
	}
	fields = slices.Compact(slices.Sorted(slices.Values(fields)))
	if !n.Has("body") {
		c.reportMissingKey(n, "format: files needs body: the field to write")
	}
	out.Body = c.parseChoice(n.Get("body"), "field", fields)

	to, scope := n.Get("to"), c.globalScope
	if !c.errs.CheckScalar(to) {
		return out
	}
	usedFields := []string{out.Body}
	path := expr.ReplaceExpressions(to.Text, func(expression string) string {
		for _, name := range variablePattern.FindAllString(expression, -1) {
			if !slices.Contains(fields, name) {
				continue
			}
			if name != strings.TrimSpace(expression) {
				c.errs.Add(to.Pos, "to takes a field only as ${%s}: compute ${%s} in a field of its own",
					name, expression)
			}
			usedFields = append(usedFields, name)
			scope = scope.With(name, expr.NewString("${"+name+"}"))
			return "${" + name + "}"
		}
		return "x"
	})
	if out.To = c.checkText(scope, to, "to"); out.To == nil || out.To.IsInvalid() || out.Body == "" {
		return out
	}
	if _, err := (output.Spec{To: path, Format: out.Format, Body: out.Body}).Resolve(); err != nil {
		c.errs.Add(to.Pos, "%v", err)
	}
	for _, item := range c.items {
		for _, name := range usedFields {
			hasField := false
			for _, field := range item.Fields {
				hasField = hasField || field.Name == name
			}
			if !hasField && (out.Items == nil || slices.Contains(out.Items, item.Name)) {
				c.errs.Add(n.Pos, "%s has no field %s: select the item types with item", item.Name, name)
			}
		}
	}
	return out
}
