package buildcache

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/project"
)

// localInputsFormat makes go list print the go.mod, the directory and the files
// of each package that can be edited, which is each one that has no version.
const localInputsFormat = `{{with .Module}}{{if or .Main (and .Replace (not .Replace.Version))}}{{.GoMod}}
{{$.Dir}}
{{range $.GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range $.EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}{{end}}`

func (b *build) compile() error {
	if b.OnCompile != nil {
		b.OnCompile()
	}
	overlayPlan, err := b.prepareModule()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.entry.dir(), 0o777); err != nil {
		return err
	}
	workDir, err := os.MkdirTemp(b.entry.dir(), "work")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(workDir) }()
	overlayFile, err := writeOverlay(workDir, overlayPlan)
	if err != nil {
		return err
	}

	// -mod=readonly bypasses a vendor directory, which lacks the packages that only the overlay adds.
	sharedArgs := []string{"-mod=readonly", "-overlay", overlayFile, "./" + project.GeneratedDir + "/" + b.mainDir()}
	metadata := entryMetadata{ReplayDigest: b.replayDigest}
	if b.Spider.HooksDir != "" {
		// The stamps are read before the build, so that an edit during the build invalidates the entry.
		paths, err := RunGo(b.project.Dir, hostPlatform, append([]string{"list", "-deps", "-f", localInputsFormat}, sharedArgs...))
		if err != nil {
			return err
		}
		metadata.InputStamps = readStamps(strings.Split(paths, "\n"))
	}
	binary := filepath.Join(workDir, "crawler")
	buildArgs := []string{
		"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", binary,
		"-gcflags=./" + project.GeneratedDir + "/...=-dwarf=false", // the linker discards debug information
	}
	if _, err := RunGo(b.project.Dir, hostPlatform, append(buildArgs, sharedArgs...)); err != nil {
		return err
	}
	if err := b.entry.store(binary, metadata); err != nil {
		return err
	}
	evictEntries(b.entry.parentDir)
	return nil
}

// prepareModule updates the module's runtime copy and module files, and returns
// the remaining changes, which only this build may see.
func (b *build) prepareModule() (project.Plan, error) {
	code := project.Code{Files: b.collectFiles()}
	code.Obsolete = slices.DeleteFunc(b.code.Obsolete, func(file string) bool { return code.Files[file] != nil })
	overlayPlan := b.project.PlanOverlay(code)
	if b.Spider.HooksDir == "" {
		return overlayPlan, b.applyDependencies(project.AllDependencies())
	}
	// The user's module gets only what its files on disk import, so that build --check still passes.
	if err := b.applyDependencies(b.project.FindDependencies(project.Code{})); err != nil {
		return nil, err
	}
	runtimePlan, modulePlan, err := b.project.PlanDependencies(b.project.FindDependencies(code))
	return slices.Concat(overlayPlan, runtimePlan, modulePlan), err
}

func (b *build) applyDependencies(dependencies project.Dependencies) error {
	runtimePlan, modulePlan, err := b.project.PlanDependencies(dependencies)
	if err != nil {
		return err
	}
	return slices.Concat(runtimePlan, modulePlan).Apply()
}

// writeOverlay writes the contents of plan to workDir, and returns
// the -overlay file with which the go command sees plan as applied.
func writeOverlay(workDir string, plan project.Plan) (string, error) {
	replacements := map[string]string{}
	for i, change := range plan {
		if change.Status == project.Extra {
			replacements[change.Path] = ""
			continue
		}
		name := filepath.Join(workDir, strconv.Itoa(i)+"_"+filepath.Base(change.Path))
		if err := os.WriteFile(name, change.Content, 0o666); err != nil {
			return "", err
		}
		replacements[change.Path] = name
	}
	content, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	if err != nil {
		return "", err
	}
	overlayFile := filepath.Join(workDir, "overlay.json")
	return overlayFile, os.WriteFile(overlayFile, content, 0o666)
}

// hostPlatform overrides the variables of a user who cross-compiles.
var hostPlatform = []string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}

// RunGo runs the go command in dir with more environment variables, and returns its stdout.
func RunGo(dir string, environment, args []string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), environment...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("compiling a crawler requires Go, and there is no `go` on PATH: " +
			"see https://go.dev/doc/install")
	}
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return string(output), nil
}
