package project

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Fault says what is wrong with a file.
type Fault string

const (
	Missing Fault = "missing"
	Stale   Fault = "stale"
	Extra   Fault = "extra"
)

// Change is one file to write or, if it is Extra, to remove.
type Change struct {
	Path    string
	Fault   Fault
	Content []byte
}

// Plan is a list of changes, in the order in which they are made.
type Plan []Change

// Apply makes the changes. A reader sees each file whole, old or new.
func (plan Plan) Apply() error {
	for _, change := range plan {
		var err error
		if change.Fault == Extra {
			err = remove(change.Path)
		} else {
			err = write(change.Path, change.Content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func write(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	temp := name + "." + rand.Text() + ".part"
	err := os.WriteFile(temp, content, 0o666)
	if err == nil {
		err = os.Rename(temp, name)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// remove deletes a file, and the folders that this leaves empty.
func remove(name string) error {
	if err := os.Remove(name); err != nil {
		return err
	}
	for dir := filepath.Dir(name); os.Remove(dir) == nil; dir = filepath.Dir(dir) {
	}
	return nil
}

// planFolder compares files with what is in dir. An existing file may be
// replaced only if ours says that spidergen wrote it.
func planFolder(dir string, files map[string][]byte, ours func(path string, content []byte) bool) (Plan, error) {
	var plan Plan
	var conflicts []error
	for _, path := range slices.Sorted(maps.Keys(files)) {
		name := filepath.Join(dir, filepath.FromSlash(path))
		if err := checkWay(dir, name); err != nil {
			return nil, err
		}
		old, err := os.ReadFile(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			plan = append(plan, Change{name, Missing, files[path]})
		case err != nil:
			return nil, err
		case sameText(old, files[path]):
		case ours(path, old):
			plan = append(plan, Change{name, Stale, files[path]})
		default:
			conflicts = append(conflicts, fmt.Errorf("%s is in the way, and spidergen did not write it: move or rename it", Relative(name)))
		}
	}
	return plan, errors.Join(conflicts...)
}

// checkWay refuses a symbolic link anywhere from dir down to name: what it
// points to is not spidergen's to change.
func checkWay(dir, name string) error {
	for ; len(name) >= len(dir); name = filepath.Dir(name) {
		if info, err := os.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symbolic link, and spidergen does not write through one: move or rename it", Relative(name))
		}
	}
	return nil
}

// sameText ignores line endings, which git changes on Windows.
func sameText(a, b []byte) bool {
	unix := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	return bytes.Equal(a, b) || bytes.Equal(unix(a), unix(b))
}
