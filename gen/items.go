package gen

import (
	"regexp"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// itemConstructors has the function of package item for each kind. With the suffix Kind, it is the item.Kind.
var itemConstructors = map[expr.Kind]string{
	expr.String: "String", expr.Int: "Int", expr.Float: "Float", expr.Decimal: "Decimal", expr.Bool: "Bool",
	expr.Date: "Date", expr.Time: "Time", expr.JSON: "JSON", expr.List: "List", expr.Map: "Map", expr.Struct: "Struct",
}

// printItemsFile prints the item types. They have their own package, so that hooks can import them.
func (p *printer) printItemsFile() *jen.File {
	file := newFile(p.itemsPath, "items", p.spider.File)
	file.ImportName(p.positions.importPath, "at")
	file.PackageComment(formatComment(
		"Package items has the item types of the", p.spider.Name, "crawler. A nil pointer is a missing value."))
	carried := map[*expr.StructType]bool{}
	for _, page := range p.spider.Pages {
		collectStructTypes(page.Carried.Type, carried)
	}
	variableNames := goname.Set{}
	for _, typ := range p.spider.Items {
		p.addStructType(file, typ, carried[typ])
		p.addItemMethods(file, typ, variableNames.Reserve(goname.Unexported(typ.GoName+" type")))
	}
	for _, typ := range p.spider.Nested {
		file.Comment(formatComment(typ.GoName, "is the struct type of", typ.Name+"."))
		p.addStructType(file, typ, carried[typ])
		file.Func().Params(jen.Id("it").Id(typ.GoName)).Id("itemValue").Params().Qual(itemPkg, "Value").Block(
			jen.Return(jen.Qual(itemPkg, "Struct").Add(multilineCall(p.printFieldValues(typ)...))))
		file.Line()
	}
	return file
}

func collectStructTypes(t expr.Type, found map[*expr.StructType]bool) {
	if typ := t.Innermost().Struct; typ != nil && !found[typ] {
		found[typ] = true
		for _, field := range typ.Fields {
			collectStructTypes(field.Type, found)
		}
	}
}

// jsonTagPattern matches the names that encoding/json accepts in a struct tag.
var jsonTagPattern = regexp.MustCompile(`^[\pL\p{Nd}_][\pL\p{Nd}_.-]*$`)

// addStructType adds the declaration of typ to file. Requests store a carried struct with
// encoding/json, so if isCarried is set, its hidden fields must be marshaled too.
func (p *printer) addStructType(file *jen.File, typ *expr.StructType, isCarried bool) {
	file.Type().Id(typ.GoName).StructFunc(func(fields *jen.Group) {
		for _, field := range typ.Fields {
			if field.Description != "" {
				fields.Comment(formatComment(field.GoName+":", field.Description))
			}
			declaration := fields.Id(field.GoName).Add(p.printType(field.Type))
			if field.IsHidden() && !isCarried {
				declaration.Tag(map[string]string{"json": "-"})
			} else if jsonTagPattern.MatchString(field.Name) {
				declaration.Tag(map[string]string{"json": field.Name})
			}
		}
	})
	file.Line()
}

func (p *printer) addItemMethods(file *jen.File, typ *expr.StructType, typeVariable string) {
	file.Var().Id(typeVariable).Op("=").Op("&").Qual(itemPkg, "Type").Add(multilineLiteral(printKeyValues(
		keyValue{"Name", stringLiteral(typ.Name)},
		keyValue{"Fields", p.printFieldSchemas(typ)},
	)...))

	file.Line().Comment(formatComment("ItemType implements item.Item."))
	file.Func().Params(jen.Op("*").Id(typ.GoName)).Id("ItemType").Params().Op("*").Qual(itemPkg, "Type").Block(
		jen.Return(jen.Id(typeVariable)))

	file.Line().Comment(formatComment("ItemValues implements item.Item."))
	file.Func().Params(jen.Id("it").Op("*").Id(typ.GoName)).Id("ItemValues").Params().Index().Qual(itemPkg, "Value").Block(
		jen.Return(jen.Index().Qual(itemPkg, "Value").Add(multilineLiteral(p.printFieldValues(typ)...))))

	// With a value receiver, encoding/json also uses it for an item that is not addressable.
	file.Line().Comment(formatComment("MarshalJSON encodes the item as the JSON outputs do."))
	results := jen.Params(jen.Index().Byte(), jen.Error())
	file.Func().Params(jen.Id("it").Id(typ.GoName)).Id("MarshalJSON").Params().Add(results).Block(
		jen.Return(jen.Qual(itemPkg, "MarshalJSON").Call(jen.Op("&").Id("it"))))
	file.Line()
}

func (p *printer) printFieldSchemas(typ *expr.StructType) jen.Code {
	return jen.Index().Qual(itemPkg, "Field").Add(multilineLiteral(printEach(typ.Fields, func(field *expr.Field) jen.Code {
		defer p.setSubject(nameField(typ, field))()
		return inlineStructLiteral(
			keyValue{"Name", stringLiteral(field.Name)},
			keyValue{"At", p.printPosition(field.At)},
			keyValue{"Key", optionalBool(field.Key)},
			keyValue{"Required", optionalBool(field.Required)},
			keyValue{"Hidden", optionalBool(field.IsHidden())},
			keyValue{"SetByPipeline", optionalBool(field.SetByPipeline)},
			keyValue{"Shape", p.printShape(field.Type)},
		)
	})...))
}

func (p *printer) printShape(t expr.Type) jen.Code {
	fields := []keyValue{{"Kind", jen.Qual(itemPkg, itemConstructors[t.Kind]+"Kind")}}
	if t.Elem != nil {
		fields = append(fields, keyValue{"Elem", jen.Op("&").Add(p.printShape(*t.Elem))})
	}
	if t.Struct != nil {
		fields = append(fields, keyValue{"Fields", p.printFieldSchemas(t.Struct)})
	}
	return jen.Qual(itemPkg, "Shape").Add(inlineStructLiteral(fields...))
}

func (p *printer) printFieldValues(typ *expr.StructType) []jen.Code {
	return printEach(typ.Fields, func(field *expr.Field) jen.Code {
		return p.printItemValue(field.Type, jen.Id("it").Dot(field.GoName))
	})
}

// printItemValue prints the conversion of value, which has the type t, to an item.Value.
func (p *printer) printItemValue(t expr.Type, value jen.Code) jen.Code {
	switch {
	case t.Optional:
		return jen.Qual(itemPkg, "Maybe").Call(value, p.printItemConverter(t.NonOptional()))
	case t.Elem != nil:
		return jen.Qual(itemPkg, itemConstructors[t.Kind]).Call(value, p.printItemConverter(*t.Elem))
	}
	return jen.Add(p.printItemConverter(t)).Call(value)
}

// printItemConverter prints a function from t to item.Value.
func (p *printer) printItemConverter(t expr.Type) jen.Code {
	switch {
	case t.Struct != nil:
		return jen.Id(t.Struct.GoName).Dot("itemValue")
	case t.Elem != nil:
		return jen.Func().Params(jen.Id("v").Add(p.printType(t))).Qual(itemPkg, "Value").Block(
			jen.Return(p.printItemValue(t, jen.Id("v"))))
	}
	return jen.Qual(itemPkg, itemConstructors[t.Kind])
}
