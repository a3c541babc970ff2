package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// pageMethods has the method values in pages.go that the constructor refers to.
type pageMethods struct {
	starts, handlers []jen.Code
	rules            jen.Code
	sessions         []sessionMethods
}

type sessionMethods struct{ login, isExpired, headers jen.Code }

// printPages adds a method to file for each start entry, page and session, and one for the rules.
func (p *printer) printPages(file *jen.File) pageMethods {
	var methods pageMethods
	for _, start := range p.spider.Start {
		methods.starts = append(methods.starts, p.printStartMethod(file, start))
	}
	for _, page := range p.spider.Pages {
		methods.handlers = append(methods.handlers, p.printHandlerMethod(file, page))
	}
	if len(p.spider.Rules) > 0 {
		body := p.printRequests("rule", p.spider.Rules)
		methods.rules = p.addPageMethod(file, "follow rules", "runs on every HTML page.", nil, body)
	}
	for _, session := range p.spider.Sessions {
		methods.sessions = append(methods.sessions, p.printSessionMethods(file, session))
	}
	return methods
}

// addPageMethod adds a method that takes the page to file, and returns its method value.
func (p *printer) addPageMethod(file *jen.File, name, doc string, result jen.Code, body []jen.Code) jen.Code {
	name = p.memberNames.Reserve(goname.Unexported(name))
	if doc != "" {
		file.Comment(formatComment(name, doc))
	}
	file.Add(spiderMethod(name)).Params(pageParameter()).Add(result).Block(body...)
	p.flushMethods(file)
	return jen.Id("s").Dot(name)
}

func nameStartEntry(start *spec.Start) string { return "start " + start.Page.Name }

func (p *printer) printStartMethod(file *jen.File, start *spec.Start) jen.Code {
	defer p.setSubject(nameStartEntry(start))()
	return p.addPageMethod(file, p.subject, "", nil, p.printRequestLoop(start.Request))
}

func (p *printer) printSessionMethods(file *jen.File, session *spec.Session) (methods sessionMethods) {
	defer p.setSubject(session.Name)()
	if len(session.Login) > 0 {
		body := p.printRequests(session.Name+" login", session.Login)
		methods.login = p.addPageMethod(file, "log in "+session.Name, "", nil, body)
	}
	if session.Expired != nil {
		restoreSubject := p.extendSubject("expired")
		body := p.printFunctionBody(session.Expired)
		restoreSubject()
		methods.isExpired = p.addPageMethod(file, "is "+session.Name+" session expired", "", jen.Bool(), body)
	}
	if len(session.Headers) > 0 {
		body := []jen.Code{jen.Return(p.printPairs(session.Headers))}
		result := jen.Index().Qual(scrapePkg, "Pair")
		methods.headers = p.addPageMethod(file, "build "+session.Name+" headers", "", result, body)
	}
	return methods
}

func (p *printer) printHandlerMethod(file *jen.File, page *spec.Page) jen.Code {
	defer p.setSubject(page.Name)()
	if typ := page.Carried.Type.Struct; len(typ.Fields) > 0 && page.Sitemap == nil {
		name := p.carriedTypeNames[typ]
		file.Comment(formatComment(name, "holds the values that requests pass to the page", page.Name+"."))
		file.Type().Id(name).Struct(printEach(typ.Fields, func(field *expr.Field) jen.Code {
			return jen.Id(field.GoName).Add(p.printType(field.Type))
		})...)
		file.Line()
	}

	defer p.openScope()()
	p.declareVariables(page.Carried)
	body := p.printLets(page.Lets, func() []jen.Code { return p.printPageActions(page) })
	if p.usedVariables[page.Carried] {
		carried := jen.Id("page").Dot("Carried").Types(p.printType(page.Carried.Type)).Call()
		body = slices.Insert(body, 0, jen.Code(p.printVariable(page.Carried).Op(":=").Add(carried)))
	}
	doc := ""
	if page.Description != "" {
		doc = "handles this page: " + page.Description
	}
	return p.addPageMethod(file, "handle "+page.Name, doc, nil, body)
}

func (p *printer) printPageActions(page *spec.Page) (body []jen.Code) {
	for _, assert := range page.Asserts {
		body = append(body, p.printAssert(assert))
	}
	for _, keep := range page.Keeps {
		body = append(body, callPage("Keep", stringLiteral(keep.Name), p.printValue(keep.Name, keep.Value)))
	}
	if page.Save != nil {
		body = append(body, p.printSave(page.Save))
	}
	for _, emit := range page.Emits {
		body = append(body, p.printEmit(emit, len(page.Emits) > 1)...)
	}
	body = append(body, p.printRequests(page.Name, page.Follows)...)
	for _, paging := range page.Paginate {
		body = append(body, p.printPagination(paging)...)
	}
	if sitemap := page.Sitemap; sitemap != nil {
		target, links := stringLiteral(sitemap.Target.Name), p.printLinks(sitemap.Links)
		body = append(body, callPage("FollowSitemap", target, links, nilIfAbsent(p.printValue("when", sitemap.When))))
	}
	if page.Hook != nil {
		body = append(body, p.printPageHookCall(page.Hook))
	}
	return body
}

