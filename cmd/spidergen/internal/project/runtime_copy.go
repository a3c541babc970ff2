package project

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/spidergen/spidergen"
)

const (
	runtimeDir = ".spidergen"
	// The manifest lists the files in runtimeDir that spidergen wrote.
	manifestName   = "manifest"
	manifestHeader = "spidergen-manifest-v1"

	runtimeGoModComment = `// This module contains only the runtime packages that the project imports.
// After you import another one, run "spidergen build" again.

`
)

// usesRuntimeCopy is false in spidergen's own checkout, and in a module whose
// go.mod replaces spidergen with a directory other than runtimeDir.
func (p *Project) usesRuntimeCopy() bool {
	isCustomReplacement := func(r *modfile.Replace) bool {
		return r.Old.Path == spidergen.Module && filepath.Clean(r.New.Path) != runtimeDir
	}
	return p.modulePath() != spidergen.Module && !slices.ContainsFunc(p.goMod.Replace, isCustomReplacement)
}

// planRuntimeCopy makes runtimeDir contain exactly the runtime files of dependencies.
func (p *Project) planRuntimeCopy(dependencies Dependencies) (Plan, error) {
	dir := filepath.Join(p.Root, runtimeDir)
	previousFiles, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	files := maps.Clone(dependencies.runtimeFiles)
	files["go.mod"], err = formatRuntimeGoMod(dependencies)
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(files))
	files[manifestName] = fmt.Appendf(nil, "%s\n%s\n", manifestHeader, strings.Join(paths, "\n"))
	writes, err := planDirectory(dir, files, func(path string, _ []byte) bool {
		return slices.Contains(previousFiles, path)
	})

	// Removals come first: after an interruption, the previous manifest still lists the remaining files.
	var removals Plan
	for _, path := range previousFiles {
		name := filepath.Join(dir, filepath.FromSlash(path))
		if _, required := files[path]; required || !filepath.IsLocal(path) {
			continue
		}
		if exists(name) && rejectSymlinks(dir, name) == nil {
			removals = append(removals, Change{Path: name, Status: Extra})
		}
	}
	return append(removals, writes...), err
}

// readManifest returns the paths that spidergen wrote in dir, including that of the manifest.
func readManifest(dir string) ([]string, error) {
	manifest, err := readOptionalFile(filepath.Join(dir, manifestName))
	paths, isManifest := strings.CutPrefix(string(manifest), manifestHeader)
	if !isManifest {
		return nil, err
	}
	return append(strings.Fields(paths), manifestName), nil
}

func formatRuntimeGoMod(dependencies Dependencies) ([]byte, error) {
	graph := loadModuleGraph()
	selection := newModuleSelection(graph, nil)
	selection.addRuntimeImports(dependencies.runtimeImports)

	goMod := &modfile.File{}
	err := errors.Join(goMod.AddModuleStmt(spidergen.Module), goMod.AddGoStmt(graph.goVersion))
	for _, required := range selection.listModules() {
		goMod.AddNewRequire(required.Path, required.Version, false)
	}
	return append([]byte(runtimeGoModComment), modfile.Format(goMod.Syntax)...), err
}
