package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spidergen/spidergen/runtime/scrape"
)

// formatHelp returns the text of --help, with the descriptions and params of defs.
func (p *program) formatHelp(defs []*scrape.Definition) string {
	var b strings.Builder
	if p.isMultiSpider {
		b.WriteString("Usage: spiders list\n       spiders run NAME... [flags]\n       spiders run --all [flags]\n" +
			"       spiders serve [NAME...] [flags]\n       spiders history [NAME...] [flags]\n")
	} else {
		fmt.Fprintf(&b, "Usage: %s [flags]\n       %[1]s history [flags]\n", p.name)
	}
	for _, def := range defs {
		if def.Description != "" {
			fmt.Fprintf(&b, "\n%s\n", strings.TrimSpace(def.Description))
		}
		if len(def.Params) > 0 {
			fmt.Fprintf(&b, "\nParams of %s (-a name=value):\n%s", def.Name, formatTable(def.Params, formatParamRow))
		}
	}
	fmt.Fprintf(&b, "\nFlags:\n%s", p.flags.FlagUsages())
	b.WriteString("\nExit status: 0 complete, 1 failed, 2 wrong usage, 3 finished with gaps, 130 interrupted.\n")
	return b.String()
}

func formatParamRow(param scrape.Param) string {
	attributes := param.Type
	if param.Required {
		attributes += ", required"
	}
	if param.Secret {
		attributes += ", secret"
	}
	if param.Env != "" {
		attributes += ", or $" + param.Env
	}
	return fmt.Sprintf("  %s\t%s\t%s", param.Name, attributes, param.Description)
}

// formatSpiderList returns the name of each spider, and the first line of its description.
func formatSpiderList(defs []*scrape.Definition) string {
	return formatTable(defs, func(def *scrape.Definition) string {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(def.Description), "\n")
		return def.Name + "\t" + firstLine
	})
}

// formatTable aligns the tab-separated cells that formatRow returns for each element.
func formatTable[T any](elements []T, formatRow func(T) string) string {
	var aligned, trimmed strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, element := range elements {
		_, _ = fmt.Fprintln(table, formatRow(element))
	}
	_ = table.Flush() // a strings.Builder never returns an error
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}
