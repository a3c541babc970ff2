package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// This file prints change tracking, cursors and notifications.

const notifyMethodName = "buildNotifications"

func (p *printer) printTracking(step *spec.Step) jen.Code {
	options := jen.Qual(scrapePkg, "Tracking").Types(jen.Op("*").Add(p.printType(step.Item.Type))).Add(structLiteral(
		keyValue{"Fields", optionalStrings(step.Only.Fields)},
		keyValue{"Decode", p.printDecoder(step.Item.Type.Struct, true)},
		keyValue{"Removed", optionalBool(step.Only.Removed)},
		keyValue{"LeafPages", optionalStrings(step.Only.LeafPages)},
	))
	return jen.Qual(scrapePkg, "TrackChanges").Call(p.printPosition(step.At), options)
}

// printDecoder prints the name of the function that rebuilds a stored struct, and queues that function once.
func (p *printer) printDecoder(typ *expr.StructType, isItem bool) jen.Code {
	if name := p.decoderNames[typ]; name != "" {
		return jen.Id(name)
	}
	name := p.packageNames.Reserve(goname.Unexported("decode " + typ.GoName))
	p.decoderNames[typ] = name
	fields := make([]keyValue, len(typ.Fields))
	for i, field := range typ.Fields {
		fields[i] = keyValue{field.GoName, p.printDecodedValue(field.Type, jen.Id("values").Index(jen.Lit(i)))}
	}
	result := jen.Qual(p.itemsPath, typ.GoName)
	literal := result.Clone().Add(multilineLiteral(printKeyValues(fields...)...))
	if isItem {
		result, literal = jen.Op("*").Add(result), jen.Op("&").Add(literal)
	}
	body := []jen.Code{jen.Id("values").Op(":=").Id("stored").Dot("Elements").Call(), jen.Return(literal)}
	if len(fields) == 0 {
		body = body[1:]
	}
	p.pendingMethods = append(p.pendingMethods,
		jen.Func().Id(name).Params(jen.Id("stored").Qual(itemPkg, "Value")).Add(result).Block(body...))
	return jen.Id(name)
}

// printDecodedValue prints the conversion of value, which is an item.Value, to the type t.
func (p *printer) printDecodedValue(t expr.Type, value jen.Code) jen.Code {
	switch {
	case t.Optional:
		return jen.Qual(itemPkg, "ToPointer").Call(value, p.printValueDecoder(t.NonOptional()))
	case t.Elem != nil:
		return jen.Qual(itemPkg, "To"+itemConstructors[t.Kind]).Call(value, p.printValueDecoder(*t.Elem))
	}
	return jen.Add(p.printValueDecoder(t)).Call(value)
}

// printValueDecoder prints a function from item.Value to t.
func (p *printer) printValueDecoder(t expr.Type) jen.Code {
	switch {
	case t.Struct != nil:
		return p.printDecoder(t.Struct, false)
	case t.Elem != nil:
		return jen.Func().Params(jen.Id("v").Qual(itemPkg, "Value")).Add(p.printType(t)).Block(
			jen.Return(p.printDecodedValue(t, jen.Id("v"))))
	case t.Kind == expr.Date, t.Kind == expr.JSON:
		return jen.Qual(itemPkg, "To"+itemConstructors[t.Kind])
	case t.Kind == expr.String:
		return jen.Qual(itemPkg, "Value").Dot("Text")
	}
	return jen.Qual(itemPkg, "Value").Dot(itemConstructors[t.Kind])
}

func (p *printer) printCursor(cursor spec.Cursor) jen.Code {
	defer p.setSubject(cursor.Name + " cursor")()
	globals := p.spider.Globals
	variable := globals[slices.IndexFunc(globals, func(b spec.Binding) bool { return b.Var.Name == cursor.Name })].Var
	return inlineStructLiteral(
		keyValue{"At", p.printPosition(cursor.At)},
		keyValue{"Name", stringLiteral(cursor.Name)},
		keyValue{"Item", stringLiteral(cursor.Item)},
		keyValue{"Field", stringLiteral(cursor.Field)},
		keyValue{"Value", p.printItemValue(variable.Type, p.printVariable(variable))},
	)
}

// printNotifyFile prints the method that returns the entries of notify.
func (p *printer) printNotifyFile() *jen.File {
	file := p.newFile()
	entries := printEach(p.spider.Notify, p.printNotification)
	file.Comment(formatComment(notifyMethodName, "returns the webhooks, and what each one reports."))
	file.Add(spiderMethod(notifyMethodName)).Params(pageParameter()).Index().Qual(scrapePkg, "Notification").Block(
		jen.Return(optionalSlice(jen.Qual(scrapePkg, "Notification"), entries)))
	p.flushMethods(file)
	return file
}

func (p *printer) printNotification(notification spec.Notification) jen.Code {
	defer p.setSubject("notify")()
	position, to := p.printPosition(notification.At), p.printValue("URL", notification.To)
	if notification.Item == nil {
		return jen.Qual(expr.NotifyPkg, "OnEvents").Call(position, to, jen.Qual(expr.NotifyPkg, "Events").Add(
			structLiteral(
				keyValue{"Names", optionalStrings(notification.Events)},
				keyValue{"Text", p.printValue("text", notification.Text)},
			)))
	}
	item := notification.Item
	defer p.extendSubject(item.Type.Struct.GoName)()
	defer p.openScope()()
	p.declareVariables(item)
	p.pointerVariables[item] = true
	var when, text jen.Code
	if notification.When != nil {
		restore := p.extendSubject("condition")
		when = p.printPredicate(item, notification.When)
		restore()
	}
	if notification.Text != nil {
		defer p.extendSubject("text")()
		body := p.printFunctionBody(p.extractMethods(notification.Text, maxLineWidth))
		text = jen.Func().Params(pageParameter(), p.printParameter(item)).String().Block(body...)
	}
	options := jen.Qual(expr.NotifyPkg, "Items").Types(jen.Op("*").Add(p.printType(item.Type)))
	return jen.Qual(expr.NotifyPkg, "OnItems").Call(position, to,
		options.Add(structLiteral(keyValue{"When", when}, keyValue{"Text", text})))
}
