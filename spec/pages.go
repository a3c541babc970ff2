package spec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// pageDecl holds the checker's state for one page.
type pageDecl struct {
	*Page
	source.Entry
	// isQueued is true if the page is checked or queued. routed is true if a request in the spec targets it.
	isQueued, hasRoute bool
	// carried holds each value that at least one route carries to this page.
	carried []*carriedValue
	// handlesErrors is true if an on_error key names the page.
	handlesErrors bool
}

func (c *checker) declarePages() {
	for _, entry := range c.parseDeclarations(c.root.Get("pages"), "pages") {
		page := &Page{At: entry.Key.Pos.String(), Name: entry.Name()}
		page.Carried = &expr.Var{
			Name: "carried", Storage: expr.Carried,
			Type: expr.Type{Kind: expr.Struct, Struct: &expr.StructType{Name: page.Name}},
		}
		if page.Name == "" {
			c.errs.Add(entry.Key.Pos, "a page needs a name")
		}
		c.pages = append(c.pages, &pageDecl{Page: page, Entry: entry})
		c.spider.Pages = append(c.spider.Pages, page)
		if keep := entry.Value.Get("keep"); keep != nil {
			c.globalScope.SessionKeys = append(c.globalScope.SessionKeys, listEntryNames(keep.Entries)...)
		}
	}
	if pages := c.root.Get("pages"); len(c.pages) == 0 && (pages == nil || pages.Is(source.Mapping)) {
		c.reportMissingKey(c.root, "the spec has no pages, so nothing would handle a response")
	}
	c.declareCarried()
}

func (c *checker) findPage(name string) *pageDecl {
	if i := slices.IndexFunc(c.pages, func(p *pageDecl) bool { return p.Page.Name == name }); i >= 0 {
		return c.pages[i]
	}
	return nil
}

func (c *checker) defaultPage() *pageDecl {
	if len(c.pages) == 0 {
		return nil
	}
	return c.pages[0]
}

// checkPages checks each page after a route to it, because routes determine the types of carried values.
func (c *checker) checkPages() {
	drain := func() {
		for ; len(c.pendingPages) > 0; c.pendingPages = c.pendingPages[1:] {
			c.checkPage(c.pendingPages[0])
		}
	}
	drain()
	// A hook may send requests to any page, and an error may have hidden a route.
	maybeReached := c.routeMayBeHidden || slices.ContainsFunc(c.pages, func(p *pageDecl) bool { return p.Hook != nil })
	unreached := slices.DeleteFunc(slices.Clone(c.pages), func(p *pageDecl) bool { return p.isQueued })
	for _, page := range unreached {
		// A page that is reachable only from an unreachable page is not reported.
		if !maybeReached && !page.isQueued {
			c.errs.Add(page.Key.Pos, "no request leads to the page %s; name it with page: in start, follow or rules",
				page.Page.Name)
		}
		c.enqueuePage(page)
		drain()
	}
}

// newResponseScope returns the scope of expressions that are evaluated on a response.
func (c *checker) newResponseScope(doc *expr.Document) expr.Scope {
	return c.newRequestScope().WithResponse(doc)
}

// newRequestScope returns the global scope plus the variables session, account and task, if the spec defines them.
func (c *checker) newRequestScope() expr.Scope {
	scope := c.globalScope
	addVariable := func(name, method string, exists bool) {
		// A param of the same name takes precedence.
		if exists && c.globalScope.Lookup(name) == nil {
			scope = scope.With(name, expr.CallPageMethod(expr.Of(expr.JSON), method))
		}
	}
	sessions := c.parseNonNullEntries(c.root.Get("sessions"), "sessions")
	addVariable("session", "Session", len(sessions) > 0)
	addVariable("account", "Account", slices.ContainsFunc(sessions, func(e source.Entry) bool {
		return e.Value.Has("pool")
	}))
	addVariable("task", "Task", slices.ContainsFunc(c.root.Get("start").Elements(), func(n *source.Node) bool {
		return n.Has("tasks")
	}))
	return scope
}

func (c *checker) checkPage(decl *pageDecl) {
	page, n := decl.Page, decl.Value
	if !c.checkKeys(n, pageSchema) {
		return
	}
	page.Description = strings.TrimSpace(c.parseText(n.Get("description")))
	doc := &expr.Document{Format: c.parseChoice(n.Get("parse"), "format", parseFormats)}
	scope := c.addCarriedVariables(c.newResponseScope(doc), decl)
	scope.AllowAnyTag = n.Has("parse") && doc.Format == ""
	if decl.handlesErrors {
		scope = scope.With("error", expr.CallPageMethod(expr.Of(expr.String).AsOptional(), "Failure"))
	}

	scope, page.Lets = c.checkLets(scope, n.Get("let"))
	for _, element := range n.Get("assert").Elements() {
		c.checkAssert(scope, page, element)
	}
	c.checkKeep(scope, page, n)
	if path := n.Get("save"); path != nil {
		page.Save = &Save{
			At: path.Pos.String(), BaseDir: scope.ExtractBaseDir(path),
			Path: expr.WrapFieldError(expr.ToOptional(scope.CheckText(path)), path.Pos.String(), "save"),
		}
	}
	comparesToPrevious := slices.ContainsFunc(n.Get("paginate").Elements(), comparesPages)
	for _, element := range n.Get("emit").Elements() {
		if emit := c.checkEmit(scope, element, comparesToPrevious); emit != nil {
			c.checkEmptyItems(element, page, emit)
			page.Emits = append(page.Emits, emit)
		}
	}
	for _, element := range n.Get("follow").Elements() {
		page.Follows = append(page.Follows, c.checkRequest(scope, element,
			requestContext{section: "follow", page: decl, comparesPages: comparesToPrevious}))
	}
	for _, element := range n.Get("paginate").Elements() {
		page.Paginate = append(page.Paginate, c.checkPaginate(scope, element, decl))
	}
	if name := n.Get("go"); name != nil {
		page.Hook = &PageHook{At: name.Pos.String(), Hook: c.resolveHook(name, expr.PageRole)}
		doc.RecordFullRead()
	}
	c.resolveFormat(page, n, doc)
}

