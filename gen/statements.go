package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec/expr"
)

// statement is a Go statement that lowering produces.
type statement interface {
	// print returns the Go code, and declares the variables of the statement in the current scope.
	print(p *printer) []jen.Code
}

type (
	// defineStatement is `variable := value`, or `variable, err := value`.
	defineStatement struct {
		variable     *expr.Var
		value        *expr.Term
		returnsError bool
	}
	// declareStatement is `var variable T`.
	declareStatement struct{ variable *expr.Var }
	// assignStatement is `variable = value`.
	assignStatement struct {
		variable *expr.Var
		value    *expr.Term
	}
	// discardStatement is `_ = value`.
	discardStatement struct{ value *expr.Term }
	// callStatement is a call without a result.
	callStatement struct{ call *expr.Term }
	// recordStatement declares a struct and assigns its fields.
	recordStatement struct{ record *expr.Record }
	// returnStatement is `return value`.
	returnStatement struct{ value *expr.Term }
	// guardStatement is an if statement whose body ends with a return.
	guardStatement struct {
		condition *expr.Term
		body      []statement
	}
	// ifStatement is an if statement that contains no return.
	ifStatement struct {
		condition          *expr.Term
		thenBody, elseBody []statement
	}
)

func (s defineStatement) print(p *printer) []jen.Code {
	value := p.printTypedTerm(s.value)
	p.declareVariables(s.variable)
	if s.returnsError {
		return []jen.Code{jen.List(p.printVariable(s.variable), jen.Err()).Op(":=").Add(value)}
	}
	return []jen.Code{p.printVariable(s.variable).Op(":=").Add(value)}
}

func (s declareStatement) print(p *printer) []jen.Code {
	p.declareVariables(s.variable)
	return []jen.Code{jen.Var().Add(p.printParameter(s.variable))}
}

func (s assignStatement) print(p *printer) []jen.Code {
	return []jen.Code{p.printVariable(s.variable).Op("=").Add(p.printTerm(s.value))}
}

func (s discardStatement) print(p *printer) []jen.Code {
	return []jen.Code{jen.Id("_").Op("=").Add(p.printTypedTerm(s.value))}
}

func (s callStatement) print(p *printer) []jen.Code { return []jen.Code{p.printTerm(s.call)} }

func (s recordStatement) print(p *printer) []jen.Code {
	return append([]jen.Code{p.defineRecord(s.record)}, p.printAssignments(s.record.Var, s.record.Assigns...)...)
}

func (s returnStatement) print(p *printer) []jen.Code {
	return []jen.Code{jen.Return(p.printTerm(s.value))}
}

func (s guardStatement) print(p *printer) []jen.Code {
	return ifStatement{condition: s.condition, thenBody: s.body}.print(p)
}

func (s ifStatement) print(p *printer) []jen.Code {
	code := jen.If(p.printHeaderTerm(s.condition)).Block(p.printBlock(s.thenBody)...)
	if len(s.elseBody) == 0 {
		return []jen.Code{code}
	}
	if _, isElseIf := s.elseBody[0].(ifStatement); isElseIf && len(s.elseBody) == 1 {
		return []jen.Code{code.Else().Add(p.printBlock(s.elseBody)...)}
	}
	return []jen.Code{code.Else().Block(p.printBlock(s.elseBody)...)}
}

// printBlock prints statements in a scope of their own.
func (p *printer) printBlock(statements []statement) (code []jen.Code) {
	defer p.openScope()()
	for _, s := range statements {
		code = append(code, s.print(p)...)
	}
	return code
}

// printFunctionBody prints the statements of a function that returns t.
func (p *printer) printFunctionBody(t *expr.Term) []jen.Code {
	return p.printBlock(lowerFunctionBody(t))
}

// findResult returns the value that s returns if its body is a single return, and otherwise nil.
func (s guardStatement) findResult() *expr.Term {
	if result, ok := s.body[0].(returnStatement); ok {
		return result.value
	}
	return nil
}

func containsReturn(s statement) bool {
	switch s.(type) {
	case guardStatement, returnStatement:
		return true
	}
	return false
}

// convertToExpression returns the expression that is equivalent to a function body with the given
// result type, or nil if there is none.
func convertToExpression(body []statement, resultType expr.Type) *expr.Term {
	switch first := body[0].(type) {
	case returnStatement:
		if !isUntypedConstant(first.value) || isPlainBool(resultType) {
			return first.value
		}
	case guardStatement:
		result := first.findResult()
		if result == nil || !isPlainBool(resultType) {
			return nil
		}
		switch rest := convertToExpression(body[1:], resultType); {
		case rest == nil:
		case result.Op == expr.OpMissing:
			return joinConditions(negateCondition(first.condition), "&&", rest)
		case areEqualTerms(result, expr.NewBool(true)):
			return joinConditions(first.condition, "||", rest)
		}
	}
	return nil
}

func isPlainBool(t expr.Type) bool { return t.Kind == expr.Bool && !t.Optional }

// convertToAssignments rewrites a function body so that it assigns its result to target, which
// holds the zero value at the start.
func convertToAssignments(body []statement, target *expr.Var) []statement {
	index := slices.IndexFunc(body, containsReturn)
	converted := slices.Clone(body[:index])
	switch s := body[index].(type) {
	case returnStatement:
		if s.value.Op != expr.OpMissing {
			converted = append(converted, assignStatement{target, s.value})
		}
	case guardStatement:
		branch := ifStatement{
			condition: s.condition,
			thenBody:  convertToAssignments(s.body, target),
			elseBody:  convertToAssignments(body[index+1:], target),
		}
		if len(branch.thenBody) == 0 {
			branch = ifStatement{condition: negateCondition(s.condition), thenBody: branch.elseBody}
		}
		converted = append(converted, branch)
	}
	return converted
}
