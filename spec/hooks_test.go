package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// parseWithPipelineHook checks a spider named shop whose pipeline hook takes a *Book from the package itemsPath.
func parseWithPipelineHook(t *testing.T, itemsPath string) (*spec.Spider, error) {
	t.Helper()
	dir := t.TempDir()
	hooks := fmt.Appendf(nil, "package hooks\n\nimport model %q\n\nfunc Clean(*model.Book) {}\n", itemsPath)
	if err := os.WriteFile(filepath.Join(dir, "hooks.go"), hooks, 0o644); err != nil {
		t.Fatal(err)
	}
	return spec.Parse(filepath.Join(dir, "shop.yaml"), []byte(`hooks: .
start: http://127.0.0.1/
items: {Author: {name: h2}, Book: {title: h1}}
pages: {home: {emit: [Author, Book]}}
pipelines: {go: Clean}
`))
}

func TestPipelineHookRejectsItemOfAnotherSpider(t *testing.T) {
	for _, itemsPath := range []string{"m/generated/other/items", "m/generated/bookshop/items"} {
		_, err := parseWithPipelineHook(t, itemsPath)
		expected := "shop.yaml:5:17: the hook Clean takes *" + itemsPath + ".Book, expected an item of this spider"
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, expected %q", err, expected)
		}
	}
}

func TestPipelineHookIsMatchedByFullImportPath(t *testing.T) {
	spider, err := parseWithPipelineHook(t, "example.com/generated/shop/items")
	if err != nil {
		t.Fatal(err)
	}
	if len(spider.Pipeline) != 1 || spider.Pipeline[0].Item.Name != "Book" {
		t.Fatalf("pipeline = %+v, expected one step, for Book", spider.Pipeline)
	}
	if err := spider.CheckItemsImportPath("example.com/generated/shop/items"); err != nil {
		t.Errorf("the hook's own import path is rejected: %v", err)
	}
	err = spider.CheckItemsImportPath("example.com/crawlers/shop/items")
	const expected = "takes *example.com/generated/shop/items.Book, expected *example.com/crawlers/shop/items.Book"
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("error = %v, expected %q", err, expected)
	}
}

func TestHooksThatMayCompilePatternsLinkTheBacktrackingEngine(t *testing.T) {
	for importPath, expected := range map[string]bool{expr.RegexPkg: true, expr.DomPkg: true, "strings": false} {
		directory := t.TempDir()
		source := "package hooks\nimport _ \"" + importPath + "\"\n"
		if err := os.WriteFile(filepath.Join(directory, "hooks.go"), []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		text := "start: http://shop.test/\nhooks: .\nitems: {Book: {title: h1}}\npages: {book: {emit: Book}}\n"
		spider, err := spec.Parse(filepath.Join(directory, "shop.yaml"), []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if spider.NeedsBacktracking != expected {
			t.Errorf(
				"hooks that import %s: NeedsBacktracking = %t, expected %t", importPath, spider.NeedsBacktracking,
				expected,
			)
		}
	}
}
