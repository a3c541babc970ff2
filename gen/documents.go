package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// printParser prints the document.Parser of page, or nothing for a format that every crawler links.
func printParser(page *spec.Page) jen.Code {
	switch page.Format {
	case "pdf":
		return jen.Qual(expr.PDFPkg, "Parse")
	case "ics":
		return jen.Qual(expr.ICSPkg, "Parse")
	case "xlsx":
		return jen.Qual(expr.XLSXPkg, "NewParser").Call(jen.Lit(page.Sheet))
	}
	return nil
}
