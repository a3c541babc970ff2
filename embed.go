// Package spidergen embeds the runtime's source. The compiler copies it into a
// project, so that crawlers build even where this module cannot be downloaded.
package spidergen

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

// Module is the path of this module.
const Module = "github.com/spidergen/spidergen"

// A pattern cannot exclude a path, so these match all of runtime/ except runtime/internal/testutil.
//
//go:embed go.mod go.sum runtime/[^i]* runtime/item runtime/internal/[^t]*
var embedded embed.FS

// RuntimeSource returns go.mod, go.sum and the files under runtime/ by slash-separated path, without
// tests, test data and test helpers. The caller must not modify the map.
func RuntimeSource() map[string][]byte { return readRuntimeSource() }

var readRuntimeSource = sync.OnceValue(func() map[string][]byte {
	files := map[string][]byte{}
	err := fs.WalkDir(embedded, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "testdata":
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(path, "_test.go"):
			files[path], err = embedded.ReadFile(path)
		}
		return err
	})
	if err != nil {
		panic(err) // embedded files are always readable
	}
	return files
})
