package gen

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// printParamsFile prints the type Params, with which a Go program sets the spec's params.
func (p *printer) printParamsFile() *jen.File {
	var fields []jen.Code
	mapType := jen.Map(jen.String()).String()
	body := []jen.Code{jen.Id("params").Op(":=").Add(mapType).Values()}
	fieldNames := goname.NewSet("Map")
	for _, param := range p.spider.Params {
		name, typ := fieldNames.Reserve(goname.Exported(param.Name)), parseParamType(param.Type)
		value := jen.Id("p").Dot(name)
		if typ.Kind != expr.List {
			value = jen.Op("*").Add(value)
		}
		if description := describeParam(name, param); description != "" {
			fields = append(fields, jen.Comment(formatComment(description)))
		}
		fieldType := typ
		fieldType.Optional = typ.Kind != expr.List
		fields = append(fields, jen.Id(name).Add(p.printType(fieldType)))
		body = append(body, jen.If(jen.Id("p").Dot(name).Op("!=").Nil()).Block(
			jen.Id("params").Index(stringLiteral(param.Name)).Op("=").Add(p.printParamText(typ, value))))
	}
	body = append(body, jen.Return(jen.Id("params")))

	file := p.newFile()
	file.Comment(formatComment(
		"Params sets the spec's params. A nil field leaves its param unset, so the default applies."))
	file.Type().Id("Params").Struct(fields...)
	file.Line().Comment(formatComment("Map returns the non-nil fields in the form that engine.Options.Params takes."))
	file.Func().Params(jen.Id("p").Id("Params")).Id("Map").Params().Add(mapType).Block(body...)
	return file
}

func describeParam(fieldName string, param spec.Param) string {
	var notes []string
	if param.Description != "" {
		notes = append(notes, fieldName+": "+strings.TrimSuffix(param.Description, ".")+".")
	}
	switch {
	case param.Required && param.Env != "":
		notes = append(notes, fieldName+" is required unless the environment variable "+param.Env+" is set.")
	case param.Required:
		notes = append(notes, fieldName+" is required.")
	case param.Env != "":
		notes = append(notes, fieldName+" defaults to the environment variable "+param.Env+".")
	}
	return strings.Join(notes, " ")
}

var paramKinds = map[string]expr.Kind{
	"int": expr.Int, "float": expr.Float, "decimal": expr.Decimal, "bool": expr.Bool,
	"date": expr.Date, "datetime": expr.Time, "json": expr.JSON,
}

// parseParamType converts spec.Param.Type. Like the runtime, it treats every other type name as a string.
func parseParamType(name string) expr.Type {
	if element, isList := strings.CutPrefix(name, "list of "); isList {
		return expr.ListOf(parseParamType(element))
	}
	if kind, ok := paramKinds[name]; ok {
		return expr.Of(kind)
	}
	return expr.Of(expr.String)
}

// paramFormatters has the function of package fn that formats each kind as the flag -a takes it.
var paramFormatters = map[expr.Kind]string{
	expr.Int: "FormatInt", expr.Float: "FormatFloat", expr.Decimal: "FormatDecimal", expr.Bool: "FormatBool",
	expr.Date: "FormatDate", expr.Time: "FormatTime", expr.JSON: "ToJSON",
}

// printParamText prints the conversion of value to text. A list becomes a JSON array, so that its
// elements may contain commas.
func (p *printer) printParamText(typ expr.Type, value jen.Code) jen.Code {
	if typ.Kind == expr.String {
		return value
	}
	if typ.Kind != expr.List {
		return jen.Qual(expr.FnPkg, paramFormatters[typ.Kind]).Call(value)
	}
	switch element := *typ.Elem; element.Kind {
	case expr.JSON:
		return jen.Qual(expr.FnPkg, "ToJSON").Call(jen.Qual(expr.JSONPkg, "Array").Call(jen.Add(value).Op("...")))
	case expr.String:
	case expr.List:
		format := jen.Func().Params(jen.Id("list").Add(p.printType(element))).String().Block(
			jen.Return(p.printParamText(element, jen.Id("list"))))
		value = jen.Qual(expr.FnPkg, "Map").Call(value, format)
	default:
		value = jen.Qual(expr.FnPkg, "Map").Call(value, jen.Qual(expr.FnPkg, paramFormatters[element.Kind]))
	}
	array := jen.Qual(expr.JSONPkg, "ArrayOf").Call(value, jen.Qual(expr.JSONPkg, "String"))
	return jen.Qual(expr.FnPkg, "ToJSON").Call(array)
}
