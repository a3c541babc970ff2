package gen

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/goname"
)

// namePackage returns the letters and digits of a spider's name, with a prefix if they are not a valid package name.
func namePackage(spiderName string) string {
	name := strings.ToLower(strings.Join(goname.SplitWords(spiderName), ""))
	if goname.NewSet("main", "init", "documentation").Reserve(name) != name || goname.Unexported(name) != name {
		return "spider" + name
	}
	return name
}

func newMainFile(specFile string) *jen.File {
	file := newFile("", "main", specFile)
	// Browsers accept a certificate with a negative serial number, and Go does only with this directive.
	file.HeaderComment("//go:debug x509negativeserial=1")
	return file
}

// printCrawlerMain prints the command that runs one spider.
func printCrawlerMain(specFile string, spider SpiderSummary, options Options) *jen.File {
	file := newMainFile(specFile)
	file.PackageComment(formatComment("Command", spider.Name, "runs the", spider.Name, "crawler."))
	args := append(importDefinitions(file, options.ImportPath, spider), importExtraBackends(file, spider)...)
	file.Func().Id("main").Params().Block(jen.Qual(cliPkg, "Main").Call(args...))
	return file
}

// printSpidersMain prints the command that contains all spiders.
func printSpidersMain(spiders []SpiderSummary, importPath string) *jen.File {
	slices.SortFunc(spiders, func(a, b SpiderSummary) int { return cmp.Compare(a.Name, b.Name) })
	file := newMainFile("")
	file.PackageComment(formatComment(
		"Command spiders lists the project's crawlers, and runs one, several or all of them."))
	definitions := optionalSlice(jen.Op("*").Qual(scrapePkg, "Definition"), importDefinitions(file, importPath, spiders...))
	args := append([]jen.Code{definitions}, importExtraBackends(file, spiders...)...)
	file.Func().Id("main").Params().Block(jen.Qual(cliPkg, "MainOfMany").Call(args...))
	return file
}

// importDefinitions imports the spiders' packages under unique names, and returns their Definition variables.
func importDefinitions(file *jen.File, importPath string, spiders ...SpiderSummary) []jen.Code {
	takenNames := goname.NewSet(append([]string{"cli", "scrape"}, output.BackendNames...)...)
	return printEach(spiders, func(spider SpiderSummary) jen.Code {
		pkg := path.Join(importPath, spider.Name)
		name := takenNames.Reserve(namePackage(spider.Name))
		if name == spider.Name {
			file.ImportName(pkg, name)
		} else {
			file.ImportAlias(pkg, name)
		}
		return jen.Qual(pkg, "Definition")
	})
}

func importExtraBackends(file *jen.File, spiders ...SpiderSummary) []jen.Code {
	var names []string
	for _, spider := range spiders {
		names = append(names, spider.Backends...)
	}
	slices.Sort(names)
	return printEach(slices.Compact(names), func(name string) jen.Code { return importBackend(file, name) })
}

const browserBackend = "browser"

// importBackend imports the package of a backend, and returns its Backend variable.
func importBackend(file *jen.File, name string) jen.Code {
	pkg := outputPkg + "/" + name
	if name == browserBackend || name == "redis" {
		pkg = expr.Runtime + name
	}
	file.ImportName(pkg, name)
	return jen.Qual(pkg, "Backend")
}
