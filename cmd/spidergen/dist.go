package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/buildcache"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/ociimage"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/project"
	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

const (
	distDir = "dist"
	// allSpidersCommand is the main package with every spider of a project.
	allSpidersCommand = "spiders"
)

var targetPattern = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9]+$`)

type distFlags struct {
	targets, extraBackends []string
	imagePath              string
}

func newDistCommand() *cobra.Command {
	var flags distFlags
	cmd := &cobra.Command{
		Use:   "dist [SPEC|DIR]...",
		Short: "Build static executables, or an OCI image",
		Long: `Dist runs build, and then compiles static executables to dist/OS-ARCH/: one for
each spider, and spiders, which has them all. With --image it writes an OCI image
instead, without Docker. The image runs spiders, or the crawler of a single SPEC.`,
		Example: `  spidergen dist --target linux/amd64 --target darwin/arm64
  spidergen dist --image spiders.tar && docker load --input spiders.tar`,
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.resolveTargets(); err != nil {
				return err
			}
			paths := resolveSpecPaths(args)
			spiders, err := buildProject(cmd, paths, flags.extraBackends, false)
			if err != nil {
				return err
			}
			isSingleSpec := len(spiders) == 1 && spiders[0].File == filepath.Clean(paths[0])
			if flags.imagePath != "" {
				return flags.writeImage(cmd, spiders, isSingleSpec)
			}
			var names []string
			for _, spider := range spiders {
				names = append(names, spider.Name)
			}
			if !isSingleSpec {
				names = append(names, allSpidersCommand)
			}
			for _, target := range flags.targets {
				dir := filepath.Join(distDir, strings.ReplaceAll(target, "/", "-"))
				if err := compileStatic(target, dir, names...); err != nil {
					return err
				}
				cmd.PrintErrf("wrote %s to %s\n", strings.Join(names, ", "), dir)
			}
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&flags.targets, "target", nil, "compile for `OS/ARCH` (default: this machine)")
	cmd.Flags().StringVar(&flags.imagePath, "image", "", "write an OCI image for Linux to `FILE`, as a tar archive")
	registerBackendsFlag(cmd, &flags.extraBackends)
	return cmd
}

func (f *distFlags) resolveTargets() error {
	for _, target := range f.targets {
		if !targetPattern.MatchString(target) {
			return usage.Errorf("--target is %q, expected OS/ARCH, such as linux/arm64; `go tool dist list` shows all", target)
		}
	}
	switch {
	case f.targets == nil && f.imagePath != "":
		f.targets = []string{"linux/" + runtime.GOARCH}
	case f.targets == nil:
		f.targets = []string{runtime.GOOS + "/" + runtime.GOARCH}
	case f.imagePath != "" && (len(f.targets) > 1 || !strings.HasPrefix(f.targets[0], "linux/")):
		return usage.Errorf("--image needs one Linux target, got %s", strings.Join(f.targets, ", "))
	}
	return nil
}

// compileStatic compiles the main packages with these names into dir.
func compileStatic(target, dir string, names ...string) error {
	system, architecture, _ := strings.Cut(target, "/")
	args := []string{"build", "-trimpath", "-ldflags=-s -w", "-o", dir + string(filepath.Separator)}
	for _, name := range names {
		args = append(args, "./"+project.GeneratedDir+"/cmd/"+name)
	}
	_, err := buildcache.RunGo(".", []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + architecture}, args)
	return err
}

func (f *distFlags) writeImage(cmd *cobra.Command, spiders []*spec.Spider, isSingleSpec bool) error {
	executable := ociimage.Executable{Name: allSpidersCommand, Architecture: strings.TrimPrefix(f.targets[0], "linux/")}
	if isSingleSpec {
		executable.Name = spiders[0].Name
	}
	for _, spider := range spiders {
		if slices.Contains(spider.Backends, "browser") {
			cmd.PrintErrf("warning: the image has no Chromium, so %s cannot render pages in it\n", spider.Name)
		}
	}
	dir, err := os.MkdirTemp("", "spidergen-dist-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := compileStatic(f.targets[0], dir, executable.Name); err != nil {
		return err
	}
	executable.Content, err = os.ReadFile(filepath.Join(dir, executable.Name))
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(f.imagePath), 0o777)); err != nil {
		return err
	}
	writeArchive := func(file *os.File) error { return ociimage.Write(file, executable) }
	if err := atomicfile.Write(f.imagePath, atomicfile.Options{}, writeArchive); err != nil {
		return fmt.Errorf("--image: %w", err)
	}
	cmd.PrintErrf("wrote %s, which runs %s on %s\n", f.imagePath, executable.Name, f.targets[0])
	return nil
}
