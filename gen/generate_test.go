package gen_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/spec"
)

var defaultOptions = gen.Options{
	ImportPath:      "github.com/spidergen/spidergen/golden/generated",
	HooksImportPath: func(string) (string, error) { return "example.com/hooks", nil },
}

func parseSpec(t *testing.T, file, text string) *spec.Spider {
	t.Helper()
	spider, err := spec.Parse(file, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return spider
}

func generateFiles(t *testing.T, options gen.Options, spiders ...*spec.Spider) map[string][]byte {
	t.Helper()
	files, err := gen.Generate(spiders, options)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func assertFileContains(t *testing.T, files map[string][]byte, name string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !bytes.Contains(files[name], []byte(substring)) {
			t.Errorf("%s does not contain %q:\n%s", name, substring, files[name])
		}
	}
}

const minimalSpec = "start: http://127.0.0.1/\npages: {p: {}}\n"

func TestHeaderNamesTheSpec(t *testing.T) {
	files := generateFiles(t, defaultOptions, parseSpec(t, "specs/shop.yaml", minimalSpec))
	if actual := gen.Source(files["shop/spider.go"]); actual != "specs/shop.yaml" {
		t.Errorf("Source = %q, expected specs/shop.yaml", actual)
	}
	if gen.IsGenerated([]byte("package main\n")) {
		t.Error("IsGenerated = true for a file without the header")
	}
}

func TestSpidersCommandImportsAllSpidersUnderUniqueNames(t *testing.T) {
	options := defaultOptions
	options.OtherSpiders = []gen.SpiderSummary{{Name: "cli", Backends: []string{"sqlite"}}}
	files := generateFiles(t, options, parseSpec(t, "main.yaml", minimalSpec))
	assertFileContains(t, files, "cmd/spiders/main.go", "spidermain.Definition", "cli2.Definition", "sqlite.Backend")
}

func TestDefinitionLinksTheBackendsOfTheSpec(t *testing.T) {
	const text = `
start: {url: "http://127.0.0.1/", render: true}
items: {Book: {title: h1}}
pages: {p: {emit: Book}}
outputs: ["sqlite:books.db", "redis://127.0.0.1/0"]
`
	options := defaultOptions
	options.ExtraBackends = []string{"xlsx"}
	files := generateFiles(t, options, parseSpec(t, "shop.yaml", text))
	assertFileContains(t, files, "shop/spider.go", "sqlite.Backend,", "redis.Backend,", "Browser: browser.Backend")
	assertFileContains(t, files, "cmd/shop/main.go", "cli.Main(shop.Definition, xlsx.Backend)")
	if bytes.Contains(files["shop/spider.go"], []byte("xlsx")) {
		t.Error("the library package links an extra backend, expected only the command to")
	}
}

func TestInlinePositionsNeedNoPositionsPackage(t *testing.T) {
	options := defaultOptions
	options.InlinePositions = true
	files := generateFiles(t, options, parseSpec(t, "shop.yaml", minimalSpec))
	assertFileContains(t, files, "shop/pages.go", `At: "shop.yaml:1"`)
	if files["shop/internal/at/at.go"] != nil {
		t.Error("at.go was generated")
	}
}

// diffGeneratedCode returns the generated lines that are removed and added when a spec changes.
func diffGeneratedCode(t *testing.T, file, oldSpec, newSpec string) (removed, added []string) {
	t.Helper()
	oldFiles := generateFiles(t, defaultOptions, parseSpec(t, file, oldSpec))
	newFiles := generateFiles(t, defaultOptions, parseSpec(t, file, newSpec))
	names := slices.Sorted(maps.Keys(oldFiles))
	if newNames := slices.Sorted(maps.Keys(newFiles)); !slices.Equal(names, newNames) {
		t.Fatalf("files = %q, expected %q", newNames, names)
	}
	for _, name := range names {
		for line := range strings.Lines(string(diff.Diff("old", oldFiles[name], "new", newFiles[name]))) {
			switch {
			case strings.HasPrefix(line, "---"), strings.HasPrefix(line, "+++"):
			case line[0] == '-':
				removed = append(removed, strings.TrimSpace(line[1:]))
			case line[0] == '+':
				added = append(added, strings.TrimSpace(line[1:]))
			}
		}
	}
	return removed, added
}

func readSpec(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestInsertingCommentsChangesAtMostOneLine(t *testing.T) {
	files, err := spec.Find("../golden/crawls")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d specs, error %v", len(files), err)
	}
	// After these lines every line number has three digits, which must not affect the layout.
	comments := strings.Repeat("# comment\n\n", 50)
	pagesKey := regexp.MustCompile(`(?m)^pages:`)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text := readSpec(t, file)
			for _, edited := range []string{comments + text, pagesKey.ReplaceAllString(text, comments+"pages:")} {
				removed, added := diffGeneratedCode(t, file, text, edited)
				if len(removed) > 1 || len(added) != len(removed) {
					t.Errorf("removed %q and added %q, expected at most one changed line", removed, added)
				}
			}
		})
	}
}

func TestAddingFieldOnlyAddsItsOwnLines(t *testing.T) {
	const file = "../specs/bookshop.yaml"
	text := readSpec(t, file)
	edited := strings.Replace(text, "    price:", "    author: .author\n    price:", 1)
	removed, added := diffGeneratedCode(t, file, text, edited)
	if len(removed) > 0 || len(added) == 0 {
		t.Errorf("removed %q and added %q, expected only additions", removed, added)
	}
	for _, line := range added {
		if !strings.Contains(strings.ToLower(line), "author") {
			t.Errorf("added line %q does not belong to the new field", line)
		}
	}
}
