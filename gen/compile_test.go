package gen_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"go/format"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/spec"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first random spec")
	specCount = flag.Int("specs", 15, "number of random specs to compile")
)

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
}

// createSpecDirectory returns a directory for random specs, which contains their hooks.
func createSpecDirectory(t *testing.T) string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "hooks", "hooks.go"), []byte(hooksSource))
	return dir
}

const randomImportPath = "github.com/spidergen/spidergen/gen/random"

var randomOptions = gen.Options{
	ImportPath:      randomImportPath,
	HooksImportPath: func(string) (string, error) { return randomImportPath + "/hooks", nil },
}

// assertCompiles checks that the specs are accepted, and that their code is deterministic, formatted and compiles.
func assertCompiles(t *testing.T, dir string, specFiles []string) {
	t.Helper()
	spiders, err := spec.Load(specFiles...)
	if err != nil {
		t.Fatalf("a valid spec was rejected:\n%v", err)
	}
	files := generateFiles(t, randomOptions, spiders...)
	secondRun := generateFiles(t, randomOptions, spiders...)
	for name, content := range files {
		if formatted, err := format.Source(content); err != nil || !bytes.Equal(formatted, content) {
			t.Errorf("gofmt changes %s (error %v)", name, err)
		}
		if !gen.IsGenerated(content) {
			t.Errorf("%s has no generated-code header", name)
		}
		if !bytes.Equal(content, secondRun[name]) {
			t.Errorf("%s differs between two runs", name)
		}
	}
	var packages []string
	for i, spider := range spiders {
		packages = append(packages, path.Join(randomImportPath, spider.Name))
		// Traced code is several times larger, so only a sample is compiled.
		if i%5 == 0 {
			addTracedPackage(t, files, spider)
			packages = append(packages, path.Join(randomImportPath, spider.Name, "traced"))
		}
	}
	buildPackages(t, dir, files, packages)
}

// addTracedPackage adds the instrumented variant of spider that `spidergen parse` runs, as NAME/traced.
// It imports the items package of the plain variant.
func addTracedPackage(t *testing.T, files map[string][]byte, spider *spec.Spider) {
	t.Helper()
	traced, err := spec.LoadTraced(spider.File)
	if err != nil {
		t.Fatal(err)
	}
	options := randomOptions
	options.InlinePositions = true
	for name, content := range generateFiles(t, options, traced) {
		if path.Dir(name) == spider.Name {
			files[path.Join(spider.Name, "traced", path.Base(name))] = content
		}
	}
}

// buildPackages compiles through an overlay, which adds files to this module without writing to the checkout.
func buildPackages(t *testing.T, dir string, files map[string][]byte, packages []string) {
	t.Helper()
	overlay := map[string]string{"random/hooks/hooks.go": filepath.Join(dir, "hooks", "hooks.go")}
	for name, content := range files {
		overlay["random/"+name] = filepath.Join(dir, name)
		writeFile(t, filepath.Join(dir, name), content)
	}
	overlayJSON, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	if err != nil {
		t.Fatal(err)
	}
	overlayFile := filepath.Join(dir, "overlay.json")
	writeFile(t, overlayFile, overlayJSON)

	args := append([]string{"build", "-gcflags=-N -l -e", "-overlay", overlayFile}, packages...)
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		t.Errorf("go build: %v\n%s", err, output)
	}
}
