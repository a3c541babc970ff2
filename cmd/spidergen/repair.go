package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/recording"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/repair"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/value"
	"github.com/spidergen/spidergen/spec"
)

func newRepairCommand() *cobra.Command {
	var (
		flags       replayFlags
		shouldWrite bool
	)
	cmd := &cobra.Command{
		Use:   "repair SPEC",
		Short: "Propose new selectors for those that stopped working on the site",
		Long: `Repair fetches the recorded URLs again, finds the selectors that stopped working,
and prints a diff of the spec with the evidence for each change. Each change is
verified with the compiled spider. A selector without a sure replacement is named
and left unchanged, and the exit status is then 1.`,
		Example: `  spidergen repair bookshop
  spidergen repair bookshop --write && spidergen test --live --update bookshop`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			refetchCommand, err := flags.newCommand(replay.ActionRefetch)
			if err != nil {
				return err
			}
			spider, err := loadSpider(args[0])
			if err != nil {
				return err
			}
			report, err := proposeRepair(cmd, spider, refetchCommand)
			if err != nil {
				return err
			}
			if shouldWrite {
				if err := report.WriteFiles(); err != nil {
					return err
				}
			}
			if isJSONRequested(cmd) {
				err = printJSON(cmd, repairResult{
					len(report.Unresolved) == 0, report, formatRepairDiff(report), shouldWrite && len(report.Files) > 0,
				})
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), formatRepairReport(report))
			}
			if err != nil {
				return err
			}
			printRepairSummary(cmd, spider, report, shouldWrite)
			if count := len(report.Unresolved); count > 0 {
				return fmt.Errorf("%s left unresolved", humanize.FormatCount(count, "problem"))
			}
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&shouldWrite, "write", false, "apply the sure changes to the spec's files")
	registerJSONFlag(cmd)
	return cmd
}

func proposeRepair(cmd *cobra.Command, spider *spec.Spider, refetchCommand replay.Command) (*repair.Report, error) {
	recorded, err := recording.Load(recording.GetDir(spider))
	if errors.Is(err, recording.ErrNotFound) {
		return nil, fmt.Errorf("no recording in %s: repair compares the site with the pages that "+
			"`spidergen record %s` saved while the spec worked", recording.GetDir(spider), spider.File)
	} else if err != nil {
		return nil, err
	}
	client, err := compileReplayClient(cmd, spider)
	if err != nil {
		return nil, err
	}
	refetchCommand.Recording = recorded
	fetched, err := executeReplayCommand(cmd, client, refetchCommand)
	if err != nil {
		return nil, err
	}
	live, err := replayRecording(cmd, client, fetched.Recording)
	if err != nil {
		return nil, err
	}
	replayPatched := func(patched *spec.Spider, optionalFields map[string][]string) (*replay.Recording, error) {
		client, err := replayclient.CompileReplayOnly(patched)
		if err != nil {
			return nil, err
		}
		result, err := client.Execute(
			replay.Command{Action: replay.ActionReplay, Recording: live, OptionalFields: optionalFields})
		return result.Recording, err
	}
	return repair.Propose(repair.Input{Spider: spider, Recorded: recorded, Live: live, Replay: replayPatched})
}

// formatRepairDiff returns a unified diff that git apply accepts.
func formatRepairDiff(report *repair.Report) string {
	var text strings.Builder
	for _, file := range report.Files {
		path := filepath.ToSlash(file.Path)
		_, hunks, _ := strings.Cut(string(diff.Diff("a/"+path, file.Old, "b/"+path, file.New)), "\n")
		text.WriteString(hunks)
	}
	return text.String()
}

func formatRepairReport(report *repair.Report) string {
	var text strings.Builder
	for _, skipped := range report.Skipped {
		fmt.Fprintf(&text, "skipped  %s %s: %s\n", skipped.Sample, skipped.URL, skipped.Reason)
	}
	for _, change := range report.Changes {
		fmt.Fprintf(&text, "repaired %s: `%s` -> `%s`\n  was %s, now %s\n", change.FormatLocation(),
			change.Text, change.Replacement, value.Quote(change.OldValue), value.Quote(change.NewValue))
		for _, reason := range change.Evidence {
			fmt.Fprintf(&text, "  %s\n", reason)
		}
	}
	for _, unresolved := range report.Unresolved {
		fmt.Fprintf(&text, "UNSURE   %s: %s\n", unresolved.FormatLocation(), unresolved.Reason)
	}
	if len(report.Files) > 0 {
		text.WriteString("\n" + formatRepairDiff(report))
	}
	return text.String()
}

// repairResult is the output of --json.
type repairResult struct {
	OK bool `json:"ok"`
	*repair.Report
	Diff      string `json:"diff"`
	IsWritten bool   `json:"written"`
}

func printRepairSummary(cmd *cobra.Command, spider *spec.Spider, report *repair.Report, isWritten bool) {
	for _, file := range report.Files {
		if file.Path != spider.File {
			cmd.PrintErrf("The changes to %s also affect any other spec that extends it.\n", file.Path)
		}
	}
	changeCount := humanize.FormatCount(len(report.Changes), "change")
	switch {
	case len(report.Changes) > 0 && isWritten:
		cmd.PrintErrf("Wrote %s. Once the spec is right, record the new pages: spidergen test --live --update %s\n",
			changeCount, spider.File)
	case len(report.Changes) > 0:
		cmd.PrintErrf("Verified %s, which --write applies.\n", changeCount)
	case len(report.Unresolved) == 0:
		cmd.PrintErrln("Nothing to repair: every selector still works.")
	}
}