func (p *printer) printAssert(assert spec.Assert) jen.Code {
	defer p.extendSubject("assert")()
	condition, message := p.printValue("", assert.That), p.printValue("message", assert.Message)
	call := callPage("Assert", p.printPosition(assert.At), condition, message, jen.Lit(assert.Retry))
	return jen.If(jen.Op("!").Add(call)).Block(jen.Return())
}

func (p *printer) printSave(save *spec.Save) jen.Code {
	defer p.extendSubject("save")()
	position := p.printPosition(save.At)
	return callPage("SaveIn", position, p.printValue("directory", save.BaseDir), p.printValue("path", save.Path))
}

// printEmit prints the statements that build and emit items. hasSiblings is set if the page has other emits.
func (p *printer) printEmit(emit *spec.Emit, hasSiblings bool) []jen.Code {
	record := emit.Record
	defer p.setSubject(record.Var.Type.Struct.GoName)()
	p.pointerVariables[record.Var] = true
	statements := p.printLoop(emit.Loop, func() []jen.Code {
		body := []jen.Code{p.defineRecord(record)}
		body = append(body, p.printAssignments(record.Var, record.Assigns[:record.BeforeGuard]...)...)
		return append(body, p.printWhen(record.Guard, func() []jen.Code {
			assignments := p.printAssignments(record.Var, record.Assigns[record.BeforeGuard:]...)
			if emit.MatchTests == nil {
				return append(assignments, callPage("Emit", p.printVariable(record.Var)))
			}
			return append(assignments, callPage("EmitIfMatched", p.printVariable(record.Var), p.printMatchCall(emit)))
		})...)
	})
	return isolateDeclarations(emit.Loop, hasSiblings, statements)
}

// isolateDeclarations wraps the statements of loop in a block if they would declare variables in the
// enclosing one. bodyDeclares is set if the body of the loop declares a variable that could collide.
func isolateDeclarations(loop spec.Loop, bodyDeclares bool, statements []jen.Code) []jen.Code {
	if loop.Each == nil && len(loop.For) == 0 && (bodyDeclares && loop.When == nil || len(loop.Lets) > 0) {
		return []jen.Code{jen.Block(statements...)}
	}
	return statements
}

// printLets prints the bindings that are read, followed by the body. Go rejects unused variables,
// so it prints in reverse order to find out which those are.
func (p *printer) printLets(lets []spec.Binding, printBody func() []jen.Code) []jen.Code {
	defer p.openScope()()
	for _, let := range lets {
		p.declareVariables(let.Var)
	}
	statements := printBody()
	for _, let := range slices.Backward(lets) {
		if p.usedVariables[let.Var] {
			statements = slices.Insert(statements, 0, p.printBinding(let))
		}
	}
	return statements
}

func (p *printer) printBinding(binding spec.Binding) jen.Code {
	return p.printVariable(binding.Var).Op(":=").Add(p.printTypedValue(binding.Var.Name, binding.Value))
}

// printLoop prints each, for, let and when, nested in this order, around the body.
func (p *printer) printLoop(loop spec.Loop, printBody func() []jen.Code) []jen.Code {
	switch {
	case loop.Each != nil:
		each := *loop.Each
		loop.Each = nil
		return p.printRange("each", each, func() []jen.Code { return p.printLoop(loop, printBody) })
	case len(loop.For) > 0:
		outermost := loop.For[0]
		loop.For = loop.For[1:]
		return p.printRange(outermost.Var.Name, outermost, func() []jen.Code { return p.printLoop(loop, printBody) })
	}
	return p.printLets(loop.Lets, func() []jen.Code { return p.printWhen(loop.When, printBody) })
}

// printWhen prints the body, inside an if statement unless condition is nil.
func (p *printer) printWhen(condition *expr.Term, printBody func() []jen.Code) []jen.Code {
	if condition == nil {
		return printBody()
	}
	header := p.printHeaderValue("condition", condition)
	return []jen.Code{jen.If(header).Block(printBody()...)}
}

