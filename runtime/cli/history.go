package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// isHistoryCommand reports whether the command is history. A spider of that name runs with `spiders run history`.
func (p *program) isHistoryCommand() bool { return p.flags.Arg(0) == "history" }

// printHistory prints the past runs of the named spiders or of all, oldest first, and returns the exit status.
func (p *program) printHistory() int {
	names := p.flags.Args()[1:]
	defs, err := selectSpiders(p.defs, names, len(names) == 0)
	if err != nil {
		return p.reportFailure(stats.ExitUsage, err)
	}
	var runs []engine.PastRun
	var usageErrors []error
	for _, def := range defs {
		spiderRuns, err := p.listRuns(def)
		if usage.IsError(err) {
			usageErrors = append(usageErrors, err)
		} else if err != nil {
			return p.reportFailure(stats.ExitFailed, err)
		}
		runs = append(runs, spiderRuns...)
	}
	// Among all spiders, some may have no state.
	if len(usageErrors) > 0 && (len(names) > 0 || len(usageErrors) == len(defs)) {
		return p.reportFailure(stats.ExitUsage, usageErrors[0])
	}
	slices.SortStableFunc(runs, func(a, b engine.PastRun) int { return a.Started.Compare(b.Started) })
	if p.flags.json {
		data, _ := json.MarshalIndent(append([]engine.PastRun{}, runs...), "", "  ") // no field can fail to marshal
		return p.printText(string(data) + "\n")
	}
	if len(runs) == 0 {
		return p.printText("the state has no run\n")
	}
	rows := []string{"started\tspider\toutcome\ttime\tpages\titems\tchanges\tparams\tmessage"}
	for _, run := range runs {
		rows = append(rows, formatRunRow(run))
	}
	return p.printText(formatTable(rows, func(row string) string { return row }))
}

// listRuns returns the last --limit runs of a spider.
func (p *program) listRuns(def *scrape.Definition) ([]engine.PastRun, error) {
	options, err := p.addBackends(p.flags.options)
	if err != nil {
		return nil, err
	}
	options.Params = filterParams(options.Params, def)
	options.Settings, err = p.locateJob(options.Settings, def.Name)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	runs, err := engine.ListRuns(context.Background(), def, options)
	if limit := int(options.Limit); limit > 0 {
		runs = runs[max(0, len(runs)-limit):]
	}
	return runs, err
}

func formatRunRow(run engine.PastRun) string {
	var params []string
	for _, name := range slices.Sorted(maps.Keys(run.Params)) {
		params = append(params, name+"="+run.Params[name])
	}
	summary := stats.Summary{Exit: run.Exit, StoppedBy: run.StoppedBy}
	cells := []string{
		run.Started.Local().Format(time.DateTime), run.Spider, fmt.Sprintf("%s (exit %d)", summary.Outcome(), run.Exit),
		humanize.FormatDuration(run.Ended.Sub(run.Started).Seconds()), humanize.FormatNumber(run.Pages),
		humanize.FormatNumber(run.Items), stats.FormatChanges(run.Changes), strings.Join(params, " "),
		strings.Join(run.Messages[:min(1, len(run.Messages))], ""),
	}
	for i, cell := range cells {
		cells[i] = terminal.EscapeControl(strings.Join(strings.Fields(cell), " "))
	}
	return strings.Join(cells, "\t")
}
