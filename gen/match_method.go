package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// printMatchCall queues the method that reports whether an item of emit has a match, and prints a call of it. Each
// test has a line of its own, and uses the names that its field gave to the selectors.
func (p *printer) printMatchCall(emit *spec.Emit) jen.Code {
	defer p.extendSubject("match")()
	var tests []expr.MatchTest
	disjunction := &expr.Term{Op: expr.OpOperator, Name: "||", Type: expr.Of(expr.Bool)}
	for _, test := range emit.MatchTests {
		isEqual := func(earlier *expr.Term) bool { return areEqualTerms(earlier, test.Condition) }
		if !slices.ContainsFunc(disjunction.Args, isEqual) {
			tests = append(tests, test)
			disjunction.Args = append(disjunction.Args, test.Condition)
		}
	}
	return p.printTerm(p.queueMethod("has", disjunction, func() []jen.Code {
		statement := jen.Return()
		for i, test := range tests {
			if i > 0 {
				statement.Op("||").Line()
			}
			restore := p.setSubject(nameField(emit.Record.Var.Type.Struct, test.Field))
			statement.Add(p.printTerm(p.extractMethods(test.Condition, maxLineWidth)))
			restore()
		}
		return []jen.Code{statement}
	}))
}
