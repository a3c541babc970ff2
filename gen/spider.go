package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// printSpiderFile prints the API of the package, and the constructor of the spider.
func (p *printer) printSpiderFile(methods pageMethods) *jen.File {
	spider, file := p.spider, p.newFile()
	file.PackageComment(formatComment(
		"Package", namePackage(spider.Name), "is the", spider.Name, "crawler.", spider.Description))
	if spider.NeedsBacktracking {
		file.Anon(expr.BacktrackPkg)
	}
	file.Comment(formatComment(
		"If this line does not compile, the runtime is from another release: run spidergen build again."))
	file.Const().Id("_").Op("=").Qual(scrapePkg, "SupportsGeneratedVersion2")
	p.addDefinition(file)
	p.addLibraryFunctions(file)

	file.Line().Comment(formatComment("spider holds the params and the top-level lets."))
	file.Type().Id("spider").Struct(printEach(spider.Globals, func(global spec.Binding) jen.Code {
		return p.printParameter(global.Var)
	})...)
	body := p.printConstructorBody(methods)
	file.Line().Func().Id("newSpider").Params(argsParameter()).Op("*").Qual(scrapePkg, "Spider").Block(body...)
	p.flushMethods(file)
	return file
}

func (p *printer) addDefinition(file *jen.File) {
	spider := p.spider
	itemTypes := printEach(spider.Items, func(item *expr.StructType) jen.Code {
		return jen.New(jen.Qual(p.itemsPath, item.GoName)).Dot("ItemType").Call()
	})
	var backends []jen.Code
	var browser jen.Code
	for _, name := range spider.Backends {
		if name == browserBackend {
			browser = importBackend(file, name)
		} else {
			backends = append(backends, importBackend(file, name))
		}
	}
	file.Line().Comment(formatComment("Definition describes the crawler to engine.New and cli.Main."))
	file.Var().Id("Definition").Op("=").Op("&").Qual(scrapePkg, "Definition").Add(structLiteral(
		keyValue{"Name", optionalString(spider.Name)},
		keyValue{"Description", optionalString(spider.Description)},
		keyValue{"Schedule", optionalString(spider.Schedule)},
		keyValue{"Params", optionalSlice(jen.Qual(scrapePkg, "Param"), printEach(spider.Params, printParam))},
		keyValue{"Items", optionalSlice(jen.Op("*").Qual(itemPkg, "Type"), itemTypes)},
		keyValue{"Backends", optionalSlice(jen.Qual(outputPkg, "Backend"), backends)},
		keyValue{"Browser", browser},
		keyValue{"New", jen.Id("newSpider")},
	))
}

func printParam(param spec.Param) jen.Code {
	return inlineStructLiteral(
		keyValue{"Name", optionalString(param.Name)},
		keyValue{"Type", optionalString(param.Type)},
		keyValue{"Default", optionalString(param.Default)},
		keyValue{"Env", optionalString(param.Env)},
		keyValue{"Secret", optionalBool(param.Secret)},
		keyValue{"Required", optionalBool(param.Required)},
		keyValue{"Description", optionalString(param.Description)},
	)
}

// addLibraryFunctions adds Run, and an iterator for each item type.
func (p *printer) addLibraryFunctions(file *jen.File) {
	params := jen.Params(contextParameter(), jen.Id("options").Qual(enginePkg, "Options"))
	args := jen.Call(jen.Id("ctx"), jen.Id("Definition"), jen.Id("options"))
	file.Line().Comment(formatComment("Run runs the crawl, and writes the items to the outputs."))
	file.Func().Id("Run").Add(params).Params(jen.Op("*").Qual(enginePkg, "Summary"), jen.Error()).Block(
		jen.Return(jen.Qual(enginePkg, "Run").Add(args)))
	for _, item := range p.spider.Items {
		name, itemType := p.packageNames.Reserve("Each"+item.GoName), jen.Op("*").Qual(p.itemsPath, item.GoName)
		file.Line().Comment(formatComment(
			name, "runs the crawl, and yields each", item.GoName+". Leaving the loop stops the crawl."))
		file.Func().Id(name).Add(params).Qual("iter", "Seq2").Types(itemType, jen.Error()).Block(
			jen.Return(jen.Qual(enginePkg, "Items").Types(itemType).Add(args)))
	}
}

