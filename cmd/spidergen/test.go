package main

import (
	"errors"
	"fmt"
	"io"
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

type testRunner struct {
	cmd                         *cobra.Command
	live, update, comparesShape bool
	refetchCommand              replay.Command
}

func newTestCommand() *cobra.Command {
	var (
		flags  replayFlags
		runner testRunner
	)
	cmd := &cobra.Command{
		Use:   "test [SPEC|DIR]...",
		Short: "Replay recorded responses, and show what differs",
		Long: `Test runs each spider on the responses that record saved, with no network, no
secret, and the clock at the time of recording. It prints each field that differs
from what was recorded, and then exits with 1. It also exits with 1 if no spider
has a recording.`,
		Example: `  spidergen test
  spidergen test bookshop --update
  spidergen test --live --shape specs/`,
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if !runner.live && (flags.params != nil || flags.settings != nil) {
				return usage.Errorf("-a and -s require --live: a replay uses the recorded params, and needs no secret")
			}
			if runner.comparesShape && !runner.live {
				return usage.Errorf("--shape requires --live")
			}
			runner.refetchCommand, err = flags.newCommand(replay.ActionRefetch)
			if err != nil {
				return err
			}
			spiders, err := loadSpiders(resolveSpecPaths(args))
			if err != nil {
				return err
			}
			runner.cmd = cmd
			return runner.testAll(spiders)
		},
	}
	cmd.Flags().BoolVar(&runner.update, "update", false, "accept the differences; with --live, the new responses too")
	cmd.Flags().BoolVar(&runner.live, "live", false, "fetch the recorded URLs again, and report what has changed")
	cmd.Flags().BoolVar(&runner.comparesShape, "shape", false,
		"with --live, fail only if fields stop matching or converting, not if values change")
	registerJSONFlag(cmd)
	flags.register(cmd)
	return cmd
}

func (runner *testRunner) testAll(spiders []*spec.Spider) error {
	var results []testResult
	testedCount, failedCount := 0, 0
	for _, spider := range spiders {
		result, err := runner.testSpider(spider)
		switch {
		case errors.Is(err, recording.ErrNotFound):
			result.Status = statusNone
			result.Detail = fmt.Sprintf("no recording in %s; create one with: spidergen record %s",
				recording.GetDir(spider), spider.File)
		case usage.IsError(err) && len(spiders) == 1:
			return err
		case err != nil:
			result.Status, result.Detail = statusFailed, err.Error()
		}
		if result.Status != statusNone {
			testedCount++
		}
		if result.Status == statusFailed || result.Status == statusDrifted {
			failedCount++
		}
		if isJSONRequested(runner.cmd) {
			results = append(results, result)
		} else if _, err := io.WriteString(runner.cmd.OutOrStdout(), result.format()); err != nil {
			return err
		}
	}
	var failure error
	switch {
	case testedCount == 0:
		return errors.New("no recordings found; run `spidergen record SPEC` first")
	case failedCount > 0:
		failure = fmt.Errorf("%d of %s failed", failedCount, humanize.FormatCount(testedCount, "spider"))
	}
	if isJSONRequested(runner.cmd) {
		return errors.Join(failure, printJSON(runner.cmd, testResults{failure == nil, results}))
	}
	return failure
}

func (runner *testRunner) testSpider(spider *spec.Spider) (testResult, error) {
	result := testResult{Spider: spider.Name, File: spider.File, Status: statusOK}
	dir := recording.GetDir(spider)
	expected, err := recording.Load(dir)
	if err != nil {
		return result, err
	}
	actual, err := runner.replaySpider(spider, expected)
	if err != nil {
		return result, err
	}
	compare := recording.CompareAll
	if runner.comparesShape {
		compare = recording.CompareShapes
	}
	result.Samples = compare(expected, actual)
	result.Detail = humanize.FormatCount(len(expected.Samples), "response")
	if len(result.Samples) > 0 {
		result.Status = statusFailed
		result.Detail = strings.TrimSuffix("differs in "+strings.Join(result.listSubjects(), ", "), " in ")
		if runner.live {
			result.Status = statusDrifted
		}
	}
	if runner.update && (len(result.Samples) > 0 || runner.live) {
		if slices.ContainsFunc(actual.Samples, func(sample *replay.Sample) bool { return sample.PageName() == "" }) {
			return result, errors.New("not updated, since a URL could not be fetched: record it again")
		}
		if err := recording.Save(dir, actual); err != nil {
			return result, err
		}
		result.Status, result.Detail = statusUpdated, dir
	}
	if missing := formatUnrecordedPages(replayclient.FindRoutes(spider).PageNames(), expected); missing != "" {
		result.Detail += "; nothing is recorded for " + missing
	}
	return result, nil
}

// replaySpider returns the spider's current outcomes for the recorded responses or, with --live, for new ones.
func (runner *testRunner) replaySpider(spider *spec.Spider, recorded *replay.Recording) (*replay.Recording, error) {
	client, err := compileReplayClient(runner.cmd, spider)
	if err != nil {
		return nil, err
	}
	if runner.live {
		runner.refetchCommand.Recording = recorded
		result, err := executeReplayCommand(runner.cmd, client, runner.refetchCommand)
		if err != nil {
			return nil, err
		}
		recorded = result.Recording
	}
	return replayRecording(runner.cmd, client, recorded)
}
