package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

func newParseCommand() *cobra.Command {
	var (
		flags     replayFlags
		page      string
		withFlags []string
		limit     int
	)
	cmd := &cobra.Command{
		Use:   "parse SPEC URL",
		Short: "Show the items and requests of one page, and why a field is empty",
		Long: `Parse fetches URL as the spider would, logging in if required, and runs one page
on the response. It prints the items, the step that emptied each empty field, and
the requests. It follows no link and writes no output, job, saved file or download.`,
		Example: `  spidergen parse bookshop http://127.0.0.1:8700/books/salt-and-smoke --page book
  spidergen parse search http://127.0.0.1:8700/catalogue/ --page results --with word=salt`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			command, err := flags.newCommand(replay.ActionParse)
			if err != nil {
				return err
			}
			if isJSONRequested(cmd) && !cmd.Flags().Changed("limit") {
				limit = 0
			}
			if limit < 0 {
				return usage.Errorf("--limit is %d, expected 0 or more", limit)
			}
			spider, err := loadSpider(args[0])
			if err != nil {
				return err
			}
			routes := replayclient.FindRoutes(spider)
			target, err := parseTarget(routes, args[1], page, withFlags)
			if err != nil {
				return err
			}
			flags.applyRender(spider, &target)
			client, err := compileReplayClient(cmd, spider)
			if err != nil {
				return err
			}
			command.Targets = []replay.Target{target}
			command.Limit = limit
			result, err := executeReplayCommand(cmd, client, command)
			if err != nil {
				return err
			}
			inspection := result.Inspection
			if inspection.Failure != "" && inspection.Outcome.Error != "" {
				return fmt.Errorf("%s: %s", inspection.URL, inspection.Failure)
			}
			if isJSONRequested(cmd) {
				err = printJSON(cmd, newParseResult(inspection, routes))
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), formatInspection(inspection, routes))
			}
			printHints(cmd, inspection, routes, target)
			if inspection.Outcome.Error != "" {
				return errors.New("the page failed: " + inspection.Outcome.Error)
			}
			return err
		},
	}
	flags.register(cmd)
	flags.registerRender(cmd)
	registerJSONFlag(cmd)
	cmd.Flags().StringVar(&page, "page", "",
		"the `PAGE` to run (default: that of the start request for URL, or else the first)")
	cmd.Flags().StringArrayVar(&withFlags, "with", nil, "carry a value to the page, as `name=value`")
	cmd.Flags().IntVar(&limit, "limit", 10, "list at most `N` items and N requests; 0 lists all")
	return cmd
}

// printHints suggests flags that may be missing from the command line.
func printHints(cmd *cobra.Command, inspection *replay.Inspection, routes replayclient.Routes, target replay.Target) {
	otherPages := slices.DeleteFunc(routes.PageNames(), func(name string) bool { return name == inspection.Page })
	if target.PageInferred && inspection.ItemCount+inspection.RequestCount == 0 && len(otherPages) > 0 {
		cmd.PrintErrf("The page %s ran; --page selects another: %s.\n", inspection.Page, strings.Join(otherPages, ", "))
	}
	page, _ := routes.FindPage(inspection.Page) // the page exists, since it ran
	for _, field := range page.Carried.Type.Struct.Fields {
		if inspection.Carried.Get(field.GoName).IsNull() {
			cmd.PrintErrf("Requests carry %s to this page; set it with --with %[1]s=VALUE.\n", field.Name)
		}
	}
}

func formatInspection(inspection *replay.Inspection, routes replayclient.Routes) string {
	var text strings.Builder
	writeSection := func(heading string, lines []string, total int) {
		if len(lines) < total {
			lines = append(lines, fmt.Sprintf("and %d more; --limit 0 lists all", total-len(lines)))
		}
		fmt.Fprintf(&text, "\n%s\n", strings.Join(append([]string{heading}, lines...), "\n  "))
	}
	if inspection.Failure != "" {
		fmt.Fprintf(&text, "%s failed (%s), so its on_error page ran\n", inspection.URL, inspection.Failure)
	} else {
		fmt.Fprintf(&text, "%d %s, as the page %s\n", inspection.Status, inspection.URL, inspection.Page)
	}

	var items, emptyFields, requests []string
	for _, item := range inspection.Outcome.Items {
		var lines strings.Builder
		for name, v := range item.All() {
			if name == "_type" {
				lines.WriteString(*v.Text())
			} else {
				fmt.Fprintf(&lines, "\n    %s: %s", name, v.AppendJSON(nil))
			}
		}
		items = append(items, lines.String())
	}
	writeSection(humanize.FormatCount(inspection.ItemCount, "item"), items, inspection.ItemCount)
	for _, emptyField := range inspection.EmptyFields {
		emptyFields = append(emptyFields, formatEmptyField(emptyField))
	}
	if emptyFields != nil {
		writeSection("empty fields", emptyFields, 0)
	}
	for _, request := range inspection.Outcome.Requests {
		line := request.String() + " -> " + request.Page
		if carriedValues := routes.GetCarriedValues(request); !carriedValues.IsNull() {
			line += " with " + carriedValues.String()
		}
		if request.Body != "" {
			line += fmt.Sprintf("\n    body: %q", request.Body)
		}
		requests = append(requests, line)
	}
	writeSection(humanize.FormatCount(inspection.RequestCount, "request"), requests, inspection.RequestCount)

	if notes := listNotes(inspection); notes != nil {
		writeSection("notes", notes, 0)
	}
	return text.String()
}

func listNotes(inspection *replay.Inspection) (notes []string) {
	for _, at := range inspection.UnmatchedSelectors {
		notes = append(notes, at+": the selector matched nothing")
	}
	for _, problem := range inspection.Problems {
		notes = append(notes, problem.At+": "+problem.Text)
	}
	for _, event := range inspection.Events {
		if label := replay.EventLabels[event.Event]; label != "" {
			notes = append(notes, strings.TrimPrefix(fmt.Sprintf("%s: %s: %d", event.At, label, event.Count), ": "))
		}
	}
	for _, host := range slices.Sorted(maps.Keys(inspection.OffsiteLinks)) {
		notes = append(notes, fmt.Sprintf("%s to %s, which is not in allowed_domains",
			humanize.FormatCount(inspection.OffsiteLinks[host], "link"), host))
	}
	return notes
}

func formatEmptyField(emptyField *replay.EmptyField) string {
	field, outcome := emptyField.Field, "gave nothing"
	if emptyField.Total > 1 {
		field += fmt.Sprintf(" (%d of %d)", emptyField.Count, emptyField.Total)
	}
	if emptyField.Blank {
		outcome = "gave blank text"
	}
	if emptyField.Input != "" {
		outcome += " from " + emptyField.Input
	}
	if emptyField.Error != "" {
		outcome = "failed: " + emptyField.Error
	}
	return fmt.Sprintf("%s: %s: `%s` %s", emptyField.At, field, emptyField.Step, outcome)
}
