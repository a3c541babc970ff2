package spec

import (
	"slices"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// isComputedPaging reports whether a paginate entry computes the next request, as opposed to selecting a link or a
// form.
func isComputedPaging(n *source.Node) bool {
	return n.Is(source.Mapping) && (n.Has("url") || !n.Has(append(listKeyNames(linkKeys), "links", "submit")...))
}

// comparesPages reports whether a paginate entry stops at a page that equals the previous one.
func comparesPages(n *source.Node) bool { return isComputedPaging(n) && !n.Has("pages") }

func (c *checker) checkPaginate(scope expr.Scope, n *source.Node, from *pageDecl) *Paging {
	context := requestContext{section: "paginate", page: from}
	paging := &Paging{
		Request:  &Request{At: c.formatEntryPos(n.Pos)},
		Number:   &expr.Var{Name: "page_number", Type: expr.Of(expr.Int)},
		Computed: isComputedPaging(n),
	}
	n = expandRequest(n, context)
	c.checkKeys(n, requestSchema)
	c.rejectKeys(n, "is not allowed in paginate, which requests a single next page; use follow", "each", "for",
		"sitemap")
	paging.MaxPages = c.checkCount(scope, n.Get("max_pages"), "max_pages")
	if total := n.Get("pages"); total != nil {
		paging.Total = expr.ToOptional(expr.WrapFieldError(scope.CheckCeiling(total), total.Pos.String(), "pages"))
	}
	paging.UntilKnown = c.parseChoice(n.Get("until"), "condition", []string{"known"}) != ""
	if paging.UntilKnown && !slices.ContainsFunc(c.root.Get("pipelines").Elements(), func(step *source.Node) bool {
		return step.Has("only", "against")
	}) {
		c.rejectKeys(n, "needs a pipeline step that distinguishes new items from known ones, such as only: new",
			"until")
	}
	hasEach := func(e *Emit) bool { return e.Each != nil }
	if comparesPages(n) && len(from.Follows) == 0 && !slices.ContainsFunc(from.Emits, hasEach) {
		paging.Digest = scope.ReadBody()
	}

	readsPageNumber, errorCount := false, len(*c.errs)
	scope = scope.WithPageNumber(func() *expr.Term { readsPageNumber = true; return expr.RefVar(paging.Number) })
	scope, paging.Lets = c.checkLets(scope, n.Get("let"))
	paging.While = c.checkCondition(scope, n.Get("while"), "while")
	scope.RequireValue = func(name string, value *expr.Term, at source.Pos) *expr.Var {
		v := &expr.Var{Name: name, Type: value.Type}
		paging.RequiredValues = append(paging.RequiredValues,
			Binding{v, expr.WrapFieldError(value, at.String(), "paginate")})
		return v
	}
	c.checkRequestKeys(scope, n, context, paging.Request)
	if paging.Computed && !expr.HasTemplate(n) {
		c.rejectBareCode(scope, n.Get("query"), n.Get("body"), n.Get("headers"))
	}
	// With pages, page 1 creates all the requests. They would be identical if they did not read page_number.
	if !paging.Computed || !readsPageNumber && len(*c.errs) == errorCount {
		c.rejectKeys(n,
			"is the total page count, and needs a url, query or body that reads page_number inside paginate; "+
				"for a limit, write max_pages", "pages")
	}
	if len(*c.errs) == 0 {
		classifyPaging(n, from.Page, paging)
	}
	return paging
}

// forwardCarriedValues returns the carried values that paginate forwards: those of from that overrides does not
// replace.
func (c *checker) forwardCarriedValues(n *source.Node, from *pageDecl, overrides []withValue) []withValue {
	var values []withValue
	for _, value := range from.carried {
		overridden := slices.ContainsFunc(overrides, func(v withValue) bool { return v.name == value.name })
		if value.field != nil && !overridden {
			// A value forwarded to another page counts as read, so every route to this page must carry it.
			value.isRead = value.isRead || n.Has("page")
			values = append(values,
				withValue{value.name, expr.SelectField(expr.RefVar(from.Carried), value.field), n.Pos})
		}
	}
	return values
}
