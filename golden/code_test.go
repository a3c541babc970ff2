package golden

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/spec"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const importPath = "github.com/spidergen/spidergen/golden"

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// assertMatchesGolden compares actual with the content of file. With -update it writes the file first.
func assertMatchesGolden(t *testing.T, file string, actual []byte) {
	t.Helper()
	if *update {
		requireNoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		requireNoError(t, os.WriteFile(file, actual, 0o644))
	}
	expected, err := os.ReadFile(file)
	requireNoError(t, err)
	if difference := diff.Diff(file, expected, "actual", actual); difference != nil {
		t.Errorf("%s\nTo accept this change, run make golden.", difference)
	}
}

func loadCrawlSpecs(t *testing.T) []*spec.Spider {
	t.Helper()
	files, err := spec.Find("crawls")
	requireNoError(t, err)
	spiders, err := spec.Load(files...)
	requireNoError(t, err)
	return spiders
}

func TestGeneratedCode(t *testing.T) {
	files, err := gen.Generate(loadCrawlSpecs(t), gen.Options{
		ImportPath:      importPath + "/generated",
		HooksImportPath: func(dir string) (string, error) { return path.Join(importPath, filepath.ToSlash(dir)), nil },
	})
	requireNoError(t, err)
	if *update {
		requireNoError(t, os.RemoveAll("generated"))
	}
	for name, content := range files {
		// cmd/spiders runs every case, so the other commands are omitted.
		if !strings.HasPrefix(name, "cmd/") || strings.HasPrefix(name, "cmd/spiders/") {
			assertMatchesGolden(t, filepath.Join("generated", name), content)
			assertNoLongLines(t, name, content)
		}
	}
	err = fs.WalkDir(os.DirFS("generated"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && files[name] == nil {
			t.Errorf("generated/%s is not generated from any spec", name)
		}
		return err
	})
	requireNoError(t, err)
}

func assertNoLongLines(t *testing.T, name string, content []byte) {
	t.Helper()
	const maxLineWidth = 120
	for i, line := range bytes.Split(content, []byte("\n")) {
		if len(line) > maxLineWidth {
			t.Errorf("%s:%d has %d bytes, expected at most %d", name, i+1, len(line), maxLineWidth)
		}
	}
}

func TestErrors(t *testing.T) {
	dirs, err := filepath.Glob("errors/*")
	requireNoError(t, err)
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Chdir(dir)
			_, err := spec.Load("spec.yaml")
			if _, ok := errors.AsType[spec.Errors](err); !ok {
				t.Fatalf("Load error = %v, expected spec.Errors", err)
			}
			assertMatchesGolden(t, "errors.txt", []byte(err.Error()+"\n"))
		})
	}
}
