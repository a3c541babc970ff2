package spec

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
	"github.com/spidergen/spidergen/spec/source"
)

// itemDecl holds the checker's state for one item type.
type itemDecl struct {
	*expr.StructType
	node    *source.Node
	emitted bool
}

// fieldDecl holds the checker's state for one field. A field with no explicit type takes the type of its first
// value.
type fieldDecl struct {
	source.Entry
	owner               *expr.StructType
	target              expr.Target
	hasType, isAssigned bool
}

func (c *checker) declareItems() {
	for _, entry := range c.parseNonNullEntries(c.root.Get("items"), "items") {
		item := &itemDecl{StructType: c.declareStruct(entry.Name(), entry.Value), node: entry.Value}
		if entry.Value.Is(source.Mapping) && !slices.ContainsFunc(item.Fields, func(f *expr.Field) bool {
			return !f.IsHidden()
		}) {
			c.errs.Add(entry.Key.Pos, "the item %s has no output field", item.Name)
		}
		c.items = append(c.items, item)
		c.spider.Items = append(c.spider.Items, item.StructType)
	}
}

func (c *checker) declareStruct(name string, fields *source.Node) *expr.StructType {
	typ := &expr.StructType{Name: name, GoName: c.typeNames.Reserve(goname.Exported(name))}
	taken := goname.NewSet("ItemType", "ItemValues", "MarshalJSON")
	for _, entry := range c.parseDeclarations(fields, "the fields of "+name) {
		n := expandValue(entry.Value)
		field := &expr.Field{
			Name: entry.Name(), GoName: taken.Reserve(goname.Exported(entry.Name())), At: entry.Key.Pos.String(),
			Key: c.parseBool(n.Get("key")), Required: c.parseBool(n.Get("required")),
			Description: strings.TrimSpace(c.parseText(n.Get("description"))),
		}
		if field.Name == "" {
			c.errs.Add(entry.Key.Pos, "a field needs a name")
		}
		decl := &fieldDecl{Entry: entry, owner: typ}
		decl.target, decl.hasType = c.parseTarget(n)
		if decl.target.AnyElement {
			decl.hasType = false
		}
		field.Type = decl.target.Type().AsField()
		typ.Fields = append(typ.Fields, field)
		c.fields[field] = decl
	}
	return typ
}

func (c *checker) resolveItem(n *source.Node) *itemDecl {
	name := c.parseText(n)
	if i := slices.IndexFunc(c.items, func(item *itemDecl) bool { return item.Name == name }); i >= 0 {
		return c.items[i]
	}
	if n.Is(source.Scalar) {
		c.errs.AddUnknown(n.Pos, "item", name, listEntryNames(c.parseNonNullEntries(c.root.Get("items"), "items")))
	}
	return nil
}

// checkRecord checks the sources of a struct's fields. A field is checked on first use, which yields dependency order.
func (c *checker) checkRecord(scope expr.Scope, typ *expr.StructType, name string, sources *source.Node) *expr.Record {
	record, _, finish := c.beginRecord(scope, typ, name, sources)
	finish()
	return record
}

// beginRecord returns an empty record, a scope that contains its fields, and a function that checks the unused
// fields.
func (c *checker) beginRecord(
	outer expr.Scope, typ *expr.StructType, name string, sources *source.Node,
) (*expr.Record, expr.Scope, func()) {
	record := &expr.Record{Var: &expr.Var{Name: name, Type: expr.Type{Kind: expr.Struct, Struct: typ}}}
	scope := outer
	var all []func() *expr.Term
	for _, entry := range c.parseDeclarations(sources, "the fields of "+typ.Name) {
		field := typ.Field(entry.Name())
		if field == nil {
			c.errs.AddUnknown(entry.Key.Pos, "field", entry.Name(), typ.FieldNames())
			continue
		}
		get := c.checkOnce(entry, func() *expr.Term {
			context := valueContext{
				name: field.Name, label: typ.Name + "." + field.Name, structType: field.Type.Innermost().Struct,
			}
			if value := c.checkValue(scope.WithOuterBinding(field.Name, outer), context, entry.Value); value != nil {
				assign := c.assignField(scope, field, value, entry.Key.Pos)
				if c.tracing {
					assign.Value = c.addTracing(scope.WithOuterBinding(field.Name, outer), context, entry, assign.Value)
				}
				record.Assigns = append(record.Assigns, assign)
			}
			return expr.SelectField(expr.RefVar(record.Var), field)
		})
		scope = scope.WithLazy(field.Name, func() *expr.Term {
			value := get()
			c.fields[field].hasType = true
			return value
		})
		all = append(all, get)
	}
	return record, scope, func() {
		for _, get := range all {
			get()
		}
	}
}

