package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// printRequests prints the entries of follow, rules or login. origin names what sends them.
func (p *printer) printRequests(origin string, requests []*spec.Request) (statements []jen.Code) {
	for _, request := range requests {
		restoreSubject := p.setSubject(origin + " to " + request.Page.Name)
		statements = append(statements, isolateDeclarations(request.Loop, false, p.printRequestLoop(request))...)
		restoreSubject()
	}
	return statements
}

func (p *printer) printRequestLoop(request *spec.Request) []jen.Code {
	return p.printLoop(request.Loop, func() []jen.Code { return []jen.Code{p.printRequestCall(request)} })
}

var targetNouns = map[spec.Target]string{spec.ToURL: "url", spec.ToURLs: "urls"}

func (p *printer) printRequestCall(request *spec.Request) jen.Code {
	var args []jen.Code
	if request.To != nil {
		args = append(args, p.printValue(targetNouns[request.Target], request.To))
	}
	if request.Target == spec.ToForm {
		args = append(args, nilIfAbsent(p.printValue("button", request.Click)))
	}
	if request.Links != nil {
		args = append(args, p.printLinks(request.Links))
	}
	return callPage(string(request.Target), append(args, p.printRequest(request))...)
}

func (p *printer) printRequest(request *spec.Request) jen.Code {
	fields := []keyValue{
		{"At", p.printPosition(request.At)},
		{"Page", optionalString(request.Page.Name)},
		{"Method", p.printValue("method", request.Method)},
		{"Query", p.printPairs(request.Query)},
		{"Headers", p.printPairs(request.Headers)},
		{"Cookies", p.printPairs(request.Cookies)},
		{"Body", p.printBody(request.Body)},
		{"With", p.printCarriedValues(request)},
	}
	for _, option := range request.Options {
		fields = append(fields, keyValue{option.GoName, p.printValue(option.GoName, option.Value)})
	}
	if request.OnError != nil {
		fields = append(fields, keyValue{"OnError", optionalString(request.OnError.Name)})
	}
	fields = append(fields, keyValue{"Render", p.printRender(request.Render)})
	return jen.Qual(scrapePkg, "Request").Add(structLiteral(fields...))
}

func (p *printer) printCarriedValues(request *spec.Request) jen.Code {
	if len(request.With) == 0 {
		return nil
	}
	fields := make([]keyValue, len(request.With))
	for i, assign := range request.With {
		fields[i] = keyValue{assign.Field.GoName, p.printValue(assign.Field.GoName, assign.Value)}
	}
	return jen.Qual(scrapePkg, "Carry").Call(jen.Id(p.carriedTypeNames[request.Carried]).Add(structLiteral(fields...)))
}

func (p *printer) printPair(pair spec.Pair) jen.Code {
	key := "value"
	if pair.Name.Op == expr.OpLiteral {
		key = pair.Name.Name
	}
	return inlineStructLiteral(
		keyValue{"Name", p.printValue("name", pair.Name)},
		keyValue{"Values", p.printValue(key, pair.Values)},
	)
}

func (p *printer) printPairs(pairs []spec.Pair) jen.Code {
	return optionalSlice(jen.Qual(scrapePkg, "Pair"), printEach(pairs, p.printPair))
}

var bodyConstructors = map[string]string{
	"json": "JSONBody", "text": "TextBody", "form": "FormBody", "multipart": "MultipartBody",
}

func (p *printer) printBody(body *spec.Body) jen.Code {
	if body == nil {
		return nil
	}
	constructor := jen.Qual(scrapePkg, bodyConstructors[body.Kind])
	if body.Value != nil {
		return constructor.Call(p.printValue("body", body.Value))
	}
	return constructor.Add(multilineCall(printEach(body.Fields, func(pair spec.Pair) jen.Code {
		return jen.Qual(scrapePkg, "Pair").Add(p.printPair(pair))
	})...))
}

