package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/project"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/suggest"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

func newBuildCommand() *cobra.Command {
	var checkOnly bool
	var extraBackends []string
	cmd := &cobra.Command{
		Use:   "build [SPEC|DIR]...",
		Short: "Write the Go code of spiders to generated/",
		Long: `Build writes a package and a main for each spider to generated/. It copies the
runtime packages that the module imports to .spidergen/, and adds their
requirements to go.mod and go.sum. Run it again after your own Go code imports
another runtime package. With no argument it reads specs/. It never replaces or
removes a file that it did not generate.`,
		Example: `  spidergen build specs/ && go build ./generated/cmd/bookshop
  spidergen build --with sqlite,redis specs/
  spidergen build --check specs/`,
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := buildProject(cmd, resolveSpecPaths(args), extraBackends, checkOnly)
			return err
		},
	}
	cmd.Flags().BoolVar(&checkOnly, "check", false, "write nothing, and fail on missing, stale or extra generated files")
	registerBackendsFlag(cmd, &extraBackends)
	return cmd
}

func registerBackendsFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "with", nil, "also link this `backend`: "+strings.Join(output.BackendNames, ", "))
	completeBackends := cobra.FixedCompletions(output.BackendNames, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("with", completeBackends))
}

// buildProject writes or checks the code of the specs at specPaths, and returns their spiders.
func buildProject(cmd *cobra.Command, specPaths, extraBackends []string, checkOnly bool) ([]*spec.Spider, error) {
	if err := checkBackendNames(extraBackends); err != nil {
		return nil, err
	}
	spiders, err := loadSpiders(specPaths)
	if err != nil {
		return nil, err
	}
	return spiders, writeCode(cmd, project.GenerateOptions{
		Spiders: spiders, SpecPaths: specPaths, ExtraBackends: extraBackends,
	}, checkOnly)
}

func writeCode(cmd *cobra.Command, options project.GenerateOptions, checkOnly bool) error {
	p, err := project.Open(".")
	if err != nil {
		return err
	}
	code, err := p.Generate(options)
	if err != nil {
		return err
	}
	codePlan, codeErr := p.PlanCode(code)
	runtimePlan, modulePlan, dependenciesErr := p.PlanDependencies(p.FindDependencies(code))
	if err := errors.Join(codeErr, dependenciesErr); err != nil {
		return err
	}
	var workflowPlan project.Plan
	if isWholeProject(options.SpecPaths) {
		workflowPlan, err = planWorkflow(cmd, options.Spiders, options.ExtraBackends, false)
		if err != nil {
			return err
		}
	}
	if checkOnly {
		// go.mod and go.sum are not checked, because the user may edit or tidy them.
		return reportPendingChanges(cmd, slices.Concat(codePlan, runtimePlan, workflowPlan))
	}
	if err := slices.Concat(runtimePlan, modulePlan, codePlan, workflowPlan).Apply(); err != nil {
		return err
	}
	for _, change := range slices.Concat(modulePlan, workflowPlan) {
		action := "created"
		if change.Status == project.Stale {
			action = "updated"
		}
		cmd.PrintErrln(action, project.MakeRelative(change.Path))
	}
	if slices.ContainsFunc(runtimePlan, func(change project.Change) bool { return change.Status == project.Extra }) {
		cmd.PrintErrln("removed unused files from .spidergen/; `go mod tidy` removes unused requirements from go.mod")
	}
	cmd.PrintErrf("%s in %s/, %s changed\n",
		humanize.FormatCount(len(options.Spiders), "spider"), project.GeneratedDir,
		humanize.FormatCount(len(codePlan), "file"))
	return nil
}

func checkBackendNames(names []string) error {
	for _, name := range names {
		if !slices.Contains(output.BackendNames, name) {
			choices := "; expected one of " + strings.Join(output.BackendNames, ", ") + " (text formats need no backend)"
			hint := suggest.FormatHint(name, output.BackendNames)
			return usage.Errorf("unknown backend %q%s", name, cmp.Or(hint, choices))
		}
	}
	return nil
}

func reportPendingChanges(cmd *cobra.Command, plan project.Plan) error {
	for _, change := range plan {
		cmd.PrintErrf("%s: %s\n", project.MakeRelative(change.Path), change.Status)
	}
	if len(plan) > 0 {
		return fmt.Errorf("%s out of date: run the same command without --check", humanize.FormatCount(len(plan), "file"))
	}
	return nil
}
