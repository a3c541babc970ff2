package spec

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

func (c *checker) checkOutputs() {
	for _, n := range c.root.Get("outputs").Elements() {
		n = wrapInMapping(n, "to")
		if !c.checkKeys(n, outputSchema) {
			continue
		}
		to := n.Get("to")
		if to == nil {
			c.reportMissingKey(n, "an output needs to: a path, or a store's URL")
			continue
		}
		format := c.parseConstant(n.Get("format"))
		if format == output.FormatFiles {
			c.spider.Outputs = append(c.spider.Outputs, c.checkFilesOutput(n))
			continue
		}
		c.rejectKeys(n, "needs format: files", "body")
		out := Output{
			At: n.Pos.String(), To: c.checkText(c.globalScope.WithSecrets(), to, "to"),
			Table:  c.checkText(c.globalScope, n.Get("table"), "table"),
			Format: format, Mode: c.parseChoice(n.Get("mode"), "mode", outputModes),
			BatchItems: c.checkCount(c.globalScope, n.Get("batch_items"), "batch_items"),
		}
		out.Items, out.Fields = c.checkOutputFilter(n)
		c.checkDestination(n, out)
		c.spider.Outputs = append(c.spider.Outputs, out)
	}
}

func (c *checker) checkOutputFilter(n *source.Node) (items, fields []string) {
	chosen := c.items
	if n.Has("item") {
		chosen = nil
		for _, name := range n.Get("item").Elements() {
			if item := c.resolveItem(name); item != nil {
				chosen = append(chosen, item)
				items = append(items, item.Name)
			}
		}
	}
	var outputFields []string
	for _, item := range chosen {
		for _, field := range item.Fields {
			if !field.IsHidden() && !slices.Contains(outputFields, field.Name) {
				outputFields = append(outputFields, field.Name)
			}
		}
	}
	for _, name := range n.Get("fields").Elements() {
		if slices.Contains(fields, name.Text) {
			c.errs.Add(name.Pos, "fields lists %s twice", name.Text)
		}
		fields = append(fields, c.parseChoice(name, "field", outputFields))
	}
	return items, fields
}

// checkDestination validates the parts of an output that are known at compile time, and records its backends.
func (c *checker) checkDestination(n *source.Node, out Output) {
	to, isLiteral := c.expandWithDefaults(n.Get("to"))
	c.spider.Backends = append(c.spider.Backends, output.BackendsOf(to, out.Format)...)
	if !isLiteral && out.Format == "" || !n.Get("to").Is(source.Scalar) {
		return
	}
	spec := output.Spec{To: to, Format: out.Format, Mode: out.Mode, Items: out.Items, Fields: out.Fields}
	spec.Table, _ = c.expandWithDefaults(n.Get("table"))
	if n.Has("batch_items") {
		spec.BatchItems = 1
	}
	if !isLiteral {
		spec = output.Spec{Format: out.Format}
	}
	if err := output.Check(spec); err != nil {
		c.errs.Add(n.Pos, "%v", err)
	}
}

// expandWithDefaults returns the text of a template with each param replaced by its default. isLiteral is true if it
// has no ${...}.
func (c *checker) expandWithDefaults(n *source.Node) (text string, isLiteral bool) {
	if !n.Is(source.Scalar) {
		return "", false
	}
	return expr.ReplaceExpressions(n.Text, func(expression string) string {
		if param := c.root.Get("params").Get(strings.TrimSpace(expression)); param != nil {
			if fallback := expandParam(param).Get("default"); fallback.Is(source.Scalar) {
				return fallback.Text
			}
		}
		return "x"
	}), !expr.IsTemplate(n.Text)
}

// addTaskBackends records the backend of the URL from, or all the task backends if a param determines the scheme.
func (c *checker) addTaskBackends(from *source.Node) {
	url, _ := c.expandWithDefaults(from)
	switch backends := output.BackendsOf(url, ""); {
	case expr.LeadingText(from.Text) == "":
		c.spider.Backends = append(c.spider.Backends, taskBackends...)
	case len(backends) == 1 && slices.Contains(taskBackends, backends[0]):
		c.spider.Backends = append(c.spider.Backends, backends...)
	default:
		c.errs.Add(from.Pos,
			"a task table is in MySQL, PostgreSQL or SQLite, so from must start with mysql:, postgres: or sqlite:")
	}
}