func (p *printer) printConstructorBody(methods pageMethods) (body []jen.Code) {
	defer p.enterConstructor()()
	spider := p.spider
	if spider.Locale != "" || spider.Timezone != "" {
		locale, timezone := stringLiteral(spider.Locale), stringLiteral(spider.Timezone)
		body = append(body, jen.Id("args").Dot("SetLocale").Call(locale, timezone))
	}
	body = append(body, jen.Id("s").Op(":=").Op("&").Id("spider").Values())
	for _, global := range spider.Globals {
		body = append(body, p.printVariable(global.Var).Op("=").Add(p.printValue(global.Var.Name, global.Value)))
	}

	var starts, handlers, sessions []jen.Code
	for i, start := range spider.Start {
		starts = append(starts, p.printStartEntry(start, methods.starts[i]))
	}
	for i, session := range spider.Sessions {
		sessions = append(sessions, p.printSession(session, methods.sessions[i]))
	}
	for i, page := range spider.Pages {
		handlers = append(handlers, p.printHandler(page, methods.handlers[i]))
	}
	var pipeline, notifications jen.Code
	if len(spider.Notify) > 0 {
		notifications = jen.Id("s").Dot(notifyMethodName).Call(jen.Id("args").Dot("Page"))
	}
	if len(spider.Pipeline) > 0 {
		pipeline = jen.Id("s").Dot(pipelineMethodName).Call()
	}
	middleware := printEach(spider.Middleware, p.printHookName)
	fields := printKeyValues(
		keyValue{"Settings", optionalSlice(jen.Qual(scrapePkg, "Setting"), printEach(spider.Settings, p.printSetting))},
		keyValue{"AllowedDomains", p.printValue("allowed domains", spider.AllowedDomains)},
		keyValue{"SpecURLs", p.printValue("written urls", spider.SpecURLs)},
		keyValue{"Start", optionalSlice(jen.Qual(scrapePkg, "StartEntry"), starts)},
		keyValue{"Pages", optionalSlice(jen.Qual(scrapePkg, "Handler"), handlers)},
		keyValue{"Rules", methods.rules},
		keyValue{"Sessions", optionalSlice(jen.Qual(scrapePkg, "Session"), sessions)},
		keyValue{"Pipeline", pipeline},
		keyValue{"Outputs", optionalSlice(jen.Qual(outputPkg, "Spec"), printEach(spider.Outputs, p.printOutput))},
		keyValue{"Expect", p.printExpect(spider.Expect)},
		keyValue{"Cursors", optionalSlice(jen.Qual(scrapePkg, "Cursor"), printEach(spider.Cursors, p.printCursor))},
		keyValue{"Notify", notifications},
		keyValue{"Middleware", optionalSlice(jen.Qual(scrapePkg, "Middleware"), middleware)},
		keyValue{"Open", p.printLifecycleHook(spider.Open)},
		keyValue{"Close", p.printLifecycleHook(spider.Close)},
	)
	return append(body, jen.Return(jen.Op("&").Qual(scrapePkg, "Spider").Add(multilineLiteral(fields...))))
}

func (p *printer) printStartEntry(start *spec.Start, method jen.Code) jen.Code {
	defer p.setSubject(nameStartEntry(start))()
	fields := []keyValue{{"At", p.printPosition(start.At)}, {"Run", method}}
	if queue := start.Queue; queue != nil {
		fields = append(fields, keyValue{"Queue", jen.Op("&").Qual(scrapePkg, "Queue").Add(inlineStructLiteral(
			keyValue{"Key", p.printValue("queue key", queue.Key)},
			keyValue{"Kind", optionalString(queue.Type)},
		))})
	}
	if tasks := start.Tasks; tasks != nil {
		fields = append(fields, keyValue{"Tasks", jen.Op("&").Qual(scrapePkg, "Tasks").Add(inlineStructLiteral(
			keyValue{"Open", jen.Qual(tasksPkg, "OpenSource")},
			keyValue{"From", p.printValue("task database", tasks.From)},
			keyValue{"Table", p.printValue("task table", tasks.Table)},
			keyValue{"Batches", p.printValue("task batches", tasks.Batches)},
		))})
	}
	return inlineStructLiteral(fields...)
}

