package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

var outcomeNames = map[int]string{
	ExitComplete:    "complete",
	ExitFailed:      "failed",
	ExitUsage:       "wrong usage",
	ExitGaps:        "finished with gaps",
	ExitInterrupted: "interrupted",
}

// Outcome returns the name of the exit status, or "stopped" for a crawl that a limit ended with status 0.
func (s *Summary) Outcome() string {
	if s.StoppedBy != "" && s.Exit == ExitComplete {
		return "stopped"
	}
	return outcomeNames[s.Exit]
}

// GetExitStyle returns the color for an exit status.
func GetExitStyle(exit int) terminal.Style {
	switch exit {
	case ExitComplete:
		return terminal.Green
	case ExitGaps, ExitInterrupted:
		return terminal.Yellow
	}
	return terminal.Red
}

// FormatTableRow returns the spider's name, outcome, page count and item count, separated by tabs.
func (s *Summary) FormatTableRow() string {
	return fmt.Sprintf("%s\t%s (exit %d)\t%s\t%s",
		s.Spider, s.Outcome(), s.Exit, humanize.FormatCount(s.Pages, "page"), humanize.FormatCount(s.Items, "item"))
}

// Line is one labeled line of the summary text.
type Line struct {
	Label, Text string
	style       terminal.Style
}

// ResponsesLabel is the label of the line that counts responses by HTTP status.
const ResponsesLabel = "responses"

// FormatRequestLines returns the lines that count requests, responses, unwritten items and files.
func (s *Summary) FormatRequestLines() []Line {
	requests := []string{fmt.Sprintf("%d sent", s.Requests)}
	addRequestCount := func(count int64, label string) {
		if count > 0 {
			requests = append(requests, fmt.Sprintf("%d %s", count, label))
		}
	}
	addRequestCount(s.Counts[RequestsRetried], "retried")
	addRequestCount(s.Counts[RequestsRedirected], "redirected")
	addRequestCount(s.Counts[RequestsCached], "from the cache")
	addRequestCount(s.Waiting, "still queued")
	responses := s.Responses.String()
	if s.Bytes > 0 {
		responses += " (" + humanize.FormatSize(s.Bytes) + ")"
	}
	lines := slices.DeleteFunc([]Line{
		{Label: "stopped by", Text: s.StoppedBy},
		{Label: "requests", Text: strings.Join(requests, ", ")},
		{Label: ResponsesLabel, Text: responses},
		{Label: "most pages", Text: s.MainPattern},
		{Label: "not sent", Text: s.NotSent.String()},
		{Label: "skipped", Text: s.Skipped.String()},
		{Label: "given up", Text: s.GivenUp.String()},
		{Label: "dropped hosts", Text: s.DroppedHosts.String()},
		{Label: "changes", Text: FormatChanges(s.Changes)},
		{Label: "not written", Text: s.Counts.groupBySuffix(unwrittenItemsPrefix).String()},
		{Label: "files", Text: s.Counts.groupBySuffix(filesPrefix).String()},
	}, func(line Line) bool { return line.Text == "" })
	for _, page := range s.Lost {
		lines = append(lines, Line{Label: "lost", Text: page.String()})
	}
	return lines
}

// FormatDiagnosticLines returns a line for each warning, gap and problem, in that order.
func (s *Summary) FormatDiagnosticLines() (lines []Line) {
	addLines := func(label string, style terminal.Style, messages []string) {
		for _, message := range messages {
			lines = append(lines, Line{label, message, style})
		}
	}
	addLines("warning", terminal.Yellow, s.Warnings)
	addLines("gap", terminal.Yellow, s.Gaps)
	addLines("error", terminal.Red, s.Problems)
	return lines
}

// String returns the summary text without color.
func (s *Summary) String() string { return s.FormatText(false) }

// FormatText returns the summary text that ends a crawler's log.
func (s *Summary) FormatText(color terminal.ColorMode) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s (exit %d): %s and %s in %s\n",
		color.ApplyStyle(terminal.Bold, s.Spider), color.ApplyStyle(GetExitStyle(s.Exit), s.Outcome()), s.Exit,
		humanize.FormatCount(s.Pages, "page"), humanize.FormatCount(s.Items, "item"), humanize.FormatDuration(s.Seconds))
	lines := s.FormatRequestLines()
	for _, t := range s.Types {
		if t.Items > 0 {
			lines = append(lines, t.formatFillRateLines()...)
		}
	}
	for _, line := range append(lines, s.FormatDiagnosticLines()...) {
		label := color.ApplyStyle(cmp.Or(line.style, terminal.Dim), fmt.Sprintf("%-14s", line.Label))
		fmt.Fprintf(&b, "  %s %s\n", label, terminal.EscapeControl(strings.ReplaceAll(line.Text, "\n", "; ")))
	}
	return b.String()
}

// formatFillRateLines returns the fill rate of each field, wrapped to fit 80 columns with the label.
func (t ItemTypeStats) formatFillRateLines() []Line {
	const maxTextWidth = 63
	lines := []Line{{Label: t.Name, Text: humanize.FormatCount(t.Items, "item") + ":"}}
	for i, f := range t.Fields {
		rate := f.Name + " " + FormatPercent(f.Filled, t.Items)
		if i < len(t.Fields)-1 {
			rate += ","
		}
		last := &lines[len(lines)-1]
		if len(last.Text)+len(rate) < maxTextWidth {
			last.Text += " " + rate
		} else {
			lines = append(lines, Line{Text: rate})
		}
	}
	return lines
}

// String lists the 12 largest counters, in descending order.
func (c Counts) String() string {
	const maxListed = 12
	names := slices.SortedFunc(maps.Keys(c), func(a, b string) int {
		return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a, b))
	})
	names = slices.DeleteFunc(names, func(name string) bool { return c[name] == 0 })
	var parts []string
	for _, name := range names[:min(maxListed, len(names))] {
		parts = append(parts, fmt.Sprintf("%s: %d", name, c[name]))
	}
	if len(names) > maxListed {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return strings.Join(parts, ", ")
}

// FormatPercent formats part/total with one decimal. It rounds down, so only part == total gives 100%.
func FormatPercent(part, total int64) string {
	if part > 0 && part*1000 < total {
		return "<0.1%"
	}
	return fmt.Sprintf("%g%%", float64(part*1000/total)/10)
}
