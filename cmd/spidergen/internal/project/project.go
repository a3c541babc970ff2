// Package project writes generated code to a user's directory, with the runtime packages and module
// files that the go command needs to build it. It plans every change before it applies any, and never
// replaces or removes a file that it did not write.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

const (
	// GeneratedDir is the directory of the generated code, relative to [Project.Dir].
	GeneratedDir = "generated"
	// defaultModulePath is the path of a module that spidergen creates. It is
	// constant, so that generated code does not depend on the directory's name.
	defaultModulePath = "crawlers"
)

// Project is a directory in a Go module, whose go.mod may not exist yet.
type Project struct {
	Dir  string // contains GeneratedDir
	Root string // contains go.mod

	goMod *modfile.File
}

// Open returns the project in dir, in the enclosing module if there is one. It writes nothing.
func Open(dir string) (*Project, error) {
	dir, err := canonicalizePath(dir)
	if err != nil {
		return nil, err
	}
	if root, found := findAncestorWith(dir, "go.mod"); found {
		return newProject(dir, root)
	}
	return newProject(dir, dir)
}

// OpenStandalone creates dir and makes it a module root, regardless of any enclosing module.
func OpenStandalone(dir string) (*Project, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return newProject(dir, dir)
}

// OpenEnclosing returns the project that contains packageDir or, if that is in
// no module, the project in the working directory.
func OpenEnclosing(packageDir string) (*Project, error) {
	packageDir, err := canonicalizePath(packageDir)
	if err != nil {
		return nil, err
	}
	if dir, found := findAncestorWith(packageDir, GeneratedDir, "go.mod"); found {
		if root, inModule := findAncestorWith(dir, "go.mod"); inModule {
			return newProject(dir, root)
		}
	}
	return Open(".")
}

func newProject(dir, root string) (*Project, error) {
	goMod, err := readGoMod(root)
	if err != nil {
		return nil, err
	}
	return &Project{Dir: dir, Root: root, goMod: goMod}, nil
}

// readGoMod parses the go.mod in root. If there is none, it returns that of a new module.
func readGoMod(root string) (*modfile.File, error) {
	name := filepath.Join(root, "go.mod")
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) && !exists(name) {
		goMod := &modfile.File{}
		return goMod, goMod.AddModuleStmt(defaultModulePath)
	}
	if err != nil {
		return nil, err
	}
	goMod, err := modfile.Parse(name, content, nil)
	if err != nil {
		return nil, err
	}
	if goMod.Module == nil {
		return nil, fmt.Errorf("%s has no module directive", name)
	}
	return goMod, nil
}

func (p *Project) modulePath() string { return p.goMod.Module.Mod.Path }

// resolveImportPath returns the import path of the package in dir, which must be a canonical path.
func (p *Project) resolveImportPath(dir string) (string, error) {
	relative, err := filepath.Rel(p.Root, dir)
	if err != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s is outside the Go module in %s: move it there, or run spidergen in a parent directory",
			dir, p.Root)
	}
	if root, found := findAncestorWith(dir, "go.mod"); found && len(root) > len(p.Root) {
		return "", fmt.Errorf("%s belongs to the Go module in %s, not to the one in %s: run spidergen there",
			dir, root, p.Root)
	}
	importPath := path.Join(p.modulePath(), filepath.ToSlash(relative))
	if err := module.CheckImportPath(importPath); err != nil {
		return "", fmt.Errorf("directory %s has no valid Go import path, so rename it: %w", dir, err)
	}
	return importPath, nil
}

func (p *Project) resolveHooksImportPath(dir string) (string, error) {
	dir, err := canonicalizePath(dir)
	if err != nil {
		return "", err
	}
	return p.resolveImportPath(dir)
}