// assignField returns the assignment of value to field, and sets the field's type if it has none yet.
func (c *checker) assignField(scope expr.Scope, field *expr.Field, value *expr.Term, at source.Pos) expr.Assign {
	decl := c.fields[field]
	decl.isAssigned = true
	value = expr.ToPlainValue(value)
	if !decl.hasType && value.Type.Innermost().Kind != expr.Nil {
		value = scope.ToOutputValue(value, at)
		field.Type = value.Type.AsField()
		decl.hasType = true
	}
	decl.hasType = true
	value = expr.ToFieldValue(scope.ExpectType(value, field.Type, at))
	return expr.Assign{Field: field, Value: expr.WrapFieldError(value, at.String(), decl.owner.Name+"."+field.Name)}
}

func (c *checker) checkEmit(scope expr.Scope, n *source.Node, comparesToPrevious bool) *Emit {
	n = wrapInMapping(n, "item")
	if !c.checkKeys(n, emitSchema) {
		return nil
	}
	emit := &Emit{}
	scope = c.checkLoop(scope, n, &emit.Loop, comparesToPrevious)
	if !n.Has("item") {
		c.reportMissingKey(n, "emit needs item: the name of an item")
		return nil
	}
	item := c.resolveItem(n.Get("item"))
	if item == nil {
		return nil
	}
	item.emitted = true
	sources := item.node
	if override := n.Get("fields"); override != nil && c.parseMapping(override, "fields") != nil {
		override = omitKeys(override)
		for i, entry := range override.Entries {
			c.rejectKeys(entry.Value, "belongs to the field under items", "required", "key")
			if entry.Value.Kind == source.Null {
				override.Entries[i].Value = wrapInMapping(entry.Value, "const")
			}
		}
		sources = mergeValues("", sources, override)
	}
	record, fields, finish := c.beginRecord(scope, item.StructType, item.Name, sources)
	readsFields := false
	for _, name := range item.FieldNames() {
		if !scope.Has(name) {
			scope = scope.WithLazy(name, func() *expr.Term { readsFields = true; return fields.Lookup(name) })
		}
	}
	if when := c.checkCondition(scope, n.Get("when"), "when"); readsFields {
		record.Guard = when
		record.BeforeGuard = len(record.Assigns)
	} else {
		emit.When = when
	}
	finish()
	emit.Record = record
	return emit
}

// checkUnemittedItems checks the items that no page emits, to report their errors and to infer their field types.
func (c *checker) checkUnemittedItems() {
	for _, item := range c.items {
		if !item.emitted {
			scope := c.globalScope.WithResponse(&expr.Document{})
			scope.AllowUnknownVariables = true
			scope.AllowAnyTag = true
			c.checkRecord(scope, item.StructType, item.Name, item.node)
			for _, field := range item.Fields {
				// An earlier error may be in the emit that would have assigned the field.
				c.fields[field].isAssigned = c.fields[field].isAssigned || len(*c.errs) > 0
			}
		}
	}
}

// checkFieldsAssigned reports the fields that are never assigned, and reserved field names.
func (c *checker) checkFieldsAssigned() {
	hasPageHook := slices.ContainsFunc(c.spider.Pages, func(p *Page) bool { return p.Hook != nil })
	for field, decl := range c.fields {
		if !decl.isAssigned && !field.SetByPipeline && !hasPageHook {
			c.errs.Add(decl.Key.Pos,
				"%s.%s is never assigned: it has no source, no variable has its name, "+
					"and no emit or pipeline step sets it",
				decl.owner.Name, field.Name)
		}
		if field.Name == "_type" && len(c.items) > 1 {
			c.errs.Add(decl.Key.Pos, "outputs use _type for the item's name; rename the field")
		}
	}
}
