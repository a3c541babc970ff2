package spec_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(data)
}

func globFiles(t *testing.T, patterns ...string) []string {
	t.Helper()
	var files []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		requireNoError(t, err)
		files = append(files, matches...)
	}
	return files
}

func TestFieldTypeInference(t *testing.T) {
	const prefix = `
start: http://127.0.0.1/
params: {n: 1, rate: 1.10, day: 2025-01-31}
pages: {p: {emit: I}}
items:
  I:
    x: `
	for value, expected := range map[string]string{
		`h1`:                       "string",
		`$.a`:                      "string",
		`${json("$.a")}`:           "json",
		`${css("a")}`:              "string",
		`12`:                       "int",
		`{const: 01234}`:           "string",
		`${n / 2}`:                 "float",
		`${ceil(n / 2)}`:           "int",
		`${decimal(n) * rate}`:     "decimal",
		`${addDays(day, n)}`:       "date",
		`{css: a, type: list}`:     "list of string",
		`{css: a, expr: "it[:2]"}`: "string",

		`{css: a, expr: len(string(it)), type: list}`:    "list of int",
		`{each: tr, pairs: [th, {css: td, type: size}]}`: "map of int",
	} {
		if got := parseSpec(t, prefix+value).Items[0].Fields[0].Type.String(); got != expected {
			t.Errorf("type of %s = %s, expected %s", value, got, expected)
		}
	}
}

func TestParamShadowsResponseVariable(t *testing.T) {
	fields := parseSpec(t, `
params: {status: open}
start: {url: "http://127.0.0.1/${lat + 1}/${addDays(day, 1)}", for: {lat: [1.50, 2], day: [2024-01-31]}}
items: {I: {param: "${status}", response: "${response.status}"}}
pages: {p: {emit: I}}
`).Items[0].Fields
	if fields[0].Type.Kind != expr.String || fields[1].Type.Kind != expr.Int {
		t.Errorf("status is %s and response.status is %s, expected string and int", fields[0].Type, fields[1].Type)
	}
}

func TestWindowsFileWithGoKeywordsAsNames(t *testing.T) {
	item := parseSpec(t, "\uFEFFstart: http://127.0.0.1/\r\n# note\r\n"+
		"items:\r\n  range: {go: h1, 3d-view: h2}\r\npages:\r\n  init: {emit: range}\r\n").Items[0]
	if item.GoName != "Range" || item.Fields[1].GoName != "X3dView" || item.Fields[1].At != "shop.yaml:4" {
		t.Errorf("item = %s with field %+v, expected Range with X3dView at shop.yaml:4", item.GoName, item.Fields[1])
	}
}

func TestFindAndLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "start: http://127.0.0.1/\npages: {p: {}}\n"
	created := []string{"a.yaml", "more/A.yml", "_base.yaml", ".hidden/b.yaml", "testdata/c.yaml", "notes.txt"}
	for _, file := range created {
		requireNoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		requireNoError(t, os.WriteFile(file, []byte(text), 0o644))
	}
	files, err := spec.Find(".", "a.yaml")
	requireNoError(t, err)
	if expected := []string{"a.yaml", filepath.Join("more", "A.yml")}; !slices.Equal(files, expected) {
		t.Errorf("Find = %q, expected %q", files, expected)
	}
	if _, err := spec.Load(files...); err == nil || !strings.Contains(err.Error(), "also named a") {
		t.Errorf("error = %v, expected one about the duplicate spider name", err)
	}
}

var (
	yamlBlockPattern = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	startKeyPattern  = regexp.MustCompile(`(?m)^start:`)
)

// readDocumentedSpecs returns the complete specs in the documentation, keyed by file name and block number.
func readDocumentedSpecs(t *testing.T) map[string]string {
	t.Helper()
	specs := map[string]string{}
	for _, page := range globFiles(t, "../README.md", "../docs/*.md", "../docs/*/*.md") {
		for i, block := range yamlBlockPattern.FindAllStringSubmatch(readFile(t, page), -1) {
			if startKeyPattern.MatchString(block[1]) {
				specs[fmt.Sprintf("%s, block %d", page, i+1)] = block[1]
			}
		}
	}
	return specs
}

