package project

import (
	"cmp"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/spidergen/spidergen"
)

// planModuleFiles adds what dependencies require to go.mod, go.sum and go.work.
// It removes no requirement and lowers no version.
func (p *Project) planModuleFiles(dependencies Dependencies) (Plan, error) {
	goMod, err := readGoMod(p.Root) // not p.goMod: an earlier plan may have been applied
	if err != nil {
		return nil, err
	}
	selection := newModuleSelection(loadModuleGraph(), getRequiredVersions(goMod))
	selection.addRuntimeImports(dependencies.runtimeImports)
	selection.addModuleImports(dependencies.moduleImports)
	selection.addOutdatedModules()
	modules := selection.listModules()

	edits := []struct {
		file  string
		apply func(previous []byte) ([]byte, error)
	}{
		{"go.sum", func(previous []byte) ([]byte, error) { return addChecksums(previous, modules), nil }},
		{"go.work", p.isolateFromWorkspace},
		{"go.mod", func([]byte) ([]byte, error) { return addRequirements(goMod, modules, dependencies.moduleImports) }},
	}
	var plan Plan
	for _, edit := range edits {
		name := filepath.Join(p.Root, edit.file)
		previous, err := readOptionalFile(name)
		if err != nil {
			return nil, err
		}
		edited, err := edit.apply(previous)
		if err != nil {
			return nil, err
		}
		switch {
		case equalText(previous, edited):
		case exists(name):
			plan = append(plan, Change{Path: name, Status: Stale, Content: edited, followSymlink: true})
		default:
			plan = append(plan, Change{Path: name, Status: Missing, Content: edited})
		}
	}
	return plan, nil
}

// addRequirements lists the runtime's libraries as well as the runtime, because the go command
// requires every module that provides a package to be in the main go.mod.
func addRequirements(goMod *modfile.File, modules []module.Version, moduleImports map[string]bool) ([]byte, error) {
	graph := loadModuleGraph()
	var errs []error
	if goMod.Go == nil || version.Compare("go"+goMod.Go.Version, "go"+graph.goVersion) < 0 {
		errs = append(errs, goMod.AddGoStmt(graph.goVersion))
		if goMod.Toolchain != nil && version.Compare(goMod.Toolchain.Name, "go"+graph.goVersion) <= 0 {
			goMod.DropToolchainStmt()
		}
	}
	isDirect := map[string]bool{}
	for importPath := range moduleImports {
		isDirect[findProvider(graph.versions, importPath)] = true
	}
	existing := getRequiredVersions(goMod)
	if existing[spidergen.Module] == "" {
		goMod.AddNewRequire(spidergen.Module, "v0.0.0", false)
	}
	for _, required := range modules {
		if existing[required.Path] == "" {
			goMod.AddNewRequire(required.Path, required.Version, !isDirect[required.Path])
		} else if existing[required.Path] != required.Version {
			errs = append(errs, goMod.AddRequire(required.Path, required.Version))
		}
	}
	errs = append(errs, goMod.AddReplace(spidergen.Module, "", "./"+runtimeDir, ""))
	goMod.SortBlocks()
	goMod.Cleanup()
	return modfile.Format(goMod.Syntax), errors.Join(errs...)
}

// addChecksums returns goSum with the lines of spidergen's go.sum that are required to build with modules.
func addChecksums(goSum []byte, modules []module.Version) []byte {
	isRequired := map[string]bool{}
	for _, required := range modules {
		isRequired[required.String()] = true
		isRequired[required.String()+"/go.mod"] = true
		for _, requirement := range loadModuleGraph().UnprunedRequirements[required.Path] {
			isRequired[requirement+"/go.mod"] = true
		}
	}
	lines := splitLines(goSum)
	previousCount := len(lines)
	for _, line := range splitLines(spidergen.RuntimeSource()["go.sum"]) {
		if isRequired[parseChecksumKey(line).String()] && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == previousCount {
		return goSum
	}
	slices.SortStableFunc(lines, compareChecksumLines)
	return []byte(strings.Join(lines, "\n") + "\n")
}

// parseChecksumKey returns the first two fields of a go.sum line. The version may end in /go.mod.
func parseChecksumKey(line string) module.Version {
	modulePath, rest, _ := strings.Cut(line, " ")
	moduleVersion, _, _ := strings.Cut(rest, " ")
	return module.Version{Path: modulePath, Version: moduleVersion}
}

// compareChecksumLines orders go.sum lines as the go command does.
func compareChecksumLines(a, b string) int {
	keyA, keyB := parseChecksumKey(a), parseChecksumKey(b)
	return cmp.Or(
		cmp.Compare(keyA.Path, keyB.Path),
		semver.Compare(strings.TrimSuffix(keyA.Version, "/go.mod"), strings.TrimSuffix(keyB.Version, "/go.mod")),
		cmp.Compare(keyA.Version, keyB.Version))
}

func splitLines(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

// isolateFromWorkspace returns a go.work for the module alone if a go.work in a parent directory
// omits the module, because the go command would then refuse to build it. Otherwise it returns goWork.
func (p *Project) isolateFromWorkspace(goWork []byte) ([]byte, error) {
	dir, found := findAncestorWith(p.Root, "go.work")
	if !found || dir == p.Root {
		return goWork, nil
	}
	name := filepath.Join(dir, "go.work")
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	workspace, err := modfile.ParseWork(name, content, nil)
	if err != nil {
		return nil, err
	}
	for _, use := range workspace.Use {
		if filepath.Join(dir, use.Path) == p.Root || filepath.Clean(use.Path) == p.Root {
			return goWork, nil
		}
	}
	return fmt.Appendf(nil, "go %s\n\nuse .\n", loadModuleGraph().goVersion), nil
}
