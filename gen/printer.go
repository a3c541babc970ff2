package gen

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// printer generates the packages of one spider, and keeps their identifiers unique.
type printer struct {
	spider                            *spec.Spider
	packagePath, itemsPath, hooksPath string

	// packageNames has the package-level identifiers, and memberNames the fields and methods of the type spider.
	packageNames, memberNames goname.Set
	// localNames has the local variables in scope, and allLocalNames every local variable so far.
	localNames, allLocalNames goname.Set
	variableNames             map[*expr.Var]string
	usedVariables             map[*expr.Var]bool
	// pointerVariables has the items, whose Go type is a pointer to their struct.
	pointerVariables map[*expr.Var]bool
	carriedTypeNames map[*expr.StructType]string
	decoderNames     map[*expr.StructType]string

	// subject describes the part of the spec that is being printed, such as "Book Price". Selectors,
	// positions and methods are named after it.
	subject string
	// inConstructor is set within newSpider, where the page is args.Page.
	inConstructor bool

	constants constantTable
	positions positionTable
	// extractedMethods has the methods of each subject.
	extractedMethods map[string][]extractedMethod
	pendingMethods   []jen.Code
}

func newPrinter(spider *spec.Spider, options Options) (*printer, error) {
	packagePath := path.Join(options.ImportPath, spider.Name)
	p := &printer{
		spider:      spider,
		packagePath: packagePath,
		itemsPath:   path.Join(packagePath, "items"),
		packageNames: goname.NewSet("s", "page", "args", "ctx", "err", "spider", "newSpider", "items", "hooks", "at",
			"init", "main", "Definition", "Params", "Run"),
		memberNames:      goname.NewSet(pipelineMethodName, notifyMethodName),
		localNames:       goname.Set{},
		allLocalNames:    goname.Set{},
		variableNames:    map[*expr.Var]string{},
		usedVariables:    map[*expr.Var]bool{},
		pointerVariables: map[*expr.Var]bool{},
		carriedTypeNames: map[*expr.StructType]string{},
		decoderNames:     map[*expr.StructType]string{},
		constants:        constantTable{byValue: map[string]*constant{}},
		positions:        newPositionTable(path.Join(packagePath, positionsDirectory), options.InlinePositions),
		extractedMethods: map[string][]extractedMethod{},
	}
	for _, pkg := range slices.Concat(standardPackages, modulePackages) {
		p.packageNames[path.Base(pkg)] = true
	}
	for _, global := range spider.Globals {
		p.variableNames[global.Var] = p.memberNames.Reserve(goname.Unexported(global.Var.Name))
	}
	for _, page := range spider.Pages {
		if typ := page.Carried.Type.Struct; len(typ.Fields) > 0 && p.carriedTypeNames[typ] == "" {
			p.carriedTypeNames[typ] = p.packageNames.Reserve(goname.Unexported(typ.Name + " carried"))
		}
	}
	var err error
	if spider.HooksDir != "" {
		p.hooksPath, err = options.HooksImportPath(spider.HooksDir)
	}
	return p, err
}

// printFiles returns the spider's files by their paths within its directory.
func (p *printer) printFiles() map[string]*jen.File {
	files := map[string]*jen.File{}
	if len(p.spider.Items)+len(p.spider.Nested) > 0 {
		files["items/items.go"] = p.printItemsFile()
	}
	files["pages.go"] = p.newFile()
	methods := p.printPages(files["pages.go"])
	if len(p.spider.Pipeline) > 0 {
		files["pipeline.go"] = p.printPipelineFile()
	}
	if len(p.spider.Notify) > 0 {
		files["notify.go"] = p.printNotifyFile()
	}
	files["params.go"] = p.printParamsFile()
	files["spider.go"] = p.printSpiderFile(methods)
	if len(p.constants.declarations) > 0 {
		files["selectors.go"] = p.printConstantsFile()
	}
	if len(p.positions.entries) > 0 {
		files[positionsDirectory+"/at.go"] = p.positions.printFile(p.spider.File)
	}
	return files
}

func (p *printer) newFile() *jen.File {
	file := newFile(p.packagePath, namePackage(p.spider.Name), p.spider.File)
	file.ImportName(p.itemsPath, "items")
	file.ImportName(p.positions.importPath, "at")
	file.ImportAlias(p.hooksPath, "hooks")
	return file
}

// setSubject replaces the subject until restore is called.
func (p *printer) setSubject(subject string) (restore func()) {
	previous := p.subject
	p.subject = subject
	return func() { p.subject = previous }
}

// extendSubject appends words to the subject until restore is called.
func (p *printer) extendSubject(words string) (restore func()) {
	return p.setSubject(strings.TrimSpace(p.subject + " " + words))
}

// enterConstructor makes terms evaluate on args.Page until leave is called.
func (p *printer) enterConstructor() (leave func()) {
	p.inConstructor = true
	return func() { p.inConstructor = false }
}

// openScope starts a block. The names that are declared in it are free again after closeScope.
func (p *printer) openScope() (closeScope func()) {
	outer := maps.Clone(p.localNames)
	return func() { p.localNames = outer }
}

// openFunction starts a top-level function while another one is being printed.
func (p *printer) openFunction() (closeFunction func()) {
	localNames, variableNames, usedVariables := p.localNames, p.variableNames, p.usedVariables
	p.localNames, p.variableNames, p.usedVariables = goname.Set{}, map[*expr.Var]string{}, map[*expr.Var]bool{}
	for _, global := range p.spider.Globals {
		p.variableNames[global.Var] = variableNames[global.Var]
	}
	return func() { p.localNames, p.variableNames, p.usedVariables = localNames, variableNames, usedVariables }
}

// declareVariables gives variables names in the current scope that shadow no other identifier.
func (p *printer) declareVariables(variables ...*expr.Var) {
	for _, v := range variables {
		name := goname.Unexported(v.Name)
		if isReservedInGo := (goname.Set{}).Reserve(name) != name; isReservedInGo || p.packageNames[name] {
			name += "Value"
		}
		uniqueName := p.localNames.Reserve(name)
		for p.packageNames[uniqueName] {
			uniqueName = p.localNames.Reserve(name)
		}
		p.variableNames[v] = uniqueName
		p.usedVariables[v] = false
		p.allLocalNames[uniqueName] = true
	}
}

func (p *printer) printVariable(v *expr.Var) *jen.Statement {
	p.usedVariables[v] = true
	if v.Storage == expr.Global {
		return jen.Id("s").Dot(p.variableNames[v])
	}
	return jen.Id(p.variableNames[v])
}

// printParameter prints the name and the type of a declared variable.
func (p *printer) printParameter(v *expr.Var) jen.Code {
	if p.pointerVariables[v] {
		return jen.Id(p.variableNames[v]).Op("*").Add(p.printType(v.Type))
	}
	return jen.Id(p.variableNames[v]).Add(p.printType(v.Type))
}

func spiderMethod(name string) *jen.Statement {
	return jen.Func().Params(jen.Id("s").Op("*").Id("spider")).Id(name)
}

func pageParameter() jen.Code { return jen.Id("page").Op("*").Qual(scrapePkg, "Page") }

func argsParameter() jen.Code { return jen.Id("args").Op("*").Qual(scrapePkg, "Args") }

func contextParameter() jen.Code { return jen.Id("ctx").Qual("context", "Context") }

func callPage(method string, args ...jen.Code) jen.Code {
	return jen.Id("page").Dot(method).Call(args...)
}
