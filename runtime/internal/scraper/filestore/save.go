// Package filestore writes the files that a crawl saves and downloads. Each file is written
// atomically, and never outside its directory, regardless of its name and of symbolic links.
package filestore

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
)

// Save writes content to name, which is relative to the working directory and must be inside directory.
func Save(directory, name string, content io.Reader) error {
	directory = cmp.Or(directory, ".")
	relative, err := filepath.Rel(directory, name)
	if err != nil || !isLocalFile(relative) || strings.HasSuffix(name, "/") {
		return newOutsideDirectoryError(name, directory)
	}
	root, err := openRoot(directory)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	relative = filepath.ToSlash(relative)
	return writeFile(root, path.Dir(relative), &relative, func(file *os.File) error {
		_, err := io.Copy(file, content)
		return err
	})
}

func isLocalFile(name string) bool { return filepath.IsLocal(name) && filepath.Clean(name) != "." }

func newOutsideDirectoryError(name, directory string) error {
	return fmt.Errorf("%q is not a file inside the directory %q", name, directory)
}

func openRoot(directory string) (*os.Root, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return nil, err
	}
	return os.OpenRoot(directory)
}

// writeFile calls write with a temporary file in tempDirectory, syncs that file, and renames it to *name, which write
// may change.
func writeFile(root *os.Root, tempDirectory string, name *string, write func(*os.File) error) error {
	if err := root.MkdirAll(tempDirectory, 0o777); err != nil {
		return err
	}
	return atomicfile.Write(*name, atomicfile.Options{
		FileSystem: renamingRoot{root, name},
		TempPath:   path.Join(tempDirectory, "."+rand.Text()+".part"),
		Sync:       true,
	}, write)
}

// renamingRoot renames every file to the current value of name, and creates its directory.
type renamingRoot struct {
	*os.Root
	name *string
}

func (r renamingRoot) Rename(from, _ string) error {
	if err := r.MkdirAll(path.Dir(*r.name), 0o777); err != nil {
		return err
	}
	return r.Root.Rename(from, *r.name)
}
