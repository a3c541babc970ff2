package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/gitrev"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/recording"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/specdiff"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

var diffFormatters = map[string]func([]*specdiff.Report) string{
	"text": specdiff.FormatText, "markdown": specdiff.FormatMarkdown,
}

func newDiffCommand() *cobra.Command {
	var (
		format            string
		failsWhenBreaking bool
	)
	cmd := &cobra.Command{
		Use:   "diff [REF] [SPEC|DIR]...",
		Short: "Show what the changes to the specs since a git revision do",
		Long: `Diff compares the specs in the working tree with those of a git revision, by
default HEAD. It shows the fields, types and keys that change, the SQL that tables
need, new hosts, secrets that go somewhere new, whether an unfinished job resumes,
and the items of recorded pages that change. It sends no request.`,
		Example: `  spidergen diff
  spidergen diff origin/main --format markdown --check`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if diffFormatters[format] == nil {
				return usage.Errorf("--format is %q, expected text or markdown", format)
			}
			revision := "HEAD"
			if len(args) > 0 && !isSpecArgument(args[0]) {
				revision, args = args[0], args[1:]
			}
			reports, err := compareWithRevision(cmd, revision, resolveSpecPaths(args))
			if err != nil {
				return err
			}
			breakingCount := specdiff.CountBreaking(reports)
			if isJSONRequested(cmd) {
				err = printJSON(cmd, diffResult{breakingCount > 0, reports})
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), diffFormatters[format](reports))
			}
			if failsWhenBreaking && breakingCount > 0 {
				return errors.New(humanize.FormatCount(breakingCount, "breaking change") + " since " + revision)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "the `format` of the report: text or markdown")
	cmd.Flags().BoolVar(&failsWhenBreaking, "check", false, "exit with 1 if a change is breaking")
	registerJSONFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	return cmd
}

type diffResult struct {
	IsBreaking bool               `json:"breaking"`
	Spiders    []*specdiff.Report `json:"spiders"`
}

func isSpecArgument(arg string) bool {
	return filepath.Clean(arg) == specsDir || exists(arg) && strings.ContainsAny(arg, `./\`)
}

// compareWithRevision returns a report for each spider at or under paths that has changed.
func compareWithRevision(cmd *cobra.Command, revision string, paths []string) ([]*specdiff.Report, error) {
	checkout, err := gitrev.Extract(revision)
	if err != nil {
		return nil, err
	}
	defer checkout.Remove()
	spiders, err := loadSpiders(paths)
	if err != nil {
		return nil, err
	}
	previousSpiders, err := loadPreviousSpiders(checkout, paths)
	if err != nil {
		return nil, err
	}
	var reports []*specdiff.Report
	for _, current := range spiders {
		previous := takePreviousSpider(&previousSpiders, current)
		report, err := specdiff.Compare(previous.spider, current)
		if err != nil {
			return nil, err
		}
		if previous.err != nil {
			report.Changes[0].Text = fmt.Sprintf("the spec had errors at %s, so it is shown as new", revision)
		}
		if previous.spider != nil && current.HooksDir != "" && checkout.HasChanged(current.HooksDir) {
			report.Add(specdiff.Spec, "the hooks in %s change", current.HooksDir)
		}
		if len(report.Changes) == 0 {
			continue
		}
		if previous.spider != nil {
			if err := compareRecordedOutcomes(cmd, report, previous.spider, current); err != nil {
				report.Add(specdiff.Recorded, "not compared: %v", err)
			}
		}
		reports = append(reports, report)
	}
	for _, removed := range previousSpiders {
		if removed.spider != nil {
			reports = append(reports, specdiff.ReportRemoval(removed.spider.Name, removed.file))
		}
	}
	return reports, nil
}

// previousSpider is a spec of the revision. Errors in it must not hide the changes that fix them.
type previousSpider struct {
	file   string // as in the working tree
	spider *spec.Spider
	err    error
}

func loadPreviousSpiders(checkout *gitrev.Checkout, paths []string) (spiders []previousSpider, err error) {
	var previousPaths []string
	for _, path := range paths {
		if previousPath := filepath.Join(checkout.Dir, path); exists(previousPath) {
			previousPaths = append(previousPaths, previousPath)
		}
	}
	files, err := spec.Find(previousPaths...)
	for _, file := range files {
		var previous previousSpider
		previous.file, _ = filepath.Rel(checkout.Dir, file) // both are absolute
		loaded, loadErr := spec.Load(file)
		if loadErr == nil {
			previous.spider = loaded[0]
		}
		previous.err = loadErr
		spiders = append(spiders, previous)
	}
	return spiders, err
}

// takePreviousSpider removes and returns the spider with the name of current, or else with its file.
func takePreviousSpider(candidates *[]previousSpider, current *spec.Spider) previousSpider {
	index := slices.IndexFunc(*candidates, func(previous previousSpider) bool {
		return previous.spider != nil && previous.spider.Name == current.Name
	})
	if index < 0 {
		index = slices.IndexFunc(*candidates, func(previous previousSpider) bool { return previous.file == current.File })
	}
	if index < 0 {
		return previousSpider{}
	}
	previous := (*candidates)[index]
	*candidates = slices.Delete(*candidates, index, index+1)
	return previous
}

// compareRecordedOutcomes runs both versions on the same responses, so that a recording which was updated together
// with the spec hides nothing.
func compareRecordedOutcomes(cmd *cobra.Command, report *specdiff.Report, previous, current *spec.Spider) error {
	recorded, err := recording.Load(recording.GetDir(current))
	if errors.Is(err, recording.ErrNotFound) {
		recorded, err = recording.Load(recording.GetDir(previous))
	}
	if errors.Is(err, recording.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	previousPages, pages := replayclient.FindRoutes(previous).PageNames(), replayclient.FindRoutes(current).PageNames()
	recorded.Samples = slices.DeleteFunc(recorded.Samples, func(sample *replay.Sample) bool {
		return !slices.Contains(previousPages, sample.PageName()) || !slices.Contains(pages, sample.PageName())
	})
	replayWith := func(spider *spec.Spider) (*replay.Recording, error) {
		client, err := compileReplayClient(cmd, spider)
		if err != nil {
			return nil, err
		}
		return replayRecording(cmd, client, recorded)
	}
	before, beforeErr := replayWith(previous)
	after, afterErr := replayWith(current)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return err
	}
	results := recording.CompareAll(before, after)
	for _, result := range results {
		for _, difference := range result.Differences {
			report.Add(specdiff.Recorded, "%s: %s", result.Sample, difference.Text)
		}
	}
	if len(results) == 0 {
		report.Add(specdiff.Recorded, "no difference in %s", humanize.FormatCount(len(recorded.Samples), "response"))
	}
	return nil
}
