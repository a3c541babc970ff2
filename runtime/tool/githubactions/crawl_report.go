package githubactions

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/monitor/report"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

const (
	maxWarnings         = 10 // GitHub shows no more for one step
	maxExamplesPerGroup = 3
)

// AnnotateFailure writes an error annotation with the reason why the crawler name failed.
func (j *Job) AnnotateFailure(name, reason string) {
	j.Annotate(addSpecPosition(Annotation{Title: name + " failed", Message: reason}))
}

// ReportCrawl writes the annotations of c, and appends it to the job summary. Only c.Problems become
// error annotations; everything else is a warning.
func (j *Job) ReportCrawl(c report.Crawl) error {
	groups := c.Recorder.ErrorGroups()
	groups = groups[:min(len(groups), maxWarnings)]
	for i, group := range groups {
		groups[i].Examples = group.Examples[:min(len(group.Examples), maxExamplesPerGroup)]
	}
	for _, problem := range c.Problems {
		j.AnnotateFailure(c.Spider, problem)
	}
	warnings := listWarnings(c.Summary, groups)
	for _, a := range warnings[:min(len(warnings), maxWarnings)] {
		a.Warning = true
		j.Annotate(addSpecPosition(a))
	}
	if j.summaryPath == "" {
		return nil
	}
	file, err := os.OpenFile(j.summaryPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(formatMarkdown(c.Summary, groups))
	return errors.Join(err, file.Close())
}

// listWarnings returns annotations for the gaps, the error groups and the warnings, in that order.
func listWarnings(s *stats.Summary, groups []report.ErrorGroup) (warnings []Annotation) {
	for _, gap := range s.Gaps {
		warnings = append(warnings, Annotation{Title: s.Spider + " has gaps", Message: gap})
	}
	for _, group := range groups {
		lines := []string{formatGroupMessage(group)}
		for _, example := range group.Examples {
			lines = append(lines, terminal.EscapeControl(strings.TrimSpace(example.Cause+"  "+example.URL)))
		}
		title := fmt.Sprintf("%s: %s (%d)", s.Spider, group.Message, group.Count)
		warnings = append(warnings, Annotation{Title: title, Message: strings.Join(lines, "\n")})
	}
	for _, warning := range s.Warnings {
		warnings = append(warnings, Annotation{Title: s.Spider, Message: warning})
	}
	return warnings
}

func formatGroupMessage(group report.ErrorGroup) string {
	if group.Position == "" {
		return group.Message
	}
	return group.Position + ": " + group.Message
}

// addSpecPosition sets a.File and a.Line if a.Message starts with a position such as "shop.yaml:9: ".
// A crawler knows only the base name of its spec, so exactly one file in the working directory or under
// specs/ must have that name.
func addSpecPosition(a Annotation) Annotation {
	position, _, _ := strings.Cut(a.Message, ": ")
	fileName, lineText, _ := strings.Cut(position, ":")
	line, err := strconv.Atoi(lineText)
	if err != nil || fileName != filepath.Base(fileName) {
		return a
	}
	var matches []string
	if _, err := os.Stat(fileName); err == nil {
		matches = append(matches, fileName)
	}
	_ = filepath.WalkDir("specs", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == fileName {
			matches = append(matches, path)
		}
		return nil
	})
	if len(matches) == 1 {
		a.File, a.Line = matches[0], line
	}
	return a
}

var iconsByStyle = map[terminal.Style]string{terminal.Green: "✅", terminal.Yellow: "⚠️", terminal.Red: "❌"}

func formatMarkdown(s *stats.Summary, groups []report.ErrorGroup) string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s %s: %s\n\n", iconsByStyle[stats.GetExitStyle(s.Exit)], formatCodeSpan(s.Spider), s.Outcome())
	b.WriteString("| pages | items | errors | received | time | exit |\n|--:|--:|--:|--:|--:|--:|\n")
	fmt.Fprintf(&b, "| %s | %s | %s | %s | %s | %d |\n\n",
		humanize.FormatNumber(s.Pages), humanize.FormatNumber(s.Items), humanize.FormatNumber(s.Errors()),
		humanize.FormatSize(s.Bytes), humanize.FormatDuration(s.Seconds), s.Exit)
	for _, line := range append(s.FormatDiagnosticLines(), s.FormatRequestLines()...) {
		fmt.Fprintf(&b, "- **%s** %s\n", line.Label, formatCodeSpan(line.Text))
	}
	for _, group := range groups {
		level := "warning"
		if group.Level >= slog.LevelError {
			level = "error"
		}
		fmt.Fprintf(&b, "- **%s** %s × %s\n",
			level, humanize.FormatNumber(group.Count), formatCodeSpan(formatGroupMessage(group)))
		for _, example := range group.Examples {
			fmt.Fprintf(&b, "  - %s %s\n", formatCodeSpan(example.Cause), formatCodeSpan(example.URL))
		}
	}
	for _, t := range s.Types {
		if t.Items == 0 {
			continue
		}
		fmt.Fprintf(&b, "\n| %s | filled | items |\n|---|--:|--:|\n", formatTableCell(t.Name))
		for _, f := range t.Fields {
			fmt.Fprintf(&b, "| %s | %s | %s |\n",
				formatTableCell(f.Name), stats.FormatPercent(f.Filled, t.Items), humanize.FormatNumber(f.Filled))
		}
	}
	if comparisons := s.ListComparisons(); comparisons != nil {
		fmt.Fprintf(&b, "\n| | this run | %s |\n|---|--:|--:|\n", s.Baseline.Describe())
		for _, c := range comparisons {
			fmt.Fprintf(&b, "| %s | %s | %s |\n",
				formatTableCell(c.Name), c.FormatValue(c.Current), c.FormatValue(c.Earlier))
		}
	}
	return b.String() + "\n"
}

// formatCodeSpan wraps text in a code span, the only context in which GitHub does not interpret links,
// mentions and tags.
func formatCodeSpan(text string) string {
	if text == "" {
		return ""
	}
	text = terminal.EscapeControl(text)
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	// GitHub does not recognize long delimiters, so split each run of backticks instead.
	return "`` " + strings.ReplaceAll(text, "``", "` ` ") + " ``"
}

func formatTableCell(text string) string { return strings.ReplaceAll(formatCodeSpan(text), "|", `\|`) }