func (p *printer) printLinks(links *spec.Links) jen.Code {
	return jen.Qual(scrapePkg, "Links").Add(structLiteral(
		keyValue{"Allow", p.printPatterns("allow", links.Allow)},
		keyValue{"Deny", p.printPatterns("deny", links.Deny)},
		keyValue{"RestrictText", p.printPatterns("text", links.RestrictText)},
		keyValue{"AllowDomains", p.printValue("allowed domains", links.AllowDomains)},
		keyValue{"DenyDomains", p.printValue("denied domains", links.DenyDomains)},
		keyValue{"DenyExtensions", optionalStrings(links.DenyExtensions)},
		keyValue{"Tags", optionalStrings(links.Tags)},
		keyValue{"Attrs", optionalStrings(links.Attrs)},
		keyValue{"Process", p.printValue("process", links.Process)},
	))
}

func (p *printer) printPatterns(key string, patterns []*expr.Term) jen.Code {
	if len(patterns) == 0 {
		return nil
	}
	elements := printEach(patterns, func(pattern *expr.Term) jen.Code { return p.printValue(key, pattern) })
	return jen.Index().Op("*").Qual(expr.RegexPkg, "Regex").Values(elements...)
}

func (p *printer) printPagination(paging *spec.Paging) (statements []jen.Code) {
	defer p.extendSubject("next page")()
	if paging.Digest != nil {
		statements = append(statements, p.printDigestUpdate(paging.Digest))
	}
	options := jen.Qual(scrapePkg, "Paging").Add(structLiteral(
		keyValue{"At", p.printPosition(paging.At)},
		keyValue{"Computed", optionalBool(paging.Computed)},
		keyValue{"HasCursor", optionalBool(paging.HasCursor)},
		keyValue{"HasCondition", optionalBool(paging.HasCondition)},
		keyValue{"MaxPages", p.printValue("limit", paging.MaxPages)},
		keyValue{"HasTotal", optionalBool(paging.Total != nil)},
		keyValue{"Total", p.printValue("total", paging.Total)},
		keyValue{"UntilKnown", optionalBool(paging.UntilKnown)},
		keyValue{"Rows", p.printRowPaths(paging)},
	))
	defer p.openScope()()
	p.declareVariables(paging.Number)
	body := p.printLets(paging.Lets, func() []jen.Code { return p.printNextPageRequest(paging) })
	parameter := jen.Code(jen.Int64())
	if p.usedVariables[paging.Number] {
		parameter = p.printParameter(paging.Number)
	}
	return append(statements, callPage("Paginate", options, jen.Func().Params(parameter).Block(body...)))
}

// printRowPaths prints the selectors by which the runtime tells an announced page from an error object.
func (p *printer) printRowPaths(paging *spec.Paging) jen.Code {
	isGuessed := paging.Computed && !paging.HasCursor && !paging.HasCondition && paging.Total == nil
	if len(paging.Rows) == 0 || isGuessed {
		return nil
	}
	paths := printEach(paging.Rows, func(path *expr.Term) jen.Code { return p.printValue("rows", path) })
	return jen.Index().Op("*").Qual(expr.JSONPkg, "Path").Values(paths...)
}

func (p *printer) printNextPageRequest(paging *spec.Paging) (body []jen.Code) {
	for _, condition := range []*expr.Term{paging.While, paging.When} {
		if condition != nil {
			body = append(body, jen.If(p.printNegatedCondition(condition)).Block(jen.Return()))
		}
	}
	if paging.StatesMore {
		body = append(body, callPage("ExpectNextPage"))
	}
	for _, required := range paging.RequiredValues {
		p.declareVariables(required.Var)
		isMissing := p.printVariable(required.Var).Op("==").Nil()
		body = append(body, p.printBinding(required), jen.If(isMissing).Block(jen.Return()))
	}
	return append(body, p.printRequestCall(paging.Request))
}

func (p *printer) printNegatedCondition(condition *expr.Term) jen.Code {
	defer p.extendSubject("condition")()
	return p.printHeaderTerm(expr.Not(p.extractMethods(condition, maxArgumentWidth)))
}
