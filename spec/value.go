package spec

import (
	"cmp"
	"strings"

	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// valueContext identifies the field or variable that a value is for.
type valueContext struct {
	name string
	// label names the value in messages, such as Book.price.
	label string
	// structType is the struct type from an earlier definition of the same field, or nil.
	structType *expr.StructType
}

var sourceKeys = []string{bareKey, "const", "css", "xpath", "re", "json", "expr", "each", "fields"}

// checkValue checks a selector, a template or a mapping of steps. It returns nil if the value has no source.
func (c *checker) checkValue(scope expr.Scope, context valueContext, n *source.Node) *expr.Term {
	n = expandValue(n)
	defer c.citeMergedLines(n, len(*c.errs))
	if !c.checkKeys(n, valueSchema) {
		return expr.NewInvalid()
	}
	c.parseText(n.Get("description"))
	computed := n.Get("expr")
	scope.HasFallback = n.Has("default") || computed != nil && strings.Contains(computed.Text, "??")
	if n.Has("each") && !n.Has("fields", "pairs") {
		c.reportMissingKey(n,
			"each needs fields or pairs; for a list of plain values, write a selector with type: list")
		return expr.NewInvalid()
	}
	c.checkSplitAtHasEach(n)
	if n.Has("fields", "pairs") {
		return c.checkNestedValue(scope, context, n)
	}
	target, explicit := c.parseTarget(n)
	var result *expr.Term
	selected := false
	constant, fixed := n.Entry("const")
	switch bare := n.Get(bareKey); {
	case bare.Is(source.List) && len(bare.Items) > 1:
		c.errs.Add(bare.Pos,
			"expected a single value; "+
				"for a fixed list write {const: [...]}, and for the first of several selectors ${css(...) ?? css(...)}")
		return expr.NewInvalid()
	case bare != nil && !bare.Is(source.Scalar):
		c.errs.CheckScalar(bare)
		return expr.NewInvalid()
	case bare != nil && expr.IsTemplate(bare.Text):
		result = scope.CheckTemplate(bare)
	case bare != nil && expr.InferLiteralKind(bare) == expr.Decimal:
		// A number is never a valid selector.
		result = scope.CheckLiteral(bare, target, explicit)
	case bare != nil:
		result, selected = scope.CheckSelector(bare, expr.Bare, nil), true
	case fixed && readsIt(n.Get("expr")) && !n.Has("css", "xpath", "re", "json"):
		result = scope.CheckLiteral(constant.Value, target, false)
	case fixed:
		c.rejectKeys(n, "cannot be combined with const", "css", "xpath", "remove", "re", "json", "expr")
		result = scope.CheckLiteral(constant.Value, target, explicit)
		// A literal is already typed, and the site's format and locale do not apply to it.
		return c.applyDefault(scope, n, result, target, explicit)
	case n.Has(sourceKeys...):
		result, selected = c.checkSelectionSteps(scope, n), true
	case c.hasUnknownKey[n]:
		return expr.NewInvalid()
	default:
		result = scope.ResolveIfDefined(context.name, n.Pos)
	}
	if removed := n.Get("remove"); removed != nil && !n.Has("css", "xpath") {
		result = scope.CheckRemove(cmp.Or(result, expr.NewString("")), removed)
	}
	if computed != nil {
		result = scope.CheckExprStep(computed, result, explicit && target.Lists > 0)
		selected = false
	}
	if result != nil && (explicit || selected) {
		result = scope.Convert(result, target, n.Pos)
	}
	return c.applyDefault(scope, n, result, target, explicit || selected)
}

// checkSelectionSteps checks the steps css or xpath, remove, re and json, in that order. It returns nil if n has none.
func (c *checker) checkSelectionSteps(scope expr.Scope, n *source.Node) *expr.Term {
	var result *expr.Term
	if key := c.chooseExclusiveKey(n, "css", "xpath"); key != "" {
		result = scope.CheckSelector(n.Get(key), expr.Language(key), nil)
		if removed := n.Get("remove"); removed != nil {
			result = scope.CheckRemove(result, removed)
		}
	}
	if pattern := n.Get("re"); pattern != nil {
		result = scope.CheckSearch(pattern, result)
	}
	if path := n.Get("json"); path != nil {
		result = scope.CheckSelector(path, expr.JSONPath, result)
	}
	return result
}

func (c *checker) applyDefault(
	scope expr.Scope, n *source.Node, result *expr.Term, target expr.Target, typed bool,
) *expr.Term {
	fallback := n.Get("default")
	switch {
	case fallback == nil:
		return result
	case expr.HasTemplate(fallback):
		c.errs.Add(fallback.Pos, "a default is a literal; for one that is computed, write expr: it ?? other")
		return expr.NewInvalid()
	case result == nil:
		return scope.CheckLiteral(fallback, target, typed)
	case result.IsInvalid():
		return result
	}
	result = expr.ToPlainValue(result)
	if !typed || target.AnyElement {
		target = expr.TargetOf(result.Type)
	}
	return expr.ApplyDefault(result,
		scope.ExpectType(scope.CheckLiteral(fallback, target, true), result.Type, fallback.Pos))
}

var yearModes = []string{"past", "future"}

// parseTarget parses the keys type, format, locale, timezone and year. explicit is true if n has a type.
func (c *checker) parseTarget(n *source.Node) (target expr.Target, explicit bool) {
	target.Name = "string"
	if name := n.Get("type"); name != nil && c.errs.CheckScalar(name) {
		explicit = true
		text := strings.Join(strings.Fields(name.Text), " ")
		for more := true; more; {
			text, more = strings.CutPrefix(text, "list of ")
			if more {
				target.Lists++
			}
		}
		if text == "list" {
			target.Lists = target.Lists + 1
			text = "string"
			target.AnyElement = true
		}
		target.Name = c.parseChoice(&source.Node{
			Kind: source.Scalar, Pos: name.PosAt(len(name.Text) - len(text)), Text: text,
		}, "type", append(scalarTypes, "list"))
	}
	target.Locale = c.parseValidated(n.Get("locale"), fn.CheckLocale)
	target.Timezone = c.parseValidated(n.Get("timezone"), fn.CheckTimezone)
	target.Year = c.parseChoice(n.Get("year"), "year", yearModes)
	checkFormat := fn.CheckFormat
	if n.Has("year") {
		checkFormat = fn.CheckYearlessFormat
	}
	for _, format := range n.Get("format").Elements() {
		target.Formats = append(target.Formats, c.parseValidated(format, checkFormat))
	}
	if target.Name != "markdown" && target.Name != "html" && target.Name != "" {
		c.rejectKeys(n, "applies only to the types markdown and html", "absolute_links")
	} else if n.Has("absolute_links") {
		target.AbsoluteLinks = c.parseBool(n.Get("absolute_links"))
	}
	switch target.Name {
	case "date", "datetime", "":
	case "int", "float", "decimal", "size", "currency":
		c.rejectKeys(n, "applies only to the types date and datetime", "format", "timezone", "year")
	default:
		c.rejectKeys(n, "needs a type that uses it, such as date or decimal", "format", "timezone", "locale", "year")
	}
	return target, explicit
}

func (c *checker) checkSplitAtHasEach(n *source.Node) {
	if !n.Has("each") {
		c.rejectKeys(n, "needs each: the nodes to group", "split_at")
	}
}

// checkNestedValue checks a struct, a list of structs or a map.
func (c *checker) checkNestedValue(scope expr.Scope, context valueContext, n *source.Node) *expr.Term {
	c.rejectKeys(n, "cannot be combined with fields or pairs", "const", "default", "format", "locale", "timezone",
		"year", "absolute_links")
	if typ := n.Get("type"); typ != nil && (typ.Text != "list" || !n.Has("each") || n.Has("pairs")) {
		c.rejectKeys(n, "cannot be combined with fields or pairs", "type")
	}
	shape := c.chooseExclusiveKey(n, "fields", "pairs")
	var from *expr.Term
	switch {
	case n.Has("each"):
		c.rejectKeys(n, "cannot be combined with each", "css", "xpath", "remove", "re", "json", "expr")
		if splitAt := n.Get("split_at"); splitAt != nil {
			from, scope = scope.CheckGroups(n.Get("each"), splitAt)
		} else {
			from = scope.CheckEach(n.Get("each"))
		}
	case shape == "pairs":
		c.reportMissingKey(n, "pairs needs each")
		return expr.NewInvalid()
	case n.Has(bareKey):
		from = scope.CheckSelector(n.Get(bareKey), expr.Bare, nil)
	default:
		if !n.Has("css", "xpath") {
			c.rejectKeys(n, "needs css or xpath: the nodes to remove elements from", "remove")
		}
		from = c.checkSelectionSteps(scope, n)
		if n.Has("expr") {
			from = scope.CheckExprStep(n.Get("expr"), from, false)
		}
	}
	if shape == "pairs" {
		return c.checkMapPairs(scope, context, n.Get("pairs"), from)
	}
	if context.structType == nil {
		context.structType = c.declareStruct(context.label, n.Get("fields"))
		c.spider.Nested = append(c.spider.Nested, context.structType)
	}
	return scope.BuildStructs(from, n.Has("each"), func(inner expr.Scope) *expr.Record {
		return c.checkRecord(inner, context.structType, context.name, n.Get("fields"))
	})
}

func (c *checker) checkMapPairs(scope expr.Scope, context valueContext, n *source.Node, rows *expr.Term) *expr.Term {
	parts := n.Elements()
	if len(parts) != 2 {
		c.errs.Add(n.Pos, "pairs takes a key and a value, such as [th, td]")
		return expr.NewInvalid()
	}
	part := func(i int) func(expr.Scope) *expr.Term {
		return func(inner expr.Scope) *expr.Term {
			if value := c.checkValue(inner, context, parts[i]); value != nil {
				return value
			}
			c.errs.Add(parts[i].Pos, "this has no source, such as css or expr")
			return expr.NewInvalid()
		}
	}
	return scope.BuildMap(rows, n.Pos, part(0), part(1))
}