// resolveFormat determines how the page's response is parsed, from the reads recorded in doc.
func (c *checker) resolveFormat(page *Page, n *source.Node, doc *expr.Document) {
	page.Format = doc.Format
	if page.Format == "" && doc.JSON && !doc.Markup {
		page.Format = "json"
	}
	if page.Format == "" && page.Save != nil && doc.ReadCount == 0 && !c.root.Has("rules") {
		page.Format = "bytes"
	}
	if page.Format == "csv" || page.Format == "xlsx" {
		page.Columns = doc.Columns
	}
	page.AcceptsAnyContent = n.Has("parse", "save")
	page.CanStream = doc.ReadCount == doc.StreamedReadCount && (doc.StreamedReadCount > 0 || page.Save != nil)
	if page.Format == "xml" && page.CanStream {
		expr.AddReadScopes(page.listTerms())
	}
	if page.Format == "" || page.Format == "html" {
		page.Selectors = expr.JoinSelectors(doc, &c.ruleReads)
	}
	if page.Sheet = c.parseConstant(n.Get("sheet")); page.Format != "xlsx" {
		c.rejectKeys(n, "needs parse: xlsx", "sheet")
	}
	if separator := n.Get("separator"); separator != nil {
		text := c.parseText(separator)
		page.Separator, _ = utf8.DecodeRuneInString(text)
		if utf8.RuneCountInString(text) != 1 || strings.ContainsAny(text, "\"\r\n\x00\uFFFD") {
			c.errs.Add(separator.Pos, `separator must be one character, such as ";" or "\t"`)
		}
		if page.Format != "csv" {
			c.rejectKeys(n, "needs parse: csv", "separator")
		}
	}
}

func (c *checker) checkAssert(scope expr.Scope, page *Page, n *source.Node) {
	n = wrapInMapping(n, "that")
	if !c.checkKeys(n, assertSchema) {
		return
	}
	that := n.Get("that")
	if that == nil {
		c.reportMissingKey(n, "assert needs that: an expression")
		return
	}
	assert := Assert{
		At: that.Pos.String(), That: c.checkCondition(scope, that, "assert"), Message: expr.NewString(that.Text),
	}
	if message := n.Get("message"); message != nil {
		assert.Message = expr.OrZero(expr.WrapFieldError(expr.Coalesce(scope.CheckText(message), assert.Message),
			message.Pos.String(), "message"))
	}
	assert.Retry = !n.Has("retry") || c.parseBool(n.Get("retry"))
	page.Asserts = append(page.Asserts, assert)
}

func (c *checker) checkKeep(scope expr.Scope, page *Page, n *source.Node) {
	if !c.root.Has("sessions") {
		c.rejectKeys(n, "stores values in a session, and the spec has no sessions", "keep")
	}
	for _, entry := range c.parseNonNullEntries(n.Get("keep"), "keep") {
		value := scope.ExpectType(expr.ToPlainValue(c.checkLetValue(scope, entry)), expr.Of(expr.JSON), entry.Key.Pos)
		page.Keeps = append(page.Keeps,
			Keep{entry.Name(), expr.WrapFieldError(value, entry.Key.Pos.String(), entry.Name())})
	}
}

// checkCondition checks a boolean expression. It returns nil if n is nil.
func (c *checker) checkCondition(scope expr.Scope, n *source.Node, label string) *expr.Term {
	if n == nil {
		return nil
	}
	return expr.WrapFieldError(scope.CheckCondition(n), n.Pos.String(), label)
}

// checkLoop checks each, for and let, and returns the scope inside them.
func (c *checker) checkLoop(scope expr.Scope, n *source.Node, loop *Loop, comparesToPrevious bool) expr.Scope {
	c.checkSplitAtHasEach(n)
	if each := n.Get("each"); each != nil {
		var over *expr.Term
		var element *expr.Var
		if splitAt := n.Get("split_at"); splitAt != nil {
			over, element, scope = scope.CheckGroupRows(each, splitAt)
		} else {
			over, element = scope.CheckRows(each)
		}
		loop.Each = &Range{Var: element, Over: over}
		if comparesToPrevious {
			loop.Each.Digest = expr.FormatDigest(expr.RefVar(element))
		}
		scope = scope.WithLoopElement(element)
	}
	for _, entry := range c.parseNonNullEntries(n.Get("for"), "for") {
		over, element := scope.CheckSequence(entry.Value, entry.Name())
		loop.For = append(loop.For, Range{Var: element, Over: over})
		scope = scope.With(entry.Name(), expr.RefVar(element))
	}
	scope, loop.Lets = c.checkLets(scope, n.Get("let"))
	return scope
}
