package project

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen"
)

const runtimePrefix = spidergen.Module + "/runtime/"

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
}

func formatGoFile(importPath string) string { return "package p\nimport _ \"" + importPath + "\"\n" }

// syncDependencies applies the dependency plans of the module in dir, and returns the number of changes.
func syncDependencies(t *testing.T, dir string) int {
	t.Helper()
	p, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	runtimePlan, modulePlan, err := p.PlanDependencies(p.FindDependencies(Code{}))
	if err != nil {
		t.Fatal(err)
	}
	plan := slices.Concat(runtimePlan, modulePlan)
	if err := plan.Apply(); err != nil {
		t.Fatal(err)
	}
	return len(plan)
}

func TestResolveDependenciesIncludesEmbeddedAndPlatformFiles(t *testing.T) {
	source := map[string][]byte{
		"go.mod":                   nil,
		"runtime/a/a.go":           []byte(formatGoFile("fmt")),
		"runtime/a/a_windows.go":   []byte(formatGoFile(runtimePrefix + "b")),
		"runtime/a/lua/script.lua": nil,
		"runtime/a/unused/u.go":    []byte(formatGoFile("example.com/unused")),
		"runtime/a/unused/u.txt":   nil,
		"runtime/b/b.go":           []byte(formatGoFile("example.com/used")),
	}
	result := resolveDependencies(source, map[string]bool{runtimePrefix + "a": true, runtimePrefix + "unknown": true})

	expectedFiles := []string{"runtime/a/a.go", "runtime/a/a_windows.go", "runtime/a/lua/script.lua", "runtime/b/b.go"}
	if files := slices.Sorted(maps.Keys(result.runtimeFiles)); !slices.Equal(files, expectedFiles) {
		t.Errorf("files = %v, expected %v", files, expectedFiles)
	}
	if expected := map[string]bool{"example.com/used": true}; !maps.Equal(result.runtimeImports, expected) {
		t.Errorf("imports = %v, expected %v", result.runtimeImports, expected)
	}
}

func TestFindImportsScansWhatTheGoCommandCompiles(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"go.mod":                  "module app\n",
		"app_test.go":             formatGoFile("test"),
		"tools/broken.go":         formatGoFile("broken") + "func {",
		"_hooks/hooks.go":         formatGoFile("hooks"),
		"_unused/unused.go":       formatGoFile("unused"),
		"testdata/data.go":        formatGoFile("testdata"),
		"nested/go.mod":           "module nested\n",
		"nested/nested.go":        formatGoFile("nested"),
		"generated/a/replaced.go": formatGoFile("replaced"),
		"generated/a/obsolete.go": formatGoFile("obsolete"),
		"generated/b/other.go":    formatGoFile("other"),
	})
	p, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	imports := p.findImports(Code{
		Files:    map[string][]byte{"a/replaced.go": []byte(formatGoFile("app/_hooks"))},
		Obsolete: []string{"a/obsolete.go"},
	})
	expected := []string{"app/_hooks", "broken", "hooks", "other", "test"}
	if actual := slices.Sorted(maps.Keys(imports)); !slices.Equal(actual, expected) {
		t.Errorf("imports = %v, expected %v", actual, expected)
	}
}

func TestRuntimeCopyFollowsImports(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"app.go": formatGoFile(runtimePrefix + "tool/suggest")})
	syncDependencies(t, dir)
	for _, name := range []string{"go.mod", "go.sum", ".spidergen/go.mod"} {
		content := readFile(t, filepath.Join(dir, name))
		if !strings.Contains(content, "levenshtein") || strings.Contains(content, "cobra") {
			t.Errorf("%s: expected levenshtein and no cobra, got:\n%s", name, content)
		}
	}
	if changeCount := syncDependencies(t, dir); changeCount != 0 {
		t.Errorf("the second plan has %d changes, expected 0", changeCount)
	}

	writeFiles(t, dir, map[string]string{"app.go": formatGoFile(runtimePrefix + "tool/usage")})
	syncDependencies(t, dir)
	entries, _ := os.ReadDir(filepath.Join(dir, ".spidergen/runtime/tool"))
	if len(entries) != 1 || entries[0].Name() != "usage" {
		t.Errorf("copied packages = %v, expected only usage", entries)
	}
}

func TestModuleSelection(t *testing.T) {
	graph := &moduleGraph{
		Packages:     map[string][]string{"x.org/net/html": {"x.org/net"}},
		Requirements: map[string][]string{"x.org/net": {"x.org/crypto@v1.1.0"}, "x.org/crypto": {"x.org/sys@v1.1.0"}},
		versions: map[string]string{
			"x.org/net": "v1.2.0", "x.org/crypto": "v1.2.0", "x.org/sys": "v1.2.0", "x.org/cobra": "v1.2.0",
		},
	}
	withRequirements := []string{"x.org/crypto", "x.org/net", "x.org/sys"}
	for _, test := range []struct {
		name, moduleImport string
		existing           map[string]string
		expected           []string
	}{
		{"new module", "", nil, []string{"x.org/net"}},
		{"later version", "", map[string]string{"x.org/net": "v1.3.0"}, nil},
		{"user's requirement", "x.org/cobra", map[string]string{"x.org/cobra": "v1.0.0"}, []string{"x.org/net"}},
		{"user's import", "x.org/net/idna", nil, withRequirements},
		{"sufficient requirement", "", map[string]string{"x.org/crypto": "v1.1.0"}, []string{"x.org/net"}},
		{"outdated requirement", "", map[string]string{"x.org/crypto": "v1.0.0"}, withRequirements},
	} {
		selection := newModuleSelection(graph, test.existing)
		selection.addRuntimeImports(map[string]bool{"x.org/net/html": true})
		selection.addModuleImports(map[string]bool{test.moduleImport: true})
		selection.addOutdatedModules()
		var actual []string
		for _, selected := range selection.listModules() {
			actual = append(actual, selected.Path)
		}
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s: selected %v, expected %v", test.name, actual, test.expected)
		}
	}
}
