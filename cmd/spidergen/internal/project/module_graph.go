package project

import (
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/spidergen/spidergen"
)

// Regenerate module_graph.json after a change to go.mod or to the runtime's third-party imports.
//
//go:generate go test -run TestModuleGraphIsCurrent -update
//go:embed module_graph.json
var moduleGraphJSON []byte

// moduleGraph describes the libraries in spidergen's go.mod. It is precomputed, so that
// requirements can be selected without the go command, the module cache or the network.
type moduleGraph struct {
	// Packages maps each third-party package that the runtime imports to the paths of
	// the modules that provide it and its transitive imports.
	Packages map[string][]string `json:"packages"`
	// Requirements maps a module path to the modules, as path@version, that it requires and that
	// spidergen's go.mod also lists.
	Requirements map[string][]string `json:"requirements"`
	// UnprunedRequirements maps the path of a module that predates graph pruning (Go 1.17) to its
	// transitive requirements, as path@version. The go command needs the checksum of each one's go.mod.
	UnprunedRequirements map[string][]string `json:"unpruned_requirements"`

	goVersion string
	versions  map[string]string // by module path, from spidergen's go.mod
}

var loadModuleGraph = sync.OnceValue(func() *moduleGraph {
	graph := &moduleGraph{}
	goMod, err := modfile.Parse("go.mod", spidergen.RuntimeSource()["go.mod"], nil)
	if err := errors.Join(err, json.Unmarshal(moduleGraphJSON, graph)); err != nil {
		panic(err) // both inputs are embedded
	}
	graph.goVersion = goMod.Go.Version
	graph.versions = getRequiredVersions(goMod)
	return graph
})

func getRequiredVersions(goMod *modfile.File) map[string]string {
	versions := map[string]string{}
	for _, required := range goMod.Require {
		versions[required.Mod.Path] = required.Mod.Version
	}
	return versions
}

// findProvider returns the longest module path in versions that is a prefix of importPath, or "".
func findProvider(versions map[string]string, importPath string) string {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if versions[prefix] != "" {
			return prefix
		}
	}
	return ""
}

// moduleSelection collects the modules that a go.mod must require at spidergen's version or later.
type moduleSelection struct {
	graph    *moduleGraph
	existing map[string]string // the versions that the go.mod requires now
	selected map[string]bool
	expanded map[string]bool // the modules whose requirements have been selected too
}

func newModuleSelection(graph *moduleGraph, existing map[string]string) *moduleSelection {
	return &moduleSelection{graph, existing, map[string]bool{}, map[string]bool{}}
}

func (s *moduleSelection) addRuntimeImports(imports map[string]bool) {
	for importPath := range imports {
		s.addPackage(importPath)
	}
}

// addModuleImports selects the libraries of spidergen that the user's code imports and the go.mod
// lacks. The user's own requirements keep their versions.
func (s *moduleSelection) addModuleImports(imports map[string]bool) {
	for importPath := range imports {
		if findProvider(s.existing, importPath) == "" {
			s.addPackage(importPath)
		}
	}
}

func (s *moduleSelection) addPackage(importPath string) {
	modulePaths, isKnown := s.graph.Packages[importPath]
	for _, modulePath := range modulePaths {
		s.selected[modulePath] = true
	}
	// The imports of any other package are unknown, but its module's requirements cover them.
	if provider := findProvider(s.graph.versions, importPath); !isKnown && provider != "" {
		s.addWithRequirements(provider)
	}
}

func (s *moduleSelection) addWithRequirements(modulePath string) {
	if s.expanded[modulePath] {
		return
	}
	s.expanded[modulePath] = true
	s.selected[modulePath] = true
	for _, requirement := range s.graph.Requirements[modulePath] {
		requiredPath, requiredVersion, _ := strings.Cut(requirement, "@")
		if semver.Compare(s.existing[requiredPath], requiredVersion) < 0 {
			s.addWithRequirements(requiredPath)
		}
	}
}

// addOutdatedModules selects each existing requirement that is older than a selected module requires,
// because the go command rejects such a go.mod even if no package of that module is imported.
func (s *moduleSelection) addOutdatedModules() {
	for _, selected := range s.listModules() {
		for _, requirement := range s.graph.Requirements[selected.Path] {
			requiredPath, requiredVersion, _ := strings.Cut(requirement, "@")
			existing := s.existing[requiredPath]
			if existing != "" && !s.selected[requiredPath] && semver.Compare(existing, requiredVersion) < 0 {
				s.addWithRequirements(requiredPath)
			}
		}
	}
}

// listModules returns the selected modules at spidergen's versions, sorted by path.
// It omits a module that the go.mod already requires at a later version.
func (s *moduleSelection) listModules() []module.Version {
	var modules []module.Version
	for _, modulePath := range slices.Sorted(maps.Keys(s.selected)) {
		version := s.graph.versions[modulePath]
		if version != "" && semver.Compare(s.existing[modulePath], version) <= 0 {
			modules = append(modules, module.Version{Path: modulePath, Version: version})
		}
	}
	return modules
}