func TestDocumentedSpecsCompile(t *testing.T) {
	specs := readDocumentedSpecs(t)
	if len(specs) == 0 {
		t.Fatal("the documentation has no specs")
	}
	options := gen.Options{
		ImportPath:      "m/generated",
		HooksImportPath: func(string) (string, error) { return "m/hooks", nil },
	}
	for location, text := range specs {
		spider, err := spec.Parse("../specs/example.yaml", []byte(text))
		if err == nil {
			_, err = gen.Generate([]*spec.Spider{spider}, options)
		}
		if err != nil {
			t.Errorf("%s:\n%v", location, err)
		}
	}
}

func loadJSONSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	data, err := spec.BuildJSONSchema()
	requireNoError(t, err)
	var schema jsonschema.Schema
	requireNoError(t, json.Unmarshal(data, &schema))
	return &schema
}

func TestEveryKeyAndFunctionIsDocumented(t *testing.T) {
	schema := loadJSONSchema(t)
	// Settings have their own page and test. The top-level keys are checked instead.
	schema.Definitions["settings"] = &jsonschema.Schema{Properties: schema.Properties}
	pagesWithKeys := []string{"language.md", "requests.md", "sessions.md", "pipelines.md", "outputs.md", "crawler.md"}
	pagesWithKeys = append(pagesWithKeys, "state.md", "notifications.md", "../how-to/render-javascript.md")
	var reference strings.Builder
	for _, page := range pagesWithKeys {
		reference.WriteString(readFile(t, "../docs/reference/"+page))
	}
	for _, definition := range schema.Definitions {
		for key := range definition.Properties {
			if !strings.Contains(reference.String(), "`"+key+"`") {
				t.Errorf("none of %v documents the key %s", pagesWithKeys, key)
			}
		}
	}
	functions := readFile(t, "../docs/reference/functions.md")
	for _, name := range expr.FunctionNames() {
		if !strings.Contains(functions, "`"+name+"(") {
			t.Errorf("functions.md does not document the function %s", name)
		}
	}
}

func TestJSONSchemaValidatesExamples(t *testing.T) {
	schema, err := loadJSONSchema(t).Resolve(nil)
	requireNoError(t, err)
	validate := func(text string) error {
		encoded, err := yaml.YAMLToJSON([]byte(text))
		requireNoError(t, err)
		var data any
		requireNoError(t, json.Unmarshal(encoded, &data))
		return schema.Validate(data)
	}
	specs := readDocumentedSpecs(t)
	for _, file := range globFiles(t, "../specs/*.yaml", "../golden/crawls/*/*.yaml") {
		specs[file] = readFile(t, file)
	}
	for location, text := range specs {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", location, err)
		}
	}
	for _, text := range []string{
		"strat: a", "pages: {p: {folow: a}}", "items: {I: {a: {type: integer}}}", "settings: {dely: 1}",
	} {
		if validate(text) == nil {
			t.Errorf("the schema accepts the invalid spec %q", text)
		}
	}
}

func TestRuntimeDoesNotImportCompiler(t *testing.T) {
	const module = "github.com/spidergen/spidergen/"
	output, err := exec.Command("go", "list", "-deps", module+"runtime/...").Output()
	requireNoError(t, err)
	packages := strings.Fields(string(output))
	if !slices.Contains(packages, module+"runtime/engine") {
		t.Fatal("go list did not find the runtime")
	}
	for _, pkg := range packages {
		if strings.HasPrefix(pkg, module) && !strings.HasPrefix(pkg, module+"runtime/") {
			t.Errorf("the runtime imports %s", pkg)
		}
	}
}
