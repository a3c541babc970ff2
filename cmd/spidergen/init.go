package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/templates"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/workflow"
)

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Create a project, with an example spec and a CI workflow",
		Long: `Init writes an example spec, a .gitignore, editor settings for the schema and a
GitHub Actions workflow to DIR (default: .). Existing files are kept.
` + "`spidergen build specs/`" + ` keeps the workflow up to date with the specs.`,
		Example: "  spidergen init crawlers && cd crawlers",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := cmp.Or(strings.Join(args, ""), ".")
			printFile := func(action, name string) { cmd.PrintErrln(action, name) }
			if err := templates.WriteProject(dir, printFile); err != nil {
				return err
			}
			if err := createWorkflow(cmd, dir, printFile); err != nil {
				return err
			}
			cmd.PrintErrln("\nStart the demo site with `spidergen site`. " +
				"Then, in the project: `spidergen run specs/bookshop.yaml`.")
			return nil
		},
	}
}

// createWorkflow writes the workflow for the specs in dir, unless it exists.
func createWorkflow(cmd *cobra.Command, dir string, printFile func(action, name string)) error {
	name := filepath.Join(dir, filepath.FromSlash(workflow.Path))
	if exists(name) {
		printFile("kept", name)
		return nil
	}
	if err := os.Chdir(dir); err != nil { // the workflow's paths are relative to the project
		return err
	}
	spiders, err := loadSpiders([]string{specsDir})
	if err != nil {
		return err
	}
	plan, err := planWorkflow(cmd, spiders, nil, true)
	if err := errors.Join(err, plan.Apply()); err != nil {
		return err
	}
	printFile("created", name)
	return nil
}
