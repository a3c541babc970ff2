package project

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// parseImports returns the import paths of a Go file, whatever its build constraints.
// A file with a syntax error still yields the imports that precede the error.
func parseImports(source []byte) []string {
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly|parser.SkipObjectResolution)
	var importPaths []string
	for _, spec := range file.Imports {
		if importPath, err := strconv.Unquote(spec.Path.Value); err == nil {
			importPaths = append(importPaths, importPath)
		}
	}
	return importPaths
}

func isStandardPackage(importPath string) bool {
	firstElement, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(firstElement, ".")
}

// isIgnoredName reports whether the go command skips a file or directory with this name when it matches ./...
func isIgnoredName(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || name == "testdata" || name == "vendor"
}

// importScanner collects the imports of all Go files in a module, tests included.
// It skips unreadable files and directories, which the go command cannot compile either.
type importScanner struct {
	root, modulePath string
	replacedFiles    map[string]bool // files on disk that the generated code replaces or removes
	scannedDirs      map[string]bool
	imports          map[string]bool
}

// findImports returns the import paths that the module will use once code is written.
func (p *Project) findImports(code Code) map[string]bool {
	scanner := importScanner{
		root: p.Root, modulePath: p.modulePath(),
		replacedFiles: map[string]bool{}, scannedDirs: map[string]bool{}, imports: map[string]bool{},
	}
	for file := range code.Files {
		scanner.replacedFiles[p.resolveGeneratedFile(file)] = true
	}
	for _, file := range code.Obsolete {
		scanner.replacedFiles[p.resolveGeneratedFile(file)] = true
	}
	scanner.scanDir(p.Root)
	for _, source := range code.Files {
		scanner.scanSource(source)
	}
	return scanner.imports
}

func (s *importScanner) scanDir(dir string) {
	if s.scannedDirs[dir] {
		return
	}
	s.scannedDirs[dir] = true
	if dir != s.root && exists(filepath.Join(dir, "go.mod")) {
		return // a nested module has its own dependencies
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		switch {
		case isIgnoredName(entry.Name()):
		case entry.IsDir():
			s.scanDir(name)
		case filepath.Ext(name) == ".go" && !s.replacedFiles[name]:
			source, _ := os.ReadFile(name)
			s.scanSource(source)
		}
	}
}

func (s *importScanner) scanSource(source []byte) {
	for _, importPath := range parseImports(source) {
		// A package that ./... skips, such as _hooks or a symbolic link, can still be imported.
		if subdir, isLocal := strings.CutPrefix(importPath, s.modulePath+"/"); isLocal && filepath.IsLocal(subdir) {
			s.scanDir(filepath.Join(s.root, filepath.FromSlash(subdir)))
		}
		s.imports[importPath] = true
	}
}
