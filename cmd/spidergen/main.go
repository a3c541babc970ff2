// Command spidergen compiles YAML crawler specs to typed Go crawlers.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

func main() {
	debug.SetGCPercent(400) // a large build is short and allocates heavily: this saves a third of its CPU
	os.Exit(executeCommand(newRootCommand()))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "spidergen",
		Short: "Compile YAML crawler specs to typed Go crawlers",
		Example: `  spidergen init
  spidergen run specs/bookshop.yaml -O books.csv
  spidergen build specs/ && go build ./generated/cmd/bookshop`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newBenchCommand(), newBuildCommand(), newCheckCommand(), newDiffCommand(), newDistCommand(),
		newEditCommand(), newExplainCommand(),
		newFetchCommand(), newInitCommand(), newListCommand(), newSpecCreationCommand(), newParseCommand(),
		newQueueCommand(), newRecordCommand(), newRepairCommand(),
		newRunCommand(), newSchemaCommand(), newSettingsCommand(),
		newShellCommand(), newSiteCommand(), newTasksCommand(), newTestCommand(), newVersionCommand(),
		newViewCommand(),
	)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(spidergen completion bash)"
	return root
}

// newCommandGroup returns a command that only has subcommands.
func newCommandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Example: commands[0].Example,
		// Without these, cobra responds to a misspelled subcommand with help and exit status 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

// executeCommand runs root, and returns the exit status: 1 for a failure, 2 for a usage error.
func executeCommand(root *cobra.Command) int {
	started := false // cobra checks the flags and arguments before this is set
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	status, message := 1, "spidergen: "+strings.TrimSpace(err.Error())
	if specErrors, ok := errors.AsType[spec.Errors](err); ok {
		message = strings.TrimSpace(specErrors.Error())
		defer annotateErrors(cmd, specErrors)
	} else if usage.IsError(err) || !started {
		status, message = 2, fmt.Sprintf("%s\nSee '%s --help'.", message, cmd.CommandPath())
	}
	printJSONFailure(cmd, err)
	cmd.PrintErrln(message)
	return status
}
