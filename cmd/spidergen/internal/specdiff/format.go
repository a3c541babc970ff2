package specdiff

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

// maxListedChanges limits the changes that are printed for one topic. Breaking changes are always printed.
const maxListedChanges = 30

var headings = []struct {
	topic Topic
	title string
}{
	{Spider, "Spider"}, {Params, "Params"}, {Fields, "Fields"}, {Tables, "Tables"}, {Hosts, "Hosts"},
	{Secrets, "Secrets"}, {Job, "Unfinished jobs"}, {Recorded, "Recorded pages"}, {Spec, "Edits"},
}

// style is the markup of a report.
type style struct {
	// These are format strings for one argument.
	spider, topic, change, breakingChange string

	escape    func(string) string
	formatSQL func(string) string
}

// FormatText returns the reports for a terminal.
func FormatText(reports []*Report) string {
	return style{
		spider: "%s\n", topic: "  %s\n", change: "    %s\n", breakingChange: "    BREAKING: %s\n",
		escape:    replaceControls,
		formatSQL: func(sql string) string { return indent(sql, "      ") },
	}.format(reports)
}

// FormatMarkdown returns the reports for a pull request. Text from a spec or a page cannot become markup.
func FormatMarkdown(reports []*Report) string {
	return style{
		spider: "### %s\n", topic: "\n**%s**\n\n", change: "- %s\n", breakingChange: "- **Breaking:** %s\n",
		escape: escapeMarkdown,
		formatSQL: func(sql string) string {
			return "\n" + indent(sql, "      ") + "\n" // an indented code block has no delimiter to escape
		},
	}.format(reports)
}

func (s style) format(reports []*Report) string {
	var out strings.Builder
	for _, report := range reports {
		fmt.Fprintf(&out, s.spider, s.escape(report.Spider+" ("+report.File+")"))
		for _, heading := range headings {
			isOther := func(change Change) bool { return change.Topic != heading.topic }
			if changes := slices.DeleteFunc(slices.Clone(report.Changes), isOther); len(changes) > 0 {
				fmt.Fprintf(&out, s.topic, heading.title)
				s.writeChanges(&out, changes)
			}
		}
		out.WriteString("\n")
	}
	if len(reports) == 0 {
		return "No spider changed.\n"
	}
	return out.String() + fmt.Sprintf("%s changed, with %s.\n",
		humanize.FormatCount(len(reports), "spider"), humanize.FormatCount(CountBreaking(reports), "breaking change"))
}

func (s style) writeChanges(out *strings.Builder, changes []Change) {
	omittedCount := 0
	for i, change := range changes {
		switch {
		case change.IsBreaking:
			fmt.Fprintf(out, s.breakingChange, s.escape(change.Text))
		case i < maxListedChanges:
			fmt.Fprintf(out, s.change, s.escape(change.Text))
		default:
			omittedCount++
			continue
		}
		if change.SQL != "" {
			out.WriteString(s.formatSQL(change.SQL))
		}
	}
	if omittedCount > 0 {
		fmt.Fprintf(out, s.change, fmt.Sprintf("and %d more; --json lists all", omittedCount))
	}
}

func indent(text, prefix string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString(prefix + replaceControls(line) + "\n")
	}
	return out.String()
}

func replaceControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// escapeMarkdown makes text a code span if it has a character of inline markup, a mention or a link. Backslashes
// would not prevent the last two.
func escapeMarkdown(text string) string {
	text = replaceControls(text)
	if !strings.ContainsAny(text, "\\`*_[]<>&~|$@#\"") && !strings.Contains(text, "://") {
		return text
	}
	delimiter := "`"
	for strings.Contains(text, delimiter) {
		delimiter += "`"
	}
	return delimiter + " " + text + " " + delimiter
}
