package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/project"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/workflow"
	"github.com/spidergen/spidergen/spec"
)

// planWorkflow returns the change that makes the workflow in the working directory match spiders, which are all
// those of specsDir. It changes only a workflow that spidergen maintains and, with creates, a missing one.
func planWorkflow(cmd *cobra.Command, spiders []*spec.Spider, extraBackends []string, creates bool) (project.Plan, error) {
	path := filepath.FromSlash(workflow.Path)
	existing, err := os.ReadFile(path)
	if !workflow.IsGenerated(existing) && (err == nil || !creates) {
		return nil, nil
	}
	options := workflow.Options{Version: cmp.Or(getVersion(), workflow.FindVersion(existing)), ExtraBackends: extraBackends}
	content, warnings, err := workflow.Generate(spiders, options)
	if err != nil || bytes.Equal(bytes.ReplaceAll(existing, []byte("\r\n"), []byte("\n")), content) {
		return nil, err
	}
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", warning)
	}
	status := project.Stale
	if existing == nil {
		status = project.Missing
	}
	return project.Plan{{Path: path, Status: status, Content: content}}, nil
}

// isWholeProject reports whether specPaths select the specs that the workflow covers.
func isWholeProject(specPaths []string) bool {
	return slices.EqualFunc(specPaths, []string{specsDir}, func(a, b string) bool { return filepath.Clean(a) == b })
}

// getVersion returns the module version from which `go install` builds this spidergen, or "" if it is unknown.
func getVersion() string {
	info, _ := debug.ReadBuildInfo()
	if !strings.HasPrefix(info.Main.Version, "v") {
		return ""
	}
	return strings.TrimSuffix(info.Main.Version, "+dirty")
}
