package gen

import (
	"slices"
	"sync"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// This file prints the values of a spec's keys: in place if they are short, and otherwise as methods.

// maxArgumentWidth is the width up to which a value is printed in place within a call or a literal.
const maxArgumentWidth = 80

// printValue prints t, or nothing for nil. key is appended to the subject, to name its selectors and its method.
func (p *printer) printValue(key string, t *expr.Term) jen.Code {
	if t == nil {
		return nil
	}
	defer p.extendSubject(key)()
	return p.printTerm(p.extractMethods(t, maxArgumentWidth))
}

// printTypedValue is printValue for the right side of :=.
func (p *printer) printTypedValue(key string, t *expr.Term) jen.Code {
	defer p.extendSubject(key)()
	return p.printTypedTerm(p.extractMethods(t, maxLineWidth-len(key)-len("\t\t := ")))
}

// printHeaderValue is printValue for the header of an if or for statement.
func (p *printer) printHeaderValue(key string, t *expr.Term) jen.Code {
	defer p.extendSubject(key)()
	return p.printHeaderTerm(p.extractMethods(t, maxArgumentWidth))
}

// printAssignments prints one statement for each field that is assigned in the struct target.
func (p *printer) printAssignments(target *expr.Var, assigns ...expr.Assign) []jen.Code {
	return printEach(assigns, func(assign expr.Assign) jen.Code {
		defer p.setSubject(nameField(target.Type.Struct, assign.Field))()
		maxWidth := maxLineWidth - len("\t\t\t. = ") - len(p.variableNames[target]) - len(assign.Field.GoName)
		value := p.printTerm(p.extractMethods(assign.Value, maxWidth))
		return p.printVariable(target).Dot(assign.Field.GoName).Op("=").Add(value)
	})
}

func nameField(owner *expr.StructType, field *expr.Field) string {
	return owner.GoName + " " + field.GoName
}

// defineRecord declares the variable of record, and prints its initialization.
func (p *printer) defineRecord(record *expr.Record) jen.Code {
	var emptyLists []keyValue
	for _, field := range record.Var.Type.Struct.Fields {
		isAssigned := slices.ContainsFunc(record.Assigns, func(assign expr.Assign) bool { return assign.Field == field })
		// An output would write a nil list as null.
		if field.Type.Kind == expr.List && !isAssigned {
			emptyLists = append(emptyLists, keyValue{field.GoName, p.printType(field.Type).Values()})
		}
	}
	p.declareVariables(record.Var)
	code := p.printVariable(record.Var).Op(":=")
	if p.pointerVariables[record.Var] {
		code.Op("&")
	}
	return code.Add(p.printType(record.Var.Type)).Add(structLiteral(emptyLists...))
}

// extractMethods returns an expression for t, in which method calls replace the parts that need
// statements or would exceed maxWidth.
func (p *printer) extractMethods(t *expr.Term, maxWidth int) *expr.Term {
	if t.Op == expr.OpLambda || t.Op == expr.OpShared {
		return t
	}
	subjectWidth := len(goname.Exported(p.subject))
	width := estimateWidth(t, subjectWidth)
	if staysAtCallSite(t) {
		outer := cloneTerm(t)
		for i, arg := range t.Args {
			outer.Args[i] = p.extractMethods(arg, maxWidth-width+estimateWidth(arg, subjectWidth))
		}
		return outer
	}
	nesting := measureNesting(t)
	// A method does not shorten a single call or a literal.
	isDivisible := nesting > 1 || isConditional(t)
	if nesting > maxNesting || width > maxWidth && isDivisible {
		return p.extractMethod(t)
	}
	return t
}

// staysAtCallSite reports whether only the arguments of t can move into methods. This holds for calls
// that report an error, for calls around those, and for terms whose Go type is unknown.
func staysAtCallSite(t *expr.Term) bool {
	isUnaryCall := t.Op == expr.OpAddress || isOptCall(t, "ValueOrZero", "ValueOr")
	return hasPositionArgument(t) || isUnaryCall && hasPositionArgument(t.Args[0]) || t.Type.Contains(expr.Opaque)
}

// extractMethod queues a method that computes t, and returns a call of it.
func (p *printer) extractMethod(t *expr.Term) *expr.Term {
	return p.queueMethod("compute", t, func() []jen.Code { return p.printFunctionBody(t) })
}

// queueMethod queues a method that is named after verb and the subject, and returns a call of it. The method takes
// the variables that t reads, and returns the type of t.
func (p *printer) queueMethod(verb string, t *expr.Term, printBody func() []jen.Code) *expr.Term {
	variables := listFreeVariables(t)
	args := []*expr.Term{newIdentifier("s")}
	var params []jen.Code
	switch {
	case p.inConstructor && containsTerm(t, readsArgs):
		args = append(args, newIdentifier("args"))
		params = append(params, argsParameter())
	case containsTerm(t, isPage):
		args = append(args, expr.RefPage())
		params = append(params, pageParameter())
	}

	// The methods that this one calls are queued while its body is printed, and should follow it.
	queueIndex := len(p.pendingMethods)
	closeFunction := p.openFunction()
	p.declareVariables(variables...)
	for _, v := range variables {
		args = append(args, expr.RefVar(v))
		params = append(params, p.printParameter(v))
	}
	definition := jen.Params(params...).Add(p.printType(t.Type)).Block(printBody()...)
	closeFunction()

	// An item that several pages emit has the same methods each time.
	current := extractedMethod{getKey: sync.OnceValue(func() string { return renderKey(definition) })}
	earlier := p.extractedMethods[p.subject]
	index := slices.IndexFunc(earlier, func(other extractedMethod) bool { return other.getKey() == current.getKey() })
	if index >= 0 {
		current = earlier[index]
	} else {
		current.name = p.memberNames.Reserve(goname.Unexported(verb + " " + p.subject))
		p.extractedMethods[p.subject] = append(earlier, current)
		method := jen.Code(spiderMethod(current.name).Add(definition))
		p.pendingMethods = slices.Insert(p.pendingMethods, queueIndex, method)
	}
	return &expr.Term{Op: expr.OpMethod, Type: t.Type, Name: current.name, Args: args}
}

type extractedMethod struct {
	name string
	// getKey renders the method, which is needed only if its subject has several.
	getKey func() string
}

// readsArgs reports whether t, in the constructor, is args or args.Page.
func readsArgs(t *expr.Term) bool {
	return isPage(t) || t.Op == expr.OpName && t.Pkg == "" && t.Name == "args"
}

// flushMethods adds the queued methods to file, after the function that calls them.
func (p *printer) flushMethods(file *jen.File) {
	file.Line()
	for _, method := range p.pendingMethods {
		file.Add(method).Line()
	}
	p.pendingMethods = nil
}
