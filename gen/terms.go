package gen

import (
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec/expr"
)

func (p *printer) printType(t expr.Type) *jen.Statement {
	if t.Optional {
		return jen.Op("*").Add(p.printType(t.NonOptional()))
	}
	switch t.Kind {
	case expr.Int:
		return jen.Int64()
	case expr.GoInt:
		return jen.Int()
	case expr.Float:
		return jen.Float64()
	case expr.Decimal:
		return jen.Qual(expr.DecimalPkg, "Decimal")
	case expr.Bool:
		return jen.Bool()
	case expr.Date:
		return jen.Qual(expr.ValuePkg, "Date")
	case expr.Time:
		return jen.Qual("time", "Time")
	case expr.Duration:
		return jen.Qual("time", "Duration")
	case expr.JSON, expr.Nil:
		return jen.Qual(expr.JSONPkg, "Value")
	case expr.Bytes:
		return jen.Index().Byte()
	case expr.Node:
		return jen.Qual(expr.DomPkg, "Node")
	case expr.List:
		return jen.Index().Add(p.printType(*t.Elem))
	case expr.Map:
		return jen.Qual(expr.ValuePkg, "Map").Types(p.printType(*t.Elem))
	case expr.Struct:
		if name := p.carriedTypeNames[t.Struct]; name != "" {
			return jen.Id(name)
		}
		return jen.Qual(p.itemsPath, t.Struct.GoName)
	}
	return jen.String()
}

// printTerm prints t as one expression, in a context that determines its type. OpChoice and OpInvoke
// need statements, so t must come from extractMethods or from lowering.
func (p *printer) printTerm(t *expr.Term) jen.Code {
	switch t.Op {
	case expr.OpLiteral:
		return p.printLiteral(t)
	case expr.OpMissing:
		if literal := findZeroLiteral(t.Type); literal != "" {
			return jen.Op(literal)
		}
		return p.printType(t.Type).Values()
	case expr.OpVar:
		return p.printVariable(t.Var)
	case expr.OpPage:
		if p.inConstructor {
			return jen.Id("args").Dot("Page")
		}
		return jen.Id("page")
	case expr.OpName:
		return p.printQualifiedName(t)
	case expr.OpFunc:
		return p.printQualifiedName(t).Add(p.printArguments(t, t.Args))
	case expr.OpMember:
		return p.printSelection(t)
	case expr.OpMethod:
		return p.printSelection(t).Add(p.printArguments(t, t.Args[1:]))
	case expr.OpOperator:
		return p.printOperator(t)
	case expr.OpLambda:
		return p.printLambda(t)
	case expr.OpAddress:
		return jen.New(p.printTypedTerm(t.Args[0]))
	case expr.OpCast:
		return p.printType(t.Type).Call(p.printTerm(t.Args[0]))
	case expr.OpList:
		return p.printType(t.Type).Values(printEach(t.Args, p.printTerm)...)
	case expr.OpComposite:
		fields := make([]keyValue, len(t.Keys))
		for i, key := range t.Keys {
			fields[i] = keyValue{key, p.printTerm(t.Args[i])}
		}
		return p.printQualifiedName(t).Add(inlineStructLiteral(fields...))
	case expr.OpShared:
		p.declareConstant(p.describeSharedTerm(t)).needsAllMatches = true
		return p.printConstant(p.describeSharedTerm(t))
	}
	panic(fmt.Sprintf("gen: cannot print a term with operation %d as an expression", t.Op))
}

// findZeroLiteral returns the zero value of t in Go, or "" if that is a composite literal.
func findZeroLiteral(t expr.Type) string {
	switch {
	case t.Optional, t.Kind == expr.List, t.Kind == expr.Bytes:
		return "nil"
	case t.Kind == expr.String:
		return `""`
	case t.Kind == expr.Bool:
		return "false"
	case t.Kind == expr.Int, t.Kind == expr.GoInt, t.Kind == expr.Float, t.Kind == expr.Duration:
		return "0"
	}
	return ""
}

// printTypedTerm prints t in a context that does not determine its type, such as new(t).
func (p *printer) printTypedTerm(t *expr.Term) jen.Code {
	isZero := t.Op == expr.OpMissing
	switch {
	case isZero && findZeroLiteral(t.Type) == "nil":
		return jen.Parens(p.printType(t.Type)).Call(jen.Nil())
	case isZero && t.Type.Kind == expr.Duration,
		isUntypedConstant(t) && (t.Type.Kind == expr.Int || t.Type.Kind == expr.Float):
		return p.printType(t.Type).Call(p.printTerm(t))
	}
	return p.printTerm(t)
}

// printHeaderTerm prints t in the header of an if or for statement, where Go would parse the braces
// of T{} as the block.
func (p *printer) printHeaderTerm(t *expr.Term) jen.Code {
	if hasBareCompositeLiteral(t) {
		return jen.Parens(p.printTerm(t))
	}
	return p.printTerm(t)
}

func hasBareCompositeLiteral(t *expr.Term) bool {
	switch t.Op {
	case expr.OpMissing:
		return findZeroLiteral(t.Type) == ""
	case expr.OpMember, expr.OpMethod:
		return hasBareCompositeLiteral(t.Args[0])
	case expr.OpOperator:
		return slices.ContainsFunc(t.Args, hasBareCompositeLiteral)
	}
	return t.Op == expr.OpComposite
}

