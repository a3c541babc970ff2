package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/goname"
)

// printRender returns nil if render is nil.
func (p *printer) printRender(render *spec.Render) jen.Code {
	if render == nil {
		return nil
	}
	printFields := inlineStructLiteral
	if len(render.Steps)+len(render.Captures) > 0 {
		printFields = func(fields ...keyValue) *jen.Statement { return multilineLiteral(printKeyValues(fields...)...) }
	}
	return jen.Op("&").Qual(scrapePkg, "Render").Add(printFields(
		keyValue{"Steps", optionalSlice(jen.Qual(scrapePkg, "RenderStep"), printEach(render.Steps, p.printRenderStep))},
		keyValue{"Captures", optionalSlice(jen.Qual(scrapePkg, "Capture"), printEach(render.Captures, p.printCapture))},
		keyValue{"Wait", optionalString(render.Wait)},
		keyValue{"Scroll", optionalInt(render.Scroll)},
		keyValue{"Click", optionalStrings(render.Click)},
	))
}

func (p *printer) printRenderStep(step spec.RenderStep) jen.Code {
	defer p.extendSubject(string(step.Action))()
	return structLiteral(
		keyValue{"At", p.printPosition(step.At)},
		keyValue{"Action", jen.Qual(scrapePkg, "Action"+goname.Exported(string(step.Action)))},
		keyValue{"Target", optionalString(step.Target)},
		keyValue{"Value", p.printValue("value", step.Value)},
		keyValue{"Collect", optionalString(step.Collect)},
		keyValue{"Repeat", optionalInt(step.Repeat)},
		keyValue{"Optional", optionalBool(step.Optional)},
		keyValue{"Directory", p.printValue("directory", step.Directory)},
		keyValue{"FormatPath", p.printValue("path", step.Path)},
	)
}

func (p *printer) printCapture(capture spec.Capture) jen.Code {
	defer p.extendSubject("capture")()
	return structLiteral(
		keyValue{"At", p.printPosition(capture.At)},
		keyValue{"Allow", optionalStrings(capture.Allow)},
		keyValue{"Deny", optionalStrings(capture.Deny)},
		keyValue{"Page", optionalString(capture.Page.Name)},
	)
}
