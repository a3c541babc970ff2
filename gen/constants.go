package gen

import (
	"cmp"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// constantTable holds the package variables that are computed once: selectors, patterns, decimals and plans.
//
// Each subject refers to a value by a name of its own. Equal values are still computed once: the
// first name is the canonical one, and the others are aliases of it.
type constantTable struct {
	// byValue has the constants by the code of their values.
	byValue      map[string]*constant
	declarations []jen.Code
}

type constant struct {
	canonicalName string
	// names has the variable names by subject.
	names map[string]string
	// needsAllMatches is set for a selector of which more than the first match is read.
	needsAllMatches bool
}

// declareConstant returns the constant for value. A new one is named after the subject and suffix.
func (p *printer) declareConstant(suffix string, value jen.Code) *constant {
	key := renderKey(value)
	if p.constants.byValue[key] == nil {
		name := p.addPackageVariable(suffix, value)
		p.constants.byValue[key] = &constant{canonicalName: name, names: map[string]string{p.subject: name}}
	}
	return p.constants.byValue[key]
}

// printConstant prints the subject's name for value.
func (p *printer) printConstant(suffix string, value jen.Code) *jen.Statement {
	c := p.declareConstant(suffix, value)
	if c.names[p.subject] == "" {
		c.names[p.subject] = p.addPackageVariable(suffix, jen.Id(c.canonicalName))
	}
	return jen.Id(c.names[p.subject])
}

func (p *printer) addPackageVariable(suffix string, value jen.Code) string {
	name := goname.Unexported(p.subject + " " + suffix)
	uniqueName := p.packageNames.Reserve(name)
	for p.allLocalNames[uniqueName] {
		uniqueName = p.packageNames.Reserve(name)
	}
	// In a var block, gofmt would realign every line when a longer name is added.
	p.constants.declarations = append(p.constants.declarations, jen.Var().Id(uniqueName).Op("=").Add(value))
	return uniqueName
}

var constantSuffixes = map[string]string{expr.DomPkg: "selector", expr.JSONPkg: "path", expr.RegexPkg: "pattern"}

// describeSharedTerm returns the arguments of declareConstant and printConstant for an OpShared term.
func (p *printer) describeSharedTerm(t *expr.Term) (suffix string, value jen.Code) {
	constructor := t.Args[0]
	return cmp.Or(constantSuffixes[constructor.Pkg], "constant"), p.printTerm(constructor)
}

func (p *printer) printConstantsFile() *jen.File {
	file := p.newFile()
	for _, declaration := range p.constants.declarations {
		file.Add(declaration)
	}
	return file
}