func (p *printer) printQualifiedName(t *expr.Term) *jen.Statement {
	switch t.Pkg {
	case "":
		return jen.Id(t.Name)
	case expr.HooksPkg:
		return jen.Qual(p.hooksPath, t.Name)
	}
	return jen.Qual(t.Pkg, t.Name)
}

// printSelection prints receiver.Name for a field or a method.
func (p *printer) printSelection(t *expr.Term) *jen.Statement {
	receiver := t.Args[0]
	switch {
	case receiver.Op == expr.OpShared && slices.Contains([]string{"First", "Text", "NumberText", "Exists"}, t.Name):
		return p.printConstant(p.describeSharedTerm(receiver)).Dot(t.Name) // reads only the first match
	case isDereference(receiver):
		receiver = receiver.Args[0] // Go dereferences it implicitly
	}
	return p.printOperand(receiver, token.HighestPrec).Dot(t.Name)
}

func (p *printer) printArguments(call *expr.Term, args []*expr.Term) jen.Code {
	printed := printEach(args, func(arg *expr.Term) jen.Code {
		// A generic function cannot infer a type from an untyped nil.
		if arg.Op == expr.OpMissing {
			return p.printTypedTerm(arg)
		}
		return p.printTerm(arg)
	})
	if hasPositionArgument(call) && args[0].Name != "" {
		printed[0] = p.printPosition(args[0].Name)
	}
	if call.Variadic && len(args) > 1 && args[0].Op == expr.OpComposite {
		return multilineCall(printed...)
	}
	return jen.Call(printed...)
}

func (p *printer) printLiteral(t *expr.Term) jen.Code {
	switch t.Type.Kind {
	case expr.String:
		return stringLiteral(t.Name)
	case expr.Decimal:
		return p.printConstant("decimal", jen.Qual(expr.DecimalPkg, "RequireFromString").Call(jen.Lit(t.Name)))
	case expr.Duration:
		nanoseconds, _ := strconv.ParseInt(t.Name, 10, 64) // the checker formatted it
		return durationLiteral(time.Duration(nanoseconds))
	}
	return jen.Op(t.Name)
}

func durationLiteral(d time.Duration) jen.Code {
	units := []struct {
		name string
		size time.Duration
	}{{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second}, {"Millisecond", time.Millisecond}}
	for _, unit := range units {
		if d%unit.size == 0 {
			return jen.Lit(int(d/unit.size)).Op("*").Qual("time", unit.name)
		}
	}
	return jen.Qual("time", "Duration").Call(jen.Lit(int(d)))
}

var operatorPrecedences = map[string]int{
	"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3, "+": 4, "-": 4, "*": 5,
}

func findPrecedence(t *expr.Term) int {
	switch {
	case t.Op == expr.OpLiteral && t.Type.Kind == expr.Duration:
		return operatorPrecedences["*"]
	case t.Op == expr.OpLiteral && t.Type.Kind != expr.String && strings.HasPrefix(t.Name, "-"):
		return token.UnaryPrec
	case t.Op != expr.OpOperator:
		return token.HighestPrec
	case len(t.Args) == 1:
		return token.UnaryPrec
	}
	return operatorPrecedences[t.Name]
}

// printOperand prints t, in parentheses if its precedence is below minPrecedence.
func (p *printer) printOperand(t *expr.Term, minPrecedence int) *jen.Statement {
	if findPrecedence(t) < minPrecedence {
		return jen.Parens(p.printTerm(t))
	}
	return jen.Add(p.printTerm(t))
}

func (p *printer) printOperator(t *expr.Term) jen.Code {
	if len(t.Args) == 1 {
		if isDereference(t.Args[0]) {
			return jen.Op(t.Name).Add(p.printTerm(t.Args[0]))
		}
		return jen.Op(t.Name).Add(p.printOperand(t.Args[0], token.HighestPrec))
	}
	precedence := findPrecedence(t)
	return p.printOperand(t.Args[0], precedence).Op(t.Name).Add(p.printOperand(t.Args[1], precedence+1))
}

func (p *printer) printLambda(lambda *expr.Term) jen.Code {
	if isFunctionValue(lambda) {
		return p.printFunctionValue(lambda)
	}
	defer p.openScope()()
	p.declareVariables(lambda.Params...)
	signature := jen.Func().Params(printEach(lambda.Params, p.printParameter)...).Add(p.printType(lambda.Type))
	if record := lambda.Record; record != nil {
		statements := []statement{recordStatement{record}, returnStatement{expr.RefVar(record.Var)}}
		return signature.Block(p.printBlock(statements)...)
	}
	body := p.printFunctionBody(lambda.Args[0])
	if len(body) == 1 {
		return signature.Op("{").Add(body[0]).Op("}")
	}
	return signature.Block(body...)
}

// printFunctionValue prints a lambda for which isFunctionValue holds.
func (p *printer) printFunctionValue(lambda *expr.Term) jen.Code {
	call := lambda.Args[0]
	switch {
	case call.Op == expr.OpFunc:
		return p.printQualifiedName(call)
	case len(call.Args) == 1:
		return p.printType(lambda.Params[0].Type).Dot(call.Name)
	}
	return p.printSelection(call)
}
