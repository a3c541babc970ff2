package spec

import (
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

func (c *checker) checkPipeline() {
	for _, n := range c.root.Get("pipelines").Elements() {
		if !c.checkKeys(n, stepSchema) {
			continue
		}
		action := c.chooseExclusiveKey(n, listKeyNames(stepActions)...)
		if action != "only" {
			c.rejectKeys(n, "needs only: changed", "fields", "removed")
		}
		if action != "dedupe" {
			c.rejectKeys(n, "needs dedupe", "against")
		}
		switch {
		case action == "":
			c.reportMissingKey(n, "a step needs one of %s", strings.Join(listKeyNames(stepActions), ", "))
		case len(c.items) == 0:
			c.errs.Add(n.Pos, "pipelines act on items, and the spec has none")
		default:
			c.addSteps(n, action)
		}
	}
}

// addSteps adds a step for each item type that n names. By default, these are the types that have the fields that n
// uses.
func (c *checker) addSteps(n *source.Node, action string) {
	var hook *expr.Hook
	if action == "go" {
		hook = c.resolveHook(n.Get("go"), expr.PipelineRole)
		if hook == nil {
			return
		}
	}
	var named []*itemDecl
	for _, name := range n.Get("item").Elements() {
		named = append(named, c.resolveItem(name))
	}
	var skipped source.Errors
	before := len(c.spider.Pipeline)
	for _, item := range c.items {
		if named != nil && !slices.Contains(named, item) {
			continue
		}
		errorCount := len(*c.errs)
		s := &stepChecker{checker: c, node: n, item: item}
		step := s.checkStep(action, hook)
		if (s.isInapplicable || s.readsAmbiguousName && len(*c.errs) > errorCount) && named == nil {
			skipped = append(skipped, (*c.errs)[errorCount:]...)
			*c.errs = (*c.errs)[:errorCount]
			continue
		}
		c.spider.Pipeline = append(c.spider.Pipeline, step)
	}
	if len(c.spider.Pipeline) == before {
		*c.errs = append(*c.errs, skipped...)
	}
}

// stepChecker checks one step for one item type.
type stepChecker struct {
	*checker
	node  *source.Node
	item  *itemDecl
	scope expr.Scope
	step  *Step
	// isInapplicable is true if the step uses something that this item type lacks and another type may have.
	isInapplicable bool
	// readsAmbiguousName is true if the step reads a variable, such as status, whose name is a field of another item
	// type.
	readsAmbiguousName bool
}

// beginStep sets step and scope, and checks when.
func (s *stepChecker) beginStep() {
	s.step = &Step{
		At:   s.node.Pos.String(),
		Item: &expr.Var{Name: s.item.Name, Type: expr.Type{Kind: expr.Struct, Struct: s.item.StructType}},
	}
	s.scope = s.newRequestScope().WithRequest()
	s.scope.OnUnknown = s.recordUnknownField
	s.scope.Change = s.defineChange()
	for _, other := range s.items {
		for _, name := range other.FieldNames() {
			if value := s.scope.Lookup(name); value != nil && other != s.item && s.item.Field(name) == nil {
				s.scope = s.scope.WithLazy(name, func() *expr.Term { s.readsAmbiguousName = true; return value })
			}
		}
	}
	for _, field := range s.item.Fields {
		s.scope = s.scope.WithLazy(field.Name, func() *expr.Term { return s.readField(field) })
	}
	s.step.When = s.checkCondition(s.scope, s.node.Get("when"), "when")
}

func (s *stepChecker) checkStep(action string, hook *expr.Hook) *Step {
	s.beginStep()
	switch n := s.node.Get(action); action {
	case "drop":
		s.step.Drop = s.checkCondition(s.scope, n, "drop")
	case "set":
		s.checkSet(n)
	case "dedupe":
		s.step.Dedupe = &Dedupe{
			Fields:  s.resolveFieldNames(n),
			Against: s.parseChoice(s.node.Get("against"), "key source", []string{"output"}),
		}
		if len(n.Elements()) == 0 {
			s.step.Dedupe.Fields = s.listKeyFields(n)
		}
	case "only":
		s.step.Only = &Only{
			Changed: s.parseChoice(n, "choice", onlyModes) == "changed",
			Fields:  s.resolveFieldNames(s.node.Get("fields")),
		}
		s.listKeyFields(n)
		if s.step.Only.Changed {
			s.checkRemoved(s.node.Get("removed"))
		} else {
			s.rejectKeys(s.node, "needs only: changed", "fields", "removed")
		}
	case "download":
		s.checkDownload(n)
	case "go":
		s.checkHookStep(n, hook)
	}
	return s.step
}

func (s *stepChecker) recordUnknownField(name string) {
	s.isInapplicable = s.isInapplicable || name == expr.ChangeName && s.scope.Change == nil
	s.isInapplicable = s.isInapplicable || slices.ContainsFunc(s.items, func(other *itemDecl) bool {
		return other.Field(name) != nil
	})
}

func (s *stepChecker) readField(field *expr.Field) *expr.Term {
	s.fields[field].hasType = true
	return expr.SelectField(expr.RefVar(s.step.Item), field)
}

func (s *stepChecker) resolveField(n *source.Node) *expr.Field {
	field := s.item.Field(s.parseText(n))
	if field == nil && n.Is(source.Scalar) {
		s.recordUnknownField(n.Text)
		s.errs.AddUnknown(n.Pos, "field of "+s.item.Name, n.Text, s.item.FieldNames())
	}
	return field
}

func (s *stepChecker) resolveFieldNames(n *source.Node) []string {
	var names []string
	for _, name := range n.Elements() {
		if field := s.resolveField(name); field != nil {
			names = append(names, field.Name)
		}
	}
	return names
}

// listKeyFields returns the names of the item's key fields, and records an error if there are none.
func (s *stepChecker) listKeyFields(n *source.Node) []string {
	var names []string
	for _, field := range s.item.Fields {
		if field.Key {
			names = append(names, field.Name)
		}
	}
	if names == nil {
		s.isInapplicable = true
		s.errs.Add(n.Pos, "this step needs the item's key; set key: true on a field of %s", s.item.Name)
	}
	return names
}

// assignConverted assigns value to field, with the same conversion as the field's own source.
func (s *stepChecker) assignConverted(field *expr.Field, value *expr.Term, at source.Pos) expr.Assign {
	if s.isInapplicable {
		return expr.Assign{}
	}
	decl := s.fields[field]
	field.SetByPipeline = field.SetByPipeline || !decl.isAssigned
	if decl.target.Name == "markdown" {
		// The value is already Markdown. Converting it as HTML again would escape it.
		value = s.scope.Convert(value, expr.TargetOf(field.Type), at)
	} else if expandValue(decl.Value).Has("type") {
		value = s.scope.Convert(value, decl.target, at)
	} else if decl.hasType && field.Type.Kind == expr.String {
		value = s.scope.Convert(value, expr.TargetOf(field.Type), at)
	}
	return s.assignField(s.scope, field, value, at)
}

func (s *stepChecker) checkSet(n *source.Node) {
	for _, entry := range s.parseMapping(n, "set") {
		if field := s.resolveField(entry.Key); field != nil {
			s.step.Set = append(s.step.Set,
				s.assignConverted(field, s.checkSetValue(s.fields[field], entry.Value), entry.Key.Pos))
		}
	}
	if n.Is(source.Mapping) && len(n.Entries) == 0 {
		s.errs.Add(n.Pos, "set needs at least one field")
	}
}

// checkSetValue checks a value of set. A literal is parsed as the field's type, without the site's format.
func (s *stepChecker) checkSetValue(decl *fieldDecl, n *source.Node) *expr.Term {
	if n.Is(source.Scalar) {
		s.rejectBareCode(s.scope, n)
	}
	if decl.hasType && n.Is(source.Scalar) && !expr.IsTemplate(n.Text) && expandValue(decl.Value).Has("type") {
		return s.scope.CheckLiteral(n, decl.target, true)
	}
	return s.scope.CheckData(n)
}

func (s *stepChecker) checkHookStep(n *source.Node, hook *expr.Hook) {
	s.step.Hook = hook
	s.step.hookPos = n.Pos
	// Only the generator knows the start of the import path. Spider.CheckItemsImportPath compares all of it.
	itemsSuffix := "/" + s.spider.Name + "/items"
	if hook.Item != "" && !strings.HasSuffix(hook.ItemPkg, itemsSuffix) {
		s.errs.Add(n.Pos, "the hook %s takes *%s.%s, expected an item of this spider, from the package ...%s",
			hook.Name, hook.ItemPkg, hook.Item, itemsSuffix)
		return
	}
	if hook.Item != "" && hook.Item != s.item.GoName {
		s.isInapplicable = true
		s.errs.Add(n.Pos, "the hook %s takes *items.%s, not *items.%s", hook.Name, hook.Item, s.item.GoName)
		return
	}
	for _, field := range s.item.Fields {
		field.SetByPipeline = field.SetByPipeline || !s.fields[field].isAssigned
	}
}
