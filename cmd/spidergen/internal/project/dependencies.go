package project

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spidergen/spidergen"
)

// Dependencies is the part of the runtime, and of its libraries, that a module imports.
type Dependencies struct {
	runtimeFiles   map[string][]byte // by path in spidergen's module
	runtimeImports map[string]bool   // the third-party packages that runtimeFiles import
	moduleImports  map[string]bool   // every package that the module's own files import
}

// FindDependencies returns what the module will import once code is written: in generated
// code, in hooks and in every other Go file.
func (p *Project) FindDependencies(code Code) Dependencies {
	if !p.usesRuntimeCopy() {
		return Dependencies{}
	}
	return resolveDependencies(spidergen.RuntimeSource(), p.findImports(code))
}

// AllDependencies returns the whole runtime, for a module that must be able to build any crawler.
func AllDependencies() Dependencies {
	imports := map[string]bool{}
	for dir := range groupByPackage(spidergen.RuntimeSource()) {
		imports[path.Join(spidergen.Module, dir)] = true
	}
	return resolveDependencies(spidergen.RuntimeSource(), imports)
}

// PlanDependencies returns the changes to the runtime copy, and those to go.mod, go.sum and go.work.
func (p *Project) PlanDependencies(dependencies Dependencies) (runtimePlan, modulePlan Plan, err error) {
	if !p.usesRuntimeCopy() {
		return nil, nil, nil
	}
	runtimePlan, runtimeErr := p.planRuntimeCopy(dependencies)
	modulePlan, moduleErr := p.planModuleFiles(dependencies)
	return runtimePlan, modulePlan, errors.Join(runtimeErr, moduleErr)
}

// resolveDependencies follows moduleImports through the packages in source. It ignores build
// constraints, so that the result is the same on every system and builds for every system.
func resolveDependencies(source map[string][]byte, moduleImports map[string]bool) Dependencies {
	result := Dependencies{map[string][]byte{}, map[string]bool{}, moduleImports}
	unvisited := groupByPackage(source)
	pending := slices.Collect(maps.Keys(moduleImports))
	for i := 0; i < len(pending); i++ {
		dir, isRuntime := strings.CutPrefix(pending[i], spidergen.Module+"/")
		if !isRuntime {
			continue
		}
		for _, file := range unvisited[dir] {
			result.runtimeFiles[file] = source[file]
			if path.Ext(file) != ".go" {
				continue
			}
			for _, importPath := range parseImports(source[file]) {
				if strings.HasPrefix(importPath, spidergen.Module+"/") {
					pending = append(pending, importPath)
				} else if !isStandardPackage(importPath) {
					result.runtimeImports[importPath] = true
				}
			}
		}
		delete(unvisited, dir)
	}
	return result
}

// groupByPackage lists the files in source by package directory. A file in a directory with no Go
// file, such as an embedded script, belongs to the nearest package above it.
func groupByPackage(source map[string][]byte) map[string][]string {
	isPackage := map[string]bool{}
	for file := range source {
		if path.Ext(file) == ".go" {
			isPackage[path.Dir(file)] = true
		}
	}
	packages := map[string][]string{}
	for file := range source {
		dir := path.Dir(file)
		for dir != "." && !isPackage[dir] {
			dir = path.Dir(dir)
		}
		if isPackage[dir] {
			packages[dir] = append(packages[dir], file)
		}
	}
	return packages
}
