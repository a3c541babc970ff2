package sink

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestItemFilesStayInTheirDirectoryAndNeverReplaceEachOther(t *testing.T) {
	text := item.Shape{Kind: item.StringKind}
	pageType := &item.Type{Name: "Page", Fields: []item.Field{
		{Name: "path", Shape: item.Shape{Kind: item.ListKind, Elem: &text}}, {Name: "text", Shape: text},
	}}
	newRow := func(body string, path ...string) item.Row {
		return item.Row{Type: pageType, Values: []item.Value{item.List(path, item.String), item.String(body)}}
	}
	rows := []item.Row{
		newRow("1", "guide", "start"), newRow("2", "..", "../x"), newRow("1", "guide", "start"),
		newRow("3", "guide", "start"), newRow("4"),
	}
	for _, isStaged := range []bool{false, true} {
		root := t.TempDir()
		spec := output.Spec{To: filepath.Join(root, "out", "${path}.md"), Format: output.FormatFiles, Body: "text"}
		options := Options{Types: []*item.Type{pageType}, Specs: []output.Spec{spec}, Staged: isStaged}
		set, err := Open(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		rejected, err := set.Write(t.Context(), rows)
		if err != nil {
			t.Fatal(err)
		}
		var rejectedIndexes []int
		for _, rowError := range rejected {
			rejectedIndexes = append(rejectedIndexes, rowError.Index)
		}
		files := map[string]string{}
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
			if content, err := os.ReadFile(filepath.Join(root, path)); err == nil {
				files[path] = string(content)
			}
			return nil
		})
		expected := map[string]string{"out/guide/start.md": "1", "out/%2E./%2E.%2Fx.md": "2"}
		expectedIndexes := []int{3, 4}
		if isStaged {
			expected, expectedIndexes = nil, nil
		}
		if !maps.Equal(files, expected) || !slices.Equal(rejectedIndexes, expectedIndexes) {
			t.Errorf("got %v and rejected %v, expected %v and %v", files, rejected, expected, expectedIndexes)
		}
	}
}

func TestLongFileNamesStayDistinct(t *testing.T) {
	prefix := strings.Repeat("é", 200)
	if a, b := escapeFileName(prefix+"a"), escapeFileName(prefix+"b"); a == b || len(a) > maxNameBytes {
		t.Errorf("got %q and %q, expected distinct names of at most %d bytes", a, b, maxNameBytes)
	}
}
