package main

import (
	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

// replayFlags are the -a and -s flags of parse, record, shell and test.
type replayFlags struct {
	fetchFlags
	params []string
}

func (f *replayFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.params, "arg", "a", nil, "set a param, as `name=value`")
	f.fetchFlags.register(cmd)
}

func (f *replayFlags) newCommand(action replay.Action) (replay.Command, error) {
	params, err := parseAssignments("-a", f.params)
	if err != nil {
		return replay.Command{}, err
	}
	settings, err := f.parseSettings()
	return replay.Command{Action: action, Params: params, Settings: settings}, err
}

func compileReplayClient(cmd *cobra.Command, spider *spec.Spider) (*replayclient.Client, error) {
	return replayclient.Compile(spider, newCompileNotifier(cmd, spider))
}

// executeReplayCommand runs command, and prints the notes of its result.
func executeReplayCommand(cmd *cobra.Command, client *replayclient.Client, command replay.Command) (replay.Result, error) {
	result, err := client.Execute(command)
	for _, note := range result.Notes {
		cmd.PrintErrln(note)
	}
	return result, err
}

// parseTarget converts a URL argument and the values of --page and --with to a target.
func parseTarget(routes replayclient.Routes, urlArg, pageName string, withFlags []string) (replay.Target, error) {
	url, err := parseURLArg(urlArg)
	if err != nil {
		return replay.Target{}, err
	}
	carriedValues, err := parseAssignments("--with", withFlags)
	if err != nil {
		return replay.Target{}, err
	}
	target, err := routes.NewTarget(url.String(), pageName, carriedValues)
	return target, usage.Wrap(err)
}
