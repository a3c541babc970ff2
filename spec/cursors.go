package spec

import (
	"slices"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

var cursorSchema = mappingSchema{"cursor", []keySchema{
	{"item", textType, "The item type. Default: the only one."},
	{"field", textType, "The field whose highest written value the cursor holds."},
	{"initial", anyType, "The value until a run has stored one. Default: missing."},
}}

var cursorKinds = []expr.Kind{expr.Int, expr.Float, expr.Decimal, expr.Date, expr.Time, expr.String, expr.JSON}

// Cursor is a variable that holds the highest value that earlier runs wrote in a field.
type Cursor struct {
	At, Name, Item, Field string
}

// checkCursor returns the value of an entry of cursors.
func (c *checker) checkCursor(scope expr.Scope, entry source.Entry) *expr.Term {
	n := entry.Value
	if c.isInferringTypes || !c.checkKeys(n, cursorSchema) {
		return expr.NewInvalid()
	}
	c.rejectInQueueCrawl(entry.Key, "a cursor")
	if c.root.Get("params").Has(entry.Name()) || c.root.Get("let").Has(entry.Name()) {
		c.errs.Add(entry.Key.Pos, "%s is also the name of a param or a let", entry.Name())
	}
	item, field := c.resolveCursorField(n)
	if field == nil {
		return expr.NewInvalid()
	}
	if !slices.Contains(cursorKinds, field.Type.Kind) {
		c.errs.Add(n.Get("field").Pos,
			"a cursor needs an ordered field: give %s.%s the type int, float, decimal, date, datetime or string",
			item.Name, field.Name)
		return expr.NewInvalid()
	}
	c.spider.Cursors = append(c.spider.Cursors, Cursor{entry.Key.Pos.String(), entry.Name(), item.Name, field.Name})
	target := expr.TargetOf(field.Type.NonOptional())
	value := scope.ReadCursor(entry.Name(), target, entry.Key.Pos)
	if initial := n.Get("initial"); initial != nil {
		fallback, _ := c.checkParamDefault(scope, initial, target, true)
		value = expr.Coalesce(value, fallback)
	}
	return expr.WrapFieldError(value, entry.Key.Pos.String(), entry.Name())
}

// resolveCursorField returns the field that a cursor names. A field's type may come from a page that reads the
// cursor, so the types are those of a separate check of the spec.
func (c *checker) resolveCursorField(n *source.Node) (*itemDecl, *expr.Field) {
	probe := newChecker(c.spider.File, c.root, &source.Errors{})
	probe.isInferringTypes = true
	probe.checkSpider()
	probe.errs = c.errs

	var item *itemDecl
	switch {
	case !n.Has("field"), !n.Has("item") && len(probe.items) != 1:
		c.reportMissingKey(n, "a cursor needs item and field")
	case n.Has("item"):
		item = probe.resolveItem(n.Get("item"))
	default:
		item = probe.items[0]
	}
	if item == nil {
		return nil, nil
	}
	return item, (&stepChecker{checker: probe, item: item}).resolveField(n.Get("field"))
}
