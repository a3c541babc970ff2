package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// findAncestorWith returns the closest directory, at or above dir, that contains one of names.
// Like the go command, it does not treat the system's temporary directory as a project root.
func findAncestorWith(dir string, names ...string) (string, bool) {
	for start := dir; dir == start || dir != filepath.Clean(os.TempDir()); dir = filepath.Dir(dir) {
		for _, name := range names {
			if exists(filepath.Join(dir, name)) {
				return dir, true
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return "", false
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// readOptionalFile returns nil and no error if the file does not exist.
func readOptionalFile(name string) ([]byte, error) {
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// canonicalizePath returns dir as an absolute path without symbolic links, so that paths can be compared.
func canonicalizePath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// MakeRelative returns name relative to the working directory if possible, so that
// neither messages nor generated code depend on the project's location.
func MakeRelative(name string) string {
	workingDir, err := os.Getwd()
	if err != nil || !filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	if relative, err := filepath.Rel(workingDir, name); err == nil {
		return relative
	}
	return name
}
