package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

const pipelineMethodName = "buildPipeline"

func (p *printer) printPipelineFile() *jen.File {
	file := p.newFile()
	steps := optionalSlice(jen.Qual(scrapePkg, "Step"), printEach(p.spider.Pipeline, p.printStep))
	file.Comment(formatComment(pipelineMethodName, "returns the steps that each item passes through, in order."))
	file.Add(spiderMethod(pipelineMethodName)).Params().Index().Qual(scrapePkg, "Step").Block(jen.Return(steps))
	p.flushMethods(file)
	return file
}

func (p *printer) printStep(step *spec.Step) jen.Code {
	defer p.setSubject(step.Item.Type.Struct.GoName)()
	defer p.openScope()()
	p.declareVariables(step.Item)
	p.pointerVariables[step.Item] = true
	action := p.printAction(step)
	if step.When == nil {
		return action
	}
	defer p.extendSubject("condition")()
	return jen.Qual(scrapePkg, "When").Call(p.printPredicate(step.Item, step.When), action)
}

func (p *printer) printPredicate(item *expr.Var, condition *expr.Term) jen.Code {
	body := p.printFunctionBody(p.extractMethods(condition, maxLineWidth))
	return jen.Func().Params(pageParameter(), p.printParameter(item)).Bool().Block(body...)
}

func (p *printer) printAction(step *spec.Step) jen.Code {
	itemType := jen.Op("*").Add(p.printType(step.Item.Type))
	switch {
	case step.Drop != nil:
		defer p.extendSubject("drop")()
		return jen.Qual(scrapePkg, "Drop").Call(p.printPosition(step.At), p.printPredicate(step.Item, step.Drop))
	case step.Dedupe != nil:
		defer p.extendSubject("dedupe")()
		args := []jen.Code{p.printPosition(step.At), stringLiteral(step.Dedupe.Against)}
		args = append(args, printEach(step.Dedupe.Fields, stringLiteral)...)
		return jen.Qual(scrapePkg, "Dedupe").Types(itemType).Call(args...)
	case step.Only != nil && step.Only.StoresValues:
		defer p.extendSubject("only changed")()
		return p.printTracking(step)
	case step.Only != nil && step.Only.Changed:
		defer p.extendSubject("only changed")()
		args := append([]jen.Code{p.printPosition(step.At)}, printEach(step.Only.Fields, stringLiteral)...)
		return jen.Qual(scrapePkg, "OnlyChanged").Types(itemType).Call(args...)
	case step.Only != nil:
		defer p.extendSubject("only new")()
		return jen.Qual(scrapePkg, "OnlyNew").Types(itemType).Call(p.printPosition(step.At))
	case step.Download != nil:
		defer p.extendSubject("download")()
		options := jen.Qual(scrapePkg, "DownloadOptions").Types(itemType).Add(p.printDownload(step.Item, step.Download))
		return jen.Qual(scrapePkg, "Download").Call(p.printPosition(step.At), options)
	case step.Hook != nil:
		defer p.extendSubject(step.Hook.Name + " hook")()
		return jen.Qual(scrapePkg, "Hook").Call(p.printPosition(step.At), p.printStepHook(step.Hook, step.Item))
	}
	defer p.extendSubject("set")()
	body := p.printAssignments(step.Item, step.Set...)
	set := jen.Func().Params(pageParameter(), p.printParameter(step.Item)).Block(body...)
	return jen.Qual(scrapePkg, "Set").Call(p.printPosition(step.At), set)
}

func (p *printer) printDownload(item *expr.Var, download *spec.Download) jen.Code {
	p.declareVariables(download.URL, download.Paths)
	itemParameter := p.printParameter(item)
	urls := jen.Func().Params(itemParameter).Index().String().Block(p.printFunctionBody(download.URLs)...)
	var path, store jen.Code
	if download.Path != nil {
		body := p.printFunctionBody(p.extractMethods(download.Path, maxLineWidth))
		urlParameter := p.printVariable(download.URL).String()
		path = jen.Func().Params(pageParameter(), itemParameter, urlParameter).Op("*").String().Block(body...)
	}
	if download.Store != nil {
		body := p.printAssignments(item, *download.Store)
		store = jen.Func().Params(itemParameter, p.printVariable(download.Paths).Index().String()).Block(body...)
	}
	return structLiteral(
		keyValue{"Dir", p.printValue("directory", download.Dir)},
		keyValue{"URLs", urls},
		keyValue{"Path", path},
		keyValue{"SetPaths", store},
		keyValue{"Images", printImageOptions(download)},
	)
}

// printImageOptions prints nothing for a plain download, so that the crawler links no image codec.
func printImageOptions(download *spec.Download) jen.Code {
	if len(download.Thumbnails) == 0 && download.MinSize == (spec.Size{}) {
		return nil
	}
	thumbnails := printEach(download.Thumbnails, func(size spec.Size) jen.Code {
		return inlineStructLiteral(
			keyValue{"Name", optionalString(size.Name)},
			keyValue{"Width", optionalInt(size.Width)},
			keyValue{"Height", optionalInt(size.Height)},
		)
	})
	return jen.Qual(imagesPkg, "Options").Add(structLiteral(
		keyValue{"Thumbnails", optionalSlice(jen.Qual(imagesPkg, "Thumbnail"), thumbnails)},
		keyValue{"MinWidth", optionalInt(download.MinSize.Width)},
		keyValue{"MinHeight", optionalInt(download.MinSize.Height)},
	))
}
