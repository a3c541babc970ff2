package templates

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spidergen/spidergen/runtime/weburl"
	"github.com/spidergen/spidergen/spec"
)

func TestEverySpecTemplateIsValid(t *testing.T) {
	// The URL contains template syntax and YAML syntax, which must both be escaped.
	startURL, err := weburl.Parse("https://shop.test/?a=${undefined}#b:")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range SpecNames {
		text, err := RenderSpec(name, startURL)
		if err == nil {
			_, err = spec.Parse("shop.yaml", []byte(text))
		}
		if err != nil {
			t.Errorf("template %s: %v", name, err)
		}
	}
}

func TestWriteProjectKeepsExistingFiles(t *testing.T) {
	dir := t.TempDir()
	existing, example := filepath.Join(dir, ".gitignore"), filepath.Join(dir, "specs", "bookshop.yaml")
	if err := CreateFile(existing, []byte("custom")); err != nil {
		t.Fatal(err)
	}
	actions := map[string]string{}
	if err := WriteProject(dir, func(action, name string) { actions[name] = action }); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(existing)
	if string(content) != "custom" || actions[existing] != "kept" || actions[example] != "created" {
		t.Errorf(".gitignore = %q, actions = %v; expected it to be kept and the others created", content, actions)
	}
	if _, err := spec.Load(example); err != nil {
		t.Error(err)
	}
}
