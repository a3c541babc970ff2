package spec

import (
	"slices"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
	"github.com/spidergen/spidergen/spec/source"
)

// This file checks that every route to a page carries the values that the page reads, with consistent types.

// carriedValue is a name that some route carries to a page.
type carriedValue struct {
	name string
	// field is nil until a checked route has determined the type.
	field  *expr.Field
	at     source.Pos
	isRead bool
}

// route is a request entry that targets a page.
type route struct {
	at           source.Pos
	to           *pageDecl
	carriedNames []string
}

// declareCarried collects the names that are carried to each page. It runs before any page is checked.
func (c *checker) declareCarried() {
	declare := func(requests *source.Node, fallback *pageDecl, inherited ...string) {
		for _, n := range requests.Elements() {
			targets := []*pageDecl{fallback}
			if name := n.Get("page"); name != nil {
				targets[0] = c.findPage(name.Text)
			}
			if name := n.Get("on_error"); name != nil && c.findPage(name.Text) != nil {
				targets = append(targets, c.findPage(name.Text))
				targets[1].handlesErrors = true
			}
			for _, page := range append(targets, c.listCapturePages(n)...) {
				for _, name := range append(listEntryNames(listWithEntries(n.Get("with"))), inherited...) {
					if page != nil && page.findCarriedValue(name) == nil {
						page.carried = append(page.carried, &carriedValue{name: name})
					}
				}
			}
		}
	}
	declare(c.root.Get("start"), c.defaultPage())
	declare(c.root.Get("rules"), c.defaultPage())
	if sessions := c.root.Get("sessions"); sessions != nil {
		for _, session := range sessions.Entries {
			declare(session.Value.Get("login"), c.defaultPage())
		}
	}
	for _, page := range c.pages {
		declare(page.Value.Get("follow"), page)
		declare(page.Value.Get("paginate"), page)
	}
	for _, page := range c.pages {
		declare(page.Value.Get("paginate"), page, page.listCarriedNames()...)
	}
}

// listWithEntries returns the entries of a with key. In the list form, each entry's Value is nil.
func listWithEntries(n *source.Node) []source.Entry {
	if n.Is(source.Mapping) {
		return n.Entries
	}
	var entries []source.Entry
	for _, name := range n.Elements() {
		entries = append(entries, source.Entry{Key: name})
	}
	return entries
}

func (p *pageDecl) findCarriedValue(name string) *carriedValue {
	if i := slices.IndexFunc(p.carried, func(v *carriedValue) bool { return v.name == name }); i >= 0 {
		return p.carried[i]
	}
	return nil
}

func (p *pageDecl) listCarriedNames() []string {
	names := make([]string, len(p.carried))
	for i, value := range p.carried {
		names[i] = value.name
	}
	return names
}

func (c *checker) addCarriedVariables(scope expr.Scope, page *pageDecl) expr.Scope {
	for _, value := range page.carried {
		scope = scope.WithLazy(value.name, func() *expr.Term {
			value.isRead = true
			if value.field == nil && page.hasRoute {
				// The first route does not carry the value, which checkRoutes reports.
				return expr.NewInvalid()
			} else if value.field == nil {
				// Only a hook can request this page, so the type is unknown.
				value.field = addCarriedField(page.Carried.Type.Struct, value.name, expr.Of(expr.JSON))
				value.at = page.Key.Pos
			}
			return expr.SelectField(expr.RefVar(page.Carried), value.field)
		})
	}
	return scope
}

func (c *checker) enqueuePage(page *pageDecl) {
	if !page.isQueued {
		page.isQueued = true
		c.pendingPages = append(c.pendingPages, page)
	}
}

// withValue is one value of a request's with key.
type withValue struct {
	name  string
	value *expr.Term
	at    source.Pos
}

func (c *checker) checkWith(scope expr.Scope, n *source.Node) []withValue {
	var values []withValue
	for _, entry := range listWithEntries(n) {
		var value *expr.Term
		if entry.Value != nil {
			c.rejectBareSelector(entry.Value)
			value = scope.CheckData(entry.Value)
		} else if c.errs.CheckScalar(entry.Key) {
			value = scope.ResolveVariable(entry.Name(), entry.Key.Pos)
		} else {
			continue
		}
		if slices.ContainsFunc(values, func(v withValue) bool { return v.name == entry.Name() }) {
			c.errs.Add(entry.Key.Pos, "with lists %s twice", entry.Name())
		}
		values = append(values, withValue{entry.Name(), expr.ToPlainValue(value), entry.Key.Pos})
	}
	return values
}

// recordRoute records a route to page, and returns values as assignments to the page's Carried struct.
func (c *checker) recordRoute(at source.Pos, page *pageDecl, values []withValue) []expr.Assign {
	c.enqueuePage(page)
	page.hasRoute = true
	newRoute := route{at: at, to: page}
	var assigns []expr.Assign
	for _, v := range values {
		known := page.findCarriedValue(v.name)
		if known == nil {
			continue
		}
		if known.field == nil {
			known.field = addCarriedField(page.Carried.Type.Struct, v.name, v.value.Type)
			known.at = v.at
		}
		value, ok := expr.Coerce(v.value, known.field.Type)
		if !ok {
			c.errs.Add(v.at, "%s is carried to the page %s as %s here, and as %s at %s", v.name, page.Page.Name,
				v.value.Type, known.field.Type, known.at)
			value = expr.NewInvalid()
		}
		newRoute.carriedNames = append(newRoute.carriedNames, v.name)
		assigns = append(assigns, expr.Assign{
			Field: known.field, Value: expr.WrapFieldError(expr.ToFieldValue(value), v.at.String(), v.name),
		})
	}
	// An invalid value may be the one that the page reads, so the route is not checked further.
	if !slices.ContainsFunc(values, func(v withValue) bool { return v.value.IsInvalid() }) {
		c.routes = append(c.routes, newRoute)
	}
	return assigns
}

// recordErrorRoute records an on_error route to page. The page must decode the values as stored for the original page.
func (c *checker) recordErrorRoute(at source.Pos, page *pageDecl, stored []expr.Assign) {
	var values []withValue
	for _, assign := range stored {
		values = append(values, withValue{assign.Field.Name, expr.NewMissing(assign.Field.Type), at})
	}
	for i, assign := range c.recordRoute(at, page, values) {
		if expected := stored[i].Field; !assign.Value.IsInvalid() &&
			(!assign.Field.Type.Equal(expected.Type) || assign.Field.GoName != expected.GoName) {
			c.errs.Add(at, "%s is carried to the page %s as %s here, and as %s elsewhere", expected.Name,
				page.Page.Name, expected.Type, assign.Field.Type)
		}
	}
}

func addCarriedField(to *expr.StructType, name string, typ expr.Type) *expr.Field {
	taken := goname.Set{}
	for _, field := range to.Fields {
		taken.Reserve(field.GoName)
	}
	field := &expr.Field{Name: name, GoName: taken.Reserve(goname.Exported(name)), Type: typ.AsField()}
	to.Fields = append(to.Fields, field)
	return field
}

func (c *checker) checkRoutes() {
	for _, newRoute := range c.routes {
		for _, value := range newRoute.to.carried {
			if value.isRead && !slices.Contains(newRoute.carriedNames, value.name) {
				c.errs.Add(newRoute.at, "the page %s reads %s, which this request does not carry; add it under with",
					newRoute.to.Page.Name, value.name)
			}
		}
	}
}
