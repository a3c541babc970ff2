package spidergen

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestRuntimeSourceHasEveryFileExceptTestCode(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), "runtime", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		isTestCode := strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/") ||
			strings.HasPrefix(path, "runtime/internal/testutil/")
		if _, included := RuntimeSource()[path]; included == isTestCode {
			t.Errorf("%s: included = %v, expected %v; check the patterns in embed.go", path, included, !isTestCode)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
