// Package replay is the part of the commands parse, shell, record and test that runs inside a compiled
// spider. The crawlers that `spidergen build` generates do not link it.
//
// spidergen starts the spider with a [Command] on its stdin, and reads a [Result] from its stdout.
// Both come from the same release, so that JSON may change. The JSON of a [Recording] is stored.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Action is the operation that a [Command] requests.
type Action string

// The actions. ActionRecord and ActionRefetch return only responses. Their outcomes come from an
// ActionReplay in a new process, so that they are computed in the same way as in later tests.
const (
	ActionParse   Action = "parse"   // fetch the target, and inspect the run of its page
	ActionFetch   Action = "fetch"   // fetch the target, and return the response unmodified
	ActionInspect Action = "inspect" // inspect the run of the page of the recording's first sample
	ActionRecord  Action = "record"  // crawl for samples, beginning with the targets if there are any
	ActionRefetch Action = "refetch" // fetch the recording's samples again
	ActionReplay  Action = "replay"  // run the recording's samples through their pages
)

// Command is an action and its arguments.
type Command struct {
	Action           Action
	Params, Settings map[string]string
	Targets          []Target
	Recording        *Recording
	// Limit is the number of samples to record for each page, or of items and requests to list.
	Limit int
	// Pages lists the pages that ActionRecord should find samples of.
	Pages []string
	// OptionalFields lists, by item type, the fields that a removed download step would have set.
	// They are treated as neither required nor part of the key.
	OptionalFields map[string][]string
}

// Target is a URL from the command line, with the options of the spec's requests to its page.
type Target struct {
	URL, Page string
	// PageInferred is true if the user did not name Page. A start request for URL then overrides it.
	PageInferred bool
	Session      string
	Render       *Render
	// OmittedSteps has the positions of the steps that Render lacks, because the spec computes their values.
	OmittedSteps []string
	ForcesRender bool // even if the spec does not render the page
	With         jsonv.Value
}

// Render is the options of a headless browser.
type Render = request.Render

// Result is the response to a [Command].
type Result struct {
	Error        string
	IsUsageError bool
	Recording    *Recording
	Inspection   *Inspection
	DataRequests []DataRequest // of a rendered page, for ActionFetch
	Notes        []string
}

// Main executes the command on stdin, and writes the result to stdout. A browser overrides that of
// definition.
func Main(definition *spider.Definition, browser ...httpclient.Browser) {
	stdout := os.Stdout
	os.Stdout = os.Stderr // a hook that prints must not corrupt the result
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if len(browser) > 0 {
		definition.Browser = browser[0]
	}

	var command Command
	var result Result
	if err := json.NewDecoder(os.Stdin).Decode(&command); err != nil {
		result.Error = err.Error()
	} else {
		result = executeCommand(ctx, definition, command)
	}
	if err := json.NewEncoder(stdout).Encode(result); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// invocation is a command that is being executed.
type invocation struct {
	Command
	definition *spider.Definition
	result     Result
}

func executeCommand(ctx context.Context, definition *spider.Definition, command Command) Result {
	inv := &invocation{Command: command, definition: definition}
	inv.makeFieldsOptional()
	if err := inv.runAction(ctx); err != nil {
		inv.result.Error = err.Error()
		inv.result.IsUsageError = usage.IsError(err)
	}
	return inv.result
}

func (inv *invocation) makeFieldsOptional() {
	for _, itemType := range inv.definition.Items {
		for i := range itemType.Fields {
			if field := &itemType.Fields[i]; slices.Contains(inv.OptionalFields[itemType.Name], field.Name) {
				field.Required, field.Key = false, false
			}
		}
	}
}

func (inv *invocation) runAction(ctx context.Context) error {
	now := time.Now().UTC().Truncate(time.Second)
	switch inv.Action {
	case ActionParse:
		return inv.runOnline(ctx, inv.Params, now, inv.parseTarget)
	case ActionFetch:
		return inv.runOnline(ctx, inv.Params, now, inv.fetchTarget)
	case ActionInspect:
		return inv.runOffline(ctx, inv.definition, inv.Params, now, inv.inspectSample)
	case ActionRecord:
		return inv.runOnline(ctx, inv.Params, now, inv.recordSamples)
	case ActionRefetch:
		args := inv.Recording.selectParams(inv.definition)
		maps.DeleteFunc(args, func(_, text string) bool { return isRedacted(text) })
		maps.Copy(args, inv.Params)
		return inv.runOnline(ctx, args, inv.Recording.Time, inv.refetchSamples)
	case ActionReplay:
		definition, args := inv.Recording.substituteSecrets(inv.definition)
		return inv.runOffline(ctx, definition, args, inv.Recording.Time, inv.replaySamples)
	}
	return fmt.Errorf("unknown action %q", inv.Action)
}

func (inv *invocation) addNote(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(inv.result.Notes, note) {
		inv.result.Notes = append(inv.result.Notes, note)
	}
}

// runOffline calls action between the hooks Open and Close, without an HTTP client.
func (inv *invocation) runOffline(
	ctx context.Context, definition *spider.Definition, args map[string]string, now time.Time,
	action func(*executor) error,
) error {
	e, err := newExecutor(ctx, definition, args, inv.Settings, now)
	if err != nil {
		return err
	}
	if err := e.RunOpenHook(ctx); err != nil {
		return err
	}
	err = action(e)
	return errors.Join(err, e.RunCloseHook(ctx))
}

// onlineExecutor is an executor that can fetch.
type onlineExecutor struct {
	*executor
	fetch    engine.Fetcher
	scrubber *scrubber
}

// runOnline calls action with an engine that stores no state.
func (inv *invocation) runOnline(
	ctx context.Context, args map[string]string, now time.Time, action func(onlineExecutor) error,
) error {
	e, err := newExecutor(ctx, inv.definition, args, inv.Settings, now)
	if err != nil {
		return err
	}
	scrubber := newScrubber(inv.definition.Params, args)
	crawler, err := engine.New(inv.definition, engine.Options{
		Params: args, Settings: inv.Settings, Started: now, Fetch: scrubber.observeExchange,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return usage.Wrap(err)
	}
	s := crawler.Settings()
	s.Jobdir, s.RedisURL, s.StateURL, s.HTTPCacheEnabled = "", "", "", false
	s.ClosespiderTimeout, s.ClosespiderItemcount, s.ClosespiderErrorcount = 0, 0, 0
	scrubber.addSettings(s)
	return crawler.Probe(ctx, func(fetch engine.Fetcher) error { return action(onlineExecutor{e, fetch, scrubber}) })
}
