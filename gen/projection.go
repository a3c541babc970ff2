package gen

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// printProjection prints the members of a JSON response that page reads, with which the parser skips the others.
func (p *printer) printProjection(page *spec.Page) jen.Code {
	projection := page.ComputeProjection()
	if projection == nil {
		return nil
	}
	return p.printConstant("projection", jen.Qual(expr.JSONPkg, "Projection").Add(printProjectionLiteral(projection)))
}

func printProjectionLiteral(projection jsonv.Projection) jen.Code {
	if projection == nil {
		return jen.Nil()
	}
	members := printEach(slices.Sorted(maps.Keys(projection)), func(name string) jen.Code {
		return jen.Add(stringLiteral(name)).Op(":").Add(printProjectionLiteral(projection[name]))
	})
	if len(members) < 2 {
		return jen.Values(members...)
	}
	return multilineLiteral(members...)
}
