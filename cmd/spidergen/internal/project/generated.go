package project

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spidergen/spidergen"
	"github.com/spidergen/spidergen/gen"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec"
)

// GenerateOptions is the input of [Project.Generate].
type GenerateOptions struct {
	Spiders []*spec.Spider
	// SpecPaths are the files and directories that were searched for Spiders. Existing code is
	// obsolete if its spec was under one of them and is no longer in Spiders.
	SpecPaths []string
	// ExtraBackends are linked in addition to those that the specs name.
	ExtraBackends []string
}

// Code is generated source, by slash-separated path under GeneratedDir.
type Code struct {
	Files    map[string][]byte
	Obsolete []string // previously generated files to remove
}

// GeneratorOptions returns the import paths that [gen.Generate] needs for this project.
func (p *Project) GeneratorOptions() (gen.Options, error) {
	importPath, err := p.resolveImportPath(p.generatedDir())
	return gen.Options{ImportPath: importPath, HooksImportPath: p.resolveHooksImportPath}, err
}

// Generate compiles the spiders for this project. It writes nothing.
func (p *Project) Generate(options GenerateOptions) (Code, error) {
	generatorOptions, err := p.GeneratorOptions()
	if err != nil {
		return Code{}, err
	}
	generatorOptions.ExtraBackends = options.ExtraBackends
	previous, err := readGeneratedFiles(p.generatedDir())
	if err != nil {
		return Code{}, err
	}
	isRegenerated := map[string]bool{"spiders": true}
	for _, spider := range options.Spiders {
		isRegenerated[spider.Name] = true
	}

	var replaced []string
	for _, file := range slices.Sorted(maps.Keys(previous)) {
		name, _, _ := strings.Cut(strings.TrimPrefix(file, "cmd/"), "/")
		switch {
		case isRegenerated[name] || isUnderAny(options.SpecPaths, gen.Source(previous[file])):
			replaced = append(replaced, file)
		case file == "cmd/"+name+"/main.go" && exists(p.resolveGeneratedFile(name)):
			summary := gen.SpiderSummary{Name: name, Backends: findLinkedBackends(previous[file])}
			generatorOptions.OtherSpiders = append(generatorOptions.OtherSpiders, summary)
		}
	}
	files, err := gen.Generate(options.Spiders, generatorOptions)
	obsolete := slices.DeleteFunc(replaced, func(file string) bool { return files[file] != nil })
	return Code{Files: files, Obsolete: obsolete}, err
}

func (p *Project) generatedDir() string { return filepath.Join(p.Dir, GeneratedDir) }

// resolveGeneratedFile returns the absolute path of a file of a [Code].
func (p *Project) resolveGeneratedFile(file string) string {
	return filepath.Join(p.generatedDir(), filepath.FromSlash(file))
}

// PlanCode returns the changes that make GeneratedDir match code.
func (p *Project) PlanCode(code Code) (Plan, error) {
	plan, err := planDirectory(p.generatedDir(), code.Files, func(_ string, content []byte) bool {
		return gen.IsGenerated(content)
	})
	return append(plan, p.planRemovals(code)...), err
}

// PlanOverlay is [Project.PlanCode] for changes that are shown to the go command and never applied,
// and therefore cannot conflict with an existing file.
func (p *Project) PlanOverlay(code Code) Plan {
	plan := p.planRemovals(code)
	for file, content := range code.Files {
		plan = append(plan, Change{Path: p.resolveGeneratedFile(file), Content: content})
	}
	return plan
}

func (p *Project) planRemovals(code Code) Plan {
	var plan Plan
	for _, file := range code.Obsolete {
		plan = append(plan, Change{Path: p.resolveGeneratedFile(file), Status: Extra})
	}
	return plan
}

// readGeneratedFiles reads the Go files under dir that spidergen wrote. It follows no symbolic link.
func readGeneratedFiles(dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(name) != ".go" {
			return err
		}
		content, err := os.ReadFile(name)
		if gen.IsGenerated(content) {
			files[filepath.ToSlash(name[len(dir)+1:])] = content
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return files, err
}

// isUnderAny reports whether specFile is one of paths or is in a directory that is.
func isUnderAny(paths []string, specFile string) bool {
	return specFile != "" && slices.ContainsFunc(paths, func(dir string) bool {
		relative, err := filepath.Rel(dir, filepath.FromSlash(specFile))
		return err == nil && filepath.IsLocal(relative)
	})
}

// findLinkedBackends returns the names of the backends that a generated main.go imports.
func findLinkedBackends(mainSource []byte) []string {
	var backends []string
	for _, importPath := range parseImports(mainSource) {
		name := path.Base(importPath)
		if strings.HasPrefix(importPath, spidergen.Module+"/runtime/") && slices.Contains(output.BackendNames, name) {
			backends = append(backends, name)
		}
	}
	return backends
}
