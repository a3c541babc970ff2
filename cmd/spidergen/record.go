package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/recording"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

func newRecordCommand() *cobra.Command {
	var (
		flags       replayFlags
		page        string
		withFlags   []string
		sampleCount int
	)
	cmd := &cobra.Command{
		Use:   "record SPEC [URL]...",
		Short: "Save a few responses of each page, for test to replay",
		Long: `Record crawls until it has a few responses of each page, and saves them in
testdata/NAME/ next to the spec, with the items and requests that they produce.
It replaces the previous recording. Each URL is recorded too. Secrets, cookies and
login pages are omitted, and no output, job or download is written.`,
		Example: `  spidergen record bookshop
  spidergen record bookshop --samples 1 --page book http://127.0.0.1:8700/books/salt-and-smoke`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			command, err := flags.newCommand(replay.ActionRecord)
			switch {
			case err != nil:
				return err
			case sampleCount < 1:
				return usage.Errorf("--samples is %d, expected at least 1", sampleCount)
			case len(args) == 1 && (page != "" || withFlags != nil):
				return usage.Errorf("--page and --with require a URL after SPEC")
			}
			spider, err := loadSpider(args[0])
			if err != nil {
				return err
			}
			routes := replayclient.FindRoutes(spider)
			command.Limit = sampleCount
			command.Pages = routes.PageNames()
			for _, url := range args[1:] {
				target, err := parseTarget(routes, url, page, withFlags)
				if err != nil {
					return err
				}
				command.Targets = append(command.Targets, target)
			}
			return recordSpider(cmd, spider, command)
		},
	}
	flags.register(cmd)
	cmd.Flags().IntVar(&sampleCount, "samples", 3, "save `N` responses of each page")
	cmd.Flags().StringVar(&page, "page", "", "the `PAGE` that handles the URLs (default: the first)")
	cmd.Flags().StringArrayVar(&withFlags, "with", nil, "carry a value to that page, as `name=value`")
	return cmd
}

func recordSpider(cmd *cobra.Command, spider *spec.Spider, command replay.Command) error {
	dir := recording.GetDir(spider)
	if err := recording.CheckReplaceable(dir); err != nil {
		return err
	}
	client, err := compileReplayClient(cmd, spider)
	if err != nil {
		return err
	}
	fetched, err := executeReplayCommand(cmd, client, command)
	if err != nil {
		return err
	}
	if len(fetched.Recording.Samples) == 0 {
		return errors.New("no response could be recorded, so nothing was written")
	}
	recording.AssignNames(fetched.Recording.Samples)
	recorded, err := replayRecording(cmd, client, fetched.Recording)
	if err != nil {
		return err
	}
	if err := recording.Save(dir, recorded); err != nil {
		return err
	}
	var rows [][]string
	for _, sample := range recorded.Samples {
		description := humanize.FormatCount(len(sample.Outcome.Items), "item") + ", " +
			humanize.FormatCount(len(sample.Outcome.Requests), "request")
		if n := len(sample.Outcome.Problems); n > 0 {
			description += ", " + humanize.FormatCount(n, "problem")
		}
		if sample.Outcome.Error != "" {
			description = "fails: " + sample.Outcome.Error
		}
		rows = append(rows, []string{sample.Name, sample.Request.URL, description})
	}
	err = printTable(cmd.OutOrStdout(), rows)
	if pages := formatUnrecordedPages(command.Pages, recorded); pages != "" {
		cmd.PrintErrf("No response was found for %s. To add one: spidergen record %s --page PAGE URL\n",
			pages, spider.File)
	}
	return printOnSuccess(cmd, err, "recorded", humanize.FormatCount(len(recorded.Samples), "response"), "in", dir)
}

// replayRecording returns the recording with the current outcome of each sample.
func replayRecording(
	cmd *cobra.Command, client *replayclient.Client, recorded *replay.Recording,
) (*replay.Recording, error) {
	result, err := executeReplayCommand(cmd, client, replay.Command{Action: replay.ActionReplay, Recording: recorded})
	if usage.IsError(err) { // not wrapped, since the command line is valid
		return nil, errors.New("the recording is incompatible with the spec's params, so record it again: " + err.Error())
	}
	return result.Recording, err
}

// formatUnrecordedPages lists the pages that have no sample in recorded.
func formatUnrecordedPages(pages []string, recorded *replay.Recording) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(pages), func(page string) bool {
		return slices.ContainsFunc(recorded.Samples, func(sample *replay.Sample) bool { return sample.PageName() == page })
	}), ", ")
}
