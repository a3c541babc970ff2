package project

import (
	"encoding/json"
	"flag"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
)

var update = flag.Bool("update", false, "rewrite module_graph.json")

func TestModuleGraphIsCurrent(t *testing.T) {
	graph := moduleGraph{Packages: computePackageModules(t)}
	graph.Requirements, graph.UnprunedRequirements = computeRequirements(t)
	expected, err := json.MarshalIndent(graph, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	expected = append(expected, '\n')
	if *update {
		writeFiles(t, ".", map[string]string{"module_graph.json": string(expected)})
	} else if !equalText(moduleGraphJSON, expected) {
		t.Error("module_graph.json is stale: run go generate ./cmd/spidergen/internal/project")
	}
}

func runGo(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("go", args...).Output()
	if err != nil {
		t.Fatalf("go %s: %v", strings.Join(args, " "), err)
	}
	return string(output)
}

var ignoreConstraint = regexp.MustCompile(`(?m)^(//go:build|// \+build) ignore\b`)

// computePackageModules follows imports under all build constraints, as go mod tidy does.
func computePackageModules(t *testing.T) map[string][]string {
	versions := loadModuleGraph().versions
	runGo(t, "mod", "download")
	moduleCache := strings.TrimSpace(runGo(t, "env", "GOMODCACHE"))
	importsByPackage := map[string][]string{}
	readImports := func(provider, importPath string) []string {
		if imports, ok := importsByPackage[importPath]; ok {
			return imports
		}
		escaped, _ := module.EscapePath(provider) // go.mod has only valid paths
		dir := filepath.Join(moduleCache, escaped+"@"+versions[provider], strings.TrimPrefix(importPath, provider))
		files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
		var imports []string
		for _, file := range files {
			source := readFile(t, file)
			header, _, _ := strings.Cut(source, "\npackage ")
			if !strings.HasSuffix(file, "_test.go") && !ignoreConstraint.MatchString(header) {
				imports = append(imports, parseImports([]byte(source))...)
			}
		}
		importsByPackage[importPath] = imports
		return imports
	}

	packages := map[string][]string{}
	for root := range AllDependencies().runtimeImports {
		providers, visited := map[string]bool{}, map[string]bool{}
		pending := []string{root}
		for i := 0; i < len(pending); i++ {
			importPath := pending[i]
			if provider := findProvider(versions, importPath); provider != "" && !visited[importPath] {
				visited[importPath] = true
				providers[provider] = true
				pending = append(pending, readImports(provider, importPath)...)
			}
		}
		packages[root] = slices.Sorted(maps.Keys(providers))
	}
	return packages
}

func computeRequirements(t *testing.T) (requirements, unprunedRequirements map[string][]string) {
	edges, isPruned := map[string][]string{}, map[string]bool{}
	for line := range strings.Lines(runGo(t, "mod", "graph")) {
		from, to, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(to, "go@") && !strings.HasPrefix(to, "toolchain@") {
			edges[from] = append(edges[from], to)
		}
	}
	const format = `{{.Path}}@{{.Version}} {{.GoVersion}}`
	versions := loadModuleGraph().versions
	listArgs := append([]string{"list", "-m", "-e", "-f", format}, slices.Collect(maps.Keys(versions))...)
	for line := range strings.Lines(runGo(t, listArgs...)) {
		node, goVersion, _ := strings.Cut(strings.TrimSpace(line), " ")
		isPruned[node] = version.Compare("go"+goVersion, "go1.17") >= 0
	}

	requirements, unprunedRequirements = map[string][]string{}, map[string][]string{}
	for modulePath, moduleVersion := range versions {
		node := modulePath + "@" + moduleVersion
		required := slices.Clone(edges[node])
		for i := 0; i < len(required) && !isPruned[node]; i++ {
			for _, next := range edges[required[i]] {
				if !slices.Contains(required, next) {
					required = append(required, next)
				}
			}
		}
		slices.Sort(required)
		for _, requirement := range required {
			if !isPruned[node] {
				unprunedRequirements[modulePath] = append(unprunedRequirements[modulePath], requirement)
			}
			if requiredPath, _, _ := strings.Cut(requirement, "@"); versions[requiredPath] != "" {
				requirements[modulePath] = append(requirements[modulePath], requirement)
			}
		}
	}
	return requirements, unprunedRequirements
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