func (p *printer) printRange(key string, loop spec.Range, printBody func() []jen.Code) []jen.Code {
	sequence := p.printHeaderValue(key, loop.Over)
	defer p.openScope()()
	p.declareVariables(loop.Var)
	if loop.Var.Index != nil {
		p.declareVariables(loop.Var.Index)
	}
	body := printBody()
	if loop.Digest != nil {
		body = slices.Insert(body, 0, p.printDigestUpdate(loop.Digest))
	}
	variables := jen.Null()
	switch {
	case p.usedVariables[loop.Var.Index]:
		if loop.Over.Type.Kind == expr.List {
			sequence = jen.Qual("slices", "Values").Call(sequence)
		}
		sequence = jen.Qual(expr.FnPkg, "Enumerate").Call(sequence)
		variables = p.printVariable(loop.Var.Index)
		if p.usedVariables[loop.Var] {
			variables.Op(",").Add(p.printVariable(loop.Var))
		}
		variables.Op(":=")
	case p.usedVariables[loop.Var] && loop.Over.Type.Kind == expr.List:
		variables = jen.List(jen.Id("_"), p.printVariable(loop.Var)).Op(":=")
	case p.usedVariables[loop.Var]:
		variables = p.printVariable(loop.Var).Op(":=")
	}
	return []jen.Code{jen.For(variables.Range().Add(sequence)).Block(body...)}
}

// printDigestUpdate adds content to the digest with which pagination detects a repeated page.
func (p *printer) printDigestUpdate(content *expr.Term) jen.Code {
	return callPage("AddToPageDigest", p.printValue("digest", content))
}

var formatConstants = map[string]string{
	"html": "HTML", "xml": "XML", "json": "JSON", "jsonl": "JSONL", "csv": "CSV", "text": "Text", "bytes": "Bytes",
	"pdf": "PDF", "xlsx": "XLSX", "ics": "ICS",
}

// printHandler prints the scrape.Handler of page. All methods must have been printed, because the
// plan depends on how they use the selectors.
func (p *printer) printHandler(page *spec.Page, method jen.Code) jen.Code {
	defer p.setSubject(page.Name + " page")()
	var format, separator jen.Code
	if page.Format != "" {
		format = jen.Qual(scrapePkg, formatConstants[page.Format])
	}
	if page.Separator != 0 {
		separator = jen.LitRune(page.Separator)
	}
	return inlineStructLiteral(
		keyValue{"Name", optionalString(page.Name)},
		keyValue{"At", p.printPosition(page.At)},
		keyValue{"Parse", format},
		keyValue{"Parser", printParser(page)},
		keyValue{"Separator", separator},
		keyValue{"Columns", optionalStrings(page.Columns)},
		keyValue{"AcceptsAnyContent", optionalBool(page.AcceptsAnyContent)},
		keyValue{"Streams", optionalBool(page.CanStream)},
		keyValue{"CarriedSchema", optionalString(page.DescribeCarriedValues())},
		keyValue{"Plan", p.printPlan(page)},
		keyValue{"Projection", p.printProjection(page)},
		keyValue{"Handle", method},
	)
}

// printPlan prints the list of selectors that page reads, with which the parser skips the rest of a document.
func (p *printer) printPlan(page *spec.Page) jen.Code {
	if page.Selectors == nil {
		return nil
	}
	var within jen.Code
	if selectors := p.listSelectors(page.Selectors.Inner); len(selectors) > 0 {
		names := printEach(selectors, func(selector *constant) jen.Code { return jen.Id(selector.canonicalName) })
		within = p.printConstant("inner selectors", jen.Index().Op("*").Qual(expr.DomPkg, "Selector").Values(names...))
	}
	reads := printEach(p.listSelectors(page.Selectors.Root), func(selector *constant) jen.Code {
		return jen.Qual(expr.DomPkg, "Read").Add(inlineStructLiteral(
			keyValue{"Selector", jen.Id(selector.canonicalName)},
			keyValue{"First", optionalBool(!selector.needsAllMatches)},
			keyValue{"Within", within},
		))
	})
	if page.Selectors.ReadsJSONLD {
		selector := keyValue{"Selector", jen.Qual(expr.DomPkg, "LinkedData")}
		reads = append(reads, jen.Qual(expr.DomPkg, "Read").Add(inlineStructLiteral(selector)))
	}
	return p.printConstant("plan", jen.Qual(expr.DomPkg, "NewPlan").Add(multilineCall(reads...)))
}

// listSelectors returns the constants for the OpShared terms, without duplicates.
func (p *printer) listSelectors(terms []*expr.Term) (selectors []*constant) {
	for _, t := range terms {
		if selector := p.declareConstant(p.describeSharedTerm(t)); !slices.Contains(selectors, selector) {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}
