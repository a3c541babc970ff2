package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/project"
	"github.com/spidergen/spidergen/runtime/tool/suggest"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

const specsDir = "specs"

// resolveSpecPaths converts args to paths relative to the working directory.
// No argument means specsDir, and a bare name means a spec in specsDir.
func resolveSpecPaths(args []string) []string {
	if len(args) == 0 {
		return []string{specsDir}
	}
	paths := make([]string, len(args))
	for i, arg := range args {
		paths[i] = project.MakeRelative(arg)
		inSpecs := filepath.Join(specsDir, arg)
		for _, candidate := range []string{inSpecs + ".yaml", inSpecs + ".yml"} {
			if filepath.Base(arg) == arg && arg != specsDir && exists(candidate) {
				paths[i] = candidate
			}
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// loadSpiders loads and checks every spec at or under paths.
func loadSpiders(paths []string) ([]*spec.Spider, error) {
	if i := slices.IndexFunc(paths, isMissing); i >= 0 {
		return nil, newSpecNotFoundError(paths[i])
	}
	files, err := spec.Find(paths...)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("no spiders in %s: a spider is a .yaml or .yml file whose name does not start with _",
			strings.Join(paths, ", "))
	}
	return spec.Load(files...)
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func newSpecNotFoundError(path string) error {
	if filepath.Clean(path) == specsDir {
		return errors.New("there is no specs directory here: pass a spec, or create a project with spidergen init")
	}
	files, _ := spec.Find(specsDir) // if specsDir does not exist, there is nothing to suggest
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	}
	if closest, ok := suggest.Closest(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), names); ok {
		return fmt.Errorf("there is no spec %s%s", path, suggest.FormatQuestion(files[slices.Index(names, closest)]))
	}
	return fmt.Errorf("there is no spec %s", path)
}

func loadSpider(arg string) (*spec.Spider, error) {
	spiders, err := loadSpiders(resolveSpecPaths([]string{arg}))
	if err != nil {
		return nil, err
	}
	if len(spiders) > 1 {
		return nil, usage.Errorf("%s contains %d spiders, expected one, such as %s", arg, len(spiders), spiders[0].File)
	}
	return spiders[0], nil
}

func completeSpecs(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
}