func (p *printer) printSession(session *spec.Session, methods sessionMethods) jen.Code {
	defer p.setSubject(session.Name + " session")()
	return structLiteral(
		keyValue{"At", p.printPosition(session.At)},
		keyValue{"Name", optionalString(session.Name)},
		keyValue{"Login", methods.login},
		keyValue{"Expired", methods.isExpired},
		keyValue{"Headers", methods.headers},
		keyValue{"Pool", p.printValue("pool", session.Pool)},
		keyValue{"Accounts", p.printValue("accounts", session.Accounts)},
		keyValue{"Attempts", p.printValue("attempts", session.Attempts)},
	)
}

func (p *printer) printSetting(setting spec.Setting) jen.Code {
	defer p.setSubject(setting.Name + " setting")()
	return inlineStructLiteral(
		keyValue{"At", p.printPosition(setting.At)},
		keyValue{"Name", optionalString(setting.Name)},
		keyValue{"Value", p.printValue("", expr.OrZero(setting.Value))},
		keyValue{"OmitIfEmpty", optionalBool(setting.Value.Type.Optional)},
	)
}

func (p *printer) printOutput(output spec.Output) jen.Code {
	defer p.setSubject("output")()
	return inlineStructLiteral(
		keyValue{"At", p.printPosition(output.At)},
		keyValue{"To", p.printValue("destination", output.To)},
		keyValue{"Items", optionalStrings(output.Items)},
		keyValue{"Fields", optionalStrings(output.Fields)},
		keyValue{"Format", optionalString(output.Format)},
		keyValue{"Mode", optionalString(output.Mode)},
		keyValue{"Table", p.printValue("table", output.Table)},
		keyValue{"Body", optionalString(output.Body)},
		keyValue{"BatchItems", p.printValue("batch items", output.BatchItems)},
	)
}

func (p *printer) printExpect(expect *spec.Expect) jen.Code {
	if expect == nil {
		return nil
	}
	defer p.setSubject("expect")()
	position := p.printPosition(expect.At)
	var minItems, maxDrop jen.Code
	if expect.MaxDrop > 0 {
		maxDrop = jen.Lit(expect.MaxDrop)
	}
	if expect.MinItems != nil {
		minItems = p.printValue("min items", expr.ToOptional(expect.MinItems))
	}
	return jen.Qual(scrapePkg, "Expect").Add(structLiteral(
		keyValue{"At", position},
		keyValue{"MinItems", minItems},
		keyValue{"FillRates", optionalSlice(jen.Qual(scrapePkg, "FillRate"), printEach(expect.Filled, p.printFillRate))},
		keyValue{"MaxFailed", printLimit(expect.MaxFailed)},
		keyValue{"MaxRejected", printLimit(expect.MaxRejected)},
		keyValue{"MaxFieldErrors", printLimit(expect.MaxFieldErrors)},
		keyValue{"PublishesImmediately", optionalBool(expect.PublishesImmediately)},
		keyValue{"MaxDrop", maxDrop},
		keyValue{"HasVaryingItemCount", optionalBool(expect.HasVaryingItemCount)},
	))
}

func (p *printer) printFillRate(rate spec.FillRate) jen.Code {
	defer p.extendSubject(rate.Item + " " + rate.Field)()
	return inlineStructLiteral(
		keyValue{"At", p.printPosition(rate.At)},
		keyValue{"Item", optionalString(rate.Item)},
		keyValue{"Field", optionalString(rate.Field)},
		keyValue{"Fraction", jen.Lit(rate.Fraction)},
	)
}

func printLimit(limit *spec.Limit) jen.Code {
	if limit == nil {
		return nil
	}
	field := keyValue{"Count", jen.Lit(int(limit.Count))}
	if limit.Fraction > 0 {
		field = keyValue{"Fraction", jen.Lit(limit.Fraction)}
	}
	return jen.Op("&").Qual(scrapePkg, "Limit").Add(inlineStructLiteral(field))
}
